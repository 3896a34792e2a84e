//! The Zipf distribution, by Hörmann and Derflinger's rejection-inversion. Ranks count from 1.
//!
//! A point is drawn from the area under `x^−s`, and its `x` rounded to a rank. Floats cannot tell large ranks apart
//! evenly, or past 2^53 at all, so there the point only chooses a block of ranks, and integers choose within the block.

use super::uniform::{HashChain, MOST_TRIES, STEP, scaled};
use crate::ir::Working;
use crate::library::prelude::*;
use libm::{exp, expm1, log, log1p, pow};

/// From here on, ranks come in blocks. A block's area is then its weight to within `s (s + 1) / (24 × 2^40)`.
const FIRST_IN_BLOCKS: u64 = 1 << 20;
/// Each doubling of the rank is cut into 2^8 blocks.
const BLOCK_BITS: u32 = 8;
/// With a larger exponent nothing changes: rank 2 is already far less likely than any one value of `r`.
const STEEPEST: f64 = 128.0;
/// Stands in for a `1 − s` of 0. The formulas then give their limits, to the last bit.
const NEARLY_ZERO: f64 = 1.0 / (1u128 << 100) as f64;

/// Values precomputed from the parameters. The default has an `n` of 0, for which nothing is prepared.
#[derive(Default)]
pub(super) struct Zipf {
    n: u64,
    s: f64,
    curve: Curve,
    /// The area that points are drawn from.
    area: f64,
    /// Where that area ends.
    end: f64,
}

/// Values precomputed from the exponent alone, since `n` may change with every row.
#[derive(Default)]
struct Curve {
    s: f64,
    /// `1 − s`, and its reciprocal.
    power: f64,
    root: f64,
    /// Where the area starts, so that rank 1 has just its weight.
    start: f64,
    /// A point whose `x` is no further below its rank is surely accepted.
    squeeze: f64,
}

impl Curve {
    fn new(s: f64) -> Curve {
        let s = s.min(STEEPEST);
        let power = if s == 1.0 { NEARLY_ZERO } else { 1.0 - s };
        let curve = Curve { s, power, root: 1.0 / power, ..Curve::default() };
        Curve { start: curve.least_accepted(1.0), squeeze: 2.0 - curve.inverse(curve.least_accepted(2.0)), ..curve }
    }

    /// The area from 1 to `x`.
    fn integral(&self, x: f64) -> f64 {
        expm1(self.power * log(x)) * self.root
    }

    fn inverse(&self, area: f64) -> f64 {
        exp(log1p(area * self.power) * self.root)
    }

    /// Of the area that rounds to a rank, only as much is accepted as the rank weighs.
    fn least_accepted(&self, rank: f64) -> f64 {
        self.integral(rank + 0.5) - pow(rank, -self.s)
    }

    /// A rank of the block that holds `rank`, by their weights. These differ so little that few tries need `pow`.
    fn within_block(&self, rank: u64, draws: &mut HashChain) -> u64 {
        let mask = block_mask(rank);
        let first = rank & !mask;
        let squeeze = 1.0 - self.s / f64::from(1 << BLOCK_BITS);
        for _ in 0..MOST_TRIES {
            let rank = first + scaled(draws.bits(), mask + 1);
            let height = draws.unit();
            if height <= squeeze || height <= pow(first as f64 / rank as f64, self.s) {
                return rank;
            }
        }
        first
    }
}

/// The bits in which the ranks of one block differ.
fn block_mask(rank: u64) -> u64 {
    if rank < FIRST_IN_BLOCKS { 0 } else { u64::MAX >> (rank.leading_zeros() + 1 + BLOCK_BITS) }
}

impl Zipf {
    #[inline]
    pub fn with(&mut self, n: u64, s: f64) -> &Zipf {
        if (n, s) != (self.n, self.s) {
            self.prepare(n, s);
        }
        self
    }

    fn prepare(&mut self, n: u64, s: f64) {
        if s != self.s || self.n == 0 {
            self.curve = Curve::new(s);
        }
        // The last block is taken whole, and its ranks past `n` are rejected.
        self.end = (n | block_mask(n)) as f64 + 0.5;
        (self.n, self.s, self.area) = (n, s, self.curve.integral(self.end) - self.curve.start);
    }

    /// A rank less 1.
    pub fn sample(&self, r: u64) -> u64 {
        let (curve, mut draws) = (&self.curve, HashChain(r));
        for _ in 0..MOST_TRIES {
            let point = curve.start + draws.unit() * self.area;
            let x = curve.inverse(point);
            // At the very end of the area, rounding can give any `x` beyond it.
            if x.is_nan() || x >= self.end {
                continue;
            }
            let rank = (x + 0.5) as u64;
            if rank >= FIRST_IN_BLOCKS {
                match curve.within_block(rank, &mut draws) {
                    rank if rank <= self.n => return rank - 1,
                    _ => continue,
                }
            }
            if rank as f64 - x <= curve.squeeze || rank <= 1 || point >= curve.least_accepted(rank as f64) {
                return rank.saturating_sub(1);
            }
        }
        0
    }
}

/// A rank less 1. The first try is primitives, and nearly always needs no test; `Zipf::sample` does all others.
pub(super) fn sampled(b: &Build<'_>, r: Wire, n: Wire, s: Wire) -> Wire {
    let of_curve = |field: fn(&Curve) -> f64| {
        b.call(func!((s: f64) into zipf -> Working<Zipf, f64> { field(&zipf.with(1, s).curve) }), &[s])
    };
    let area = func!((n: u64, s: f64) into zipf -> Working<Zipf, f64> { zipf.with(n, s).area });
    let unit = b.float_mul(b.float_add(b.float(r), 0.5), STEP);
    let point = b.float_mul_add(unit, b.call(area, &[n, s]), of_curve(|curve| curve.start));
    let growth = b.float_mul(point, of_curve(|curve| curve.power));
    let exponent = b.float_mul(b.ln_1p(growth), of_curve(|curve| curve.root));
    let x = b.exp(exponent);
    let rank = b.floor(b.float_add(x, 0.5));
    let is_in_range = b.and(b.float_lt(-1.0, growth), b.float_lt(b.abs(exponent), 20.0));
    let is_single = b.and(b.float_le(1.0, rank), b.float_le(rank, b.float(b.min(n, FIRST_IN_BLOCKS - 1))));
    let is_accepted = b.float_le(b.float_sub(rank, x), of_curve(|curve| curve.squeeze));
    let sample = func!((r: u64, n: u64, s: f64) into zipf -> Working<Zipf, u64> { zipf.with(n, s).sample(r) });
    b.branch(b.and(b.and(is_in_range, is_single), is_accepted), b.sub(b.nearest(rank), 1), b.call(sample, &[r, n, s]))
}

#[test]
fn a_block_leans_towards_its_first_rank() {
    // Only a steep curve leans enough to be seen, and its rows never reach a block.
    let (curve, first) = (Curve::new(STEEPEST), FIRST_IN_BLOCKS);
    let weight = |ranks: u64| (first..first + ranks).map(|rank| pow(first as f64 / rank as f64, STEEPEST)).sum::<f64>();
    let low = (0..40_000)
        .filter(|&r| curve.within_block(first + 7, &mut HashChain(crate::comprehension::splitmix64(r))) < first + 2048);
    assert!((low.count() as f64 / 40_000.0 - weight(2048) / weight(4096)).abs() < 0.01);
}
