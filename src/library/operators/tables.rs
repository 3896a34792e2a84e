//! What look-ups, sums and carried columns need beyond primitives.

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

    /// The number of a text among some that it is one of.
    pub fn position_among(&self, texts: indexmap::IndexSet<Value>, text: Wire) -> Wire {
        let position =
            func!((text: View) -> u64 { texts.iter().position(|own| own.view() == text).unwrap_or(0) as u64 });
        self.call(position, &[text])
    }

    /// Roughly the bytes that a value takes.
    pub fn size_of(&self, value: Wire) -> Wire {
        self.call(func!((value: View) -> u64 { value.size() as u64 }), &[value])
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
