//! The checks behind look-ups and sums.

use super::integers::Arithmetic;
use crate::library::prelude::*;

impl Build<'_> {
    /// A wire for `after`, which fails unless a table of `count` rows has row `number`.
    pub fn require_row(&self, number: Wire, count: Wire) -> Wire {
        let refuse = func!((number: u64, count: u64) -> Result<bool> {
            bail!("there is no row {number} among {count}, which are numbered from 0")
        });
        self.require(self.lt(number, count), refuse, &[number, count])
    }

    /// The sum of two numbers or durations of one type, which fails rather than wraps.
    pub fn checked_sum(&self, x: Wire, y: Wire) -> Wire {
        match self.type_of(x) {
            Type::F64 => self.float_add(x, y),
            Type::Decimal { .. } => self.decimal_sum(x, y, false),
            Type::Duration { .. } => self.duration_sum(x, y, false),
            _ => self.exact(Arithmetic::Add, x, y),
        }
    }
}
