//! Lists, records and maps, and values of declared types.
//!
//! A nested value is a call that builds its JSON. Whatever reads or writes one first looks for that call and takes its
//! operands, so the call is mostly never made.

mod access;
mod compose;
mod convert;
mod narrow;
mod parts;
mod spell;
mod uuid;

#[cfg(feature = "arrow")]
pub(crate) use parts::{Entries, Walk};
pub(crate) use spell::{Syntax, json_leaf};
pub(crate) use uuid::uuid_text;
