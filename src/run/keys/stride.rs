//! Cutting a batch of rows into short stretches of time, so that a run of slow rows soon notices that it is to stop.

use crate::engines::{Failure, Keys};
use std::time::{Duration, Instant};

const FACTOR: u64 = 8;
const MOST_ROWS: u64 = 4096;
/// A stretch that takes less than the first grows, and one that takes more than the second shrinks.
const SHORT: Duration = Duration::from_millis(5);
const LONG: Duration = Duration::from_millis(100);

/// How many rows to compute at a time. No output may depend on it.
pub(crate) struct Stride {
    rows: u64,
}

impl Stride {
    pub fn new() -> Stride {
        Stride { rows: 1 }
    }

    /// Has `work` compute the rows, a part at a time.
    pub fn each_part(
        &mut self,
        keys: Keys<'_>,
        mut work: impl FnMut(Keys<'_>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut done = 0;
        while done < keys.rows() {
            let (started, rows) = (Instant::now(), self.rows.min(keys.rows() - done));
            work(keys.part(done..done + rows)).map_err(|failure| Failure { row: done + failure.row, ..failure })?;
            done += rows;
            match started.elapsed() {
                spent if spent < SHORT && rows == self.rows => self.rows = (rows * FACTOR).min(MOST_ROWS),
                spent if spent > LONG => self.rows = rows.div_ceil(FACTOR),
                _ => {}
            }
        }
        Ok(())
    }
}
