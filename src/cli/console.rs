//! Writing messages and reports.

use super::text::is_plain;
use crate::diagnostics::{Error, coloured};
use std::io::{Write, stderr, stdout};

/// Writes a line to stderr. If that fails there is nowhere left to say so.
pub(super) fn notify(line: &impl std::fmt::Display) {
    let line = line.to_string();
    let line = if is_plain(&stderr()) { line } else { coloured(&line) };
    let _ = writeln!(stderr(), "{line}");
}

/// Writes a report, to stderr if stdout carries rows that it would spoil.
pub(super) fn report(text: &str, to_stderr: bool) -> Result<(), Error> {
    let out: &mut dyn Write = if to_stderr { &mut stderr() } else { &mut stdout() };
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(|error| Error::io("write the report", &error))
}
