//! Rows as a table, for a terminal.

use crate::emit::Run;
use crate::error::{Error, ErrorKind, visible};
use std::io::{self, Write};

/// The widest that a column is padded to. A longer cell pushes the rest of its row along.
const MAX_WIDTH: usize = 60;
/// How many rows of each `table` are shown, unless a count is given.
pub(super) const ROWS: u64 = 10;

/// Shows up to `most` rows of each table of a run in CSV, under its name if there are several.
pub(super) fn show(run: &Run<'_>, most: u64) -> Result<(), Error> {
    for (number, table) in run.tables.iter().enumerate() {
        if run.tables.len() > 1 {
            super::report(&format!("{}== {} ==\n", if number > 0 { "\n" } else { "" }, table.name()), false)?;
        }
        let mut columns = Columns::new(io::stdout(), most);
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
struct Columns<W> {
    out: W,
    widths: Vec<usize>,
    /// The lines that are not printed yet. The names wait for the first rows, to get their widths.
    lines: Vec<Vec<String>>,
    /// How many more lines are wanted.
    room: u64,
}

impl<W: Write> Columns<W> {
    fn new(out: W, rows: u64) -> Columns<W> {
        Columns { out, widths: Vec::new(), lines: Vec::new(), room: rows.saturating_add(1) }
    }

    fn print(&mut self) -> io::Result<()> {
        for line in &self.lines {
            self.widths.resize(line.len(), 0);
            let widen = |(width, cell): (&mut usize, &String)| *width = cell.chars().count().clamp(*width, MAX_WIDTH);
            self.widths.iter_mut().zip(line).for_each(widen);
        }
        for line in self.lines.drain(..) {
            let text: String = line.iter().zip(&self.widths).map(|(cell, &width)| format!("{cell:width$}  ")).collect();
            writeln!(self.out, "{}", text.trim_end())?;
        }
        Ok(())
    }
}

impl<W: Write> Write for Columns<W> {
    fn write(&mut self, records: &[u8]) -> io::Result<usize> {
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(records);
        for record in reader.records().take(self.room.try_into().unwrap_or(usize::MAX)) {
            self.lines.push(record?.iter().map(visible).collect());
            self.room -= 1;
        }
        if self.lines.len() > 1 || !self.widths.is_empty() {
            self.print()?;
        }
        if self.room == 0 { Err(ENOUGH.into()) } else { Ok(records.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aligns_the_first_rows_and_shows_control_characters() {
        let mut columns = Columns::new(Vec::new(), 2);
        columns.write_all(b"id,note\n").unwrap();
        assert_eq!(columns.write_all(b"1000,\"a\x1b[0m\n\"\n2,\n3,x\n").unwrap_err().kind(), ENOUGH);
        assert_eq!(String::from_utf8(columns.out).unwrap(), "id    note\n1000  a\\u{1b}[0m\\n\n2\n");
    }
}
