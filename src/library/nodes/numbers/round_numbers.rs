//! Round numbers on four scales.

use crate::library::nodes::random::Rule;
use crate::library::prelude::*;
use std::sync::LazyLock;

/// 1, 2, 3, 5, 8 and so on, up to the first sum that is infinite.
static FIBONACCI: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let pairs =
        std::iter::successors(Some((1.0f64, 2.0)), |&(term, next)| term.is_finite().then_some((next, term + next)));
    pairs.map(|(term, _)| term).collect()
});

/// By repeated squaring in a fixed order, which `powi` does not promise.
fn integer_power(base: f64, exponent: i32) -> f64 {
    let (mut product, mut square, mut bits) = (1.0, base, exponent.unsigned_abs());
    while bits != 0 {
        if bits & 1 == 1 {
            product *= square;
        }
        (square, bits) = (square * square, bits >> 1);
    }
    if exponent < 0 { 1.0 / product } else { product }
}

/// The power of `base` at or below `x`. Rounding may have put the logarithm on the wrong side of an integer.
fn power_below(x: f64, base: f64, logarithm: f64) -> f64 {
    let exponent = logarithm.floor() as i32;
    match integer_power(base, exponent) {
        power if power > x => integer_power(base, exponent - 1),
        power if power * base <= x => integer_power(base, exponent + 1),
        power => power,
    }
}

/// The points of a scale at or below, and at or above, a number.
struct Neighbours {
    down: f64,
    up: f64,
}

impl Neighbours {
    fn powers(x: f64, base: f64, logarithm: f64) -> Neighbours {
        let down = power_below(x, base, logarithm);
        Neighbours { down, up: if down == x { x } else { down * base } }
    }

    fn base10(x: f64) -> Neighbours {
        Neighbours::powers(x, 10.0, libm::log10(x))
    }

    fn binomial(x: f64) -> Neighbours {
        Neighbours::powers(x, 2.0, libm::log2(x))
    }

    fn fibonacci(x: f64) -> Neighbours {
        let (below, rest) = FIBONACCI.split_at(FIBONACCI.partition_point(|&term| term < x));
        let up = rest[0];
        Neighbours { down: if up == x { x } else { below.last().copied().unwrap_or(0.0) }, up }
    }

    fn nearest(self, x: f64) -> f64 {
        if (self.up - x).abs() < (x - self.down).abs() { self.up } else { self.down }
    }
}

/// `x` rounded on a scale of powers, which never reaches 0.
fn to_power(x: f64, round: impl Fn(f64) -> f64) -> Result<f64> {
    Rule::Positive.kept("x", x).map(round)
}

/// `x` rounded on a scale that starts at 0.
fn from_zero(x: f64, round: impl Fn(f64) -> f64) -> Result<f64> {
    Ok(if Rule::NotNegative.kept("x", x)? == 0.0 { 0.0 } else { round(x) })
}

fn one_digit(x: f64, round: impl Fn(f64) -> f64) -> Result<f64> {
    from_zero(x, |x| {
        let unit = Neighbours::base10(x).down;
        round(x / unit) * unit
    })
}

nodes! {
    #![family("Round numbers")]
    #![topic(Math, 3)]

    /// The power of ten at or below `x`. It fails unless `x` is finite and above 0.
    #[example("floor_base10(cycle * 70.0 + 5.0)")]
    fn floor_base10(x: f64) -> Result<f64> { to_power(x, |x| Neighbours::base10(x).down) }

    /// The power of ten at or above `x`. It fails unless `x` is finite and above 0.
    #[example("ceiling_base10(cycle * 70.0 + 5.0)")]
    fn ceiling_base10(x: f64) -> Result<f64> { to_power(x, |x| Neighbours::base10(x).up) }

    /// The nearest power of ten, the lower on a tie. It fails unless `x` is finite and above 0.
    #[example("closest_base10(cycle * 40.0 + 5.0)")]
    fn closest_base10(x: f64) -> Result<f64> { to_power(x, |x| Neighbours::base10(x).nearest(x)) }

    /// `x` rounded down to one significant digit. It is `floor(x / B) × B` with `B = floor_base10(x)`. It fails unless
    /// `x` is finite and at least 0.
    #[example("floor_decade(cycle * 67.0)")]
    fn floor_decade(x: f64) -> Result<f64> { one_digit(x, f64::floor) }

    /// `x` rounded up to one significant digit. It is `ceil(x / B) × B` with `B = floor_base10(x)`. It fails unless `x`
    /// is finite and at least 0.
    #[example("ceiling_decade(cycle * 67.0)")]
    fn ceiling_decade(x: f64) -> Result<f64> { one_digit(x, f64::ceil) }

    /// `x` rounded to one significant digit. It is `round(x / B) × B` with `B = floor_base10(x)`. It fails unless `x`
    /// is finite and at least 0.
    #[example("closest_decade(cycle * 67.0)")]
    fn closest_decade(x: f64) -> Result<f64> { one_digit(x, f64::round) }

    /// The power of two at or below `x`. It fails unless `x` is finite and above 0.
    #[example("floor_binomial(cycle * 50.0 + 5.0)")]
    fn floor_binomial(x: f64) -> Result<f64> { to_power(x, |x| Neighbours::binomial(x).down) }

    /// The power of two at or above `x`. It fails unless `x` is finite and above 0.
    #[example("ceiling_binomial(cycle * 50.0 + 5.0)")]
    fn ceiling_binomial(x: f64) -> Result<f64> { to_power(x, |x| Neighbours::binomial(x).up) }

    /// The nearest power of two, the lower on a tie. It fails unless `x` is finite and above 0.
    #[example("closest_binomial(cycle * 50.0 + 5.0)")]
    fn closest_binomial(x: f64) -> Result<f64> { to_power(x, |x| Neighbours::binomial(x).nearest(x)) }

    /// The last of 0, 1, 2, 3, 5, 8, … that is at or below `x`. It fails unless `x` is finite and at least 0.
    #[example("floor_fibonacci(cycle * 50.0)")]
    fn floor_fibonacci(x: f64) -> Result<f64> { from_zero(x, |x| Neighbours::fibonacci(x).down) }

    /// The first of 0, 1, 2, 3, 5, 8, … that is at or above `x`. It fails unless `x` is finite and at least 0.
    #[example("ceiling_fibonacci(cycle * 50.0)")]
    fn ceiling_fibonacci(x: f64) -> Result<f64> { from_zero(x, |x| Neighbours::fibonacci(x).up) }

    /// The nearest of 0, 1, 2, 3, 5, 8, …, the lower on a tie. It fails unless `x` is finite and at least 0.
    #[example("closest_fibonacci(cycle * 50.0)")]
    fn closest_fibonacci(x: f64) -> Result<f64> { from_zero(x, |x| Neighbours::fibonacci(x).nearest(x)) }
}
