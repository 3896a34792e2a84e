//! What stands around the rows: the transaction, the tables, and the statements that the rows are cut into.

use super::create::{Creation, column_type};
use super::dialect::Dialect;
use super::rows::{END_OF_VALUES, row};
use super::{orphans, sequences};
use crate::run::format::lines::{each_text, join_rows};
use crate::run::format::spec::OutputFormat;
use crate::run::format::style::Style;
use crate::run::format::table::TableOutput;
use crate::run::report::{Report, Stop};
use crate::run::schema::Schema;
use std::io::Write;

/// An `INSERT` ends with the row that brings it to either of these, so the cuts know no thread or engine.
const BATCH_ROWS: usize = 500;
const BATCH_BYTES: usize = 256 << 10;

/// The key of the advisory lock under which parts create their tables and move sequences: "polydat" in ASCII.
const LOCK: u64 = u64::from_be_bytes(*b"\0polydat");

/// Backslashes escape, a value that does not fit fails, and a key of 0 stays 0, whatever the server's own modes are.
const MYSQL_SETTINGS: &str = "SET NAMES utf8mb4;\nSET time_zone = '+00:00';\n\
                              SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION';\n";

pub(crate) static SQL: OutputFormat =
    OutputFormat { name: "sql", holds_tables: true, row, column_type: Some(column_type), write, ..OutputFormat::LINES };

inventory::submit!(&SQL);

fn write(tables: &[&TableOutput<'_>], style: &Style, out: &mut dyn Write) -> Result<Report, Stop> {
    let mut tables = tables.to_vec();
    let has_foreign_keys = tables.iter().any(|table| !table.schema.keys.foreign.is_empty());
    if style.data_only || has_foreign_keys && matches!(style.dialect, Dialect::MySql | Dialect::DuckDb) {
        tables.sort_by_key(|table| table.schema.load_order);
    }
    let schemas: Vec<_> = tables.iter().map(|table| &table.schema).collect();
    let creation = (!style.data_only).then(|| Creation::new(&schemas, style));
    let mut script = Script { tables: &tables, schemas: &schemas, creation, style, out, report: Report::default() };
    let written = match style.dialect {
        Dialect::Postgres => script.postgres(),
        Dialect::MySql => script.mysql(),
        Dialect::Sqlite => script.sqlite(),
        Dialect::DuckDb => script.duckdb(),
    };
    if written.is_err() && style.data_only {
        // A script that only lacks its commit would leave the client content.
        let end = if style.dialect == Dialect::Postgres { "\\." } else { ";" };
        let missing = style.dialect.identifier("polydat failed, so nothing is loaded");
        _ = script.put(&format!("{end}\nSELECT * FROM {missing};\n"));
    }
    written.map(|()| script.report)
}

struct Script<'a, 'r> {
    tables: &'a [&'a TableOutput<'r>],
    schemas: &'a [&'a Schema],
    /// Nothing if the tables are there already.
    creation: Option<Creation<'a>>,
    style: &'a Style,
    out: &'a mut dyn Write,
    report: Report,
}

impl Script<'_, '_> {
    fn postgres(&mut self) -> Result<(), Stop> {
        // If `COPY` were refused and psql went on, it would run the rows as SQL.
        self.put("\\set ON_ERROR_STOP on\nSET client_encoding = 'UTF8';\n")?;
        if self.style.data_only {
            self.put("BEGIN;\nSET CONSTRAINTS ALL DEFERRED;\n")?;
            for group in self.groups() {
                if group.len() == 1 { self.fill(group.start) } else { self.fill_together(group) }?;
            }
            self.put("SET CONSTRAINTS ALL IMMEDIATE;\n")?;
            self.put(&sequences::advance(self.schemas, Dialect::Postgres, LOCK))?;
        } else if self.style.is_part {
            // Parts that load at the same time would collide in a table that one of them has made and not committed.
            self.put(&format!("BEGIN;\nDO $$ BEGIN PERFORM pg_advisory_xact_lock({LOCK}); END $$;\n"))?;
            self.create_all()?;
            self.put("COMMIT;\nBEGIN;\n")?;
            (0..self.tables.len()).try_for_each(|place| self.fill(place))?;
        } else {
            self.put("BEGIN;\n")?;
            self.create_and_fill()?;
            self.create(|creation| creation.later_keys())?;
        }
        self.put("COMMIT;\n")
    }

    fn mysql(&mut self) -> Result<(), Stop> {
        self.put(MYSQL_SETTINGS)?;
        if !self.style.data_only {
            // Creating a table commits, so all come first. A key may then name a table that is yet to come.
            self.put("SET foreign_key_checks = 0;\n")?;
            self.create_all()?;
        }
        self.put("SET foreign_key_checks = 1;\nBEGIN;\n")?;
        for group in self.groups() {
            let is_cycle = group.len() > 1 || self.schemas[group.start].load_order.reads_itself;
            let may_have_keys = |place| self.creation.as_ref().is_none_or(|creation| creation.has_foreign_keys(place));
            let needs_guard = is_cycle && group.clone().any(may_have_keys);
            let [before, after] =
                if needs_guard { orphans::mysql(&self.schemas[group.clone()]) } else { Default::default() };
            self.put(&before)?;
            group.into_iter().try_for_each(|place| self.fill(place))?;
            self.put(&after)?;
        }
        self.put("COMMIT;\n")
    }

    fn sqlite(&mut self) -> Result<(), Stop> {
        let has_keys = |creation: &Creation<'_>| (0..self.tables.len()).any(|place| creation.has_foreign_keys(place));
        if self.creation.as_ref().is_some_and(|creation| !has_keys(creation)) {
            self.put("BEGIN;\n")?;
            self.create_and_fill()?;
            return self.put("COMMIT;\n");
        }
        let [before, after] = orphans::sqlite(self.schemas);
        self.stop_at_errors()?;
        self.put("PRAGMA foreign_keys = OFF;\nBEGIN;\n")?;
        self.create_all()?;
        self.put(&before)?;
        (0..self.tables.len()).try_for_each(|place| self.fill(place))?;
        self.put(&(after + "COMMIT;\nPRAGMA foreign_keys = ON;\n"))
    }

    fn duckdb(&mut self) -> Result<(), Stop> {
        self.stop_at_errors()?;
        self.put("BEGIN;\n")?;
        self.create_and_fill()?;
        if self.style.data_only {
            self.put(&sequences::advance(self.schemas, Dialect::DuckDb, LOCK))?;
        }
        self.put("COMMIT;\n")
    }

    /// The shell would go on to the commit. A script that creates its tables stays plain SQL, which a driver can run.
    fn stop_at_errors(&mut self) -> Result<(), Stop> {
        self.put(if self.style.data_only { ".bail on\n" } else { "" })
    }

    fn put(&mut self, text: &str) -> Result<(), Stop> {
        Ok(self.out.write_all(text.as_bytes())?)
    }

    fn create(&mut self, statements: impl Fn(&Creation<'_>) -> String) -> Result<(), Stop> {
        self.put(&self.creation.as_ref().map(statements).unwrap_or_default())
    }

    fn create_all(&mut self) -> Result<(), Stop> {
        self.create(|creation| creation.schemas())?;
        (0..self.tables.len()).try_for_each(|place| self.create(|creation| creation.table(place)))
    }

    fn create_and_fill(&mut self) -> Result<(), Stop> {
        self.create(|creation| creation.schemas())?;
        for place in 0..self.tables.len() {
            self.create(|creation| creation.table(place))?;
            self.fill(place)?;
        }
        Ok(())
    }

    /// The places of the tables, with those together that look each other up.
    fn groups(&self) -> Vec<std::ops::Range<usize>> {
        let groups = self.schemas.chunk_by(|a, b| a.load_order.group == b.load_order.group);
        groups.scan(0, |end, group| Some(std::mem::replace(end, *end + group.len())..*end)).collect()
    }

    /// The columns are named, since a table that is there already may have others, or another order.
    fn columns(&self, place: usize) -> String {
        self.style.dialect.list(self.schemas[place].fields.iter().map(|field| &field.name))
    }

    fn fill(&mut self, place: usize) -> Result<(), Stop> {
        let (dialect, schema) = (self.style.dialect, self.schemas[place]);
        let target = format!("{} {}", dialect.table(schema), self.columns(place));
        match (dialect, self.style.data_only) {
            (Dialect::Postgres, _) => self.copy(place, &target),
            // A table may ask for a row that is in the way to be replaced.
            (Dialect::Sqlite, true) => self.insert(place, &format!("OR ABORT INTO {target}"), BATCH_ROWS),
            // A row cannot refer to another of the same statement.
            (Dialect::DuckDb, true) if schema.load_order.reads_itself => {
                self.insert(place, &format!("INTO {target}"), 1)
            }
            _ => self.insert(place, &format!("INTO {target}"), BATCH_ROWS),
        }
    }

    /// PostgreSQL checks keys at the end of a statement, so one statement fills all the tables of a cycle, from copies.
    fn fill_together(&mut self, group: std::ops::Range<usize>) -> Result<(), Stop> {
        let mut inserts = Vec::new();
        for place in group {
            let (table, list) = (Dialect::Postgres.table(self.schemas[place]), self.columns(place));
            let (copy, columns) = (format!("pg_temp.\"polydat rows {place}\""), &list[1..list.len() - 1]);
            self.put(&format!(
                "CREATE TEMP TABLE {copy} ON COMMIT DROP AS SELECT {columns} FROM {table} WITH NO DATA;\n"
            ))?;
            self.copy(place, &copy)?;
            inserts.push(format!(
                "\"polydat {place}\" AS (INSERT INTO {table} {list} OVERRIDING SYSTEM VALUE TABLE {copy})"
            ));
        }
        self.put(&format!("WITH {}\nSELECT WHERE false;\n", inserts.join(",\n")))
    }

    fn copy(&mut self, place: usize, target: &str) -> Result<(), Stop> {
        self.put(&format!("COPY {target} FROM stdin;\n"))?;
        self.report.add(each_text(self.tables[place], self.out, |rows, out| out.write_all(rows))?);
        self.put("\\.\n")
    }

    fn insert(&mut self, place: usize, target: &str, most_rows: usize) -> Result<(), Stop> {
        let opening = format!("INSERT {target} VALUES\n");
        // The size of the statement that is open.
        let (mut rows, mut bytes) = (0, 0);
        self.report.add(join_rows(self.tables[place], END_OF_VALUES, self.out, |row, joined| {
            joined.extend_from_slice(if rows == 0 { opening.as_bytes() } else { b",\n" });
            joined.extend_from_slice(row);
            rows += 1;
            bytes += row.len();
            if rows == most_rows || bytes >= BATCH_BYTES {
                joined.extend_from_slice(b";\n");
                (rows, bytes) = (0, 0);
            }
        })?);
        self.put(if rows > 0 { ";\n" } else { "" })
    }
}
