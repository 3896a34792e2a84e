//! What stands around the rows of SQL: the transaction, and the statements that the rows are cut into.

use super::sql::{Dialect, END_OF_VALUES, identifier};
use std::io::{self, Write};

/// An `INSERT` ends with the row that brings it to either of these, so the cuts know no thread or engine.
const BATCH_ROWS: usize = 500;
const BATCH_BYTES: usize = 256 << 10;

/// Comes only after the last row of a run that succeeded.
pub(super) const COMMIT: &str = "COMMIT;\n";

pub(super) fn begin(dialect: Dialect) -> &'static str {
    match dialect {
        // If `COPY` were refused and psql went on, it would run the rows as SQL.
        Dialect::Postgres => "\\set ON_ERROR_STOP on\nSET client_encoding = 'UTF8';\nBEGIN;\n",
        Dialect::Sqlite | Dialect::DuckDb => "BEGIN;\n",
    }
}

/// Takes one table's header, in one piece, and then its whole rows, and writes them as statements.
pub(super) struct Statements<'a> {
    out: &'a mut dyn Write,
    /// How an `INSERT` starts. `COPY` needs nothing between its rows.
    insert: Option<String>,
    /// The size of the statement that is open.
    rows: usize,
    bytes: usize,
    joined: Vec<u8>,
}

impl<'a> Statements<'a> {
    pub fn new(out: &'a mut dyn Write, dialect: Dialect, table: &str) -> Statements<'a> {
        let insert = (dialect != Dialect::Postgres).then(|| format!("INSERT INTO {} VALUES\n", identifier(table)));
        Statements { out, insert, rows: 0, bytes: 0, joined: Vec::new() }
    }

    /// Ends the last statement.
    pub fn finish(self) -> io::Result<()> {
        self.out.write_all(match self.insert {
            None => b"\\.\n",
            Some(_) if self.rows > 0 => b";\n",
            Some(_) => b"",
        })
    }
}

impl Write for Statements<'_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let Some(insert) = &self.insert else { return self.out.write(text) };
        self.joined.clear();
        let mut start = 0;
        for end in memchr::memchr_iter(END_OF_VALUES, text) {
            self.joined.extend_from_slice(if self.rows == 0 { insert.as_bytes() } else { b",\n" });
            self.joined.extend_from_slice(&text[start..end]);
            (self.rows, self.bytes, start) = (self.rows + 1, self.bytes + end - start, end + 1);
            if self.rows == BATCH_ROWS || self.bytes >= BATCH_BYTES {
                self.joined.extend_from_slice(b";\n");
                (self.rows, self.bytes) = (0, 0);
            }
        }
        self.joined.extend_from_slice(&text[start..]);
        self.out.write_all(&self.joined).map(|()| text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
