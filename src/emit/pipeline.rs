//! Writing rows in order from many threads, in bounded memory.
//!
//! The rows are cut into chunks, which are dealt to the workers in turn. The calling thread writes the workers' pages in
//! that order and hands each back. A worker waits while too many of its bytes are out, so a slow reader holds it back.

use super::{Report, timed};
use crate::engines::{Failure, Stream, Worker};
use crate::error::{Diagnostic, Result, bail};
use crate::graph::{Outlet, PAGE_BYTES};
use crate::tile::Page;
use std::io::{self, Write};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

/// The size that chunks aim at.
const CHUNK_BYTES: usize = 4 * PAGE_BYTES;
/// How many bytes a worker may be ahead of the writer.
const CREDIT_BYTES: usize = 3 * CHUNK_BYTES;
/// The memory that all workers' rows should stay within.
const TOTAL_BYTES: usize = 64 << 20;
/// The cycles that are written before any thread starts, to learn how long a row is.
const PROBE_CYCLES: u64 = 64;
/// A chunk of a traversal, whose rows cannot be probed.
const TRAVERSAL_CHUNK: u64 = 2048;

pub(super) struct Schedule {
    pub start: u64,
    pub cycles: u64,
    pub warmup: u64,
    pub threads: usize,
    /// The most rows in a chunk.
    pub chunk: u64,
    /// Whether the one cycle holds many rows. Every worker then walks all the loops, and writes only its own chunks.
    pub traverses: bool,
}

pub(super) enum Stop {
    Io(io::Error),
    Failed(Diagnostic),
}

/// The threads to use when at most `wanted` are: `usize::MAX` stands for one on each core.
pub(super) fn thread_count(wanted: usize) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    if wanted == usize::MAX { cores } else { wanted.clamp(1, cores.max(8)) }
}

pub(super) fn run(stream: &dyn Stream, schedule: &Schedule, out: &mut dyn Write) -> Result<Report, Stop> {
    let mut worker = stream.worker();
    Direct::write(&mut *worker, schedule, schedule.warmup, &mut io::sink())?;
    let (outcome, wall) = timed(|| {
        let alone = match (schedule.threads, schedule.traverses) {
            (1, _) => schedule.cycles,
            (_, true) => 0,
            (_, false) => schedule.cycles.min(PROBE_CYCLES),
        };
        let (probe, busy) = timed(|| Direct::write(&mut *worker, schedule, alone, out));
        let (rows, bytes) = probe?;
        if alone == schedule.cycles {
            return Ok((rows, vec![busy]));
        }
        drop(worker);
        let (more, busy) = in_parallel(stream, &schedule.after(alone, bytes / alone.max(1) as usize), out)?;
        Ok((rows + more, busy))
    });
    outcome.map(|(rows, busy)| Report { rows, wall, busy })
}

impl Schedule {
    /// The schedule of what follows the first `done` cycles, whose rows took about `row_bytes` each.
    fn after(&self, done: u64, row_bytes: usize) -> Schedule {
        if self.traverses {
            return Schedule { chunk: self.chunk.min(TRAVERSAL_CHUNK), ..*self };
        }
        let cycles = self.cycles - done;
        let threads = self.threads.min(TOTAL_BYTES / (CREDIT_BYTES + 3 * row_bytes)).max(1);
        let by_size = (CHUNK_BYTES / row_bytes.max(8)) as u64;
        let chunk = self.chunk.min(by_size).min(cycles / (4 * threads as u64)).max(1);
        Schedule {
            start: self.start.wrapping_add(done),
            cycles,
            threads: threads.min(cycles.try_into().unwrap_or(threads)),
            chunk,
            ..*self
        }
    }

    /// A failure with its place among the rows.
    fn place(&self, Failure { cycle, cause }: Failure, rows: &RowCount) -> Diagnostic {
        match self.traverses {
            true => cause.when(format_args!("after {} rows", rows.data)),
            false => cause.when(format_args!("in cycle {cycle}")),
        }
    }
}

/// Counts the rows of a traversal, which are the same for every worker.
#[derive(Default)]
struct RowCount {
    all: u64,
    /// The rows without the headings, but for the last, which may not be complete yet.
    data: u64,
    is_open: bool,
    heading: Option<u32>,
}

impl RowCount {
    /// The number of the next row, unless it is a heading that was the last one too.
    fn next(&mut self, heading: Option<u32>) -> Option<u64> {
        self.data += u64::from(std::mem::replace(&mut self.is_open, heading.is_none()));
        if heading.is_some() && std::mem::replace(&mut self.heading, heading) == heading {
            return None;
        }
        self.all += 1;
        Some(self.all - 1)
    }

    fn total(&self, schedule: &Schedule, cycles: u64) -> u64 {
        if schedule.traverses { self.data + u64::from(self.is_open) } else { cycles }
    }
}

/// The outlet of a lone worker, which writes for itself.
struct Direct<'a> {
    out: &'a mut dyn Write,
    error: Option<io::Error>,
    bytes: usize,
    rows: RowCount,
}

impl Direct<'_> {
    /// Writes the first `cycles` of a schedule, and gives the rows and the bytes.
    fn write(
        worker: &mut dyn Worker,
        schedule: &Schedule,
        cycles: u64,
        out: &mut dyn Write,
    ) -> Result<(u64, usize), Stop> {
        let mut direct = Direct { out, error: None, bytes: 0, rows: RowCount::default() };
        let written = worker.write(schedule.start, cycles, &mut direct);
        let drained = direct.drain(worker.page());
        match (direct.error, written) {
            (Some(error), _) => Err(Stop::Io(error)),
            (None, Err(failure)) => Err(Stop::Failed(schedule.place(failure, &direct.rows))),
            (None, Ok(())) => {
                drained.map(|()| (direct.rows.total(schedule, cycles), direct.bytes)).map_err(Stop::Failed)
            }
        }
    }
}

impl Outlet for Direct<'_> {
    fn drain(&mut self, page: &mut Page) -> Result<()> {
        self.bytes += page.row;
        if self.error.is_none() {
            self.error = self.out.write_all(&page.text.as_bytes()[..page.row]).err();
        }
        page.clear();
        if self.error.is_some() { bail!("the output failed") } else { Ok(()) }
    }

    fn claim(&mut self, page: &mut Page, heading: Option<u32>) -> Result<bool> {
        if page.row >= PAGE_BYTES {
            self.drain(page)?;
        }
        Ok(self.rows.next(heading).is_some())
    }
}

/// What follows a page.
enum Then {
    MoreOfChunk,
    NextWorker,
    End(Result<()>),
}

/// The outlet of one of several workers.
struct Courier<'a> {
    schedule: &'a Schedule,
    number: u64,
    to_writer: Sender<(String, Then)>,
    returned: Receiver<String>,
    spare: Vec<String>,
    bytes_out: usize,
    waited: Duration,
    rows: RowCount,
    /// The number of the first row of the next chunk, and whether the present one is this worker's.
    chunk_end: u64,
    is_mine: bool,
}

/// What a page counts against a worker's credit. Even an empty one counts, or there could be no end to them.
fn cost(text: &str) -> usize {
    text.len() + PAGE_BYTES / 16
}

impl Courier<'_> {
    fn send(&mut self, page: &mut Page, then: Then) -> Result<()> {
        let mut text = std::mem::take(&mut page.text);
        text.truncate(page.row);
        page.clear();
        self.bytes_out += cost(&text);
        let mut is_open = self.to_writer.send((text, then)).is_ok();
        while is_open {
            let back = if self.bytes_out > CREDIT_BYTES {
                let (back, waited) = timed(|| self.returned.recv().ok());
                self.waited += waited;
                is_open = back.is_some();
                back
            } else {
                self.returned.try_recv().ok()
            };
            let Some(text) = back else { break };
            self.bytes_out -= cost(&text);
            // Only one page that grew for a long row is kept.
            if self.spare.is_empty() || text.capacity() <= 4 * PAGE_BYTES {
                self.spare.push(text);
            }
        }
        page.text = self.spare.pop().unwrap_or_default();
        page.text.clear();
        if is_open { Ok(()) } else { bail!("the run has ended") }
    }

    fn work(&mut self, worker: &mut dyn Worker) -> Result<(), Failure> {
        let &Schedule { start, cycles, threads, chunk, traverses, .. } = self.schedule;
        if traverses {
            return worker.write(start, cycles, self);
        }
        let offsets =
            std::iter::successors(Some(self.number * chunk), |offset| offset.checked_add(threads as u64 * chunk));
        for offset in offsets.take_while(|&offset| offset < cycles) {
            let cycle = start.wrapping_add(offset);
            worker.write(cycle, chunk.min(cycles - offset), self)?;
            self.send(worker.page(), Then::NextWorker).map_err(|cause| Failure { cycle, cause })?;
        }
        Ok(())
    }
}

impl Outlet for Courier<'_> {
    fn drain(&mut self, page: &mut Page) -> Result<()> {
        self.send(page, Then::MoreOfChunk)
    }

    fn claim(&mut self, page: &mut Page, heading: Option<u32>) -> Result<bool> {
        let Some(row) = self.rows.next(heading) else { return Ok(false) };
        if row == self.chunk_end {
            if self.is_mine {
                self.send(page, Then::NextWorker)?;
            }
            self.is_mine = row / self.schedule.chunk % self.schedule.threads as u64 == self.number;
            self.chunk_end += self.schedule.chunk;
        } else if page.row >= PAGE_BYTES {
            self.drain(page)?;
        }
        Ok(self.is_mine)
    }
}

/// Gives the rows, and each worker's busy time.
fn in_parallel(stream: &dyn Stream, schedule: &Schedule, out: &mut dyn Write) -> Result<(u64, Vec<Duration>), Stop> {
    std::thread::scope(|scope| {
        let (mut lines, mut workers) = (Vec::new(), Vec::new());
        for number in 0..schedule.threads as u64 {
            let ((to_writer, pages), (give_back, returned)) = (channel(), channel());
            let (spare, waited, rows) = Default::default();
            let mut courier = Courier {
                schedule,
                number,
                to_writer,
                returned,
                spare,
                bytes_out: 0,
                waited,
                rows,
                chunk_end: 0,
                is_mine: false,
            };
            let work = move || {
                let mut worker = stream.worker();
                let (outcome, spent) = timed(|| courier.work(&mut *worker));
                let (outcome, busy) =
                    (outcome.map_err(|failure| schedule.place(failure, &courier.rows)), spent - courier.waited);
                // The writer may be gone already, having met the end on another line.
                let _ = courier.send(worker.page(), Then::End(outcome));
                (courier.rows.total(schedule, schedule.cycles), busy)
            };
            workers.push(std::thread::Builder::new().spawn_scoped(scope, work).map_err(Stop::Io)?);
            lines.push((pages, give_back));
        }
        write_in_turn(lines, out)?;
        let done: Vec<_> = workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect();
        Ok((done.iter().map(|&(rows, _)| rows).max().unwrap_or(0), done.iter().map(|&(_, busy)| busy).collect()))
    })
}

/// The pages from a worker, and the way to hand them back.
type Line = (Receiver<(String, Then)>, Sender<String>);

/// Dropping the lines tells the workers to stop.
fn write_in_turn(lines: Vec<Line>, out: &mut dyn Write) -> Result<(), Stop> {
    let mut turn = 0;
    // A line closes early only if its worker panicked, which joining it reports.
    while let Ok((text, then)) = lines[turn].0.recv() {
        out.write_all(text.as_bytes()).map_err(Stop::Io)?;
        // A worker that has finished needs no page back.
        let _ = lines[turn].1.send(text);
        match then {
            Then::MoreOfChunk => {}
            Then::NextWorker => turn = (turn + 1) % lines.len(),
            Then::End(outcome) => return outcome.map_err(Stop::Failed),
        }
    }
    Ok(())
}
