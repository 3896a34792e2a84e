//! `polydat run`

use super::options::Source;
use super::output::Output;
use super::table::Table;
use super::{check, report, timing, values};
use crate::emit::{Format, Length, Order, Request, refuse_terminal};
use crate::error::Error;
use clap::Args;
use std::io::{IsTerminal, stdout};
use std::time::Instant;

pub(super) const EXAMPLES: &str = "\
Examples:
  polydat run orders.polydat                        ten rows, as a table
  polydat run orders.polydat --emit tile:doc --cycles 1M
  polydat run orders.polydat customers=50 --cycles 1000 --out orders.csv.gz";

#[derive(Args)]
#[command(args_override_self = true)]
pub(super) struct Run {
    #[command(flatten)]
    source: Source,
    /// How many cycles to run [default: 10]
    #[arg(long, value_name = "N", value_parser = values::count)]
    cycles: Option<u64>,
    /// The first cycle
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = values::count)]
    start: u64,
    /// The wires of a row, in order
    #[arg(long, value_name = "A,B")]
    outputs: Option<String>,
    /// The most threads to use; also runs, in turn, all partitions of a cursor that has as many [default: the cores]
    #[arg(long, value_name = "N", visible_alias = "fibers", value_parser = values::capped)]
    threads: Option<u64>,
    /// The most cycles in a unit of work
    #[arg(long, value_name = "N", value_parser = values::count)]
    chunk: Option<u64>,
    /// Allow the rows to come in another order
    #[arg(long)]
    unordered: bool,
    /// Cycles to evaluate first, unwritten and untimed
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = values::count)]
    warmup: u64,
    /// Report the time taken, after the rows
    #[arg(long, value_enum, value_name = "FORMAT", num_args = 0..=1, default_missing_value = "text")]
    timing: Option<check::ReportFormat>,
    #[command(flatten)]
    reports: check::Reports,
    #[command(flatten)]
    output: Output,
}

impl Run {
    pub fn execute(&self) -> Result<(), Error> {
        let started = Instant::now();
        let program = self.source.compile()?;
        let target = self.output.target()?;
        let format = target.as_ref().map(|target| target.format).or(self.output.format());
        let on_stdout = format.filter(|_| target.is_none());
        on_stdout.map_or(Ok(()), |format| refuse_terminal(format, &stdout()))?;
        let mut order = self.order(format)?;
        let lists_itself = !program.compiled().top.traversals.is_empty();
        let is_preview = format.is_none() && self.timing.is_none() && !lists_itself && stdout().is_terminal();
        if is_preview {
            order.request.format = Some(Format::Jsonl);
        }
        let run = program.prepare(&order)?;
        let compile_time = started.elapsed();

        let reports_to_stderr = on_stdout.is_some_and(|format| !matches!(format, Format::Map | Format::Text));
        report(&self.reports.text(&program, &run.summary()), reports_to_stderr)?;
        let outcome = match target {
            Some(target) => run.save(&target)?,
            None if is_preview => run.write(&mut Table::new(stdout().lock()))?,
            None => run.write(&mut stdout().lock())?,
        };
        self.timing.map_or(Ok(()), |format| {
            report(&timing::describe(format, compile_time, &run.summary(), &outcome), reports_to_stderr)
        })
    }

    fn order(&self, format: Option<Format>) -> Result<Order, Error> {
        let tile = self.output.tile().map(|name| vec![name.to_owned()]);
        let listed = self
            .outputs
            .as_ref()
            .map(|list| list.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect());
        let defaults = Request::default();
        let request = Request {
            selection: tile.or(listed).or_else(|| self.source.kept()),
            format,
            style: self.output.style(format)?,
            start: self.start,
            threads: self.threads.map_or(defaults.threads, |threads| threads.min(1 << 16) as usize),
            fibers: self.threads.filter(|_| self.source.partition.is_none()),
            chunk: self.chunk.filter(|&chunk| chunk > 0).unwrap_or(defaults.chunk),
            warmup: self.warmup,
            ..defaults
        };
        Ok(Order { request, length: self.cycles.map_or(Length::Usual, Length::Cycles), parts: self.output.parts()? })
    }
}
