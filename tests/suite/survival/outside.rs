//! Readers, disks, signals and sources that misbehave. `command.rs`, `files.rs` and `live.rs` have more of them.

use super::{CSV, command, finish, is_refused};
use crate::engines;
use crate::sandbox::Sandbox;
use polydat::{Compiler, Engine, Format};
use std::io::Read;
use std::os::unix::fs::FileTypeExt;
use std::process::Command;
use std::time::Duration;

const FILES: [&str; 4] = ["a.csv.gz", "a.jsonl.zst", "a.parquet", "a.arrow"];

/// The most memory that a run has held by the time that it has started to write, and then waits for its reader.
pub fn peak_mib(mut command: Command) -> u64 {
    let mut child = command.spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 20_000]).unwrap();
    let threads = format!("/proc/{}/task", child.id());
    let waits = |thread: std::fs::DirEntry| {
        std::fs::read_to_string(thread.path().join("stat")).is_ok_and(|stat| stat.contains(") S "))
    };
    let mut quiet_looks = 0;
    while quiet_looks < 3 && child.try_wait().unwrap().is_none() {
        quiet_looks = if std::fs::read_dir(&threads).unwrap().flatten().all(waits) { quiet_looks + 1 } else { 0 };
        std::thread::sleep(Duration::from_millis(5));
    }
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).expect("it waits for its reader");
    assert_eq!(finish(child, 0).status, 0);
    status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<u64>().unwrap() >> 10
}

#[test]
fn a_slow_reader_holds_back_megabyte_rows() {
    let flat = "input cycle: u64  s := bytes_from_hash(cycle, 1M)";
    let children = "table a rows 1 { x := 1 }  table b per a rows 1T { s := bytes_from_hash(cycle, 1M) }";
    for (source, options) in [
        (flat, "--emit csv"),
        (flat, "--emit arrow"),
        (children, "--emit csv --table b"),
        ("for k in 0..1T { s := bytes_from_hash(k, 1M) }", "--emit csv"),
    ] {
        for engine in engines() {
            let sandbox = Sandbox::new(source);
            let peak =
                peak_mib(command(&sandbox, &format!("run case.polydat --cycles 1T --threads 4 {options}"), engine));
            assert!(peak < 128, "{peak} MiB for {source} {options} on {engine}");
        }
    }
}

#[test]
fn every_command_meets_a_closed_pipe_and_a_full_disk() {
    let sandbox = Sandbox::new("n := hash(cycle)");
    let runs = ["run case.polydat --emit parquet", "run case.polydat --emit arrow", "run case.polydat --timing"];
    for arguments in runs.into_iter().chain([
        "check case.polydat",
        "explain case.polydat",
        "viz case.polydat",
        "describe case.polydat --sample 9",
    ]) {
        for engine in engines() {
            let closed = std::io::pipe().unwrap().1;
            let ending = finish(command(&sandbox, arguments, engine).stdout(closed).spawn().unwrap(), 0);
            assert_eq!((ending.status, &*ending.stderr), (0, ""), "{arguments}");
            let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
            let ending = finish(command(&sandbox, arguments, engine).stdout(full).spawn().unwrap(), 0);
            assert!(ending.status == 1 && ending.stderr.contains("No space left"), "{arguments}: {}", ending.stderr);
        }
    }
}

#[test]
fn a_closed_stderr_loses_no_row() {
    let sandbox = Sandbox::new("n := log_warn(inspect(cycle))");
    for engine in engines() {
        let child = command(&sandbox, CSV, engine).stderr(std::io::pipe().unwrap().1).spawn().unwrap();
        assert_eq!(finish(child, u64::MAX).stdout, b"n\n0\n1\n");
    }
}

#[test]
fn a_named_pipe_is_written_directly() {
    for (engine, name) in engines().flat_map(|engine| FILES.map(|name| (engine, name))) {
        let sandbox = Sandbox::new("n := hash(cycle)");
        let start = |options: &str| {
            command(&sandbox, &format!("run case.polydat --out {name} {options}"), engine).spawn().unwrap()
        };
        assert_eq!(finish(start(""), 0).status, 0);
        let plain = std::fs::read(sandbox.path(name)).unwrap();
        std::fs::remove_file(sandbox.path(name)).unwrap();
        assert!(Command::new("mkfifo").arg(sandbox.path(name)).status().unwrap().success());

        let child = start("");
        assert_eq!(std::fs::read(sandbox.path(name)).unwrap(), plain, "{name}");
        assert_eq!(finish(child, 0).status, 0);
        let child = start("--cycles 1T");
        std::fs::File::open(sandbox.path(name)).unwrap().read_exact(&mut [0; 100]).unwrap();
        assert_eq!(finish(child, 0).status, 0);
        assert!(sandbox.path(name).metadata().unwrap().file_type().is_fifo());
    }
}

#[test]
fn links_that_lead_nowhere() {
    for engine in engines() {
        let sandbox = Sandbox::new("n := cycle");
        for (link, target, status) in
            [("loop.csv", "loop.csv", 1), ("lost.csv", "no/folder.csv", 1), ("new.csv", "made.csv", 0)]
        {
            std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
            let ending = finish(command(&sandbox, &format!("{CSV} --out {link}"), engine).spawn().unwrap(), 0);
            assert!(ending.status == status && sandbox.path(link).is_symlink(), "{link}: {}", ending.stderr);
        }
        assert_eq!(std::fs::read(sandbox.path("made.csv")).unwrap(), b"n\n0\n1\n");
    }
}

#[test]
fn a_signal_leaves_the_old_file() {
    for engine in engines() {
        for (name, signal) in FILES.into_iter().zip(["TERM", "HUP", "INT", "KILL"]) {
            let sandbox = Sandbox::new("n := hash(cycle)");
            sandbox.write(&format!("d/{name}"), "old");
            let mut child =
                command(&sandbox, &format!("run case.polydat --cycles 1T --out d/{name}"), engine).spawn().unwrap();
            while std::fs::read_dir(sandbox.path("d")).unwrap().count() == 1 && child.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_millis(2));
            }
            assert!(
                Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success()
            );
            assert!(!child.wait().unwrap().success());
            assert_eq!(std::fs::read(sandbox.path(&format!("d/{name}"))).unwrap(), b"old");
        }
    }
}

#[test]
fn a_failure_in_the_middle_of_a_threaded_run() {
    let sandbox = Sandbox::new("n := cycle + div_wire(0, (cycle + 1) % 70001)");
    let run = "run case.polydat --cycles 1T --threads 8";
    for engine in engines() {
        let ending =
            finish(command(&sandbox, &format!("{run} --emit tsv --chunk 999"), engine).spawn().unwrap(), u64::MAX);
        assert!(ending.status == 1 && ending.stderr.contains("cycle 70000"), "{}", ending.stderr);
        assert!(ending.stdout == (0..70_000).map(|n| format!("{n}\n")).collect::<String>().as_bytes());
        for name in FILES {
            let ending = finish(command(&sandbox, &format!("{run} --out {name}"), engine).spawn().unwrap(), 0);
            assert!(ending.status == 1 && ending.stderr.contains("cycle 70000"), "{name}: {}", ending.stderr);
            assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1);
        }
    }
}

#[test]
fn a_source_that_is_cut_off_anywhere() {
    let source = r#"/* é */ extern n: u64 = 2K  input cycle: u64
        twice(x: u64) -> (y: u64) := { y := x * 0x2 }
        grid := for i in 0..=3 step 2, w in a,b where i in [0, 2] order halton/2
        (a, b) := mixed_radix(cycle, 10, 0)  s := if a > 1.5e0 { "😀{twice(b):>4}\n" } else { 'x' }
        tile t : json := {"k": [@for grid sep "," {"${w}"}], @if a {"v": ${s: str | >3}}}
        for p in partitions("20%,*/2", n) { cursor c = range(0, 9) over p  u := polytile_json(<<<{"a": "${c.ordinal}"}>>>) }"#;
    let mut written = 0;
    for (end, _) in source.char_indices().chain([(source.len(), ' ')]) {
        match Compiler::new().engine(Engine::Closures).compile(&source[..end]) {
            Ok(program) => written += usize::from(program.rows().write(Format::Jsonl, std::io::sink()).is_ok()),
            Err(error) => assert!(end < source.len() && error.position().is_some(), "{error}"),
        }
    }
    assert!(written > 10);
}

#[test]
fn a_source_that_is_empty_or_no_text() {
    is_refused("", CSV, "no");
    is_refused("\0\0\0", CSV, "case.polydat:1:1");
    is_refused("", "run . --emit csv", "cannot read");
    let sandbox = Sandbox::new("");
    for bytes in [&b"a := \"\xf0\x9f\x98"[..], b"a := \"\xed\xa0\x80\""] {
        sandbox.write("case.polydat", bytes);
        let ending = finish(command(&sandbox, CSV, Engine::Auto).spawn().unwrap(), 0);
        assert!(ending.status == 1 && ending.stderr.contains("UTF-8"), "{}", ending.stderr);
    }
    let ending = finish(command(&sandbox, "run /dev/zero", Engine::Auto).spawn().unwrap(), 0);
    assert!(ending.status == 1 && ending.stderr.contains("512 MiB"), "{}", ending.stderr);
}
