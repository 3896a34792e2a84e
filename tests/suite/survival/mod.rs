//! The binary under caps of 2 GiB of address space and 10 s of processor time. The caps need an optimised build.

mod absurd;
mod large;
mod numbers;
mod outside;

use crate::engines;
use crate::sandbox::Sandbox;
use polydat::Engine;
use std::io::Read;
use std::process::{Child, Command, Stdio};

const TILE: &str = "run case.polydat --cycles 2 --emit tile:out";
const CSV: &str = "run case.polydat --cycles 2 --emit csv";
const SQL: &str = "run case.polydat --emit sql";

fn capped(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -v 2097152; ulimit -t 10; ulimit -c 0; exec \"$0\" \"$@\""]).arg(program);
    shell
}

/// The capped binary, with both its streams piped.
fn command(sandbox: &Sandbox, arguments: &str, engine: Engine) -> Command {
    let (plain, mut command) = (sandbox.command(arguments, engine), capped(env!("CARGO_BIN_EXE_polydat")));
    command.args(plain.get_args()).current_dir(sandbox.path("")).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

struct Ending {
    status: i32,
    stdout: Vec<u8>,
    stderr: String,
}

/// Reads at most so many bytes and closes the pipe. Checks that the run then ends by itself, with a short message if any.
#[track_caller]
fn finish(mut child: Child, most: u64) -> Ending {
    let mut stdout = Vec::new();
    if let Some(pipe) = child.stdout.take() {
        pipe.take(most).read_to_end(&mut stdout).unwrap();
    }
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    let Some(status @ 0..=2) = output.status.code() else { panic!("{}: {stderr}", output.status) };
    assert!(
        stderr.split("\nerror").all(|message| message.len() < 4096) && (status == 0 || stderr.contains("error")),
        "{stderr}"
    );
    Ending { status, stdout, stderr }
}

/// The output of a run that succeeds, which must be the same on every engine.
#[track_caller]
fn output(source: &str, arguments: &str) -> Vec<u8> {
    let (sandbox, mut outputs) = (Sandbox::new(source), Vec::new());
    for engine in engines() {
        let ending = finish(command(&sandbox, arguments, engine).spawn().unwrap(), u64::MAX);
        assert_eq!(ending.status, 0, "{engine}: {}", ending.stderr);
        outputs.push(ending.stdout);
    }
    assert!(outputs.iter().all(|output| *output == outputs[0]), "the engines disagree");
    outputs.swap_remove(0)
}

#[track_caller]
fn text(source: &str, arguments: &str) -> String {
    String::from_utf8(output(source, arguments)).unwrap()
}

#[track_caller]
fn is_refused(source: &str, arguments: &str, words: &str) {
    let sandbox = Sandbox::new(source);
    for engine in engines() {
        let ending = finish(command(&sandbox, arguments, engine).spawn().unwrap(), u64::MAX);
        assert!(ending.status != 0 && ending.stderr.contains(words), "{engine}: {}", ending.stderr);
    }
}

/// Checks that a run is still writing after its first 300 kB, and ends in silence with its pipe.
#[track_caller]
fn streams(source: &str, arguments: &str) {
    let sandbox = Sandbox::new(source);
    for engine in engines() {
        let ending = finish(command(&sandbox, arguments, engine).spawn().unwrap(), 300_000);
        assert_eq!((ending.status, ending.stdout.len(), &*ending.stderr), (0, 300_000, ""), "{arguments} on {engine}");
    }
}
