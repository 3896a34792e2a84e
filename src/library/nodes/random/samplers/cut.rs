//! Continuous distributions that are cut at bounds. No draw is thrown away for lying outside them, so the time is the
//! same wherever they lie.

use super::quantiles::beyond_normal;
use super::uniform::{HashChain, MOST_TRIES};
use crate::diagnostics::Diagnostic;
use crate::ir::Working;
use crate::library::prelude::*;
use libm::{erfc, exp, expm1, log, log1p};
use std::f64::consts::FRAC_1_SQRT_2;

/// A normal is drawn as a distance from its bound from this many deviations out, and between bounds this close. There
/// probabilities would vanish or cancel, and an exponential fits so well that over 96% of its draws are kept.
const FAR: f64 = 5.0;
const NARROW: f64 = 0.25;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Distribution {
    Normal,
    Lognormal,
    Exponential,
    Pareto,
}

/// A number between 0 and 1, and neither of them.
pub(super) fn open_unit(bits: u64) -> f64 {
    ((bits >> 12) as i64 as f64 + 0.5) / (1u64 << 52) as f64
}

/// The density `exp(−rate × x)` from 0 to `width`. The rate may be 0 or less if the width is finite.
#[derive(Clone, Copy, Default)]
pub(super) struct Decay {
    rate: f64,
    width: f64,
    /// What an exponential has within the width.
    pub share: f64,
}

impl Decay {
    pub fn new(rate: f64, width: f64) -> Decay {
        Decay { rate, width, share: if width == 0.0 { 0.0 } else { -expm1(-rate * width) } }
    }

    #[inline]
    pub fn quantile(&self, u: f64) -> f64 {
        // So slight a slope is none to a float.
        if self.share.abs() < 1e-18 { u * self.width } else { -log1p(-u * self.share) / self.rate }
    }
}

/// A normal between bounds. If they lie mostly below the mean, `step` is negative and all else is mirrored.
enum CutNormal {
    Point(f64),
    /// The probabilities before the first bound, between the two, and after the second.
    Inverted {
        mean: f64,
        step: f64,
        before: f64,
        within: f64,
        after: f64,
    },
    FromBound {
        bound: f64,
        step: f64,
        decay: Decay,
    },
}

impl CutNormal {
    fn new(mean: f64, sd: f64, min: f64, max: f64) -> CutNormal {
        if sd == 0.0 || min == max {
            return CutNormal::Point(mean.max(min).min(max));
        }
        let (near, far, step) = if max - mean < mean - min { (max, min, -sd) } else { (min, max, sd) };
        let (from, to, width) = ((near - mean) / step, (far - mean) / step, (max - min) / sd);
        if from >= FAR || width <= NARROW {
            return CutNormal::FromBound { bound: near, step, decay: Decay::new(from, width) };
        }
        let beyond = |z: f64| 0.5 * erfc(z * FRAC_1_SQRT_2);
        let after = beyond(to);
        CutNormal::Inverted { mean, step, before: beyond(-from), within: beyond(from) - after, after }
    }

    #[inline]
    fn sample(&self, r: u64) -> f64 {
        match *self {
            CutNormal::Point(x) => x,
            CutNormal::Inverted { mean, step, before, within, after } => {
                // Each tail is measured from its own end.
                let (below, above) = (before + open_unit(r) * within, after + open_unit(!r) * within);
                mean + step * beyond_normal(below.min(above)).copysign(below - above)
            }
            CutNormal::FromBound { bound, step, decay } => {
                let mut draws = HashChain(r);
                let mut tries =
                    (0..MOST_TRIES).map(|_| (decay.quantile(open_unit(draws.bits())), open_unit(draws.bits())));
                // The normal is the exponential times `exp(−x² / 2)`, which is at least `1 − x² / 2`.
                let kept = tries.find(|&(x, height)| height <= 1.0 - 0.5 * x * x || height <= exp(-0.5 * x * x));
                bound + step * kept.map_or(0.0, |(x, _)| x)
            }
        }
    }
}

enum Method {
    Normal(CutNormal),
    Lognormal(CutNormal),
    /// These two have no memory: past `min` they start afresh.
    Exponential(Decay),
    Pareto(Decay),
}

/// A distribution with its bounds, which are finite and within its support.
struct Cut {
    method: Method,
    min: f64,
    max: f64,
}

pub(super) fn reversed(min: impl std::fmt::Debug, max: impl std::fmt::Debug) -> Diagnostic {
    Diagnostic::new(format!("`min` is {min:?}, which is above the `max` of {max:?}")).help("put the smaller in `min`")
}

pub(super) fn no_values(wanted: String, values: String) -> Diagnostic {
    Diagnostic::new(format!("no value is {wanted}: {values}"))
        .help("move the bounds to where the distribution has values, or change its parameters")
}

impl Cut {
    /// `first` and `second` are the distribution's own parameters, which have been checked.
    fn new(distribution: Distribution, [first, second, min, max]: [f64; 4]) -> Result<Cut> {
        for (name, bound, open) in [("min", min, f64::NEG_INFINITY), ("max", max, f64::INFINITY)] {
            if !bound.is_finite() && bound != open {
                bail!("`{name}` must be finite, but is {bound:?}"; help "{}", super::Rule::NOT_FINITE);
            }
        }
        if min > max {
            return Err(reversed(min, max));
        }
        let (least, most) = match distribution {
            Distribution::Normal if second == 0.0 => (first, first),
            Distribution::Lognormal if second == 0.0 => (exp(first), exp(first)),
            Distribution::Normal => (f64::MIN, f64::MAX),
            Distribution::Lognormal => (0f64.next_up(), f64::MAX),
            Distribution::Exponential => (0.0, f64::MAX),
            Distribution::Pareto => (first, f64::MAX),
        };
        if max < least || min > most {
            let wanted = if max < least { format!("at most {max:?}") } else { format!("at least {min:?}") };
            return Err(no_values(
                wanted,
                match distribution {
                    _ if least == most => format!("all are {least:?}"),
                    Distribution::Lognormal => "all are above 0".to_owned(),
                    _ => format!("they start at {least:?}"),
                },
            ));
        }
        // Not `f64::max`, which may give either zero.
        let (low, high) = (if min > least { min } else { least }, if max < most { max } else { most });
        let method = match distribution {
            Distribution::Normal => Method::Normal(CutNormal::new(first, second, min, max)),
            Distribution::Lognormal => Method::Lognormal(CutNormal::new(first, second, log(low), log(high))),
            Distribution::Exponential => Method::Exponential(Decay::new(first, high - low)),
            Distribution::Pareto => Method::Pareto(Decay::new(second, log(high) - log(low))),
        };
        Ok(Cut { method, min: low, max: high })
    }

    #[inline]
    fn sample(&self, r: u64) -> f64 {
        let x = match &self.method {
            Method::Normal(normal) => normal.sample(r),
            Method::Lognormal(normal) => exp(normal.sample(r)),
            Method::Exponential(decay) => self.min + decay.quantile(open_unit(r)),
            Method::Pareto(decay) => match decay.quantile(open_unit(r)) {
                exponent @ ..=super::LARGEST_EXPONENT => self.min * exp(exponent),
                exponent => exp(log(self.min) + exponent),
            },
        };
        // Only rounding can take it past a bound.
        if x >= self.max {
            self.max
        } else if x > self.min {
            x
        } else {
            self.min
        }
    }
}

/// Whether a call has a bound. Without one it keeps its own sampler, which runs as column passes.
pub(super) fn is_bounded(b: &Build<'_>, min: Wire, max: Wire) -> bool {
    let is = |bound, open: f64| b.known(bound).and_then(|bound| bound.as_ref().as_f64()) == Some(open);
    !(is(min, f64::NEG_INFINITY) && is(max, f64::INFINITY))
}

/// A sample, given the distribution's two parameters and the bounds. What it derives from them lasts until they change.
pub(super) fn sampled(
    b: &Build<'_>,
    distribution: Distribution,
    r: Wire,
    [first, second, min, max]: [Wire; 4],
) -> Wire {
    type Latest = Option<([u64; 4], Cut)>;
    let sample = func!((r: u64, first: f64, second: f64, min: f64, max: f64) into latest -> Working<Latest, Result<f64>> {
        let given = [first, second, min, max];
        match latest {
            Some((known, cut)) if *known == given.map(f64::to_bits) => Ok(cut.sample(r)),
            _ => Cut::new(distribution, given).map(|cut| latest.insert((given.map(f64::to_bits), cut)).1.sample(r)),
        }
    });
    b.call(sample, &[r, first, second, min, max])
}
