//! A summary of a column's values, in memory that depends on neither their number nor their size.

use crate::comprehension::splitmix64;
use crate::diagnostics::cut;
use crate::value::{Type, View};
use foldhash::{HashMap, HashSet};

/// How many values are kept of all columns together, and at most of one.
const KEPT_IN_ALL: usize = 1 << 21;
const MOST_KEPT: usize = 1 << 17;
/// How many characters of a text are kept.
const KEPT_CHARACTERS: usize = 100;

pub(super) struct Sketch {
    pub ty: Type,
    capacity: usize,
    pub nulls: u64,
    /// The floats that are NaN or infinite, which count as distinct values and nowhere else.
    pub not_finite: u64,
    /// All the other values.
    pub count: u64,
    /// The least and greatest measure: the rank of a scalar, or the bytes of a text.
    pub range: Option<(u64, u64)>,
    /// The start of the least and the greatest text.
    pub text_range: Option<(String, String)>,
    /// The measure and hash of each value of a reservoir sample, of at most `capacity`.
    pub kept: Vec<(u64, u64)>,
    /// Each hash that ends in `level` zero bits, to estimate the number of distinct values.
    hashes: HashSet<u64>,
    level: u32,
    /// By hash, the texts that may be the commonest (Misra and Gries), each with its counter.
    pub frequent: HashMap<u64, (u64, String)>,
}

/// Turns the bits of a scalar into a number that sorts as the scalar does.
fn rank(ty: Type, bits: u64) -> u64 {
    match ty {
        Type::U64 | Type::Bool => bits,
        Type::F64 if bits >> 63 == 1 => !bits,
        _ => bits ^ 1 << 63,
    }
}

pub(super) fn from_rank(ty: Type, rank: u64) -> View<'static> {
    let bits = match ty {
        Type::U64 | Type::Bool => rank,
        Type::F64 if rank >> 63 == 0 => !rank,
        _ => rank ^ 1 << 63,
    };
    View::scalar(ty, bits)
}

impl Sketch {
    pub fn new(ty: Type, columns: usize) -> Sketch {
        let capacity = (KEPT_IN_ALL / columns).clamp(32, MOST_KEPT);
        let (range, text_range, kept, hashes, frequent) = Default::default();
        Sketch { ty, capacity, nulls: 0, not_finite: 0, count: 0, range, text_range, kept, hashes, level: 0, frequent }
    }

    pub fn add(&mut self, value: View<'_>) {
        let (measure, hash) = match value {
            View::None => return self.nulls += 1,
            View::Str(text) => (text.len() as u64, self.add_text(text)),
            View::F64(x) if x.is_nan() => (0, splitmix64(f64::NAN.to_bits())),
            _ => (rank(self.ty, value.bits()), splitmix64(value.bits())),
        };
        if hash.trailing_zeros() >= self.level && self.hashes.insert(hash) && self.hashes.len() > self.capacity {
            self.level += 1;
            self.hashes.retain(|hash| hash.trailing_zeros() >= self.level);
        }
        if matches!(value, View::F64(x) if !x.is_finite()) {
            return self.not_finite += 1;
        }
        self.count += 1;
        self.range =
            Some(self.range.map_or((measure, measure), |(least, most)| (least.min(measure), most.max(measure))));
        if self.kept.len() < self.capacity {
            self.kept.push((measure, hash));
        } else if let Some(place) = self.kept.get_mut((splitmix64(!self.count) % self.count) as usize) {
            *place = (measure, hash);
        }
    }

    /// Gives the text's hash.
    fn add_text(&mut self, text: &str) -> u64 {
        let (hash, start) = (xxhash_rust::xxh3::xxh3_64(text.as_bytes()), || cut(text, KEPT_CHARACTERS));
        let (least, most) = self.text_range.get_or_insert_with(|| (start(), start()));
        if text < least.as_str() {
            *least = start().min(std::mem::take(least));
        } else if text > most.as_str() {
            *most = start().max(std::mem::take(most));
        }
        let has_room = self.frequent.len() < (self.capacity / 32).max(16);
        match self.frequent.get_mut(&hash) {
            Some((counter, _)) => *counter += 1,
            None if has_room => _ = self.frequent.insert(hash, (1, start())),
            None => self.frequent.retain(|_, (counter, _)| {
                *counter -= 1;
                *counter > 0
            }),
        }
        hash
    }

    /// How many values differ, and whether that is exact.
    pub fn distinct(&self) -> (u64, bool) {
        (((self.hashes.len() as u64) << self.level).min(self.count + self.not_finite), self.level == 0)
    }
}
