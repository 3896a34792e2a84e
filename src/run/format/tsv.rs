//! The text of PostgreSQL's `COPY`: tabs between values, backslash escapes, `\N` for None, and no header.

use super::columns::copy_encoder;
use super::spec::OutputFormat;
use super::style::Style;
use crate::diagnostics::Result;
use crate::ir::{Graph, WriteOp, push_text};
use crate::run::schema::Schema;

pub(crate) static TSV: OutputFormat = OutputFormat { name: "tsv", row, ..OutputFormat::LINES };

inventory::submit!(&TSV);

fn row(_: &mut Graph, schema: &Schema, _: &Style, out: &mut Vec<WriteOp>) -> Result<()> {
    for (place, field) in schema.fields.iter().enumerate() {
        push_text(out, if place > 0 { "\t" } else { "" });
        out.push(WriteOp::Hole(field.wire, copy_encoder(field)));
    }
    push_text(out, "\n");
    Ok(())
}
