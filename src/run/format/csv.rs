//! CSV by RFC 4180, after a header. As in PostgreSQL, a value is quoted if it could be taken for None.

use super::spec::OutputFormat;
use super::style::Style;
use crate::diagnostics::{Diagnostic, Result, quoted};
use crate::encode::{Encoder, Fixup};
use crate::ir::{Build, Graph, WriteOp, push_text};
use crate::run::schema::{Field, Schema};
use crate::text::Escape;
use crate::value::Type;

pub(crate) static CSV: OutputFormat = OutputFormat { name: "csv", row, header, ..OutputFormat::LINES };

inventory::submit!(&CSV);

fn header(schema: &Schema, style: &Style) -> String {
    let name = |field: &Field| {
        let defuses = style.spreadsheet && field.name.starts_with(['=', '+', '-', '@', '\t', '\r']);
        let mut text = String::new();
        Escape::CsvField.write(&mut text, &format!("{}{}", if defuses { "'" } else { "" }, field.name));
        text
    };
    let names: Vec<_> = schema.fields.iter().map(name).collect();
    if style.omits_header { String::new() } else { names.join(",") + "\n" }
}

fn row(graph: &mut Graph, schema: &Schema, style: &Style, out: &mut Vec<WriteOp>) -> Result<()> {
    let null = style.null.as_deref().unwrap_or("");
    if !Escape::CsvField.keeps(null) {
        let error = Diagnostic::new(format!("{} cannot stand for None in CSV, since it needs quotes", quoted(null)));
        return Err(error.help("choose a text without a comma, a quote or a line end, such as `NULL`"));
    }
    for (place, column) in schema.fields.iter().enumerate() {
        push_text(out, if place > 0 { "," } else { "" });
        let ty = column.ty;
        let defuses = style.spreadsheet && ty == Type::Str;
        if null.is_empty() && !defuses {
            let escape = if ty.is_scalar() { Escape::None } else { Escape::CsvValue };
            out.push(WriteOp::Hole(column.wire, Encoder { escape, ..Encoder::default() }));
            continue;
        }
        let mut field = vec![WriteOp::Hole(column.wire, Encoder::default())];
        if !ty.is_scalar() || may_be_scalar(null) {
            let fixes = [
                defuses.then_some(Fixup::Defuse),
                Some(Fixup::QuoteField),
                Some(Fixup::QuoteIfEqual(null.into())),
                // Readers skip a blank line.
                (schema.fields.len() == 1).then(|| Fixup::QuoteIfEqual("".into())),
            ];
            field.insert(0, WriteOp::Fixup(Fixup::Mark));
            field.extend(fixes.into_iter().flatten().map(WriteOp::Fixup));
        }
        if column.nullable {
            let (condition, mut otherwise) = (Build::new(graph).present(column.wire), Vec::new());
            push_text(&mut otherwise, null);
            field = vec![WriteOp::Branch { condition, then: field, otherwise }];
        }
        out.extend(field);
    }
    push_text(out, "\n");
    Ok(())
}

/// Whether a number, a bool or a date could be shown as this text.
fn may_be_scalar(text: &str) -> bool {
    text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        || matches!(text, "true" | "false" | "NaN" | "inf" | "-inf")
}
