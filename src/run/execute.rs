//! A whole run: the jobs for its tables and parts, and how they share a stream.

use super::control::RunControl;
use super::format::sql::script;
use super::format::{Format, JsonArray};
use super::job::{Job, Report, Request, unwritten};
use crate::diagnostics::{Diagnostic, Error, ErrorKind, Result, bail};
use crate::dsl::Compiled;
use crate::engines::{Settings, Summary};
use std::io::Write;
use std::sync::Arc;

/// So that the names of the files, with their five digits, sort in the order of the rows.
const MAX_PARTS: u64 = 100_000;

/// What a user asks for.
#[derive(Clone, Default)]
pub(crate) struct RunOptions {
    /// What the jobs share. Each gets its own table and cycles.
    pub request: Request,
    /// The names of the tables. With no name, all are wanted.
    pub tables: Vec<String>,
    pub length: Length,
    pub parts: Option<Parts>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Length {
    /// All the rows of a table, or ten cycles.
    #[default]
    Usual,
    Cycles(u64),
    /// Until the control ends the run.
    Open,
}

/// How the cycles are cut.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Parts {
    pub count: u64,
    /// The one part that is wanted, in a shard.
    pub only: Option<u64>,
}

impl Parts {
    pub(super) const WHOLE: Parts = Parts { count: 1, only: None };

    pub(super) fn numbers(self) -> std::ops::Range<u64> {
        self.only.map_or(0..self.count, |only| only..only + 1)
    }

    /// The request for one part of the whole.
    fn cut(self, whole: &Request, part: u64) -> Request {
        let edge = |part: u64| (u128::from(part) * u128::from(whole.cycles) / u128::from(self.count)) as u64;
        Request { start: whole.start.wrapping_add(edge(part)), cycles: edge(part + 1) - edge(part), ..whole.clone() }
    }

    fn check(self, program: &Compiled) -> Result<()> {
        match self {
            _ if !program.top.traversals.is_empty() => {
                bail!("a program with traversals cannot be cut into parts, since its rows are not counted ahead")
            }
            Parts { count: 0, .. } => bail!("the rows cannot be cut into 0 parts"),
            Parts { count, only: Some(only) } if only >= count => {
                bail!("there is no shard {only} of {count}: they are numbered from 0 to {}", count - 1)
            }
            Parts { count, only: None } if count > MAX_PARTS => bail!("{count} parts are more than {MAX_PARTS}"),
            _ => Ok(()),
        }
    }
}

/// An order that was checked. Nothing is written until it is run.
pub(crate) struct Run<'a> {
    pub program: &'a Compiled,
    settings: Settings,
    /// A program without tables has one, which is named after its file.
    pub tables: Vec<TableRun<'a>>,
    pub parts: Option<Parts>,
    pub threads: usize,
    pub control: Arc<RunControl>,
}

pub(crate) struct TableRun<'a> {
    pub whole: Request,
    /// The job of the first part that is wanted. The others are compiled in their turn.
    pub first: Job<'a>,
}

impl TableRun<'_> {
    pub fn name(&self) -> &str {
        &self.whole.style.name
    }

    /// Whether it is sure to have at most one row.
    pub(super) fn is_one_row(&self) -> bool {
        let Job { schedule, source, later, .. } = &self.first;
        let has_one_key = source.bounds[1..].iter().all(|(least, most)| least == most);
        schedule.cycles <= 1 && has_one_key && !schedule.traverses && !matches!(later, Ok(Some(_)))
    }
}

impl<'a> Run<'a> {
    pub fn new(program: &'a Compiled, order: &RunOptions, settings: Settings) -> Result<Run<'a>, Error> {
        let refused = |error| program.sources.error(ErrorKind::Usage, &error);
        order.parts.map_or(Ok(()), |parts| parts.check(program)).map_err(refused)?;
        let parts = order.parts.unwrap_or(Parts::WHOLE);
        let mut tables = Vec::new();
        for whole in super::requests::for_tables(program, order).map_err(refused)? {
            let first = Job::new(program, &parts.cut(&whole, parts.numbers().start), settings)?;
            if parts.count > 1 {
                first.check_divisible().map_err(refused)?;
            }
            tables.push(TableRun { whole, first });
        }
        Ok(Run {
            program,
            settings,
            tables,
            parts: order.parts,
            threads: super::schedule::thread_count(order.request.threads),
            control: order.request.control.clone(),
        })
    }

    pub fn summary(&self) -> Summary {
        self.tables[0].first.summary()
    }

    /// How many cycles, or rows of root tables, it runs in all. The rows of a traversal are not counted ahead.
    pub fn cycles(&self) -> Option<u64> {
        let is_shard = self.parts.is_some_and(|parts| parts.only.is_some());
        let cycles = |table: &TableRun<'_>| if is_shard { table.first.schedule.cycles } else { table.whole.cycles };
        self.program.top.traversals.is_empty().then(|| self.tables.iter().map(cycles).fold(0, u64::saturating_add))
    }

    /// Writes all the rows to one stream. After a failure, all earlier ones were written, whole.
    pub fn write(&self, out: &mut dyn Write) -> Result<Report, Error> {
        if let Some(format) = self.tables[0].whole.format.filter(|&format| format != Format::Sql)
            && self.tables.len() > 1
        {
            let names: Vec<_> = self.tables.iter().map(TableRun::name).collect();
            let error = Diagnostic::new(format!("several tables cannot share one stream of {}", format.name()));
            let help = format!("name a folder with --out, or one table with --table: {}", names.join(", "));
            return Err(Error::new(ErrorKind::Usage, error.help(help)));
        }
        self.check_look_ups()?;
        self.write_tables(&mut self.control.counted(out, true))
    }

    /// Refuses to write keys that lead to no row.
    pub(super) fn check_look_ups(&self) -> Result<(), Error> {
        let written: Vec<_> = self.tables.iter().map(|table| &table.whole).collect();
        super::requests::check_look_ups(self.program, &written)
            .map_err(|error| self.program.sources.error(ErrorKind::Usage, &error))
    }

    /// Writes one of the tables by itself.
    pub fn write_table(&self, table: &TableRun<'a>, out: &mut dyn Write) -> Result<Report, Error> {
        self.write_jobs(&[&table.first], out)
    }

    pub(super) fn write_tables(&self, out: &mut dyn Write) -> Result<Report, Error> {
        self.write_jobs(&self.tables.iter().map(|table| &table.first).collect::<Vec<_>>(), out)
    }

    pub(super) fn write_part(&self, table: &TableRun<'a>, part: u64, out: &mut dyn Write) -> Result<Report, Error> {
        let parts = self.parts.unwrap_or(Parts::WHOLE);
        if part == parts.numbers().start {
            return self.write_table(table, out);
        }
        let request = Request { warmup: 0, ..parts.cut(&table.whole, part) };
        self.write_jobs(&[&Job::new(self.program, &request, self.settings)?], out)
    }

    fn write_jobs(&self, jobs: &[&Job<'_>], out: &mut dyn Write) -> Result<Report, Error> {
        let (shared, mut report) = (&self.tables[0].whole, Report::default());
        if shared.format != Some(Format::Sql) {
            for job in jobs {
                report.add(self.run(job, out)?);
            }
            return Ok(report);
        }
        script::write(jobs, &shared.style, out, |job, out| self.run(job, out).map(|more| report.add(more)))?;
        Ok(report)
    }

    fn run(&self, job: &Job<'_>, out: &mut dyn Write) -> Result<Report, Error> {
        if !self.tables[0].whole.is_json_array {
            return job.run(out).and_then(|report| self.check_not_aborted().map(|()| report));
        }
        let mut array = JsonArray::new(out);
        let report = job.run(&mut array)?;
        self.check_not_aborted()?;
        array.finish().map(|()| report).map_err(|error| unwritten(&error))
    }

    pub(super) fn check_not_aborted(&self) -> Result<(), Error> {
        if self.control.is_aborted() { Err(unwritten(&std::io::ErrorKind::Interrupted.into())) } else { Ok(()) }
    }
}
