//! The commands, a file each, behind one entry point.

mod check;
mod completions;
mod console;
mod describe;
mod draft;
mod examples;
mod explain;
mod fmt;
mod interrupt;
mod lsp;
mod nodes;
mod options;
mod outline;
mod output;
mod preview;
mod progress;
mod run;
mod text;
mod timing;
mod values;
mod viz;
mod withheld;

use crate::diagnostics::{Error, ErrorKind, cut};
use clap::builder::styling::{AnsiColor, Styles};
use clap::{CommandFactory, Parser, Subcommand};
use console::notify;
use std::ffi::OsString;

const EXAMPLES: &str = "\
Examples:
  polydat examples shop > shop.polydat      a program to start from
  polydat run shop.polydat                  a few rows, as a table
  polydat run shop.polydat --emit parquet --out data/
  polydat describe shop.polydat scale=100   its columns and size, without writing it
  polydat nodes date                        what can be called for dates

`polydat help COMMAND` tells more of a command.";

const STYLES: Styles = Styles::styled()
    .header(text::HEADING)
    .usage(text::HEADING)
    .literal(AnsiColor::Cyan.on_default().bold())
    .placeholder(AnsiColor::Cyan.on_default());

/// Generates test data and benchmark load from .polydat programs.
#[derive(Parser)]
#[command(name = "polydat", version, styles = STYLES, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a program's rows
    #[command(after_help = run::EXAMPLES)]
    Run(Box<run::RunCommand>),
    /// List the example programs, or print one
    #[command(after_help = examples::EXAMPLES)]
    Examples(examples::Examples),
    /// Print a program that fills a database's schema, or whose rows look like a sample
    #[command(after_help = draft::EXAMPLES)]
    Draft(draft::Draft),
    /// Compile a program without running it
    #[command(after_help = check::EXAMPLES)]
    Check(Box<check::Check>),
    /// Show each column's distribution over a sample, and estimate the output's size
    #[command(after_help = describe::EXAMPLES)]
    Describe(Box<describe::Describe>),
    /// Tell what each phase of the compiler makes of a program
    #[command(after_help = explain::HELP)]
    Explain(Box<explain::Explain>),
    /// Draw a program's wires as DOT, Mermaid or SVG
    #[command(after_help = viz::EXAMPLES)]
    Viz(Box<viz::Viz>),
    /// List, search or describe the nodes and standard modules
    #[command(after_help = nodes::EXAMPLES)]
    Nodes(nodes::Nodes),
    /// Lay programs out in the usual way
    #[command(after_help = fmt::EXAMPLES)]
    Fmt(fmt::Fmt),
    /// Serve an editor by the Language Server Protocol, on standard input and output
    Lsp(lsp::Lsp),
    /// Print a completion script for a shell
    #[command(after_help = completions::EXAMPLES)]
    Completions(completions::Completions),
}

/// Runs the command line, the program's name first, and gives the exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let outcome = match Cli::try_parse_from(disambiguate_timing(arguments.into_iter().collect())) {
        Ok(Cli { command }) => match command {
            Command::Run(run) => run.execute(),
            Command::Examples(examples) => examples.execute(),
            Command::Draft(draft) => draft.execute(),
            Command::Check(check) => check.execute(),
            Command::Describe(describe) => describe.execute(),
            Command::Explain(explain) => explain.execute(),
            Command::Viz(viz) => viz.execute(),
            Command::Nodes(nodes) => nodes.execute(),
            Command::Fmt(fmt) => fmt.execute(),
            Command::Lsp(lsp) => lsp.execute(),
            Command::Completions(completions) => completions.execute(Cli::command()),
        },
        Err(usage) if usage.use_stderr() => {
            let message =
                usage.to_string().lines().map(|line| text::printable(&cut(line, 300)) + "\n").collect::<String>();
            notify(&message[..message.floor_char_boundary(4000)].trim_end());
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
fn disambiguate_timing(mut arguments: Vec<OsString>) -> Vec<OsString> {
    for at in 1..arguments.len() {
        if arguments[at - 1] == "--timing" && arguments[at].to_string_lossy().contains(['=', '.', '/']) {
            arguments[at - 1] = "--timing=text".into();
        }
    }
    arguments
}
