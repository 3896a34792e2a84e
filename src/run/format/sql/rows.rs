//! What each database is told: the types of columns, and the forms of values.

use crate::diagnostics::{Diagnostic, Result, Site, bail};
use crate::dsl::Named;
use crate::encode::{Encoder, Notation};
use crate::ir::Wire;
use crate::ir::{Build, Graph, WriteOp, push_text};
use crate::run::format::output_format::{Style, shown};
use crate::text::Escape;
use crate::value::Type;
use std::sync::Arc;

/// The database that [`Format::Sql`](super::Format::Sql) is written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// PostgreSQL, through `psql`: the rows follow `COPY … FROM stdin`.
    #[default]
    Postgres,
    /// SQLite: batched `INSERT`s.
    Sqlite,
    /// DuckDB: batched `INSERT`s.
    DuckDb,
}

/// Ends a row of an `INSERT`, until it is known whether the statement goes on. No literal holds one.
pub(super) const END_OF_VALUES: u8 = 0;

/// PostgreSQL cuts a longer name short.
const POSTGRES_NAME_BYTES: usize = 63;
const POSTGRES_SYSTEM_COLUMNS: [&str; 6] = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"];

impl Dialect {
    /// Refuses a table's or column's name that the database would not keep apart from those that were `seen`.
    pub(crate) fn check_name<'a>(self, name: &'a str, seen: &mut foldhash::HashMap<String, &'a str>) -> Result<()> {
        let is_postgres = self == Dialect::Postgres;
        if is_postgres && name.len() > POSTGRES_NAME_BYTES {
            bail!("PostgreSQL takes names of up to {POSTGRES_NAME_BYTES} bytes, and this one has {}", name.len());
        }
        match seen.insert(if is_postgres { name.to_owned() } else { name.to_ascii_lowercase() }, name) {
            Some(other) if other == name => bail!("`{name}` is selected twice, but SQL columns need different names"),
            Some(other) => bail!("`{other}` and `{name}` differ only in case, so {self:?} takes them for one name"),
            None => Ok(()),
        }
    }

    fn column_type(self, ty: Type, is_signed: bool) -> String {
        let [postgres, sqlite, duckdb] = match ty {
            Type::U64 if !is_signed => ["NUMERIC(20)", "TEXT", "NUMERIC(20)"],
            Type::U64 | Type::I64 => ["BIGINT", "INTEGER", "BIGINT"],
            Type::F64 => ["DOUBLE PRECISION", "REAL", "DOUBLE"],
            Type::Bool => ["BOOLEAN"; 3],
            Type::Bytes => ["BYTEA", "BLOB", "BLOB"],
            Type::Date => ["DATE", "TEXT", "DATE"],
            Type::Timestamp => ["TIMESTAMPTZ", "TEXT", "TIMESTAMPTZ"],
            Type::Decimal { .. } if self == Dialect::Sqlite => return "REAL".to_owned(),
            Type::Decimal { scale } => return format!("NUMERIC(18,{scale})"),
            _ => ["TEXT"; 3],
        };
        match self {
            Dialect::Postgres => postgres.to_owned(),
            Dialect::Sqlite => sqlite.to_owned(),
            Dialect::DuckDb => duckdb.to_owned(),
        }
    }
}

/// Whether a u64 gets a signed column. Half of all random bits would not fit one.
fn is_signed(column: &Named, style: &Style) -> bool {
    style.is_signed || !column.is_random
}

fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// `CREATE TABLE`, then `END_OF_VALUES`, and then what a statement of rows starts with.
pub(crate) fn create_table(graph: &Graph, columns: &[&Named], style: &Style) -> String {
    let definition = |column: &&Named| {
        let node = &graph[column.wire];
        let (ty, constraint) = (
            style.dialect.column_type(node.ty, is_signed(column, style)),
            if node.nullable { "" } else { " NOT NULL" },
        );
        format!("  {} {ty}{constraint}", identifier(&column.name))
    };
    let (table, definitions) =
        (identifier(&style.name), columns.iter().map(definition).collect::<Vec<_>>().join(",\n"));
    // Parts are loaded in any order. The table that one finds may have other columns, or have them in another order.
    let condition = if style.is_part { "IF NOT EXISTS " } else { "" };
    let names = columns.iter().map(|column| identifier(&column.name)).collect::<Vec<_>>().join(", ");
    let opening = match style.dialect {
        Dialect::Postgres => format!("COPY {table} ({names}) FROM stdin;\n"),
        Dialect::Sqlite | Dialect::DuckDb => format!("INSERT INTO {table} ({names}) VALUES\n"),
    };
    format!("CREATE TABLE {condition}{table} (\n{definitions}\n);\n{}{opening}", char::from(END_OF_VALUES))
}

pub(crate) fn row(graph: &mut Graph, columns: &[&Named], style: &Style, out: &mut Vec<WriteOp>) -> Result<()> {
    let (dialect, mut seen) = (style.dialect, foldhash::HashMap::default());
    let is_copy = dialect == Dialect::Postgres;
    let [open, between] = if is_copy { ["", "\t"] } else { ["(", ","] };
    for (place, column) in columns.iter().enumerate() {
        dialect.check_name(&column.name, &mut seen).map_err(|error| error.at(column.span))?;
        if is_copy && POSTGRES_SYSTEM_COLUMNS.contains(&column.name.as_str()) {
            let error = Diagnostic::new(format!("`{}` is the name of a system column in PostgreSQL", column.name));
            return Err(error.at(column.span).help("rename it"));
        }
        push_text(out, if place > 0 { between } else { open });
        let ty = graph[column.wire].ty;
        let is_signed = is_signed(column, style);
        let wire = if is_signed { signed(graph, column) } else { column.wire };
        match (dialect, ty) {
            (Dialect::Postgres, _) => out.push(WriteOp::Hole(wire, copy_encoder(graph, column))),
            (Dialect::Sqlite, Type::F64) => out.push(sqlite_float(graph, column)),
            _ => out.push(WriteOp::Hole(wire, literal_encoder(ty, dialect, is_signed))),
        }
    }
    push_text(out, &if is_copy { "\n".to_owned() } else { format!("){}", char::from(END_OF_VALUES)) });
    Ok(())
}

/// Builds checks whose failure names a column.
fn blaming<T>(graph: &mut Graph, column: &Named, build: impl FnOnce(&Build<'_>) -> T) -> T {
    let site = Site { subject: format!("writing `{}`", column.name), span: column.span, is_tile: false };
    let outer = graph.site.replace(Arc::new(site));
    let built = build(&Build::new(graph));
    graph.site = outer;
    built
}

/// A table's column as a schema has it: a u64 fails from 2^63, so its bits are those of the same i64.
pub(crate) fn signed(graph: &mut Graph, column: &Named) -> Wire {
    if graph[column.wire].ty == Type::U64 { blaming(graph, column, |b| b.within_i64(column.wire)) } else { column.wire }
}

/// A value's text. That of a vector is JSON.
fn text_encoder(ty: Type) -> Encoder {
    let is_vector = matches!(ty, Type::VecF32 | Type::VecF64 | Type::VecI32 | Type::VecI64);
    Encoder { notation: if is_vector { Notation::Json } else { Notation::Shown }, ..shown() }
}

/// A field of `COPY`.
pub(crate) fn copy_encoder(graph: &Graph, column: &Named) -> Encoder {
    let ty = graph[column.wire].ty;
    let text = Encoder { null: "\\N", ..text_encoder(ty) };
    match ty {
        _ if ty.is_scalar() => text,
        Type::Bytes => Encoder { quotes: ["\\\\x", ""], ..text },
        _ => Encoder { escape: Escape::Copy, refuses_nul: (ty == Type::Str).then_some(column.span), ..text },
    }
}

/// A value of an `INSERT`.
fn literal_encoder(ty: Type, dialect: Dialect, is_signed: bool) -> Encoder {
    let is_sqlite = dialect == Dialect::Sqlite;
    let bare = Encoder { null: "NULL", ..text_encoder(ty) };
    let quoted = Encoder { quotes: ["'"; 2], ..bare };
    match ty {
        Type::U64 if is_sqlite && !is_signed => quoted,
        Type::U64 | Type::I64 | Type::Decimal { .. } => bare,
        Type::Bool => Encoder { notation: Notation::Sql, ..bare },
        Type::Bytes => Encoder { quotes: if is_sqlite { ["X'", "'"] } else { ["unhex('", "')"] }, ..bare },
        // Floats too: DuckDB would read a bare one as a decimal first, and round twice.
        _ if ty.is_scalar() => quoted,
        _ => Encoder { escape: if is_sqlite { Escape::Sqlite } else { Escape::DuckDb }, ..quoted },
    }
}

/// SQLite reads a number that is too large as an infinity, and has no NaN.
fn sqlite_float(graph: &mut Graph, column: &Named) -> WriteOp {
    let (condition, is_negative) = blaming(graph, column, |b| {
        let x = b.without_nan(column.wire, "SQLite");
        (b.float_eq(b.abs(x), f64::INFINITY), b.float_lt(x, 0.0))
    });
    let [negative, positive] = ["-9e999", "9e999"].map(|text| vec![WriteOp::Copy(text.to_owned())]);
    let then = vec![WriteOp::Branch { condition: is_negative, then: negative, otherwise: positive }];
    WriteOp::Branch {
        condition,
        then,
        otherwise: vec![WriteOp::Hole(column.wire, Encoder { null: "NULL", ..shown() })],
    }
}
