//! `polydat explain`

mod engines;
mod front;
mod ir;
mod tiles;
mod values;

use super::console::report;
use super::options::SourceOptions;
use super::outline::Outline;
use super::text::{heading, printable};
use super::values as written;
use super::values::Emit;
use crate::api::Program;
use crate::diagnostics::{Error, ErrorKind};
use crate::opt::{NamedPass, PASSES};
use crate::run::{Length, Request, RunOptions};
use clap::{Args, ValueEnum};

pub(super) const HELP: &str = "\
Phases:
  lex, parse    token counts by kind; the statements
  inputs        inputs and externs, with types and defaults
  modules       the modules that were inlined
  wires, types  each wire and what it reads; each implicit conversion
  lifecycle     which wires are constant, shared or per cycle
  constants     the values that are folded
  fusion        the rewrites that are made
  engines       what runs as column passes, as native code and as calls
  provenance    the inputs that each wire depends on
  outputs       the manifest, side effects and determinism
  traversals    each `for`, with its elements and the outer wires that it reads
  tiles         each hole's type, position and encoder
  ir            the graph of a row after the passes; it is shown only if it is named

Examples:
  polydat explain shop.polydat                  every phase
  polydat explain events.polydat tiles types
  polydat explain shop.polydat engines --emit jsonl scale=100
  polydat explain events.polydat ir --after unroll";

#[derive(Args)]
#[command(args_override_self = true, override_usage = "polydat explain [OPTIONS] <FILE> [PHASE]... [NAME=VALUE]...")]
#[command(mut_arg("assignments", |words| words
    .value_name("PHASE | NAME=VALUE")
    .help("The phases to show [default: all], and values for externs and `shared` bindings")
    .value_parser(phase_or_assignment)))]
pub(super) struct Explain {
    /// The format of the run that `fusion`, `engines` and `ir` tell of
    #[arg(long, value_name = "FORMAT", default_value = "csv", value_parser = written::emit)]
    emit: Emit,
    /// The length of that run [default: without end; of a table, all]
    #[arg(long, value_name = "N", value_parser = written::count)]
    cycles: Option<u64>,
    /// A table of that run; repeatable [default: all]
    #[arg(long, value_name = "NAME")]
    table: Vec<String>,
    /// The last pass that `ir` shows the result of, or none [default: all]
    #[arg(long, value_name = "PASS", value_parser = ir::passes_up_to)]
    after: Option<&'static [NamedPass]>,
    /// Have `ir` show what a kernel pulls from, in place of a run
    #[arg(long)]
    kernel: bool,
    #[command(flatten)]
    source: SourceOptions,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Phase {
    Lex,
    Parse,
    Inputs,
    Modules,
    Wires,
    Types,
    Lifecycle,
    Constants,
    Fusion,
    Engines,
    Provenance,
    Outputs,
    Traversals,
    Tiles,
    Ir,
}

impl Phase {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Stands for the name in an assignment that is really a phase. No other has it, since they are split at `=`.
const PHASE: &str = "=";

fn phase_or_assignment(word: &str) -> Result<(String, String), String> {
    if Phase::from_str(word, true).is_ok() {
        return Ok((PHASE.to_owned(), word.to_owned()));
    }
    let names: Vec<_> = Phase::value_variants().iter().map(|phase| phase.name()).collect();
    super::options::assignment(word).map_err(|_| format!("the phases are {}", names.join(", ")))
}

impl Explain {
    pub fn execute(mut self) -> Result<(), Error> {
        let named = self.source.assignments.extract_if(.., |(name, _)| name == PHASE);
        let named: Vec<_> = named.filter_map(|(_, word)| Phase::from_str(&word, true).ok()).collect();
        let program = self.source.trace()?;
        let compiled = program.compiled();
        for name in &self.table {
            compiled.table_named(name).map_err(|error| compiled.sources.error(ErrorKind::Usage, &error))?;
        }
        let outline = Outline::new(compiled);
        let usual = Phase::value_variants().iter().filter(|phase| named.is_empty() && !matches!(phase, Phase::Ir));
        for (number, &phase) in named.iter().chain(usual).enumerate() {
            let text = self.tell(phase, &program, &outline)?;
            let (gap, title) = (if number > 0 { "\n" } else { "" }, heading(format!("== phase: {} ==", phase.name())));
            report(&format!("{gap}{title}{}", if text.is_empty() { "  none\n" } else { &text }), false)?;
        }
        Ok(())
    }

    fn tell(&self, phase: Phase, program: &Program, outline: &Outline<'_>) -> Result<String, Error> {
        let passes = self.after.unwrap_or(PASSES);
        Ok(match phase {
            Phase::Lex => front::lex(outline),
            Phase::Parse => front::parse(outline),
            Phase::Inputs => front::inputs(outline),
            Phase::Modules => front::modules(outline),
            Phase::Wires => front::wires(outline),
            Phase::Types => front::types(outline),
            Phase::Lifecycle => values::lifecycle(outline),
            Phase::Constants => values::constants(outline),
            Phase::Ir if self.kernel => ir::of_kernel(program.compiled(), program.engine(), passes),
            Phase::Fusion | Phase::Engines | Phase::Ir => match (program.prepare(&self.options(program)), phase) {
                (Ok(run), Phase::Fusion) => engines::fusion(outline, &run),
                (Ok(run), Phase::Ir) => ir::of_run(program.compiled(), &run, passes),
                (Ok(run), _) => engines::engines(outline, &run),
                // A program may be meant for a host, which sets its inputs.
                (Err(error), _) if self.emit.tile.is_none() => {
                    format!("  `run` refuses it: {}\n", printable(error.message()))
                }
                (Err(error), _) => return Err(error),
            },
            Phase::Provenance => values::provenance(outline),
            Phase::Outputs => values::outputs(outline),
            Phase::Traversals => front::traversals(outline),
            Phase::Tiles => tiles::tiles(outline),
        })
    }

    fn options(&self, program: &Program) -> RunOptions {
        let has_columns = |table: crate::Table<'_>| table.columns().next().is_some();
        let number = |name: &str| program.compiled().table_named(name).ok();
        let is_named = |table: &crate::Table<'_>| self.table.iter().any(|name| number(name) == number(table.name()));
        let has_columns = match program.tables().next() {
            Some(_) if self.table.is_empty() => program.tables().any(has_columns),
            Some(_) => program.tables().filter(is_named).all(has_columns),
            None => program.traversals() > 0 || program.outputs().next().is_some(),
        };
        let format = has_columns.then_some(self.emit.format);
        let selection = self.emit.tile.clone().map(|name| vec![name]).or_else(|| self.source.kept());
        let request = Request { format, selection, is_dry: true, ..Request::default() };
        let length = Length::Cycles(self.cycles.unwrap_or(u64::MAX));
        RunOptions { request, tables: self.table.clone(), length, parts: None }
    }
}
