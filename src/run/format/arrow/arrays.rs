//! From an engine's cells to Arrow arrays. Text and 64-bit numbers keep their memory.

use super::schema::{Kind, Layout};
use crate::encode::Cells;
use arrow_array::types::*;
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, FixedSizeBinaryArray, ListArray, MapArray, PrimitiveArray,
    StringArray, StructArray, cast::AsArray,
};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, FieldRef, TimeUnit};
use std::sync::Arc;

/// Takes the first `rows` values out of the cells of a column, or of a part of one.
pub(super) fn take(cells: &mut [Cells], rows: usize, layout: &Layout) -> ArrayRef {
    let ty = layout.field.data_type();
    let mut own = |offset: usize| take_cell(&mut cells[layout.cell + offset], rows, matches!(layout.kind, Kind::Sized));
    match &layout.kind {
        Kind::Scalar | Kind::Sized => leaf(own(0), ty),
        Kind::Uuid => {
            let [high, low] = [0, 1].map(own);
            let both = high.words.iter().zip(&low.words).map(|(high, low)| [high.to_be(), low.to_be()]);
            Arc::new(FixedSizeBinaryArray::new(
                16,
                Buffer::from_vec(both.collect::<Vec<_>>().into_flattened()),
                high.nulls,
            ))
        }
        Kind::List(item) => {
            let Taken { words: counts, nulls, .. } = own(0);
            let offsets = OffsetBuffer::<i32>::from_lengths(counts.iter().map(|&count| count as usize));
            let (field, items) = (item.field.clone(), take(cells, offsets[rows] as usize, item));
            match ty {
                DataType::Map(..) => Arc::new(MapArray::new(field, offsets, items.as_struct().clone(), nulls, false)),
                _ => Arc::new(ListArray::new(field, offsets, items, nulls)),
            }
        }
        Kind::Record { fields, is_marked } => {
            let nulls = is_marked.then(|| own(0).nulls).flatten();
            let arrays = fields.iter().map(|field| take(cells, rows, field)).collect();
            Arc::new(StructArray::new(fields.iter().map(|field| field.field.clone()).collect(), arrays, nulls))
        }
    }
}

/// The codes of the first `rows` values of a column, if it has any. It comes before `take`.
pub(super) fn codes(cells: &[Cells], rows: usize, layout: &Layout) -> Vec<u32> {
    let codes = cells.get(layout.cell).map_or(&[][..], |own| &own.codes);
    codes.get(..rows).filter(|_| matches!(layout.kind, Kind::Sized)).unwrap_or_default().to_vec()
}

struct Taken {
    words: Vec<u64>,
    bytes: Vec<u8>,
    nulls: Option<NullBuffer>,
}

fn take_cell(cells: &mut Cells, rows: usize, is_sized: bool) -> Taken {
    let room = Cells {
        words: Vec::with_capacity(cells.words.capacity().min(2 * rows)),
        bytes: Vec::with_capacity(cells.bytes.len() + cells.bytes.len() / 8),
        codes: std::mem::take(&mut cells.codes),
        ..Cells::default()
    };
    let Cells { mut words, mut bytes, mut absent, .. } = std::mem::replace(cells, room);
    cells.codes.drain(..rows.min(cells.codes.len()));
    // Column passes run ahead of the row. Any other rest is a failed row's.
    cells.words.extend(words.drain(rows..));
    cells.absent.extend(absent.drain(absent.partition_point(|&row| row < rows)..).map(|row| row - rows));
    let nulls = nulls(&absent, rows);
    if is_sized {
        let end = words.last().copied().unwrap_or(0);
        cells.bytes.extend(bytes.drain(end as usize..));
        cells.words.iter_mut().for_each(|later| *later -= end);
    }
    Taken { words, bytes, nulls }
}

fn leaf(Taken { mut words, bytes, nulls }: Taken, ty: &DataType) -> ArrayRef {
    macro_rules! narrow {
        ($arrow:ty) => {
            scalars::<$arrow>(
                words.iter().map(|&bits| bits as <$arrow as ArrowPrimitiveType>::Native).collect(),
                nulls,
                ty,
            )
        };
    }
    let rows = words.len();
    match ty {
        DataType::Int8 => narrow!(Int8Type),
        DataType::Int16 => narrow!(Int16Type),
        DataType::Int32 => narrow!(Int32Type),
        DataType::UInt8 => narrow!(UInt8Type),
        DataType::UInt16 => narrow!(UInt16Type),
        DataType::UInt32 => narrow!(UInt32Type),
        DataType::Date32 => narrow!(Date32Type),
        DataType::Time32(_) => narrow!(Time32MillisecondType),
        DataType::Time64(TimeUnit::Microsecond) => narrow!(Time64MicrosecondType),
        DataType::Time64(_) => narrow!(Time64NanosecondType),
        DataType::Float32 => scalars::<Float32Type>(
            words.iter().map(|&bits| one_nan_f32(f64::from_bits(bits) as f32)).collect(),
            nulls,
            ty,
        ),
        DataType::UInt64 => scalars::<UInt64Type>(Buffer::from_vec(words).into(), nulls, ty),
        DataType::Int64 => scalars::<Int64Type>(Buffer::from_vec(words).into(), nulls, ty),
        DataType::Float64 => {
            words.iter_mut().for_each(|bits| *bits = one_nan(f64::from_bits(*bits)).to_bits());
            scalars::<Float64Type>(Buffer::from_vec(words).into(), nulls, ty)
        }
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            scalars::<TimestampNanosecondType>(Buffer::from_vec(words).into(), nulls, ty)
        }
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            scalars::<TimestampMicrosecondType>(Buffer::from_vec(words).into(), nulls, ty)
        }
        DataType::Timestamp(..) => scalars::<TimestampMillisecondType>(Buffer::from_vec(words).into(), nulls, ty),
        DataType::Decimal128(..) => {
            scalars::<Decimal128Type>(words.iter().map(|units| units.cast_signed().into()).collect(), nulls, ty)
        }
        DataType::Boolean => {
            Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(rows, |row| words[row] != 0), nulls))
        }
        DataType::Utf8 => Arc::new(StringArray::new(offsets::<1>(&words), Buffer::from_vec(bytes), nulls)),
        DataType::Binary => Arc::new(BinaryArray::new(offsets::<1>(&words), Buffer::from_vec(bytes), nulls)),
        DataType::List(item) => match item.data_type() {
            DataType::Float32 => {
                lists::<Float32Type, 4>(item, &words, &bytes, nulls, |item| one_nan_f32(f32::from_ne_bytes(item)))
            }
            DataType::Float64 => {
                lists::<Float64Type, 8>(item, &words, &bytes, nulls, |item| one_nan(f64::from_ne_bytes(item)))
            }
            DataType::Int32 => lists::<Int32Type, 4>(item, &words, &bytes, nulls, i32::from_ne_bytes),
            _ => lists::<Int64Type, 8>(item, &words, &bytes, nulls, i64::from_ne_bytes),
        },
        _ => unreachable!("no schema has another type"),
    }
}

/// The sign and payload of a NaN depend on the processor and on how the engine ordered the operands.
fn one_nan(x: f64) -> f64 {
    if x.is_nan() { f64::from_bits(0x7ff8 << 48) } else { x }
}

fn one_nan_f32(x: f32) -> f32 {
    if x.is_nan() { f32::from_bits(0x7fc0 << 16) } else { x }
}

fn nulls(absent: &[usize], rows: usize) -> Option<NullBuffer> {
    (!absent.is_empty()).then(|| {
        let mut present = BooleanBufferBuilder::new(rows);
        present.append_n(rows, true);
        absent.iter().for_each(|&row| present.set_bit(row, false));
        present.finish().into()
    })
}

fn scalars<T: ArrowPrimitiveType>(
    values: ScalarBuffer<T::Native>,
    nulls: Option<NullBuffer>,
    ty: &DataType,
) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(values, nulls).with_data_type(ty.clone()))
}

/// In items of `WIDTH` bytes. They fit 32 bits, as a column holds at most the bytes of a batch and one value more.
fn offsets<const WIDTH: usize>(ends: &[u64]) -> OffsetBuffer<i32> {
    let mut offsets = vec![0; ends.len() + 1];
    offsets[1..].iter_mut().zip(ends).for_each(|(offset, &end)| *offset = (end / WIDTH as u64) as i32);
    OffsetBuffer::new(offsets.into())
}

fn lists<T: ArrowPrimitiveType, const WIDTH: usize>(
    item: &FieldRef,
    ends: &[u64],
    bytes: &[u8],
    nulls: Option<NullBuffer>,
    read: impl Fn([u8; WIDTH]) -> T::Native,
) -> ArrayRef {
    let items = PrimitiveArray::<T>::from_iter_values(bytes.as_chunks().0.iter().copied().map(read));
    Arc::new(ListArray::new(item.clone(), offsets::<WIDTH>(ends), Arc::new(items), nulls))
}
