//! Writing rows in order from many threads, in bounded memory.
//!
//! Each thread claims the next chunk of rows, renders it and puts its buffers in the queue. The calling thread also writes
//! the buffers that are due, before anything else: so it renders less as the output gets slower, and no core is shared.

use super::pool::Tally;
use super::queue::{Claim, Due, End, Queue};
use crate::diagnostics::{Diagnostic, Result, bail};
use crate::encode::Buffer;
use crate::engines::{Failure, Keys, RowWriter};
use crate::ir::{BUFFER_BYTES, RowSink};
use crate::run::control::RunControl;
use crate::run::job::{Report, timed};
use crate::run::keys::{KeySource, Walker};
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

/// The rows of a thread's first chunk. Later ones are sized to fill most of a buffer, in multiples of this if they can.
const FIRST_CHUNK: u64 = 64;

pub(crate) struct Schedule {
    pub start: u64,
    pub cycles: u64,
    pub warmup: u64,
    pub threads: usize,
    /// The most rows in a chunk.
    pub chunk: u64,
    /// Whether the one cycle holds many rows. Every thread then walks all the loops, and writes only its own chunks.
    pub traverses: bool,
    pub control: Arc<RunControl>,
}

pub(crate) enum Stop {
    Io(io::Error),
    Failed(Diagnostic),
}

pub(crate) fn run(source: &KeySource, schedule: &Schedule, out: &mut dyn Write) -> Result<Report, Stop> {
    let mut walker = source.walker();
    if schedule.warmup > 0 {
        let control = Arc::new(schedule.control.aside());
        write_all(
            source,
            &mut walker,
            &Schedule { cycles: schedule.warmup, threads: 1, control, ..*schedule },
            &mut io::sink(),
        )?;
    }
    let (outcome, wall) = timed(|| write_all(source, &mut walker, schedule, out));
    outcome.map(|(rows, busy)| Report { rows, wall, busy })
}

/// Gives the rows, and each thread's busy time.
fn write_all(
    source: &KeySource,
    walker: &mut Walker<'_>,
    schedule: &Schedule,
    out: &mut dyn Write,
) -> Result<(u64, Vec<Duration>), Stop> {
    let queue = &Queue::new(schedule.threads);
    let other = |thread| move || Hand::new(queue, schedule, thread, None).work(&mut source.walker());
    let (rows, busy, outcome) = super::pool::work(queue, (1..schedule.threads).map(other), |start_others| {
        let mut hand = Hand { start_others: Some(start_others), ..Hand::new(queue, schedule, 0, Some(out)) };
        let own = hand.work(walker);
        hand.write_due(false);
        (own, hand.outcome.unwrap_or(Ok(())))
    });
    let rows = if schedule.traverses { rows.into_iter().max().unwrap_or(0) } else { rows.into_iter().sum() };
    outcome.map(|()| (rows - queue.unwritten_rows(), busy))
}

/// One thread's part in a run, and its engine's sink.
struct Hand<'a> {
    queue: &'a Queue,
    schedule: &'a Schedule,
    thread: usize,
    /// The output, for the thread that writes, and how the run ended once that is known.
    out: Option<&'a mut dyn Write>,
    outcome: Option<Result<(), Stop>>,
    /// Called after the first chunk, so that a short run starts no thread.
    start_others: Option<&'a mut dyn FnMut()>,
    claim: Claim,
    /// The bytes of the present chunk so far.
    bytes: usize,
    waited: Duration,
    /// How many rows this thread has written. In a traversal: how many have begun on any, how many of those are
    /// headings, and the last heading.
    rows: u64,
    headings: u64,
    heading: Option<u32>,
    /// Whether the last row to begin is not whole yet.
    is_in_row: bool,
    /// Whether the error on its way up only tells that the control has ended the run.
    is_cut: bool,
}

impl<'a> Hand<'a> {
    fn new(queue: &'a Queue, schedule: &'a Schedule, thread: usize, out: Option<&'a mut dyn Write>) -> Hand<'a> {
        let (outcome, start_others, claim, waited) = Default::default();
        Hand {
            queue,
            schedule,
            thread,
            out,
            outcome,
            start_others,
            claim,
            bytes: 0,
            waited,
            rows: 0,
            headings: 0,
            heading: None,
            is_in_row: false,
            is_cut: false,
        }
    }

    /// Renders chunks until there are none or the run is over.
    fn work(&mut self, walker: &mut Walker<'_>) -> Tally {
        let (_, spent) = timed(|| {
            self.claim_next();
            let outcome = if self.schedule.traverses { self.traverse(walker) } else { self.write_cycles(walker) };
            self.deliver(walker.worker.buffer(), Some(End::OfRun(if self.is_cut { Ok(()) } else { outcome })));
        });
        (self.rows - self.headings, spent.saturating_sub(self.waited))
    }

    fn traverse(&mut self, walker: &mut Walker<'_>) -> Result<()> {
        walker.worker.write(Keys::Cycles { first: self.schedule.start, count: 1 }, self).map_err(
            |Failure { cause, .. }| {
                cause.when(format_args!("after {} rows", self.rows - self.headings - u64::from(self.is_in_row)))
            },
        )
    }

    fn write_cycles(&mut self, walker: &mut Walker<'_>) -> Result<()> {
        loop {
            let (cycles, first) = (self.claim.rows.clone(), self.schedule.start.wrapping_add(self.claim.rows.start));
            let (count, control) = (cycles.end - cycles.start, &*self.schedule.control);
            match walker.walk(first, count, control, &mut |worker, keys| self.write_rows(worker, keys)) {
                Err(_) if control.is_over() => return self.cut(),
                done => control.advance(done?, 0),
            }
            if cycles.is_empty() || cycles.end == self.schedule.cycles {
                return Ok(());
            }
            self.next_chunk(walker.worker.buffer())?;
        }
    }

    fn write_rows(&mut self, worker: &mut dyn RowWriter, keys: Keys<'_>) -> Result<(), Failure> {
        if self.schedule.control.is_stopped() {
            return self.cut().map_err(|cause| Failure { row: 0, cause });
        }
        let mut done = 0;
        while done < keys.rows() {
            let due = self.admit(worker.buffer(), keys.rows() - done).map_err(|cause| Failure { row: done, cause })?;
            let written = worker.write(keys.part(done..done + due), self);
            written.map_err(|failure| Failure { row: done + failure.row, ..failure })?;
            (done, self.rows) = (done + due, self.rows + due);
            self.schedule.control.advance(0, due);
            self.queue.count(&self.claim, due);
        }
        Ok(())
    }

    /// How many of the next `wanted` rows are due. A paced run, which has one thread, flushes and waits until one is.
    #[inline]
    fn admit(&mut self, buffer: &mut Buffer, wanted: u64) -> Result<u64> {
        let control = &*self.schedule.control;
        let Some(pace) = &control.pace else { return Ok(wanted) };
        if let due @ 1.. = pace.take(wanted) {
            return Ok(due);
        }
        self.drain(buffer)?;
        self.outcome = self.out.as_mut().and_then(|out| out.flush().err()).map(|error| Err(Stop::Io(error)));
        let (goes_on, waited) = timed(|| self.outcome.is_none() && pace.wait(control));
        self.waited += waited;
        if goes_on { Ok(pace.take(wanted)) } else { self.cut() }
    }

    fn cut<T>(&mut self) -> Result<T> {
        self.is_cut = true;
        bail!("the run has ended")
    }

    /// Once the control has ended the run every claim is empty, so no row is left out before one that is written.
    fn claim_next(&mut self) {
        let &Schedule { cycles, threads, chunk, traverses, .. } = self.schedule;
        let last = self.claim.rows.end - self.claim.rows.start;
        let filling = last * (BUFFER_BYTES - BUFFER_BYTES / 16) as u64
            / (std::mem::take(&mut self.bytes) as u64).max(last).max(1);
        let size = if last == 0 { FIRST_CHUNK } else { filling.clamp(1, 8 * last) };
        let size = if size > FIRST_CHUNK { size - size % FIRST_CHUNK } else { size }.min(chunk);
        // Towards the end chunks get smaller, so that the threads finish together.
        let share = |left: u64| size.min((left / threads as u64).max(FIRST_CHUNK)).min(left);
        self.claim = self.queue.claim(self.thread, |start| match traverses {
            _ if self.schedule.control.is_over() => 0,
            true => size,
            false => share(cycles - start),
        });
    }

    fn deliver(&mut self, buffer: &mut Buffer, end: Option<End>) {
        let mut text = std::mem::take(&mut buffer.text);
        text.truncate(buffer.row);
        buffer.clear();
        self.bytes += text.len();
        if self.outcome.is_none() {
            self.queue.deliver(&self.claim, text, end);
        }
    }

    fn next_chunk(&mut self, buffer: &mut Buffer) -> Result<()> {
        self.deliver(buffer, Some(End::OfChunk));
        let renewed = self.renew(buffer);
        // Even a thread that is about to stop needs a chunk to say so in.
        self.claim_next();
        if let Some(start) = self.start_others.take().filter(|_| renewed.is_ok()) {
            start();
        }
        renewed
    }

    /// Gives the buffer new memory, once the queue has room for what will be written to it.
    fn renew(&mut self, buffer: &mut Buffer) -> Result<()> {
        let (text, waited) = timed(|| match self.out {
            Some(_) => self.write_due(true).then(|| self.queue.spare_buffer(self.thread)),
            None => self.queue.await_buffer(self.thread, &self.claim),
        });
        self.waited += waited;
        let Some(text) = text else { bail!("the run has ended") };
        buffer.text = text;
        Ok(())
    }

    /// Writes buffers until the run ends or, if this thread `has_work`, until it may go on with that. Tells which.
    fn write_due(&mut self, has_work: bool) -> bool {
        while let (None, Some(out)) = (&self.outcome, &mut self.out) {
            match self.queue.next_due(has_work.then_some(&self.claim)) {
                Due::Work => return true,
                Due::Finish(outcome) => self.outcome = Some(outcome.map_err(Stop::Failed)),
                Due::Page(..) if self.schedule.control.is_aborted() => self.outcome = Some(Ok(())),
                Due::Page(buffer, thread) => {
                    self.outcome = out.write_all(buffer.as_bytes()).err().map(|error| Err(Stop::Io(error)));
                    self.queue.give_back(buffer, thread);
                }
            }
        }
        false
    }
}

impl RowSink for Hand<'_> {
    fn drain(&mut self, buffer: &mut Buffer) -> Result<()> {
        self.deliver(buffer, None);
        self.renew(buffer)
    }

    fn claim(&mut self, buffer: &mut Buffer, heading: Option<u32>) -> Result<bool> {
        if heading.is_some() && std::mem::replace(&mut self.heading, heading) == heading {
            return Ok(false);
        }
        if self.schedule.control.is_stopped() {
            return self.cut();
        }
        if heading.is_none() {
            self.admit(buffer, 1)?;
        }
        if self.rows == self.claim.rows.end {
            self.schedule.control.advance(0, self.claim.rows.end - self.claim.rows.start);
            self.next_chunk(buffer)?;
            if self.claim.rows.is_empty() {
                return self.cut();
            }
        } else if buffer.row >= BUFFER_BYTES {
            self.drain(buffer)?;
        }
        self.rows += 1;
        self.headings += u64::from(heading.is_some());
        self.is_in_row = self.rows > self.claim.rows.start;
        Ok(self.is_in_row)
    }

    fn end_row(&mut self, buffer: &mut Buffer) -> Result<()> {
        buffer.check_size()?;
        buffer.end_row();
        self.is_in_row = false;
        Ok(())
    }
}
