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

fn interrupt(child: &Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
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
fn ctrl_c_keeps_the_old_file_unless_the_run_was_endless() {
    for engine in engines() {
        for (length, status, text) in [("--forever", 0, "n\n0\n"), ("--cycles 5", 130, "old")] {
            let sandbox = Sandbox::new("n := inspect(cycle)");
            sandbox.write("d/a.csv", "old");
            let mut command = sandbox.command(&format!("run case.polydat --out d/a.csv --rate 1/d {length}"), engine);
            let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
            child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            interrupt(&child);
            assert_eq!(child.wait().unwrap().code(), Some(status));
            assert_eq!(std::fs::read_to_string(sandbox.path("d/a.csv")).unwrap(), text);
            assert_eq!(std::fs::read_dir(sandbox.path("d")).unwrap().count(), 1);
        }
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
        assert!(child.wait().unwrap().success() && text.contains("INSERT INTO \"rows\" VALUES\n(1001);"), "{text}");
    }
}
