//! The commands, a file each, behind one entry point.

mod check;
mod interrupt;
mod options;
mod output;
mod preview;
mod progress;
mod run;
mod timing;
mod values;

use crate::error::{Error, ErrorKind};
use clap::{Parser, Subcommand};
use std::ffi::OsString;
use std::io::Write;

/// Generates test data and benchmark load from .polydat programs.
#[derive(Parser)]
#[command(name = "polydat", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a program's rows
    #[command(after_help = run::EXAMPLES)]
    Run(Box<run::Run>),
    /// Compile a program without running it
    Check(Box<check::Check>),
}

/// Runs the command line, the program's name first, and gives the exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let outcome = match Arguments::try_parse_from(settle_timing(arguments.into_iter().collect())) {
        Ok(Arguments { command: Command::Run(run) }) => run.execute(),
        Ok(Arguments { command: Command::Check(check) }) => check.execute(),
        Err(usage) if usage.use_stderr() => {
            notify(&crate::error::cut(usage.to_string().trim_end(), 1000));
            return 2;
        }
        Err(help) => help.print().map_err(|error| Error::io("write the help", &error)),
    };
    match outcome {
        Err(error) if error.kind() == ErrorKind::Io(std::io::ErrorKind::Interrupted) => interrupt::STATUS,
        Err(error) if error.kind() != ErrorKind::Io(std::io::ErrorKind::BrokenPipe) => {
            notify(&error);
            1
        }
        _ => 0,
    }
}

/// Keeps a `--timing` that stands alone from taking the program or an assignment for its format.
fn settle_timing(mut arguments: Vec<OsString>) -> Vec<OsString> {
    for at in 1..arguments.len() {
        if arguments[at - 1] == "--timing" && arguments[at].to_string_lossy().contains(['=', '.', '/']) {
            arguments[at - 1] = "--timing=text".into();
        }
    }
    arguments
}

/// Writes a line to stderr. If that fails there is nowhere left to say so.
fn notify(line: &impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// Writes a report, to stderr if stdout carries rows that it would spoil.
fn report(text: &str, to_stderr: bool) -> Result<(), Error> {
    let out: &mut dyn Write = if to_stderr { &mut std::io::stderr() } else { &mut std::io::stdout() };
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(|error| Error::io("write the report", &error))
}
