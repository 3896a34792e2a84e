//! What must hold of all realistic text. The bytes are pinned in tests/cases/realistic.toml.

use crate::engines;
use polydat::tile::{Encoding, Tile};
use polydat::{Compiler, Format};
use regex::Regex;
use std::collections::{HashMap, HashSet};
use std::net::{Ipv4Addr, Ipv6Addr};

/// The columns of a program that may read a uniform `r`, as text. Every engine must give the same, in JSON and in CSV.
pub fn seeded_rows(seed: u64, bindings: &str, count: u64) -> Vec<Vec<String>> {
    let source = format!("input cycle: u64\n__r := hash(cycle + {seed})\n{}", bindings.replace("(r", "(__r"));
    let texts = engines().map(|engine| {
        let rows = Compiler::new().engine(engine).seed(seed).compile(&source).unwrap().rows().range(0..count);
        [Format::Jsonl, Format::Csv].map(|format| {
            let mut text = Vec::new();
            rows.write(format, &mut text).unwrap();
            String::from_utf8(text).unwrap()
        })
    });
    let texts: Vec<_> = texts.collect();
    assert!(texts.iter().all(|text| *text == texts[0]), "the engines disagree on {bindings}");
    let [json, csv] = &texts[0];
    let row = |line| {
        let row: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
        row.values().map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)).collect()
    };
    let rows: Vec<Vec<String>> = json.lines().map(row).collect();
    let records: Vec<Vec<String>> =
        csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect();
    assert!(rows == records && rows.len() as u64 == count, "JSON and CSV disagree on {bindings}");
    rows
}

pub fn rows(bindings: &str, count: u64) -> Vec<Vec<String>> {
    seeded_rows(0, bindings, count)
}

pub fn column(expression: &str, count: u64) -> Vec<String> {
    rows(&format!("x := {expression}"), count).into_iter().flatten().collect()
}

pub fn distinct(rows: &[Vec<String>], column: usize) -> usize {
    rows.iter().map(|row| &row[column]).collect::<HashSet<_>>().len()
}

#[track_caller]
pub fn assert_all_match<'a>(texts: impl IntoIterator<Item = &'a String>, pattern: &str) {
    let regex = Regex::new(&format!(r"\A(?:{pattern})\z")).unwrap();
    assert_eq!(texts.into_iter().find(|text| !regex.is_match(text)), None, "against {pattern}");
}

#[test]
fn people_have_many_names_and_their_own_emails() {
    let email = Regex::new(r"^([a-z]+[._]?[a-z]+)([0-9]+)@example\.(com|net|org)$").unwrap();
    for i in ["cycle", "u64_not(cycle)"] {
        let people = rows(&format!("(given, family, email, phone) := person({i})\ni := {i}"), 8000);
        assert!(distinct(&people, 0) > 1500 && distinct(&people, 1) > 700);
        assert_eq!(distinct(&people, 2), people.len());
        for person in &people {
            let (_, [name, number, _]) = email.captures(&person[2]).unwrap().extract();
            assert_eq!(name.replace(['.', '_'], ""), person[..2].concat().replace('\'', "").to_lowercase());
            assert!(number == person[4] && name.len() + number.len() <= 64);
        }
        assert_all_match(people.iter().flat_map(|person| &person[..2]), "[A-Z][A-Za-z']+");
        assert_all_match(people.iter().map(|person| &person[3]), "[2-9][0-8][0-9]-555-01[0-9]{2}");
    }
}

#[test]
fn another_seed_gives_other_people() {
    let [one, other] = [1, 2].map(|seed| seeded_rows(seed, "(given, family, email, phone) := person(cycle)", 200));
    assert!(one.iter().all(|person| !other.iter().any(|twin| twin[..2] == person[..2] && twin[3] == person[3])));
}

#[test]
fn a_city_has_its_own_state_and_postal_prefix() {
    let addresses = rows("(street, city, region, code) := address(r)", 3000);
    assert_all_match(addresses.iter().map(|row| &row[0]), "[1-9][0-9]{0,3} [0-9A-Za-z]+ [A-Z][a-z]+");
    assert_all_match(addresses.iter().map(|row| &row[3]), "[0-9]{5}");
    let mut places = HashMap::new();
    for row in &addresses {
        let place = format!("{}, {}", row[1], row[2]);
        assert_eq!(*places.entry(&row[3][..3]).or_insert_with(|| place.clone()), place);
    }
    assert_eq!(places.values().collect::<HashSet<_>>().len(), 128);
    assert_eq!(distinct(&addresses, 2), 51);
    assert_eq!([&places["021"], &places["606"], &places["972"]], ["Boston, MA", "Chicago, IL", "Portland, OR"]);
}

#[test]
fn plausible_text_varies_and_has_no_stray_white_space() {
    for (call, least, pattern) in [
        ("company(r)", 1950, "[A-Z][A-Za-z'&. ]+"),
        ("product_name(r)", 1700, "[A-Z][A-Za-z -]+"),
        ("url(r)", 2000, r"https://([a-z]+\.)?example\.(com|net|org)/[a-z]+/[a-z]+-[a-z]+-[0-9]+"),
        ("user_agent(r)", 140, r"Mozilla/5\.0 \([ -~]+"),
        ("words(r, 5)", 2000, "[a-z]+( [a-z]+){4}"),
    ] {
        let texts = column(call, 2000);
        assert_all_match(&texts, pattern);
        assert_all_match(&texts, "[!-~]+( [!-~]+)*");
        assert!(texts.iter().collect::<HashSet<_>>().len() >= least, "{call}");
    }
}

#[test]
fn awkward_text_has_every_kind_of_trouble_but_nul() {
    let texts = column("awkward_text(r)", 2000);
    assert_all_match(&texts, r"[^\x00]*");
    for trouble in ["\"", "'", r"\\", ",", "\n", "\r", "^$", "^ ", " $", r"\p{Han}", r"\p{Arabic}", "😀"] {
        let trouble = Regex::new(trouble).unwrap();
        assert!(texts.iter().any(|text| trouble.is_match(text)), "{trouble}");
    }
}

#[test]
fn ipv4_addresses_fill_their_network() {
    for prefix in [0, 1, 8, 13, 24, 29, 32] {
        let mask = u32::MAX.unbounded_shl(32 - prefix);
        let network = Ipv4Addr::from_bits(0xc6d3_65ab & mask);
        let texts = column(&format!("ipv4(r, '{network}/{prefix}')"), 200);
        let all: Vec<_> = texts.iter().map(|text| text.parse::<Ipv4Addr>().unwrap().to_bits()).collect();
        assert_eq!(all.iter().fold(u32::MAX, |common, bits| common & bits), network.to_bits());
        assert_eq!(all.iter().fold(0, |any, bits| any | bits), network.to_bits() | !mask);
    }
}

#[test]
fn ipv6_addresses_fill_their_network_in_canonical_text() {
    let networks = "::/0 2001:db8::/32 fe80::/10 2001:db8::/63 2001:db8::/64 2001:db8:0:1::/65 1:0:0:2::/112 ::/127 \
        ::/128 1::/126 0:0:1:0:0:1::/127 1:0:1:0:1:0:1:0/127 1:2:3:4:5:6::/127 ::ffff:0:0/96 ::ffff:10.0.0.0/104";
    for cidr in networks.split(' ') {
        let (network, prefix) = cidr.split_once('/').unwrap();
        let (network, prefix) = (network.parse::<Ipv6Addr>().unwrap().to_bits(), prefix.parse().unwrap());
        let (mut common, mut any) = (u128::MAX, 0);
        for text in column(&format!("ipv6(r, '{cidr}')"), 100) {
            let address: Ipv6Addr = text.parse().unwrap();
            assert_eq!(address.to_string(), text);
            (common, any) = (common & address.to_bits(), any | address.to_bits());
        }
        assert_eq!((common, any), (network, network | u128::MAX.unbounded_shr(prefix)), "{cidr}");
    }
}

/// Each pattern as it is, and after a part that is too long for a skeleton.
fn both_forms(pattern: &str, count: u64) -> [Vec<String>; 2] {
    let long = column(&format!("from_regex(r, <<<(?:{pattern})[xy]{{70}}>>>)"), count);
    let cut = long.iter().map(|text| text[..text.len() - 70].to_owned());
    [column(&format!("from_regex(r, <<<{pattern}>>>)"), count), cut.collect()]
}

#[test]
fn generated_strings_match_their_pattern() {
    let patterns = r#"a (a|b+|)c? [A-Z]{3}-\d{2,4} (ab|c(d|e{2})?){1,3} \w+@\w+\.(com|org) .*\s\S\D\W [^a-z]{4} ["',\\]+
        (?i)sky[a-z] \p{Greek}{2}[а-я] \PL\p{sc!=Greek} [\w--\d][é!--\w] [\d~~0-4] (?-u:\w[a-c]) (?s:.)\n a{3,}? ((a*)*)*
        [\x{d7fe}-\x{e001}] [[:^alpha:]][[^a]b] (?i)[^k]\W (?<name>é|😀){2}"#;
    for pattern in patterns.split_whitespace() {
        both_forms(pattern, 100).iter().for_each(|texts| assert_all_match(texts, pattern));
    }
    for pattern in ["^a$", r"\A(^a|^b$)\z", "(?m)^(a$)?", "^$", "(?x: a \\d )"] {
        assert_all_match(&column(&format!("from_regex(r, <<<{pattern}>>>)"), 20), pattern);
    }
}

#[test]
fn a_pattern_gives_just_the_strings_that_it_should() {
    let printable = || (' '..='~').map(String::from);
    let listed = |list: &str| list.split(',').map(str::to_owned).collect::<HashSet<_>>();
    for (pattern, expected) in [
        ("a*", (0..=8).map(|n| "a".repeat(n)).collect()),
        ("a+", (1..=8).map(|n| "a".repeat(n)).collect()),
        ("a{9,}", (9..=16).map(|n| "a".repeat(n)).collect()),
        (".", printable().collect()),
        ("[^a]", printable().filter(|c| c != "a").collect()),
        (r"[\dé\s]", listed("0,1,2,3,4,5,6,7,8,9,é, ")),
        ("(?i)ks", listed("ks,kS,Ks,KS")),
        ("(a|b[12]?)(cd|e)?", listed("a,b,b1,b2,acd,bcd,b1cd,b2cd,ae,be,b1e,b2e")),
    ] {
        for texts in both_forms(pattern, 1000) {
            assert_eq!(texts.into_iter().collect::<HashSet<_>>(), expected, "{pattern}");
        }
    }
}

#[test]
fn successive_choices_are_independent() {
    let codes = column(r"from_regex(r, '\d{16}')", 3000);
    for (first, second) in (0..16).flat_map(|second| (0..second).map(move |first| (first, second))) {
        let mut counts = [0.0f64; 100];
        for code in codes.iter().map(String::as_bytes) {
            counts[usize::from((code[first] - b'0') * 10 + (code[second] - b'0'))] += 1.0;
        }
        // With 99 degrees of freedom, chance passes 170 once in 80,000 times.
        let chi_squared: f64 = counts.iter().map(|count| (count - 30.0).powi(2) / 30.0).sum();
        assert!(chi_squared < 170.0, "digits {first} and {second}: {chi_squared}");
    }
}

#[test]
fn text_is_cut_and_counted_in_characters() {
    let bindings = "s := awkward_text(r) from := cycle % 7 n := cycle % 11 \
        part := substring(s, from, n) len := str_len(s) digest := hash_text(s)";
    for row in rows(bindings, 2000) {
        let (from, n) = (row[1].parse().unwrap(), row[2].parse().unwrap());
        assert_eq!(row[3], row[0].chars().skip(from).take(n).collect::<String>());
        assert_eq!(row[4], row[0].chars().count().to_string());
        assert_eq!(row[5], xxhash_rust::xxh3::xxh3_64(row[0].as_bytes()).to_string());
    }
}

#[test]
fn uuids_hold_their_version_and_time_and_sort_by_it() {
    let rows = rows("ms := cycle * 126_700_000_001 id := uuid_v7(r, ms as timestamp)", 2000);
    let layout = "[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}";
    assert_all_match(rows.iter().map(|row| &row[1]), layout);
    assert!(rows.is_sorted_by(|earlier, later| earlier[1] < later[1]));
    let (mut ones, mut zeros) = (0, 0);
    for row in &rows {
        let bits = u128::from_str_radix(&row[1].replace('-', ""), 16).unwrap();
        assert_eq!((bits >> 80).to_string(), row[0]);
        (ones, zeros) = (ones | bits, zeros | !bits);
    }
    assert_eq!(((ones & zeros) << 48).count_ones(), 74, "the bits that vary, after the time");
}

#[test]
fn arrivals_never_fall_and_keep_their_rate() {
    // Around 2^52 and 2^53, floats run out of room for the jitter, and then for `i`.
    for (first, rate) in
        [(0, 0.01), (0, 3.0), (0, 4321.0), ((1 << 52) - 500, 1e5), ((1u64 << 53) - 500, 1e5), (!999, 1e9)]
    {
        let call = format!("x := arrival(cycle + {first}, timestamp('1969-12-31 23:59:59'), {rate:?}) as i64 + 1000");
        let elapsed = |seed| seeded_rows(seed, &call, 1000).iter().map(|row| row[0].parse().unwrap()).collect();
        let times: Vec<f64> = elapsed(0);
        assert!(times.is_sorted(), "{call}");
        let due = |i: f64| ((first as f64 + i) * 1000.0 / rate).floor();
        assert!(
            times.iter().zip(0..).all(|(time, i)| (due(f64::from(i))..=due(f64::from(i + 2))).contains(time)),
            "{call}"
        );
        assert!(first > 0 || times != elapsed(1), "{call}");
    }
}

#[test]
fn times_are_formatted_as_jiff_does() {
    use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
    let always = "é%% %A %a %B %b %h %C %d %e %F %.f %3f %.6f %N %G %H %I %j %k %l %M %m %n%t %P %p %q %R %r %S %T %U \
        %u %V %W %w %X %Y %z %:z %c %-d %_m %0e %^b %#p %5j %-Y %_Y %6Y %_7G %-I";
    let new_years = "((cycle / 14 * 365.2425) as i64 + cycle % 14 - 7) as date";
    for (time, format) in [
        ("between(r, timestamp('0001-01-01'), timestamp('9999-12-31 23:59:59.999'))", always),
        ("date('0001-01-01') + cycle", always),
        ("date('9999-12-31') - cycle", always),
        ("date('1899-12-01') + cycle", always),
        ("date('1999-12-01') + cycle", always),
        (new_years, "%G %V %U %W %j"),
        ("between(r, timestamp('1970-01-01'), timestamp('2068-01-01'))", "%y %g %-y %D %x %s %12s %012s"),
    ] {
        for row in rows(&format!("t := {time} text := format_time(t, '{format}')"), 800) {
            let civil: jiff::civil::DateTime = row[0].trim_end_matches('Z').parse().unwrap();
            let mut expected = BrokenDownTime::from(civil);
            expected.set_offset(Some(jiff::tz::Offset::UTC));
            let posix = Config::new().custom(PosixCustom::new());
            assert_eq!(row[1], expected.to_string_with_config(&posix, format).unwrap(), "{}", row[0]);
        }
    }
}

#[test]
fn a_warm_row_allocates_nothing() {
    let source = r"input cycle: u64  r := hash(cycle)  t := arrival(cycle, timestamp('2024-01-01'), 0.01)
        (given, family, email, phone) := person(cycle)  (street, city, region, code) := address(r)
        a := company(r)  b := product_name(r)  c := url(r)  d := user_agent(r)  e := words(r, 9)  f := ipv4(r)
        g := ipv6(r)  h := uuid_v7(r, t)  i := from_regex(r, '\w+')  j := from_regex(r, '(\w+ )+')
        k := substring(awkward_text(r), 1, 3)  l := str_len(k) + hash_text(k)  m := format_time(t, '%c %V %s %_6Y')";
    for engine in engines().filter(|&engine| engine != polydat::Engine::Interpreter) {
        let program = Compiler::new().engine(engine).compile(source).unwrap();
        let mut kernel = program.kernel();
        let cycle = kernel.input_index("cycle").unwrap();
        let outputs: Vec<_> = program.outputs().map(|(name, _)| kernel.output_index(name).unwrap()).collect();
        let mut pull_all = || {
            for n in 0..200u64 {
                kernel.set_input_at(cycle, n.into()).unwrap();
                outputs.iter().for_each(|&output| _ = kernel.pull_at(output).unwrap());
            }
        };
        pull_all();
        assert_eq!(allocation_counter::measure(pull_all).count_total, 0, "on {engine}");
    }
}

#[test]
fn a_hosts_tile_can_be_compact() {
    for engine in engines() {
        let compile = |encoding| {
            let tile = Tile::new("t", encoding, "{ \"a b\" :\n\t[ ${n} ] }").compact(true);
            Compiler::new().engine(engine).tile(tile).compile("n := 7")
        };
        assert_eq!(compile(Encoding::Json).unwrap().kernel().pull("t").unwrap().as_str(), Some(r#"{"a b":[7]}"#));
        assert!(compile(Encoding::Csv).err().unwrap().message().contains("`compact` is only for the encoding json"));
    }
}
