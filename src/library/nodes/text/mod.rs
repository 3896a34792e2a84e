//! Strings, formats, patterns and bytes.

mod bytes;
mod characters;
mod check_digits;
mod editing;
mod formatting;
mod from_regex;
mod patterns;
mod strings;

pub(crate) use patterns::compile;
pub(crate) use strings::{Charset, xxh3};
