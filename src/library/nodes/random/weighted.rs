//! Weighted choice.

use crate::ir::{Func, Working};
use crate::library::prelude::*;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// Up to this many values, comparing with every running sum is faster than a search.
pub(super) const MOST_COMPARISONS: usize = 16;

/// The least number in `0..=end` for which `holds` is false. It must be false from there up to `end`.
pub(super) fn first_failing(end: u64, holds: impl Fn(u64) -> bool) -> u64 {
    let (mut low, mut high) = (0, end);
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle) { low = middle + 1 } else { high = middle }
    }
    low
}

/// The sum of the weights, unless they are invalid.
pub(crate) fn checked_total(weights: &[f64]) -> Result<f64> {
    if weights.is_empty() {
        bail!("the list of weights is empty"; help "give it at least one entry");
    }
    if let Some(weight) = weights.iter().find(|weight| !(weight.is_finite() && **weight >= 0.0)) {
        bail!("the weight {weight:?} is negative or not finite");
    }
    let total: f64 = weights.iter().sum();
    if total == 0.0 {
        bail!("the weights add up to 0");
    }
    if total.is_infinite() {
        bail!("the weights add up to more than a float can hold"; help "only their ratios count, so scale them down");
    }
    Ok(total)
}

/// The alias table `A`. Slot `i` gives `i` with the probability `shares[i]`, and else `aliases[i]`.
#[derive(Default)]
struct AliasTable {
    shares: Vec<f64>,
    aliases: Vec<usize>,
    light: VecDeque<(usize, f64)>,
    heavy: VecDeque<(usize, f64)>,
}

impl AliasTable {
    fn fill(&mut self, weights: &[f64]) -> Result<()> {
        let scale = weights.len() as f64 / checked_total(weights)?;
        let AliasTable { shares, aliases, light, heavy } = self;
        shares.clear();
        shares.resize(weights.len(), 1.0);
        aliases.clear();
        aliases.extend(0..weights.len());
        light.clear();
        heavy.clear();
        for (slot, weight) in weights.iter().enumerate() {
            let share = weight * scale;
            if share < 1.0 { &mut *light } else { &mut *heavy }.push_back((slot, share));
        }
        while let (Some((slot, share)), Some((donor, stock))) = (light.pop_front(), heavy.pop_front()) {
            (shares[slot], aliases[slot]) = (share, donor);
            let left = stock - (1.0 - share);
            if left < 1.0 { &mut *light } else { &mut *heavy }.push_back((donor, left));
        }
        Ok(())
    }

    /// Whether a slot gives itself, when the upper half of the input is `coin`.
    fn keeps(coin: u64, share: f64) -> bool {
        coin as f64 / f64::from(u32::MAX) < share
    }

    fn sample(&self, x: u64) -> usize {
        let slot = (x % self.shares.len() as u64) as usize;
        if AliasTable::keeps(x >> 32, self.shares[slot]) { slot } else { self.aliases[slot] }
    }
}

/// `A(x)`, in integer primitives.
pub(crate) fn alias_index(b: &Build<'_>, weights: &[f64], x: Wire) -> Result<Wire> {
    let mut table = AliasTable::default();
    table.fill(weights)?;
    let slot = b.rem(x, weights.len() as u64);
    if table.aliases.iter().copied().eq(0..weights.len()) {
        return Ok(slot);
    }
    let thresholds = table.shares.iter().map(|&share| first_failing(1 << 32, |coin| AliasTable::keeps(coin, share)));
    let keeps = b.lt(b.shr(x, 32), b.table(thresholds, slot));
    Ok(b.select(keeps, slot, b.table(table.aliases.iter().map(|&alias| alias as u64), slot)))
}

/// `A(x)` for any number of weights, prepared once for all calls.
pub(crate) enum WeightedIndex {
    Few(Vec<f64>),
    /// So many would be slow to compile as tables of constants.
    Many(Arc<Func>, u64),
}

impl WeightedIndex {
    const MOST_AS_CONSTANTS: usize = 1024;

    pub fn new(mut weights: Vec<f64>) -> Result<WeightedIndex> {
        // With the greatest as 1, neither the total nor its inverse overflows.
        let greatest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        weights.iter_mut().for_each(|weight| *weight /= greatest);
        if weights.len() <= WeightedIndex::MOST_AS_CONSTANTS {
            return checked_total(&weights).map(|_| WeightedIndex::Few(weights));
        }
        let mut table = AliasTable::default();
        table.fill(&weights)?;
        (table.light, table.heavy) = Default::default();
        Ok(WeightedIndex::Many(Arc::new(func!((x: u64) -> u64 { table.sample(x) as u64 })), weights.len() as u64))
    }

    pub fn of(&self, b: &Build<'_>, x: Wire) -> Result<Wire> {
        match self {
            WeightedIndex::Few(weights) => alias_index(b, weights, x),
            // The minimum only tells the optimiser the range.
            WeightedIndex::Many(sample, count) => Ok(b.min(b.call(sample.clone(), &[x]), count - 1)),
        }
    }
}

fn parse_weight(text: &str) -> Result<f64> {
    text.trim().parse().or_else(|_| bail!("the weight {} is not a number", quoted(text)))
}

fn parse_entry(piece: &str) -> Result<(&str, f64)> {
    let Some((value, weight)) = piece.split_once(':') else { bail!("{} is not `value:weight`", quoted(piece)) };
    Ok((value, parse_weight(weight)?))
}

fn entries<'a>(list: &'a str, separators: &[char]) -> impl Iterator<Item = Result<(&'a str, f64)>> {
    list.split(separators).map(str::trim).filter(|piece| !piece.is_empty()).map(parse_entry)
}

const LIST_SEPARATORS: &[char] = &[';', ','];
pub(super) const NUMBER_SEPARATORS: &[char] = &[' ', ';', ','];

fn text_list(list: &str) -> Result<(Vec<&str>, Vec<f64>)> {
    entries(list, LIST_SEPARATORS).collect()
}

fn integer_list(list: &str, separators: &[char]) -> Result<(Vec<u64>, Vec<f64>)> {
    let parse = |(value, weight): (&str, f64)| match value.trim().parse::<u64>() {
        Ok(value) => Ok((value, weight)),
        Err(_) => bail!("the value {} is not a u64", quoted(value)),
    };
    entries(list, separators).map(|entry| parse(entry?)).collect()
}

fn histogram(spec: &str) -> Result<(Vec<u64>, Vec<f64>)> {
    if spec.contains(':') {
        return integer_list(spec, NUMBER_SEPARATORS);
    }
    let pieces =
        spec.trim_end_matches(|c: char| c.is_whitespace() || NUMBER_SEPARATORS.contains(&c)).split(NUMBER_SEPARATORS);
    let weight = |piece: &str| match piece.trim() {
        "" => bail!("{} has an empty place among its weights, which would shift the labels after it", quoted(spec);
            help "put one separator between each two weights, as in `\"5 3 2\"`, or give the labels: `\"0:5, 1:3, 2:2\"`"),
        _ => parse_weight(piece),
    };
    (0u64..).zip(pieces).map(|(label, piece)| Ok((label, weight(piece)?))).collect()
}

fn refuse_zero(weights: &[f64]) -> Result<()> {
    match weights.iter().position(|&weight| weight == 0.0) {
        Some(index) => bail!("entry {} has the weight 0, and all must be positive", index + 1),
        None => Ok(()),
    }
}

/// The position of the first weight whose running share of the total reaches `u`, or else of the last.
fn running_index(b: &Build<'_>, weights: &[f64], u: Wire) -> Result<Wire> {
    let total = checked_total(weights)?;
    let mut sum = 0.0;
    let running = weights[..weights.len() - 1].iter().map(|weight| {
        sum += weight / total;
        sum
    });
    let sums: Vec<f64> = running.collect();
    if weights.len() > MOST_COMPARISONS {
        let search = func!((u: f64) -> u64 { sums.partition_point(|&sum| sum < u) as u64 });
        return Ok(b.call(search, &[u]));
    }
    // A single value still reads `u`, which may be None.
    let passed = sums.iter().map(|&sum| b.float_lt(sum, u)).reduce(|count, passed| b.add(count, passed));
    Ok(passed.unwrap_or_else(|| b.float_lt(1.0, u)))
}

/// A list that is given at run time. It is parsed again only when it changes.
#[derive(Default)]
struct LatestList {
    text: String,
    values: Vec<Range<usize>>,
    weights: Vec<f64>,
    table: AliasTable,
    is_valid: bool,
}

impl LatestList {
    fn choose<'a>(&mut self, x: u64, list: &'a str) -> Result<&'a str> {
        if !self.is_valid || self.text != list {
            self.read(list)?;
        }
        Ok(&list[self.values[self.table.sample(x)].clone()])
    }

    fn read(&mut self, list: &str) -> Result<()> {
        self.is_valid = false;
        self.values.clear();
        self.weights.clear();
        for entry in entries(list, LIST_SEPARATORS) {
            let (value, weight) = entry?;
            let start = value.as_ptr().addr() - list.as_ptr().addr();
            self.values.push(start..start + value.len());
            self.weights.push(weight);
        }
        self.table.fill(&self.weights)?;
        list.clone_into(&mut self.text);
        self.is_valid = true;
        Ok(())
    }
}

nodes! {
    #![family("Weighted choice")]
    #![topic(Older, 1)]

    /// One of several texts, chosen by weight as by `alias_sample`. `spec` is a list of `value:weight` pieces, which
    /// `;` or `,` separate. Pieces are trimmed, empty ones are skipped, and a value ends at the first `:`. A piece
    /// without a weight is refused.
    ///
    /// Prefer [`choose_weighted`](#choose_weighted), whose values may be of any type.
    #[example(r#"weighted_strings(hash(cycle), "get:7;put:2;delete:1")"#)]
    fn weighted_strings(r: u64, const spec: String) using b -> String {
        let (values, weights) = text_list(&spec)?;
        b.table(values, alias_index(b, &weights, r)?)
    }

    /// One of several u64 numbers, chosen by weight as by `weighted_strings`.
    ///
    /// Prefer [`choose_weighted`](#choose_weighted), whose values may be of any type.
    #[example(r#"weighted_u64(hash(cycle), "200:90;404:8;500:2")"#)]
    fn weighted_u64(r: u64, const spec: String) using b -> u64 {
        let (values, weights) = integer_list(&spec, LIST_SEPARATORS)?;
        b.table(values, alias_index(b, &weights, r)?)
    }

    /// One of several u64 numbers, chosen as by `weighted_u64`, but a weight of 0 is refused.
    ///
    /// Prefer [`choose_weighted`](#choose_weighted), whose values may be of any type.
    #[example(r#"weighted_pick(hash(cycle), "10:0.5;20:0.3;30:0.2")"#)]
    fn weighted_pick(r: u64, const spec: String) using b -> u64 {
        let (values, weights) = integer_list(&spec, LIST_SEPARATORS)?;
        refuse_zero(&weights)?;
        b.table(values, alias_index(b, &weights, r)?)
    }

    /// One of several texts, chosen as by `weighted_strings` from a list that need not be a constant. A bad list fails,
    /// and so does an empty one.
    #[example(r#"dynamic_weighted_select(hash(cycle), "old:1;new:{cycle}")"#)]
    fn dynamic_weighted_select(r: u64, spec: &str) into latest -> Working<LatestList, Result<&str>> {
        latest.choose(r, spec)
    }

    /// The position of one of `n` weights, from 0, each as often as its weight says. It uses the alias method:
    /// `r mod n` picks a slot, and `r >> 32` picks that slot or its alias. It is refused when there is no weight, one
    /// is negative or not finite, or all are 0.
    #[example("alias_sample(hash(cycle), 5, 3, 2)")]
    fn alias_sample(r: u64, const weights: Vec<f64>) using b -> u64 { alias_index(b, &weights, r)? }

    /// A u64 label, chosen by weight as by `alias_sample`. `spec` is split at every space, `,` and `;`. If it holds a
    /// `:`, its pieces are `label:weight`. Otherwise they are weights, labelled by their position from 0, and an empty
    /// piece among them is refused: write `"5 3 2"` or `"5,3,2"`.
    ///
    /// Prefer [`choose_weighted`](#choose_weighted), whose values may be of any type.
    #[example(r#"histribution(hash(cycle), "50 25 13 12")"#)]
    fn histribution(r: u64, const spec: String) using b -> u64 {
        let (labels, weights) = histogram(&spec)?;
        b.table(labels, alias_index(b, &weights, r)?)
    }

    /// One of several texts, which `key` picks by weight. Of a list like that of `weighted_strings`, it is the first
    /// value at which the running sum of `weight / total` is at least `unit_interval(hash(key))`; the last sum counts
    /// as 1. A weight of 0 is refused.
    ///
    /// Prefer [`choose_weighted`](#choose_weighted), whose values may be of any type.
    #[example(r#"one_of_weighted(cycle, "red:60,green:30,blue:10")"#)]
    fn one_of_weighted(key: u64, const spec: String) using b -> String {
        let (values, weights) = text_list(&spec)?;
        refuse_zero(&weights)?;
        b.table(values, running_index(b, &weights, b.unit(b.hash(key)))?)
    }
}
