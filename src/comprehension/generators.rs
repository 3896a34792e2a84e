//! Sources that are made from numbers.

use super::Generator;
use super::context::Quota;
use super::sequence::Sequence;
use crate::diagnostics::{Result, bail};
use crate::value::Value;
use std::iter::successors;

/// `arguments` holds the bits of the generator's parameters.
pub(super) fn generate<'a>(generator: Generator, arguments: [u64; 3], quota: &mut Quota) -> Result<Sequence<'a>> {
    use Generator::*;
    let [first, _, count] = arguments;
    let [a, b, last] = arguments.map(f64::from_bits);
    let at_most = |most| {
        if first > most {
            bail!("its argument is {first}, but past {most} the numbers do not fit a u64");
        }
        Ok(first)
    };
    let fibonacci = successors(Some((0u64, 1u64)), |&(before, n)| Some((n, n.checked_add(before)?))).map(|(_, n)| n);
    let powers = (0..64).map(|exponent| 1u64 << exponent);
    let geometric = successors(Some(a), |x| Some(x * b));
    let ratio_above = |least: f64| {
        if !b.is_finite() || b <= least {
            bail!("the ratio must be finite and above {least}, but is {b:?}");
        }
        Ok(())
    };
    match generator {
        Fib => held(fibonacci.take(at_most(93)? as usize), quota),
        FibUntil => held(fibonacci.take_while(|&n| n <= first), quota),
        Pow2 => held(powers.take(at_most(64)? as usize), quota),
        Pow2Until => held(powers.take_while(|&n| n <= first), quota),
        Binomial => {
            let n = u128::from(at_most(67)?);
            let row = successors(Some((0, 1)), |&(k, c)| (k < n).then(|| (k + 1, c * (n - k) / (k + 1))));
            held(row.map(|(_, c)| c as u64), quota)
        }
        Geometric => {
            ratio_above(0.0)?;
            Ok(Sequence::members(geometric.take(quota.take(count, size_of::<f64>())?).collect::<Vec<_>>().into()))
        }
        GeometricUntil => {
            ratio_above(1.0)?;
            held(geometric.take_while(|&x| a > 0.0 && x <= last), quota)
        }
        LinearStarts => {
            let step = (b - a) / count as f64;
            Ok(Sequence::computed(count.into(), move |index| (a + step * index as f64).into()))
        }
        LinearSteps => Ok(steps(a, b, count, move |gaps, index| a + ((b - a) / gaps) * index)),
        LogSteps if a > 0.0 && b > 0.0 => {
            let (from, to) = (libm::log(a), libm::log(b));
            Ok(steps(a, b, count, move |gaps, index| libm::exp(from + ((to - from) / gaps) * index)))
        }
        LogSteps => bail!("both ends must be above 0, but are {a:?} and {b:?}"),
    }
}

fn held<'a>(numbers: impl Iterator<Item = impl Into<Value>>, quota: &mut Quota) -> Result<Sequence<'a>> {
    Sequence::held(numbers.map(Into::into), quota)
}

/// `count` numbers whose ends are exactly `first` and `last`.
fn steps<'a>(first: f64, last: f64, count: u64, between: impl Fn(f64, f64) -> f64 + 'a) -> Sequence<'a> {
    Sequence::computed(count.into(), move |index| {
        Value::from(match index as u64 {
            0 => first,
            index if index == count - 1 => last,
            index => between((count - 1) as f64, index as f64),
        })
    })
}
