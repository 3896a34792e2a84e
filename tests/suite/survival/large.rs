//! Large but legitimate programs work. `size.rs` has more of them, for hosts.

use super::{CSV, SQL, TILE, command, finish, output, text};
use crate::sandbox::Sandbox;
use crate::size::joined;
use polydat::Engine;

#[test]
fn columns() {
    let source = joined(20_000, "\n", |n| format!("c{n} := cycle + {n}"));
    assert!(text(&source, CSV).ends_with(&format!("\n{}\n", joined(20_000, ",", |n| (n + 1).to_string()))));
    assert!(output(&source, "run case.polydat --cycles 2 --emit parquet").ends_with(b"PAR1"));
}

#[test]
fn holes() {
    let source =
        format!("input cycle: u64  tile out : json := [{}]", joined(20_000, ",", |n| format!("${{cycle * {n}}}")));
    assert!(text(&source, TILE).ends_with(&format!("\n[{}]\n", joined(20_000, ",", |n| n.to_string()))));
}

#[test]
fn columns_of_twenty_digits() {
    let rows = text(&joined(20_000, "\n", |n| format!("c{n} := hash(cycle) + {n}")), CSV);
    assert!(rows.contains(",16294208416658627534\n"));
}

#[test]
fn draws_are_all_different() {
    let row = text(&format!("out := json_array({})", joined(20_000, ", ", |_| "draw()".to_owned())), TILE);
    let draws: std::collections::HashSet<_> =
        row.split(['[', ',', ']', '\n']).filter(|draw| !draw.is_empty()).collect();
    assert_eq!(draws.len(), 40_000);
}

#[test]
fn word_lists_are_held_once() {
    let source = joined(1500, "\n", |n| format!("c{n} := company(draw())"));
    let sandbox = Sandbox::new(&format!("{source}\nlast := char_buf(cycle, \"a\", 1M)"));
    for engine in crate::engines() {
        let peak = super::outside::peak_mib(command(&sandbox, CSV, engine));
        assert!(peak < 100, "{peak} MiB on {engine}");
    }
}

#[test]
fn tables() {
    let children = joined(2000, "\n", |n| format!("table t{n} per top rows 2 {{ id := top.id + index + {n} }}"));
    let script = text(&format!("table top rows 1 {{ id := cycle + 7 }}\n{children}"), SQL);
    assert_eq!(script.matches("CREATE TABLE").count(), 2001);
    assert!(script.ends_with("\n2006\n2007\n\\.\nCOMMIT;\n"));
}

#[test]
fn look_ups_and_sums_of_a_wide_table() {
    let columns = |column: fn(usize) -> String| joined(4000, "\n", |n| format!("c{n} := {}", column(n)));
    let source = format!(
        "table a rows 9K {{ {} }}  table b per a rows 3 {{ {} }}  table c rows 2 {{ {} }}",
        columns(|n| format!("sum_of(b.c{n})")),
        columns(|n| format!("index + {n}")),
        columns(|n| format!("a[cycle + {n}].c{n}")),
    );
    let sums = joined(4000, ",", |n| (3 * n + 3).to_string());
    assert!(text(&source, &format!("{CSV} --table c")).ends_with(&format!("\n{sums}\n")));
}

#[test]
fn values_of_tens_of_mib() {
    let doubled = joined(23, "\n", |n| format!("__s{} := __s{n} + __s{n}", n + 1));
    let source = format!("__s0 := \"ab{{cycle}}\"\n{doubled}\nout := __s23");
    let value = "ab0".repeat(1 << 23);
    assert!(text(&source, "run case.polydat --cycles 1 --emit jsonl") == format!("{{\"out\":\"{value}\"}}\n"));
    assert!(output(&source, "run case.polydat --cycles 1 --emit arrow").len() > value.len());
    assert!(output(&source, "run case.polydat --cycles 1 --emit parquet").ends_with(b"PAR1"));
    let literal = format!("out := str_len(\"{value}{{cycle}}\")");
    assert_eq!(text(&literal, TILE), format!("{0}\n{0}\n", value.len() + 1));
}

#[test]
fn the_commands_that_inspect_a_program() {
    let chain = joined(5000, "\n", |n| format!("w{} := w{n} + w{}", n + 1, n / 2));
    let sandbox = Sandbox::new(&format!("w0 := cycle\n{chain}"));
    for arguments in [
        "explain case.polydat",
        "check case.polydat --manifest --stats --events",
        "describe case.polydat --sample 10",
        "viz case.polydat",
        "viz case.polydat --format mermaid",
    ] {
        let ending = finish(command(&sandbox, arguments, Engine::Auto).spawn().unwrap(), u64::MAX);
        assert!(
            ending.status == 0 && String::from_utf8(ending.stdout).unwrap().contains("w10"),
            "{arguments}: {}",
            ending.stderr
        );
    }
}
