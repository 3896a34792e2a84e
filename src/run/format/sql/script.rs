//! What stands around the rows of SQL: the transaction, and the statements that the rows are cut into.

use super::rows::{Dialect, END_OF_VALUES};
use crate::diagnostics::Error;
use crate::run::format::output_format::Style;
use crate::run::job::{Job, unwritten};
use std::io::{self, Write};

/// An `INSERT` ends with the row that brings it to either of these, so the cuts know no thread or engine.
const BATCH_ROWS: usize = 500;
const BATCH_BYTES: usize = 256 << 10;

/// The key of the advisory lock under which parts create their tables: "polydat" in ASCII.
const CREATION_LOCK: u64 = u64::from_be_bytes(*b"\0polydat");

/// Writes the script of some jobs, each of which `run` has write its header and rows.
pub(crate) fn write(
    jobs: &[&Job<'_>],
    style: &Style,
    out: &mut dyn Write,
    mut run: impl FnMut(&Job<'_>, &mut dyn Write) -> Result<(), Error>,
) -> Result<(), Error> {
    let (is_postgres, unwritten) = (style.dialect == Dialect::Postgres, |error| unwritten(&error));
    // If `COPY` were refused and psql went on, it would run the rows as SQL.
    let mut start = if is_postgres { "\\set ON_ERROR_STOP on\nSET client_encoding = 'UTF8';\n" } else { "" }.to_owned();
    // Parts that load at the same time would collide in a table that one of them has made and not committed.
    let creates_first = is_postgres && style.is_part;
    if creates_first {
        start += &format!("BEGIN;\nDO $$ BEGIN PERFORM pg_advisory_xact_lock({CREATION_LOCK}); END $$;\n");
        start.extend(jobs.iter().map(|job| statements_of(job).0).chain(["COMMIT;\n"]));
    }
    out.write_all((start + "BEGIN;\n").as_bytes()).map_err(unwritten)?;
    for job in jobs {
        let (create, opening) = statements_of(job);
        let (copy, insert) = if is_postgres { (opening, None) } else { ("", Some(opening)) };
        out.write_all([if creates_first { "" } else { create }, copy].concat().as_bytes()).map_err(unwritten)?;
        let mut statements =
            Statements { out, header_left: job.header.len(), insert, rows: 0, bytes: 0, joined: Vec::new() };
        run(job, &mut statements)?;
        statements.finish().map_err(unwritten)?;
    }
    out.write_all(b"COMMIT;\n").and_then(|()| out.flush()).map_err(unwritten)
}

/// A table's `CREATE TABLE`, and what a statement of its rows starts with.
fn statements_of<'a>(job: &'a Job<'_>) -> (&'a str, &'a str) {
    job.header.split_once(char::from(END_OF_VALUES)).unwrap_or_default()
}

/// Takes one table's header, which is written already, and then its whole rows, which it writes as statements.
struct Statements<'a> {
    out: &'a mut dyn Write,
    header_left: usize,
    /// How an `INSERT` starts. `COPY` needs nothing between its rows.
    insert: Option<&'a str>,
    /// The size of the statement that is open.
    rows: usize,
    bytes: usize,
    joined: Vec<u8>,
}

impl Statements<'_> {
    /// Ends the last statement.
    fn finish(self) -> io::Result<()> {
        self.out.write_all(match self.insert {
            None => b"\\.\n",
            Some(_) if self.rows > 0 => b";\n",
            Some(_) => b"",
        })
    }
}

impl Write for Statements<'_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        if let skipped @ 1.. = self.header_left.min(text.len()) {
            self.header_left -= skipped;
            return Ok(skipped);
        }
        let Some(insert) = self.insert else { return self.out.write(text) };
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
