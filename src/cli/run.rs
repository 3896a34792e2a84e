//! `polydat run`

use super::console::{notify, report};
use super::options::SourceOptions;
use super::output::Output;
use super::progress::Finish;
use super::{check, interrupt, preview, progress, timing, values};
use crate::diagnostics::{Diagnostic, Error};
use crate::run::format::{CSV, MAP, TEXT};
use crate::run::{Length, OutputFormat, Request, RunControl, RunOptions, Staging, refuse_terminal};
use clap::Args;
use std::io::{IsTerminal, stderr, stdout};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(super) const EXAMPLES: &str = "\
Examples:
  polydat run orders.polydat                        ten rows, as a table
  polydat run orders.polydat --emit tile:doc --cycles 1M
  polydat run orders.polydat customers=50 --cycles 1000 --out orders.csv.gz
  polydat run shop.polydat scale=10 --emit parquet --out data/
  polydat run sales.polydat --emit parquet --partition-by year,month --file-size 256MB --out lake/
  polydat run shop.polydat --emit sql | psql shop
  polydat run events.polydat --emit jsonl --rate 500 --forever";

#[derive(Args)]
#[command(args_override_self = true)]
pub(super) struct RunCommand {
    /// How many cycles to run, or rows of each root table [default: 10; of a table, all]
    #[arg(long, value_name = "N", value_parser = values::count)]
    cycles: Option<u64>,
    /// The first cycle, or row of each root table
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = values::count)]
    start: u64,
    /// A table to write; repeatable [default: all]
    #[arg(long, value_name = "NAME")]
    table: Vec<String>,
    /// Write only the rows in which this wire holds
    #[arg(long = "where", value_name = "WIRE")]
    filter: Option<String>,
    /// The most rows a second, such as 0.5, 20K or 90/min
    #[arg(long, value_name = "RATE", value_parser = values::rate)]
    rate: Option<f64>,
    /// Write each row of an ordered table when its time is due, X times as fast as the clock
    #[arg(long, value_name = "X", value_parser = values::speed, conflicts_with = "rate")]
    speed: Option<f64>,
    /// Count cycles up until Ctrl-C
    #[arg(long, conflicts_with_all = ["cycles", "duration", "parts", "shard"])]
    forever: bool,
    /// Count cycles up for so long, such as 30s, 5min or 2h
    #[arg(long, value_name = "TIME", value_parser = values::duration, conflicts_with_all = ["cycles", "parts", "shard"])]
    duration: Option<Duration>,
    /// The wires of a row, in order
    #[arg(long, value_name = "A,B")]
    outputs: Option<String>,
    /// Run all K partitions of a cursor, one after another
    #[arg(long, value_name = "K", value_parser = values::count)]
    fibers: Option<u64>,
    /// The most threads to use, which never changes the rows [default: the cores]
    #[arg(long, value_name = "N", value_parser = values::capped)]
    threads: Option<u64>,
    /// The most cycles in a unit of work
    #[arg(long, value_name = "N", value_parser = values::count)]
    chunk: Option<u64>,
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
    #[command(flatten)]
    source: SourceOptions,
}

impl RunCommand {
    pub fn execute(&self) -> Result<(), Error> {
        let started = Instant::now();
        let program = self.source.compile()?;
        let destination = self.output.destination()?;
        let chosen = destination.as_ref().map(|destination| destination.format).or(self.output.format());
        let lists_itself = !program.compiled().top.traversals.is_empty();
        let has_no_format = chosen.is_none() && self.timing.is_none() && !lists_itself;
        let is_preview = has_no_format && stdout().is_terminal();
        let format = if has_no_format && !is_preview { Some(&CSV) } else { chosen };
        let on_stdout = format.filter(|_| destination.is_none());
        on_stdout.map_or(Ok(()), |format| refuse_terminal(format, &stdout()))?;
        let mut options = self.options(on_stdout.and_then(|format| format.on_stdout).or(format))?;
        if is_preview {
            options.request.format = Some(&CSV);
        }
        let run = program.prepare(&options)?;
        if destination.is_none() {
            run.check_not_split()?;
        }
        let compile_time = started.elapsed();
        if self.fibers.is_some() && program.compiled().cursors.is_empty() && !self.source.quiet {
            let warning = Diagnostic::new("--fibers changes nothing, as the top level has no cursor over partitions");
            notify(&program.compiled().sources.warning(&warning.help("--threads sets the number of threads")));
        }

        let reports_to_stderr = on_stdout.is_some_and(|format| format != &MAP && format != &TEXT);
        report(&self.reports.text(&program, &run.summary()), reports_to_stderr)?;
        let control = &options.request.control;
        let staging = Arc::<Staging>::default();
        interrupt::handle(control.clone(), staging.clone(), options.length == Length::Open);
        if is_preview {
            let is_sample =
                options.length == Length::Usual && self.speed.is_none() && program.tables().next().is_some();
            return preview::show(program.compiled(), &run, if is_sample { preview::ROWS } else { u64::MAX });
        }
        widen_pipe();
        keep_freed_memory();
        let write = || match &destination {
            Some(destination) => run.save(destination, program.made_from(), &staging),
            None => run.write(&mut stdout().lock()),
        };
        let rows_are_seen = destination.is_none() && (format.is_some() || lists_itself) && stdout().is_terminal();
        let outcome = if self.source.quiet || rows_are_seen || !stderr().is_terminal() {
            write()?
        } else {
            let counted = run.cycles().filter(|_| !self.forever).map_or(Finish::Unknown, Finish::Cycles);
            progress::shown(control, self.duration.map_or(counted, Finish::Time), write)?
        };
        self.timing.map_or(Ok(()), |format| {
            report(&timing::describe(format, compile_time, &run.summary(), &outcome), reports_to_stderr)
        })
    }

    fn options(&self, format: Option<&'static OutputFormat>) -> Result<RunOptions, Error> {
        let tile = self.output.tile().map(|name| vec![name.to_owned()]);
        let listed =
            self.outputs.as_ref().map(|list| values::names(list).into_iter().filter(|name| !name.is_empty()).collect());
        let defaults = Request::default();
        let request = Request {
            selection: tile.or(listed).or_else(|| self.source.kept()),
            format,
            style: self.output.style(format)?,
            partition_by: self.output.partition_by.iter().flat_map(|list| values::names(list)).collect(),
            file_size: self.output.file_size,
            start: self.start,
            threads: self.threads.map_or(defaults.threads, |threads| threads.min(1 << 16) as usize),
            fibers: self.fibers.filter(|_| self.source.partition.is_none()),
            chunk: self.chunk.filter(|&chunk| chunk > 0).unwrap_or(defaults.chunk),
            warmup: self.warmup,
            filter: self.filter.clone(),
            control: Arc::new(RunControl::new(self.rate, self.speed, self.duration)),
            ..defaults
        };
        let unlimited = if self.forever || self.duration.is_some() { Length::Open } else { Length::Usual };
        let length = self.cycles.map_or(unlimited, Length::Cycles);
        Ok(RunOptions { request, tables: self.table.clone(), length, parts: self.output.parts()? })
    }
}

/// glibc would give each row group's memory back to the system, and fault it in again for the next.
fn keep_freed_memory() {
    // SAFETY: these calls take numbers, and touch no memory.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
}

/// Lets a pipe on stdout hold several pages, so that its two ends need not take turns. Anything else refuses, harmlessly.
fn widen_pipe() {
    // SAFETY: this request takes a number, and touches no memory.
    #[cfg(target_os = "linux")]
    let _ = unsafe { libc::fcntl(libc::STDOUT_FILENO, libc::F_SETPIPE_SZ, 1 << 20) };
}
