//! The orders that sample a grid: halton, sobol, shuffle and lhs.

use super::context::Quota;
use super::grid::{point_count, position};
use super::measures::UNIT_STEPS;
use super::random::Random;
use super::shape::{Order, Strategy};
use super::walks::{Positions, Walk};
use crate::diagnostics::Result;

const SHUFFLE_SEED: u64 = 0xd1ce_5eed_c0ff_ee42;
const LHS_SEED: u64 = 0x1a50_4577_3eed_beef;
const HALTON_BASES: [u64; 16] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53];

pub(crate) const MAX_SOBOL_AXES: usize = 13;

/// The polynomial and the first direction numbers of each axis after the first, from Joe and Kuo's `new-joe-kuo-6.21201`.
const SOBOL_ROWS: [(u32, &[u32]); MAX_SOBOL_AXES - 1] = [
    (0, &[1]),
    (1, &[1, 3]),
    (1, &[1, 3, 1]),
    (2, &[1, 1, 1]),
    (1, &[1, 1, 3, 3]),
    (4, &[1, 3, 5, 13]),
    (2, &[1, 1, 5, 5, 17]),
    (4, &[1, 1, 5, 5, 5]),
    (7, &[1, 1, 7, 11, 19]),
    (11, &[1, 1, 5, 1, 1]),
    (13, &[1, 1, 1, 3, 11]),
    (14, &[1, 3, 5, 5, 31]),
];

static SOBOL_DIRECTIONS: std::sync::LazyLock<[[u32; 32]; MAX_SOBOL_AXES]> = std::sync::LazyLock::new(|| {
    let mut axes = [[1; 32]; MAX_SOBOL_AXES];
    for (m, (polynomial, first)) in axes[1..].iter_mut().zip(SOBOL_ROWS) {
        let degree = first.len();
        m[..degree].copy_from_slice(first);
        for k in degree..32 {
            let taps = (1..degree).filter(|tap| polynomial >> (degree - 1 - tap) & 1 == 1);
            m[k] = taps.fold(m[k - degree] ^ m[k - degree] << degree, |sum, tap| sum ^ m[k - tap] << tap);
        }
    }
    axes
});

fn sobol(axis: usize, t: u64) -> f64 {
    let bits = (0..32).filter(|bit| (t ^ t >> 1) >> bit & 1 == 1);
    let directions = &SOBOL_DIRECTIONS[axis];
    f64::from(bits.fold(0, |x, bit| x ^ directions[bit] << (31 - bit))) / (1u64 << 32) as f64
}

fn halton(axis: usize, mut t: u64) -> f64 {
    let base = HALTON_BASES[axis.min(HALTON_BASES.len() - 1)];
    let (mut u, mut weight) = (0.0, 1.0 / base as f64);
    while t > 0 {
        u += (t % base) as f64 * weight;
        weight /= base as f64;
        t /= base;
    }
    u
}

/// An order's sequence for `count` points of a discrete grid, which has at least as many.
pub(super) fn points(order: &Order, count: u64, sizes: &[u64], quota: &mut Quota) -> Result<Box<dyn Walk>> {
    Ok(match order.strategy {
        Strategy::Lhs => Box::new(Hypercube::new(order, count, sizes.len(), sizes.len(), quota)?),
        Strategy::Shuffle => {
            let total = point_count(sizes)?;
            let mut random = Random(order.seed.unwrap_or(SHUFFLE_SEED).wrapping_add(total));
            if count < total / (Random::MOVED_BYTES / size_of::<u32>()) as u64 {
                return Ok(Box::new(Positions(random.deal_few(count, total, quota)?)));
            }
            let mut cards = random.deal_reversed(count, total, quota)?;
            if count < total {
                cards.reverse();
            }
            Box::new(Positions(cards.into_iter().map(u64::from)))
        }
        strategy => Box::new(Distinct {
            given: PositionSet::new(count, point_count(sizes)?, quota)?,
            all: LowDiscrepancy::new(strategy, count.saturating_mul(8).max(256)),
            left: count,
        }),
    })
}

/// An order's `count` samples of a grid whose axes are continuous but for the first `discrete`.
pub(super) fn samples(
    order: &Order,
    count: u64,
    axes: usize,
    discrete: usize,
    quota: &mut Quota,
) -> Result<Box<dyn Walk>> {
    Ok(match order.strategy {
        Strategy::Lhs => Box::new(Hypercube::new(order, count, axes, discrete, quota)?),
        Strategy::Shuffle => {
            let random = Random(order.seed.unwrap_or(SHUFFLE_SEED).wrapping_add(count));
            Box::new(RandomSamples { random, samples: 0..count, discrete })
        }
        strategy => Box::new(LowDiscrepancy::new(strategy, count)),
    })
}

struct LowDiscrepancy {
    coordinate: fn(usize, u64) -> f64,
    times: std::ops::RangeInclusive<u64>,
}

impl LowDiscrepancy {
    fn new(strategy: Strategy, count: u64) -> LowDiscrepancy {
        LowDiscrepancy { coordinate: if strategy == Strategy::Sobol { sobol } else { halton }, times: 1..=count }
    }
}

impl Walk for LowDiscrepancy {
    fn next(&mut self, sizes: &[u64], point: &mut [u64]) -> bool {
        let Some(t) = self.times.next() else { return false };
        for (axis, (index, &size)) in point.iter_mut().zip(sizes).enumerate() {
            *index = (((self.coordinate)(axis, t) * size as f64) as u64).min(size - 1);
        }
        true
    }
}

struct Distinct {
    all: LowDiscrepancy,
    given: PositionSet,
    left: u64,
}

impl Walk for Distinct {
    fn next(&mut self, sizes: &[u64], point: &mut [u64]) -> bool {
        while self.left > 0 && self.all.next(sizes, point) {
            if self.given.insert(position(point, sizes)) {
                self.left -= 1;
                return true;
            }
        }
        false
    }
}

struct RandomSamples {
    random: Random,
    samples: std::ops::Range<u64>,
    discrete: usize,
}

impl Walk for RandomSamples {
    fn next(&mut self, sizes: &[u64], point: &mut [u64]) -> bool {
        for (axis, (index, &size)) in point.iter_mut().zip(sizes).enumerate() {
            *index = if axis < self.discrete { self.random.below(size) } else { self.random.unit_steps() };
        }
        self.samples.next().is_some()
    }
}

/// A Latin hypercube: each axis is cut into as many strata as there are samples, and each stratum is used once.
struct Hypercube {
    random: Random,
    strata: Vec<Vec<u32>>,
    samples: std::ops::Range<u64>,
    discrete: usize,
}

impl Hypercube {
    fn new(order: &Order, count: u64, axes: usize, discrete: usize, quota: &mut Quota) -> Result<Hypercube> {
        let mut trial = *quota;
        trial.take(count, axes * size_of::<u32>())?;
        let mut random = Random(order.seed.unwrap_or(LHS_SEED).wrapping_add(count));
        let strata = (0..axes).map(|_| random.deal_reversed(count, count, quota)).collect::<Result<_>>()?;
        Ok(Hypercube { random, strata, samples: 0..count, discrete })
    }
}

impl Walk for Hypercube {
    fn next(&mut self, sizes: &[u64], point: &mut [u64]) -> bool {
        let Some(sample) = self.samples.next() else { return false };
        let (count, steps) = (self.samples.end, UNIT_STEPS as f64);
        for (axis, (index, &size)) in point.iter_mut().zip(sizes).enumerate() {
            let stratum = u64::from(self.strata[axis][sample as usize]);
            *index = if axis >= self.discrete {
                ((stratum as f64 + self.random.unit_steps() as f64 / steps) / count as f64 * steps) as u64
            } else if size >= count {
                (u128::from(stratum) * u128::from(size) / u128::from(count)) as u64
            } else {
                stratum % size
            };
        }
        true
    }
}

/// Some positions, in whichever form is smaller.
pub(super) enum PositionSet {
    Bits(Vec<u64>),
    Hashed(foldhash::HashSet<u64>),
}

impl PositionSet {
    /// A set for at most `count` positions below `total`.
    pub fn new(count: u64, total: u64, quota: &mut Quota) -> Result<PositionSet> {
        let words = total.div_ceil(64);
        // A hash set is at worst half empty.
        Ok(if words / 2 <= count {
            PositionSet::Bits(vec![0; quota.take(words, size_of::<u64>())?])
        } else {
            quota.take(count, 2 * size_of::<u64>())?;
            PositionSet::Hashed(Default::default())
        })
    }

    /// Gives whether the position is new.
    pub fn insert(&mut self, position: u64) -> bool {
        match self {
            PositionSet::Bits(words) => {
                let (word, bit) = (&mut words[(position / 64) as usize], 1 << (position % 64));
                std::mem::replace(word, *word | bit) & bit == 0
            }
            PositionSet::Hashed(positions) => positions.insert(position),
        }
    }
}
