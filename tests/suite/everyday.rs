//! What must hold of unique texts, weights from files, random vectors, rounding, check digits and locales.

use crate::realistic::{assert_all_match, column, distinct, rows, seeded_rows};
use crate::samplers::{assert_even, assert_fits, normal_below};
use std::collections::{HashMap, HashSet};

#[test]
fn a_pattern_gives_each_of_its_texts_once() {
    let patterns = [
        (r"[A-C]\d{2}", 300),
        (r"\d{1,2}\d{0,1}", 1110),
        ("(a|ab)(c|bc)", 3),
        ("a?a?a?b?", 8),
        ("[a-f]|[d-k]|x|(?i)x", 13),
        ("(x|xx)+", 16),
        ("[äö]{2}(-[α-γ])?", 16),
    ];
    for (pattern, count) in patterns {
        let call = format!("unique_match(cycle, \"{pattern}\")");
        let texts = column(&format!("\"<\" + {call}"), count);
        assert_all_match(&texts, &format!("<(?:{pattern})"));
        assert_eq!(texts.iter().collect::<HashSet<_>>().len() as u64, count, "{pattern}");
        assert!(count < 10 || !texts.is_sorted(), "{pattern}");
        let rows = polydat::compile(&format!("x := {call}")).unwrap().rows().range(count..count + 1);
        let error = rows.write(polydat::Format::Csv, std::io::sink()).unwrap_err();
        assert!(error.message().contains(&format!("only {count} ")), "{error}");
    }
}

#[test]
fn a_pattern_with_more_texts_than_numbers_varies_in_every_place() {
    for length in [19, 20, 29, 31, 400] {
        let pattern = format!("[0-9]{{{length}}}");
        let texts = column(&format!("unique_match(cycle, \"{pattern}\")"), 600);
        assert_all_match(&texts, &pattern);
        assert_eq!(texts.iter().collect::<HashSet<_>>().len(), texts.len());
        for place in [0, 1, length / 2, length - 1] {
            assert_even(&pattern, texts.iter().map(|text| u64::from(text.as_bytes()[place] - b'0')), 10);
        }
    }
    let texts = column(r#"unique_match(u64_not(cycle), "A\d{40}|[B-D]\d{40}x")"#, 600);
    assert_even("the arms", texts.iter().map(|text| u64::from(text.as_bytes()[0] - b'A')), 4);
}

#[test]
fn the_seed_and_the_label_shuffle_a_pattern() {
    let program =
        r#"a := unique_match(cycle, "\d{9}") b := unique_match(cycle, "\d{9}") c := unique_match(cycle, "\d{9}", "c")"#;
    for (row, other) in seeded_rows(0, program, 20).iter().zip(seeded_rows(1, program, 20)) {
        assert!(row[0] == row[1] && row[0] != row[2] && row[0] != other[0]);
    }
}

#[test]
fn rows_of_a_file_come_by_their_weights() {
    let folder = tempfile::tempdir().unwrap();
    // Few weights are tables of constants, and many a call.
    for count in [12, 3000] {
        let (path, weight) = (folder.path().join(format!("{count}.csv")), |row: u64| (row % 4 * (row + 1)) as f64);
        let lines: String = (0..count).map(|row| format!("n{row},{}\n", weight(row))).collect();
        std::fs::write(&path, format!("name,weight\n{lines}")).unwrap();
        let chosen: Vec<u64> = crate::samplers::column(&format!("csv_weighted(draw(), {path:?}, \"weight\")"), 30_000);
        assert!(chosen.iter().all(|&row| row < count && weight(row) > 0.0));
        let below = |edge| (0..edge).map(weight).sum::<f64>() / (0..count).map(weight).sum::<f64>();
        assert_fits("csv_weighted", &chosen, &Vec::from_iter((1..count).step_by(count as usize / 12)), below);
    }
}

#[test]
fn a_normal_vector_is_normal_and_uncorrelated() {
    let texts = column("normal_vector(draw(), 768) as str", 150);
    let vectors: Vec<Vec<f64>> = texts.iter().map(|text| serde_json::from_str(text).unwrap()).collect();
    let all = vectors.concat();
    assert_eq!(all.len(), 150 * 768);
    assert_fits("elements", &all, &Vec::from_iter((-38..=38).map(|tenths| f64::from(tenths) / 10.0)), normal_below);
    for lag in [1, 2, 768] {
        let product: f64 = all.iter().zip(&all[lag..]).map(|(x, y)| x * y).sum();
        assert!(product.abs() < 4.0 * (all.len() as f64).sqrt(), "{product} at {lag}");
    }
}

#[test]
fn rounding_agrees_with_decimals() {
    for places in [0, 1, 2, 5, 9] {
        let program = format!(
            "x := choose(draw(), between(draw(), -2000, 2000) / 8.0, between(draw(), -2000, 2000) / 1000.0, normal(draw(), 0, 1e7))
            rounded := round(x, {places})
            exact := to_decimal(clamp_f64(x), {places}) as str"
        );
        for row in rows(&program, 1000) {
            assert_eq!(row[1].parse::<f64>().unwrap().to_bits(), row[2].parse::<f64>().unwrap().to_bits(), "{row:?}");
        }
    }
}

#[test]
fn check_digits_pass_their_checks() {
    let program = r#"__digits := from_regex(draw(), "\d{1,18}")
        luhn := __digits + luhn_digit(__digits)
        ean := __digits + ean_digit(__digits)
        account := iban("FR", from_regex(draw(), "\d{10}[0-9A-Z]{11}\d\d"))"#;
    for row in rows(program, 500) {
        let sum = |text: &str, second: fn(u32) -> u32| -> u32 {
            let digits = text.chars().rev().map(|c| c.to_digit(10).unwrap());
            digits.zip(0..).map(|(digit, place)| if place % 2 == 1 { second(digit) } else { digit }).sum()
        };
        assert_eq!(sum(&row[0], |digit| digit * 2 / 10 + digit * 2 % 10) % 10, 0, "{row:?}");
        assert_eq!(sum(&row[1], |digit| digit * 3) % 10, 0, "{row:?}");
        let turned = row[2][4..].chars().chain(row[2][..4].chars());
        let digits: String = turned.map(|c| c.to_digit(36).unwrap().to_string()).collect();
        assert_eq!(digits.bytes().fold(0, |rest, digit| (rest * 10 + u32::from(digit - b'0')) % 97), 1, "{row:?}");
    }
}

/// Each locale, with the forms of its names, postal codes and phone numbers, and how much of the last two tells a city.
const LOCALES: [(&str, &str, &str, &str, usize); 7] = [
    ("en_US", "[A-Za-z']+", r"\d{5}", r"\d{3}-555-01\d\d", 3),
    ("en_GB", "[A-Za-z']+", r"[A-Z]{1,2}\d[\dA-Z]? \d[A-Z]{2}", r"0[\d ]{11,12}", 8),
    ("de_DE", r"[\p{Latin} -]+", r"\d{5}", r"0\d{2,4} \d{7,8}", 5),
    ("fr_FR", r"[\p{Latin} -]+", r"\d{5}", r"0\d( \d\d){4}", 8),
    ("pt_BR", r"[\p{Latin}' -]+", r"\d{5}-\d{3}", r"\(\d\d\) 9?\d{4}-\d{4}", 4),
    ("ja_JP", r"[\p{Han}\p{Hiragana}]+", r"\d{3}-\d{4}", r"0\d{1,2}-\d{3,4}-\d{4}", 4),
    ("zh_CN", r"\p{Han}+", r"\d{6}", r"0\d{2,3}-\d{7,8}|1\d{10}", 4),
];

#[test]
fn each_locale_has_its_own_forms_and_its_places_agree() {
    for (locale, name, code, phone, area) in LOCALES {
        let people = rows(&format!("(a, b, c, d) := person(cycle, locale: \"{locale}\")"), 2000);
        assert_all_match(people.iter().flat_map(|person| &person[..2]), name);
        assert_all_match(people.iter().map(|person| &person[2]), r"[a-z]+[._]?[a-z]+[0-9]+@example\.(com|net|org)");
        assert!(distinct(&people, 0) >= 100 && distinct(&people, 1) >= 100 && distinct(&people, 2) == 2000, "{locale}");
        let places = rows(&format!("(a, b, c, d, e) := address(draw(), locale: \"{locale}\")"), 2000);
        assert_all_match(places.iter().map(|place| &place[3]), code);
        assert_all_match(places.iter().map(|place| &place[4]).chain(people.iter().map(|person| &person[3])), phone);
        assert!(distinct(&places, 1) >= 35, "{locale}");
        let (mut cities, mut areas) = (HashMap::new(), HashMap::new());
        for place in &places {
            let city = (&place[1], &place[2]);
            assert_eq!(cities.entry(&place[3]).or_insert(city).1, city.1, "{place:?}");
            assert_eq!(*areas.entry(city).or_insert(&place[4][..area]), &place[4][..area], "{place:?}");
        }
    }
}

#[test]
fn a_locale_that_varies_gives_what_each_constant_does() {
    let program = |locale: &str| {
        format!("(a, b, c, d) := person(cycle, locale: {locale})\n(e, f, g, h, i) := address(draw(), locale: {locale})")
    };
    let listed: Vec<_> = LOCALES.iter().map(|(locale, ..)| format!("\"{locale}\"")).collect();
    let mixed = rows(&program(&format!("fixed_values_str(cycle, {})", listed.join(", "))), 70);
    for (number, locale) in listed.iter().enumerate() {
        assert!(rows(&program(locale), 70).iter().zip(&mixed).skip(number).step_by(7).all(|(own, mixed)| own == mixed));
    }
}
