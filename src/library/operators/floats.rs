//! The operators on floats and text that are more than a primitive.

use super::integers::division_by_zero;
use crate::library::prelude::*;

impl Build<'_> {
    /// `**`
    pub fn power(&self, x: Wire, y: Wire) -> Wire {
        self.call(func!((x: f64, y: f64) -> f64 { libm::pow(x, y) }), &[x, y])
    }

    /// `/` on floats.
    pub fn float_quotient(&self, x: Wire, y: Wire) -> Wire {
        self.unless_zero(x, y, self.float_div(x, y))
    }

    /// `%` on floats.
    pub fn float_remainder(&self, x: Wire, y: Wire) -> Wire {
        let remainder = func!((x: f64, y: f64) -> f64 { libm::fmod(x, y) });
        self.unless_zero(x, y, self.call(remainder, &[x, y]))
    }

    /// The result of dividing `x` by `y`, or a failure if `y` is zero.
    fn unless_zero(&self, x: Wire, y: Wire, result: Wire) -> Wire {
        if self.known(y).and_then(|y| y.as_ref().as_f64()).is_some_and(|y| y != 0.0) {
            return result;
        }
        let refuse = func!((x: View, _y: View) -> Result<bool> { Err(division_by_zero(x.shown())) });
        self.after(x, self.after(self.require(self.float_ne(y, 0.0), refuse, &[x, y]), result))
    }

    /// The i64 −1, 0 or 1, as the bytes of `x` come before, with or after those of `y`.
    pub fn compare_text(&self, x: Wire, y: Wire) -> Wire {
        self.call(func!((x: &str, y: &str) -> i64 { x.cmp(y) as i64 }), &[x, y])
    }
}
