//! The special functions behind the measures.

use libm::{erfc, exp, lgamma, log, log1p};
use std::f64::consts::{SQRT_2, TAU};

/// More than any series needs for the shapes that are allowed.
const MAX_TERMS: u32 = 1_000_000;

/// Abramowitz and Stegun 26.2.23.
pub(crate) fn normal_quantile(p: f64) -> f64 {
    if p <= 0.0 {
        return f64::NEG_INFINITY;
    }
    if p >= 1.0 {
        return f64::INFINITY;
    }
    let t = (-2.0 * log(if p < 0.5 { p } else { 1.0 - p })).sqrt();
    let y = t
        - (2.515517 + 0.802853 * t + 0.010328 * t * t) / (1.0 + 1.432788 * t + 0.189269 * t * t + 0.001308 * t * t * t);
    if p < 0.5 { -y } else { y }
}

pub(super) fn normal_cdf(x: f64) -> f64 {
    0.5 * erfc(-x / SQRT_2)
}

/// The regularised lower incomplete gamma function, for `x ≥ 0`.
pub(super) fn incomplete_gamma(shape: f64, x: f64) -> f64 {
    if x == f64::INFINITY {
        return 1.0;
    }
    let scale = exp(log_density(shape, x));
    if x >= shape + 1.0 {
        return 1.0 - scale / continued_fraction(x + 1.0 - shape, |n| (n * (shape - n), x + 2.0 * n + 1.0 - shape));
    }
    let (mut term, mut sum) = (1.0, 1.0);
    for n in 1..MAX_TERMS {
        term *= x / (shape + f64::from(n));
        if sum + term == sum {
            break;
        }
        sum += term;
    }
    scale / shape * sum
}

/// The regularised incomplete beta function, for `0 < x < 1`.
pub(super) fn incomplete_beta(a: f64, b: f64, x: f64) -> f64 {
    let total = a + b;
    let scale = exp(log_density(a, x * total) + log_density(b, (1.0 - x) * total) - log_density(total, total));
    let tail = |a: f64, b: f64, x: f64| {
        let term = |n: f64| {
            let m = (n / 2.0).floor();
            let factor = if n == 2.0 * m { m * (b - m) } else { -(a + m) * (total + m) };
            (factor * x / ((a + (n - 1.0)) * (a + n)), 1.0)
        };
        scale / a / continued_fraction(1.0, term)
    };
    if x < (a + 1.0) / (total + 2.0) { tail(a, b, x) } else { 1.0 - tail(b, a, 1.0 - x) }
}

/// `ln(x^a e^−x / Γ(a))`. For a large `a` the three terms nearly cancel, so Stirling's series takes the difference.
pub(crate) fn log_density(a: f64, x: f64) -> f64 {
    if a < 50.0 {
        return a * log(x) - x - lgamma(a);
    }
    let (excess, square) = ((x - a) / a, a * a);
    let correction = (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * square)) / square) / a;
    a * (log1p(excess) - excess) + 0.5 * log(a / TAU) - correction
}

/// `first + a_1 / (b_1 + a_2 / (b_2 + …))` by Lentz's method, where `term(n)` is `(a_n, b_n)`.
fn continued_fraction(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let nonzero = |x: f64| if x.abs() < 1e-300 { 1e-300 } else { x };
    let (mut value, mut c, mut d) = (first, first, 0.0);
    // Terms may be tiny and large by turns, so one step that changes nothing does not show the end.
    let mut was_still = false;
    for n in 1..MAX_TERMS {
        let (a, b) = term(n.into());
        (c, d) = (nonzero(b + a / c), 1.0 / nonzero(b + a * d));
        value *= c * d;
        let is_still = (c * d - 1.0).abs() <= 2.0 * f64::EPSILON || value.is_nan();
        if std::mem::replace(&mut was_still, is_still) && is_still {
            break;
        }
    }
    value
}
