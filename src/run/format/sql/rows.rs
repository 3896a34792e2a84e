//! The skeleton of a row: a line of `COPY`, or the values of an `INSERT`.

use super::dialect::Dialect;
use crate::diagnostics::{Diagnostic, Result};
use crate::encode::{Encoder, HoleFormat, Notation};
use crate::ir::{Build, Graph, Wire, WriteOp, push_text};
use crate::library::Syntax;
use crate::run::format::columns::{copy_encoder, signed, text_encoder};
use crate::run::format::style::Style;
use crate::run::schema::{Field, Schema};
use crate::text::Escape;
use crate::value::{ColumnType, Type};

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
        let checked =
            dialect.check_spelling(&column.name).and_then(|()| dialect.check_distinct(&column.name, &mut seen));
        checked.map_err(|error| error.at(column.span))?;
        if is_copy && POSTGRES_SYSTEM_COLUMNS.contains(&column.name.as_str()) {
            let error = Diagnostic::new(format!("`{}` is the name of a system column in PostgreSQL", column.name));
            return Err(error.at(column.span).help("rename it"));
        }
        push_text(out, if place > 0 { between } else { open });
        if dialect == Dialect::DuckDb {
            check_fields(&column.column_type).map_err(|error| error.at(column.span))?;
        }
        let is_signed = is_signed(schema, column);
        out.push(column.blamed(graph, |graph| match dialect {
            Dialect::Postgres => copy_field(graph, column, is_signed),
            Dialect::DuckDb if column.column_type.is_nested() => duckdb_literal(graph, column),
            _ => literal(graph, column.wire, &column.column_type, dialect, is_signed),
        }));
    }
    push_text(out, &if is_copy { "\n".to_owned() } else { format!("){}", char::from(END_OF_VALUES)) });
    Ok(())
}

/// Refuses a record whose fields DuckDB would not keep apart.
fn check_fields(ty: &ColumnType) -> Result<()> {
    if let ColumnType::Record(fields) = ty {
        let mut seen = foldhash::HashMap::default();
        fields.iter().try_for_each(|(name, _)| {
            Dialect::DuckDb.check_spelling(name).and_then(|()| Dialect::DuckDb.check_distinct(name, &mut seen))
        })?;
    }
    ty.members().into_iter().try_for_each(|member| check_fields(&member.ty))
}

/// A plain wire that shows as a value is stored.
fn stored(graph: &mut Graph, value: Wire, ty: &ColumnType, is_signed: bool) -> Wire {
    let value = if is_signed { signed(graph, value, ty) } else { value };
    graph.as_written(value, ty)
}

fn copy_field(graph: &mut Graph, column: &Field, is_signed: bool) -> WriteOp {
    let ty = &column.column_type;
    let wire = if Dialect::Postgres.has_array_of(ty) {
        let leaf = &array_item;
        let syntax =
            Syntax { null: "NULL", list: ["{", "}"], record: [""; 2], map: [""; 2], leaf, key: leaf, is_json: false };
        graph.spelt(column.wire, ty, &syntax)
    } else if ty.is_nested() || matches!(ty, ColumnType::Json(_) | ColumnType::Document) {
        let json = graph.as_written(column.wire, ty);
        let b = Build::new(graph);
        b.without_escaped_nul(b.formatted("", json, HoleFormat::default()))
    } else {
        stored(graph, column.wire, ty, is_signed)
    };
    WriteOp::Hole(wire, copy_encoder(&Field { ty: graph[wire].ty, ..column.clone() }))
}

fn array_item(graph: &mut Graph, item: Wire, ty: &ColumnType, out: &mut Vec<WriteOp>) {
    let item = stored(graph, item, ty, true);
    let bare = Encoder { null: "NULL", ..text_encoder(graph[item].ty) };
    let encoder = match graph[item].ty {
        ty if ty.is_scalar() => bare,
        Type::Bytes => Encoder { quotes: ["\"\\\\x", "\""], ..bare },
        _ => Encoder { escape: Escape::ArrayItem, quotes: ["\""; 2], ..bare },
    };
    out.push(WriteOp::Hole(item, encoder));
}

fn duckdb_literal(graph: &mut Graph, column: &Field) -> WriteOp {
    let leaf = &|graph: &mut Graph, value, ty: &ColumnType, out: &mut Vec<WriteOp>| {
        out.push(literal(graph, value, ty, Dialect::DuckDb, true))
    };
    let syntax = Syntax {
        null: "NULL",
        list: ["[", "]"],
        record: ["{", "}"],
        map: ["MAP{", "}"],
        leaf,
        key: leaf,
        is_json: false,
    };
    WriteOp::Hole(
        graph.spelt(column.wire, &column.column_type, &syntax),
        Encoder { null: "NULL", ..Encoder::default() },
    )
}

/// A value of an `INSERT`.
fn literal(graph: &mut Graph, value: Wire, ty: &ColumnType, dialect: Dialect, is_signed: bool) -> WriteOp {
    let is_signed = if let ColumnType::Integer { bits, .. } = ty { *bits < 64 } else { is_signed };
    let wire = match (dialect, ty, ty.value_type()) {
        // It reads a double first, and the shortest digits of the greatest f32 lie beyond a `FLOAT`.
        (Dialect::MySql, ColumnType::F32, _) => value,
        // It takes no `Z`, and the script sets its zone to UTC.
        (Dialect::MySql, &ColumnType::Timestamp { places: places @ ..9, .. }, _)
        | (Dialect::MySql, _, Type::FineTimestamp { places: places @ ..9 }) => without_zone(graph, value, places),
        (Dialect::MySql, _, Type::Timestamp) => without_zone(graph, value, 3),
        _ => stored(graph, value, ty, is_signed),
    };
    match (dialect, graph[wire].ty) {
        (Dialect::MySql, Type::F64) => {
            WriteOp::Hole(Build::new(graph).only_finite(wire, "MySQL"), Encoder { null: "NULL", ..Encoder::default() })
        }
        (Dialect::Sqlite, Type::F64) => sqlite_float(graph, wire),
        (_, ty) => WriteOp::Hole(wire, literal_encoder(ty, dialect, is_signed)),
    }
}

fn without_zone(graph: &mut Graph, time: Wire, places: u8) -> Wire {
    graph.as_written(time, &ColumnType::Timestamp { places, is_local: true })
}

fn literal_encoder(ty: Type, dialect: Dialect, is_signed: bool) -> Encoder {
    let is_sqlite = dialect == Dialect::Sqlite;
    let bare = Encoder { null: "NULL", ..text_encoder(ty) };
    let quoted = Encoder { quotes: ["'"; 2], ..bare };
    match ty {
        Type::U64 if is_sqlite && !is_signed => quoted,
        Type::U64 | Type::I64 | Type::Decimal { .. } | Type::Duration { .. } => bare,
        Type::Bool => Encoder { notation: Notation::Sql, ..bare },
        Type::Bytes => {
            Encoder { quotes: if dialect == Dialect::DuckDb { ["unhex('", "')"] } else { ["X'", "'"] }, ..bare }
        }
        // Floats too: DuckDB would read a bare one as a decimal first, and round twice.
        _ if ty.is_scalar() => quoted,
        _ if dialect == Dialect::MySql => Encoder { escape: Escape::MySql, ..quoted },
        _ => Encoder { escape: if is_sqlite { Escape::Sqlite } else { Escape::DuckDb }, ..quoted },
    }
}

/// SQLite reads a number that is too large as an infinity, and has no NaN.
fn sqlite_float(graph: &mut Graph, value: Wire) -> WriteOp {
    let b = Build::new(graph);
    let x = b.without_nan(value, "SQLite");
    let (condition, is_negative) = (b.float_eq(b.abs(x), f64::INFINITY), b.float_lt(x, 0.0));
    let [negative, positive] = ["-9e999", "9e999"].map(|text| vec![WriteOp::Copy(text.to_owned())]);
    let then = vec![WriteOp::Branch { condition: is_negative, then: negative, otherwise: positive }];
    WriteOp::Branch {
        condition,
        then,
        otherwise: vec![WriteOp::Hole(value, Encoder { null: "NULL", ..Encoder::default() })],
    }
}
