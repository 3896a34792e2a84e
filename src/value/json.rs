//! JSON values whose parts are shared, so that cloning one or taking a part of it costs O(1).

use super::MAX_VALUE_BYTES;
use crate::diagnostics::{Diagnostic, Result, bail, quoted};
use crate::text::{Escape, write_decimal, write_i64, write_json_float, write_u64};
use indexmap::IndexMap;
use serde_json::Value as Serde;
use std::sync::Arc;

/// The deepest nesting, so that no value is too deep to print, compare or drop.
const MAX_DEPTH: u32 = 256;

pub(crate) type Members = IndexMap<Arc<str>, Json, foldhash::fast::RandomState>;

#[derive(Clone, Debug, Default)]
pub(crate) enum Json {
    #[default]
    Null,
    Bool(bool),
    U64(u64),
    /// Always negative.
    I64(i64),
    /// Finite, except within a list, record or map. Any other is written as `null`.
    F64(f64),
    /// Keeps its places, as a `View::Decimal` does.
    Decimal(i64, u8),
    Str(Arc<String>),
    Array(Arc<Nested<Vec<Json>>>),
    Object(Arc<Nested<Members>>),
}

/// The contents of an array or object, with their depth and size cached.
#[derive(Debug)]
pub(crate) struct Nested<T> {
    contents: T,
    depth: u32,
    /// Roughly the length of its text, in which a shared part counts each time.
    weight: usize,
}

impl<T> std::ops::Deref for Nested<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.contents
    }
}

impl Json {
    pub fn array(items: Vec<Json>) -> Result<Json> {
        let (depth, weight) = measure(items.iter().map(|item| ("", item)))?;
        Ok(Json::Array(Arc::new(Nested { contents: items, depth, weight })))
    }

    pub fn object(members: Members) -> Result<Json> {
        let (depth, weight) = measure(members.iter().map(|(key, member)| (&**key, member)))?;
        Ok(Json::Object(Arc::new(Nested { contents: members, depth, weight })))
    }

    pub fn text(text: impl Into<String>) -> Json {
        Json::Str(Arc::new(text.into()))
    }

    pub(super) fn integer(n: i64) -> Json {
        u64::try_from(n).map_or(Json::I64(n), Json::U64)
    }

    pub(super) fn float(x: f64) -> Json {
        if x.is_finite() { Json::F64(x) } else { Json::Null }
    }

    #[inline]
    pub(super) fn number(n: &serde_json::Number) -> Json {
        let integer = n.as_u64().map(Json::U64).or_else(|| n.as_i64().map(Json::I64));
        integer.or_else(|| n.as_f64().map(Json::float)).unwrap_or_default()
    }

    pub fn parse(text: &str) -> Result<Json> {
        Json::from_serde(&serde_json::from_str(text).map_err(|error| {
            Diagnostic::new(format!("{} is not valid JSON: {error}", quoted(text)))
                .help("to make a JSON string of any text, use `to_json`")
        })?)
    }

    /// Copies a parsed value, whose depth the parser has bounded. `try_from` takes any other.
    pub fn from_serde(value: &Serde) -> Result<Json> {
        Ok(match value {
            Serde::Null => Json::Null,
            Serde::Bool(b) => Json::Bool(*b),
            Serde::Number(n) => Json::number(n),
            Serde::String(text) => Json::text(text),
            Serde::Array(items) => Json::array(items.iter().map(Json::from_serde).collect::<Result<_>>()?)?,
            Serde::Object(members) => {
                let members = members.iter().map(|(key, member)| Ok((key.as_str().into(), Json::from_serde(member)?)));
                Json::object(members.collect::<Result<_>>()?)?
            }
        })
    }

    pub fn to_serde(&self) -> Serde {
        match self {
            Json::Null => Serde::Null,
            Json::Bool(b) => (*b).into(),
            Json::U64(n) => (*n).into(),
            Json::I64(n) => (*n).into(),
            Json::F64(x) => (*x).into(),
            Json::Decimal(units, 0) => (*units).into(),
            Json::Decimal(units, scale) => super::exact::decimal_as_float(*units, *scale).into(),
            Json::Str(text) => text.as_str().into(),
            Json::Array(items) => items.iter().map(Json::to_serde).collect(),
            Json::Object(members) => members.iter().map(|(key, member)| (key.to_string(), member.to_serde())).collect(),
        }
    }

    /// Appends the compact text.
    pub fn write(&self, out: &mut String) {
        match self {
            Json::Null => out.push_str("null"),
            Json::Bool(b) => out.push_str(if *b { "true" } else { "false" }),
            Json::U64(n) => write_u64(out, *n),
            Json::I64(n) => write_i64(out, *n),
            Json::F64(x) => write_json_float(out, *x),
            Json::Decimal(units, scale) => write_decimal(out, *units, (*scale).into()),
            Json::Str(text) => write_string(out, text),
            Json::Array(items) => write_list(out, ['[', ']'], items.iter(), |out, item| item.write(out)),
            Json::Object(members) => write_list(out, ['{', '}'], members.iter(), |out, (key, member)| {
                write_string(out, key);
                out.push(':');
                member.write(out);
            }),
        }
    }

    pub(super) fn weight(&self) -> usize {
        match self {
            Json::Str(text) => text.len() + 2,
            Json::Array(items) => items.weight,
            Json::Object(members) => members.weight,
            _ => 4,
        }
    }
}

/// Equal values have the same text: floats compare by their bits, and members in their order.
impl PartialEq for Json {
    fn eq(&self, other: &Json) -> bool {
        match (self, other) {
            (Json::Null, Json::Null) => true,
            (Json::Bool(a), Json::Bool(b)) => a == b,
            (Json::U64(a), Json::U64(b)) => a == b,
            (Json::I64(a), Json::I64(b)) => a == b,
            (Json::F64(a), Json::F64(b)) => a.to_bits() == b.to_bits(),
            (Json::Decimal(a, a_scale), Json::Decimal(b, b_scale)) => (a, a_scale) == (b, b_scale),
            (Json::Str(a), Json::Str(b)) => a == b,
            (Json::Array(a), Json::Array(b)) => Arc::ptr_eq(a, b) || a.contents == b.contents,
            (Json::Object(a), Json::Object(b)) => Arc::ptr_eq(a, b) || a.iter().eq(b.iter()),
            _ => false,
        }
    }
}

pub(super) fn check_depth(depth: u32) -> Result<()> {
    if depth > MAX_DEPTH {
        bail!("the JSON value is nested more than {MAX_DEPTH} deep");
    }
    Ok(())
}

pub(super) fn check_weight(weight: usize) -> Result<()> {
    if weight > MAX_VALUE_BYTES {
        bail!("the JSON value is larger than {} MiB", MAX_VALUE_BYTES >> 20);
    }
    Ok(())
}

fn measure<'a>(parts: impl Iterator<Item = (&'a str, &'a Json)>) -> Result<(u32, usize)> {
    let (mut depth, mut weight) = (1, 2usize);
    for (key, part) in parts {
        weight = weight.saturating_add(key.len() + part.weight());
        match part {
            Json::Array(items) => depth = depth.max(items.depth + 1),
            Json::Object(members) => depth = depth.max(members.depth + 1),
            _ => {}
        }
    }
    check_depth(depth)?;
    check_weight(weight)?;
    Ok((depth, weight))
}

pub(super) fn write_string(out: &mut String, text: &str) {
    out.push('"');
    Escape::Json.write(out, text);
    out.push('"');
}

/// Writes items between brackets, with commas between them.
pub(crate) fn write_list<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut String, T),
) {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write(out, item);
    }
    out.push(close);
}
