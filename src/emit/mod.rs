//! Rows: their formats, and the ordered pipeline that writes them from many threads.

mod format;
mod layout;
mod pipeline;
mod queue;

pub use format::Format;
pub(crate) use layout::Selection;

use crate::dsl::Compiled;
use crate::engines::{self, Settings, Stream, Summary};
use crate::error::{Error, ErrorKind};
use crate::graph::Facts;
use layout::Layout;
use std::io::Write;
use std::time::{Duration, Instant};

/// What to write. Nothing in it but the selection, the format and the cycles changes a byte.
#[derive(Clone)]
pub(crate) struct Request {
    pub selection: Selection,
    /// Without one the selection is evaluated and not written, or a traversal is listed.
    pub format: Option<Format>,
    pub start: u64,
    pub cycles: u64,
    pub threads: usize,
    /// The most rows in a unit of work.
    pub chunk: u64,
    /// Cycles that are evaluated first, unwritten and untimed.
    pub warmup: u64,
}

impl Default for Request {
    fn default() -> Request {
        Request {
            selection: Selection::default(),
            format: None,
            start: 0,
            cycles: 10,
            threads: usize::MAX,
            chunk: u64::MAX,
            warmup: 0,
        }
    }
}

/// A request that was checked and compiled. Nothing is written until it is run.
pub(crate) struct Job<'a> {
    program: &'a Compiled,
    stream: Box<dyn Stream>,
    header: String,
    schedule: pipeline::Schedule,
}

/// How a run went.
pub(crate) struct Report {
    /// The cycles, or a traversal's rows.
    pub rows: u64,
    pub wall: Duration,
    /// For each thread, the time in which it was not waiting.
    pub busy: Vec<Duration>,
}

impl<'a> Job<'a> {
    pub fn new(program: &'a Compiled, request: &Request, settings: Settings) -> Result<Job<'a>, Error> {
        let Layout { graph, row, header } =
            layout::lay_out(program, request).map_err(|error| program.sources.error(ErrorKind::Usage, &error))?;
        let traverses = !program.top.traversals.is_empty();
        // Each thread of a traversal computes the outer wires for itself, so all must get the same.
        let is_serial = graph[row].facts.intersects(if traverses { Facts::IMPURE } else { Facts::ORDERED });
        let (cycles, warmup) = if traverses { (1, 0) } else { (request.cycles, request.warmup) };
        let threads = if is_serial { 1 } else { pipeline::thread_count(request.threads) };
        let schedule = pipeline::Schedule {
            start: request.start,
            cycles,
            warmup,
            threads,
            chunk: request.chunk.max(1),
            traverses,
        };

        let most = cycles.max(warmup);
        let bounds =
            request.start.checked_add(most.saturating_sub(1)).map_or((0, u64::MAX), |last| (request.start, last));
        let stream = engines::compile_stream(&graph, row, bounds, if traverses { u64::MAX } else { most }, settings);
        Ok(Job { program, stream, header, schedule })
    }

    pub fn summary(&self) -> Summary {
        self.stream.summary()
    }

    /// Writes the rows. After a failure, all earlier ones were written, whole.
    pub fn run(&self, out: &mut dyn Write) -> Result<Report, Error> {
        let unwritten = |error| Error::io("write the rows", &error);
        out.write_all(self.header.as_bytes()).map_err(unwritten)?;
        let report = pipeline::run(&*self.stream, &self.schedule, out);
        let flushed = out.flush().map_err(unwritten);
        match report {
            Ok(report) => flushed.map(|()| report),
            Err(pipeline::Stop::Io(error)) => Err(unwritten(error)),
            Err(pipeline::Stop::Failed(failure)) => Err(self.program.sources.error(ErrorKind::Runtime, &failure)),
        }
    }
}

/// Times a piece of work.
fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}
