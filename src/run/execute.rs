//! A whole run: the jobs for its tables and parts, and writing them to a stream.

use super::format::OutputFormat;
use super::job::Job;
use super::layout::lay_out;
use super::options::{Length, Request, RunOptions};
use super::parts::Parts;
use super::report::{Report, unwritten};
use super::requests::{can_merge, check_look_ups, for_tables, not_one_stream};
use crate::diagnostics::{Diagnostic, Error, ErrorKind};
use crate::dsl::Compiled;
use crate::engines::{Settings, Stream, Summary};
use crate::ir::{Graph, Wire};
use std::io::Write;

/// A run that was checked and compiled. Nothing is written until that is asked for.
pub(crate) struct Run<'a> {
    pub(super) program: &'a Compiled,
    settings: Settings,
    /// A program without tables has one, which is named after its file.
    pub tables: Vec<TableRun<'a>>,
    pub(super) parts: Option<Parts>,
    /// Whether it has no end, or follows the clock.
    is_live: bool,
}

pub(crate) struct TableRun<'a> {
    pub(super) whole: Request,
    /// The job of the first part that is wanted. The others are compiled in their turn.
    pub first: Job<'a>,
}

impl TableRun<'_> {
    pub fn name(&self) -> &str {
        &self.first.output.schema.name
    }

    /// The compiled row, and the bounds of the keys that it was compiled for.
    pub fn stream(&self) -> (&dyn Stream, &[(u64, u64)]) {
        let source = &self.first.output.rows.source;
        (&*source.row, &source.bounds)
    }

    /// The graph of a row before any pass, and the row in it.
    pub fn graph(&self, program: &Compiled) -> (Graph, Wire) {
        let layout = lay_out(program, &self.whole).expect("its job was made so").swap_remove(0);
        (layout.graph, layout.row)
    }
}

impl<'a> Run<'a> {
    pub fn new(program: &'a Compiled, options: &RunOptions, settings: Settings) -> Result<Run<'a>, Error> {
        let parts = options.parts.unwrap_or(Parts::WHOLE);
        let table = |whole: Request| {
            let first = Job::new(program, &whole.part(parts, parts.numbers().start), settings)?;
            if parts.count > 1 {
                first.check_divisible("parts")?;
            } else if whole.is_split() {
                first.check_divisible(if whole.partition_by.is_empty() { "files" } else { "folders" })?;
            }
            Ok(TableRun { whole, first })
        };
        let tables = for_tables(program, options).and_then(|requests| requests.into_iter().map(table).collect());
        let tables = tables.map_err(|error| program.sources.error(ErrorKind::Usage, &error))?;
        let is_live = options.length == Length::Open || options.request.control.speed.is_some();
        Ok(Run { program, settings, tables, parts: options.parts, is_live })
    }

    /// What all the tables' requests have in common.
    pub(super) fn request(&self) -> &Request {
        &self.tables[0].whole
    }

    pub fn summary(&self) -> Summary {
        self.tables[0].stream().0.summary()
    }

    /// How many cycles, or rows of root tables, it runs in all. The rows of a traversal are not counted ahead.
    pub fn cycles(&self) -> Option<u64> {
        let cycles = |table: &TableRun<'_>| match self.parts {
            Some(parts @ Parts { only: Some(shard), .. }) => table.whole.part(parts, shard).cycles,
            _ => table.whole.cycles,
        };
        self.program.top.traversals.is_empty().then(|| self.tables.iter().map(cycles).fold(0, u64::saturating_add))
    }

    /// Writes all the rows to one stream. After a failure, all earlier ones were written, whole.
    pub fn write(&self, out: &mut dyn Write) -> Result<Report, Error> {
        self.check_not_split()?;
        if let Some(format) = self.request().format.filter(|format| !format.holds_tables && !self.can_merge()) {
            self.check_one_table(format.name, "name a folder with --out, or one table with --table")?;
        }
        self.check_look_ups()?;
        self.write_tables(&mut self.request().control.counted(out, true))
    }

    /// Whether the rows of any table decide which files there are.
    pub(super) fn is_split(&self) -> bool {
        self.tables.iter().any(|table| table.whole.is_split())
    }

    /// Refuses what only a folder can take.
    pub fn check_not_split(&self) -> Result<(), Error> {
        if !self.is_split() {
            return Ok(());
        }
        let error = Diagnostic::new("--partition-by and --file-size write many files, which one stream cannot hold");
        Err(Error::new(ErrorKind::Usage, error.help("name a folder with --out, or from a host, save the rows")))
    }

    fn table_numbers(&self) -> Vec<usize> {
        self.tables.iter().filter_map(|table| table.whole.table).collect()
    }

    /// Whether one stream gets the rows of several tables in their common order.
    pub(super) fn can_merge(&self) -> bool {
        can_merge(self.program, self.request(), &self.table_numbers())
    }

    /// Refuses to write the tables one after another if the first would never end, or the clock would go back.
    pub(super) fn check_not_live(&self) -> Result<(), Error> {
        match self.is_live && self.tables.len() > 1 {
            true => Err(self.refusal(not_one_stream(self.program, &self.table_numbers()))),
            false => Ok(()),
        }
    }

    /// Refuses several tables for one stream of `what`.
    pub fn check_one_table(&self, what: &str, help: &str) -> Result<(), Error> {
        if self.tables.len() == 1 {
            return Ok(());
        }
        let names: Vec<_> = self.tables.iter().map(TableRun::name).collect();
        let error = Diagnostic::new(format!("several tables cannot share one stream of {what}"));
        Err(Error::new(ErrorKind::Usage, error.help(format!("{help}: {}", names.join(", ")))))
    }

    /// Refuses to write keys that lead to no row.
    pub(super) fn check_look_ups(&self) -> Result<(), Error> {
        check_look_ups(self.program, self.tables.iter().map(|table| &table.whole)).map_err(|error| self.refusal(error))
    }

    fn refusal(&self, error: Diagnostic) -> Error {
        self.program.sources.error(ErrorKind::Usage, &error)
    }

    /// Writes one of the tables by itself.
    pub fn write_table(&self, table: &TableRun<'a>, out: &mut dyn Write) -> Result<Report, Error> {
        self.write_jobs([&table.first], out)
    }

    pub(super) fn write_tables(&self, out: &mut dyn Write) -> Result<Report, Error> {
        if !self.can_merge() {
            return self.write_jobs(self.tables.iter().map(|table| &table.first), out);
        }
        let parts = self.parts.unwrap_or(Parts::WHOLE);
        let requests: Vec<_> = self.tables.iter().map(|table| table.whole.part(parts, parts.numbers().start)).collect();
        let job = Job::merged(self.program, &requests, self.settings).map_err(|error| self.refusal(error))?;
        self.write_jobs([&job], out)
    }

    /// Does `work` with the job of one part.
    pub(super) fn with_part<T>(
        &self,
        table: &TableRun<'a>,
        part: u64,
        work: impl FnOnce(&Job<'a>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let parts = self.parts.unwrap_or(Parts::WHOLE);
        if part == parts.numbers().start {
            return work(&table.first);
        }
        let request = Request { warmup: 0, ..table.whole.part(parts, part) };
        work(&Job::new(self.program, &request, self.settings).map_err(|error| self.refusal(error))?)
    }

    pub(super) fn write_jobs<'j>(
        &self,
        jobs: impl IntoIterator<Item = &'j Job<'a>>,
        out: &mut dyn Write,
    ) -> Result<Report, Error>
    where
        'a: 'j,
    {
        let Request { format, style, .. } = self.request();
        let tables: Vec<_> = jobs.into_iter().flat_map(|job| [&job.output].into_iter().chain(&job.siblings)).collect();
        let written = (format.unwrap_or(&OutputFormat::LINES).write)(&tables, style, out);
        let flushed = out.flush();
        let report = written.map_err(|stop| stop.into_error(&self.program.sources))?;
        flushed.map(|()| report).map_err(unwritten)
    }
}
