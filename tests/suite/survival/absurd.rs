//! Absurd programs are refused, or stream. `size.rs` and `cases/budget.toml` have more of them.

use super::{CSV, SQL, TILE, is_refused, streams, text};
use crate::size::joined;

const DEEP: usize = 100_000;

fn nested(open: &str, middle: &str, close: &str) -> String {
    format!("{}{middle}{}", open.repeat(DEEP), close.repeat(DEEP))
}

/// A line for each step, in which `NEXT` and `LAST` stand for `s1` and `s0`, then for `s2` and `s1`, and so on.
fn chain(steps: usize, line: &str) -> String {
    joined(steps, "\n", |n| line.replace("NEXT", &format!("s{}", n + 1)).replace("LAST", &format!("s{n}")))
}

#[test]
fn nesting_in_any_construct() {
    for source in [
        format!("out := {}", nested("!", "1", "")),
        format!("out := {}", nested("if 1 { 1 } else { ", "1", " }")),
        format!("out := {}", nested("if ", "1", " { 1 } else { 0 }")),
        format!("out := \"{{{}}}\"", nested("(", "1", ")")),
        format!("tile out := <<<{}>>>", nested("@for k in 0..1 {", "", "}")),
        format!("tile out := <<<{}>>>", nested("@if 1 {a} @else {", "", "}")),
        format!("tile out := <<<${{{}}}>>>", nested("(", "1", ")")),
        format!("for {} {{ }}", nested("[for ", "k in 0..1", "]")),
        format!("for k in {} {{ }}", nested("reverse(", "0..2", ")")),
        format!("for k in {} {{ }}", nested("[", "0..2", "...]")),
        format!("for k in 0..2 where {} {{ }}", nested("k in [", "k", "]")),
        nested("m(x: u64) -> (y: u64) := {", "y := x", "}"),
        format!("table t rows 1 {{ x := {} }}", nested("t[", "0", "].y")),
    ] {
        is_refused(&source, CSV, "deep");
    }
    is_refused(&format!("out := polytile_json(<<<{}>>>)", nested("[", "1", "]")), TILE, "not JSON");
    is_refused(&format!("out := regex_match(\"a\", \"{}\")", nested("(", "a", ")")), TILE, "regex_match");
    is_refused(&format!("out := from_regex(1, \"{}\")", nested("(", "a", ")")), TILE, "from_regex");
}

#[test]
fn nesting_that_is_only_text_works() {
    let arrays = nested("[", "${cycle}", "]");
    assert!(
        text(&format!("input cycle: u64  tile out : json := {arrays}"), TILE)
            .ends_with(&nested("[", "1", "]").chars().chain(['\n']).collect::<String>())
    );
    assert_eq!(text(&format!("out := {}", nested("", "cycle", " as u64")), TILE), "0\n1\n");
}

#[test]
fn long_chains_of_what_nests() {
    for (first, line, last) in [
        ("s0(x: u64) -> (y: u64) := { y := x }", "NEXT(x: u64) -> (y: u64) := { y := LAST(x) }", "out := s5000(1)"),
        ("tile s0 := \"x\"", "tile NEXT := \"${LAST}\"", ""),
        ("s0 := for k in 0..2", "NEXT := for LAST where k < 9", "for s5000 { }"),
        ("s0 := to_json(cycle)", "NEXT := json_array(LAST)", ""),
        ("table s0 rows 1 { x := 1 }", "table NEXT per LAST rows 1 { x := 1 }", ""),
    ] {
        is_refused(&format!("{first}\n{}\n{last}", chain(5000, line)), CSV, "deep");
    }
}

#[test]
fn recursion() {
    for (source, words) in [
        (format!("s0 := s20000\n{}", chain(20_000, "NEXT := LAST")).as_str(), "depends on itself"),
        ("a(x: u64) -> (y: u64) := { y := b(x) }  b(x: u64) -> (y: u64) := { y := a(x) }  c := a(1)", "calls itself"),
        ("tile a := \"${b}\"  tile b := \"${a}\"", "splice each other"),
        ("a := for b\nb := for a\nfor a { }", "depends on itself"),
        ("table a rows rows(b) { x := 1 }  table b rows rows(a) { x := 1 }", "depends on itself"),
        ("table a rows 1 { x := sum_of(b.y) }  table b per a rows a.x { y := 1 }", "depends on itself"),
    ] {
        is_refused(source, SQL, words);
    }
}

#[test]
fn values_that_double_forty_times() {
    for seed in ["cycle", "1"] {
        for (first, line) in [
            ("\"{z}\"", "NEXT := \"{LAST}{LAST}\""),
            ("\"{z}\"", "tile NEXT := \"@for k in 0..2 {${(LAST)}}\""),
            ("to_json(z)", "NEXT := json_array(LAST, LAST)"),
            ("to_json(z)", "NEXT := json_merge(json_with(\"a\", LAST), json_with(\"b\", LAST))"),
        ] {
            let source = format!("input cycle: u64  z := {seed}  s0 := {first}\n{}\nout := s40", chain(40, line));
            is_refused(&source, TILE, "128 MiB");
        }
    }
    is_refused(&format!("s0 := \"x\"\n{}", chain(40, "const NEXT := LAST + LAST")), CSV, "128 MiB");
}

#[test]
fn expansions_that_double_forty_times() {
    is_refused(&format!("s0 := for k in 0..1\n{}", chain(40, "NEXT := for [for LAST, for LAST]")), CSV, "expand");
    let tables = chain(40, "table NEXT rows 9 { x := LAST[cycle / 2].x + LAST[cycle / 3].x }");
    is_refused(&format!("table s0 rows 9 {{ x := cycle }}\n{tables}"), SQL, "expand");
}

#[test]
fn loops_without_end() {
    let loops = format!("tile out := <<<{}{}>>>", "@for k in 0..2 {".repeat(40), "}".repeat(40));
    is_refused(&loops, TILE, "repetitions");
    // The outer loop takes most of the budget on entry, which spares the time.
    for space in [
        "k in 0..1T where k > 1T + i",
        "j in 0..1T, k in j..j * i",
        "j in 0..1T, k in 0..1T where j > 1T + i order diagonal",
    ] {
        is_refused(&format!("tile out := <<<@for i in 0..9900K {{@for {space} {{x}}}}>>>"), TILE, "repetitions");
    }
}

#[test]
fn a_row_of_many_large_values() {
    let large = format!("__s := char_buf(cycle, \"a\", 1M)\n{}", joined(5000, "\n", |n| format!("c{n} := __s")));
    for format in ["csv", "parquet", "arrow"] {
        is_refused(&large, &format!("run case.polydat --cycles 1 --emit {format}"), "128 MiB");
    }
}

#[test]
fn more_values_than_the_memory_holds() {
    let lengths = joined(100, " + ", |n| format!("str_len(s25 + \"{n}\")"));
    let source = format!("s0 := \"a{{cycle}}\"\n{}\nout := {lengths}", chain(25, "NEXT := LAST + LAST"));
    is_refused(&source, "run case.polydat --cycles 1 --emit tile:out", "out of memory");
}

#[test]
fn tables_and_traversals_of_any_length_stream() {
    for count in ["1T", "18446744073709551615"] {
        let tables =
            format!("table a rows {count} {{ x := 1 }}  table b per a rows {count} {{ y := hash(index) as i64 }}");
        for format in ["csv", "arrow", "parquet"] {
            streams(&tables, &format!("run case.polydat --table b --emit {format}"));
        }
        streams(&format!("for i in 0..{count}, j in 0..{count} {{ n := j }}"), CSV);
        streams(
            &format!("for i in 0..2 {{ cursor c = range(0, {count})  n := c.ordinal }}"),
            "run case.polydat --cycles 1T",
        );
        assert!(text(&tables, "describe case.polydat --sample 100").contains('y'));
    }
}
