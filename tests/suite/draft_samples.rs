//! `polydat draft` on samples of data.

use crate::engines;
use crate::sandbox::{Outcome, Sandbox};
use polydat::Engine;
use serde_json::Value;
use std::collections::HashSet;
use std::fmt::Write;

fn succeed(sandbox: &Sandbox, arguments: &str, engine: Engine) -> Outcome {
    let outcome = sandbox.run(arguments, engine);
    assert_eq!(outcome.status, Some(0), "`{arguments}`: {}", outcome.stderr);
    outcome
}

/// Drafts `draft.polydat`, which must come out the same twice.
fn draft(sandbox: &Sandbox, files: &str) -> Outcome {
    let [outcome, again] = [(); 2].map(|()| succeed(sandbox, &format!("draft {files}"), Engine::Closures));
    assert_eq!(outcome.stdout, again.stdout);
    sandbox.write("draft.polydat", &outcome.stdout);
    succeed(sandbox, "fmt --check draft.polydat", Engine::Closures);
    outcome
}

fn draft_from(name: &str, contents: impl AsRef<[u8]>) -> (Sandbox, Outcome) {
    let sandbox = Sandbox::new("");
    sandbox.write(name, contents);
    let outcome = draft(&sandbox, name);
    (sandbox, outcome)
}

/// The rows of a run, on which all engines agree.
fn rows(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    let runs: Vec<_> =
        engines().map(|engine| succeed(sandbox, &format!("run {arguments} --emit jsonl"), engine)).collect();
    assert!(runs.iter().all(|run| run.stdout == runs[0].stdout && run.stderr.is_empty()), "{}", runs[0].stderr);
    runs[0].stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn distinct(rows: &[Value], column: &str) -> HashSet<String> {
    rows.iter().filter(|row| !row[column].is_null()).map(|row| row[column].to_string()).collect()
}

fn share(rows: &[Value], holds: impl Fn(&Value) -> bool) -> f64 {
    rows.iter().filter(|row| holds(row)).count() as f64 / rows.len() as f64
}

fn lines(header: &str, count: u64, line: impl Fn(u64) -> String) -> String {
    (0..count).fold(header.to_owned(), |text, n| text + &line(n) + "\n")
}

/// The greatest difference between the shares of two columns that lie below any value. None is the least.
fn distance(a: &[Value], b: &[Value], column: &str) -> f64 {
    let [a, b] = [a, b].map(|rows| {
        let key = |value: &Value| (value.as_f64().unwrap_or(f64::MIN), value.as_str().map(str::to_owned));
        let mut keys: Vec<_> = rows.iter().map(|row| key(&row[column])).collect();
        keys.sort_by(|a, b| a.partial_cmp(b).unwrap());
        keys
    });
    let gap = |key| [&a, &b].map(|keys| keys.partition_point(|other| other <= key) as f64 / keys.len() as f64);
    a.iter().chain(&b).map(gap).map(|[a, b]| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn the_shop_is_drafted_from_its_own_files() {
    let shop = include_str!("../../examples/shop.polydat").replace("10K *", "2K *").replace("100K *", "6K *");
    let sandbox = Sandbox::new(&shop);
    succeed(&sandbox, "run case.polydat --emit csv --out .", Engine::Closures);
    let outcome = draft(&sandbox, "customers.csv lines.csv orders.csv products.csv");
    assert_eq!(outcome.stderr, "");
    let tables = [
        ("customers", "id joined balance"),
        ("products", "id price"),
        ("orders", "id customer_id placed total"),
        ("lines", "order_id line product_id quantity amount"),
    ];
    for (table, columns) in tables {
        let [old, new] = ["case", "draft"].map(|name| rows(&sandbox, &format!("{name}.polydat --table {table}")));
        assert!(old.len().abs_diff(new.len()) * 30 < old.len(), "{table}");
        for column in columns.split(' ') {
            let distance = distance(&old, &new, column);
            assert!(distance < 0.02 + 2.0 / (old.len() as f64).sqrt(), "{table}.{column}: {distance}");
        }
        if table == "customers" {
            let emails = distinct(&old, "email");
            assert_eq!(distinct(&new, "email").len(), emails.len());
            assert!(emails.is_disjoint(&distinct(&new, "email")) && !outcome.stdout.contains('@'));
        }
        let [old, new] = ["case", "draft"].map(|name| {
            let report =
                succeed(&sandbox, &format!("describe {name}.polydat --table {table}"), Engine::Closures).stdout;
            let types = report.lines().filter(|line| line.contains(": ") && !line.starts_with(' '));
            types.map(|line| line.split(',').next().unwrap().to_owned()).collect::<Vec<_>>()
        });
        assert!(!old.is_empty());
        assert_eq!(old, new);
    }
}

#[test]
fn rare_values_stay_out() {
    let sandbox = Sandbox::new("");
    let csv = lines("kind,code,level,day,email\n", 400, |n| match n {
        0..19 => format!("zebra,QUAGGA~{n},7654321,1987-06-17,x{n}@okapi.org"),
        19..39 => format!("horse,AB-{n},1,2024-01-01,boss@corp.com"),
        _ => format!("cow,AB-{n},{},2024-02-0{},y{n}@corp.com", n % 3, n % 3 + 1),
    });
    sandbox.write("a.csv", csv);
    let json = lines("", 400, |n| match n {
        // Many times, but in few rows.
        0..19 => format!(r#"{{"tags":["gnu","gnu","gnu"],"by":{{"tapir":1}},"o":{{"a":1,"lemur":2}},"ibex":{n}}}"#),
        _ => format!(r#"{{"tags":["hay"],"by":{{"user{n}":{n}}},"o":{{"a":1}}}}"#),
    });
    sandbox.write("b.jsonl", json);
    sandbox.write("c.csv", "48213,dingo,dingo@bush.au\n48977,emu,emu@bush.au\n");
    let outcome = draft(&sandbox, "a.csv b.jsonl c.csv");
    let all = outcome.stdout + &outcome.stderr;
    for rare in
        "zebra QUAGGA ~ 7654321 1987-06-17 okapi boss gnu tapir lemur ibex dingo emu bush 48213 48977".split(' ')
    {
        assert!(!all.contains(rare), "{rare} in {all}");
    }
    for common in ["\"horse\"", "\"cow\"", "AB-", "\"hay\"", "map_of", "no header"] {
        assert!(all.contains(common), "no {common} in {all}");
    }
    for (table, count) in [("a", 400), ("b", 400), ("c", 2)] {
        assert_eq!(rows(&sandbox, &format!("draft.polydat --table {table}")).len(), count);
    }
}

#[test]
fn keys_hold_at_a_larger_scale() {
    let sandbox = Sandbox::new("");
    let code = |n: u64| format!("{}{}", char::from(b'A' + (n * 7 % 26) as u8), n / 26);
    sandbox.write("tags.csv", lines("code,serial\n", 52, |n| format!("{},T{:03}", code(n), n + 1)));
    let boss = |n: u64| if n == 0 { String::new() } else { (n / 4 + 1).to_string() };
    sandbox.write(
        "users.csv",
        lines("id,manager_id,badge_no,age\n", 100, |n| {
            format!("{},{},{},{}", n + 1, boss(n), n * 37 % 101, 20 + n % 11)
        }),
    );
    sandbox.write("profiles.csv", lines("user_id\n", 60, |n| (n * 13 % 100 + 1).to_string()));
    sandbox.write("user_tags.csv", lines("user_id,tag\n", 300, |n| format!("{},{}", n % 100 + 1, code(n % 52))));
    sandbox.write(
        "posts.jsonl",
        lines("", 200, |n| format!(r#"{{"user":{{"id":{}}},"tags":["{}"]}}"#, n % 97 + 1, code(n % 50))),
    );
    let program = draft(&sandbox, "posts.jsonl profiles.csv tags.csv user_tags.csv users.csv").stdout;
    let [tags, users, profiles, user_tags, posts] = ["tags", "users", "profiles", "user_tags", "posts"]
        .map(|table| rows(&sandbox, &format!("draft.polydat scale=30 --table {table}")));
    for (rows, column) in
        [(&tags, "code"), (&tags, "serial"), (&users, "id"), (&users, "badge_no"), (&profiles, "user_id")]
    {
        assert_eq!(distinct(rows, column).len(), rows.len(), "{column} in {program}");
    }
    let (ids, codes) = (distinct(&users, "id"), distinct(&tags, "code"));
    assert_eq!((ids.len(), codes.len(), distinct(&users, "age").len()), (3000, 1560, 11));
    for (rows, column, keys) in [
        (&users, "manager_id", &ids),
        (&profiles, "user_id", &ids),
        (&user_tags, "user_id", &ids),
        (&user_tags, "tag", &codes),
    ] {
        let used = distinct(rows, column);
        assert!(used.is_subset(keys) && used.len() > 500, "{column} in {program}");
    }
    assert_eq!(user_tags.iter().map(Value::to_string).collect::<HashSet<_>>().len(), user_tags.len());
    assert!(
        posts
            .iter()
            .all(|post| ids.contains(&post["user"]["id"].to_string()) && codes.contains(&post["tags"][0].to_string()))
    );
    assert!(posts.iter().any(|post| post["user"]["id"].as_u64() > Some(100)));
}

#[test]
fn shapes_and_shares_are_kept() {
    let sandbox = Sandbox::new(
        r#"table t rows 4000 {
            bell    := round(normal(draw(), -5, 20)) as i64
            tail    := lognormal(draw(), 3, 1.2)
            humps   := if flip(draw(), 0.3) { between(draw(), 100, 200) } else { between(draw(), 5000, 9000) }
            spike   := if flip(draw(), 0.4) { decimal("0.00") } else { between(draw(), decimal("5.00"), 90) }
            status  := choose_weighted(draw(), 200, 90, 404, 7, 500, 3)
            plan    := nullable(draw(), 0.2, choose_weighted(draw(), "free", 8, "paid", 2))
            flag    := flip(draw(), 0.1)
            at      := arrival(cycle, timestamp("2024-01-01"), 0.001, by_hour: [0,0,0,0,0,0,0,0,1,1,1,1,1,1,1,1,0,0,0,0,0,0,0,0])
            ended   := at + between(draw(), 1min, 2h)
            printed := format_time(between(draw(), date("2020-01-01"), date("2020-12-31")), "%d.%m.%Y")
            zip     := from_regex(draw(), "[0-9]{5}")
        }"#,
    );
    succeed(&sandbox, "run case.polydat --table t --out t.csv.gz", Engine::Closures);
    let program = draft(&sandbox, "t.csv.gz").stdout;
    let [old, new] = ["case", "draft"].map(|name| rows(&sandbox, &format!("{name}.polydat --table t")));
    for column in old[0].as_object().unwrap().keys() {
        assert!(distance(&old, &new, column) < 0.05, "{column} in {program}");
    }
    assert!((share(&new, |row| row["flag"] == true) - 0.1).abs() < 0.02);
    assert_eq!(distinct(&new, "status"), distinct(&old, "status"));
    assert!(
        new.is_sorted_by_key(|row| row["at"].as_str())
            && new.iter().all(|row| row["ended"].as_str() >= row["at"].as_str())
    );
    assert!(new.iter().all(|row| ("08".."16").contains(&&row["at"].as_str().unwrap()[11..13])), "{program}");
}

#[test]
fn names_and_values_stay_text() {
    let header = "cycle,index,scale,if,_id,a b,a b,,{cycle},x`y,größe\n";
    let value = r#""{cycle} ${x} \u0041 "" \""#;
    let (sandbox, _) =
        draft_from("table.v2.csv", lines(header, 30, |n| format!("1,2,3,4,5,6,7,8,{value},{{{n}}}.[\\]^,é")));
    let rows = rows(&sandbox, "draft.polydat --table table_v2");
    let names: Vec<_> = rows[0].as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(names.join(","), "cycle_,index,scale,if,_id,a b,a b_2,column8,{cycle},x`y,größe");
    assert_eq!(rows[0]["{cycle}"], r#"{cycle} ${x} \u0041 " \"#);
    assert!(rows[0]["x`y"].as_str().is_some_and(|text| text.starts_with('{') && text.contains("}.[\\]^")));
}

#[test]
fn a_saved_file_gives_the_draft_of_a_clean_one() {
    let clean = lines("part,price\n", 40, |n| format!("{},{}.50", ["bolt", "nut"][n as usize % 2], n));
    let semicolons = clean.replace(',', ";").replace('.', ",").replace('\n', "\r\n");
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved =
        [format!("Parts in stock\n\n{clean}\nTotal,800\n").into(), format!("sep=;\r\n{semicolons}").into(), utf16];
    let wanted = draft_from("t.csv", &clean).1.stdout;
    for contents in saved {
        assert_eq!(draft_from("t.csv", contents).1.stdout, wanted);
    }
    assert_eq!(draft_from("t.tsv", clean.replace(',', "\t")).1.stdout, wanted);
}

#[test]
fn a_file_may_be_longer_than_what_is_read_at_once() {
    let long = "é".repeat(700);
    let csv = lines("id,note\r\n", 3000, |n| format!("{n},\"{long}\r\n{long}\"\r"));
    assert!(draft_from("t.csv", &csv).1.stdout.contains("table t rows 3K * scale"));
    let sandbox = Sandbox::new("");
    sandbox.write("t.csv", csv + "1,2,3\r\n");
    assert!(sandbox.run("draft t.csv", Engine::Closures).stderr.contains("line 6002 has 3 fields"));
    let items: Vec<_> = (0..3000).map(|n| format!("{{\n\"id\": {n}.5e0, \"note\": \"{long}{long}\"}}")).collect();
    assert!(draft_from("t.json", format!("[{}]", items.join(",\n"))).1.stdout.contains("table t rows 3K * scale"));
}

#[test]
fn a_common_member_is_found_among_endless_rare_ones() {
    let json = lines("", 3000, |n| {
        let rare = (0..5).fold(String::new(), |mut text, k| {
            write!(text, r#""k{n}x{k}":{k},"#).unwrap();
            text
        });
        format!(r#"{{{rare}"counts":{{{rare}"all":1}}{}}}"#, if n >= 1500 { r#","late":true"# } else { "" })
    });
    let (sandbox, outcome) = draft_from("t.jsonl", json);
    assert!(outcome.stderr.contains("fewer than 20 rows have"));
    let rows = rows(&sandbox, "draft.polydat --table t");
    assert!(
        rows.iter().all(|row| row.as_object().unwrap().len() == 2 && row["counts"].as_object().unwrap().len() == 6)
    );
    assert!(share(&rows, |row| row["late"] == true) > 0.2);
}

#[test]
fn extreme_values_still_run() {
    let columns: [&[&str]; 9] = [
        &["-9223372036854775808", "9223372036854775807", "0"],
        &["18446744073709551615", "1"],
        &["-1.7e308", "1.7e308", "5e-324"],
        &["5e-324", "1e-320"],
        &["0001-01-01", "9999-12-31"],
        &["0001-01-01T00:00:00.000000001Z", "9999-12-31T23:59:59.999999999Z"],
        &["99999999999999999.99", "0.01"],
        &["23:59:59", "00:00"],
        &["NaN", "", "-"],
    ];
    for count in [1, 3, 19, 70] {
        let row = |n: u64| columns.map(|values| values[n as usize % values.len()]).join(",");
        let (sandbox, _) = draft_from("t.csv", lines("a,b,c,d,e,f,g,h,i\n", count, row));
        assert_eq!(rows(&sandbox, "draft.polydat scale=100 --table t").len() as u64, 100 * count);
    }
}

#[cfg(feature = "arrow")]
#[test]
fn parquet_keeps_its_types() {
    let sandbox = Sandbox::new(
        r#"table t rows 300 {
            id: i32 := cycle + 1
            small: i8 := between(draw(), -128, 127)
            wide: u64 := draw()
            ratio: f32 := normal(draw(), 0, 1)
            price: decimal(4, 2) := between(draw(), decimal("0.00"), decimal("99.99"))
            token: uuid := hashed_uuid(draw())
            seen: local_timestamp(6) := between(draw(), timestamp("2024-01-01"), timestamp("2024-06-01"))
            clock: time(3) := between(draw(), 8h, 17h)
            day := nullable(draw(), 0.5, date("2024-01-01") + below(draw(), 99))
            digits := "{below(draw(), 500)}"
            blob := bytes_from_hash(draw(), 3)
            home := record(floor: small, tags: list_of(_parts._name))
            stock := map_of(_parts._name, _parts._count)
        }
        table _parts per t rows below(draw(), 4) { _name := "p{index}"  _count: i16 := below(draw(), 9) }"#,
    );
    succeed(&sandbox, "run case.polydat --table t --out t.parquet", Engine::Closures);
    draft(&sandbox, "t.parquet");
    succeed(&sandbox, "run draft.polydat --table t --out again.parquet", Engine::Closures);
    let [old, new] = ["t.parquet", "again.parquet"].map(|name| {
        let file = std::fs::File::open(sandbox.path(name)).unwrap();
        parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder::try_new(file).unwrap().schema().fields().clone()
    });
    assert_eq!(old, new);
    assert_eq!(rows(&sandbox, "draft.polydat scale=3 --table t").len(), 900);
}

#[test]
fn bad_files_are_refused_with_the_place() {
    let cases: [(&str, &[u8], &str); 10] = [
        ("t.csv", b"", "it has no rows"),
        ("t.csv", b"a,b\n", "it has no rows"),
        ("t.csv", b"a,b\n1,2\n\"3,4\n", "line 3 has a bad quote"),
        ("t.csv", b"a,b\n1,2\n1,2\n3,4,5\n", "line 4 has 3 fields, but line 1 has 2"),
        ("t.csv", b"a,b\n1,2\n1,\xe9\n", "line 3 is not UTF-8"),
        ("t.jsonl", b"{\"a\":1}\n{\"a\":}\n", "line 2 is not valid JSON"),
        ("t.jsonl", b"{\"a\":1}\n7\n", "line 2 has something other than an object"),
        ("t.json", b"[{\"a\":1},\n{\"a\":1}", "still open"),
        ("t.json", b"{\"data\":[]}", "share no member"),
        ("t.parquet", b"PAR1", "cannot draft from `t.parquet`"),
    ];
    for (name, contents, wanted) in cases {
        let sandbox = Sandbox::new("");
        sandbox.write(name, contents);
        let outcome = sandbox.run(&format!("draft {name}"), Engine::Closures);
        assert!(
            outcome.status != Some(0) && outcome.stdout.is_empty() && outcome.stderr.contains(wanted),
            "{}",
            outcome.stderr
        );
    }
}
