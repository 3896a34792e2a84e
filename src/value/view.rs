//! Borrowed values, and how each is written.

use super::exact::{Date, Timestamp};
use super::json::{Json, write_list, write_string};
use super::partition::Partition;
use super::types::Type;
use crate::diagnostics::Result;
use crate::text::{
    write_date, write_decimal, write_hex_bytes, write_i64, write_json_float, write_shown, write_shown_f32,
    write_timestamp, write_u64,
};
use data_encoding::BASE64;
use std::fmt;
use std::ops::Range;

const SQUARE: [char; 2] = ['[', ']'];

/// What a [`ValueRef`] holds. The crate matches on this; hosts cannot, so it may grow.
#[derive(Clone, Copy, Debug)]
pub(crate) enum View<'a> {
    None,
    U64(u64),
    I64(i64),
    F64(f64),
    Bool(bool),
    Date(Date),
    Timestamp(Timestamp),
    /// Units of the last place, and the scale.
    Decimal(i64, u8),
    /// Units of the last place since 1970, and the places of a second.
    FineTimestamp(i64, u8),
    /// Units of the last place, and the places of a second.
    Duration(i64, u8),
    Str(&'a str),
    Bytes(&'a [u8]),
    Json(&'a Json),
    VecF32(&'a [f32]),
    VecF64(&'a [f64]),
    VecI32(&'a [i32]),
    VecI64(&'a [i64]),
    Partition(&'a Partition),
    Partitions(&'a [Partition]),
}

impl View<'_> {
    /// The scalar of type `ty` that has these bits.
    #[inline]
    pub fn scalar(ty: Type, bits: u64) -> View<'static> {
        if ty == Type::U64 {
            return View::U64(bits);
        }
        match ty {
            Type::I64 => View::I64(bits as i64),
            Type::F64 => View::F64(f64::from_bits(bits)),
            Type::Date => View::Date(Date(bits as i64)),
            Type::Timestamp => View::Timestamp(Timestamp(bits as i64)),
            Type::Decimal { scale } => View::Decimal(bits as i64, scale),
            Type::FineTimestamp { places } => View::FineTimestamp(bits as i64, places),
            Type::Duration { places } => View::Duration(bits as i64, places),
            _ => View::Bool(bits != 0),
        }
    }

    /// The bits of a scalar, and 0 for anything else.
    #[inline]
    pub fn bits(self) -> u64 {
        match self {
            View::U64(n) => n,
            View::I64(n) | View::Date(Date(n)) | View::Timestamp(Timestamp(n)) | View::Decimal(n, _) => n as u64,
            View::FineTimestamp(n, _) | View::Duration(n, _) => n as u64,
            View::F64(x) => x.to_bits(),
            View::Bool(b) => b.into(),
            _ => 0,
        }
    }

    pub fn as_integer(self) -> Option<i128> {
        match self {
            View::U64(n) => Some(n.into()),
            View::I64(n) => Some(n.into()),
            _ => None,
        }
    }

    #[inline]
    pub fn is_none(self) -> bool {
        matches!(self, View::None)
    }

    /// None has no type of its own.
    #[inline]
    pub fn ty(self) -> Option<Type> {
        Some(match self {
            View::None => return None,
            View::U64(_) => Type::U64,
            View::I64(_) => Type::I64,
            View::F64(_) => Type::F64,
            View::Bool(_) => Type::Bool,
            View::Date(_) => Type::Date,
            View::Timestamp(_) => Type::Timestamp,
            View::Decimal(_, scale) => Type::Decimal { scale },
            View::FineTimestamp(_, places) => Type::FineTimestamp { places },
            View::Duration(_, places) => Type::Duration { places },
            View::Str(_) => Type::Str,
            View::Bytes(_) => Type::Bytes,
            View::Json(_) => Type::Json,
            View::VecF32(_) => Type::VecF32,
            View::VecF64(_) => Type::VecF64,
            View::VecI32(_) => Type::VecI32,
            View::VecI64(_) => Type::VecI64,
            View::Partition(_) => Type::Partition,
            View::Partitions(_) => Type::Partitions,
        })
    }

    /// Roughly the bytes that the value takes.
    pub fn size(self) -> usize {
        match self {
            View::Str(text) => text.len(),
            View::Bytes(bytes) => bytes.len(),
            View::Json(json) => json.weight(),
            View::VecF32(items) => size_of_val(items),
            View::VecF64(items) => size_of_val(items),
            View::VecI32(items) => size_of_val(items),
            View::VecI64(items) => size_of_val(items),
            View::Partitions(items) => size_of_val(items),
            _ => 8,
        }
    }

    /// Whether the value counts as true in a condition.
    pub fn holds(self) -> bool {
        match self {
            View::None | View::Json(Json::Null) => false,
            View::U64(n) | View::Json(&Json::U64(n)) => n != 0,
            View::I64(n) | View::Decimal(n, _) | View::Duration(n, _) | View::Json(&Json::Decimal(n, _)) => n != 0,
            View::F64(x) | View::Json(&Json::F64(x)) => x != 0.0,
            View::Bool(b) | View::Json(&Json::Bool(b)) => b,
            View::Str(text) => !matches!(text, "" | "0" | "false"),
            _ => true,
        }
    }

    /// Appends the text that `--emit map` prints.
    pub fn write_shown(self, out: &mut String) {
        match self {
            View::None => {}
            View::U64(n) => write_u64(out, n),
            View::I64(n) => write_i64(out, n),
            View::F64(x) => write_shown(out, x),
            View::Bool(b) => out.push_str(if b { "true" } else { "false" }),
            View::Date(Date(days)) => write_date(out, days),
            View::Timestamp(Timestamp(milliseconds)) => write_timestamp(out, milliseconds, 3),
            View::FineTimestamp(units, places) => write_timestamp(out, units, places),
            View::Decimal(units, scale) | View::Duration(units, scale) => write_decimal(out, units, scale.into()),
            View::Str(text) => out.push_str(text),
            View::Bytes(bytes) => write_hex_bytes(out, bytes, false),
            View::Json(json) => json.write(out),
            View::VecF32(items) => write_list(out, SQUARE, items, |out, &x| write_shown_f32(out, x)),
            View::VecF64(items) => write_list(out, SQUARE, items, |out, &x| write_shown(out, x)),
            View::VecI32(items) => write_list(out, SQUARE, items, |out, &n| write_i64(out, n.into())),
            View::VecI64(items) => write_list(out, SQUARE, items, |out, &n| write_i64(out, n)),
            View::Partition(partition) => partition.write_shown(out),
            View::Partitions(items) => {
                out.push_str("PartitionList[");
                write_u64(out, items.len() as u64);
                out.push_str("]=");
                for (index, partition) in items.iter().enumerate() {
                    out.push_str(if index > 0 { "," } else { "" });
                    partition.write_ordinals(out);
                }
            }
        }
    }

    /// Appends the text that `--emit jsonl` prints, in which bytes are hex.
    pub fn write_json(self, out: &mut String) {
        match self {
            View::None => out.push_str("null"),
            View::F64(x) => write_json_float(out, x),
            View::Date(_) | View::Timestamp(_) | View::FineTimestamp(..) | View::Bytes(_) => {
                out.push('"');
                self.write_shown(out);
                out.push('"');
            }
            View::Str(text) => write_string(out, text),
            View::VecF32(items) => write_list(out, SQUARE, items, |out, &x| write_json_float(out, x.into())),
            View::VecF64(items) => write_list(out, SQUARE, items, |out, &x| write_json_float(out, x)),
            View::Partition(partition) => partition.write_json(out),
            View::Partitions(items) => write_list(out, SQUARE, items, |out, partition| partition.write_json(out)),
            _ => self.write_shown(out),
        }
    }

    pub fn shown(self) -> String {
        let mut text = String::new();
        self.write_shown(&mut text);
        text
    }
}

impl Json {
    /// Any value as JSON.
    pub fn of(value: View<'_>) -> Result<Json> {
        Ok(match value {
            View::None => Json::Null,
            View::U64(n) => Json::U64(n),
            View::I64(n) => Json::integer(n),
            View::F64(x) => Json::float(x),
            View::Bool(b) => Json::Bool(b),
            View::Date(_) | View::Timestamp(_) | View::FineTimestamp(..) => Json::text(value.shown()),
            View::Decimal(units, scale) | View::Duration(units, scale) => Json::Decimal(units, scale),
            View::Str(text) => Json::text(text),
            View::Bytes(bytes) => Json::text(BASE64.encode(bytes)),
            View::Json(json) => json.clone(),
            View::VecF32(items) => Json::array(items.iter().map(|&x| Json::float(x.into())).collect())?,
            View::VecF64(items) => Json::array(items.iter().map(|&x| Json::float(x)).collect())?,
            View::VecI32(items) => Json::array(items.iter().map(|&n| Json::integer(n.into())).collect())?,
            View::VecI64(items) => Json::array(items.iter().map(|&n| Json::integer(n)).collect())?,
            View::Partition(_) | View::Partitions(_) => {
                let mut text = String::new();
                value.write_json(&mut text);
                Json::from_serde(&serde_json::from_str(&text).expect("a partition's JSON is valid"))?
            }
        })
    }
}

/// Floats compare by their bits, so equal values can stand for each other.
impl PartialEq for View<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (View::Str(a), View::Str(b)) => a == b,
            (View::Bytes(a), View::Bytes(b)) => a == b,
            (View::Json(a), View::Json(b)) => a == b,
            (View::VecF32(a), View::VecF32(b)) => a.iter().map(|x| x.to_bits()).eq(b.iter().map(|x| x.to_bits())),
            (View::VecF64(a), View::VecF64(b)) => a.iter().map(|x| x.to_bits()).eq(b.iter().map(|x| x.to_bits())),
            (View::VecI32(a), View::VecI32(b)) => a == b,
            (View::VecI64(a), View::VecI64(b)) => a == b,
            (View::Partition(a), View::Partition(b)) => a == b,
            (View::Partitions(a), View::Partitions(b)) => a == b,
            (a, b) => a.ty() == b.ty() && a.bits() == b.bits(),
        }
    }
}

/// A borrowed value. It displays as `--emit map` prints it.
#[derive(Clone, Copy, PartialEq)]
pub struct ValueRef<'a>(pub(crate) View<'a>);

macro_rules! accessors {
    ($($name:ident: $variant:ident -> $ty:ty, $spelt:literal;)*) => {$(
        #[doc = concat!("The value, if it is a `", $spelt, "`.")]
        #[inline]
        pub fn $name(self) -> Option<$ty> {
            if let View::$variant(value) = self.0 { Some(value) } else { None }
        }
    )*};
}

impl<'a> ValueRef<'a> {
    /// The value, if it is a u64 or an i64 that is not negative.
    #[inline]
    pub fn as_u64(self) -> Option<u64> {
        match self.0 {
            View::U64(n) => Some(n),
            View::I64(n) => n.try_into().ok(),
            _ => None,
        }
    }

    accessors! {
        as_i64: I64 -> i64, "i64";
        as_f64: F64 -> f64, "f64";
        as_bool: Bool -> bool, "bool";
        as_str: Str -> &'a str, "str";
        as_bytes: Bytes -> &'a [u8], "bytes";
        as_vec_f32: VecF32 -> &'a [f32], "vec_f32";
        as_vec_f64: VecF64 -> &'a [f64], "vec_f64";
        as_vec_i32: VecI32 -> &'a [i32], "vec_i32";
        as_vec_i64: VecI64 -> &'a [i64], "vec_i64";
    }

    /// The days since 1970-01-01, if it is a `date`.
    pub fn as_date(self) -> Option<i32> {
        if let View::Date(Date(days)) = self.0 { Some(days as i32) } else { None }
    }

    /// The whole milliseconds since 1970-01-01T00:00Z, if it is a `timestamp`. A finer one is rounded down.
    pub fn as_timestamp(self) -> Option<i64> {
        self.as_fine_timestamp().map(|(units, places)| units.div_euclid(10i64.pow((places - 3).into())))
    }

    /// The units since 1970-01-01T00:00Z and their places of a second, if it is a `timestamp`: 3, 6 or 9.
    pub fn as_fine_timestamp(self) -> Option<(i64, u8)> {
        match self.0 {
            View::Timestamp(Timestamp(milliseconds)) => Some((milliseconds, 3)),
            View::FineTimestamp(units, places) => Some((units, places)),
            _ => None,
        }
    }

    /// The units and the scale, if it is a `decimal`, or a `duration` in seconds: `-0.50` is `(-50, 2)`.
    pub fn as_decimal(self) -> Option<(i64, u8)> {
        if let View::Decimal(units, scale) | View::Duration(units, scale) = self.0 {
            Some((units, scale))
        } else {
            None
        }
    }

    /// A copy of the value, if it is a `json`.
    pub fn as_json(self) -> Option<serde_json::Value> {
        if let View::Json(json) = self.0 { Some(json.to_serde()) } else { None }
    }

    /// The ordinals of a partition.
    pub fn as_partition(self) -> Option<Range<u64>> {
        if let View::Partition(partition) = self.0 { Some(partition.start..partition.end) } else { None }
    }

    /// The ordinals of each partition of a list.
    ///
    /// ```
    /// let mut kernel = polydat::compile(r#"halves := partitions("50%,50%", 10)  last := partition_at(halves, 1)"#)?.kernel();
    /// assert_eq!(kernel.pull("halves")?.as_partitions().unwrap().collect::<Vec<_>>(), [0..5, 5..10]);
    /// assert_eq!(kernel.pull("last")?.as_partition(), Some(5..10));
    /// # Ok::<(), polydat::Error>(())
    /// ```
    pub fn as_partitions(self) -> Option<impl ExactSizeIterator<Item = Range<u64>> + use<'a>> {
        let View::Partitions(items) = self.0 else { return None };
        Some(items.iter().map(|partition| partition.start..partition.end))
    }

    /// Whether there is no value.
    #[inline]
    pub fn is_none(self) -> bool {
        self.0.is_none()
    }
}

impl fmt::Display for ValueRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.shown())
    }
}

impl fmt::Debug for ValueRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.ty() {
            Some(ty) => write!(f, "{ty} {:?}", self.0.shown()),
            None => f.write_str("None"),
        }
    }
}
