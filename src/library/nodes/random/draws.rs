//! Draws, None, and the samplers that choose evenly or among values.

use super::weighted::{MOST_COMPARISONS, checked_total};
use crate::comprehension::GOLDEN_GAMMA;
use crate::library::prelude::*;

impl Build<'_> {
    /// The number at `x` of the stream that has this key.
    pub fn draw(&self, x: Wire, key: u64) -> Wire {
        self.hash(self.add(self.mul(x, GOLDEN_GAMMA), key))
    }

    /// The top 53 bits of `r` as a float in [0, 1).
    pub fn below_one(&self, r: Wire) -> Wire {
        self.float_mul(self.float(self.shr(r, 11)), 1.0 / (1u64 << 53) as f64)
    }

    fn flip(&self, r: Wire, p: Wire) -> Wire {
        let refuse = func!((p: f64) -> Result<bool> { bail!("the probability {p:?} is outside [0, 1]") });
        let check = self.require(self.and(self.float_le(0.0, p), self.float_le(p, 1.0)), refuse, &[p]);
        let holds = self.lt(self.shr(r, 1), self.saturate(self.float_mul(p, (1u64 << 63) as f64)));
        self.after(r, self.after(check, self.retype(holds, Type::Bool)))
    }

    fn between(&self, r: Wire, lo: Wire, hi: Wire) -> Result<Wire> {
        let ty = self.type_of(lo);
        let (are_in_order, value) = match ty {
            Type::F64 => {
                let unit = self.below_one(r);
                // In halves, since `hi − lo` may overflow.
                let half = self.float_mul(unit, self.float_sub(self.float_mul(hi, 0.5), self.float_mul(lo, 0.5)));
                let x = self.float_add(self.float_add(lo, half), half);
                let are_finite = self.and(self.float_le(f64::MIN, lo), self.float_le(hi, f64::MAX));
                (self.and(are_finite, self.float_le(lo, hi)), self.select_float(self.float_lt(x, hi), x, lo))
            }
            _ if ty.is_integer() || ty.is_exact() => {
                let count = self.add(self.sub(hi, lo), 1);
                let value = self.add(lo, self.select(count, self.mul_high(r, count), r));
                (if ty == Type::U64 { self.le(lo, hi) } else { self.signed_le(lo, hi) }, self.retype(value, ty))
            }
            _ => bail!("its bounds are of type {ty}, but must be numbers, dates or timestamps"),
        };
        let refuse = func!((lo: View, hi: View) -> Result<bool> {
            let is_odd = |bound| matches!(bound, View::F64(x) if !x.is_finite());
            let problem = if is_odd(lo) || is_odd(hi) { "not both finite" } else { "reversed" };
            bail!("the bounds {} and {} are {problem}", lo.shown(), hi.shown())
        });
        Ok(self.after(r, self.after(self.require(are_in_order, refuse, &[lo, hi]), value)))
    }

    /// Value number `index`, which must be in range. Only that one is evaluated.
    pub fn nth(&self, values: &[Wire], index: Wire) -> Wire {
        let constant = |&value: &Wire| self.known(value).filter(|value| !value.view().is_none());
        match values.iter().map(constant).collect::<Option<Vec<_>>>() {
            Some(constants) => self.table(constants, index),
            None => self.unless_none(&[index], self.after(index, self.bisected(values, 0, index))),
        }
    }

    fn bisected(&self, values: &[Wire], first: usize, index: Wire) -> Wire {
        let (low, high) = values.split_at(values.len() / 2);
        if low.is_empty() {
            return high[0];
        }
        let is_low = self.lt(index, (first + low.len()) as u64);
        self.branch(is_low, self.bisected(low, first, index), self.bisected(high, first + low.len(), index))
    }

    fn choose_weighted(&self, r: Wire, pairs: &[Wire]) -> Result<Wire> {
        let weight = |pair: &[Wire]| self.known(pair[1]).and_then(|weight| weight.as_ref().as_f64());
        let weights: Vec<_> = pairs.chunks(2).map(|pair| weight(pair).expect("the front end made it so")).collect();
        let total = checked_total(&weights)?;
        let (mut values, mut thresholds) = (Vec::new(), Vec::new());
        let mut sum = 0.0;
        for (pair, weight) in pairs.chunks(2).zip(weights).filter(|&(_, weight)| weight > 0.0) {
            thresholds.extend((!values.is_empty()).then_some((sum / total * u64::MAX as f64) as u64));
            values.push(pair[0]);
            sum += weight;
        }
        let index = if values.len() <= MOST_COMPARISONS {
            thresholds.iter().fold(self.and(r, 0), |index, &threshold| self.add(index, self.le(threshold, r)))
        } else {
            let search = func!((r: u64) -> u64 { thresholds.partition_point(|&at| at <= r) as u64 });
            self.call(search, &[r])
        };
        Ok(self.nth(&values, index))
    }
}

nodes! {
    #![family("Draws, None and even choices", yields_to_modules)]
    #![topic(Draws, 1)]

    /// Random bits, which a sampler such as `between` turns into a value. Write `draw()`, and it supplies both
    /// arguments itself. See [Draws](draws.md).
    ///
    /// The bits are those at `key` in the stream that has this label: `hash(K + key × 0x9e3779b97f4a7c15)`, where `K`
    /// is the XXH3-64 of the label under the seed.
    #[example(r#"draw(cycle, "colour")"#)]
    #[rules(RANDOM, IMPLICIT_KEY)]
    fn draw(key: u64, const label: String) using b -> u64 where setup {} { b.draw(key, setup.key(&label)) }

    /// Whether `value` is None.
    #[example("is_null(if cycle == 1 { null } else { cycle })")]
    #[rules(TESTS_NONE)]
    fn is_null(value: View) using b -> bool { b.retype(b.xor(b.present(value), 1), Type::Bool) }

    /// A value that is sometimes missing: None with probability `p`, and else `v`, which is evaluated only then.
    #[example("nullable(draw(), 0.5, cycle + 10)")]
    fn nullable(r: u64, p: f64, v: View) using b -> Any {
        let is_kept = b.xor(b.flip(r, p), 1);
        b.branch(is_kept, v, b.none(b.type_of(v)))
    }

    /// A whole number from 0 to `n − 1`, each as likely. It is `r × n / 2^64`, computed exactly and rounded down. It
    /// fails when `n` is 0.
    #[example("below(draw(), 1000)")]
    fn below(r: u64, n: u64) using b -> u64 {
        let refuse = func!((_n: u64) -> Result<bool> { bail!("`n` is 0, so there is nothing to choose from") });
        b.after(r, b.after(b.require(n, refuse, &[n]), b.mul_high(r, n)))
    }

    /// A value from `lo` to `hi`, each as likely. It has the bounds' common type. Integers, decimals, durations, dates
    /// and timestamps go from `lo` to `hi` in steps of their last place, with both ends: `lo + below(r, hi − lo + 1)`.
    /// An f64 is in [lo, hi). It fails when the bounds are reversed.
    #[example(r#"between(draw(), decimal("-5.00"), decimal("20.00"))"#)]
    #[rules(TAKES_BOUNDS)]
    fn between(r: u64, lo: View, hi: View) using b -> Any { b.between(r, lo, hi)? }

    /// True with probability `p`.
    #[example("flip(draw(), 0.5)")]
    fn flip(r: u64, p: f64) using b -> bool { b.flip(r, p) }

    /// One of the given values, each as likely. It is number `below(r, n)` of the `n`. They are typed as the arms of an
    /// `if`, and only the chosen one is evaluated.
    #[example(r#"choose(draw(), "red", "green", "no {cycle}")"#)]
    #[rules(CHOOSES)]
    fn choose(r: u64, v: Many<View>) using b -> Any {
        if v.is_empty() {
            bail!("it needs at least one value to choose from");
        }
        b.nth(&v, b.mul_high(r, v.len() as u64))
    }

    /// One of the given values, by the constant weight after each. Otherwise it is as `choose`.
    #[example(r#"choose_weighted(draw(), "GET", 6, "PUT", 3, null, 1)"#)]
    #[rules(CHOOSES_BY_WEIGHT)]
    fn choose_weighted(r: u64, pairs: Many<View>) using b -> Any { b.choose_weighted(r, &pairs)? }
}
