//! The queue that puts chunks of rows back in order, and bounds the bytes that wait in it.

use crate::diagnostics::Result;
use crate::ir::BUFFER_BYTES;
use parking_lot::{Condvar, Mutex};
use smallvec::SmallVec;
use std::collections::VecDeque;

/// A buffer: text, or the rows of a binary format.
pub(crate) trait Parcel {
    /// How many bytes may wait for the writer, for each thread.
    const CREDIT_BYTES: usize;

    fn empty() -> Self;

    /// What it counts against the credit. Even an empty one counts, or there could be no end to them.
    fn cost(&self) -> usize;
}

impl Parcel for String {
    const CREDIT_BYTES: usize = 4 * BUFFER_BYTES;

    fn empty() -> String {
        String::new()
    }

    fn cost(&self) -> usize {
        self.len() + BUFFER_BYTES / 16
    }
}

pub(crate) struct Queue<P = String> {
    state: Mutex<State<P>>,
    /// Wakes the thread that writes, and the others.
    for_writer: Condvar,
    for_workers: Condvar,
    credit: usize,
}

struct State<P> {
    /// The chunks that were claimed and are not all written, and the number of the first.
    chunks: VecDeque<Chunk<P>>,
    first: usize,
    unclaimed_row: u64,
    bytes: usize,
    /// For each thread, its buffers that were written. They are likely still in its cache.
    spare: Vec<Vec<P>>,
    is_closed: bool,
}

struct Chunk<P> {
    thread: usize,
    /// Most chunks have so few that they need no allocation.
    buffers: SmallVec<[P; 2]>,
    end: Option<End>,
    rows: u64,
}

pub(crate) enum End {
    OfChunk,
    OfRun(Result<()>),
}

/// A thread's right and duty to produce some rows.
#[derive(Clone, Default)]
pub(crate) struct Claim {
    chunk: usize,
    pub rows: std::ops::Range<u64>,
}

/// What the writer is to do next.
pub(crate) enum Due<P> {
    /// Write this buffer, and then give it back for that thread.
    Page(P, usize),
    /// Nothing is ready, and it may go on with its own rows.
    Work,
    Finish(Result<()>),
}

impl<P: Parcel> Queue<P> {
    pub fn new(threads: usize) -> Queue<P> {
        let (chunks, spare) = (VecDeque::new(), (0..threads).map(|_| Vec::new()).collect());
        let state = Mutex::new(State { chunks, first: 0, unclaimed_row: 0, bytes: 0, spare, is_closed: false });
        Queue { state, for_writer: Condvar::new(), for_workers: Condvar::new(), credit: threads * P::CREDIT_BYTES }
    }

    /// Claims the next rows: as many as `size` says, given the number of the first.
    pub fn claim(&self, thread: usize, size: impl FnOnce(u64) -> u64) -> Claim {
        let state = &mut *self.state.lock();
        state.chunks.push_back(Chunk { thread, buffers: SmallVec::new(), end: None, rows: 0 });
        let start = state.unclaimed_row;
        state.unclaimed_row = start.saturating_add(size(start));
        Claim { chunk: state.first + state.chunks.len() - 1, rows: start..state.unclaimed_row }
    }

    /// Adds a buffer to a claimed chunk, and perhaps ends that.
    pub fn deliver(&self, claim: &Claim, buffer: P, end: Option<End>) {
        let state = &mut *self.state.lock();
        state.bytes += buffer.cost();
        let chunk = &mut state.chunks[claim.chunk - state.first];
        chunk.buffers.push(buffer);
        chunk.end = end;
        if claim.chunk == state.first {
            self.for_writer.notify_one();
        }
    }

    /// Notes rows that were made for a claimed chunk.
    pub fn count(&self, claim: &Claim, rows: u64) {
        let state = &mut *self.state.lock();
        if let Some(chunk) = claim.chunk.checked_sub(state.first).and_then(|place| state.chunks.get_mut(place)) {
            chunk.rows += rows;
        }
    }

    /// Once the run is over: the counted rows that came after the chunk that ended it, and so were never written.
    pub fn unwritten_rows(&self) -> u64 {
        self.state.lock().chunks.iter().skip(1).map(|chunk| chunk.rows).sum()
    }

    /// Whether a thread that has delivered a buffer may fill another. One that the writer waits for always may.
    fn may_go_on(&self, state: &State<P>, claim: &Claim) -> bool {
        state.bytes <= self.credit || claim.chunk == state.first && state.chunks.front().is_some_and(Chunk::is_starved)
    }

    /// Waits until a thread may go on, and gives it an empty buffer; or nothing, if the run is over.
    pub fn await_buffer(&self, thread: usize, claim: &Claim) -> Option<P> {
        let mut state = self.state.lock();
        self.for_workers.wait_while(&mut state, |state| !state.is_closed && !self.may_go_on(state, claim));
        (!state.is_closed).then(|| state.spare[thread].pop().unwrap_or_else(P::empty))
    }

    /// Waits until the writer has something to do. With a claim, it also produces rows.
    pub fn next_due(&self, claim: Option<&Claim>) -> Due<P> {
        let mut state = self.state.lock();
        loop {
            match state
                .chunks
                .front_mut()
                .map(|chunk| ((!chunk.buffers.is_empty()).then(|| chunk.buffers.remove(0)), chunk))
            {
                Some((Some(buffer), chunk)) => return Due::Page(buffer, chunk.thread),
                Some((None, chunk)) if chunk.end.is_some() => {
                    if let Some(End::OfRun(outcome)) = chunk.end.take() {
                        return Due::Finish(outcome);
                    }
                    state.chunks.pop_front();
                    state.first += 1;
                }
                _ => {
                    self.for_workers.notify_all();
                    if claim.is_some_and(|claim| self.may_go_on(&state, claim)) {
                        return Due::Work;
                    }
                    // Only a panic closes the queue under the writer, and joining that thread reports it.
                    if state.is_closed {
                        return Due::Finish(Ok(()));
                    }
                    self.for_writer.wait(&mut state);
                }
            }
        }
    }

    /// Notes that a buffer of this cost was written.
    pub fn release(&self, cost: usize) {
        let mut state = self.state.lock();
        state.bytes -= cost;
        // Waking a thread is costly, so each time it is given several buffers to fill.
        if state.bytes <= self.credit / 2 {
            self.for_workers.notify_all();
        }
    }

    /// Tells every thread to stop.
    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.for_workers.notify_all();
        self.for_writer.notify_all();
    }
}

impl Queue<String> {
    pub fn give_back(&self, mut buffer: String, thread: usize) {
        let (cost, mut state) = (buffer.cost(), self.state.lock());
        // Only one buffer that grew for a long row is kept.
        if state.spare[thread].is_empty() || buffer.capacity() <= 4 * BUFFER_BYTES {
            buffer.clear();
            state.spare[thread].push(buffer);
        }
        drop(state);
        self.release(cost);
    }

    /// An empty buffer for the writer's own rows.
    pub fn spare_buffer(&self, thread: usize) -> String {
        self.state.lock().spare[thread].pop().unwrap_or_default()
    }
}

impl<P> Chunk<P> {
    fn is_starved(&self) -> bool {
        self.buffers.is_empty() && self.end.is_none()
    }
}
