//! The static types of the language.

use super::column::ColumnType;
use crate::diagnostics::{Diagnostic, Result, bail};
use std::fmt;

/// The type of a wire. It displays as it is written in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// `u64`
    U64,
    /// `i64`
    I64,
    /// `f64`
    F64,
    /// `bool`
    Bool,
    /// `date`
    Date,
    /// `timestamp`, to the millisecond.
    Timestamp,
    /// `decimal`
    Decimal {
        /// How many of its 18 digits stand after the point: 0 to 9.
        scale: u8,
    },
    /// `timestamp`, to the microsecond or the nanosecond.
    FineTimestamp {
        /// Its places of a second: 6 or 9.
        places: u8,
    },
    /// `duration`
    Duration {
        /// Its places of a second: 3, 6 or 9.
        places: u8,
    },
    /// `str`
    Str,
    /// `bytes`
    Bytes,
    /// `json`
    Json,
    /// `vec_f32`
    VecF32,
    /// `vec_f64`
    VecF64,
    /// `vec_i32`
    VecI32,
    /// `vec_i64`
    VecI64,
    /// One partition, written `ext`.
    Partition,
    /// A list of partitions, also written `ext`.
    Partitions,
}

const NAMES: [(&str, Type); 20] = [
    ("u64", Type::U64),
    ("i64", Type::I64),
    ("f64", Type::F64),
    ("bool", Type::Bool),
    ("date", Type::Date),
    ("timestamp", Type::Timestamp),
    ("duration", Type::Duration { places: 3 }),
    ("decimal", Type::Decimal { scale: 0 }),
    ("str", Type::Str),
    ("bytes", Type::Bytes),
    ("json", Type::Json),
    ("vec_f32", Type::VecF32),
    ("vec_f64", Type::VecF64),
    ("vec_i32", Type::VecI32),
    ("vec_i64", Type::VecI64),
    ("ext", Type::Partition),
    ("Str", Type::Str),
    ("String", Type::Str),
    ("Json", Type::Json),
    ("Ext", Type::Partition),
];

impl Type {
    pub(crate) fn parse(name: &str) -> Result<Type> {
        if let Some(&(_, ty)) = NAMES.iter().find(|(known, _)| *known == name) {
            return Ok(ty);
        }
        if ColumnType::is_only_declared(name) {
            let example = if name.contains("time") { format!("{name}(3)") } else { name.to_owned() };
            bail!("`{name}` is the type of a column, which only a binding can declare";
                help "write `name: {example} := value`, and use that name");
        }
        let element = name.strip_prefix("vec_").unwrap_or(name);
        let other_width = element.strip_prefix(['u', 'i', 'f']).is_some_and(|bits| bits.parse::<u16>().is_ok());
        if other_width || name.eq_ignore_ascii_case("handle") || name.starts_with("reg") {
            bail!("the type `{name}` is not supported; numbers are u64, i64 and f64, and a column may be narrower");
        }
        let known = NAMES[..16].iter().map(|(known, _)| *known);
        let help = format!("the types are {}", known.clone().collect::<Vec<_>>().join(", "));
        Err(Diagnostic::new(format!("unknown type `{name}`")).help(help).suggest(name, known))
    }

    /// Whether a value is one 64-bit word.
    pub(crate) const fn is_scalar(self) -> bool {
        matches!(self, Type::U64 | Type::I64 | Type::F64 | Type::Bool) || self.is_exact()
    }

    /// Whether it is a date, timestamp, duration or decimal: a signed count of steps, within bounds.
    pub(crate) const fn is_exact(self) -> bool {
        self.is_time() || self.is_fixed_point()
    }

    pub(crate) const fn is_time(self) -> bool {
        matches!(self, Type::Date) || self.is_timestamp()
    }

    pub(crate) const fn is_timestamp(self) -> bool {
        matches!(self, Type::Timestamp | Type::FineTimestamp { .. })
    }

    pub(crate) const fn is_duration(self) -> bool {
        matches!(self, Type::Duration { .. })
    }

    /// Whether it is written as a number with a fixed count of places: a decimal, or a duration in seconds.
    pub(crate) const fn is_fixed_point(self) -> bool {
        self.is_decimal() || self.is_duration()
    }

    pub(crate) const fn is_decimal(self) -> bool {
        matches!(self, Type::Decimal { .. })
    }

    /// Whether an input of this type can be given the cycle number.
    pub(crate) fn takes_cycle_number(self) -> bool {
        self.is_scalar() && !self.is_time() && !self.is_duration()
            || matches!(self, Type::Str | Type::Bytes | Type::Json)
    }

    /// The places of a decimal, and 0 for any other type.
    pub(crate) fn scale(self) -> u8 {
        if let Type::Decimal { scale } = self { scale } else { 0 }
    }

    /// The timestamp with 3, 6 or 9 places.
    pub(crate) fn timestamp(places: u8) -> Type {
        if places == 3 { Type::Timestamp } else { Type::FineTimestamp { places } }
    }

    /// The places of a second of a timestamp or a duration.
    pub(crate) fn places(self) -> Option<u8> {
        match self {
            Type::Timestamp => Some(3),
            Type::FineTimestamp { places } | Type::Duration { places } => Some(places),
            _ => None,
        }
    }

    /// The duration that has the same bits, for the types that a difference of timestamps has. They count milliseconds.
    pub(crate) fn as_duration(self) -> Option<Type> {
        match self {
            Type::U64 | Type::I64 => Some(Type::Duration { places: 3 }),
            Type::Decimal { scale: scale @ (3 | 6) } => Some(Type::Duration { places: scale + 3 }),
            _ => self.is_duration().then_some(self),
        }
    }

    /// The type that values of both types can be taken as, if conversions to it exist.
    pub(crate) fn common_with(self, other: Type) -> Option<Type> {
        if self.is_written_as(other) && self.places().is_some() {
            return Some(if self.places() < other.places() { other } else { self });
        }
        if (self.is_duration() || other.is_duration()) && self != Type::Str && other != Type::Str {
            return self.as_duration()?.common_with(other.as_duration()?);
        }
        let is_either = |ty: &Type| self == *ty || other == *ty;
        let decimal = Type::Decimal { scale: self.scale().max(other.scale()) };
        let candidates = [Type::Str, Type::F64, decimal, Type::I64, Type::U64];
        candidates.into_iter().find(is_either).or((self == other).then_some(self))
    }

    /// Whether the two types have the same name in a program.
    pub(crate) fn is_written_as(self, other: Type) -> bool {
        let kinds = [Type::is_ext, Type::is_decimal, Type::is_timestamp, Type::is_duration];
        self == other || kinds.iter().any(|is_kind| is_kind(self) && is_kind(other))
    }

    pub(crate) fn is_number(self) -> bool {
        self.is_integer() || self == Type::F64
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Type::U64 | Type::I64)
    }

    /// The type of the items of a vector.
    pub(crate) fn vector_item(self) -> Option<Type> {
        match self {
            Type::VecF32 | Type::VecF64 => Some(Type::F64),
            Type::VecI32 | Type::VecI64 => Some(Type::I64),
            _ => None,
        }
    }

    pub(crate) fn is_ext(self) -> bool {
        matches!(self, Type::Partition | Type::Partitions)
    }

    /// The name for a message, which tells the two kinds of `ext` apart.
    pub(crate) fn described(self) -> String {
        match self {
            Type::Partition => "ext (a partition)".to_owned(),
            Type::Partitions => "ext (a partition list)".to_owned(),
            Type::Decimal { scale } => format!("decimal (of scale {scale})"),
            Type::FineTimestamp { places } | Type::Duration { places } => format!("{self} (of {places} places)"),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES.iter().find(|(_, ty)| ty.is_written_as(*self)).map_or("ext", |(name, _)| name))
    }
}
