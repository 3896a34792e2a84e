//! Generated lists, records, maps and declared types, in every format.
//!
//! Each program is also run with its columns `volatile`, which hides how they are made. They are then built and read back
//! rather than written in place, and must come to the same bytes.

use super::setup::{compile, reference, rivals};
use super::{DIALECTS, assert_same, formats, run};
use crate::api::Program;
use crate::run::{Request, Style};
use fastrand::Rng;

/// Bindings of every type of leaf, without their names. `N` is a small number of the row.
const LEAVES: &[&str] = &[
    ":= N",
    ":= N - 3",
    ":= choose(draw(), 0.1, -0.0, 1e300, 1e999, N / 7.0)",
    ":= flip(draw(), 0.5)",
    r#":= choose(draw(), "", "NULL", "a,\"b\"", "it's \\ {{}}", "two\nlines\t", "né {N}")"#,
    ":= bytes_from_hash(draw(), 3)",
    ":= date(\"1969-12-29\") + N",
    ":= timestamp(\"1969-12-31 23:59:59\") + N * 250001us",
    ":= N * 1.5s - 3s",
    ":= between(draw(), decimal(\"-9.99\"), decimal(\"9.99\"))",
    ":= json_object(\"k\", N)",
    ":= hash_vec(draw(), 2)",
    ": i8 := N * 9 - 70",
    ": u16 := N * 4000",
    ": i32 := between(draw(), -2000000000, 2000000000)",
    ": u32 := draw() >> 32",
    ": u64 := draw()",
    ": f32 := normal(draw(), 0, 1) * 10.0 ** (N * 5.0 - 42)",
    ": decimal(4, 1) := N * 1.5",
    ": decimal(30, 9) := N - 5",
    ": str(3) := \"é{N}\"",
    ": uuid := hashed_uuid(draw())",
    ": uuid := bytes_from_hash(draw(), 16)",
    ": json := [N, 1]",
    ": timestamp(0) := timestamp(\"1969-12-31 23:59:58\") + N * 250ms",
    ": timestamp(9) := date(\"2024-02-29\") + N",
    ": local_timestamp(6) := timestamp(\"2024-01-31 09:30\") + N * 1250ns",
    ": time(0) := timestamp(\"2024-01-31 23:59:58\") + N * 300ms",
    ": time(6) := N * 1h + 1500ns",
];
/// Keys that differ within a family.
const KEYS: &[&str] = &[
    ":= index",
    ":= \"k\\\"{index}\"",
    ":= date(\"2024-01-01\") + index",
    ": i16 := 1 - index",
    ": time(0) := index * 1h",
    ": uuid := hashed_uuid(cycle)",
];
const TABLES: [&str; 3] = ["a", "b", "c"];

/// A nested value of the table at `level`, over its leaves `l0` to `l3`, and the columns `v0` and `v1` of its children.
fn value(random: &mut Rng, level: usize, depth: u32) -> String {
    let leaf = format!("l{}", random.u8(..4));
    let Some(depth) = depth.checked_sub(1) else { return leaf };
    let (x, y) = (value(random, level, depth), value(random, level, depth));
    let child = TABLES.get(level + 1).map(|table| (table, ["v0", "v1", "l0"][random.usize(..3)]));
    match (random.u8(..16), child) {
        (0 | 1, Some((table, column))) => format!("list_of({table}.{column})"),
        (2, Some((table, _))) => format!("list_of({table})"),
        (3, Some((table, column))) => format!("map_of({table}.key, {table}.{column})"),
        (4, Some((table, column))) => {
            format!("record(all: join_of({table}.{column}, \",\"), n: len(list_of({table})))")
        }
        (5, _) if level > 0 => format!("[{}.l1]", TABLES[level - 1]),
        (6, _) => format!("[{x}, null, {x}]"),
        (7, _) => format!("(if N % 3 {{ [{x}] }} else {{ [] }})"),
        (8, _) => format!("nullable(draw(), 0.3, record(x: {x}, y: {y}))"),
        (9, _) => format!("[{x}, {x}][N % 2]"),
        (10, _) => format!("record(x: {x}, y: {y}).y"),
        (11, _) => format!("choose(draw(), record(n: [N], x: null), record(n: [0.5, -1], x: {x}), null)"),
        (12, _) => format!("default_or(nullable(draw(), 0.5, [{x}]), [])"),
        (13, _) => format!("[{x}, {x}]"),
        _ => format!("record(x: {x}, y: {y})"),
    }
}

fn generated(random: &mut Rng) -> String {
    let mut source = String::new();
    for (level, table) in TABLES.into_iter().enumerate() {
        let rows = ["rows 70", "per a rows between(draw(), 0, 4)", "per b rows 3 until flip(draw(), 0.4)"][level];
        source += &format!("table {table} {rows} {{\n_n := below(draw(), 14)\n");
        if level > 0 {
            source += &format!("key{}\n", random.choice(KEYS).unwrap());
        }
        for number in 0..4 {
            source += &format!("_l{number}{}\n", random.choice(LEAVES).unwrap());
            let chance = [0.0, 0.3][number % 2];
            let leaf =
                if chance > 0.0 { format!("nullable(draw(), {chance}, _l{number})") } else { format!("_l{number}") };
            source += &format!("l{number} := {leaf}\n");
        }
        for number in 0..2 {
            source += &format!("HIDDEN v{number} := {}\n", value(random, level, 2));
        }
        source += "_was := prev(v0)\n}\n";
    }
    source.replace("NULL", "\\u{4e}ULL").replace("HIDDEN", "hidden").replace('N', "_n")
}

fn written(program: &Program) -> Vec<String> {
    let mut seen = Vec::new();
    for format in formats() {
        for dialect in DIALECTS.into_iter().take(if format.name == "sql" { DIALECTS.len() } else { 1 }) {
            let columns = ["l0", "l1", "v0", "v1", "_was"].map(str::to_owned).to_vec();
            let style = Style { dialect, ..Style::default() };
            let request = Request { selection: Some(columns), format: Some(format), style, ..Request::default() };
            run(program, &Request { table: Some(0), cycles: 70, ..request }, &mut seen);
        }
    }
    seen
}

pub(super) fn check(seed: u64) {
    let generated = generated(&mut Rng::with_seed(seed));
    let [source, built] = ["", "volatile "].map(|modifier| generated.replace("hidden ", modifier));
    println!("seed {seed}\n{source}");
    let wanted = written(&compile(&source, reference()).unwrap());
    assert!(wanted.len() > 5 * 70, "seed {seed}: {:?}", wanted.iter().find(|line| line.contains("error")));
    for settings in rivals() {
        assert_same(&wanted, &written(&compile(&source, settings).unwrap()), &source, seed, settings);
    }
    let settings = rivals()[seed as usize % 3];
    assert_same(&wanted, &written(&compile(&built, settings).unwrap()), &built, seed, settings);
}

#[test]
fn an_f32_is_rounded_as_rust_rounds_it() {
    let mut random = Rng::with_seed(1);
    for settings in rivals().into_iter().take(3) {
        let mut kernel = compile("input x: f64  y: f32 := x", settings).unwrap().kernel();
        for _ in 0..5000 {
            // Beside a tie between two neighbours, or beside any edge.
            let low = f32::from_bits([random.u32(..), random.u32(..9), f32::MAX.to_bits()][random.usize(..3)]);
            let high =
                if low == f32::MAX { 2f64.powi(128) } else { f32::from_bits(low.to_bits().wrapping_add(1)).into() };
            let x = f64::from_bits(((f64::from(low) + high) / 2.0).to_bits().wrapping_add_signed(random.i64(-1..=1)));
            kernel.set_input("x", x.into()).unwrap();
            let got = kernel.pull("y").ok().map(|y| y.to_string());
            let wanted = Some(x as f32).filter(|y| y.is_finite() || !x.is_finite());
            assert_eq!(got, wanted.map(|y| format!("{:?}", f64::from(y))), "{x:e}");
        }
    }
}
