//! Math on f64. Transcendental functions come from `libm`, whose bits are the same on every platform.

use crate::ir::Working;
use crate::library::nodes::random::Rule;
use crate::library::operators::canonical;
use crate::library::prelude::*;

/// `x` rounded to a multiple of `step`.
fn to_multiple(b: &Build<'_>, x: Wire, step: Wire, round: impl Fn(Wire) -> Wire) -> Wire {
    let multiple = b.float_mul(round(b.float_div(x, step)), step);
    b.after(x, b.after(Rule::Positive.check(b, "step", step), multiple))
}

/// The width of a range, unless it is unfit to divide by.
fn width(min: f64, max: f64) -> Result<f64> {
    if !(max - min).is_normal() {
        bail!("no number has a place in the range from {min:?} to {max:?}"; help "make its ends differ, and keep both finite");
    }
    Ok(max - min)
}

fn median(samples: &[f64], ordered: &mut Vec<f64>) -> Result<f64> {
    if samples.is_empty() {
        bail!("an empty vector has no median"; help "pass at least one sample");
    }
    ordered.clear();
    // The sign of a NaN would decide at which end it goes.
    ordered.extend(samples.iter().copied().map(canonical));
    let (below, &mut upper, _) = ordered.select_nth_unstable_by(samples.len() / 2, f64::total_cmp);
    match below.iter().copied().max_by(f64::total_cmp) {
        Some(lower) if samples.len().is_multiple_of(2) => Ok(0.5 * (lower + upper)),
        _ => Ok(upper),
    }
}

fn deviation(samples: &[f64]) -> f64 {
    let count = samples.len() as f64;
    let mean = samples.iter().sum::<f64>() / count;
    (samples.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>() / count).sqrt()
}

nodes! {
    #![family("Math")]
    #![topic(Math, 1)]

    /// The sum of two floats.
    ///
    /// Prefer the operator `+`.
    #[example("f64_add(cycle, 0.5)")]
    fn f64_add(x: f64, y: f64) using b -> f64 { b.float_add(x, y) }

    /// The difference of two floats.
    ///
    /// Prefer the operator `-`.
    #[example("f64_sub(cycle, 0.5)")]
    fn f64_sub(x: f64, y: f64) using b -> f64 { b.float_sub(x, y) }

    /// The product of two floats.
    ///
    /// Prefer the operator `*`.
    #[example("f64_mul(cycle, 0.5)")]
    fn f64_mul(x: f64, y: f64) using b -> f64 { b.float_mul(x, y) }

    /// The quotient of two floats. It fails when `y` is zero.
    ///
    /// Prefer the operator `/`.
    #[example("f64_div(3.0, cycle + 1)")]
    fn f64_div(x: f64, y: f64) using b -> f64 { b.float_quotient(x, y) }

    /// The remainder, which has the sign of `x`. It fails when `y` is zero.
    ///
    /// Prefer the operator `%`.
    #[example("f64_mod(3.5, cycle + 1)")]
    fn f64_mod(x: f64, y: f64) using b -> f64 { b.float_remainder(x, y) }

    /// `x` without its sign.
    ///
    /// Prefer [`abs`](#abs), which takes any number.
    #[example("abs_f64(cycle - 1.5)")]
    #[rules(NEVER_NEGATIVE)]
    fn abs_f64(x: f64) using b -> f64 { b.abs(x) }

    /// The square root; NaN below zero.
    #[example("sqrt(cycle)")]
    #[rules(MONOTONE)]
    fn sqrt(x: f64) using b -> f64 { b.sqrt(x) }

    /// The natural logarithm; `-inf` at zero, and NaN below it.
    #[example("ln(cycle + 1)")]
    fn ln(x: f64) -> f64 { libm::log(x) }

    /// e to the power `x`.
    #[example("exp(cycle)")]
    #[rules(NEVER_NEGATIVE)]
    fn exp(x: f64) -> f64 { libm::exp(x) }

    /// `base` to the power `exponent`, as in C.
    #[example("pow(2.0, cycle)")]
    fn pow(base: f64, exponent: f64) using b -> f64 { b.power(base, exponent) }

    /// The sine of `x` radians.
    #[example("sin(cycle)")]
    fn sin(x: f64) -> f64 { libm::sin(x) }

    /// The cosine of `x` radians.
    #[example("cos(cycle)")]
    fn cos(x: f64) -> f64 { libm::cos(x) }

    /// The tangent of `x` radians.
    #[example("tan(cycle)")]
    fn tan(x: f64) -> f64 { libm::tan(x) }

    /// The arc sine in radians; NaN outside [−1, 1].
    #[example("asin(cycle * 0.5)")]
    fn asin(x: f64) -> f64 { libm::asin(x) }

    /// The arc cosine in radians; NaN outside [−1, 1].
    #[example("acos(cycle * 0.5)")]
    fn acos(x: f64) -> f64 { libm::acos(x) }

    /// The arc tangent in radians.
    #[example("atan(cycle)")]
    fn atan(x: f64) -> f64 { libm::atan(x) }

    /// The angle of the point `(x, y)` in radians, from −π to π.
    #[example("atan2(cycle, 1.0)")]
    fn atan2(y: f64, x: f64) -> f64 { libm::atan2(y, x) }

    /// The point that lies a share `t` of the way from `min` to `max`. It is `min + t × (max − min)`, unclamped.
    #[example("lerp(cycle * 0.25, 10, 20)")]
    fn lerp(t: f64, const min: f64 = 0.0, const max: f64 = 1.0) using b -> f64 { b.lerp(t, min, max) }

    /// Random bits as a float between `min` and `max`. It is `min + unit_interval(r) × (max − min)`, and does not hash.
    ///
    /// Prefer [`between`](#between), with float bounds.
    #[example("scale_range(hash(cycle), 10, 20)")]
    fn scale_range(r: u64, const min: f64 = 0.0, const max: f64 = 1.0) using b -> f64 { b.lerp(b.unit(r), min, max) }

    /// How far `x` lies on the way from `min` to `max`, from 0 to 1. It is
    /// `clamp_f64((x − min) × (1 / (max − min)), 0, 1)`. `min = max` is refused.
    #[example("inv_lerp(cycle, 0, 4)")]
    fn inv_lerp(x: f64, const min: f64 = 0.0, const max: f64 = 1.0) using b -> f64 {
        b.clamp_float(b.float_mul(b.float_sub(x, min), 1.0 / width(min, max)?), 0.0, 1.0)
    }

    /// `x` carried from one range to another. It is
    /// `out_min + ((x − in_min) / (in_max − in_min)) × (out_max − out_min)`, unclamped. `in_min = in_max` is refused.
    #[example("remap(cycle * 50.0, 0, 100, 32, 212)")]
    fn remap(x: f64, const in_min: f64 = 0.0, const in_max: f64 = 1.0, const out_min: f64 = 0.0, const out_max: f64 = 1.0)
    using b -> f64 {
        b.lerp(b.float_div(b.float_sub(x, in_min), width(in_min, in_max)?), out_min, out_max)
    }

    /// `x` rounded to the nearest multiple of `step`: `round(x / step) × step`. Halves go away from zero. A step of 0
    /// is refused.
    #[example("quantize(cycle * 0.4, 0.25)")]
    fn quantize(x: f64, const step: f64 = 1.0) using b -> f64 {
        Rule::Positive.kept("step", step.abs())?;
        b.float_mul(b.round(b.float_div(x, step)), step)
    }

    /// `x` rounded down to a multiple of `step`: `floor(x / step) × step`. It fails unless `step` is positive and
    /// finite.
    #[example("round_floor(cycle * 7.0, 5.0)")]
    fn round_floor(x: f64, step: f64) using b -> f64 { to_multiple(b, x, step, |steps| b.floor(steps)) }

    /// `x` rounded up to a multiple of `step`: `ceil(x / step) × step`. It fails unless `step` is positive and finite.
    #[example("round_ceiling(cycle * 7.0, 5.0)")]
    fn round_ceiling(x: f64, step: f64) using b -> f64 { to_multiple(b, x, step, |steps| b.ceil(steps)) }

    /// `x` rounded to the nearest multiple of `step`: `round(x / step) × step`, with halves away from zero. It fails
    /// unless `step` is positive and finite.
    #[example("round_nearest(cycle * 7.0, 5.0)")]
    fn round_nearest(x: f64, step: f64) using b -> f64 { to_multiple(b, x, step, |steps| b.round(steps)) }

    /// The median of some samples, and whether they have settled. There are two outputs, `(median: f64, stable: u64)`.
    /// The median of an even count is `0.5 × (lower + upper)`, and NaN sorts last. `stable` is 1 when `samples` has at
    /// least `min_samples` elements and their population standard deviation is at most `margin × max(|median|, 1)`,
    /// else 0. An empty vector is not stable, and its median fails.
    #[example(r#"is_stable(str_to_vec_f64("[10, 1{cycle}, 13]"), 0.2, 3)"#)]
    #[outputs(median, stable)]
    fn is_stable(samples: &[f64], const margin: f64 = 0.05, const min_samples: u64 = 8) using b -> Several {
        let middle = func!(Flags::COSTLY, (samples: &[f64]) into ordered -> Working<Vec<f64>, Result<f64>> { median(samples, ordered) });
        let stable = func!(Flags::COSTLY, (samples: &[f64], median: f64) -> u64 {
            (deviation(samples) <= margin * median.abs().max(1.0)).into()
        });
        let suffice = func!((samples: &[f64]) -> bool { samples.len() as u64 >= min_samples.max(1) });
        let median = b.call(middle, &[samples]);
        let stable = b.branch(b.call(suffice, &[samples]), b.call(stable, &[samples, median]), 0);
        vec![median, b.unless_none(&[samples], stable)]
    }
}
