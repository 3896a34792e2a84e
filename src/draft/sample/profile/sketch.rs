//! Summaries of many values in bounded memory. None depends on the order of a hash table.

use crate::comprehension::splitmix64;
use crate::draft::sample::COMMON;
use foldhash::HashMap;

/// A longer text is never copied.
const MOST_BYTES: usize = 300;

/// Counts the rows in which something occurs, however often it does so in each.
#[derive(Clone, Copy, Default)]
pub(crate) struct RowCount {
    pub rows: u64,
    /// Rows are numbered from 1.
    pub last: u64,
}

impl RowCount {
    pub fn add(&mut self, row: u64) {
        self.rows += u64::from(self.last != row);
        self.last = row;
    }

    pub fn is_common(&self) -> bool {
        self.rows >= COMMON
    }
}

#[derive(Default)]
struct Tally {
    credit: u64,
    count: u64,
    seen: RowCount,
}

/// The commonest texts, by the method of Misra and Gries. A count is never too high, so no rare text passes as common.
pub(crate) struct Frequent {
    capacity: usize,
    tallies: HashMap<Box<str>, Tally>,
}

impl Frequent {
    pub fn new(capacity: usize) -> Frequent {
        Frequent { capacity, tallies: HashMap::default() }
    }

    pub fn add(&mut self, text: &str, row: u64) {
        let has_room = self.tallies.len() < self.capacity;
        let tally = match self.tallies.get_mut(text) {
            Some(tally) => tally,
            None if text.len() > MOST_BYTES => return,
            None if has_room => self.tallies.entry(text.into()).or_default(),
            None => {
                return self.tallies.retain(|_, tally| {
                    tally.credit -= 1;
                    tally.credit > 0
                });
            }
        };
        tally.credit += 1;
        tally.count += 1;
        tally.seen.add(row);
    }

    /// The texts that may be copied, with their counts, from the commonest down.
    pub fn common(&self) -> Vec<(&str, u64)> {
        let common = self.tallies.iter().filter(|(_, tally)| tally.seen.is_common());
        let mut common: Vec<_> = common.map(|(text, tally)| (&**text, tally.count)).collect();
        common.sort_unstable_by_key(|&(text, count)| (!count, text));
        common
    }

    /// The counts alone, of rare texts too, from the highest down.
    pub fn counts(&self) -> Vec<u64> {
        let mut counts: Vec<_> = self.tallies.values().map(|tally| tally.count).collect();
        counts.sort_unstable_by_key(|count| !count);
        counts
    }
}

/// How often each of a sample of the distinct values occurs. Their hashes choose them, so all columns sample alike.
pub(crate) struct Distinct {
    capacity: usize,
    /// Each hash that ends in `level` zero bits.
    counts: HashMap<u64, u64>,
    level: u32,
    last: u64,
    pub total: u64,
    pub has_repeats: bool,
    /// Whether equal values stand together.
    pub is_grouped: bool,
}

impl Distinct {
    pub fn new(capacity: usize) -> Distinct {
        let counts = HashMap::default();
        Distinct { capacity, counts, level: 0, last: 0, total: 0, has_repeats: false, is_grouped: true }
    }

    pub fn add(&mut self, hash: u64) {
        self.total += 1;
        self.has_repeats |= hash == self.last;
        if hash.trailing_zeros() >= self.level {
            let count = self.counts.entry(hash).or_default();
            self.has_repeats |= *count > 0;
            self.is_grouped &= *count == 0 || hash == self.last;
            *count += 1;
            if self.counts.len() > self.capacity {
                self.level += 1;
                self.counts.retain(|hash, _| hash.trailing_zeros() >= self.level);
            }
        }
        self.last = hash;
    }

    pub fn estimate(&self) -> u64 {
        if self.has_repeats { ((self.counts.len() as u64) << self.level).min(self.total) } else { self.total }
    }

    /// How often each sampled value occurs, in rising order.
    pub fn sizes(&self) -> Vec<f64> {
        let mut sizes: Vec<_> = self.counts.values().map(|&count| count as f64).collect();
        sizes.sort_by(f64::total_cmp);
        sizes
    }

    /// How many of its values the other could have sampled, and how many of those it has.
    pub fn within(&self, other: &Distinct) -> (usize, usize) {
        let comparable = self.counts.keys().filter(|hash| hash.trailing_zeros() >= other.level);
        comparable.fold((0, 0), |(all, found), hash| (all + 1, found + usize::from(other.counts.contains_key(hash))))
    }
}

/// The range, the order and a sample of some numbers.
#[derive(Default)]
pub(crate) struct Spread {
    capacity: usize,
    kept: Vec<f64>,
    pub count: u64,
    pub min: f64,
    pub max: f64,
    first: f64,
    last: f64,
    /// From the first to the second.
    step: f64,
    equal_steps: u64,
    rises_by_one: u64,
    deepest_fall: f64,
    /// How many equal the first.
    starts: u64,
}

impl Spread {
    pub fn new(capacity: usize) -> Spread {
        Spread { capacity, ..Spread::default() }
    }

    pub fn add(&mut self, x: f64) {
        match self.count {
            0 => (self.min, self.max, self.first, self.last) = (x, x, x, x),
            1 => self.step = x - self.last,
            _ => self.equal_steps += u64::from(x - self.last == self.step),
        }
        self.count += 1;
        self.rises_by_one += u64::from(x == self.last + 1.0);
        self.deepest_fall = self.deepest_fall.max(self.last - x);
        self.starts += u64::from(x == self.first);
        (self.min, self.max, self.last) = (self.min.min(x), self.max.max(x), x);
        if self.kept.len() < self.capacity {
            self.kept.push(x);
        } else if let Some(place) = self.kept.get_mut((splitmix64(!self.count) % self.count) as usize) {
            *place = x;
        }
    }

    pub fn sorted(&self) -> Vec<f64> {
        let mut sorted = self.kept.clone();
        sorted.sort_by(f64::total_cmp);
        sorted
    }

    /// Whether they rise, though some may come a little late.
    pub fn is_rising(&self) -> bool {
        let span = self.max - self.min;
        self.deepest_fall * 50.0 < span && self.last - self.first > 0.9 * span
    }

    /// What each is above the one before, if that is always the same.
    pub fn steady_step(&self) -> Option<f64> {
        (self.count > 2 && self.equal_steps + 2 == self.count && self.step > 0.0).then_some(self.step)
    }

    /// If they count up from 0 or 1 again and again: from which, and how many times.
    pub fn restarts(&self) -> Option<(u64, u64)> {
        let counts = self.rises_by_one > 0 && self.rises_by_one + self.starts == self.count;
        (counts && [0.0, 1.0].contains(&self.first)).then_some((self.first as u64, self.starts))
    }
}
