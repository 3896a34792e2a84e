//! Text, whose chunks are the engine's buffers as they are.

use super::style::Style;
use super::table::TableOutput;
use crate::encode::Buffer;
use crate::ir::BUFFER_BYTES;
use crate::run::report::{Report, Stop};
use crate::run::schedule::ChunkEncoder;
use std::io::{self, Write};

/// Writes each table's header, and then its rows.
pub(super) fn write_lines(tables: &[&TableOutput<'_>], _: &Style, out: &mut dyn Write) -> Result<Report, Stop> {
    let mut report = Report::default();
    for table in tables {
        if !table.header.is_empty() && table.rows.has_header() {
            out.write_all(table.header.as_bytes())?;
        }
        report.add(each_text(table, out, |rows, out| out.write_all(rows))?);
    }
    Ok(report)
}

/// Has `write` put each chunk of whole rows in the output, in order.
pub(super) fn each_text(
    table: &TableOutput<'_>,
    out: &mut dyn Write,
    mut write: impl FnMut(&[u8], &mut dyn Write) -> io::Result<()>,
) -> Result<Report, Stop> {
    let is_paced = table.rows.schedule.control.is_paced();
    table.rows.encode(|_| TextEncoder, &mut |text: &mut String| {
        write(text.as_bytes(), out)?;
        if is_paced { out.flush() } else { Ok(()) }
    })
}

/// For rows that each end in the byte `end`: has `join` append each, without that byte, to what is written.
pub(super) fn join_rows(
    table: &TableOutput<'_>,
    end: u8,
    out: &mut dyn Write,
    mut join: impl FnMut(&[u8], &mut Vec<u8>),
) -> Result<Report, Stop> {
    let mut joined = Vec::new();
    each_text(table, out, |rows, out| {
        joined.clear();
        let mut start = 0;
        for stop in memchr::memchr_iter(end, rows) {
            join(&rows[start..stop], &mut joined);
            start = stop + 1;
        }
        out.write_all(&joined)
    })
}

#[derive(Clone)]
struct TextEncoder;

impl ChunkEncoder for TextEncoder {
    type Chunk = String;
    const CREDIT_BYTES: usize = 4 * BUFFER_BYTES;

    fn fixed_unit(&self) -> Option<u64> {
        None
    }

    fn is_live(&self) -> bool {
        true
    }

    fn prepare(&mut self, buffer: &mut Buffer, spare: Option<String>) {
        if let Some(mut text) = spare {
            text.clear();
            buffer.text = text;
        }
    }

    fn room(&self) -> u64 {
        u64::MAX
    }

    fn note_row_end(&mut self, buffer: &Buffer) -> bool {
        buffer.row >= BUFFER_BYTES
    }

    /// The engine itself drains a buffer that is full.
    fn note_rows(&mut self, _: &Buffer, _: u64) -> bool {
        false
    }

    fn take(&mut self, buffer: &mut Buffer, _: bool) -> io::Result<Option<String>> {
        let mut text = std::mem::take(&mut buffer.text);
        text.truncate(buffer.row);
        buffer.clear();
        Ok(Some(text))
    }

    fn bytes(text: &String) -> usize {
        text.len()
    }

    /// Only one that grew for a long row is kept.
    fn is_reusable(text: &String, others: usize) -> bool {
        others == 0 || text.capacity() <= 4 * BUFFER_BYTES
    }
}
