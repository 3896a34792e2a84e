//! Cutting the cycles of a run into parts, for `--parts` and `--shard`.

use crate::diagnostics::{Result, bail};
use std::ops::Range;

/// So that the names of the files, with their five digits, sort in the order of the rows.
const MAX_PARTS: u64 = 100_000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Parts {
    pub count: u64,
    /// The one part that is wanted, in a shard.
    pub only: Option<u64>,
}

impl Parts {
    pub const WHOLE: Parts = Parts { count: 1, only: None };

    /// The parts that are wanted.
    pub fn numbers(self) -> Range<u64> {
        self.only.map_or(0..self.count, |only| only..only + 1)
    }

    /// Which of so many cycles a part has.
    pub fn share(self, part: u64, cycles: u64) -> Range<u64> {
        let edge = |part: u64| (u128::from(part) * u128::from(cycles) / u128::from(self.count)) as u64;
        edge(part)..edge(part + 1)
    }

    pub fn check(self) -> Result<()> {
        match self {
            Parts { count: 0, .. } => bail!("the rows cannot be cut into 0 parts"),
            Parts { count, only: Some(only) } if only >= count => {
                bail!("there is no shard {only} of {count}: they are numbered from 0 to {}", count - 1)
            }
            Parts { count, only: None } if count > MAX_PARTS => bail!("{count} parts are more than {MAX_PARTS}"),
            _ => Ok(()),
        }
    }
}
