//! The formats that quote no value: `name=value` pairs, and the text of one wire.

use super::spec::OutputFormat;
use super::style::Style;
use crate::diagnostics::{Result, bail, visible};
use crate::encode::Encoder;
use crate::ir::{Graph, WriteOp, push_text};
use crate::run::schema::Schema;
use crate::text::as_word;

pub(crate) static MAP: OutputFormat = OutputFormat { name: "map", row: pairs, ..OutputFormat::LINES };
/// It is chosen as `tile:NAME`.
pub(crate) static TEXT: OutputFormat =
    OutputFormat { name: "txt", row: text, merges_tables: true, ..OutputFormat::LINES };

inventory::submit!(&MAP);

fn pairs(_: &mut Graph, schema: &Schema, _: &Style, out: &mut Vec<WriteOp>) -> Result<()> {
    for (place, field) in schema.fields.iter().enumerate() {
        push_text(out, &format!("{}{}=", if place > 0 { " " } else { "" }, visible(&as_word(&field.name))));
        out.push(WriteOp::Hole(field.wire, Encoder::default()));
    }
    push_text(out, "\n");
    Ok(())
}

fn text(_: &mut Graph, schema: &Schema, _: &Style, out: &mut Vec<WriteOp>) -> Result<()> {
    let [field] = &schema.fields[..] else {
        bail!("the text format writes one wire, but {} are selected; name one with `tile`", schema.fields.len())
    };
    out.push(WriteOp::Hole(field.wire, Encoder::default()));
    push_text(out, "\n");
    Ok(())
}
