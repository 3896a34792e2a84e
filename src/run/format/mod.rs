//! The output formats, a file or folder each. A format gives the skeleton of a row, and encodes what an engine writes by it.
//! It knows no file. `tsv.rs` is the shortest example, and a new one needs only its `mod` line here.

#[cfg(feature = "arrow")]
mod arrow;
mod columns;
mod compression;
mod csv;
mod json;
mod lines;
mod map;
#[cfg(feature = "arrow")]
mod parquet;
mod public;
mod spec;
mod sql;
mod style;
mod table;
mod tsv;

#[cfg(feature = "arrow")]
pub(crate) use arrow::{ARROW_STREAM, arrow_schema, each_batch};
pub use compression::Compression;
pub(crate) use csv::CSV;
pub(crate) use json::{JSON_ARRAY, JSONL};
pub(crate) use map::{MAP, TEXT};
pub use public::Format;
pub(crate) use spec::OutputFormat;
pub use sql::Dialect;
pub(crate) use sql::SQL;
pub(crate) use style::Style;
pub(crate) use table::TableOutput;
pub(crate) use tsv::TSV;
