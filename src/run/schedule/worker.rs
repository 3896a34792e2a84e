//! One thread's part in a run.

use super::encoder::ChunkEncoder;
use super::queue::{Claim, Delivery, Due, End, Queue};
use crate::diagnostics::{Result, bail};
use crate::encode::Buffer;
use crate::ir::{BUFFER_BYTES, RowSink};
use crate::run::control::RunControl;
use crate::run::keys::{RowConsumer, RowCursor};
use crate::run::pace::{SHORTEST_WAIT, sleep_until};
use crate::run::report::{Stop, timed};
use std::io;
use std::ops::Range;
use std::time::Duration;

/// The size of a thread's first unit. Later ones fill most of a buffer, in multiples of this if they can.
const FIRST_UNIT: u64 = 64;

/// Stores the next chunk.
pub(crate) type ChunkOutput<'a, C> = &'a mut dyn FnMut(&mut C) -> io::Result<()>;

/// What the threads share.
pub(super) struct Workload<'a, C> {
    pub queue: Queue<C>,
    /// The place after the last.
    pub end: u64,
    pub threads: usize,
    pub most_cycles: u64,
    pub control: &'a RunControl,
}

/// Encodes units of rows on one thread, and queues their chunks for writing.
pub(super) struct Worker<'a, E: ChunkEncoder> {
    work: &'a Workload<'a, E::Chunk>,
    thread: usize,
    encoder: E,
    /// Only the calling thread has it.
    leader: Option<Leader<'a, E::Chunk>>,
    claim: Option<Claim>,
    /// The rows that were written since the last delivery, and the bytes that the present unit has delivered.
    rows: u64,
    unit_bytes: u64,
    waited: Duration,
}

/// The further duties of the calling thread: it starts the others, and stores the chunks of all.
struct Leader<'a, C> {
    start_others: Option<&'a mut dyn FnMut()>,
    output: ChunkOutput<'a, C>,
    stored_rows: u64,
    /// How the run ended, once that is known.
    outcome: Option<Result<(), Stop>>,
}

impl<'a, E: ChunkEncoder> Worker<'a, E> {
    pub fn new(work: &'a Workload<'a, E::Chunk>, thread: usize, encoder: E) -> Self {
        Worker { work, thread, encoder, leader: None, claim: None, rows: 0, unit_bytes: 0, waited: Duration::ZERO }
    }

    /// Encodes units until there are none or the run is over. Gives the time in which it was not waiting.
    pub fn work(&mut self, cursor: &mut dyn RowCursor) -> Duration {
        let control = self.work.control;
        let ((), spent) = timed(|| {
            self.encoder.prepare(cursor.buffer(), None);
            let outcome = cursor.run(self, control);
            // An error is also how a run that was ended leaves the engine.
            self.deliver(
                cursor.buffer(),
                Some(End::Run(outcome.or_else(|error| control.is_over().then_some(()).ok_or(error)))),
            );
        });
        spent.saturating_sub(self.waited)
    }

    /// Does the same on the calling thread, and then stores the rest. Also gives the number of rows that were stored.
    pub fn lead(
        mut self,
        cursor: &mut dyn RowCursor,
        output: ChunkOutput<'a, E::Chunk>,
        start_others: &'a mut dyn FnMut(),
    ) -> (Duration, Result<u64, Stop>) {
        self.leader = Some(Leader { start_others: Some(start_others), output, stored_rows: 0, outcome: None });
        let busy = self.work(cursor);
        self.store_due(false);
        let Leader { stored_rows, outcome, .. } = self.leader.expect("it was set above");
        (busy, outcome.unwrap_or(Ok(())).map(|()| stored_rows))
    }

    fn claim(&self) -> &Claim {
        self.claim.as_ref().expect("a cursor asks for a unit first")
    }

    /// Once the run is over every claim is empty, so no row is left out before one that is written.
    fn claim_next(&mut self) {
        let &Workload { end, threads, most_cycles, control, .. } = self.work;
        let last = self.claim.as_ref().map_or(0, |claim| claim.places.end - claim.places.start);
        let bytes = std::mem::take(&mut self.unit_bytes);
        let size = |left: u64| match self.encoder.fixed_unit() {
            Some(size) => size,
            // Towards the end units get smaller, so that the threads finish together.
            None => adapted_size(last, bytes).min(most_cycles).min((left / threads as u64).max(FIRST_UNIT)),
        };
        let share = |start: u64| if control.is_over() { 0 } else { size(end - start).min(end - start) };
        self.claim = Some(self.work.queue.claim(self.thread, share));
    }

    /// Queues the whole rows of the buffer, and perhaps ends the unit.
    fn deliver(&mut self, buffer: &mut Buffer, end: Option<End>) {
        let chunk = self.encoder.take(buffer, end.is_some());
        let bytes = chunk.iter().flatten().map(E::bytes).sum();
        let rows = std::mem::take(&mut self.rows);
        self.unit_bytes += bytes as u64;
        self.work.control.advance(0, rows);
        if self.leader.as_ref().is_none_or(|leader| leader.outcome.is_none()) {
            self.work.queue.deliver(self.claim(), Delivery { chunk, rows, bytes }, end);
        }
    }

    /// Waits until the queue has room for more, and makes the buffer ready. Fails if the run is over.
    fn resume(&mut self, buffer: &mut Buffer) -> Result<()> {
        let (goes_on, waited) = timed(|| match self.leader {
            Some(_) => self.store_due(true),
            None => self.work.queue.await_room(self.claim()),
        });
        self.waited += waited;
        if !goes_on {
            bail!("the run has ended");
        }
        self.encoder.prepare(buffer, self.work.queue.spare_chunk(self.thread));
        Ok(())
    }

    /// Stores chunks until the run ends or, if this thread `has_work`, until it may go on with that. Tells which.
    fn store_due(&mut self, has_work: bool) -> bool {
        let Workload { queue, control, .. } = self.work;
        while let Some(leader @ Leader { outcome: None, .. }) = &mut self.leader {
            match queue.next_due(self.claim.as_ref().filter(|_| has_work)) {
                Due::Work => return true,
                Due::Finish(outcome) => leader.outcome = Some(outcome.map_err(Stop::Failed)),
                Due::Store(..) if control.is_aborted() => leader.outcome = Some(Ok(())),
                Due::Store(Delivery { chunk, rows, bytes }, thread) => {
                    let stored =
                        chunk.and_then(|mut chunk| chunk.iter_mut().try_for_each(&mut *leader.output).map(|()| chunk));
                    leader.stored_rows += rows;
                    match stored {
                        Ok(chunk) => queue.release(bytes, thread, chunk, E::is_reusable),
                        Err(error) => leader.outcome = Some(Err(Stop::Io(error))),
                    }
                }
            }
        }
        false
    }
}

/// The size of the next unit, after one of `last` places that came to so many bytes.
fn adapted_size(last: u64, bytes: u64) -> u64 {
    if last == 0 {
        return FIRST_UNIT;
    }
    let filling = last * (BUFFER_BYTES - BUFFER_BYTES / 16) as u64 / bytes.max(last);
    let size = filling.clamp(1, 8 * last);
    if size > FIRST_UNIT { size - size % FIRST_UNIT } else { size }
}

impl<E: ChunkEncoder> RowConsumer for Worker<'_, E> {
    fn next_unit(&mut self, buffer: &mut Buffer) -> Result<Range<u64>> {
        let mut resumed = Ok(());
        let is_first = self.claim.is_none();
        if let Some(Claim { places, .. }) = &self.claim {
            if places.end == self.work.end {
                return Ok(0..0);
            }
            self.deliver(buffer, Some(End::Unit));
            resumed = self.resume(buffer);
        }
        // Even a thread that is about to stop needs a unit to say so in.
        self.claim_next();
        resumed?;
        // A first unit that adapts is short, and a run that it completes starts no thread.
        if !is_first || self.encoder.fixed_unit().is_some() {
            self.leader.iter_mut().filter_map(|leader| leader.start_others.take()).for_each(|start| start());
        }
        Ok(self.claim().places.clone())
    }

    #[inline]
    fn admit(&mut self, buffer: &mut Buffer, wanted: u64) -> Result<u64> {
        let control = self.work.control;
        control.check_goes_on()?;
        let wanted = wanted.min(self.encoder.room());
        let Some(pace) = &control.pace else { return Ok(wanted) };
        if let due @ 1.. = pace.take(wanted) {
            return Ok(due);
        }
        if self.encoder.is_live() {
            self.drain(buffer)?;
        }
        let (goes_on, waited) = timed(|| pace.wait(|| control.running_time()));
        self.waited += waited;
        if goes_on { Ok(pace.take(wanted.min(self.encoder.room()))) } else { bail!("the run has ended") }
    }

    fn await_time(&mut self, buffer: &mut Buffer, seconds: f64) -> Result<f64> {
        let control = self.work.control;
        let now = control.elapsed().as_secs_f64();
        if now >= seconds {
            return Ok(now);
        }
        if self.encoder.is_live() {
            self.drain(buffer)?;
        }
        let (now, waited) = timed(|| sleep_until(seconds.max(now + SHORTEST_WAIT), || control.running_time()));
        self.waited += waited;
        now.map_or_else(|| bail!("the run has ended"), Ok)
    }

    fn wrote(&mut self, buffer: &mut Buffer, rows: u64) -> Result<()> {
        self.rows += rows;
        if self.encoder.note_rows(buffer, rows) { self.drain(buffer) } else { Ok(()) }
    }
}

impl<E: ChunkEncoder> RowSink for Worker<'_, E> {
    #[cold]
    fn drain(&mut self, buffer: &mut Buffer) -> Result<()> {
        self.deliver(buffer, None);
        self.resume(buffer)
    }

    fn end_row(&mut self, buffer: &mut Buffer) -> Result<()> {
        buffer.check_size()?;
        buffer.end_row();
        if self.encoder.note_row_end(buffer) { self.drain(buffer) } else { Ok(()) }
    }
}
