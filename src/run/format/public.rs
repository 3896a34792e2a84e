//! The formats that a host can name.

use super::spec::OutputFormat;
#[cfg(feature = "arrow")]
use super::{arrow, parquet};
use super::{csv, json, map, sql, tsv};

/// How rows are written. In a text format, each ends in one line feed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `name=value` for each wire, joined by spaces. Nothing is quoted.
    Map,
    /// A header of the names, and then RFC 4180 records.
    Csv,
    /// The text of PostgreSQL's `COPY`: tabs between values, backslash escapes, `\N` for None, and no header.
    Tsv,
    /// One compact JSON object a line.
    Jsonl,
    /// A script that creates the tables and fills them, in one transaction.
    Sql,
    /// The text of the one selected wire, usually a tile.
    Text,
    /// A Parquet file. It needs the feature `arrow`, as do the next two.
    #[cfg(feature = "arrow")]
    Parquet,
    /// The Arrow IPC file, also known as Feather, whose footer lets a reader seek to any batch.
    #[cfg(feature = "arrow")]
    Arrow,
    /// The Arrow IPC stream, which can be read as it arrives.
    #[cfg(feature = "arrow")]
    ArrowStream,
}

impl Format {
    pub(crate) fn spec(self) -> &'static OutputFormat {
        match self {
            Format::Map => &map::MAP,
            Format::Csv => &csv::CSV,
            Format::Tsv => &tsv::TSV,
            Format::Jsonl => &json::JSONL,
            Format::Sql => &sql::SQL,
            Format::Text => &map::TEXT,
            #[cfg(feature = "arrow")]
            Format::Parquet => &parquet::PARQUET,
            #[cfg(feature = "arrow")]
            Format::Arrow => &arrow::ARROW,
            #[cfg(feature = "arrow")]
            Format::ArrowStream => &arrow::ARROW_STREAM,
        }
    }
}
