//! The writers against Rust's own formatter and `serde_json`.

use super::*;

fn written(write: impl FnOnce(&mut String)) -> String {
    // A prefix shows that a writer only appends.
    let mut out = String::from("e.0");
    write(&mut out);
    out.strip_prefix("e.0").expect("the prefix is kept").to_owned()
}

fn check_integer(n: u64) {
    assert_eq!(written(|out| write_u64(out, n)), n.to_string());
    assert_eq!(written(|out| write_i64(out, n as i64)), (n as i64).to_string());
    let width = n as usize % 30 + 1;
    assert_eq!(written(|out| write_padded(out, n, width)), format!("{n:0width$}"));
    assert_eq!(written(|out| write_hex(out, n, width, false)), format!("{n:0width$x}"));
    assert_eq!(written(|out| write_radix(out, n, width, 3)), format!("{n:0width$o}"));
    assert_eq!(eight_hex_digits(n, u64::from(b'a')).to_le_bytes(), format!("{:08x}", n as u32).as_bytes());
    assert_eq!(eight_hex_digits(n, u64::from(b'A')).to_le_bytes(), format!("{:08X}", n as u32).as_bytes());
    let short = n % 100_000_000;
    assert_eq!(digit_count(eight_digits(short)) as usize, short.to_string().len());
}

fn check_float(x: f64) {
    assert_eq!(written(|out| write_shown(out, x)), format!("{x:?}"));
    assert_eq!(written(|out| write_shown_f32(out, x as f32)), format!("{:?}", x as f32));
    assert_eq!(written(|out| write_plain(out, x)), format!("{x}"));
    assert_eq!(written(|out| write_json_float(out, x)), serde_json::Value::from(x).to_string());
    for places in 0..=25 {
        // Where the writer hands over to the formatter, comparing the two again and again shows nothing.
        if x.abs() < 1e20 || u64::from(places) == x.to_bits() % 26 {
            assert_eq!(written(|out| write_fixed(out, x, places)), format!("{x:.*}", usize::from(places)), "{x:?}");
        }
    }
}

/// Any bit pattern, everyday sizes, few binary places (where ties are), and widened f32s, in turn.
fn sweep(seed: u64, count: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    for turn in 0..count {
        let bits = random.u64(..);
        check_integer(bits >> (turn % 64));
        check_float(match turn % 4 {
            0 => f64::from_bits(bits),
            1 => f64::from_bits(bits & !(0x7ff << 52) | random.u64(940..1090) << 52),
            2 => (bits >> random.u32(11..64)) as f64 / (1u64 << random.u32(0..30)) as f64,
            _ => f64::from(random.f32() * 1000.0),
        });
    }
}

#[test]
fn edge_values() {
    for n in (0..20).map(|power| 10u64.pow(power)).chain((0..64).map(|power| 1 << power)).chain([0]) {
        [n.wrapping_sub(1), n, n + 1].into_iter().for_each(check_integer);
    }
    let powers = (-324..=308)
        .map(|power| format!("1e{power}").parse().unwrap())
        .chain((-1074..1024).map(|power| libm::exp2(power.into())));
    let others = [
        0.0,
        0.125,
        2.5,
        2.675,
        9.995,
        (1u64 << 50) as f64 + 0.25,
        f64::MAX,
        f64::MIN_POSITIVE,
        f64::INFINITY,
        f64::NAN,
    ];
    for x in powers.chain(others) {
        [x.next_down(), x, x.next_up(), -x].into_iter().for_each(check_float);
    }
    assert_eq!(written(|out| write_fixed(out, 0.5, u16::MAX)).len(), 65_537);
}

#[test]
fn a_million_bit_patterns() {
    sweep(1, 1_000_000);
}

#[test]
#[ignore = "takes minutes"]
fn sixteen_million_bit_patterns() {
    sweep(2, 16_000_000);
}

#[test]
fn escapes() {
    let text: String = ('\0'..='\u{7f}').chain(['é', '\u{ff01}', '\u{fffe}', '🚀']).collect();
    let json = written(|out| Escape::Json.write(out, &text));
    assert_eq!(format!("\"{json}\""), serde_json::Value::from(text.as_str()).to_string());
    assert_eq!(written(|out| Escape::JsonTile.write(out, "\u{8}\u{c}\n")), "\\u0008\\u000c\\n");
    assert_eq!(written(|out| Escape::CsvField.write(out, "5\" nail")), "\"5\"\" nail\"");
    assert_eq!(written(|out| Escape::Xml.write(out, "<\u{1}\u{ff01}\u{ffff}")), "&lt;\u{fffd}\u{ff01}\u{fffd}");
}
