//! The skeleton of a row: a line of `COPY`, or the values of an `INSERT`.

use super::dialect::Dialect;
use crate::diagnostics::{Diagnostic, Result};
use crate::encode::{Encoder, Notation};
use crate::ir::{Graph, WriteOp, push_text};
use crate::run::format::columns::{blaming, copy_encoder, signed, text_encoder};
use crate::run::format::style::Style;
use crate::run::schema::{Field, Schema};
use crate::text::Escape;
use crate::value::Type;

/// Ends a row of an `INSERT`, until it is known whether the statement goes on. No literal holds one.
pub(super) const END_OF_VALUES: u8 = 0;

const POSTGRES_SYSTEM_COLUMNS: [&str; 6] = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"];

/// Whether a u64 gets a signed column.
pub(super) fn is_signed(schema: &Schema, field: &Field) -> bool {
    schema.is_table || !field.is_random
}

pub(super) fn row(graph: &mut Graph, schema: &Schema, style: &Style, out: &mut Vec<WriteOp>) -> Result<()> {
    let dialect = style.dialect;
    let mut seen = foldhash::HashMap::default();
    let is_copy = dialect == Dialect::Postgres;
    let [open, between] = if is_copy { ["", "\t"] } else { ["(", ","] };
    for (place, column) in schema.fields.iter().enumerate() {
        dialect.check_name(&column.name, &mut seen).map_err(|error| error.at(column.span))?;
        if is_copy && POSTGRES_SYSTEM_COLUMNS.contains(&column.name.as_str()) {
            let error = Diagnostic::new(format!("`{}` is the name of a system column in PostgreSQL", column.name));
            return Err(error.at(column.span).help("rename it"));
        }
        push_text(out, if place > 0 { between } else { open });
        let ty = column.ty;
        let is_signed = is_signed(schema, column);
        let wire = if is_signed { signed(graph, column) } else { column.wire };
        match (dialect, ty) {
            (Dialect::Postgres, _) => out.push(WriteOp::Hole(wire, copy_encoder(column))),
            (Dialect::Sqlite, Type::F64) => out.push(sqlite_float(graph, column)),
            _ => out.push(WriteOp::Hole(wire, literal_encoder(ty, dialect, is_signed))),
        }
    }
    push_text(out, &if is_copy { "\n".to_owned() } else { format!("){}", char::from(END_OF_VALUES)) });
    Ok(())
}

/// A value of an `INSERT`.
fn literal_encoder(ty: Type, dialect: Dialect, is_signed: bool) -> Encoder {
    let is_sqlite = dialect == Dialect::Sqlite;
    let bare = Encoder { null: "NULL", ..text_encoder(ty) };
    let quoted = Encoder { quotes: ["'"; 2], ..bare };
    match ty {
        Type::U64 if is_sqlite && !is_signed => quoted,
        Type::U64 | Type::I64 | Type::Decimal { .. } | Type::Duration { .. } => bare,
        Type::Bool => Encoder { notation: Notation::Sql, ..bare },
        Type::Bytes => Encoder { quotes: if is_sqlite { ["X'", "'"] } else { ["unhex('", "')"] }, ..bare },
        // Floats too: DuckDB would read a bare one as a decimal first, and round twice.
        _ if ty.is_scalar() => quoted,
        _ => Encoder { escape: if is_sqlite { Escape::Sqlite } else { Escape::DuckDb }, ..quoted },
    }
}

/// SQLite reads a number that is too large as an infinity, and has no NaN.
fn sqlite_float(graph: &mut Graph, column: &Field) -> WriteOp {
    let (condition, is_negative) = blaming(graph, column, |b| {
        let x = b.without_nan(column.wire, "SQLite");
        (b.float_eq(b.abs(x), f64::INFINITY), b.float_lt(x, 0.0))
    });
    let [negative, positive] = ["-9e999", "9e999"].map(|text| vec![WriteOp::Copy(text.to_owned())]);
    let then = vec![WriteOp::Branch { condition: is_negative, then: negative, otherwise: positive }];
    WriteOp::Branch {
        condition,
        then,
        otherwise: vec![WriteOp::Hole(column.wire, Encoder { null: "NULL", ..Encoder::default() })],
    }
}
