//! Rows as a table, for a terminal.

use crate::error::visible;
use serde_json::{Map, Value};
use std::io::{self, Write};

/// The widest that a column is padded to. A longer cell pushes the rest of its row along.
const MAX_WIDTH: usize = 60;

/// Takes whole lines of JSON objects, and writes them as aligned columns. It streams, so columns only ever widen.
pub(super) struct Table<W> {
    out: W,
    widths: Vec<usize>,
}

impl<W: Write> Table<W> {
    pub fn new(out: W) -> Table<W> {
        Table { out, widths: Vec::new() }
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => visible(text),
        other => visible(&other.to_string()),
    }
}

impl<W: Write> Write for Table<W> {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        let objects = serde_json::Deserializer::from_slice(lines).into_iter().collect::<Result<Vec<Map<_, _>>, _>>()?;
        let names = objects.first().filter(|_| self.widths.is_empty()).map(|object| object.keys().cloned().collect());
        let rows: Vec<Vec<_>> =
            names.into_iter().chain(objects.iter().map(|object| object.values().map(cell).collect())).collect();
        for row in &rows {
            self.widths.resize(row.len(), 0);
            self.widths
                .iter_mut()
                .zip(row)
                .for_each(|(width, cell)| *width = cell.chars().count().clamp(*width, MAX_WIDTH));
        }
        for row in rows {
            let line: String = row.iter().zip(&self.widths).map(|(cell, &width)| format!("{cell:width$}  ")).collect();
            writeln!(self.out, "{}", line.trim_end())?;
        }
        Ok(lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aligns_columns_and_shows_control_characters() {
        let mut table = Table::new(Vec::new());
        table.write_all(b"{\"id\":1000,\"note\":\"a\\u001b[0m\"}\n{\"id\":2,\"note\":null}\n").unwrap();
        assert_eq!(String::from_utf8(table.out).unwrap(), "id    note\n1000  a\\u{1b}[0m\n2\n");
    }
}
