//! The statistics that are reported for tables and columns.

use super::histogram::histogram;
use super::sketch::{Sketch, from_rank};
use crate::run::{Certainty, Field, Sampled};
use crate::value::{Type, Value};
use foldhash::HashMap;

/// Up to this many distinct values are all listed.
const FEW: u64 = 12;
/// Otherwise, this many of the texts with a share of at least a thousandth are.
const COMMONEST: usize = 5;

/// A table, an innermost traversal, or a program that has neither.
pub(super) struct TableProfile {
    pub name: String,
    pub sampled: Sampled,
    pub header: usize,
    pub columns: Vec<Profile>,
}

impl TableProfile {
    pub fn bytes(&self) -> f64 {
        self.header as f64 + self.sampled.bytes as f64 / self.sampled.seen.max(1) as f64 * self.sampled.rows as f64
    }

    pub fn is_open(&self) -> bool {
        self.sampled.certainty == Certainty::AtLeast
    }
}

pub(super) struct Profile {
    pub name: String,
    /// The type that it was measured as, and its own.
    pub ty: Type,
    pub type_name: String,
    pub nulls: u64,
    pub not_finite: u64,
    pub distinct: u64,
    pub is_distinct_exact: bool,
    /// It holds for the bars too.
    pub are_quantiles_exact: bool,
    /// The least, the quartiles and the greatest: of the values of a scalar, or else of the bytes of their text.
    pub quantiles: Option<[Value; 5]>,
    pub text_range: Option<(String, String)>,
    /// Where each bin starts, and how many values it holds.
    pub histogram: Vec<(Value, u64)>,
    pub commonest: Vec<(Value, u64)>,
    pub is_withheld: bool,
}

impl Profile {
    pub fn new(field: &Field, mut sketch: Sketch) -> Profile {
        sketch.kept.sort_unstable();
        let (distinct, is_distinct_exact) = sketch.distinct();
        let Sketch { ty, kept, .. } = &sketch;
        let value = |rank| from_rank(if ty.is_scalar() { *ty } else { Type::U64 }, rank).to_value();
        let quartile = |number: usize| kept[(kept.len() * number).div_ceil(4) - 1].0;
        let quantiles =
            sketch.range.map(|(least, most)| [least, quartile(1), quartile(2), quartile(3), most].map(value));
        let scaled = |(value, count): (Value, usize)| {
            (value, (count as f64 * sketch.count as f64 / kept.len() as f64).round() as u64)
        };
        let (bins, commonest) = match sketch.range {
            Some(range) if ty.is_scalar() && distinct > FEW => (histogram(*ty, range, kept), Vec::new()),
            _ if ty.is_scalar() => {
                (Vec::new(), kept.chunk_by(|a, b| a == b).map(|run| (value(run[0].0), run.len())).collect())
            }
            _ => (Vec::new(), commonest_texts(&sketch, distinct <= FEW)),
        };
        Profile {
            name: field.name.clone(),
            ty: *ty,
            type_name: field.type_name.clone(),
            nulls: sketch.nulls,
            not_finite: sketch.not_finite,
            distinct,
            is_distinct_exact,
            are_quantiles_exact: kept.len() as u64 == sketch.count,
            quantiles,
            text_range: sketch.text_range.clone(),
            histogram: bins.into_iter().map(scaled).collect(),
            commonest: commonest.into_iter().map(scaled).collect(),
            is_withheld: false,
        }
    }

    /// Drops all that reveals a value, and keeps the counts.
    pub fn withhold(&mut self) {
        (self.quantiles, self.text_range, self.histogram, self.commonest) = Default::default();
        self.is_withheld = true;
    }
}

fn commonest_texts(sketch: &Sketch, are_few: bool) -> Vec<(Value, usize)> {
    let mut counts: HashMap<u64, usize> = HashMap::default();
    sketch.kept.iter().for_each(|&(_, hash)| *counts.entry(hash).or_default() += 1);
    // A text that is too rare to be sure of its place among the frequent ones is left out, with all that are rarer.
    let missed = counts.iter().filter(|(hash, _)| !sketch.frequent.contains_key(hash)).map(|(_, &count)| count).max();
    let least = missed.unwrap_or(0).max(if are_few { 1 } else { (sketch.kept.len() / 1000).max(2) });
    let texts = sketch.frequent.iter().filter_map(|(hash, (_, text))| Some((*counts.get(hash)?, text.as_str())));
    let mut texts: Vec<_> = texts.filter(|&(count, _)| count >= least).collect();
    texts.sort_unstable_by_key(|&(count, text)| (std::cmp::Reverse(count), text));
    texts.truncate(if are_few { texts.len() } else { COMMONEST });
    texts.into_iter().map(|(count, text)| (text.into(), count)).collect()
}
