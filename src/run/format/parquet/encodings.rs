//! The Parquet encoding of each column of a row group, chosen from its first batch.
//!
//! The writer's default tries a dictionary for every column, which costs more than generating the rows.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow_schema::{DataType, TimeUnit};
use parquet::basic::{Encoding, Type};
use parquet::file::properties::WriterPropertiesBuilder;
use parquet::schema::types::SchemaDescriptor;
use std::borrow::Cow;
use std::hash::Hash;

/// Differences are quicker to write than a dictionary, which must therefore save more than this many bits a value.
const DICTIONARY_MARGIN: usize = 2;

/// The widest differences that are packed. fastparquet misreads wider ones.
const MOST_DELTA_BITS: usize = 27;

#[derive(Debug, PartialEq)]
enum ColumnEncoding {
    Plain,
    Dictionary,
    Delta,
}

/// Watches that the differences in a column stay within a window of `MOST_DELTA_BITS`.
pub(super) struct DeltaWindow {
    last: Option<i64>,
    floor: i64,
}

impl DeltaWindow {
    /// The window that is centred on the differences of a column's first values.
    pub fn around(first: &dyn Array) -> DeltaWindow {
        let values = integers(first).unwrap_or_default();
        let (least, most) = difference_range(&values).unwrap_or_default();
        let slack = ((1 << MOST_DELTA_BITS) - 1u64).saturating_sub(most.abs_diff(least));
        DeltaWindow { last: values.last().copied(), floor: least.saturating_sub_unsigned(slack / 2) }
    }

    /// Takes the next values, and tells whether they can still be packed.
    pub fn admits(&mut self, array: &dyn Array) -> bool {
        let values = integers(array).unwrap_or_default();
        // This has no comparison, so that it becomes vector code on every processor.
        let excess = |before: i64, after: i64| {
            let difference = after.wrapping_sub(before);
            let overflow = (before ^ after) & (after ^ difference) & i64::MIN;
            (difference.wrapping_sub(self.floor) | overflow) as u64
        };
        let first = self.last.zip(values.first()).map_or(0, |(last, &first)| excess(last, first));
        let all = values.windows(2).fold(first, |all, pair| all | excess(pair[0], pair[1]));
        self.last = values.last().copied().or(self.last);
        all >> MOST_DELTA_BITS == 0
    }
}

/// The least and the greatest difference between neighbours, unless one overflows, which has tripped readers.
fn difference_range(values: &[i64]) -> Option<(i64, i64)> {
    values.windows(2).try_fold((i64::MAX, i64::MIN), |(least, most), pair| {
        pair[1].checked_sub(pair[0]).map(|difference| (least.min(difference), most.max(difference)))
    })
}

/// The columns whose numbers are in `uneven` are not packed as differences.
pub(super) fn choose(
    schema: &SchemaDescriptor,
    sample: &[ArrayRef],
    uneven: &[usize],
    properties: WriterPropertiesBuilder,
) -> WriterPropertiesBuilder {
    let columns = schema.columns().iter().zip(sample).enumerate();
    columns.fold(properties.set_dictionary_enabled(false), |properties, (number, (column, array))| {
        let path = column.path().clone();
        let width = if column.physical_type() == Type::INT32 { 32 } else { 64 };
        match for_column(array, width) {
            ColumnEncoding::Plain => properties,
            ColumnEncoding::Delta if uneven.contains(&number) => properties,
            ColumnEncoding::Dictionary => properties.set_column_dictionary_enabled(path, true),
            ColumnEncoding::Delta => properties.set_column_encoding(path, Encoding::DELTA_BINARY_PACKED),
        }
    })
}

/// An integer takes `width` bits if it is stored plainly.
fn for_column(array: &dyn Array, width: usize) -> ColumnEncoding {
    let count = array.len() - array.null_count();
    let if_few = |distinct: Option<usize>| distinct.map_or(ColumnEncoding::Plain, |_| ColumnEncoding::Dictionary);
    match array.data_type() {
        DataType::Float64 => if_few(few(array.as_primitive::<Float64Type>().iter().flatten().map(f64::to_bits), count)),
        DataType::Float32 => if_few(few(array.as_primitive::<Float32Type>().iter().flatten().map(f32::to_bits), count)),
        DataType::Utf8 => if_few(few(array.as_string::<i32>().iter().flatten(), count)),
        DataType::Binary => if_few(few(array.as_binary::<i32>().iter().flatten(), count)),
        _ => integers(array).map_or(ColumnEncoding::Plain, |values| for_integers(&values, width)),
    }
}

/// The values that are not null, if they are stored as integers.
pub(super) fn integers(array: &dyn Array) -> Option<Cow<'_, [i64]>> {
    fn wide<T: ArrowPrimitiveType>(array: &PrimitiveArray<T>) -> Cow<'_, [i64]> {
        let all: &[i64] = array.values().inner().typed_data();
        array.nulls().map_or(all.into(), |nulls| nulls.valid_indices().map(|row| all[row]).collect())
    }
    fn converted<T: ArrowPrimitiveType>(
        array: &PrimitiveArray<T>,
        convert: impl Fn(T::Native) -> i64,
    ) -> Cow<'_, [i64]> {
        match array.nulls() {
            None => array.values().iter().copied().map(convert).collect(),
            Some(_) => array.iter().flatten().map(convert).collect(),
        }
    }
    Some(match array.data_type() {
        DataType::Int64 => wide(array.as_primitive::<Int64Type>()),
        DataType::UInt64 => wide(array.as_primitive::<UInt64Type>()),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => wide(array.as_primitive::<TimestampNanosecondType>()),
        DataType::Timestamp(TimeUnit::Microsecond, _) => wide(array.as_primitive::<TimestampMicrosecondType>()),
        DataType::Timestamp(..) => wide(array.as_primitive::<TimestampMillisecondType>()),
        DataType::Date32 => converted(array.as_primitive::<Date32Type>(), i64::from),
        DataType::Int8 => converted(array.as_primitive::<Int8Type>(), i64::from),
        DataType::Int16 => converted(array.as_primitive::<Int16Type>(), i64::from),
        DataType::Int32 => converted(array.as_primitive::<Int32Type>(), i64::from),
        DataType::UInt8 => converted(array.as_primitive::<UInt8Type>(), i64::from),
        DataType::UInt16 => converted(array.as_primitive::<UInt16Type>(), i64::from),
        DataType::UInt32 => converted(array.as_primitive::<UInt32Type>(), |n| n.cast_signed().into()),
        DataType::Time32(_) => converted(array.as_primitive::<Time32MillisecondType>(), i64::from),
        DataType::Time64(TimeUnit::Microsecond) => wide(array.as_primitive::<Time64MicrosecondType>()),
        DataType::Time64(_) => wide(array.as_primitive::<Time64NanosecondType>()),
        DataType::Decimal128(..=18, _) => converted(array.as_primitive::<Decimal128Type>(), |units| units as i64),
        _ => return None,
    })
}

/// For integers that are stored plainly in `width` bits.
fn for_integers(values: &[i64], width: usize) -> ColumnEncoding {
    if values.len() < 2 {
        return ColumnEncoding::Plain;
    }
    let delta_bits = difference_range(values).map_or(width, |(least, most)| bits(most.abs_diff(least)).min(width));
    let dictionary_bits = |distinct: usize| bits(distinct as u64 - 1) + distinct * width / values.len();
    match few(values.iter(), values.len()).map(dictionary_bits) {
        Some(dictionary_bits) if dictionary_bits + DICTIONARY_MARGIN < delta_bits => ColumnEncoding::Dictionary,
        _ if delta_bits <= MOST_DELTA_BITS && delta_bits + 8 <= width => ColumnEncoding::Delta,
        _ => ColumnEncoding::Plain,
    }
}

fn bits(greatest: u64) -> usize {
    (u64::BITS - greatest.leading_zeros()) as usize
}

/// How many of `count` values are distinct, if at most half are.
fn few<T: Hash + Eq>(mut values: impl Iterator<Item = T>, count: usize) -> Option<usize> {
    let mut seen = foldhash::HashSet::default();
    values.all(|value| !seen.insert(value) || seen.len() <= count / 2).then_some(seen.len())
}
