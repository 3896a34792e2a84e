//! x

mod arrow;
mod csv;
mod json;
mod output_format;
mod parquet;
pub(super) mod sql;

pub(crate) use arrow::{Batches, Encoder, Reach, Shape, unit_cycles};
pub(crate) use json::JsonArray;
pub use output_format::Format;
pub(crate) use output_format::{Style, shown};
pub use sql::Dialect;
