//! Exact samplers.
//!
//! Each checks its parameters in a separate step, so that the check folds away for constants. The sampling functions
//! fail only for bounds that leave no values, and end, without a panic, for any bits.

mod checks;
mod cut;
mod cut_poisson;
mod permutation;
mod poisson;
mod quantiles;
#[cfg(test)]
mod tests;
mod uniform;
mod ziggurat;
mod zipf;

use crate::comprehension::GOLDEN_GAMMA;
use crate::ir::Working;
use crate::library::prelude::*;
pub(crate) use checks::Rule;
use checks::{check_count, check_overflow, checked};
use cut::{Distribution, is_bounded};
pub(crate) use permutation::place;
use poisson::Poisson;
use quantiles::{EXPONENTIAL_BOUND, NORMAL_BOUND, standard_exponential, standard_normal};
use uniform::STEP;

/// A little below the logarithm of the largest f64.
const LARGEST_EXPONENT: f64 = 709.0;
/// Changes no value below `n`, but tells the optimiser its range.
fn known_below(b: &Build<'_>, value: Wire, n: Wire) -> Wire {
    b.min(value, b.sub(n, 1))
}

/// `⌈fraction × n⌉`, for the fraction as it was written: in floats, `0.07 × 100` is just above 7.
fn share(b: &Build<'_>, n: Wire, fraction: Wire) -> Wire {
    let whole = b.float(n);
    let ceiling = b.ceil(b.float_mul(fraction, whole));
    let fewer = b.float_sub(ceiling, 1.0);
    let count = b.select_float(b.float_eq(b.float_div(fewer, whole), fraction), fewer, ceiling);
    b.select(b.float_eq(fraction, 1.0), n, b.min(b.saturate(count), n))
}

/// The `extreme` that `check_overflow` is to judge. Below a `max`, nothing overflows.
fn unless_capped(b: &Build<'_>, max: Wire, extreme: Wire) -> Wire {
    b.select_float(b.float_le(max, f64::MAX), 0.0, extreme)
}

nodes! {
    #![family("Samplers", yields_to_modules)]
    #![topic(Draws, 2)]

    /// A float from a bell curve around `mean`, with the standard deviation `sd`. As in every sampler, `r` is random
    /// bits, usually `draw()`. It fails unless `sd ≥ 0` and `|mean| + 9.2 × sd` is finite.
    ///
    /// Here and in `lognormal`, `exponential`, `pareto` and `poisson`, `min` and `max`
    /// [cut the distribution](draws.md#bounds): it keeps its shape between them, and nothing piles up at either. It
    /// fails if they are reversed or leave no values.
    ///
    /// The value is `mean + sd × z`, where `z` is the standard normal quantile of `(r + ½) / 2^64` by Wichura's AS 241,
    /// good to 1e-12. No table cuts the tails: `z` reaches ±9.15.
    #[example("normal(hash(cycle), 100, 15)")]
    fn normal(r: u64, mean: f64, sd: f64, min: f64 = f64::NEG_INFINITY, max: f64 = f64::INFINITY) using b -> f64 {
        let extreme = b.float_add(b.abs(mean), b.float_mul(sd, NORMAL_BOUND));
        let checks = [
            Rule::Finite.check(b, "mean", mean),
            Rule::NotNegative.check(b, "sd", sd),
            check_overflow(b, extreme, f64::MAX, &[("mean", mean), ("sd", sd)], "bring them closer to 0"),
        ];
        checked(b, checks, match is_bounded(b, min, max) {
            true => cut::sampled(b, Distribution::Normal, r, [mean, sd, min, max]),
            false => b.float_add(mean, b.float_mul(standard_normal(b, r), sd)),
        })
    }

    /// A positive float with a long tail, such as a size or a latency. It is `exp(normal(r, mu, sigma))`, so `mu` and
    /// `sigma` describe the logarithm, and the median is `exp(mu)`. It fails unless both are finite, `sigma ≥ 0`, and
    /// without a `max`, `mu + 9.2 × sigma ≤ 709`, beyond which values could overflow. `min` and `max` bound the value,
    /// not its logarithm.
    #[example("lognormal(hash(cycle), 3, 0.5)")]
    #[rules(NEVER_NEGATIVE)]
    fn lognormal(r: u64, mu: f64, sigma: f64, min: f64 = f64::NEG_INFINITY, max: f64 = f64::INFINITY) using b -> f64 {
        let logarithm = |z| b.float_add(mu, b.float_mul(z, sigma));
        let advice = "these are the mean and deviation of the logarithm, so for a median of m, let `mu` be ln(m)";
        let extreme = unless_capped(b, max, logarithm(b.constant(NORMAL_BOUND)));
        let checks = [
            Rule::Finite.check(b, "mu", mu),
            Rule::NotNegative.check(b, "sigma", sigma),
            check_overflow(b, extreme, LARGEST_EXPONENT, &[("mu", mu), ("sigma", sigma)], advice),
        ];
        checked(b, checks, match is_bounded(b, min, max) {
            true => cut::sampled(b, Distribution::Lognormal, r, [mu, sigma, min, max]),
            false => b.exp(logarithm(standard_normal(b, r))),
        })
    }

    /// A waiting time whose mean is `1 / rate`. It is `−ln(1 − u) / rate` with `u = (r + ½) / 2^64`, good to 1e-12. It
    /// fails unless `rate` is finite and above 0, and `45.1 / rate`, which no value exceeds, is finite.
    #[example("exponential(hash(cycle), 0.5)")]
    #[rules(NEVER_NEGATIVE)]
    fn exponential(r: u64, rate: f64, min: f64 = f64::NEG_INFINITY, max: f64 = f64::INFINITY) using b -> f64 {
        let mean = b.float_div(1.0, rate);
        let checks = [
            Rule::Positive.check(b, "rate", rate),
            check_overflow(b, b.float_mul(mean, EXPONENTIAL_BOUND), f64::MAX, &[("rate", rate)], "raise `rate`"),
        ];
        checked(b, checks, match is_bounded(b, min, max) {
            true => cut::sampled(b, Distribution::Exponential, r, [rate, rate, min, max]),
            false => b.float_mul(standard_exponential(b, r), mean),
        })
    }

    /// A float of at least `scale` with a very long tail, such as an income. It is
    /// `scale × exp(exponential(r, shape))`, which is above `x` with the probability `(scale / x)^shape`. It fails
    /// unless both are finite and above 0, and `scale × exp(45.1 / shape)`, which no value exceeds, is finite. That
    /// takes a `shape` of about 0.064 or more, or a `max`.
    #[example("pareto(hash(cycle), 10, 1.16)")]
    #[rules(NEVER_NEGATIVE)]
    fn pareto(r: u64, scale: f64, shape: f64, min: f64 = f64::NEG_INFINITY, max: f64 = f64::INFINITY) using b -> f64 {
        let exponent = |exponential| b.float_mul(exponential, b.float_div(1.0, shape));
        let value = |exponent| b.float_mul(scale, b.exp(exponent));
        let largest = exponent(b.constant(EXPONENTIAL_BOUND));
        let extreme = b.select_float(b.float_le(largest, LARGEST_EXPONENT), value(largest), f64::INFINITY);
        let extreme = unless_capped(b, max, extreme);
        let checks = [
            Rule::Positive.check(b, "scale", scale),
            Rule::Positive.check(b, "shape", shape),
            check_overflow(b, extreme, f64::MAX, &[("scale", scale), ("shape", shape)], "raise `shape`"),
        ];
        checked(b, checks, match is_bounded(b, min, max) {
            true => cut::sampled(b, Distribution::Pareto, r, [scale, shape, min, max]),
            false => value(exponent(standard_exponential(b, r))),
        })
    }

    /// A count of independent events, `mean` of them on average. It fails unless `mean` is from 0 to 1e19. `min` and
    /// `max` can both occur.
    ///
    /// Below a mean of 32 it inverts the distribution function. From there on it uses Hörmann's transformed rejection
    /// (PTRS) on `r`, `hash(r)`, `hash(hash(r))`, …, so its time does not grow with the mean.
    #[example("poisson(hash(cycle), 4)")]
    fn poisson(r: u64, mean: f64, min: u64 = 0, max: u64 = u64::MAX) using b -> u64 {
        let sample = func!((r: u64, mean: f64) into poisson -> Working<Poisson, u64> {
            poisson.with_mean(mean).sample(r)
        });
        let is_open = b.known(min) == Some(0u64.into()) && b.known(max) == Some(u64::MAX.into());
        let count = if is_open { b.call(sample, &[r, mean]) } else { cut_poisson::sampled(b, r, mean, min, max) };
        b.after(Rule::PoissonMean.check(b, "mean", mean), count)
    }

    /// A key from 0 to `n − 1`, of which a few are popular and most are rare. Key `k` has the weight `1 / (k + 1)^s`: 0
    /// is the commonest, and `s = 0` is uniform. `permute(zipf(r, n, s), n)` scatters the common keys. It fails unless
    /// `n ≥ 1`, and `s` is finite and at least 0.
    ///
    /// It uses Hörmann and Derflinger's rejection-inversion on `r`, `hash(r)`, `hash(hash(r))`, …, so neither time nor
    /// memory grows with `n`, and large keys are not rounded to floats.
    #[example("zipf(hash(cycle), 1000000, 0.99)")]
    fn zipf(r: u64, n: u64, s: f64) using b -> u64 {
        let checks = [check_count(b, n), Rule::NotNegative.check(b, "s", s)];
        checked(b, checks, known_below(b, zipf::sampled(b, r, n, s), n))
    }

    /// A key from 0 to `n − 1`, where a `fraction` of the keys gets a share `p` of the rows. If `r < p × 2^64` it is
    /// one of the first `fraction × n`, rounded up, and else one of the rest. `hash(r)` chooses evenly within the
    /// group. If one group is empty, the other gets every row. It fails unless `n ≥ 1`, and `fraction` and `p` are from
    /// 0 to 1.
    #[example("hotspot(hash(cycle), 1000, 0.1, 0.8)")]
    fn hotspot(r: u64, n: u64, fraction: f64, p: f64) using b -> u64 {
        let hot = share(b, n, fraction);
        let is_always_hot = b.or(b.eq(hot, n), b.and(b.float_eq(p, 1.0), b.ne(hot, 0)));
        let threshold = b.select(hot, b.saturate(b.float_div(p, STEP)), 0);
        let is_hot = b.or(b.lt(r, threshold), is_always_hot);
        let key = b.add(b.select(is_hot, 0, hot), b.mul_high(b.hash(r), b.select(is_hot, hot, b.sub(n, hot))));
        let checks = [check_count(b, n), Rule::Fraction.check(b, "fraction", fraction), Rule::Fraction.check(b, "p", p)];
        checked(b, checks, known_below(b, key, n))
    }

    /// Each number from 0 to `n − 1` once, in a random order. It gives place `i` of the permutation, in constant
    /// memory. The seed, `n`, `key` and the call's label choose the permutation, so two calls differ as two `draw()`s
    /// do. Where `i` varies only with a child's `index` or a projection's element, the key is the parent or the row
    /// unless it is given. It fails unless `i < n`.
    #[example("permute(cycle, 1000)")]
    #[rules(PERMUTES)]
    fn permute(i: u64, n: u64, key: u64 = 0) using b -> u64
    where setup { let stream = setup.key(&setup.label.clone()); }
    {
        let refuse = func!((i: u64, n: u64) -> Result<u64> {
            bail!("`i` must be below `n`, which is {n}, but is {i}")
        });
        let value = b.call(permutation::place_func(), &[i, n, b.hash(b.add(b.xor(n, stream), b.mul(key, GOLDEN_GAMMA)))]);
        b.after(b.require(b.lt(i, n), refuse, &[i, n]), known_below(b, value, n))
    }
}
