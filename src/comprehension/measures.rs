//! Continuous sources: the number that each fraction of an interval stands for.

use super::context::HostEnv;
use super::shape::{Bounds, Expression, Measure};
use super::special::{incomplete_beta, incomplete_gamma, normal_cdf, normal_quantile};
use crate::diagnostics::{Result, bail};

/// Samples of [0, 1) are multiples of one over this.
pub(super) const UNIT_STEPS: u64 = 1 << 53;
/// The greatest shape of `beta` and `gamma`, whose series take time that grows with its root.
const MAX_SHAPE: f64 = 1e9;

pub(super) struct Interval {
    dist: Option<Distribution>,
    ends: [f64; 2],
    excluded: [bool; 2],
    /// The range that fractions are scaled to: the ends, or with a distribution its CDF at them.
    span: [f64; 2],
}

impl Interval {
    pub fn open(
        measure: Option<&(Measure, Vec<Expression>)>,
        bounds: Option<&Bounds>,
        env: &mut HostEnv<'_>,
    ) -> Result<Interval> {
        let dist = measure.map(|(measure, parameters)| Distribution::open(*measure, parameters, env)).transpose()?;
        let Some(bounds) = bounds else {
            let excluded = [dist.is_some_and(|dist| dist.measure == Measure::LogNormal), false];
            let ends = dist.map_or([0.0, 1.0], Distribution::ends);
            return Ok(Interval { dist, ends, excluded, span: [0.0, 1.0] });
        };
        let ends @ [from, to] = [env.float("a bound", bounds.from)?, env.float("a bound", bounds.to)?];
        if !(from.is_finite() && to.is_finite() && from <= to) {
            bail!("an interval must be finite and not reversed, but this goes from {from:?} to {to:?}");
        }
        let span = dist.map_or(ends, |dist| ends.map(|end| dist.cdf(end)));
        Ok(Interval { dist, ends, excluded: [false, !bounds.inclusive], span })
    }

    pub fn at(&self, fraction: f64) -> f64 {
        let x = self.span[0] + fraction * (self.span[1] - self.span[0]);
        self.inside(self.dist.map_or(x, |dist| dist.quantile(x)))
    }

    pub fn ends(&self) -> [f64; 2] {
        self.ends.map(|end| self.inside(end))
    }

    fn inside(&self, x: f64) -> f64 {
        let [from, to] = self.ends;
        match x.clamp(from, to) {
            x if self.excluded[0] && x == from => from.next_up(),
            x if self.excluded[1] && x == to => to.next_down(),
            x => x,
        }
    }
}

#[derive(Clone, Copy)]
struct Distribution {
    measure: Measure,
    parameters: [f64; 2],
}

impl Distribution {
    fn open(measure: Measure, written: &[Expression], env: &mut HostEnv<'_>) -> Result<Distribution> {
        let name = measure.name();
        let mut parameters = [0.0; 2];
        for (place, &default) in measure.defaults().iter().enumerate() {
            let value = written.get(place).map_or(Ok(default), |&expression| env.float("a parameter", expression))?;
            let (is_valid, rule) = match (measure, place) {
                (Measure::Normal | Measure::LogNormal, 0) => (value.is_finite(), "finite"),
                (Measure::Beta, _) | (Measure::Gamma, 0) => {
                    (value > 0.0 && value <= MAX_SHAPE, "above 0 and at most 1e9")
                }
                _ => (value > 0.0 && value.is_finite(), "finite and above 0"),
            };
            if !is_valid {
                bail!("parameter {} of `{name}` must be {rule}, but is {value:?}", place + 1);
            }
            parameters[place] = value;
        }
        Ok(Distribution { measure, parameters })
    }

    fn ends(self) -> [f64; 2] {
        match self.measure {
            Measure::Normal => [f64::NEG_INFINITY, f64::INFINITY],
            Measure::LogNormal | Measure::Exponential | Measure::Gamma => [0.0, f64::INFINITY],
            Measure::Pareto => [self.parameters[0], f64::INFINITY],
            Measure::Beta | Measure::Uniform01 => [0.0, 1.0],
        }
    }

    fn cdf(self, x: f64) -> f64 {
        let [first, second] = self.parameters;
        let [from, to] = self.ends();
        match self.measure {
            _ if x <= from => 0.0,
            _ if x >= to => 1.0,
            Measure::Normal => normal_cdf((x - first) / second),
            Measure::LogNormal => normal_cdf((libm::log(x) - first) / second),
            Measure::Exponential => 1.0 - libm::exp(-first * x),
            Measure::Pareto => 1.0 - libm::pow(first / x, second),
            Measure::Beta => incomplete_beta(first, second, x),
            Measure::Gamma => incomplete_gamma(first, x / second),
            Measure::Uniform01 => x,
        }
    }

    fn quantile(self, p: f64) -> f64 {
        let [first, second] = self.parameters;
        match self.measure {
            Measure::Normal => first + second * normal_quantile(p),
            Measure::LogNormal => libm::exp(first + second * normal_quantile(p)),
            Measure::Exponential => -libm::log(1.0 - p) / first,
            Measure::Pareto => first / libm::pow(1.0 - p, 1.0 / second),
            Measure::Beta | Measure::Gamma => self.bisect(p),
            Measure::Uniform01 => p,
        }
    }

    /// The least number whose CDF reaches `p`. Floats from 0 up are ordered as their bits, so halving those
    /// takes 64 steps at any magnitude.
    fn bisect(self, p: f64) -> f64 {
        let [mut low, mut high] = self.ends().map(f64::to_bits);
        while low < high {
            let middle = low.midpoint(high);
            if self.cdf(f64::from_bits(middle)) < p { low = middle + 1 } else { high = middle }
        }
        f64::from_bits(low)
    }
}
