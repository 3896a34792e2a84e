//! Rows: their formats, and the ordered pipeline that writes them from many threads.

use super::control::RunControl;
use super::format::{Format, Style};
use super::keys::KeySource;
use super::layout::{RowLayout, Selection};
use super::schedule::Stop;
use crate::diagnostics::{Diagnostic, Error, ErrorKind, Site, bail};
use crate::dsl::Compiled;
use crate::engines::{Settings, Summary};
use crate::ir::Wire;
use crate::ir::{Effects, Flags, Graph, Op};
use crate::value::Value;

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// What to write. Neither `threads`, `chunk` nor `warmup` changes a byte.
#[derive(Clone)]
pub(crate) struct Request {
    /// The one table to write, which a program of just one need not name.
    pub table: Option<String>,
    pub selection: Selection,
    /// A wire that must hold for a row to be written.
    pub filter: Option<String>,
    /// Without one the selection is evaluated and not written, or a traversal is listed.
    pub format: Option<Format>,
    pub style: Style,
    /// The cycles. For a table they are rows of its root, and any past the end of that are left out.
    pub start: u64,
    pub cycles: u64,
    pub threads: usize,
    /// A cursor that is over this many partitions runs all the cycles for each in turn.
    pub fibers: Option<u64>,
    /// The most rows in a unit of work.
    pub chunk: u64,
    /// Cycles that are evaluated first, unwritten and untimed.
    pub warmup: u64,
    /// Whether JSON lines become the items of one array.
    pub is_json_array: bool,
    /// Whether it is only reported on and never run, so that its externs need no values.
    pub is_dry: bool,
    pub control: Arc<RunControl>,
}

impl Default for Request {
    fn default() -> Request {
        Request {
            table: None,
            selection: Selection::default(),
            filter: None,
            format: None,
            style: Style::default(),
            start: 0,
            cycles: 10,
            threads: usize::MAX,
            fibers: None,
            chunk: u64::MAX,
            warmup: 0,
            is_json_array: false,
            is_dry: false,
            control: Default::default(),
        }
    }
}

/// A request that was checked and compiled. Nothing is written until it is run.
#[cfg_attr(not(feature = "arrow"), allow(dead_code))]
pub(crate) struct Job<'a> {
    pub program: &'a Compiled,
    pub source: KeySource,
    pub format: Option<Format>,
    pub header: String,
    /// If the header may be left out: the key that one of so many cycles must get as far as.
    pub heading: Option<(usize, u64)>,
    pub columns: Vec<super::layout::Column>,
    /// Whether the rows must be made once each, and in order.
    pub is_serial: bool,
    /// A call by which a row may depend on those before it.
    pub stateful: Option<Arc<Site>>,
    pub schedule: super::schedule::Schedule,
    /// The passes after the first. That a cursor has no slice is a failure of the run, not of the program.
    pub later: Result<Option<Passes>, Diagnostic>,
}

/// Passes over the same cycles with other slices, each of which is compiled when its turn comes.
pub(crate) struct Passes {
    slices: Vec<Vec<Value>>,
    compile: Box<CompilePass>,
}

type CompilePass = dyn Fn(&Compiled, &[Value]) -> KeySource;

/// How a run went.
#[derive(Default)]
pub(crate) struct Report {
    /// The rows that were written.
    pub rows: u64,
    pub wall: Duration,
    /// For each thread, the time in which it was not waiting.
    pub busy: Vec<Duration>,
}

impl Report {
    pub fn add(&mut self, later: Report) {
        (self.rows, self.wall) = (self.rows + later.rows, self.wall + later.wall);
        self.busy.resize(self.busy.len().max(later.busy.len()), Duration::ZERO);
        self.busy.iter_mut().zip(later.busy).for_each(|(busy, more)| *busy += more);
    }
}

impl<'a> Job<'a> {
    pub fn new(program: &'a Compiled, request: &Request, settings: Settings) -> Result<Job<'a>, Error> {
        let refused = |error| program.sources.error(ErrorKind::Usage, &error);
        let RowLayout { mut graph, row, header, columns, lineage, first_keys } =
            super::layout::lay_out(program, request).map_err(refused)?;
        let traverses = !program.top.traversals.is_empty() && first_keys.is_none();
        // Each thread of a traversal computes the outer wires for itself, so all must get the same.
        let effects = lineage
            .counts
            .iter()
            .chain(&lineage.filter)
            .fold(graph[row].effects, |all, &wire| all | graph[wire].effects);
        let is_serial = effects.intersects(if traverses { Effects::IMPURE } else { Effects::ORDERED });
        let roots = lineage.counts.iter().chain(&lineage.filter).copied().chain([row]);
        let stateful = effects.contains(Effects::IMPURE).then(|| stateful_call(&graph, roots)).flatten();
        let (start, cycles, warmup) = match first_keys {
            Some(count) => (0, count, 0),
            None if traverses => (request.start, 1, 0),
            None => (request.start, request.cycles, request.warmup),
        };
        let table = super::layout::table_of(program, request).map_err(refused)?;
        let left = table.map_or(u64::MAX, |table| program.root_rows(table).saturating_sub(request.start));
        let (cycles, warmup) = (cycles.min(left), warmup.min(left));
        let pace = request.control.pace.as_ref();
        let threads = if is_serial || pace.is_some() { 1 } else { super::schedule::thread_count(request.threads) };
        let mut schedule = super::schedule::Schedule {
            start,
            cycles,
            warmup,
            threads,
            // Progress is counted by chunks, so a paced run has several a second.
            chunk: pace.map_or(request.chunk, |pace| request.chunk.min(pace.per_second as u64 / 8)).max(1),
            traverses,
            control: request.control.clone(),
        };

        let most = cycles.max(warmup);
        let bounds = start.checked_add(most.saturating_sub(1)).map_or((0, u64::MAX), |last| (start, last));
        let work = if traverses { u64::MAX } else { most };
        let mut passes = super::layout::passes(program, request);
        if let Ok(passes) = &mut passes {
            super::layout::fix(program, &passes.remove(0), &mut graph);
        }
        let mut source = KeySource::new(&mut graph, row, &lineage, bounds, work, settings);
        let heading = lineage.heading_key.map(|key| (key, cycles));
        if let Some(children) = (!is_serial && warmup == 0).then(|| source.spread(start, cycles)).flatten() {
            (schedule.start, schedule.cycles) = (0, children);
        }
        let compile = move |program: &Compiled, slices: &[Value]| {
            let mut graph = graph.clone();
            super::layout::fix(program, slices, &mut graph);
            KeySource::new(&mut graph, row, &lineage, bounds, work, settings)
        };
        let later = passes.map(|slices| (!slices.is_empty()).then(|| Passes { slices, compile: Box::new(compile) }));
        Ok(Job {
            program,
            source,
            format: request.format,
            header,
            heading,
            columns,
            is_serial,
            stateful,
            schedule,
            later,
        })
    }

    pub fn summary(&self) -> Summary {
        self.source.row.summary()
    }

    #[cfg(test)]
    pub fn walks_loops(&self) -> bool {
        self.schedule.traverses
    }

    /// Refuses rows that would be others if their cycles were run in parts.
    pub fn check_divisible(&self) -> crate::diagnostics::Result<()> {
        match (&self.stateful, &self.later) {
            (Some(site), _) => {
                let reason = "since it may depend on the rows before, as `counter()` does";
                let message = format!("rows that read {} cannot be cut into parts, {reason}", site.subject);
                Err(Diagnostic::new(message).at(site.span).help("compute the value from `cycle`"))
            }
            (_, Ok(Some(_))) => bail!("all the partitions of a cursor cannot be cut into parts; choose one"),
            _ => Ok(()),
        }
    }

    /// Writes the rows. After a failure, all earlier ones were written, whole.
    pub fn run(&self, out: &mut dyn Write) -> Result<Report, Error> {
        #[cfg(feature = "arrow")]
        if let Some(format) = self.format.filter(|format| format.is_binary()) {
            return self.write_columnar(format, out);
        }
        let unwritten = |error| unwritten(&error);
        let is_due = |(key, cycles)| self.source.reaches(key, cycles, &self.schedule.control);
        if self.later.is_ok() && self.heading.is_none_or(is_due) {
            out.write_all(self.header.as_bytes()).map_err(unwritten)?;
        }
        let report = self.each_pass(|source, warmup| {
            let control = self.schedule.control.clone();
            super::schedule::run(source, &super::schedule::Schedule { warmup, control, ..self.schedule }, out)
        });
        let flushed = out.flush().map_err(unwritten);
        report.map_err(|stop| self.explain(stop)).and_then(|report| flushed.map(|()| report))
    }

    /// Calls `run` with the source of each pass over the cycles, and the cycles that it is to warm up with.
    pub fn each_pass(&self, mut run: impl FnMut(&KeySource, u64) -> Result<Report, Stop>) -> Result<Report, Stop> {
        let later = self.later.as_ref().map_err(|failure| Stop::Failed(failure.clone()))?;
        let mut report = run(&self.source, self.schedule.warmup)?;
        if let Some(Passes { slices, compile }) = later {
            for slices in slices.iter().take_while(|_| !self.schedule.control.is_over()) {
                report.add(run(&compile(self.program, slices), 0)?);
            }
        }
        Ok(report)
    }

    pub fn explain(&self, stop: Stop) -> Error {
        match stop {
            Stop::Io(error) => unwritten(&error),
            Stop::Failed(failure) => self.program.sources.error(ErrorKind::Runtime, &failure),
        }
    }
}

/// The first call that is both observed in order and no function of its arguments.
fn stateful_call(graph: &Graph, roots: impl IntoIterator<Item = Wire>) -> Option<Arc<Site>> {
    let has_state = |&wire: &Wire| matches!(&graph[wire].op, Op::Call(func) if func.flags.contains(Flags::IMPURE));
    graph[graph.reach(roots).into_iter().filter(has_state).min()?].site.clone()
}

pub(crate) fn unwritten(error: &std::io::Error) -> Error {
    Error::io("write the rows", error)
}

pub(crate) fn refuse_terminal(format: Format, out: &impl std::io::IsTerminal) -> Result<(), Error> {
    if !format.is_binary() || !out.is_terminal() {
        return Ok(());
    }
    let error = Diagnostic::new(format!("{} is a binary format, so it is not written to a terminal", format.name()));
    Err(Error::new(ErrorKind::Usage, error.help("name a file with --out, or send it through a pipe")))
}

/// Times a piece of work.
pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}
