//! The text formats of a row. Each is a skeleton, so it shares the speed and the tests of tiles.

use super::sql::Dialect;
use crate::diagnostics::{Result, bail};
use crate::dsl::Named;
use crate::encode::{Encoder, Notation};
use crate::ir::{Graph, WriteOp, push_text};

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
    /// A Parquet file, compressed with Snappy. It needs the feature `arrow`, as do the next two.
    #[cfg(feature = "arrow")]
    Parquet,
    /// The Arrow IPC file, also known as Feather, whose footer lets a reader seek to any batch.
    #[cfg(feature = "arrow")]
    Arrow,
    /// The Arrow IPC stream, which can be read as it arrives.
    #[cfg(feature = "arrow")]
    ArrowStream,
}

/// The options of the formats, and what they need to know of the table.
#[derive(Clone, Default)]
pub(crate) struct Style {
    pub omits_header: bool,
    /// What stands for None in CSV.
    pub null: Option<String>,
    /// Whether CSV keeps a spreadsheet from taking a string for a formula.
    pub spreadsheet: bool,
    pub dialect: Dialect,
    /// The name of the SQL table.
    pub name: String,
    /// Whether a u64 column is a signed one, as in a `table`.
    pub is_signed: bool,
    /// Whether other files hold rows of the same table.
    pub is_part: bool,
}

impl Format {
    /// Those that `--emit` and the extension of a file can name.
    pub(crate) const NAMED: &[Format] = &[
        Format::Map,
        Format::Csv,
        Format::Tsv,
        Format::Jsonl,
        Format::Sql,
        #[cfg(feature = "arrow")]
        Format::Parquet,
        #[cfg(feature = "arrow")]
        Format::Arrow,
    ];

    /// Its name, which is also the extension of its files.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Format::Map => "map",
            Format::Csv => "csv",
            Format::Tsv => "tsv",
            Format::Jsonl => "jsonl",
            Format::Sql => "sql",
            Format::Text => "txt",
            #[cfg(feature = "arrow")]
            Format::Parquet => "parquet",
            #[cfg(feature = "arrow")]
            Format::Arrow | Format::ArrowStream => "arrow",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Format> {
        match name.to_ascii_lowercase().as_str() {
            "json" | "ndjson" => Some(Format::Jsonl),
            name => Format::NAMED.iter().copied().find(|format| format.name() == name),
        }
    }

    /// The form of it that standard output gets.
    pub(crate) fn streamed(self) -> Format {
        match self {
            #[cfg(feature = "arrow")]
            Format::Arrow => Format::ArrowStream,
            format => format,
        }
    }

    pub(crate) fn is_binary(self) -> bool {
        !matches!(self, Format::Map | Format::Csv | Format::Tsv | Format::Jsonl | Format::Sql | Format::Text)
    }

    /// What comes before the first row.
    pub(crate) fn header(self, graph: &Graph, columns: &[&Named], style: &Style) -> String {
        match self {
            Format::Csv if !style.omits_header => {
                columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(",") + "\n"
            }
            Format::Sql => super::sql::create_table(graph, columns, style),
            _ => String::new(),
        }
    }

    /// Appends the skeleton of a row. A name needs no escaping in any format.
    pub(crate) fn row(
        self,
        graph: &mut Graph,
        columns: &[&Named],
        style: &Style,
        out: &mut Vec<WriteOp>,
    ) -> Result<()> {
        match (self, columns) {
            (_, []) => bail!("there is nothing to write: the selection has no wire"),
            (Format::Text, [column]) => out.push(WriteOp::Hole(column.wire, shown())),
            (Format::Text, _) => {
                bail!("the text format writes one wire, but {} are selected; name one with `tile`", columns.len())
            }
            (Format::Map, _) => {
                for (place, column) in columns.iter().enumerate() {
                    push_text(out, &format!("{}{}=", if place > 0 { " " } else { "" }, column.name));
                    out.push(WriteOp::Hole(column.wire, shown()));
                }
            }
            (Format::Csv, _) => super::csv::row(graph, columns, style, out)?,
            (Format::Tsv, _) => {
                for (place, column) in columns.iter().enumerate() {
                    push_text(out, if place > 0 { "\t" } else { "" });
                    out.push(WriteOp::Hole(column.wire, super::sql::copy_encoder(graph, column)));
                }
            }
            (Format::Jsonl, _) => {
                let mut seen = foldhash::HashSet::default();
                for (place, column) in columns.iter().filter(|column| seen.insert(&column.name)).enumerate() {
                    push_text(out, &format!("{}\"{}\":", if place > 0 { "," } else { "{" }, column.name));
                    out.push(json_value(graph, column));
                }
                push_text(out, "}");
            }
            (Format::Sql, _) => return super::sql::row(graph, columns, style, out),
            #[cfg(feature = "arrow")]
            (Format::Parquet | Format::Arrow | Format::ArrowStream, _) => {
                return super::arrow::row(graph, columns, style, out);
            }
        }
        push_text(out, "\n");
        Ok(())
    }
}

fn json_value(graph: &mut Graph, column: &Named) -> WriteOp {
    match graph[column.wire].is_document {
        true => WriteOp::Hole(graph.compact(column.wire), Encoder::document()),
        false => WriteOp::Hole(column.wire, Encoder { notation: Notation::Json, ..shown() }),
    }
}

pub(crate) fn shown() -> Encoder {
    Encoder::bare(Notation::Shown, crate::encode::HoleFormat::default())
}
