//! What each pass makes of a small program, as `explain ir` prints it. The snapshots show the graph before and after.

use crate::sandbox::Sandbox;
use polydat::Engine;

fn before_and_after(program: &str, earlier: &str, pass: &str, options: &str) -> String {
    let sandbox = Sandbox::new(program);
    let [before, after] = [earlier, pass].map(|last| {
        let outcome =
            sandbox.run(&format!("explain case.polydat ir --after {last} --cycles 1000 {options}"), Engine::Native);
        assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
        outcome.stdout.replace("phase: ir", &format!("after {last}"))
    });
    assert_ne!(before.lines().skip(1).collect::<Vec<_>>(), after.lines().skip(1).collect::<Vec<_>>());
    format!("{program}\n\n{before}\n{after}")
}

#[test]
fn unroll() {
    let program = "extern base: u64 = 10\ntile t := <<<@for k in 1..3 sep \"+\" {${hash(cycle) % (base * k)}}>>>";
    insta::assert_snapshot!(before_and_after(program, "none", "unroll", "--emit tile:t"));
}

#[test]
fn json_text() {
    let program = r#"doc := json_object("id", cycle, "tags", json_array(cycle, "a"))"#;
    insta::assert_snapshot!(before_and_after(program, "unroll", "json-text", "--emit jsonl"));
}

#[test]
fn split() {
    let program = r#"name := if cycle > 5 { "n{cycle}" } else { "none" }"#;
    insta::assert_snapshot!(before_and_after(program, "json-text", "split", "--emit map"));
}

#[test]
fn pick() {
    let program = r#"size := choose(hash(cycle), "S", "M,L")  odd := cycle % 2 == 1"#;
    insta::assert_snapshot!(before_and_after(program, "split", "pick", ""));
}

#[test]
fn pack() {
    insta::assert_snapshot!(before_and_after("small := cycle  large := cycle * 1000", "pick", "pack", ""));
}

#[test]
fn inline() {
    insta::assert_snapshot!(before_and_after(r#"note := "say \"{cycle}\"""#, "pack", "inline", "--emit jsonl"));
}

#[test]
fn parents() {
    let program =
        "table a rows 9 { total := sum_of(b.n) }\ntable b per a rows 3 { n := hash(cycle) >> 60  all := a.total }";
    insta::assert_snapshot!(before_and_after(program, "inline", "parents", "--table b --output all --emit parquet"));
}

#[test]
fn memoize() {
    let program = r#"tile day := "day ${cycle / 86400}""#;
    insta::assert_snapshot!(before_and_after(program, "inline", "memoize", "--kernel"));
}

#[test]
fn pack_pulls() {
    insta::assert_snapshot!(before_and_after(r#"s := "{cycle % 100}""#, "memoize", "pack-pulls", "--kernel"));
}

#[test]
fn reduce() {
    insta::assert_snapshot!(before_and_after("n := hash(cycle) % 7", "pack-pulls", "reduce", "--kernel"));
}
