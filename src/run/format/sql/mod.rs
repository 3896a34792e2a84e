//! x

pub(crate) mod rows;
pub(crate) mod script;

pub use rows::Dialect;
pub(crate) use rows::{copy_encoder, create_table, row, signed};
