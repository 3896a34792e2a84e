//! The library as a host uses it.

use crate::engines;
use polydat::{Compiler, ErrorKind, Format, Program, Type, Value};

fn programs(source: &str) -> impl Iterator<Item = Program> {
    engines().map(move |engine| Compiler::new().engine(engine).compile(source).unwrap())
}

#[test]
fn a_program_describes_itself() {
    for (program, engine) in
        programs("input n extern tag: str = \"t\" a := n * 1.5 __b := 1 tile t := \"${a}\" c := !(n > 1) pragma odd")
            .zip(engines())
    {
        assert_eq!(program.inputs().collect::<Vec<_>>(), [("n", Type::U64), ("tag", Type::Str)]);
        assert_eq!(program.outputs().collect::<Vec<_>>(), [("a", Type::F64), ("t", Type::Str), ("c", Type::Bool)]);
        assert_eq!(program.warnings().count(), 1);
        assert_eq!(program.engine(), engine);
    }
}

#[test]
fn pulls_follow_the_inputs() {
    let source =
        r#"input (a, b: f64) extern name: str  sum := a + b  tile doc : json := {"sum": ${sum}, "name": ${name}}"#;
    for program in programs(source) {
        let (mut kernel, mut other) = (program.kernel(), program.kernel());
        let (a, doc) = (kernel.input_index("a").unwrap(), kernel.output_index("doc").unwrap());
        assert_eq!(kernel.pull_at(doc).unwrap().as_str(), Some(r#"{"sum": 0.0, "name": null}"#));
        kernel.set_input_at(a, 2u64.into()).unwrap();
        kernel.set_input("b", 0.5.into()).unwrap();
        kernel.set_input("name", "a\"b".into()).unwrap();
        assert_eq!(kernel.pull("sum").unwrap().as_f64(), Some(2.5));
        assert_eq!(kernel.pull_at(doc).unwrap().to_value(), r#"{"sum": 2.5, "name": "a\"b"}"#.into());
        kernel.set_input("name", Value::NONE).unwrap();
        assert_eq!(kernel.pull("doc").unwrap().to_string(), r#"{"sum": 2.5, "name": null}"#);
        assert_eq!(std::thread::spawn(move || other.pull("sum").unwrap().as_f64()).join().unwrap(), Some(0.0));
    }
}

#[test]
fn a_kernel_survives_every_error() {
    let foreign = polydat::compile("input (a, b, c) x := a y := b").unwrap().kernel();
    for program in programs("input n\nshare := div_wire(12, n)") {
        let mut kernel = program.kernel();
        let failure = kernel.pull("share").unwrap_err();
        assert_eq!(
            (failure.kind(), failure.position().unwrap().to_string()),
            (ErrorKind::Runtime, "<source>:2:10".to_owned())
        );
        let misuses = [
            kernel.set_input("n", 1.5.into()),
            kernel.set_input("n", Value::NONE),
            kernel.set_input("m", 1u64.into()),
            kernel.set_input_at(foreign.input_index("c").unwrap(), 1u64.into()),
            kernel.pull("shore").map(drop),
            kernel.pull_at(foreign.output_index("y").unwrap()).map(drop),
        ];
        assert_eq!(misuses.map(|misuse| misuse.unwrap_err().kind()), [ErrorKind::Usage; 6]);
        kernel.set_input("n", 4u64.into()).unwrap();
        assert_eq!(kernel.pull("share").unwrap().as_u64(), Some(3));
    }
}

#[test]
fn const_keeps_the_starting_value_and_a_counter_steps_once_a_cycle() {
    for engine in engines() {
        let source = "extern n: u64 = 1 const first := n ticket := counter() twice := ticket * 2 risky := div_wire(counter(), n)";
        let mut kernel = Compiler::new().engine(engine).assign("n", 5u64).compile(source).unwrap().kernel();
        for cycle in 0..3 {
            kernel.set_input("n", 0u64.into()).unwrap();
            let pulled = ["twice", "ticket", "twice", "first"].map(|name| kernel.pull(name).unwrap().as_u64().unwrap());
            assert_eq!(pulled, [2 * cycle, cycle, 2 * cycle, 5]);
            for _ in 0..2 {
                assert!(kernel.pull("risky").unwrap_err().message().contains(&format!("divide {cycle} by")));
            }
        }
    }
}

#[test]
fn rows_are_the_same_on_any_number_of_threads() {
    let plain = r#"id := cycle  note := char_buf(cycle, "a-z,", hash(cycle) % 200)"#;
    let nested =
        r#"for a in 0..200 { for b in 0..a where (a + b) % 3 { at := "{a},{b}" } for c in x,y { other := c } }"#;
    for (source, lines) in [(plain, 20_001), (nested, 14_066)] {
        let mut texts: Vec<_> = programs(source)
            .flat_map(|program| {
                [1, 2, 7].map(|threads| {
                    let mut text = Vec::new();
                    program.rows().range(5..20_005).threads(threads).write(Format::Csv, &mut text).unwrap();
                    text
                })
            })
            .collect();
        texts.dedup();
        assert_eq!(
            texts.iter().map(|text| text.iter().filter(|&&byte| byte == b'\n').count()).collect::<Vec<_>>(),
            [lines]
        );
    }
}

#[test]
fn the_rows_before_a_failure_are_written_whole() {
    let wanted: String = (0..30_001).map(|cycle| format!("a={cycle} b={cycle}\n")).collect();
    for source in [
        "a := cycle b := in_range(cycle, 0, 30K)",
        "for k in 0..1M { a := k b := in_range(k, 0, 30K) }",
        "for k in 0..1M where k < 2M { a := k b := in_range(k, 0, 30K) }",
    ] {
        for (program, threads) in programs(source).flat_map(|program| [(program.clone(), 1), (program, 3)]) {
            let mut text = Vec::new();
            let error = program.rows().range(0..1_000_000).threads(threads).write(Format::Map, &mut text).unwrap_err();
            assert!(text == wanted.as_bytes(), "{source} on {threads} threads");
            assert!(
                ["(in cycle 30001)", "(in activation 30001)", "(after 30001 rows)"]
                    .iter()
                    .any(|row| error.message().ends_with(row)),
                "{error}"
            );
        }
    }
}

#[test]
fn a_host_gives_a_cursor_one_partition_through_its_spec() {
    let source = "extern plan: str = \"*/2\"  cursor rows = range(0, 10) over plan  id := rows.ordinal";
    for program in programs(source) {
        assert_eq!(program.inputs().map(|(name, _)| name).collect::<Vec<_>>(), ["plan", "cycle"]);
        let unchosen = program.rows().write(Format::Csv, std::io::sink()).unwrap_err();
        assert!(unchosen.message().contains("`rows`"), "{unchosen}");
        let mut kernel = program.kernel();
        assert!(kernel.pull("id").unwrap_err().message().contains("`rows`"));
        kernel.set_input("plan", "4..7".into()).unwrap();
        kernel.set_input("cycle", 4u64.into()).unwrap();
        assert_eq!(kernel.pull("id").unwrap().as_u64(), Some(5));
    }
}

#[test]
fn a_seed_without_draws_changes_nothing_and_says_so() {
    for engine in engines() {
        let program = Compiler::new().engine(engine).seed(7).compile("x := hash(cycle)").unwrap();
        assert_eq!(program.kernel().pull("x").unwrap().as_u64(), Some(16294208416658607535));
        assert!(program.warnings().any(|warning| warning.contains("seed 7")));
    }
}

fn csv(rows: polydat::Rows) -> String {
    let mut text = Vec::new();
    rows.write(Format::Csv, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// A filter keeps a traversal's loops, which are otherwise flattened where that can be done.
#[test]
fn a_traversal_gives_the_same_rows_as_a_stream_of_keys() {
    let heads = [
        "k in 3..40",
        "k in 2..=9, word in [\"a\", \"b,c\"], x in 0.0..1.0 step 0.25",
        "k in 0..9, j in 0..k where j != 2",
        "k in 0..20, j in 0..20 order halton/30",
        "(k, j) in (0..4, 5..9), none in 3..3",
    ];
    let cursors = ["", "cursor c = range(0, 3)", "cursor c = range(0, k % 4)", "cursor c = range(0, 700 + k)"];
    for (head, cursor) in heads.into_iter().flat_map(|head| cursors.map(|cursor| (head, cursor))) {
        let source = format!(
            "input n  top := n * 2\nfor {head} {{ {cursor}\nconst q := k * 7\nall := true\nv := \"{{q}}/{{cycle}}/{{top}}/{{draw() % 99}}\" }}"
        );
        for program in programs(&source) {
            let rows = program.rows().range(5..705).threads(3);
            assert!(csv(rows.clone()) == csv(rows.filter("all")), "{source}");
        }
    }
}

#[test]
fn threads_share_a_few_large_families() {
    let source = "table a rows 9 { x := 1 }  table b per a rows cycle % 3 * 2500 { p := a.cycle  i := index }";
    let rows = (1..8u64).flat_map(|parent| (0..parent % 3 * 2500).map(move |index| format!("{parent},{index}\n")));
    let wanted = "p,i\n".to_owned() + &rows.collect::<String>();
    for (program, threads) in programs(source).flat_map(|program| [(program.clone(), 1), (program, 3)]) {
        assert!(csv(program.rows().table("b").range(1..8).threads(threads)) == wanted, "{threads} threads");
    }
}

#[test]
fn a_batched_call_does_what_single_ones_do() {
    for program in programs(
        r#"input n: u64  extern tag: str  half := 6 / n  text := "{tag}{n}"  odd := if n % 2 { n } else { null }"#,
    ) {
        let mut kernel = program.kernel();
        let [n, tag] = ["n", "tag"].map(|name| kernel.input_index(name).unwrap());
        let mut outputs = ["half", "text", "odd"].map(|name| (kernel.output_index(name).unwrap(), Value::from(0.5)));
        let mut call = |inputs: &[_]| {
            kernel.set_and_pull(inputs, &mut outputs).map(|()| outputs.each_ref().map(|(_, value)| value.to_string()))
        };
        assert_eq!(call(&[(n, 3u64.into()), (tag, "t".into())]).unwrap(), ["2", "t3", "3"]);
        assert_eq!(call(&[(n, 0u64.into())]).unwrap_err().kind(), ErrorKind::Runtime);
        assert_eq!(call(&[(n, "1".into())]).unwrap_err().kind(), ErrorKind::Usage);
        assert_eq!(call(&[(n, 2u64.into())]).unwrap(), ["3", "t2", ""]);
    }
}

#[test]
fn a_total_of_a_root_table_follows_its_externs() {
    for program in programs("extern step: u64 = 1  table t rows 4 { n := cycle * step }  total := sum_of(t.n)") {
        let (mut kernel, mut other) = (program.kernel(), program.kernel());
        kernel.set_input("step", 10u64.into()).unwrap();
        assert_eq!([&mut kernel, &mut other].map(|own| own.pull("total").unwrap().as_u64()), [Some(60), Some(6)]);
    }
}
