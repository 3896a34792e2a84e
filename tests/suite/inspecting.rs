//! `explain`, `viz`, `describe`, `nodes`, `completions` and the help. guides/inspecting.md has their plainest cases.

use crate::engines;
use crate::sandbox::Sandbox;
use polydat::Engine;
use serde_json::{Value, json};
use std::process::Stdio;

/// The output of a command that succeeds, and prints the same on every engine.
fn output(program: &str, command: &str, arguments: &str) -> String {
    let sandbox = Sandbox::new(program);
    let run = |engine| {
        let outcome = sandbox.run(&format!("{command} case.polydat -q {arguments}"), engine);
        assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
        outcome.stdout
    };
    let mut outputs: Vec<_> = engines().map(run).collect();
    outputs.dedup();
    assert_eq!(outputs.len(), 1, "{outputs:#?}");
    outputs.remove(0)
}

fn described(program: &str, arguments: &str) -> Value {
    serde_json::from_str(&output(program, "describe", &format!("--format json {arguments}"))).unwrap()
}

const ALIKE_ON_ALL_ENGINES: &str =
    "lex parse inputs modules wires types lifecycle constants fusion provenance outputs traversals tiles";

const TRAVERSALS: &str = r#"input cycle: u64
extern base: u64 = 3
shared s := 4
const c := base * 2 + 0.5
cursor ids = range(0, 100)
o := ids.ordinal
h1 := hash(cycle)  h2 := hash(cycle)
pairs := for a in 1..3, b in ["x", "y\"<&>"]
half(x: f64) -> (y: f64) := { y := x / 2 + hashed_id(7, 10) }
for pairs {
    const k := a * base
    for j in 0..a {
        v := half(j) + k + s + cycle + counter()
        tile q : sql := <<<INSERT INTO "${b}" VALUES (${v | .2}, '${b}', ${j: str}, ${a: f64})>>>
    }
}
"#;

const TABLES: &str = r#"extern scale: u64 = 2
table parts rows 5 * scale { price := cycle * 1.5 }
table orders rows 10 {
    id := cycle + 1
    total := sum_of(lines.amount)
    tile item : json := {"n": 1${id}, "s": "é${total}"}
    tile doc : json := [@for i in 0..rows(lines) { ${lines[i].amount} }, @if id > 1 { ${item} }]
}
table lines per orders rows cycle % 3 {
    _part := below(draw(), rows(parts))
    amount := parts[_part].price * (index + orders.id)
    tile row : csv := <<<${amount | 8.1},"${_part}",${"a,{amount}"}>>>
}
"#;

#[test]
fn explains_traversals_and_modules() {
    // The counts of `fusion` change with every new rewrite.
    insta::assert_snapshot!(output(TRAVERSALS, "explain", &ALIKE_ON_ALL_ENGINES.replace("fusion", "")));
}

#[test]
fn explains_tables_and_tiles() {
    insta::assert_snapshot!(output(TABLES, "explain", "scale=3 inputs wires types constants provenance tiles"));
}

#[test]
fn explains_every_phase_in_order_whatever_the_program() {
    let wanted = ALIKE_ON_ALL_ENGINES.replace("fusion", "fusion engines");
    let programs = [TRAVERSALS, TABLES, "", "input v: vec_f32  n := vec_norm(v)", "table t rows 1 { _x := 1 }"];
    for (program, engine) in programs.into_iter().flat_map(|program| engines().map(move |engine| (program, engine))) {
        let outcome = Sandbox::new(program).run("explain case.polydat", engine);
        let phases = outcome.stdout.lines().filter_map(|line| line.strip_prefix("== phase: ")?.strip_suffix(" =="));
        assert_eq!((outcome.status, phases.collect::<Vec<_>>().join(" ")), (Some(0), wanted.clone()), "{program}");
    }
}

#[test]
fn tells_what_is_folded_shared_and_called() {
    let program = "n := 2 + 3  a := hash(cycle) % n  b := hash(cycle) % 5\ndigest := sha256(u64_to_bytes(a))";
    let fusion = output(program, "explain", "fusion");
    assert!(fusion.contains("folded: n\n") && fusion.contains("computed as one: a, b\n"), "{fusion}");
    for engine in engines() {
        let text = Sandbox::new(program).run("explain case.polydat engines", engine).stdout;
        let wanted: &[_] = match engine {
            Engine::Native => &["they suffice for a, b\n", "1 × `sha256` at 2:11\n"],
            _ => &["none native"],
        };
        assert!(text.contains(&format!(" {engine}\n")) && wanted.iter().all(|part| text.contains(part)), "{text}");
    }
}

#[test]
fn fusion_and_engines_tell_of_the_tables_that_are_written() {
    let program =
        "table hidden rows 2 { _x := cycle }  table a rows 2 { n := hidden[cycle]._x }  table b rows 2 { m := 1 }";
    for (phase, engine) in engines().flat_map(|engine| [("fusion", engine), ("engines", engine)]) {
        for (options, wanted) in [("", &["a", "b"][..]), ("--table b", &["b"]), ("--table hidden", &["hidden"])] {
            let text = Sandbox::new(program).run(&format!("explain case.polydat {phase} {options}"), engine).stdout;
            assert_eq!(text.lines().filter_map(|line| line.strip_prefix("  table ")).collect::<Vec<_>>(), wanted);
        }
        let refusal = Sandbox::new(program).run(&format!("explain case.polydat {phase} --table c"), engine);
        assert!(refusal.status == Some(1) && refusal.stderr.contains("unknown table `c`"));
    }
}

#[test]
fn fusion_does_not_take_the_cycles_for_the_tuples_of_a_traversal() {
    // With fewer than 50 tuples, the branch would be folded away.
    let program = "for k in 0..100K { n := if k < 50 { \"few\" } else { \"{hash(k)}\" } }";
    assert_eq!(output(program, "explain", "fusion --cycles 1"), output(program, "explain", "fusion --cycles 1M"));
}

#[test]
fn draws_nested_bodies() {
    insta::assert_snapshot!(output(TRAVERSALS, "viz", "") + &output(TABLES, "viz", "--format mermaid"));
}

#[test]
fn a_users_text_stays_text() {
    let program =
        "input cycle: u64\nextern e: str = \"\x1b[2J\"\nt := \"</text>&`\\\"\x1b\u{202e}\u{ffff}%%{cycle % 2}\"";
    for (command, arguments, wanted) in [
        ("viz", "--format svg", "&lt;/text&gt;&amp;`"),
        ("viz", "--format dot", r#"\"</text>&amp;`\\\"\\u{1b}"#),
        ("viz", "--format mermaid", "#34;#60;/text#62;#38;#96;#92;#34;"),
        ("explain", ALIKE_ON_ALL_ENGINES, r#"= "\u{1b}[2J""#),
        ("describe", "--sample 4", r"\u{1b}\u{202e}"),
    ] {
        let text = output(program, command, arguments);
        assert!(text.contains(wanted) && !text.contains(['\x1b', '\u{202e}', '\u{ffff}']), "{text}");
    }
}

#[test]
fn an_svg_has_a_box_for_each_name_and_an_arrow_for_each_read() {
    for program in [TRAVERSALS, TABLES, "", "a := 1"] {
        let (svg, dot) = (output(program, "viz", "--format svg"), output(program, "viz", ""));
        let drawn = [svg.matches("rx=").count(), svg.matches("marker-end").count()];
        assert_eq!(drawn, [dot.matches("fillcolor").count(), dot.matches(" -> n").count()]);
        assert!(!svg.contains("NaN") && !svg.contains("inf") && svg.len() < 30_000, "{svg}");
    }
}

#[test]
fn paths_are_not_followed_one_by_one_and_a_large_svg_is_refused() {
    let rung = |n: usize| format!("a{n} := a{0} + b{0}  b{n} := a{0} ^ b{0}\n", n - 1);
    let ladder = "a0 := cycle  b0 := cycle + 1\n".to_owned() + &(1..=200).map(rung).collect::<String>();
    assert!(output(&ladder, "explain", ALIKE_ON_ALL_ENGINES).contains("\n  b200  cycle\n"));
    assert_eq!(output(&ladder, "viz", "").matches(" -> ").count(), 802);
    let outcome = Sandbox::new(&ladder).run("viz case.polydat --format svg", Engine::Auto);
    assert!(outcome.status == Some(1) && outcome.stdout.is_empty() && outcome.stderr.contains("at most 300 boxes"));
}

#[test]
fn provenance_tells_many_inputs_apart() {
    let externs: String = (0..70).map(|n| format!("extern e{n}: u64 = 1\n")).collect();
    let sum = (0..70).map(|n| format!("e{n}")).collect::<Vec<_>>().join(" + ");
    let text = output(&format!("{externs}one := e65\nall := {sum}"), "explain", "provenance");
    assert_eq!(text, "== phase: provenance ==\n  one  e65\n  all  e0, e1, e2, e3, e4, e5, e6, e7 and more\n");
}

#[test]
fn describes_a_whole_run_exactly() {
    let program = r#"table t rows 100 {
        n := cycle as i64 - 20
        x := if cycle < 4 { ln(0.0 * cycle) } else { cycle / 8.0 }
        word := if cycle % 10 == 0 { null } else if cycle < 80 { "tea" } else { "a,{cycle}" }
        price := decimal("0.25") * (cycle % 2)
    }"#;
    let report = described(program, "");
    let [n, x, word, price] = &report["tables"][0]["columns"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(report["bytes"], output(program, "run", "--emit csv").len());
    assert_eq!(json!([n["min"], n["quartiles"], n["max"], n["distinct"]]), json!([-20, [4, 29, 54], 79, 100]));
    assert_eq!(n["histogram"], (-2..8).map(|bin| json!({"from": bin * 10, "count": 10})).collect::<Value>());
    assert_eq!(json!([x["not_finite"], x["min"], x["histogram"][1]]), json!([4, 0.5, {"from": 2.0, "count": 16}]));
    assert_eq!(json!([word["nulls"], word["distinct"], word["min"]]), json!([10, 19, "a,81"]));
    assert_eq!(word["commonest"], json!([{"value": "tea", "count": 72}]));
    assert_eq!(price["commonest"], json!([{"value": 0.0, "count": 50}, {"value": 0.25, "count": 50}]));
}

#[test]
fn a_sample_spreads_over_rows_and_children_however_many() {
    let program = "table a rows 3 { x := cycle }
        table b per a rows 1T { i := index  parent := a.x  digit := index % 10 }
        table c per b rows 2 { j := index }
        table none rows 0 { y := cycle }
        table orphans per none rows 5 { z := index }";
    let tables = &described(program, "--sample 300")["tables"];
    let counts =
        tables.as_array().unwrap().iter().map(|table| json!([table["rows"], table["rows_are"], table["sampled"]]));
    let wanted = json!([
        [3, "exact", 3],
        [3e12 as u64, "exact", 300],
        [6e12 as u64, "estimated", 300],
        [0, "exact", 0],
        [0, "exact", 0]
    ]);
    assert_eq!(counts.collect::<Value>(), wanted);
    let columns = &tables[1]["columns"];
    assert!(columns[0]["histogram"].as_array().unwrap().iter().all(|bin| bin["count"] == 30), "{columns}");
    assert_eq!(columns[1]["commonest"], (0..3).map(|value| json!({"value": value, "count": 100})).collect::<Value>());
    assert_eq!(columns[2]["distinct"], 10);
}

#[test]
fn describes_each_innermost_traversal() {
    let program = "for a in 0..3 { for b in 0..a { sum := a + b } }\nfor z in 0..1T { twice := z * 2 }";
    let tables = &described(program, "--sample 10")["tables"];
    let facts = |table: &Value| json!([table["name"], table["rows"], table["rows_are"], table["sampled"]]);
    assert_eq!(facts(&tables[0]), json!(["for b in 0..a", 3, "exact", 3]));
    assert_eq!(facts(&tables[1]), json!(["for z in 0..1T", 1000, "at_least", 10]));
}

#[test]
fn figures_are_estimated_once_values_outgrow_their_room() {
    // So many columns leave each room for 2,097 values.
    let others: String = (0..998).map(|n| format!("c{n} := 0\n")).collect();
    let program = format!("n := cycle\nlate := if cycle < 3000 {{ \"{{cycle}}\" }} else {{ \"late\" }}\n{others}");
    let outcome = Sandbox::new(&program).run("describe case.polydat --format json --sample 5000", Engine::Closures);
    let columns = &serde_json::from_str::<Value>(&outcome.stdout).unwrap()["tables"][0]["columns"];
    let is_near = |value: &Value, wanted: u64| value.as_u64().unwrap().abs_diff(wanted) < wanted / 10;
    let (n, commonest) = (&columns[0], &columns[1]["commonest"][0]);
    assert_eq!(json!([n["exact"], n["min"], n["max"], commonest["value"]]), json!([false, 0, 4999, "late"]));
    assert!(is_near(&n["distinct"], 5000) && is_near(&n["quartiles"][1], 2500) && is_near(&commonest["count"], 2000));
}

#[test]
fn mistakes_and_failures_are_told() {
    let sandbox = Sandbox::new("table t rows 4 { x := div_wire(1, 2 - cycle) }");
    for (arguments, status, wanted) in [
        ("describe case.polydat", 1, "cannot divide 1 by zero (in row 2 of `t`)"),
        ("describe case.polydat --table u", 1, "unknown table `u`"),
        ("describe case.polydat --sample 0", 2, "at least 1"),
        ("explain case.polydat tile", 2, "the phases are lex, parse,"),
        ("explain case.polydat engines --emit tile:y", 1, "unknown output `y`"),
        ("viz case.polydat --format png", 2, "dot, mermaid, svg"),
        ("nodes betwen", 1, "did you mean `between`?"),
        ("completions dos", 2, "bash"),
    ] {
        for outcome in engines().map(|engine| sandbox.run(arguments, engine)) {
            assert!(
                outcome.status == Some(status) && outcome.stderr.contains(wanted),
                "{arguments}: {}",
                outcome.stderr
            );
        }
    }
}

#[test]
fn nodes_help_and_completions_need_no_files() {
    for (arguments, wanted) in [
        ("nodes", "Draws and choices\n  Draws, None and even choices: draw "),
        ("nodes", "\nStandard modules\n  identifiers: hashed_id "),
        ("nodes csv_field", "→ bolt  |  nut, hex  |  washer"),
        ("nodes splitmix64", "→ 16294208416658607535  |"),
        ("nodes padded_id", "→ 000535  |  000465  |  000110"),
        ("nodes ZIPF", "\n  zipf_sample  A rank from 1 to `n`"),
        ("completions bash", "--sample"),
        ("completions fish", "mermaid"),
        ("help explain", "Examples:\n  polydat explain"),
    ] {
        let outcome = Sandbox::new("").run(arguments, Engine::Auto);
        assert!(outcome.status == Some(0) && outcome.stdout.contains(wanted), "{arguments}: {}", outcome.stdout);
    }
}

#[test]
fn a_closed_pipe_ends_each_command_in_silence() {
    let sandbox = Sandbox::new(TABLES);
    for arguments in
        ["explain case.polydat", "viz case.polydat", "describe case.polydat", "nodes", "completions zsh", "help"]
    {
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(arguments, Engine::Auto).stdout(closed).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{arguments}");
    }
}
