//! What a host adds to a program, and what it reads from one.

use crate::engines;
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
