//! Choosing a hole's encoder from where it stands.

use super::encoder::{Encoder, Notation};
use super::format::{Fill, HoleFormat, Radix};
use crate::text::Escape;
use crate::value::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HoleContext {
    JsonValue,
    SqlValue,
    /// Inside text that is escaped in this way. A raw hole has `Escape::None`.
    Inside(Escape),
}

impl HoleContext {
    pub const RAW: HoleContext = HoleContext::Inside(Escape::None);

    /// The encoder for a value of type `ty`. With `as_str`, its text in that notation is written as a string.
    pub fn encoder(self, ty: Type, format: HoleFormat, as_str: Option<Notation>) -> Encoder {
        let text = Encoder::bare(as_str.unwrap_or(Notation::Content), format);
        let (escape, quote, null) = match self {
            HoleContext::Inside(escape) => return Encoder { escape, ..text },
            HoleContext::JsonValue => (Escape::JsonTile, "\"", "null"),
            HoleContext::SqlValue => (Escape::Apostrophes, "'", "NULL"),
        };
        let sql = self == HoleContext::SqlValue;
        let string = Encoder { escape, quotes: [quote; 2], null, ..text };
        let unpadded = Encoder { null, ..Encoder::bare(Notation::Shown, HoleFormat { width: 0, ..format }) };
        let looks_like_text = format.radix != Radix::Decimal || format.fill == Fill::Zeros && format.width > 0;
        let is_number = ty.is_number() || ty.is_fixed_point();
        match ty {
            _ if as_str.is_some() => string,
            _ if is_number && looks_like_text => Encoder { finite_only: true, ..string },
            _ if is_number => Encoder { null, finite_only: true, ..text },
            Type::Bool if sql => Encoder { notation: Notation::Sql, ..unpadded },
            Type::Bytes if sql => Encoder { quotes: ["decode('", "', 'hex')"], ..unpadded },
            _ if ty.is_time() => string,
            Type::Str | Type::Bytes | Type::Partition | Type::Partitions => string,
            _ if sql => Encoder { escape, quotes: [quote; 2], ..unpadded },
            _ => Encoder { finite_only: true, ..unpadded },
        }
    }
}
