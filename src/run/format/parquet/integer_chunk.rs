//! A column that is stored as integers. The `parquet` crate's own writer takes several times as long for each value.

use super::encodings::integers;
use super::packing::{write_differences, write_entries};
use super::pages::{DICTIONARY_BYTES, Pages, UNSEEN};
use arrow_array::Array;
use bytes::Bytes;
use parquet::basic::{Encoding, SortOrder, Type};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::statistics::{Statistics, ValueStatistics};

/// So many values around the first have their place in a dictionary without being hashed.
const NEAR: usize = 1 << 13;

pub(super) struct IntegerChunk {
    pages: Pages,
    /// That of the open page, and its values unless they are plain.
    encoding: Encoding,
    values: Vec<i64>,
    numbers: Vec<u32>,
    dictionary: Option<Dictionary>,
    is_narrow: bool,
    /// It flips the top bit of an unsigned value, which then sorts as signed ones do. The bounds are flipped too.
    flip: i64,
    bounds: (i64, i64),
}

#[derive(Default)]
struct Dictionary {
    entries: Vec<i64>,
    /// The numbers of the values from `floor` on, and of all others.
    floor: i64,
    near: Vec<u32>,
    far: foldhash::HashMap<i64, u32>,
}

impl Dictionary {
    fn number_all(&mut self, values: &[i64], out: &mut Vec<u32>) {
        if let (Some(first), []) = (values.first(), &self.near[..]) {
            (self.floor, self.near) = (first.wrapping_sub(NEAR as i64 / 2), vec![UNSEEN; NEAR]);
        }
        let Dictionary { entries, floor, near, far } = self;
        out.extend(values.iter().map(|&value| {
            let place = usize::try_from(value.wrapping_sub(*floor)).ok();
            let number =
                place.and_then(|place| near.get_mut(place)).unwrap_or_else(|| far.entry(value).or_insert(UNSEEN));
            if *number == UNSEEN {
                *number = entries.len() as u32;
                entries.push(value);
            }
            *number
        }));
    }
}

fn write_plain(out: &mut Vec<u8>, values: &[i64], is_narrow: bool) {
    match is_narrow {
        true => out.extend(values.iter().flat_map(|&value| (value as i32).to_le_bytes())),
        false => out.extend(values.iter().flat_map(|value| value.to_le_bytes())),
    }
}

impl IntegerChunk {
    pub fn new(pages: Pages, encoding: Encoding) -> IntegerChunk {
        IntegerChunk {
            encoding,
            values: Vec::new(),
            numbers: Vec::new(),
            dictionary: (encoding == Encoding::RLE_DICTIONARY).then(Dictionary::default),
            is_narrow: pages.column.physical_type() == Type::INT32,
            flip: if pages.column.sort_order() == SortOrder::UNSIGNED { i64::MIN } else { 0 },
            bounds: (i64::MAX, i64::MIN),
            pages,
        }
    }

    pub fn write(&mut self, array: &dyn Array) -> Result<()> {
        let values = integers(array).expect("it is stored as integers");
        self.pages.add_rows(array);
        match (self.encoding, &mut self.dictionary) {
            (Encoding::RLE_DICTIONARY, Some(dictionary)) => {
                dictionary.number_all(&values, &mut self.numbers);
                if 8 * dictionary.entries.len() >= DICTIONARY_BYTES {
                    self.end_page()?;
                    self.encoding = Encoding::PLAIN;
                }
            }
            (encoding, _) => {
                self.take_bounds(&values);
                match encoding {
                    Encoding::PLAIN => write_plain(&mut self.pages.values, &values, self.is_narrow),
                    _ => self.values.extend_from_slice(&values),
                }
            }
        }
        if self.pages.is_full() { self.end_page() } else { Ok(()) }
    }

    fn take_bounds(&mut self, values: &[i64]) {
        let keys = || values.iter().map(|value| value ^ self.flip);
        let (least, most) = self.bounds;
        // Most batches lie within the bounds so far. A difference tells that without a comparison, and so in vector code.
        let outside = keys().fold(0, |signs, key| signs | key.wrapping_sub(least) | most.wrapping_sub(key));
        if outside < 0 || most.checked_sub(least).is_none_or(|span| span < 0) {
            self.bounds = keys().fold(self.bounds, |(least, most), key| (least.min(key), most.max(key)));
        }
    }

    fn end_page(&mut self) -> Result<()> {
        let out = &mut self.pages.values;
        match (self.encoding, &self.dictionary) {
            (Encoding::RLE_DICTIONARY, Some(own)) => write_entries(out, &self.numbers, own.entries.len() as u32),
            (Encoding::DELTA_BINARY_PACKED, _) => write_differences(out, &self.values, self.is_narrow),
            _ => {}
        }
        self.numbers.clear();
        self.values.clear();
        self.pages.end_page(self.encoding)
    }

    pub fn close(mut self) -> Result<(Bytes, ColumnCloseResult)> {
        if self.pages.has_open_rows() {
            self.end_page()?;
        }
        let (entries, mut plain) = (self.dictionary.take().map(|dictionary| dictionary.entries), Vec::new());
        if let Some(entries) = &entries {
            self.take_bounds(entries);
            write_plain(&mut plain, entries, self.is_narrow);
        }
        let statistics =
            if self.is_narrow { self.statistics(|bound| bound as i32) } else { self.statistics(|bound| bound) };
        self.pages.close(entries.map(|entries| (&plain[..], entries.len() as u32)), statistics)
    }

    fn statistics<T>(&self, stored: fn(i64) -> T) -> Statistics
    where
        Statistics: From<ValueStatistics<T>>,
    {
        let (least, most) = self.bounds;
        let [least, most] = [least, most].map(|bound| (least <= most).then(|| stored(bound ^ self.flip)));
        let statistics = ValueStatistics::new(least, most, None, Some(self.pages.nulls), false);
        // The fields that old readers know are ordered as signed.
        statistics.with_backwards_compatible_min_max(self.flip == 0).into()
    }
}
