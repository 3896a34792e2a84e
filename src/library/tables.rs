//! The checks behind look-ups and sums.

use super::prelude::*;

impl Build<'_> {
    /// A wire for `after`, which fails unless a table of `count` rows has row `number`.
    pub fn require_row(&self, number: Wire, count: Wire) -> Wire {
        let refuse = func!(Traits::empty(), (number: u64, count: u64) -> Result<bool> {
            bail!("there is no row {number} among {count}, which are numbered from 0")
        });
        self.require(self.lt(number, count), refuse, &[number, count])
    }

    /// The sum of two numbers of one type, which fails rather than wraps.
    pub fn checked_sum(&self, x: Wire, y: Wire) -> Wire {
        let ty = self.type_of(x);
        let sum = match ty {
            Type::F64 => return self.float_add(x, y),
            Type::Decimal { .. } => return self.decimal_sum(x, y, false),
            _ => self.retype(self.add(x, y), ty),
        };
        let fits =
            if ty == Type::U64 { self.le(x, sum) } else { self.eq(self.signed_lt(sum, x), self.signed_lt(y, 0)) };
        let refuse = func!(Traits::empty(), (x: View, y: View) -> Result<bool> {
            bail!("{} + {} does not fit the type {ty}", x.shown(), y.shown())
        });
        self.after(self.require(fits, refuse, &[x, y]), sum)
    }
}
