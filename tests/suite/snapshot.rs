//! What a host needs to run a program elsewhere: its snapshot, whether it is deterministic, and a way to stop it.

use crate::engines;
use polydat::{Compiler, ErrorKind, Format, Program, Snapshot};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

fn csv(program: &Program) -> String {
    let mut out = Vec::new();
    program.rows().range(0..2).header(false).write(Format::Csv, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn a_snapshot_stands_in_for_files_that_are_gone() {
    for engine in engines() {
        let folder = tempfile::tempdir().unwrap();
        let (main, library) = (folder.path().join("main.polydat"), folder.path().join("lib/"));
        std::fs::create_dir(&library).unwrap();
        for (name, text) in [
            ("main.polydat", r#"a := twice(cycle)  b := next(cycle)  c := file_line_at(cycle, "words.txt")"#),
            ("twice.polydat", "twice(n: u64) -> (m: u64) := { m := n * 2 }"),
            ("lib/a.polydat", "next(n: u64) -> (m: u64) := { m := n + 1 }"),
            ("lib/b.polydat", "next(n: u64) -> (m: u64) := { m := n + 100 }"),
            ("words.txt", "x\ny\n"),
        ] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let compiler = Compiler::new().engine(engine).library(library);
        let snapshot = compiler.compile_file(&main).unwrap().snapshot().clone();
        folder.close().unwrap();
        assert_eq!(csv(&compiler.snapshot(snapshot).compile_file(&main).unwrap()), "0,1,x\n2,2,y\n");
    }
}

#[test]
fn a_snapshot_holds_only_the_files_that_are_used() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("main.polydat", "a := twice(cycle)  b := below(draw(), 1)"),
        ("a_caller.polydat", "secret := twice(7)"),
        ("a_draft.polydat", "twice := ("),
        ("below.polydat", "secret := below(draw(), 9)"),
        ("helpers.polydat", "twice(n: u64) -> (m: u64) := { m := n * 2 }"),
        ("other.polydat", "below(r: u64, n: u64) -> (m: u64) := { m := 9 }"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    for engine in engines() {
        let program = Compiler::new().engine(engine).compile_file(folder.path().join("main.polydat")).unwrap();
        let names: Vec<_> = program.snapshot().files.keys().filter_map(|path| path.file_name()).collect();
        assert_eq!(names, ["helpers.polydat", "main.polydat"]);
        assert_eq!(csv(&program), "0,0\n2,0\n");
    }
}

#[test]
fn a_snapshot_hides_the_outside() {
    let source = r#"a := env_or("PATH", "unset")  b := env("REGION")  c := tmp_dir()"#;
    let outside = polydat::compile(r#"a := env("PATH")  c := tmp_dir()"#).unwrap();
    assert_eq!(outside.snapshot().variables.keys().collect::<Vec<_>>(), ["PATH"]);
    assert_eq!(outside.snapshot().temp_dir.as_deref(), std::env::temp_dir().to_str());

    let mut snapshot = Snapshot::default();
    snapshot.variables.insert("REGION".to_owned(), "north".to_owned());
    snapshot.temp_dir = Some("/scratch".to_owned());
    for engine in engines() {
        let compiler = Compiler::new().engine(engine).snapshot(snapshot.clone());
        assert_eq!(csv(&compiler.compile(source).unwrap()), "unset,north,/scratch\n".repeat(2));
        let error = compiler.compile_file("Cargo.toml").unwrap_err();
        assert_eq!(error.message(), "cannot read `Cargo.toml`: the snapshot does not hold it");
    }
}

#[test]
fn any_call_of_a_non_deterministic_node_counts() {
    let is_deterministic =
        |source| Compiler::new().volatile_node("tick", || 1u64).compile(source).unwrap().is_deterministic();
    assert!(is_deterministic("table t rows 3 { a := draw() }"));
    for source in ["a := counter()", "a := tick()", "const n := random_range(1, 9)  table t rows n { a := 1 }"] {
        assert!(!is_deterministic(source), "{source}");
    }
}

#[test]
fn a_flag_cancels_a_run_after_a_whole_row() {
    for engine in engines() {
        let flag = Arc::<AtomicBool>::default();
        let seen = flag.clone();
        let watch = move |n: u64| seen.fetch_or(n == 5000, Ordering::Relaxed);
        let program = Compiler::new().engine(engine).node("watch", watch).compile("a := watch(cycle)").unwrap();
        let (rows, mut out) = (program.rows().range(0..u64::MAX).cancel_on(flag.clone()), Vec::new());
        let interrupted = ErrorKind::Io(std::io::ErrorKind::Interrupted);
        assert_eq!(rows.write(Format::Csv, &mut out).unwrap_err().kind(), interrupted);
        assert!(out.ends_with(b"\n"));

        #[cfg(feature = "arrow")]
        {
            flag.store(false, Ordering::Relaxed);
            assert!(rows.record_batches().unwrap().last().unwrap().is_err());
        }
    }
}
