//! The skeleton of a row of CSV. As in PostgreSQL, a value is quoted if it could be taken for None.

use super::output_format::{Style, shown};
use crate::diagnostics::{Diagnostic, Result, quoted};
use crate::dsl::Named;
use crate::encode::{Encoder, Fixup};
use crate::ir::{Build, Graph, WriteOp, push_text};
use crate::text::Escape;
use crate::value::Type;

pub(crate) fn row(graph: &mut Graph, columns: &[&Named], style: &Style, out: &mut Vec<WriteOp>) -> Result<()> {
    let null = style.null.as_deref().unwrap_or("");
    if !Escape::CsvField.keeps(null) {
        let error = Diagnostic::new(format!("{} cannot stand for None in CSV, since it needs quotes", quoted(null)));
        return Err(error.help("choose a text without a comma, a quote or a line end, such as `NULL`"));
    }
    for (place, column) in columns.iter().enumerate() {
        push_text(out, if place > 0 { "," } else { "" });
        let (ty, is_nullable) = (graph[column.wire].ty, graph[column.wire].nullable);
        let defuses = style.spreadsheet && ty == Type::Str;
        if null.is_empty() && !defuses {
            let escape = if ty.is_scalar() { Escape::None } else { Escape::CsvValue };
            out.push(WriteOp::Hole(column.wire, Encoder { escape, ..shown() }));
            continue;
        }
        let mut field = vec![WriteOp::Hole(column.wire, shown())];
        if !ty.is_scalar() || may_be_scalar(null) {
            let fixes = [
                defuses.then_some(Fixup::Defuse),
                Some(Fixup::QuoteField),
                Some(Fixup::QuoteIfEqual(null.into())),
                // Readers skip a blank line.
                (columns.len() == 1).then(|| Fixup::QuoteIfEqual("".into())),
            ];
            field.insert(0, WriteOp::Fixup(Fixup::Mark));
            field.extend(fixes.into_iter().flatten().map(WriteOp::Fixup));
        }
        if is_nullable {
            let (condition, mut otherwise) = (Build::new(graph).present(column.wire), Vec::new());
            push_text(&mut otherwise, null);
            field = vec![WriteOp::Branch { condition, then: field, otherwise }];
        }
        out.extend(field);
    }
    Ok(())
}

/// Whether a number, a bool or a date could be shown as this text.
fn may_be_scalar(text: &str) -> bool {
    text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        || matches!(text, "true" | "false" | "NaN" | "inf" | "-inf")
}
