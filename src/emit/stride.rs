//! Cutting a batch of rows into short stretches of time, so that a run of slow rows soon notices that it is to stop.

use std::time::{Duration, Instant};

const FACTOR: u64 = 8;
const MOST_ROWS: u64 = 4096;
/// A stretch that takes less than the first grows, and one that takes more than the second shrinks.
const SHORT: Duration = Duration::from_millis(5);
const LONG: Duration = Duration::from_millis(100);

/// How many rows to compute at a time. No output may depend on it.
pub(super) struct Stride {
    rows: u64,
}

impl Stride {
    pub fn new() -> Stride {
        Stride { rows: 1 }
    }

    /// Has `work` compute some of the `wanted` rows, and tells it how many.
    pub fn step<T>(&mut self, wanted: u64, work: impl FnOnce(u64) -> T) -> T {
        let started = Instant::now();
        let outcome = work(wanted.min(self.rows));
        let spent = started.elapsed();
        if spent < SHORT && wanted >= self.rows {
            self.rows = (self.rows * FACTOR).min(MOST_ROWS);
        } else if spent > LONG {
            self.rows = self.rows.div_ceil(FACTOR);
        }
        outcome
    }
}
