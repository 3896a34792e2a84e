//! One compact JSON object a line, by themselves or as the items of an array.

use super::lines::join_rows;
use super::spec::OutputFormat;
use super::style::Style;
use super::table::TableOutput;
use crate::diagnostics::{Result, bail};
use crate::encode::{Encoder, Notation};
use crate::ir::{Graph, WriteOp, push_text};
use crate::run::report::{Report, Stop};
use crate::run::schema::Schema;
use std::io::Write;

pub(crate) static JSONL: OutputFormat =
    OutputFormat { name: "jsonl", aliases: &["json", "ndjson"], row, merges_tables: true, ..OutputFormat::LINES };
/// A file whose name ends in `.json` gets it in place of `JSONL`.
pub(crate) static JSON_ARRAY: OutputFormat =
    OutputFormat { name: "json", row, write: array, merges_tables: true, ..OutputFormat::LINES };

inventory::submit!(&JSONL);

fn row(graph: &mut Graph, schema: &Schema, style: &Style, out: &mut Vec<WriteOp>) -> Result<()> {
    let string = |name: &str| serde_json::Value::from(name).to_string();
    let opening = if style.is_merged { format!("{{\"_table\":{},", string(&schema.name)) } else { "{".to_owned() };
    if let Some(field) = schema.fields.iter().find(|field| style.is_merged && field.name == "_table") {
        bail!(field.span => "`_table` names the table of each row here, so no column can have that name";
            help "rename it, or write each table to a file of its own");
    }
    let mut seen = foldhash::HashSet::default();
    for (place, field) in schema.fields.iter().filter(|field| seen.insert(&field.name)).enumerate() {
        push_text(out, &format!("{}{}:", if place > 0 { "," } else { &opening }, string(&field.name)));
        out.push(match graph[field.wire].is_document {
            true => WriteOp::Hole(graph.compact(field.wire), Encoder::document()),
            false => WriteOp::Hole(field.wire, Encoder { notation: Notation::Json, ..Encoder::default() }),
        });
    }
    push_text(out, "}\n");
    Ok(())
}

/// A run that fails leaves the array open, so that no reader takes it for complete.
fn array(tables: &[&TableOutput<'_>], _: &Style, out: &mut dyn Write) -> Result<Report, Stop> {
    let (mut is_empty, mut report) = (true, Report::default());
    for table in tables {
        report.add(join_rows(table, b'\n', out, |row, joined| {
            joined.extend_from_slice(if std::mem::take(&mut is_empty) { b"[\n" } else { b",\n" });
            joined.extend_from_slice(row);
        })?);
    }
    out.write_all(if is_empty { b"[]\n" } else { b"\n]\n" })?;
    Ok(report)
}
