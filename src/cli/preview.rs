//! Rows as a table, for a terminal.

use super::console::report;
use super::text::{NAME, TextTable, heading, printable, styled};
use crate::diagnostics::{Error, ErrorKind, cut};
use crate::dsl::Compiled;
use crate::run::Run;
use foldhash::HashMap;
use std::io::{self, Write};

/// How many rows of each `table` are shown, unless a count is given.
pub(super) const ROWS: u64 = 10;
/// The most characters of a value that are shown.
const MAX_CELL: usize = 2000;

/// Shows up to `most` rows of each table of a run in CSV, under its name if there are several.
pub(super) fn show(program: &Compiled, run: &Run<'_>, most: u64) -> Result<(), Error> {
    for (number, table) in run.tables.iter().enumerate() {
        if run.tables.len() > 1 {
            report(
                &format!(
                    "{}{}",
                    if number > 0 { "\n" } else { "" },
                    heading(format!("== {} ==", printable(table.name())))
                ),
                false,
            )?;
        }
        let own = program.table_named(table.name()).into_iter().flat_map(|table| &program.tables[table].body.wires);
        let types =
            program.top.wires.iter().chain(own).map(|named| (named.name.as_str(), program.graph[named.wire].ty));
        let is_number = types.map(|(name, ty)| (name, ty.is_number() || ty.is_fixed_point())).collect();
        let mut columns = AlignedTable::new(io::stdout(), is_number, most);
        match run.write_table(table, &mut columns) {
            Err(error) if error.kind() != ErrorKind::Io(ENOUGH) => return Err(error),
            _ => columns.print().map_err(|error| Error::io("write the rows", &error))?,
        }
    }
    Ok(())
}

/// The error by which a run is told that no more rows are wanted.
const ENOUGH: io::ErrorKind = io::ErrorKind::QuotaExceeded;

/// Takes whole records of CSV, and writes them as aligned columns. It streams, so columns only ever widen.
struct AlignedTable<'a, W> {
    out: W,
    /// By the name of the column.
    is_number: HashMap<&'a str, bool>,
    /// It is made when the names are printed.
    grid: Option<TextTable>,
    /// The lines that are not printed yet. The names wait for the first rows, to get their widths.
    lines: Vec<Vec<String>>,
    lines_left: u64,
}

impl<'a, W: Write> AlignedTable<'a, W> {
    fn new(out: W, is_number: HashMap<&'a str, bool>, rows: u64) -> Self {
        AlignedTable { out, is_number, grid: None, lines: Vec::new(), lines_left: rows.saturating_add(1) }
    }

    fn print(&mut self) -> io::Result<()> {
        let Some(first) = self.lines.first() else { return Ok(()) };
        let has_names = self.grid.is_none();
        let is_number = |name: &String| self.is_number.get(name.as_str()) == Some(&true);
        let grid = self.grid.get_or_insert_with(|| TextTable::new(first.iter().map(is_number).collect::<Vec<_>>()));
        self.lines.iter().for_each(|line| grid.widen(line));
        let mut lines = self.lines.drain(..).map(|line| grid.line(&line) + "\n");
        let mut text = String::new();
        if has_names {
            text += &styled(&io::stdout(), NAME, lines.next().unwrap_or_default());
            text += &(grid.line(&grid.widths.iter().map(|&width| "─".repeat(width)).collect::<Vec<_>>()) + "\n");
        }
        text.extend(lines);
        self.out.write_all(text.as_bytes())
    }
}

impl<W: Write> Write for AlignedTable<'_, W> {
    fn write(&mut self, records: &[u8]) -> io::Result<usize> {
        // The reader drops a byte-order mark at its start, and here that is part of a value.
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(io::Read::chain(&b"\n"[..], records));
        for record in reader.records().take(self.lines_left.try_into().unwrap_or(usize::MAX)) {
            self.lines.push(record?.iter().map(|cell| printable(&cut(cell, MAX_CELL))).collect());
            self.lines_left -= 1;
        }
        if self.lines.len() > 1 || self.grid.is_some() {
            self.print()?;
        }
        if self.lines_left == 0 { Err(ENOUGH.into()) } else { Ok(records.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aligns_numbers_and_wide_characters_and_shows_control_characters() {
        let mut columns = AlignedTable::new(Vec::new(), [("price", true), ("note", false)].into_iter().collect(), 3);
        columns.write_all(b"note,price\n").unwrap();
        let rows = "\"a\x1b\n\u{202e}\",1000.50\n東京e\u{301},2.00\n,\nx,3.00\n";
        assert_eq!(columns.write_all(rows.as_bytes()).unwrap_err().kind(), ENOUGH);
        let text = String::from_utf8(columns.out).unwrap();
        let wanted = "\
─────────────────  ───────
a\\u{1b}\\n\\u{202e}  1000.50
東京e\u{301}                 2.00

";
        assert!(text.contains("note                 price\n") && text.ends_with(wanted), "{text}");
    }
}
