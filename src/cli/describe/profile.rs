//! What a column's tally comes to.

use super::histogram::histogram;
use super::tally::{Tally, ranked};
use crate::value::{Type, Value};
use foldhash::HashMap;

/// Up to this many distinct values are all listed. Of more texts, so many of those that make up a thousandth are.
const FEW: u64 = 12;
const COMMONEST: usize = 5;

pub(super) struct Profile {
    pub name: String,
    pub ty: Type,
    pub nulls: u64,
    pub not_finite: u64,
    pub distinct: u64,
    /// Whether the number of distinct values is exact, and whether the quartiles and the bars are.
    pub is_exact: [bool; 2],
    /// The least, the quartiles and the greatest: of the values of a scalar, or else of the bytes of their text.
    pub five: Option<[Value; 5]>,
    pub text_range: Option<(String, String)>,
    /// Where each bin starts, and how many values it holds.
    pub histogram: Vec<(Value, u64)>,
    pub commonest: Vec<(Value, u64)>,
    pub is_withheld: bool,
}

impl Profile {
    pub fn new(name: &str, mut tally: Tally) -> Profile {
        tally.kept.sort_unstable();
        let ((distinct, is_counted), Tally { ty, kept, .. }) = (tally.distinct(), &tally);
        let value = |rank| ranked(if ty.is_scalar() { *ty } else { Type::U64 }, rank).to_value();
        let quartile = |number: usize| kept[(kept.len() * number).div_ceil(4) - 1].0;
        let five = tally.range.map(|(least, most)| [least, quartile(1), quartile(2), quartile(3), most].map(value));
        let scaled = |(value, count): (Value, usize)| {
            (value, (count as f64 * tally.count as f64 / kept.len() as f64).round() as u64)
        };
        let (bins, commonest) = match tally.range {
            Some(range) if ty.is_scalar() && distinct > FEW => (histogram(*ty, range, kept), Vec::new()),
            _ if ty.is_scalar() => {
                (Vec::new(), kept.chunk_by(|a, b| a == b).map(|run| (value(run[0].0), run.len())).collect())
            }
            _ => (Vec::new(), commonest_texts(&tally, distinct <= FEW)),
        };
        Profile {
            name: name.to_owned(),
            ty: *ty,
            nulls: tally.nulls,
            not_finite: tally.not_finite,
            distinct,
            is_exact: [is_counted, kept.len() as u64 == tally.count],
            five,
            text_range: tally.text_range.clone(),
            histogram: bins.into_iter().map(scaled).collect(),
            commonest: commonest.into_iter().map(scaled).collect(),
            is_withheld: false,
        }
    }

    /// Forgets all that tells a value, and keeps the counts.
    pub fn withhold(&mut self) {
        (self.five, self.text_range, self.histogram, self.commonest) = Default::default();
        self.is_withheld = true;
    }
}

fn commonest_texts(tally: &Tally, are_few: bool) -> Vec<(Value, usize)> {
    let mut counts: HashMap<u64, usize> = HashMap::default();
    tally.kept.iter().for_each(|&(_, hash)| *counts.entry(hash).or_default() += 1);
    // A text that is too rare to be sure of its place among the frequent ones is left out, with all that are rarer.
    let missed = counts.iter().filter(|(hash, _)| !tally.frequent.contains_key(hash)).map(|(_, &count)| count).max();
    let least = missed.unwrap_or(0).max(if are_few { 1 } else { (tally.kept.len() / 1000).max(2) });
    let texts = tally.frequent.iter().filter_map(|(hash, (_, text))| Some((*counts.get(hash)?, text.as_str())));
    let mut texts: Vec<_> = texts.filter(|&(count, _)| count >= least).collect();
    texts.sort_unstable_by_key(|&(count, text)| (std::cmp::Reverse(count), text));
    texts.truncate(if are_few { texts.len() } else { COMMONEST });
    texts.into_iter().map(|(count, text)| (text.into(), count)).collect()
}
