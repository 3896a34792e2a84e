//! Programs that are large but legitimate work on every engine, and absurd ones are refused.

use crate::engines;
use polydat::{Compiler, Format};

pub fn joined(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

/// Checks the text of `out` in cycle 3, both streamed and pulled.
fn gives(source: &str, wanted: &str) {
    for engine in engines() {
        let program = Compiler::new().engine(engine).compile(&format!("input cycle: u64\n{source}")).unwrap();
        let mut text = Vec::new();
        program.rows().range(2..4).tile("out").write(Format::Text, &mut text).unwrap();
        assert!(text.ends_with(format!("\n{wanted}\n").as_bytes()), "streamed on {engine}");
        let mut kernel = program.kernel();
        kernel.set_input("cycle", 3u64.into()).unwrap();
        assert!(kernel.pull("out").unwrap().to_string() == wanted, "pulled on {engine}");
    }
}

fn is_refused(source: &str, word: &str) {
    for engine in engines() {
        let outcome = Compiler::new()
            .engine(engine)
            .compile(source)
            .and_then(|program| program.rows().range(0..1).tile("out").write(Format::Text, std::io::sink()));
        let error = outcome.expect_err(word).to_string();
        assert!(error.contains(word) && error.len() < 4096, "{error}");
    }
}

#[test]
fn long_chains_of_bindings_in_either_order() {
    let link = |n: usize| format!("__w{} := __w{n} + 1", n + 1);
    gives(&format!("__w0 := cycle {} out := __w20000", joined(20_000, "\n", link)), "20003");
    gives(&format!("out := __w20000 {} __w0 := cycle", joined(20_000, "\n", |n| link(19_999 - n))), "20003");
}

#[test]
fn a_chain_of_lazy_branches() {
    let link =
        |n: usize| format!("__w{} := if cycle % {} {{ is_positive(__w{n}) }} else {{ __w{n} + 0 }}", n + 1, n + 2);
    gives(&format!("__w0 := cycle {} out := __w3000", joined(3000, "\n", link)), "3");
}

#[test]
fn many_terms_arguments_and_arms() {
    gives(&format!("out := {}", joined(20_000, " + ", |_| "cycle".to_owned())), "60000");
    gives(&format!("out := sum({})", joined(20_000, ", ", |_| "cycle".to_owned())), "60000");
    gives(
        &format!(
            "out := {} else {{ \"none\" }}",
            joined(2000, " else ", |n| format!("if cycle * 600 == {n} {{ \"arm {n}:{{cycle}}\" }}"))
        ),
        "arm 1800:3",
    );
}

#[test]
fn many_holes_that_can_fail() {
    let holes = joined(5000, ",", |n| format!("${{div_wire({n}, cycle)}}"));
    gives(&format!("tile out : json := [{holes}]"), &format!("[{}]", joined(5000, ",", |n| (n / 3).to_string())));
}

#[test]
fn a_wire_that_is_read_along_countless_paths_is_computed_once() {
    let link = |n: usize| format!("__w{} := is_positive(__w{n}) | is_positive(__w{n})", n + 1);
    gives(&format!("__w0 := cycle {} out := __w60", joined(60, "\n", link)), "3");
}

#[test]
fn deep_nesting() {
    gives(&format!("out := {}cycle{}", "(1 + ".repeat(200), ")".repeat(200)), "203");
    gives(&format!("tile out := \"{}${{k}}{}\"", "@for k in cycle..cycle + 1 {".repeat(50), "}".repeat(50)), "3");
    gives(
        &format!(
            "m0(x: u64) -> (y: u64) := {{ y := x }} {} out := m50(cycle)",
            joined(50, "\n", |n| format!("m{}(x: u64) -> (y: u64) := {{ y := m{n}(x) + 1 }}", n + 1))
        ),
        "53",
    );
}

#[test]
fn long_projections() {
    gives(
        "tile out := \"@for k in 0..100K * cycle / 3 sep \\\",\\\" {${k}}\"",
        &joined(100_000, ",", |k| k.to_string()),
    );
}

#[test]
fn absurd_nesting_is_refused() {
    for (open, close) in [("(", ")"), ("-", ""), ("hash(", ")"), ("2 ** ", ""), ("if 1 { ", " } else { 0 }")] {
        is_refused(&format!("out := {}1{}", open.repeat(100_000), close.repeat(100_000)), "deep");
    }
    is_refused(&format!("tile out := \"{}{}\"", "@if 1 {".repeat(100_000), "}".repeat(100_000)), "deep");
    is_refused(&format!("{}{}", "for k in 0..1 {\n".repeat(100_000), "}".repeat(100_000)), "deep");
}

#[test]
fn doubling_is_refused() {
    let modules = joined(40, "\n", |n| format!("m{}(x: u64) -> (y: u64) := {{ y := m{n}(x) + m{n}(x) }}", n + 1));
    is_refused(&format!("m0(x: u64) -> (y: u64) := {{ y := x }} {modules} out := m40(cycle)"), "expand");
    is_refused(
        &format!(
            "tile t0 := \"x\" {} out := t40",
            joined(40, "\n", |n| format!("tile t{} := \"${{t{n}}}${{t{n}}}\"", n + 1))
        ),
        "expand",
    );
    is_refused(
        &format!("s0 := \"{{cycle}}\" {} out := s40", joined(40, "\n", |n| format!("s{} := s{n} + s{n}", n + 1))),
        "128 MiB",
    );
}
