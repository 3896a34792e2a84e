//! The Poisson distribution.

use super::uniform::{HashChain, MOST_TRIES, STEP};
use crate::comprehension::log_density;

/// Up to this mean, every count fits a u64.
pub(super) const LARGEST_MEAN: f64 = 1e19;
/// From here on, rejection is quicker than a search. It is valid from 10.
const LEAST_FOR_REJECTION: f64 = 32.0;

/// Values precomputed from the mean. The default is right for a mean of 0.
#[derive(Default)]
pub(super) struct Poisson {
    mean: f64,
    method: Method,
}

#[derive(Default)]
enum Method {
    #[default]
    Zero,
    /// The probabilities of a count of 0, and of any other.
    Search {
        none: f64,
        some: f64,
    },
    Rejection(Hat),
}

impl Poisson {
    #[inline]
    pub fn with_mean(&mut self, mean: f64) -> &Poisson {
        if mean != self.mean {
            let method = match mean {
                LEAST_FOR_REJECTION..=LARGEST_MEAN => Method::Rejection(Hat::new(mean)),
                0.0..LEAST_FOR_REJECTION => Method::Search { none: libm::exp(-mean), some: -libm::expm1(-mean) },
                _ => Method::Zero,
            };
            *self = Poisson { mean, method };
        }
        self
    }

    #[inline]
    pub fn sample(&self, r: u64) -> u64 {
        match self.method {
            Method::Zero => 0,
            Method::Search { none, some } => search(r, self.mean, none, some),
            Method::Rejection(ref hat) => hat.sample(r, self.mean),
        }
    }
}

/// Inverts the upper tail, in which the events of a tiny mean are not lost to rounding.
fn search(r: u64, mean: f64, mut exactly: f64, mut beyond: f64) -> u64 {
    let tail = HashChain(!r).unit();
    let mut count = 0u32;
    // Rounding may keep `beyond` above 0 for ever, but `exactly` falls.
    while tail < beyond && exactly > STEP / 2.0 {
        count += 1;
        exactly *= mean / f64::from(count);
        beyond -= exactly;
    }
    count.into()
}

/// Hörmann's PTRS, from "The transformed rejection method for generating Poisson random variables", with its `a` and `b`.
struct Hat {
    a: f64,
    b: f64,
    /// The hat's area: `1 / α`.
    area: f64,
    /// Below this height, the middle of the hat needs no test.
    squeeze: f64,
    /// The mean is split, since a float past 2^53 could not hold every count.
    whole: u64,
    shift: f64,
}

impl Hat {
    fn new(mean: f64) -> Hat {
        let b = 0.931 + 2.53 * mean.sqrt();
        Hat {
            a: -0.059 + 0.02483 * b,
            b,
            area: 1.1239 + 1.1328 / (b - 3.4),
            squeeze: 0.9277 - 3.6224 / (b - 2.0),
            whole: mean as u64,
            shift: mean - libm::floor(mean) + 0.43,
        }
    }

    fn sample(&self, r: u64, mean: f64) -> u64 {
        let mut draws = HashChain(r);
        for _ in 0..MOST_TRIES {
            let (u, height) = (draws.unit() - 0.5, draws.unit());
            let margin = 0.5 - u.abs();
            let offset = libm::floor((2.0 * self.a / margin + self.b) * u + self.shift);
            let Some(count) = self.whole.checked_add_signed(offset as i64) else { continue };
            if margin >= 0.07 && height <= self.squeeze {
                return count;
            }
            if margin < 0.013 && height > margin {
                continue;
            }
            // Both sides are multiplied by the mean, which makes the probability of the count a gamma density.
            let point = mean * height * self.area / (self.a / (margin * margin) + self.b);
            if libm::log(point) <= log_density(count as f64 + 1.0, mean) {
                return count;
            }
        }
        self.whole
    }
}
