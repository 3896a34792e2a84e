//! The Parquet encoding of each column of a row group, chosen from its first batch.
//!
//! The writer's default tries a dictionary for every column, which costs more than generating the rows.

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType, UInt64Type};
use arrow_array::{Array, RecordBatch};
use arrow_schema::DataType;
use parquet::basic::Encoding;
use parquet::file::properties::WriterPropertiesBuilder;
use parquet::schema::types::ColumnPath;
use std::hash::Hash;

/// Differences are quicker to write than a dictionary, which must therefore save more than this many bits a value.
const DICTIONARY_MARGIN: usize = 2;

#[derive(Debug, PartialEq)]
enum Choice {
    Plain,
    Dictionary,
    Delta,
}

pub(super) fn choose(sample: &RecordBatch, properties: WriterPropertiesBuilder) -> WriterPropertiesBuilder {
    let columns = sample.schema_ref().fields.iter().zip(sample.columns());
    columns.fold(properties.set_dictionary_enabled(false), |properties, (field, array)| {
        let path = ColumnPath::from(field.name().as_str());
        match for_column(array) {
            Choice::Plain => properties,
            Choice::Dictionary => properties.set_column_dictionary_enabled(path, true),
            Choice::Delta => properties.set_column_encoding(path, Encoding::DELTA_BINARY_PACKED),
        }
    })
}

fn for_column(array: &dyn Array) -> Choice {
    let count = array.len() - array.null_count();
    let if_few = |distinct: Option<usize>| distinct.map_or(Choice::Plain, |_| Choice::Dictionary);
    match array.data_type() {
        DataType::Int64 => for_integers(array.as_primitive::<Int64Type>().iter().flatten(), 64),
        DataType::UInt64 => for_integers(array.as_primitive::<UInt64Type>().iter().flatten().map(u64::cast_signed), 64),
        DataType::Timestamp(..) => for_integers(array.as_primitive::<TimestampMillisecondType>().iter().flatten(), 64),
        DataType::Date32 => for_integers(array.as_primitive::<Date32Type>().iter().flatten().map(i64::from), 32),
        DataType::Decimal128(..) => {
            for_integers(array.as_primitive::<Decimal128Type>().iter().flatten().map(|units| units as i64), 64)
        }
        DataType::Float64 => if_few(few(array.as_primitive::<Float64Type>().iter().flatten().map(f64::to_bits), count)),
        DataType::Utf8 => if_few(few(array.as_string::<i32>().iter().flatten(), count)),
        DataType::Binary => if_few(few(array.as_binary::<i32>().iter().flatten(), count)),
        _ => Choice::Plain,
    }
}

/// For integers that are stored plainly in `width` bits.
fn for_integers(values: impl Iterator<Item = i64>, width: usize) -> Choice {
    let values: Vec<_> = values.collect();
    let steps = values.windows(2).map(|pair| i128::from(pair[1]) - i128::from(pair[0]));
    let Some((least, most)) = steps.clone().min().zip(steps.max()) else { return Choice::Plain };
    let delta_bits = bits((most - least).cast_unsigned()).min(width);
    let dictionary_bits = |distinct: usize| bits(distinct as u128 - 1) + distinct * width / values.len();
    match few(values.iter(), values.len()).map(dictionary_bits) {
        Some(dictionary_bits) if dictionary_bits + DICTIONARY_MARGIN < delta_bits => Choice::Dictionary,
        // Differences that could overflow have tripped readers, and would save little.
        _ if delta_bits + 8 <= width => Choice::Delta,
        _ => Choice::Plain,
    }
}

fn bits(greatest: u128) -> usize {
    (u128::BITS - greatest.leading_zeros()) as usize
}

/// How many of `count` values are distinct, if at most half are.
fn few<T: Hash + Eq>(mut values: impl Iterator<Item = T>, count: usize) -> Option<usize> {
    let mut seen = foldhash::HashSet::default();
    values.all(|value| !seen.insert(value) || seen.len() <= count / 2).then_some(seen.len())
}
