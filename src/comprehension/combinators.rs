//! Sources that are made from other sources.

use super::Combinator;
use super::context::Quota;
use super::sequence::{Items, Sequence};
use crate::diagnostics::{Result, bail};
use crate::value::Value;
use foldhash::HashSet;

/// The most scores that `interval_seq` compares: its items times its length.
const MAX_SCORES: u128 = 1 << 28;
/// A value in a hash set, which is at worst half empty.
const SET_ENTRY_BYTES: usize = 2 * size_of::<Value>();

/// `count` is that of `take`, `skip` and `cycle`.
pub(super) fn combine<'a>(
    combinator: Combinator,
    mut parts: Vec<Sequence<'a>>,
    count: u64,
    quota: &mut Quota,
) -> Result<Sequence<'a>> {
    use Combinator::*;
    let count = u128::from(count);
    match combinator {
        Concat => Ok(joined(parts)),
        Unique => {
            let all = joined(parts);
            let mut seen = set_for(&all, *quota)?;
            Sequence::held(all.iter().filter(|value| seen.insert(value.clone())), quota)
        }
        Intersect => {
            let mut common = set_of(&parts[0], *quota)?;
            for other in &parts[1..] {
                let other = set_of(other, *quota)?;
                common.retain(|value| other.contains(value));
            }
            Sequence::held(parts[0].iter().filter(|value| common.remove(value)), quota)
        }
        Subtract => {
            let unwanted = set_of(&parts[1], *quota)?;
            check_fits(parts[0].len, *quota)?;
            Sequence::held(parts[0].iter().filter(|value| !unwanted.contains(value)), quota)
        }
        Interleave => {
            round_robin(parts.iter().map(|part| (part, part.len)).collect(), |part, round| part.get(round), quota)
        }
        Reverse => {
            let base = parts.remove(0);
            if base.len > 1 << 64 {
                bail!("it has more than 2^64 elements");
            }
            Ok(Sequence::computed(base.len, move |index| base.get(base.len - 1 - index)))
        }
        Take => Ok(Sequence { len: parts[0].len.min(count), ..parts.remove(0) }),
        Skip => {
            let base = parts.remove(0);
            Ok(Sequence::computed(base.len.saturating_sub(count), move |index| base.get(index + count)))
        }
        Cycle => {
            let base = parts.remove(0);
            Ok(Sequence::computed(base.len.saturating_mul(count), move |index| base.get(index % base.len)))
        }
        ConcatSeq => {
            let repeated = |(item, len)| Sequence { len, items: Items::One(item) };
            Ok(joined(ratios(&parts[0], &parts[1], quota)?.into_iter().map(repeated).collect()))
        }
        Bucket => round_robin(ratios(&parts[0], &parts[1], quota)?, |item, _| item.clone(), quota),
        IntervalSeq => evenly_spread(&ratios(&parts[0], &parts[1], quota)?, quota),
    }
}

fn joined(parts: Vec<Sequence<'_>>) -> Sequence<'_> {
    let mut len = 0u128;
    let with_start = |part: &Sequence<'_>| {
        let start = len;
        len = len.saturating_add(part.len);
        start
    };
    let starts: Vec<_> = parts.iter().map(with_start).collect();
    Sequence { len, items: Items::Joined(starts.into_iter().zip(parts).collect()) }
}

/// Fails early if `len` values exceed the quota.
fn check_fits(len: u128, mut quota: Quota) -> Result<()> {
    quota.take(len, size_of::<Value>()).map(drop)
}

/// An empty set, if the quota allows for the whole sequence in it.
fn set_for(sequence: &Sequence<'_>, mut quota: Quota) -> Result<HashSet<Value>> {
    quota.take(sequence.len, SET_ENTRY_BYTES).map(|_| HashSet::default())
}

fn set_of(sequence: &Sequence<'_>, quota: Quota) -> Result<HashSet<Value>> {
    let mut set = set_for(sequence, quota)?;
    set.extend(sequence.iter());
    Ok(set)
}

/// Each item with its count.
fn ratios(items: &Sequence<'_>, counts: &Sequence<'_>, quota: &mut Quota) -> Result<Vec<(Value, u128)>> {
    if items.len != counts.len {
        bail!("it has {} items, but {} counts", items.len, counts.len);
    }
    quota.take(items.len, size_of::<(u128, Sequence<'_>)>())?;
    Ok(items.iter().zip(counts.iter().map(|count| count.view().bits().into())).collect())
}

/// Takes one value from each input in turn, until each has given its count.
fn round_robin<'a, T>(
    mut inputs: Vec<(T, u128)>,
    give: impl Fn(&T, u128) -> Value,
    quota: &mut Quota,
) -> Result<Sequence<'a>> {
    let total = inputs.iter().fold(0u128, |total, &(_, count)| total.saturating_add(count));
    let mut values = Vec::with_capacity(quota.take(total, size_of::<Value>())?);
    for round in 0..total {
        inputs.retain(|&(_, count)| count > round);
        values.extend(inputs.iter().map(|(input, _)| give(input, round)));
    }
    Ok(Sequence::listed(values))
}

/// At each step, the item that lags furthest behind its share.
fn evenly_spread<'a>(ratios: &[(Value, u128)], quota: &mut Quota) -> Result<Sequence<'a>> {
    let total = quota.take(ratios.iter().map(|&(_, count)| count).sum::<u128>(), size_of::<Value>())?;
    if total as u128 * ratios.len() as u128 > MAX_SCORES {
        bail!("its {} items times its length of {total} are more than {MAX_SCORES}", ratios.len());
    }
    let mut tallies: Vec<_> = ratios.iter().map(|&(_, count)| (count as f64, 0.0)).collect();
    let next = |step: usize| {
        let lags = tallies.iter().map(|(count, given)| count * step as f64 / total as f64 - given).enumerate();
        let (chosen, _) = lags.fold((0, f64::NEG_INFINITY), |best, lag| if lag.1 > best.1 { lag } else { best });
        tallies[chosen].1 += 1.0;
        ratios[chosen].0.clone()
    };
    Ok(Sequence::listed((1..=total).map(next).collect::<Vec<_>>()))
}
