//! The operators that are calls rather than primitives.

use super::prelude::*;

impl Build<'_> {
    /// `**`
    pub fn power(&self, x: Wire, y: Wire) -> Wire {
        self.call(func!(Traits::empty(), (x: f64, y: f64) -> f64 { libm::pow(x, y) }), &[x, y])
    }

    /// `%` on floats, which gives 0 for a zero divisor.
    pub fn float_remainder(&self, x: Wire, y: Wire) -> Wire {
        self.call(
            func!(Traits::empty(), (x: f64, y: f64) -> f64 { if y == 0.0 { 0.0 } else { libm::fmod(x, y) } }),
            &[x, y],
        )
    }

    /// The i64 −1, 0 or 1, as the bytes of `x` come before, with or after those of `y`.
    pub fn compare_text(&self, x: Wire, y: Wire) -> Wire {
        self.call(func!(Traits::empty(), (x: &str, y: &str) -> i64 { x.cmp(y) as i64 }), &[x, y])
    }
}
