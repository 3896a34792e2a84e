//! The elements of a source, by position.

use super::context::Quota;
use crate::diagnostics::{Diagnostic, Result};
use crate::value::{Json, Type, Value, View};
use std::borrow::Cow;

/// Lengths are u128 because `0..=MAX` has 2^64 elements. Beyond that they saturate.
pub(super) struct Sequence<'a> {
    pub len: u128,
    pub items: Items<'a>,
}

pub(super) enum Items<'a> {
    /// The bits of a u64 or i64, and what is added to them with wrapping.
    Integers {
        first: u64,
        step: u64,
        ty: Type,
    },
    One(Value),
    Listed(Cow<'a, [Value]>),
    Members(Value),
    /// Each part with the position at which it starts.
    Joined(Vec<(u128, Sequence<'a>)>),
    Computed(Box<dyn Fn(u128) -> Value + 'a>),
}

impl<'a> Sequence<'a> {
    pub fn listed(values: impl Into<Cow<'a, [Value]>>) -> Sequence<'a> {
        let values = values.into();
        Sequence { len: values.len() as u128, items: Items::Listed(values) }
    }

    pub fn computed(len: u128, item: impl Fn(u128) -> Value + 'a) -> Sequence<'a> {
        Sequence { len, items: Items::Computed(Box::new(item)) }
    }

    /// The value itself, or nothing if it is None.
    pub fn one(value: Value) -> Sequence<'a> {
        Sequence { len: (!value.view().is_none()).into(), items: Items::One(value) }
    }

    pub fn members(value: Value) -> Sequence<'a> {
        let len = match value.view() {
            View::Json(Json::Array(items)) => items.len(),
            View::Partitions(items) => items.len(),
            View::VecF32(items) => items.len(),
            View::VecF64(items) => items.len(),
            View::VecI32(items) => items.len(),
            View::VecI64(items) => items.len(),
            _ => return Sequence::one(value),
        };
        Sequence { len: len as u128, items: Items::Members(value) }
    }

    pub fn held(values: impl IntoIterator<Item = Value>, quota: &mut Quota) -> Result<Sequence<'a>> {
        let mut held = Vec::new();
        values.into_iter().try_for_each(|value| quota.push(&mut held, value))?;
        Ok(Sequence::listed(held))
    }

    /// The element at a position below `len`.
    #[inline]
    pub fn get(&self, index: u128) -> Value {
        match &self.items {
            Items::Integers { first, step, ty } => {
                let bits = first.wrapping_add(step.wrapping_mul(index as u64));
                if *ty == Type::I64 { bits.cast_signed().into() } else { bits.into() }
            }
            Items::One(value) => value.clone(),
            Items::Listed(values) => values[index as usize].clone(),
            Items::Members(value) => member(value.view(), index as usize),
            Items::Joined(parts) => {
                let (start, part) = &parts[parts.partition_point(|&(start, _)| start <= index) - 1];
                part.get(index - start)
            }
            Items::Computed(item) => item(index),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Value> {
        (0..self.len).map(|index| self.get(index))
    }
}

fn member(list: View<'_>, index: usize) -> Value {
    match list {
        View::Json(Json::Array(items)) => View::Json(&items[index]).to_value(),
        View::Partitions(items) => View::Partition(&items[index]).to_value(),
        View::VecF32(items) => f64::from(items[index]).into(),
        View::VecF64(items) => items[index].into(),
        View::VecI32(items) => i64::from(items[index]).into(),
        View::VecI64(items) => items[index].into(),
        _ => unreachable!("`Sequence::members` takes nothing else apart"),
    }
}

/// An integer as one of this type, if it fits.
pub(crate) fn as_integer(value: &Value, ty: Type) -> Result<Value> {
    let n = value.view().as_integer().expect("the front end made it an integer");
    let fitted = if ty == Type::U64 { u64::try_from(n).map(Value::from) } else { i64::try_from(n).map(Value::from) };
    fitted.map_err(|_| {
        let error = Diagnostic::new(format!("the element {n} does not fit the type {ty}"));
        error.help("a count cannot be negative, and an element beside negative ones must be below 2^63")
    })
}

/// An integer as an f64, and any other value as it is.
pub(super) fn widened(value: Value) -> Value {
    match value.view() {
        View::U64(n) => (n as f64).into(),
        View::I64(n) => (n as f64).into(),
        _ => value,
    }
}
