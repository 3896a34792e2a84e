//! `polydat run`

use super::destination::Destination;
use super::options::Source;
use super::table::Table;
use super::{check, report, timing};
use crate::emit::{Format, Request};
use crate::error::{Diagnostic, Error, ErrorKind};
use clap::Args;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Instant;

pub(super) const EXAMPLES: &str = "\
Examples:
  polydat run orders.polydat                        ten rows, as a table
  polydat run orders.polydat --emit tile:doc --cycles 1000000
  polydat run orders.polydat customers=50 --cycles 1000 --out orders.csv";

#[derive(Args)]
#[command(args_override_self = true)]
pub(super) struct Run {
    #[command(flatten)]
    source: Source,
    /// The format of the rows: map, csv, jsonl or tile:NAME
    #[arg(long, value_name = "FORMAT", value_parser = emit)]
    emit: Option<Emit>,
    /// How many cycles to run
    #[arg(long, value_name = "N", default_value_t = 10)]
    cycles: u64,
    /// The first cycle
    #[arg(long, value_name = "N", default_value_t = 0)]
    start: u64,
    /// The wires of a row, in order
    #[arg(long, value_name = "A,B")]
    outputs: Option<String>,
    /// Where the rows go; a file is replaced only once they are all written
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// The most threads to use; also runs, in turn, all partitions of a cursor that has as many [default: the cores]
    #[arg(long, value_name = "N", visible_alias = "fibers", value_parser = capped)]
    threads: Option<u64>,
    /// The most cycles in a unit of work
    #[arg(long, value_name = "N")]
    chunk: Option<u64>,
    /// Allow the rows to come in another order
    #[arg(long)]
    unordered: bool,
    /// Cycles to evaluate first, unwritten and untimed
    #[arg(long, value_name = "N", default_value_t = 0)]
    warmup: u64,
    /// Report the time taken, after the rows
    #[arg(long, value_enum, value_name = "FORMAT", num_args = 0..=1, default_missing_value = "text")]
    timing: Option<check::ReportFormat>,
    #[command(flatten)]
    reports: check::Reports,
}

#[derive(Clone)]
struct Emit {
    format: Format,
    tile: Option<String>,
}

fn format_named(name: &str) -> Option<Format> {
    match name.to_ascii_lowercase().as_str() {
        "map" => Some(Format::Map),
        "csv" => Some(Format::Csv),
        "jsonl" | "json" | "ndjson" => Some(Format::Jsonl),
        _ => None,
    }
}

fn emit(text: &str) -> Result<Emit, &'static str> {
    match text.split_once(':') {
        Some((kind, name)) if kind.eq_ignore_ascii_case("tile") => {
            Ok(Emit { format: Format::Text, tile: Some(name.to_owned()) })
        }
        _ => format_named(text)
            .map(|format| Emit { format, tile: None })
            .ok_or("the formats are map, csv, jsonl and tile:NAME"),
    }
}

/// A count that is only an upper bound, so that no number is too large for it.
fn capped(text: &str) -> Result<u64, std::num::ParseIntError> {
    text.parse().or_else(
        |error: std::num::ParseIntError| {
            if *error.kind() == std::num::IntErrorKind::PosOverflow { Ok(u64::MAX) } else { Err(error) }
        },
    )
}

impl Run {
    pub fn execute(&self) -> Result<(), Error> {
        let path = self.out.as_deref().filter(|path| !matches!(path.to_str(), Some("-" | "/dev/stdout")));
        let started = Instant::now();
        let program = self.source.compile()?;
        let mut request = self.request(path)?;
        let lists_itself = !program.compiled().top.traversals.is_empty();
        let is_preview =
            request.format.is_none() && self.timing.is_none() && !lists_itself && std::io::stdout().is_terminal();
        if is_preview {
            request.format = Some(Format::Jsonl);
        }
        let job = program.job(&request)?;
        let compile_time = started.elapsed();

        let reports_to_stderr =
            path.is_none() && !is_preview && matches!(request.format, Some(Format::Csv | Format::Jsonl));
        report(&self.reports.text(&program, &job.summary()), reports_to_stderr)?;
        let outcome = match path {
            Some(path) => {
                let mut destination = Destination::open(path)?;
                job.run(destination.file()).and_then(|outcome| destination.commit().map(|()| outcome))?
            }
            None if is_preview => job.run(&mut Table::new(std::io::stdout().lock()))?,
            None => job.run(&mut std::io::stdout().lock())?,
        };
        self.timing.map_or(Ok(()), |format| {
            report(&timing::describe(format, compile_time, &job.summary(), &outcome), reports_to_stderr)
        })
    }

    fn request(&self, path: Option<&std::path::Path>) -> Result<Request, Error> {
        let format = match (&self.emit, path) {
            (Some(emit), _) => Some(emit.format),
            (None, Some(path)) => {
                Some(path.extension().and_then(|extension| format_named(extension.to_str()?)).ok_or_else(|| {
                    let error = Diagnostic::new(format!("the name `{}` does not tell the format", path.display()));
                    Error::new(
                        ErrorKind::Usage,
                        error.help("end it in .csv or .jsonl, or choose the format with --emit"),
                    )
                })?)
            }
            (None, None) => None,
        };
        let tile = self.emit.as_ref().and_then(|emit| emit.tile.clone()).map(|name| vec![name]);
        let listed = self
            .outputs
            .as_ref()
            .map(|list| list.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect());
        let defaults = Request::default();
        Ok(Request {
            selection: tile.or(listed).or_else(|| self.source.kept()),
            format,
            start: self.start,
            cycles: self.cycles,
            threads: self.threads.map_or(defaults.threads, |threads| threads.min(1 << 16) as usize),
            fibers: self.threads.filter(|_| self.source.partition.is_none()),
            chunk: self.chunk.filter(|&chunk| chunk > 0).unwrap_or(defaults.chunk),
            warmup: self.warmup,
        })
    }
}
