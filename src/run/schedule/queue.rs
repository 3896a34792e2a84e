//! The queue that puts the chunks of all threads back in order, and bounds the bytes that wait in it.

use crate::diagnostics::Result;
use parking_lot::{Condvar, Mutex};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::io;
use std::ops::Range;

/// What a delivery counts for beyond its bytes, or there could be no end to empty ones.
const OVERHEAD_BYTES: usize = 8 << 10;

pub(super) struct Queue<C> {
    state: Mutex<Backlog<C>>,
    /// Wakes the thread that stores, and the others.
    for_leader: Condvar,
    for_workers: Condvar,
    credit: usize,
}

struct Backlog<C> {
    /// The units that were claimed and are not all stored, and the number of the first.
    units: VecDeque<Unit<C>>,
    first: usize,
    unclaimed_place: u64,
    bytes: usize,
    /// For each thread, its chunks that were stored. They are likely still in its cache.
    spare: Vec<Vec<C>>,
    is_closed: bool,
}

struct Unit<C> {
    thread: usize,
    /// Most units have so few that they need no allocation.
    deliveries: SmallVec<[Delivery<C>; 2]>,
    end: Option<End>,
}

/// What an encoder made of some rows, which may be nothing yet.
pub(super) struct Delivery<C> {
    pub chunk: io::Result<Option<C>>,
    pub rows: u64,
    pub bytes: usize,
}

pub(super) enum End {
    Unit,
    /// No later unit is stored.
    Run(Result<()>),
}

/// A unit that one thread must produce.
pub(super) struct Claim {
    unit: usize,
    pub places: Range<u64>,
}

/// What the calling thread is to do next.
pub(super) enum Due<C> {
    /// Store this, which that thread made, and then `release` it.
    Store(Delivery<C>, usize),
    /// Nothing is ready, and it may go on with its own rows.
    Work,
    Finish(Result<()>),
}

impl<C> Queue<C> {
    /// For units from `first_place` on, with `credit` bytes for each thread.
    pub fn new(threads: usize, first_place: u64, credit: usize) -> Queue<C> {
        let spare = (0..threads).map(|_| Vec::new()).collect();
        let state = Backlog {
            units: VecDeque::new(),
            first: 0,
            unclaimed_place: first_place,
            bytes: 0,
            spare,
            is_closed: false,
        };
        Queue {
            state: Mutex::new(state),
            for_leader: Condvar::new(),
            for_workers: Condvar::new(),
            credit: threads * credit,
        }
    }

    /// Claims the next places: as many as `size` says, given the first.
    pub fn claim(&self, thread: usize, size: impl FnOnce(u64) -> u64) -> Claim {
        let state = &mut *self.state.lock();
        state.units.push_back(Unit { thread, deliveries: SmallVec::new(), end: None });
        let start = state.unclaimed_place;
        state.unclaimed_place += size(start);
        Claim { unit: state.first + state.units.len() - 1, places: start..state.unclaimed_place }
    }

    /// Adds to a claimed unit, and perhaps ends that.
    pub fn deliver(&self, claim: &Claim, delivery: Delivery<C>, end: Option<End>) {
        let state = &mut *self.state.lock();
        state.bytes += delivery.bytes + OVERHEAD_BYTES;
        let unit = &mut state.units[claim.unit - state.first];
        unit.deliveries.push(delivery);
        unit.end = end;
        if claim.unit == state.first {
            self.for_leader.notify_one();
        }
    }

    /// Whether a thread may make another chunk. One that everything waits for always may.
    fn has_room(&self, state: &Backlog<C>, claim: &Claim) -> bool {
        let is_starved = |unit: &Unit<C>| unit.deliveries.is_empty() && unit.end.is_none();
        state.bytes <= self.credit || claim.unit == state.first && state.units.front().is_some_and(is_starved)
    }

    /// Waits until a thread may make another chunk. Gives false if the run is over.
    pub fn await_room(&self, claim: &Claim) -> bool {
        let mut state = self.state.lock();
        self.for_workers.wait_while(&mut state, |state| !state.is_closed && !self.has_room(state, claim));
        !state.is_closed
    }

    pub fn spare_chunk(&self, thread: usize) -> Option<C> {
        self.state.lock().spare[thread].pop()
    }

    /// Waits until the calling thread has something to do. With a claim, it also produces rows.
    pub fn next_due(&self, claim: Option<&Claim>) -> Due<C> {
        let mut state = self.state.lock();
        loop {
            if let Some(unit) = state.units.front_mut() {
                if !unit.deliveries.is_empty() {
                    return Due::Store(unit.deliveries.remove(0), unit.thread);
                }
                match unit.end.take() {
                    Some(End::Run(outcome)) => return Due::Finish(outcome),
                    Some(End::Unit) => {
                        state.units.pop_front();
                        state.first += 1;
                        continue;
                    }
                    None => {}
                }
            }
            self.for_workers.notify_all();
            if claim.is_some_and(|claim| self.has_room(&state, claim)) {
                return Due::Work;
            }
            // Only a panic closes the queue this early, and joining that thread reports it.
            if state.is_closed {
                return Due::Finish(Ok(()));
            }
            self.for_leader.wait(&mut state);
        }
    }

    /// Notes that a delivery of so many bytes was stored, and keeps its chunk for its thread if that is worth it.
    pub fn release(&self, bytes: usize, thread: usize, chunk: Option<C>, is_reusable: fn(&C, usize) -> bool) {
        let mut state = self.state.lock();
        let spare = &mut state.spare[thread];
        spare.extend(chunk.filter(|chunk| is_reusable(chunk, spare.len())));
        state.bytes -= bytes + OVERHEAD_BYTES;
        // Waking a thread is costly, so each time it is given room for several chunks.
        if state.bytes <= self.credit / 2 {
            self.for_workers.notify_all();
        }
    }

    /// Tells every thread to stop.
    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.for_workers.notify_all();
        self.for_leader.notify_all();
    }
}
