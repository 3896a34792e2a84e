//! What a run may replace, and what may stay beside its files.

use crate::engines;
use crate::files::{run, tree};
use crate::sandbox::Sandbox;
use polydat::{Compiler, Engine};

const PROGRAM: &str = r#"
extern salt: u64 = 0
table orders rows 8 { id := draw(cycle + salt, "id") % 1000  word := file_line_at(cycle, "words.txt") }
table lines per orders rows 2 { order_id := orders.id }"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new(PROGRAM);
    sandbox.write("words.txt", "a\nb\n");
    sandbox
}

/// Runs what must fail and change nothing, and gives the message.
pub fn refused(sandbox: &Sandbox, arguments: &str, engine: Engine) -> String {
    let before = tree(&sandbox.path(""));
    let outcome = sandbox.run(&format!("run case.polydat {arguments}"), engine);
    assert_eq!(outcome.status, Some(1), "{arguments}: {}", outcome.stderr);
    assert_eq!(tree(&sandbox.path("")), before, "{arguments}");
    outcome.stderr
}

#[test]
#[cfg(unix)]
fn no_link_leads_a_run_to_replace_what_it_reads() {
    let sandbox = sandbox();
    std::os::unix::fs::symlink("words.txt", sandbox.path("soft.csv")).unwrap();
    std::fs::hard_link(sandbox.path("case.polydat"), sandbox.path("hard.csv")).unwrap();
    for (engine, out) in engines().flat_map(|engine| [(engine, "soft.csv"), (engine, "hard.csv")]) {
        assert!(refused(&sandbox, &format!("--table orders --out {out}"), engine).contains("which this run reads"));
    }
}

#[test]
fn a_shard_of_another_run_is_refused() {
    for engine in engines() {
        let sandbox = sandbox();
        run(&sandbox, "--emit csv --shard 0/2 --out d", engine);
        for other in [
            "--emit csv --shard 1/2 --seed 1",
            "--emit csv --shard 1/2 salt=1",
            "--emit csv --shard 1/2 --cycles 6",
            "--emit csv --shard 1/2 --start 1",
            "--emit csv --shard 1/2 --null NULL",
            "--emit csv --shard 1/2 --table orders --outputs id",
            "--emit csv --shard 1/3",
            "--emit tsv --shard 1/2",
            "--emit tsv --parts 2",
            "--emit csv",
        ] {
            let message = refused(&sandbox, &format!("{other} --out d/"), engine);
            assert!(message.contains("part-00000.csv") && message.contains("remove `d/orders/part-*`"), "{message}");
        }
        assert!(refused(&sandbox, "--emit csv --out d", engine).contains("`d/orders/part-*`, `d/lines/part-*`"));
        for (name, changed, original) in
            [("words.txt", "a\nc\n", "a\nb\n"), ("case.polydat", &PROGRAM.replace("1000", "1001"), PROGRAM)]
        {
            sandbox.write(name, changed);
            refused(&sandbox, "--emit csv --shard 1/2 --out d", engine);
            sandbox.write(name, original);
        }
        run(&sandbox, "--emit csv --shard 1/2 --threads 3 --no-header --out d", Engine::Closures);
    }
}

#[test]
fn a_run_that_leaves_no_old_part_may_differ() {
    for engine in engines() {
        let sandbox = sandbox();
        run(&sandbox, "--emit csv --parts 2 --out d", engine);
        sandbox.write("d/orders/README", "kept");
        run(&sandbox, "--emit csv --parts 3 --seed 1 --out d", engine);
        refused(&sandbox, "--emit csv --shard 0/3 --out d", engine);
        run(&sandbox, "--emit csv --shard 0/3 --seed 1 --out d", engine);

        // As the help says.
        for part in tree(&sandbox.path("d")).keys().filter(|name| name.contains("/part-")) {
            std::fs::remove_file(sandbox.path("d").join(part)).unwrap();
        }
        run(&sandbox, "--emit csv --shard 0/2 --out d", engine);
        run(&sandbox, "--emit csv --shard 1/2 --out d", engine);
        run(&sandbox, "--emit csv --parts 2 --out fresh", engine);
        let mut files = tree(&sandbox.path("d"));
        assert_eq!(files.remove("orders/README").unwrap(), b"kept");
        assert_eq!(files, tree(&sandbox.path("fresh")));
    }
}

#[test]
fn parts_do_not_stand_beside_the_whole_table() {
    for engine in engines() {
        let sandbox = sandbox();
        run(&sandbox, "--emit csv --out d", engine);
        assert!(refused(&sandbox, "--emit csv --parts 2 --out d", engine).contains("orders.csv"));
    }
}

#[test]
fn a_host_is_refused_alike() {
    for engine in engines() {
        let sandbox = Sandbox::new("");
        let (words, folder) = (sandbox.path("words.csv"), sandbox.path("d.csv/"));
        sandbox.write("words.csv", "a\n");
        let source = format!("word := file_line_at(cycle, {:?})", words.display().to_string());
        let rows = |seed| Compiler::new().engine(engine).seed(seed).compile(&source).unwrap().rows();
        assert!(rows(0).save(&words).unwrap_err().message().contains("which this run reads"));
        rows(0).shard(0, 2).save(&folder).unwrap();
        assert!(rows(1).shard(1, 2).save(&folder).unwrap_err().message().contains("would stay beside"));
        rows(0).shard(1, 2).save(&folder).unwrap();
        rows(0).range(0..2).save(sandbox.path("a.json")).unwrap();
        assert_eq!(std::fs::read(sandbox.path("a.json")).unwrap(), b"[\n{\"word\":\"a\"},\n{\"word\":\"a\"}\n]\n");
    }
}

#[test]
fn runs_at_once_do_not_mix_their_parts() {
    for engine in engines() {
        let sandbox = Sandbox::new("extern n: u64 = 0  run := n");
        let start = |n| {
            let arguments = format!("run case.polydat n={n} --cycles 100 --parts 100 --emit tsv --out d");
            sandbox.command(&arguments, engine).spawn().unwrap()
        };
        for mut child in [1, 2, 3, 4].map(start) {
            assert!(child.wait().unwrap().success());
        }
        let parts: Vec<_> = tree(&sandbox.path("d/case")).into_values().collect();
        assert!(parts.len() == 100 && parts.iter().all(|part| *part == parts[0]));
    }
}

#[test]
fn of_two_shards_that_differ_and_start_at_once_one_is_refused() {
    for engine in engines() {
        let sandbox = Sandbox::new("n := draw()");
        let start = |n| {
            let arguments = format!("run case.polydat --seed {n} --cycles 20K --shard {n}/2 --emit csv --out d/");
            sandbox.command(&arguments, engine).stderr(std::process::Stdio::null()).spawn().unwrap()
        };
        let mut statuses = [0, 1].map(start).map(|mut child| child.wait().unwrap().code());
        statuses.sort();
        assert_eq!((statuses, tree(&sandbox.path("d/case")).len()), ([Some(0), Some(1)], 1));
    }
}

#[cfg(unix)]
mod with_a_named_pipe {
    use super::*;
    use std::fs::File;
    use std::io::Read;
    use std::process::{Child, Command, Stdio};

    /// Starts a run that replaces `d/a.csv` and `d/b.csv`, and then waits for its last file to be read.
    fn start(engine: Engine) -> (Sandbox, Child, File) {
        let sandbox =
            Sandbox::new("table a rows 1 { n := 1 }  table b rows 1 { n := 2 }  table c rows 50K { n := hash(cycle) }");
        sandbox.write("d/a.csv", "old");
        sandbox.write("d/b.csv", "old");
        assert!(Command::new("mkfifo").arg(sandbox.path("d/c.csv")).status().unwrap().success());
        let mut command = sandbox.command("run case.polydat --emit csv --out d", engine);
        let child = command.stderr(Stdio::piped()).spawn().unwrap();
        let pipe = File::open(sandbox.path("d/c.csv")).unwrap();
        (sandbox, child, pipe)
    }

    fn fails_and_keeps_the_old_files(sandbox: &Sandbox, child: Child, culprit: &str) {
        let output = child.wait_with_output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && message.contains(culprit), "{message}");
        assert_eq!(std::fs::read(sandbox.path("d/a.csv")).unwrap(), b"old");
        assert_eq!(std::fs::read_dir(sandbox.path("d")).unwrap().count(), 3);
    }

    #[test]
    fn a_reader_that_quits_fails_the_run() {
        for (sandbox, child, pipe) in engines().map(start) {
            drop(pipe);
            fails_and_keeps_the_old_files(&sandbox, child, "c.csv");
        }
    }

    #[test]
    fn a_failed_rename_undoes_the_earlier_ones() {
        for (sandbox, child, mut pipe) in engines().map(start) {
            std::fs::remove_file(sandbox.path("d/b.csv")).unwrap();
            sandbox.write("d/b.csv/in-the-way", "");
            pipe.read_to_end(&mut Vec::new()).unwrap();
            fails_and_keeps_the_old_files(&sandbox, child, "b.csv");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_new_file_keeps_the_owner_of_the_old_one() {
    use std::os::unix::fs::{MetadataExt, chown};
    let sandbox = Sandbox::new("n := cycle");
    let owner = || sandbox.path("a.csv").metadata().map(|file| (file.uid(), file.gid())).unwrap();
    sandbox.write("a.csv", "old");
    // Only root may do this.
    _ = chown(sandbox.path("a.csv"), Some(4321), Some(4322));
    let old = owner();
    for engine in engines() {
        run(&sandbox, "--out a.csv", engine);
        assert_eq!(owner(), old);
    }
}
