//! Runs that are watched as they go: paced, endless or interrupted.

use crate::engines;
use crate::sandbox::Sandbox;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

fn start(mut command: Command) -> (Child, BufReader<ChildStdout>) {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let out = BufReader::new(child.stdout.take().unwrap());
    (child, out)
}

fn send(signal: &str, child: &Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
}

fn interrupt(child: &Child) {
    send("INT", child);
}

/// Starts a run, and waits until it makes a file in the folder `d`, which has one.
fn start_replacing(sandbox: &Sandbox, mut command: Command) -> Child {
    let mut child = command.spawn().unwrap();
    while std::fs::read_dir(sandbox.path("d")).unwrap().count() < 2 {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    child
}

#[test]
fn ctrl_c_ends_on_a_whole_row() {
    let sandbox = Sandbox::new("n := cycle");
    for (engine, threads) in engines().flat_map(|engine| [(engine, 1), (engine, 3)]) {
        for (length, status, ending) in [("--forever", 0, "\\.\nCOMMIT;\n"), ("--cycles 1P", 130, "")] {
            let arguments = format!("run case.polydat --emit sql {length} --threads {threads}");
            let ((mut child, mut out), mut text) = (start(sandbox.command(&arguments, engine)), String::new());
            while !text.ends_with("\n1000\n") {
                assert!(out.read_line(&mut text).unwrap() > 0);
            }
            interrupt(&child);
            out.read_to_string(&mut text).unwrap();
            assert_eq!(child.wait().unwrap().code(), Some(status));
            let rows = text.split_once("stdin;\n").unwrap().1.strip_suffix(ending).unwrap();
            assert!(rows.ends_with('\n') && rows.lines().zip(0u64..).all(|(row, n)| row.parse() == Ok(n)));
        }
    }
}

#[test]
fn a_signal_keeps_the_old_file_unless_the_run_was_endless() {
    for (engine, signal) in engines().flat_map(|engine| ["INT", "TERM", "HUP"].map(|signal| (engine, signal))) {
        for (length, status, text) in [("--forever", 0, "n\n0\n"), ("--cycles 5", 130, "old")] {
            let sandbox = Sandbox::new("n := inspect(cycle)");
            sandbox.write("d/a.csv", "old");
            let mut command = sandbox.command(&format!("run case.polydat --out d/a.csv --rate 1/d {length}"), engine);
            let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
            child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            send(signal, &child);
            assert_eq!(child.wait().unwrap().code(), Some(status));
            assert_eq!(std::fs::read_to_string(sandbox.path("d/a.csv")).unwrap(), text);
            assert_eq!(std::fs::read_dir(sandbox.path("d")).unwrap().count(), 1);
        }
    }
}

/// None of these runs would end if it went on to the end of its batch or its warm-up.
#[test]
fn ctrl_c_ends_heavy_rows_and_a_warm_up() {
    let heavy = "tile t := <<<@for i in 0..1M {${hash(i + cycle) % 2}}>>>  n := hash_text(t)";
    let formats = ["csv"].into_iter().chain(cfg!(feature = "arrow").then_some("parquet"));
    for (engine, format) in formats.flat_map(|format| engines().map(move |engine| (engine, format))) {
        for (program, options, status) in [
            (heavy, "--cycles 1P", 130),
            (heavy, "--forever", 0),
            ("n := hash(cycle)", "--warmup 1P", 130),
            ("n := hash(cycle)", "--warmup 1P --forever", 0),
        ] {
            let (sandbox, out) = (Sandbox::new(program), format!("d/a.{format}"));
            sandbox.write(&out, "old");
            let command = sandbox.command(&format!("run case.polydat --outputs n --out {out} {options}"), engine);
            let mut child = start_replacing(&sandbox, command);
            interrupt(&child);
            assert_eq!(child.wait().unwrap().code(), Some(status), "{options}");
            assert_eq!(std::fs::read(sandbox.path(&out)).unwrap() == b"old", status != 0);
            assert_eq!(std::fs::read_dir(sandbox.path("d")).unwrap().count(), 1);
        }
    }
}

#[test]
fn ctrl_c_ends_a_run_whose_reader_has_stalled() {
    let sandbox = Sandbox::new("b := bytes_from_hash(cycle, 2M)");
    for (engine, length) in engines().flat_map(|engine| [(engine, "--forever"), (engine, "--cycles 1P")]) {
        let (mut child, mut out) = start(sandbox.command(&format!("run case.polydat --emit map {length}"), engine));
        out.read_exact(&mut [0]).unwrap();
        interrupt(&child);
        assert_eq!(child.wait().unwrap().code(), Some(130));
    }
}

#[test]
fn a_run_that_is_stuck_leaves_nothing_behind() {
    for engine in engines() {
        let sandbox = Sandbox::new("table a rows 1 { n := 1 }  table b rows 1M { n := hash(cycle) }");
        std::fs::create_dir(sandbox.path("d")).unwrap();
        assert!(Command::new("mkfifo").arg(sandbox.path("d/b.csv")).status().unwrap().success());
        let mut child = sandbox.command("run case.polydat --emit csv --out d", engine).spawn().unwrap();
        let _unread = std::fs::File::open(sandbox.path("d/b.csv")).unwrap();
        interrupt(&child);
        interrupt(&child);
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert_eq!(std::fs::read_dir(sandbox.path("d")).unwrap().count(), 1);
    }
}

#[test]
fn a_signal_that_the_parent_ignores_stays_ignored() {
    let sandbox = Sandbox::new("n := hash(cycle)");
    for engine in engines() {
        let script = format!("trap '' HUP INT; exec \"$0\" run case.polydat --engine {engine} --cycles 200K");
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_polydat")]).current_dir(sandbox.path(""));
        let (mut child, mut out) = start(command);
        out.read_line(&mut String::new()).unwrap();
        send("HUP", &child);
        send("INT", &child);
        assert_eq!((out.lines().count(), child.wait().unwrap().code()), (200_000, Some(0)));
    }
}

#[test]
fn a_rate_lets_out_the_first_row_and_holds_back_the_next() {
    for engine in engines() {
        for (program, options) in [
            ("n := cycle", ""),
            ("n := cycle - 70  late := cycle >= 70", "--cycles 99 --where late --outputs n"),
            ("table a rows 1 { x := 1 }  table b per a rows 9 { n := index }", "--table b"),
            ("input cycle: u64  for k in 0..9 { n := k }", ""),
        ] {
            let sandbox = Sandbox::new(program);
            let command = sandbox.command(&format!("run case.polydat --emit map --rate 1/d {options}"), engine);
            let ((mut child, mut out), mut text) = (start(command), String::new());
            out.read_line(&mut text).unwrap();
            interrupt(&child);
            out.read_to_string(&mut text).unwrap();
            assert_eq!((text.as_str(), child.wait().unwrap().code()), ("n=0\n", Some(130)), "{program}");
        }
    }
}

#[test]
fn a_duration_ends_the_run_and_counts_what_was_written() {
    for program in ["n := cycle", "input cycle: u64  for k in 0..1P { n := k }"] {
        let sandbox = Sandbox::new(program);
        for engine in engines() {
            let outcome = sandbox.run("run case.polydat --emit tsv --duration 20ms --threads 3 --timing json", engine);
            let timing: serde_json::Value = serde_json::from_str(&outcome.stderr).unwrap();
            assert_eq!(timing["cycles"], outcome.stdout.lines().count());
            assert!(outcome.stdout.lines().zip(0u64..).all(|(row, n)| row.parse() == Ok(n)));
        }
    }
}

#[test]
fn a_program_may_come_from_standard_input() {
    let sandbox = Sandbox::new("");
    for engine in engines() {
        let mut command = sandbox.command("run - n=1K --emit sql --dialect duckdb --cycles 1", engine);
        command.stdin(Stdio::piped());
        let ((mut child, mut out), mut text) = (start(command), String::new());
        child.stdin.take().unwrap().write_all(b"extern n: u64 = 1  m := n + 1").unwrap();
        out.read_to_string(&mut text).unwrap();
        assert!(
            child.wait().unwrap().success() && text.contains("INSERT INTO \"rows\" (\"m\") VALUES\n(1001);"),
            "{text}"
        );
    }
}

const TICKS: &str = r#"table t rows 2 order by at { n := cycle  at := timestamp("2024-01-01") + cycle * 1d }"#;

#[test]
fn a_row_waits_until_its_time_is_due() {
    let sandbox = Sandbox::new(TICKS);
    for engine in engines() {
        let waiting = sandbox.run("run case.polydat --outputs n --speed 1 --duration 200ms", engine);
        assert_eq!((waiting.status, waiting.stdout.as_str()), (Some(0), "n\n0\n"));
        let started = std::time::Instant::now();
        let hurried = sandbox.run("run case.polydat --outputs n --speed 432K", engine);
        assert_eq!((hurried.status, hurried.stdout.as_str()), (Some(0), "n\n0\n1\n"));
        assert!(started.elapsed().as_millis() >= 200);
    }
}

#[test]
fn ordered_tables_run_on_past_their_count() {
    let sandbox =
        Sandbox::new(&format!("{TICKS}\ntable c per t rows 1 order by at {{ n := row_number()  at := t.at + 36h }}"));
    for (engine, threads) in engines().flat_map(|engine| [(engine, 1), (engine, 3)]) {
        let (mut child, out) =
            start(sandbox.command(&format!("run case.polydat --emit jsonl --forever --threads {threads}"), engine));
        let row = out.lines().nth(40_000).unwrap().unwrap();
        assert!(row.starts_with(r#"{"_table":"c","n":20000,"at":"2078-10-04T12:00"#), "{row}");
        assert_eq!(child.wait().unwrap().code(), Some(0));
    }
}
