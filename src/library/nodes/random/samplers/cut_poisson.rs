//! The Poisson distribution between bounds, by rejection under a hat that is fitted to them.
//!
//! The logarithm of its probabilities is concave. So they lie under a flat top around the likeliest count that is
//! allowed, with a geometric slope on either side, and about two in three tries are kept wherever the bounds lie.

use super::cut::{Decay, no_values, open_unit, reversed};
use super::uniform::{HashChain, MOST_TRIES, scaled};
use crate::ir::Working;
use crate::library::prelude::*;
use libm::{exp, lgamma, log, log1p};

/// Up to this far from the mode, a product of ratios is quicker than logarithms.
const NEAR: u64 = 16;
/// A gentler slope is still a hat, and this one keeps the arithmetic finite.
const STEEPEST: f64 = 50.0;

/// The counts past one end of the flat top.
#[derive(Default)]
struct Slope {
    count: u64,
    /// The weight of the first, and the logarithm of the fall from each to the next.
    height: f64,
    rate: f64,
    decay: Decay,
    area: f64,
}

struct CutPoisson {
    mean: f64,
    mode: u64,
    /// The first and last count of the flat top.
    first: u64,
    last: u64,
    below: Slope,
    above: Slope,
}

/// `ln Γ(x)` less Stirling's formula for it.
fn stirling_error(x: f64) -> f64 {
    if x < 16.0 {
        return lgamma(x) - ((x - 0.5) * log(x) - x + 0.5 * log(std::f64::consts::TAU));
    }
    (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * x * x)) / (x * x)) / x
}

impl CutPoisson {
    fn new(mean: f64, min: u64, max: u64) -> Result<CutPoisson> {
        if min > max {
            return Err(reversed(min, max));
        } else if mean == 0.0 && min > 0 {
            return Err(no_values(format!("at least {min}"), "with a `mean` of 0, all are 0".to_owned()));
        }
        let mode = (mean as u64).clamp(min, max);
        let fall_below = |count: u64| log(mean / count as f64).min(STEEPEST);
        let fall_above = |count: u64| log((count as f64 + 1.0) / mean).min(STEEPEST);
        // The top ends about where the weights have fallen by a factor of e, by their slope or by their curve.
        let reach = |fall: f64| (1.0 / fall.abs()).min((mode as f64).sqrt()) as u64;
        let first = mode - reach(fall_below(mode)).min(mode - min);
        let last = mode + reach(fall_above(mode)).min(max - mode);
        let mut poisson = CutPoisson { mean, mode, first, last, below: Slope::default(), above: Slope::default() };
        if first > min {
            poisson.below = Slope::new(first - min, poisson.weight(first - 1), fall_below(first - 1));
        }
        if last < max {
            poisson.above = Slope::new(max - last, poisson.weight(last + 1), fall_above(last + 1));
        }
        Ok(poisson)
    }

    /// The probability of a count over that of the mode, without forming either, since both may be too small for a float.
    fn weight(&self, count: u64) -> f64 {
        let (mean, mode) = (self.mean, self.mode);
        match count.abs_diff(mode) {
            ..=NEAR if count >= mode => (mode..count).map(|before| mean / (before as f64 + 1.0)).product(),
            ..=NEAR => (count..mode).map(|before| (before as f64 + 1.0) / mean).product(),
            distance => {
                let (from, to) = (mode as f64 + 1.0, count as f64 + 1.0);
                let steps = if count < mode { -(distance as f64) } else { distance as f64 };
                let growth = (to - 0.5) * log1p(steps / from) - steps + stirling_error(to) - stirling_error(from);
                exp(steps * log(mean / from) - growth)
            }
        }
    }

    fn sample(&self, r: u64) -> u64 {
        let (mut draws, top) = (HashChain(r), self.last - self.first + 1);
        let area = self.below.area + self.above.area + top as f64;
        for _ in 0..MOST_TRIES {
            let (part, bits) = (open_unit(draws.bits()) * area, draws.bits());
            let (count, hat) = if part < self.below.area {
                let (steps, hat) = self.below.sample(bits);
                (self.first - steps, hat)
            } else if part < self.below.area + self.above.area {
                let (steps, hat) = self.above.sample(bits);
                (self.last + steps, hat)
            } else {
                (self.first + scaled(bits, top), 1.0)
            };
            if open_unit(draws.bits()) * hat <= self.weight(count) {
                return count;
            }
        }
        self.mode
    }
}

impl Slope {
    fn new(count: u64, height: f64, rate: f64) -> Slope {
        let decay = Decay::new(rate, count as f64);
        Slope { count, height, rate, decay, area: height * decay.share / -libm::expm1(-rate) }
    }

    /// How far past the top a count is, and the hat's height there.
    fn sample(&self, bits: u64) -> (u64, f64) {
        let steps = (self.decay.quantile(open_unit(bits)) as u64).min(self.count - 1);
        (steps + 1, self.height * exp(-self.rate * steps as f64))
    }
}

pub(super) fn sampled(b: &Build<'_>, r: Wire, mean: Wire, min: Wire, max: Wire) -> Wire {
    type Latest = Option<([u64; 3], CutPoisson)>;
    let sample = func!((r: u64, mean: f64, min: u64, max: u64) into latest -> Working<Latest, Result<u64>> {
        let given = [mean.to_bits(), min, max];
        match latest {
            Some((known, poisson)) if *known == given => Ok(poisson.sample(r)),
            // `abs` makes a mean of -0.0 the other zero.
            _ => CutPoisson::new(mean.abs(), min, max).map(|poisson| latest.insert((given, poisson)).1.sample(r)),
        }
    });
    // This changes no value, but tells the optimiser the range.
    b.min(b.call(sample, &[r, mean, min, max]), max)
}
