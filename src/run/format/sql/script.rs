//! What stands around the rows: the transaction, the tables, and the statements that the rows are cut into.

use super::dialect::{Dialect, identifier};
use super::rows::{END_OF_VALUES, is_signed, row};
use crate::run::format::lines::{each_text, join_rows};
use crate::run::format::spec::OutputFormat;
use crate::run::format::style::Style;
use crate::run::format::table::TableOutput;
use crate::run::report::{Report, Stop};
use crate::run::schema::{Field, Schema};
use std::io::Write;

/// An `INSERT` ends with the row that brings it to either of these, so the cuts know no thread or engine.
const BATCH_ROWS: usize = 500;
const BATCH_BYTES: usize = 256 << 10;

/// The key of the advisory lock under which parts create their tables: "polydat" in ASCII.
const CREATION_LOCK: u64 = u64::from_be_bytes(*b"\0polydat");

pub(crate) static SQL: OutputFormat = OutputFormat {
    name: "sql",
    holds_tables: true,
    row,
    header: create_table,
    column_type: Some(column_type),
    write,
    ..OutputFormat::LINES
};

inventory::submit!(&SQL);

fn column_type(schema: &Schema, field: &Field, style: &Style) -> String {
    style.dialect.column_type(&field.column_type, is_signed(schema, field))
}

fn create_table(schema: &Schema, style: &Style) -> String {
    let definition = |field: &Field| {
        let constraint = if field.nullable { "" } else { " NOT NULL" };
        format!("  {} {}{constraint}", identifier(&field.name), column_type(schema, field, style))
    };
    let definitions = schema.fields.iter().map(definition).collect::<Vec<_>>().join(",\n");
    // Parts are loaded in any order.
    let condition = if style.is_part { "IF NOT EXISTS " } else { "" };
    format!("CREATE TABLE {condition}{} (\n{definitions}\n);\n", identifier(&schema.name))
}

fn write(tables: &[&TableOutput<'_>], style: &Style, out: &mut dyn Write) -> Result<Report, Stop> {
    let is_postgres = style.dialect == Dialect::Postgres;
    if is_postgres {
        // If `COPY` were refused and psql went on, it would run the rows as SQL.
        out.write_all(b"\\set ON_ERROR_STOP on\nSET client_encoding = 'UTF8';\n")?;
    }
    // Parts that load at the same time would collide in a table that one of them has made and not committed.
    let creates_first = is_postgres && style.is_part;
    if creates_first {
        let creations: String = tables.iter().map(|table| table.header.as_str()).collect();
        write!(
            out,
            "BEGIN;\nDO $$ BEGIN PERFORM pg_advisory_xact_lock({CREATION_LOCK}); END $$;\n{creations}COMMIT;\n"
        )?;
    }
    out.write_all(b"BEGIN;\n")?;
    let mut report = Report::default();
    for table in tables {
        if !creates_first {
            out.write_all(table.header.as_bytes())?;
        }
        // The columns are named, since a table that is there already may have others, or another order.
        let names: Vec<_> = table.schema.fields.iter().map(|field| identifier(&field.name)).collect();
        let target = format!("{} ({})", identifier(&table.schema.name), names.join(", "));
        report.add(if is_postgres { copy(table, &target, out) } else { insert(table, &target, out) }?);
    }
    out.write_all(b"COMMIT;\n")?;
    Ok(report)
}

fn copy(table: &TableOutput<'_>, target: &str, out: &mut dyn Write) -> Result<Report, Stop> {
    out.write_all(format!("COPY {target} FROM stdin;\n").as_bytes())?;
    let report = each_text(table, out, |rows, out| out.write_all(rows))?;
    out.write_all(b"\\.\n")?;
    Ok(report)
}

fn insert(table: &TableOutput<'_>, target: &str, out: &mut dyn Write) -> Result<Report, Stop> {
    let opening = format!("INSERT INTO {target} VALUES\n");
    // The size of the statement that is open.
    let (mut rows, mut bytes) = (0, 0);
    let report = join_rows(table, END_OF_VALUES, out, |row, joined| {
        joined.extend_from_slice(if rows == 0 { opening.as_bytes() } else { b",\n" });
        joined.extend_from_slice(row);
        rows += 1;
        bytes += row.len();
        if rows == BATCH_ROWS || bytes >= BATCH_BYTES {
            joined.extend_from_slice(b";\n");
            (rows, bytes) = (0, 0);
        }
    })?;
    out.write_all(if rows > 0 { b";\n" } else { b"" })?;
    Ok(report)
}
