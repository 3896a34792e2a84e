//! Parquet, whose schema gives names and types. Its values are spelled as text, and then summed up as any others.

use super::unreadable;
use crate::diagnostics::{Result, bail, quoted};
use crate::draft::sample::profile::{Cell, Declared, MOST_FIELDS, Table};
use crate::text::{write_date, write_timestamp};
use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_schema::{DataType, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Compression;
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};

const BATCH_ROWS: usize = 256;
/// The days from 1970 to the first of the year 1, and to the last of 9999.
const DAYS: std::ops::RangeInclusive<i64> = -719_162..=2_932_896;

pub(super) fn read(file: File, table: &mut Table) -> Result<()> {
    // The library asserts some of what a damaged file gets wrong.
    catch_unwind(AssertUnwindSafe(|| read_rows(file, table))).unwrap_or_else(|_| bail!("the file is damaged"))
}

fn read_rows(file: File, table: &mut Table) -> Result<()> {
    // Without the writer's own Arrow schema, there are no dictionaries, views or large types.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let builder = ParquetRecordBatchReaderBuilder::try_new_with_options(file, options).map_err(unreadable)?;
    if builder.parquet_schema().num_columns() > MOST_FIELDS {
        bail!("it has more than {MOST_FIELDS} columns");
    }
    for chunk in builder.metadata().row_groups().iter().flat_map(|group| group.columns()) {
        if !matches!(chunk.compression(), Compression::UNCOMPRESSED | Compression::SNAPPY | Compression::ZSTD(_)) {
            let codec = chunk.compression().to_string();
            bail!("it is compressed with {}", codec.split('(').next().unwrap_or_default(); help "write it with Snappy or Zstandard");
        }
    }
    for field in builder.schema().fields() {
        let Some(declared) = declared(field.data_type()) else {
            bail!(
                "the column {} has the type {}, which a program cannot give",
                quoted(field.name()),
                field.data_type()
            );
        };
        table.add_declared_column(field.name(), &declared);
    }
    for batch in builder.with_batch_size(BATCH_ROWS).build().map_err(unreadable)? {
        let batch = batch.map_err(|error| unreadable(format!("after row {}: {error}", table.rows)))?;
        for row in 0..batch.num_rows() {
            table.add_row(batch.columns().iter().map(|column| cell(column, row)));
        }
    }
    Ok(())
}

fn places(unit: TimeUnit) -> u8 {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    }
}

fn declared(ty: &DataType) -> Option<Declared> {
    let bits = || 8 * ty.primitive_width().unwrap_or(8) as u8;
    Some(match ty {
        _ if ty.is_integer() => Declared::Integer { bits: bits(), is_signed: ty.is_signed_integer() },
        _ if ty.is_floating() => Declared::Float { bits: bits().max(32) },
        &(DataType::Decimal128(digits, places) | DataType::Decimal256(digits, places)) => {
            Declared::Decimal { digits, places: places.try_into().ok()? }
        }
        DataType::Boolean => Declared::Bool,
        DataType::Utf8 | DataType::Null => Declared::Text,
        DataType::FixedSizeBinary(16) => Declared::Uuid,
        DataType::Binary | DataType::FixedSizeBinary(_) => Declared::Bytes,
        DataType::Date32 => Declared::Date,
        DataType::Timestamp(unit, zone) => Declared::Timestamp { places: places(*unit), has_zone: zone.is_some() },
        DataType::Time32(unit) | DataType::Time64(unit) => Declared::Time { places: places(*unit) },
        DataType::List(item) => Declared::List(declared(item.data_type())?.into()),
        DataType::Struct(fields) => {
            let members = fields.iter().map(|field| Some((field.name().clone(), declared(field.data_type())?)));
            Declared::Record(members.collect::<Option<_>>()?)
        }
        DataType::Map(entries, _) => match declared(entries.data_type())? {
            Declared::Record(mut parts) if parts.len() == 2 => Declared::Map(parts.pop()?.1.into()),
            _ => return None,
        },
        _ => return None,
    })
}

fn cell(array: &dyn Array, row: usize) -> Cell {
    macro_rules! value {
        ($ty:ty) => {
            array.as_primitive::<$ty>().value(row)
        };
    }
    let hex = |bytes: &[u8]| data_encoding::HEXLOWER.encode(bytes);
    if array.is_null(row) {
        return Cell::None;
    }
    Cell::Bare(match array.data_type() {
        DataType::Boolean => array.as_boolean().value(row).to_string(),
        DataType::Int8 => value!(Int8Type).to_string(),
        DataType::Int16 => value!(Int16Type).to_string(),
        DataType::Int32 => value!(Int32Type).to_string(),
        DataType::Int64 => value!(Int64Type).to_string(),
        DataType::UInt8 => value!(UInt8Type).to_string(),
        DataType::UInt16 => value!(UInt16Type).to_string(),
        DataType::UInt32 => value!(UInt32Type).to_string(),
        DataType::UInt64 => value!(UInt64Type).to_string(),
        DataType::Float16 => format!("{:?}", value!(Float16Type).to_f32()),
        DataType::Float32 => format!("{:?}", value!(Float32Type)),
        DataType::Float64 => format!("{:?}", value!(Float64Type)),
        DataType::Decimal128(..) => array.as_primitive::<Decimal128Type>().value_as_string(row),
        DataType::Decimal256(..) => array.as_primitive::<Decimal256Type>().value_as_string(row),
        DataType::Utf8 => return Cell::Quoted(array.as_string::<i32>().value(row).to_owned()),
        DataType::FixedSizeBinary(16) => {
            let digits = hex(array.as_fixed_size_binary().value(row));
            [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-")
        }
        DataType::FixedSizeBinary(_) => hex(array.as_fixed_size_binary().value(row)),
        DataType::Binary => hex(array.as_binary::<i32>().value(row)),
        DataType::Date32 => {
            let mut text = String::new();
            write_date(&mut text, i64::from(value!(Date32Type)).clamp(*DAYS.start(), *DAYS.end()));
            text
        }
        DataType::Timestamp(TimeUnit::Millisecond, _) => timestamp(value!(TimestampMillisecondType)),
        DataType::Timestamp(TimeUnit::Microsecond, _) => timestamp(value!(TimestampMicrosecondType) / 1000),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => timestamp(value!(TimestampNanosecondType) / 1_000_000),
        DataType::Time32(TimeUnit::Millisecond) => clock(i64::from(value!(Time32MillisecondType)) / 1000),
        DataType::Time64(TimeUnit::Microsecond) => clock(value!(Time64MicrosecondType) / 1_000_000),
        DataType::Time64(TimeUnit::Nanosecond) => clock(value!(Time64NanosecondType) / 1_000_000_000),
        DataType::List(_) => {
            let items = array.as_list::<i32>().value(row);
            return Cell::List((0..items.len()).map(|item| cell(&items, item)).collect());
        }
        DataType::Struct(fields) => {
            let parts = fields.iter().zip(array.as_struct().columns());
            return Cell::Object(parts.map(|(field, part)| (field.name().clone(), cell(part, row))).collect());
        }
        DataType::Map(..) => {
            let entries = array.as_map().value(row);
            let entry = |at| match cell(entries.column(0), at) {
                Cell::Bare(key) | Cell::Quoted(key) => Some((key, cell(entries.column(1), at))),
                _ => None,
            };
            return Cell::Object((0..entries.len()).filter_map(entry).collect());
        }
        _ => return Cell::None,
    })
}

fn timestamp(milliseconds: i64) -> String {
    const DAY: i64 = 86_400_000;
    let mut text = String::new();
    write_timestamp(&mut text, milliseconds.clamp(DAYS.start() * DAY, (DAYS.end() + 1) * DAY - 1), 3);
    text
}

fn clock(seconds: i64) -> String {
    let seconds = seconds.clamp(0, 86_399);
    format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
