//! Column types, which say more than a [`Type`]: the width of a number, or what a list, record or map holds.
//!
//! They exist only at compile time. A narrow value is computed in its wide type, and a nested one, if it is built at all, is
//! held as its JSON.

use super::types::Type;
use crate::diagnostics::{Result, bail};
use crate::text::as_word;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

const MAX_DIGITS: u64 = 38;
/// That of PostgreSQL's `VARCHAR`.
const MAX_LENGTH: u64 = 10 << 20;
/// Readers recurse over a schema, and Arrow's stop at 64 levels, of which a map takes two.
const MAX_DEPTH: usize = 30;
/// A part that is used twice counts twice, so without a limit a few lines could make a type that fills the memory.
const MAX_PARTS: usize = 10_000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ColumnType {
    Plain(Type),
    /// Any integer but i64, which is plain. A plain u64 differs in that a table stores it as signed.
    Integer {
        is_signed: bool,
        bits: u8,
    },
    F32,
    Decimal {
        digits: u8,
        scale: u8,
    },
    /// Of at most so many characters.
    Text(u32),
    Uuid,
    /// With the nested type that it was made from, if any, by which it can be written without being built.
    Json(Option<Arc<ColumnType>>),
    /// JSON that is held as the text of a tile.
    Document,
    Timestamp {
        places: u8,
        is_local: bool,
    },
    /// A time of day, held as the duration since midnight.
    Time {
        places: u8,
    },
    List(Arc<Member>),
    Record(Arc<[(Arc<str>, Member)]>),
    /// The key and the value.
    Map(Arc<[Member; 2]>),
    /// That of `null` and of the items of `[]`, which fits any other. If it meets none it is stored as text.
    Unknown,
}

/// What stands in one place of a nested value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Member {
    pub ty: ColumnType,
    pub nullable: bool,
}

impl ColumnType {
    /// The type that a binding declares, unless that is one of the plain ones.
    pub fn parse(name: &str, arguments: &[u64]) -> Result<Option<ColumnType>> {
        let places = |places: u64| match places {
            0 | 3 | 6 | 9 => Ok(places as u8),
            _ => bail!("a second has 0, 3, 6 or 9 places, not {places}"; help "write `{name}(3)` for milliseconds"),
        };
        Ok(Some(match (name, arguments) {
            ("i8" | "i16" | "i32" | "u8" | "u16" | "u32" | "u64", []) => {
                ColumnType::Integer { is_signed: name.starts_with('i'), bits: name[1..].parse().expect("it matched") }
            }
            ("f32", []) => ColumnType::F32,
            ("uuid", []) => ColumnType::Uuid,
            ("json", []) => ColumnType::Json(None),
            ("decimal", &[digits, scale]) if (1..=MAX_DIGITS).contains(&digits) && scale <= digits => {
                ColumnType::Decimal { digits: digits as u8, scale: Type::decimal(scale)?.scale() }
            }
            ("decimal", [_, ..]) => {
                bail!("a decimal is declared with 1 to {MAX_DIGITS} digits, and then how many of them are places";
                    help "`decimal(7, 2)` holds up to 99999.99")
            }
            ("str", &[length @ 1..=MAX_LENGTH]) => ColumnType::Text(length as u32),
            ("str", [_, ..]) => {
                bail!("a str is declared with a length of 1 to {MAX_LENGTH} characters";
                    help "write `str(20)`, or `str` for any length")
            }
            ("timestamp" | "local_timestamp", &[given]) => {
                ColumnType::Timestamp { places: places(given)?, is_local: name != "timestamp" }
            }
            ("time", &[given]) => ColumnType::Time { places: places(given)? },
            ("local_timestamp" | "time", _) | ("timestamp", [_, ..]) => {
                bail!("`{name}` is declared with its places of a second"; help "write `{name}(p)`, with 0, 3, 6 or 9")
            }
            (_, []) => return Ok(None),
            _ => bail!("the type `{name}` takes nothing in parentheses"; help "write only `{name}`"),
        }))
    }

    /// Whether only a binding can name this type.
    pub fn is_only_declared(name: &str) -> bool {
        !matches!(ColumnType::parse(name, &[]), Ok(None))
    }

    /// The type of a wire that has such a value.
    pub fn value_type(&self) -> Type {
        match *self {
            ColumnType::Plain(ty) => ty,
            ColumnType::Integer { is_signed: true, .. } => Type::I64,
            ColumnType::Integer { .. } => Type::U64,
            ColumnType::F32 => Type::F64,
            ColumnType::Decimal { scale, .. } => Type::Decimal { scale },
            ColumnType::Text(_) | ColumnType::Uuid | ColumnType::Document | ColumnType::Unknown => Type::Str,
            ColumnType::Timestamp { places, .. } => Type::timestamp(places.max(3)),
            ColumnType::Time { places } => Type::Duration { places: places.max(3) },
            ColumnType::Json(_) | ColumnType::List(_) | ColumnType::Record(_) | ColumnType::Map(_) => Type::Json,
        }
    }

    pub fn is_plain(&self) -> bool {
        matches!(self, ColumnType::Plain(_))
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, ColumnType::List(_) | ColumnType::Record(_) | ColumnType::Map(_))
    }

    /// Whether it is a leaf whose text is not that of its wire.
    pub fn has_own_text(&self) -> bool {
        use ColumnType::{F32, Time, Timestamp};
        matches!(self, F32 | Time { .. } | Timestamp { places: 0, .. } | Timestamp { is_local: true, .. })
    }

    /// The integers that it holds, or for a decimal the units of its last place.
    pub fn range(&self) -> Option<RangeInclusive<i128>> {
        Some(match *self {
            ColumnType::Plain(Type::I64) => i64::MIN.into()..=i64::MAX.into(),
            ColumnType::Integer { is_signed: true, bits } => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
            ColumnType::Integer { bits, .. } => 0..=(1 << bits) - 1,
            ColumnType::Decimal { digits, .. } => {
                let most = (10i128.pow(digits.into()) - 1).min(super::exact::MOST_UNITS.into());
                -most..=most
            }
            _ => return None,
        })
    }

    /// What a nested type holds, in order.
    pub fn members(&self) -> Vec<&Member> {
        match self {
            ColumnType::List(item) => vec![item],
            ColumnType::Record(fields) => fields.iter().map(|(_, member)| member).collect(),
            ColumnType::Map(entry) => entry.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// The same list, record or map with other members.
    pub fn with_members(&self, members: Vec<Member>) -> ColumnType {
        match (self, &members[..]) {
            (ColumnType::Record(fields), _) => {
                ColumnType::Record(fields.iter().map(|(name, _)| name.clone()).zip(members).collect())
            }
            (_, [key, value]) => ColumnType::Map([key.clone(), value.clone()].into()),
            _ => ColumnType::List(members[0].clone().into()),
        }
    }

    /// How many types it is made of, itself among them, and how deep they nest.
    pub fn measure(&self) -> (usize, usize) {
        if let ColumnType::Json(Some(source)) = self {
            return source.measure();
        }
        let each = self.members().into_iter().map(|member| member.ty.measure());
        each.fold((1, 0), |(parts, depth), (more, below)| (parts + more, depth.max(below + 1)))
    }

    pub fn check_size(&self) -> Result<()> {
        let (parts, depth) = self.measure();
        if parts > MAX_PARTS || depth > MAX_DEPTH {
            bail!("a nested type has at most {MAX_PARTS} parts and {MAX_DEPTH} levels, but this has {parts} and {depth}";
                help "write some of it as JSON, with `to_json`");
        }
        Ok(())
    }

    /// The type that values of both can be taken as. Leaves that differ meet in a plain type, as the arms of an `if` do.
    pub fn common_with(&self, other: &ColumnType) -> Option<ColumnType> {
        use ColumnType::*;
        match (self, other) {
            _ if self == other => return Some(self.clone()),
            (Unknown, known) | (known, Unknown) => return Some(known.clone()),
            (Json(_), Json(_)) => return Some(Json(None)),
            (List(_), List(_)) | (Map(_), Map(_)) => {}
            (Record(own), Record(others)) if own.iter().map(|own| &own.0).eq(others.iter().map(|other| &other.0)) => {}
            _ if self.is_nested() || other.is_nested() => return None,
            _ => return self.value_type().common_with(other.value_type()).map(Plain),
        }
        let pairs = self.members().into_iter().zip(other.members());
        Some(self.with_members(pairs.map(|(own, other)| own.common_with(other)).collect::<Option<_>>()?))
    }

    /// Whether its values are those of a `common_with` type as they are, built or not.
    pub fn is_held_as(&self, common: &ColumnType) -> bool {
        match self {
            _ if self == common => true,
            ColumnType::Unknown => true,
            ColumnType::Document => false,
            _ if self.is_nested() => {
                let mut pairs = self.members().into_iter().zip(common.members());
                common.is_nested() && pairs.all(|(own, other)| own.ty.is_held_as(&other.ty))
            }
            _ => self.value_type() == common.value_type() && !self.has_own_text(),
        }
    }
}

impl Member {
    pub fn common_with(&self, other: &Member) -> Option<Member> {
        Some(Member { ty: self.ty.common_with(&other.ty)?, nullable: self.nullable || other.nullable })
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ColumnType::Plain(ty) => write!(f, "{ty}"),
            ColumnType::Integer { is_signed, bits } => write!(f, "{}{bits}", if *is_signed { 'i' } else { 'u' }),
            ColumnType::F32 => f.write_str("f32"),
            ColumnType::Decimal { digits, scale } => write!(f, "decimal({digits}, {scale})"),
            ColumnType::Text(length) => write!(f, "str({length})"),
            ColumnType::Uuid => f.write_str("uuid"),
            ColumnType::Json(_) | ColumnType::Document => f.write_str("json"),
            ColumnType::Timestamp { places, is_local: false } => write!(f, "timestamp({places})"),
            ColumnType::Timestamp { places, .. } => write!(f, "local_timestamp({places})"),
            ColumnType::Time { places } => write!(f, "time({places})"),
            ColumnType::List(item) => write!(f, "list({})", item.ty),
            ColumnType::Record(fields) => {
                let fields: Vec<_> =
                    fields.iter().map(|(name, member)| format!("{}: {}", as_word(name), member.ty)).collect();
                write!(f, "record({})", fields.join(", "))
            }
            ColumnType::Map(entry) => write!(f, "map({}, {})", entry[0].ty, entry[1].ty),
            ColumnType::Unknown => f.write_str("str"),
        }
    }
}
