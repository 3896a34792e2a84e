//! The text formats of a row. Each is a skeleton, so it shares the speed and the tests of tiles.

use crate::dsl::Named;
use crate::error::{Result, bail};
use crate::graph::Graph;
use crate::text::Escape;
use crate::tile::{self, Encoder, Fix, Notation, Piece, push_text};

/// How a row is written. Each row ends in one line feed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `name=value` for each wire, joined by spaces. Nothing is quoted.
    Map,
    /// A header of the names, and then RFC 4180 records.
    Csv,
    /// One compact JSON object a line.
    Jsonl,
    /// The text of the one selected wire, usually a tile.
    Text,
}

impl Format {
    /// What comes before the first row.
    pub(super) fn header(self, columns: &[&Named]) -> String {
        match self {
            Format::Csv => columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(",") + "\n",
            _ => String::new(),
        }
    }

    /// Appends the skeleton of a row. A name needs no escaping in any format.
    pub(super) fn row(self, graph: &Graph, columns: &[&Named], out: &mut Vec<Piece>) -> Result<()> {
        let shown = Encoder::bare(Notation::Shown, tile::Format::default());
        match (self, columns) {
            (_, []) => bail!("there is nothing to write: the selection has no wire"),
            (Format::Text, [column]) => out.push(Piece::Hole(column.wire, shown)),
            (Format::Text, _) => {
                bail!("the text format writes one wire, but {} are selected; name one with `tile`", columns.len())
            }
            (Format::Map, _) => {
                for (place, column) in columns.iter().enumerate() {
                    push_text(out, &format!("{}{}=", if place > 0 { " " } else { "" }, column.name));
                    out.push(Piece::Hole(column.wire, shown));
                }
            }
            (Format::Csv, _) => {
                let may_be_blank =
                    matches!(columns, [only] if graph[only.wire].nullable || !graph[only.wire].ty.is_scalar());
                out.extend(may_be_blank.then_some(Piece::Fix(Fix::Mark)));
                for (place, column) in columns.iter().enumerate() {
                    push_text(out, if place > 0 { "," } else { "" });
                    let escape = if graph[column.wire].ty.is_scalar() { Escape::None } else { Escape::CsvField };
                    out.push(Piece::Hole(column.wire, Encoder { escape, ..shown }));
                }
                out.extend(may_be_blank.then_some(Piece::Fix(Fix::FillBlank)));
            }
            (Format::Jsonl, _) => {
                let mut seen = foldhash::HashSet::default();
                for (place, column) in columns.iter().filter(|column| seen.insert(&column.name)).enumerate() {
                    push_text(out, &format!("{}\"{}\":", if place > 0 { "," } else { "{" }, column.name));
                    out.push(Piece::Hole(column.wire, Encoder { notation: Notation::Json, ..shown }));
                }
                push_text(out, "}");
            }
        }
        push_text(out, "\n");
        Ok(())
    }
}
