//! What a host adds to a program, and what it reads from one.

use crate::engines;
use polydat::tile::{Encoding, Tile};
use polydat::{Compiler, ErrorKind, Format, Program, Value, ValueRef};
use serde_json::json;
use std::sync::atomic::{AtomicU64, Ordering};

fn programs(compiler: Compiler, source: &str) -> impl Iterator<Item = Program> {
    engines().map(move |engine| compiler.clone().engine(engine).compile(source).unwrap())
}

fn refusal(compiler: Compiler, source: &str) -> String {
    let error = compiler.compile(source).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile);
    error.to_string()
}

#[test]
fn host_nodes_take_and_give_ordinary_types() {
    fn total(v: &[f64]) -> f64 {
        v.iter().sum()
    }
    let compiler = Compiler::new()
        .node("word", || "ab")
        .node("six", |a: u64, b: i64, c: f64, d: bool, e: String, f: &[u8]| format!("{a} {b} {c} {d} {e} {f:?}"))
        .node("upto", |n: u64| (0..n as i32).collect::<Vec<_>>())
        .node("total", total)
        .node("wrap", |j: serde_json::Value, v: Vec<i64>| json!({"j": j, "v": v}))
        .node("show", |v: ValueRef, s: &str| format!("{s}{v:?}"));
    let source = r#"
        input n: u64  extern absent: u64
        a := six(n, n, n, n, n, word())  b := total(upto(n))  c := wrap(n, upto(n))  d := show(b, "=")  e := upto(absent)"#;
    for program in programs(compiler, source) {
        let mut kernel = program.kernel();
        kernel.set_input("n", 3u64.into()).unwrap();
        assert_eq!(kernel.pull("a").unwrap().as_str(), Some("3 3 3 true 3 [97, 98]"));
        assert_eq!(kernel.pull("c").unwrap().as_json(), Some(json!({"j": 3, "v": [0, 1, 2]})));
        assert_eq!(kernel.pull("d").unwrap().as_str(), Some("=f64 \"3.0\""));
        assert!(kernel.pull("e").unwrap().is_none());
    }
}

#[test]
fn a_host_node_that_fails_leaves_the_kernel_working() {
    let compiler = Compiler::new().node("picky", |n: u64| match n {
        1 => Err("not one"),
        2 => panic!("never {n}"),
        3 => Ok(vec![0u8; 129 << 20]),
        _ => Ok(vec![7]),
    });
    for program in programs(compiler, "x := picky(cycle)") {
        let mut kernel = program.kernel();
        for (n, words) in [(1u64, "`picky` failed: not one"), (2, "it panicked: never 2"), (3, "128 MiB")] {
            kernel.set_input("cycle", n.into()).unwrap();
            let error = kernel.pull("x").unwrap_err();
            assert!(error.kind() == ErrorKind::Runtime && error.message().contains(words), "{error}");
            let error = program.rows().range(n..n + 1).write(Format::Csv, Vec::new()).unwrap_err();
            assert!(error.message().contains(words), "{error}");
        }
        kernel.set_input("cycle", 4u64.into()).unwrap();
        assert_eq!(kernel.pull("x").unwrap().to_value(), Value::from(vec![7u8]));
    }
}

#[test]
fn a_volatile_node_is_never_shared() {
    for engine in engines() {
        let next = AtomicU64::new(0);
        let compiler =
            Compiler::new().engine(engine).volatile_node("next", move || next.fetch_add(1, Ordering::Relaxed));
        let (program, mut csv) = (compiler.compile("input cycle: u64  a := next()  b := next()").unwrap(), Vec::new());
        program.rows().range(0..2).threads(2).write(Format::Csv, &mut csv).unwrap();
        assert_eq!(csv, b"a,b\n0,1\n2,3\n");
    }
}

#[test]
fn a_host_node_hides_a_built_in_node_but_no_module() {
    let compiler = Compiler::new().node("hash", |_: u64| 1u64).node("own", |_: u64| 2u64);
    let source = "own(x: u64) -> (y: u64) := { y := x + 5 }\na := hash(cycle)  b := own(cycle)";
    for program in programs(compiler.clone(), source) {
        assert_eq!(program.kernel().pull("a").unwrap().as_u64(), Some(1));
        assert_eq!(program.kernel().pull("b").unwrap().as_u64(), Some(5));
    }
    assert!(refusal(compiler.clone(), "a := own()").contains("`own(arg1: u64)`"));
    assert!(refusal(compiler, "a := owm(1)").contains("did you mean `own`"));
    for name in ["", "1a", "a-b", "for", "true"] {
        assert!(refusal(Compiler::new().node(name, || true), "a := 1").contains("cannot be the name of a node"));
    }
}

fn nested(depth: usize) -> serde_json::Value {
    (0..depth).fold(json!(1), |inner, level| match level % 2 {
        0 => serde_json::Value::Array(vec![inner]),
        _ => serde_json::Value::Object([("k".to_owned(), inner)].into_iter().collect()),
    })
}

#[test]
fn json_comes_back_as_it_was_set() {
    let world = json!([{"a": 1, "b": {"c": -2}}, {"a": 0.5, "b": {"d": "x"}}, {"b": null, "a": [true], "e": {}}, []]);
    for program in programs(Compiler::new(), "input j: json  same := j") {
        let mut kernel = program.kernel();
        for json in [world.clone(), nested(256)] {
            kernel.set_input("j", json.clone().into()).unwrap();
            assert_eq!(kernel.pull("same").unwrap().to_string(), json.to_string());
        }
    }
}

#[test]
fn json_past_a_limit_is_refused() {
    let large = serde_json::Value::String("x".repeat(129 << 20));
    for (json, limit) in [(nested(257), "256 deep"), (nested(200_000), "256 deep"), (large, "128 MiB")] {
        let value = Value::from(json);
        assert!(refusal(Compiler::new().assign("j", value.clone()), "extern j: json").contains(limit));
        for program in programs(Compiler::new(), "input i: json  extern j: json") {
            for name in ["i", "j"] {
                assert!(program.kernel().set_input(name, value.clone()).unwrap_err().message().contains(limit));
            }
        }
    }
    for program in programs(Compiler::new().node("deep", |_: u64| nested(200_000)), "j := deep(cycle)") {
        assert!(program.kernel().pull("j").unwrap_err().message().contains("256 deep"));
    }
}

#[test]
fn a_hosts_tiles_are_part_of_the_program() {
    let compiler = Compiler::new()
        .tile_defaults("<", ">", "%")
        .tile(Tile::new("line", Encoding::Csv, "<name>,%if cycle {odd} %else {even}"))
        .tile(Tile::structural("doc", json!({"id": "${cycle}", "name": "${name}!"})).delimiters("${", "}"));
    for program in programs(compiler, r#"name := "a,{cycle}"  both := "{line} {doc}""#) {
        assert_eq!(program.outputs().map(|(name, _)| name).collect::<Vec<_>>(), ["name", "both", "line", "doc"]);
        assert_eq!(program.kernel().pull("both").unwrap().as_str(), Some(r#""a,0",even {"id": 0, "name": "a,0!"}"#));
        assert!(program.events().any(|event| event == "typed the hole `<name>` as str"));
    }
}

#[test]
fn errors_point_into_a_hosts_tile() {
    let with = |tile| Compiler::new().tile(tile);
    let error = with(Tile::new("t", Encoding::Text, "é\n  ${nope}")).compile("input n: u64").unwrap_err();
    assert_eq!(error.position().unwrap().to_string(), "<tile t>:2:5");
    for (compiler, words) in [
        (with(Tile::new("a b", Encoding::Text, "")), "cannot be the name of a tile"),
        (with(Tile::new("x", Encoding::Text, "")), "`x`"),
        (with(Tile::new("t", Encoding::Text, "").sigil("")), "cannot be empty"),
        (with(Tile::new("t", Encoding::Text, "${x: f64}").strict(true)), "strict"),
        (with(Tile::structural("t", nested(200_000))), "256 deep"),
        (Compiler::new().tile_defaults("", "}", "@"), "cannot be empty"),
    ] {
        let message = refusal(compiler, "x := 1");
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn events_are_capped() {
    let program = polydat::compile(&format!("tile t := \"{}\"", "${cycle}".repeat(2000))).unwrap();
    assert_eq!(program.events().count(), 1001);
    assert_eq!(program.events().last(), Some("further events are left out"));
}

/// The output `row` of each cycle of the innermost bodies.
fn walk(activations: &mut polydat::Activations<'_>, rows: &mut String) {
    while activations.advance().unwrap() {
        for cycle in 0..activations.cycles() {
            activations.kernel().set_input("cycle", cycle.into()).unwrap();
            match activations.traversals() {
                0 => *rows += &format!("{}\n", activations.kernel().pull("row").unwrap()),
                count => (0..count).for_each(|index| walk(&mut activations.activations(index).unwrap(), rows)),
            }
        }
    }
}

#[test]
fn activations_give_the_rows_of_a_run() {
    let source = r#"
        input cycle: u64
        extern scale: u64 = 2
        first := counter()
        for k in 1..4, m in 0..k where k + m != 3 {
            cursor c = range(0, k)
            const serial := counter()
            at := cycle * scale + c.ordinal
            for tag in ["a", "b"] { tile row := "${first} ${serial} ${k} ${m} ${at} ${tag} @for i in 0..k {${i + m}}" }
            for n in 0..at { row := "{n} {cycle} {hash(k)}" }
        }
        for x in 5..=6 { row := x * scale }"#;
    for program in programs(Compiler::new().assign("scale", 3u64), source) {
        let (mut written, mut walked) = (Vec::new(), String::new());
        program.rows().outputs(["row"]).write(Format::Text, &mut written).unwrap();
        (0..program.traversals()).for_each(|index| walk(&mut program.activations(index).unwrap(), &mut walked));
        assert_eq!(walked, String::from_utf8(written).unwrap());
        assert_eq!(program.activations(2).unwrap_err().kind(), ErrorKind::Usage);
    }
}

#[test]
fn activations_are_lazy_and_end_at_an_error() {
    let compiler = Compiler::new().node("small", |k: u64| if k < 2 { Ok(k) } else { Err("too large") });
    let source = "extern e: u64 = 7  for k in 0..1P, j in 0..1 { const c := small(k)  for i in 0..e { x := e + c } }";
    for program in programs(compiler, source) {
        let mut outer = program.activations(0).unwrap();
        assert_eq!(outer.cycles(), 0);
        assert!(outer.advance().unwrap() && outer.advance().unwrap());
        assert_eq!(outer.kernel().pull("k").unwrap().as_u64(), Some(1));
        assert!(outer.kernel().set_input("k", 0u64.into()).is_err());
        outer.kernel().set_input("e", 1u64.into()).unwrap();
        let mut inner = outer.activations(0).unwrap();
        assert!(inner.advance().unwrap());
        assert_eq!(inner.kernel().pull("x").unwrap().as_u64(), Some(2));
        assert!(!inner.advance().unwrap() && !inner.advance().unwrap());
        assert_eq!(outer.advance().unwrap_err().message(), "`small` failed: too large");
        assert!(!outer.advance().unwrap());
    }
}
