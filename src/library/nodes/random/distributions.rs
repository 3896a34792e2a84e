//! Distributions, as tables of quantiles that are interpolated.

use super::samplers::Rule;
use super::weighted::NUMBER_SEPARATORS;
use crate::comprehension::normal_quantile;
use crate::library::prelude::*;

const INTERVALS: u32 = 1000;

/// The sums of a Zipf distribution have no closed form with the same bits, and this many terms take about a second.
const MOST_ZIPF_TERMS: u64 = 10_000_000;

/// Reads a table of at least two entries, spread evenly over [0, 1], at `u`.
fn interpolate(b: &Build<'_>, u: Wire, table: &[f64]) -> Wire {
    let intervals = table.len() - 1;
    let refuse = func!((u: f64) -> Result<u64> {
        bail!("`u` must be from 0 to 1, but is {u:?}"; help "it is a probability: pass `unit_interval(draw())`")
    });
    let check = b.require(b.and(b.float_le(0.0, u), b.float_le(u, 1.0)), refuse, &[u]);
    // The clamp changes no `u` that passes, but tells the optimiser its range.
    let position = b.float_mul(b.clamp_float(u, 0.0, 1.0), intervals as f64);
    let index = b.min(b.saturate(position), intervals as u64 - 1);
    let past = b.float_sub(position, b.float(index));
    let [below, above] = [&table[..intervals], &table[1..]].map(|entries| b.table(entries.iter().copied(), index));
    b.after(check, b.float_add(b.float_mul(below, b.float_sub(1.0, past)), b.float_mul(above, past)))
}

/// Interpolates a table of `quantile`, which is called with rising probabilities.
fn sample(b: &Build<'_>, u: Wire, quantile: impl FnMut(f64) -> f64) -> Result<Wire> {
    let mut table: Vec<f64> = (0..=INTERVALS).map(|i| f64::from(i) / f64::from(INTERVALS)).map(quantile).collect();
    for (end, neighbour) in [(0, 1), (table.len() - 1, table.len() - 2)] {
        if !table[end].is_finite() {
            table[end] = table[neighbour];
        }
    }
    if !table.iter().all(|entry| entry.is_finite()) {
        bail!("with these constants, some values are not finite"; help "make the distribution narrower");
    }
    Ok(interpolate(b, u, &table))
}

/// The ranks' weights, up to where they become too small to change any sum, and their total.
fn zipf_weights(ranks: u64, exponent: f64) -> Result<(Vec<f64>, f64)> {
    let (mut weights, mut total) = (Vec::new(), 0.0);
    for rank in 1..=ranks {
        let weight = 1.0 / libm::pow(rank as f64, exponent);
        // This is well below half of the total's last bit, and later weights are smaller still.
        if exponent > 0.0 && weight < total * (f64::EPSILON / 16.0) {
            break;
        }
        if rank > MOST_ZIPF_TERMS {
            bail!("{ranks} ranks are too many: with the exponent {exponent:?}, the limit is {MOST_ZIPF_TERMS}");
        }
        weights.push(weight);
        total += weight;
    }
    Ok((weights, total))
}

/// The quantile function, for probabilities in rising order.
fn zipf_quantile(ranks: u64, exponent: f64) -> Result<impl FnMut(f64) -> f64> {
    if ranks == 0 {
        bail!("`n` is 0, so there is no rank"; help "make `n` at least 1");
    }
    let (weights, total) = zipf_weights(ranks, Rule::Finite.kept("exponent", exponent)?)?;
    if !total.is_finite() {
        bail!("with the exponent {exponent:?}, the weights are too large for an f64"; help "make it positive");
    }
    let (mut rank, mut sum) = (0, 0.0);
    Ok(move |p| {
        while let Some(weight) = weights.get(rank) {
            match sum + weight / total {
                next if next <= p => (rank, sum) = (rank + 1, next),
                _ if sum == p => return rank as f64,
                next if next > p => return (rank + 1) as f64,
                _not_a_number => break,
            }
        }
        ranks as f64
    })
}

fn sorted_points(text: &str) -> Result<Vec<f64>> {
    let parse = |piece: &str| match piece.parse::<f64>() {
        Ok(point) if point.is_finite() => Ok(point),
        _ => bail!("the point {} is not a finite number", quoted(piece)),
    };
    let pieces = text.split(NUMBER_SEPARATORS).map(str::trim).filter(|piece| !piece.is_empty());
    let mut points = pieces.map(parse).collect::<Result<Vec<_>>>()?;
    if points.len() < 2 {
        bail!("it needs at least two points, but {} has {}", quoted(text), points.len());
    }
    points.sort_by(f64::total_cmp);
    Ok(points)
}

nodes! {
    #![family("Distributions from tables")]
    #![topic(Older, 3)]

    /// A float between `min` and `max`, for a `u` from 0 to 1. It is the uniform quantile `min + u × (max − min)`. Like
    /// the other distributions, it fails unless `u` is in [0, 1], and interpolates a table of the quantiles at 0,
    /// 0.001, … 1, in which an infinite end repeats its neighbour. Constants that make any other entry infinite are
    /// refused.
    ///
    /// Prefer [`between`](#between), which takes `draw()`.
    #[example("dist_uniform(unit_interval(hash(cycle)), 10, 20)")]
    #[rules(QUANTILE)]
    fn dist_uniform(u: f64, const min: f64, const max: f64) using b -> f64 { sample(b, u, |p| min + p * (max - min))? }

    /// A float from a bell curve, for a `u` from 0 to 1. It is the normal quantile of `u`, by Abramowitz and Stegun
    /// 26.2.23, from a table as in `dist_uniform`. It stays within about 3.09 `sd` of the mean. A negative `sd` is
    /// refused.
    ///
    /// Prefer [`normal`](#normal), which takes `draw()` and keeps the tails.
    #[example("dist_normal(unit_interval(hash(cycle)), 100, 15)")]
    #[also(icd_normal)]
    #[rules(QUANTILE)]
    fn dist_normal(u: f64, const mean: f64, const sd: f64) using b -> f64 {
        let (mean, sd) = (Rule::Finite.kept("mean", mean)?, Rule::NotNegative.kept("sd", sd)?);
        sample(b, u, |p| mean + sd * normal_quantile(p))?
    }

    /// A waiting time, for a `u` from 0 to 1. It is the exponential quantile `−ln(1 − u) / rate`, from a table as in
    /// `dist_uniform`. The tail ends at `u = 0.999`. `rate` must be above 0.
    ///
    /// Prefer [`exponential`](#exponential), which takes `draw()` and keeps the tail.
    #[example("dist_exponential(unit_interval(hash(cycle)), 0.5)")]
    #[also(icd_exponential)]
    #[rules(QUANTILE)]
    fn dist_exponential(u: f64, const rate: f64) using b -> f64 {
        let rate = Rule::Positive.kept("rate", rate)?;
        sample(b, u, |p| -libm::log(1.0 - p) / rate)?
    }

    /// A float with a long tail, for a `u` from 0 to 1. It is the Pareto quantile `scale / (1 − u)^(1 / shape)`, from a
    /// table as in `dist_uniform`. The tail ends at `u = 0.999`. `scale` and `shape` must be above 0.
    ///
    /// Prefer [`pareto`](#pareto), which takes `draw()` and keeps the tail.
    #[example("dist_pareto(unit_interval(hash(cycle)), 1, 2)")]
    #[rules(QUANTILE)]
    fn dist_pareto(u: f64, const scale: f64, const shape: f64) using b -> f64 {
        let (scale, shape) = (Rule::Positive.kept("scale", scale)?, Rule::Positive.kept("shape", shape)?);
        sample(b, u, |p| scale / libm::pow(1.0 - p, 1.0 / shape))?
    }

    /// A rank up to `n`, the low ones more often. Rank `k` has the weight `1 / k^exponent`, from a table as in
    /// `dist_uniform`. So it gives fractions between ranks, some below 1. More than 10,000,000 ranks are refused,
    /// unless the weights past that are too small to change their sum, as they are for `exponent ≥ 2.4`.
    ///
    /// Prefer [`zipf`](#zipf), which takes `draw()` and gives whole numbers, from 0.
    #[example("dist_zipf(unit_interval(hash(cycle)), 1000, 1.1)")]
    #[rules(QUANTILE)]
    fn dist_zipf(u: f64, const n: u64, const exponent: f64) using b -> f64 { sample(b, u, zipf_quantile(n, exponent)?)? }

    /// A float that is spread as some given points are. It interpolates between the sorted `points`, which spaces, `,`
    /// or `;` separate: `u = 0` gives the least, and `u = 1` the greatest. Fewer than two points, or one that is not a
    /// finite number, are refused.
    #[example(r#"dist_empirical(unit_interval(hash(cycle)), "1 2 5 20")"#)]
    #[rules(QUANTILE)]
    fn dist_empirical(u: f64, const points: String) using b -> f64 { interpolate(b, u, &sorted_points(&points)?) }
}
