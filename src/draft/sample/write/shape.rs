//! The sampler that comes nearest to some numbers or times.

use super::axis::{Axis, figure, nice, significant};
use super::choice::Choice;
use crate::draft::sample::COMMON;

/// The most stretches that a range is cut into, where it fits no distribution.
const MOST_PIECES: usize = 12;

/// From `start` to before `end`, with the part of the sample that lies there.
#[derive(Clone, Copy)]
struct Piece<'a> {
    start: f64,
    end: f64,
    sorted: &'a [f64],
}

pub(super) struct Shape {
    pub axis: Axis,
    /// A sample, which is not empty.
    sorted: Vec<f64>,
    /// The rounded bounds.
    pub lo: f64,
    pub hi: f64,
    is_few: bool,
}

/// What a shape is taken from.
pub(super) struct Sample<'a> {
    pub sorted: Vec<f64>,
    pub range: (f64, f64),
    /// How many rows it comes from.
    pub rows: u64,
    /// The values that may be copied.
    pub common: &'a [f64],
}

fn normal_cdf(x: f64, mean: f64, sd: f64) -> f64 {
    0.5 * libm::erfc((mean - x) / (sd * std::f64::consts::SQRT_2))
}

fn mean_and_sd(xs: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let count = xs.len() as f64;
    let mean = xs.clone().sum::<f64>() / count;
    (mean, (xs.map(|x| (x - mean) * (x - mean)).sum::<f64>() / count).sqrt())
}

impl Shape {
    pub fn new(axis: Axis, sample: Sample<'_>, (least, most): (f64, f64)) -> Shape {
        let ((min, max), is_few) = (sample.range, sample.rows < COMMON);
        let width = if is_few { f64::INFINITY } else { (max - min) / 25.0 };
        // Dates end on the last of a month.
        let past = if axis == Axis::Date { axis.unit() } else { 0.0 };
        let lo = if sample.common.contains(&min) { min } else { axis.round(min, width, false) };
        let hi = if sample.common.contains(&max) { max } else { axis.round(max + past, width, true) - past };
        Shape { axis, sorted: sample.sorted, lo: lo.clamp(least, most), hi: hi.clamp(least, most), is_few }
    }

    /// The greatest difference between the sample's share and the distribution's share below any value.
    fn distance(&self, cdf: impl Fn(f64) -> f64) -> f64 {
        let half = self.axis.unit() / 2.0;
        let (start, end) = (cdf(self.lo - half), cdf(self.hi + half));
        let share = |count: usize| count as f64 / self.sorted.len() as f64;
        let (mut below, mut most) = (0, 0.0f64);
        for equal in self.sorted.chunk_by(|a, b| a == b) {
            for (x, count) in [(equal[0] - half, below), (equal[0] + half, below + equal.len())] {
                let distance = ((cdf(x) - start) / (end - start) - share(count)).abs();
                most = most.max(if distance.is_nan() { 1.0 } else { distance });
            }
            below += equal.len();
        }
        most
    }

    /// What chance explains, or no one would notice.
    fn tolerance(&self) -> f64 {
        (1.4 / (self.sorted.len() as f64).sqrt()).max(0.025)
    }

    /// How far it is from even, leaving aside what the rounding of the bounds adds.
    pub fn unevenness(&self) -> f64 {
        let (lo, hi) = (self.sorted[0], self.sorted[self.sorted.len() - 1]);
        Shape { sorted: self.sorted.clone(), lo, hi, ..*self }.distance(|x| x)
    }

    pub fn is_even(&self) -> bool {
        self.is_few
            || self.lo >= self.hi
            || self.sorted[0] == self.sorted[self.sorted.len() - 1]
            || self.unevenness() <= self.tolerance()
    }

    fn between(&self, lo: f64, hi: f64) -> String {
        let (lo, hi) = (self.axis.literal(lo), self.axis.literal(hi));
        if lo == hi { lo } else { format!("between(draw(), {lo}, {hi})") }
    }

    /// Adds its arms, whose weights add up to `weight`.
    pub fn add_to(&self, choice: &mut Choice, weight: f64) {
        if self.is_even() {
            choice.add(self.between(self.lo, self.hi), weight);
        } else if let Some(call) = self.distribution() {
            choice.add(call, weight);
        } else {
            // A clock reads better in whole hours than it would a second short of them.
            let unit = if self.axis == Axis::Clock { 0.0 } else { self.axis.unit() };
            for Piece { start, end, sorted } in self.pieces() {
                let value = self
                    .between(start, if end >= self.hi + self.axis.unit() { self.hi } else { (end - unit).max(start) });
                choice.add(value, weight * sorted.len() as f64 / self.sorted.len() as f64);
            }
        }
    }

    pub fn expression(&self) -> String {
        let mut choice = Choice::default();
        self.add_to(&mut choice, 1.0);
        choice.expression()
    }

    fn distribution(&self) -> Option<String> {
        if !self.axis.is_number() || self.lo.abs().max(self.hi.abs()) > 1e18 {
            return None;
        }
        let (mean, sd) = mean_and_sd(self.sorted.iter().copied());
        let step = nice(sd / 50.0);
        if !step.is_normal() {
            return None;
        }
        let (middle, sd) = (significant((mean / step).round() * step, 12), significant(sd, 2));
        let mut fits = vec![(
            self.distance(|x| normal_cdf(x, middle, sd)),
            format!("normal(draw(), {}, {}", figure(middle, 12), figure(sd, 2)),
        )];
        if self.lo >= 0.0 {
            let log = |x: f64| libm::log(x.max(self.axis.unit() / 4.0).max(1e-300));
            let (mu, sigma) = mean_and_sd(self.sorted.iter().map(|&x| log(x)));
            let (mu, sigma) = ((mu * 100.0).round() / 100.0, significant(sigma, 2));
            let call = format!("lognormal(draw(), {mu}, {}", figure(sigma, 2));
            // Where both fit, the plainer one wins.
            fits.push((self.distance(|x| normal_cdf(log(x), mu, sigma)) * 1.2, call));
            let rate = significant(1.0 / (mean - self.lo), 2);
            if rate > 0.0 && rate.is_finite() {
                let call = format!("exponential(draw(), {}", figure(rate, 2));
                fits.push((self.distance(|x| 1.0 - libm::exp(rate * (self.lo - x).min(0.0))), call));
            }
        }
        let (_, call) = fits.into_iter().filter(|fit| fit.0 <= self.tolerance()).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let call = format!("{call}, min: {}, max: {})", figure(self.lo, 15), figure(self.hi, 15));
        Some(match self.axis {
            Axis::Integer if self.lo >= 0.0 => format!("round_to_u64({call})"),
            Axis::Integer => format!("round({call}) as i64"),
            Axis::Decimal(places) => format!("to_decimal({call}, {places})"),
            _ => call,
        })
    }

    /// Stretches with round ends, in each of which the sample is about even.
    fn pieces(&self) -> Vec<Piece<'_>> {
        let middle = self.sorted[self.sorted.len() / 2];
        let deviation = self.sorted.iter().map(|x| (x - middle).abs() / self.sorted.len() as f64).sum();
        let mut pieces = vec![Piece { start: self.lo, end: self.hi + self.axis.unit(), sorted: &self.sorted }];
        while pieces.len() < MOST_PIECES {
            let cuts =
                pieces.iter().enumerate().filter_map(|(at, &piece)| Some((at, self.best_cut(piece, deviation)?)));
            let Some((at, (_, halves))) = cuts.max_by(|a, b| a.1.0.total_cmp(&b.1.0)) else { break };
            pieces.splice(at..=at, halves);
        }
        pieces
    }

    /// The round place where a piece is furthest from even, if that matters, and how much it does.
    fn best_cut<'a>(&self, Piece { start, end, sorted }: Piece<'a>, deviation: f64) -> Option<(f64, [Piece<'a>; 2])> {
        // So cuts never close in on a rare value.
        if (sorted.len() as u64) < COMMON {
            return None;
        }
        let (count, width) = (sorted.len() as f64, ((end - start) / 40.0).max((self.hi - self.lo) / 1000.0));
        let marks = (0..=40).map(|step| sorted[step * (sorted.len() - 1) / 40]);
        let edges = marks.flat_map(|x| [false, true].map(|is_up| self.axis.round(x, width, is_up)));
        let cuts = edges.filter(|&edge| start < edge && edge < end).filter_map(|edge| {
            let (below, above) = sorted.split_at(sorted.partition_point(|&x| x < edge - self.axis.unit() / 2.0));
            let misplaced = (below.len() as f64 - count * ((edge - start) / (end - start))).abs();
            // In a long tail, even a few values move the mean.
            let need = misplaced / self.sorted.len() as f64 * ((end - start) / deviation / 3.0).max(1.0);
            let halves = [Piece { start, end: edge, sorted: below }, Piece { start: edge, end, sorted: above }];
            (need > 0.012 && misplaced > 1.2 * count.sqrt()).then_some((need, halves))
        });
        cuts.max_by(|a, b| a.0.total_cmp(&b.0))
    }
}

/// A count like those of `sorted`, and the greatest that it can be, which is at most `most`.
pub(super) fn counts(mut sorted: Vec<f64>, zero_share: f64, most: u64) -> (String, u64) {
    sorted.iter_mut().for_each(|count| *count = count.min(most as f64));
    let (Some(&min), Some(&max)) = (sorted.first(), sorted.last()) else { return ("0".to_owned(), 0) };
    let groups: Vec<_> = sorted.chunk_by(|a, b| a == b).map(|equal| (equal[0], equal.len())).collect();
    let common: Vec<_> = groups.iter().filter(|group| group.1 as u64 >= COMMON).map(|group| group.0).collect();
    let (rows, mut choice) = (sorted.len() as u64, Choice::default());
    let shape =
        Shape::new(Axis::Integer, Sample { sorted, range: (min, max), rows, common: &common }, (0.0, most as f64));
    choice.add("0", zero_share);
    if shape.is_even() || max > 9.0 {
        shape.add_to(&mut choice, 1.0 - zero_share);
    } else {
        groups
            .iter()
            .for_each(|&(count, size)| choice.add(count.to_string(), (1.0 - zero_share) * size as f64 / rows as f64));
    }
    (choice.expression(), shape.hi as u64)
}
