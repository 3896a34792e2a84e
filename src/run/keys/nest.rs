//! The rows of traversals that cannot be found from keys. Every thread walks all the loops, and writes only its own units.

use super::consumer::RowConsumer;
use crate::diagnostics::{Result, bail};
use crate::encode::Buffer;
use crate::engines::{Keys, RowWriter};
use crate::ir::RowSink;
use std::ops::Range;

pub(super) fn write_nest(writer: &mut dyn RowWriter, cycle: u64, consumer: &mut dyn RowConsumer) -> Result<()> {
    let unit = consumer.next_unit(writer.buffer())?;
    let mut nest = NestSink { consumer, unit, place: 0, rows: 0, last_heading: None, is_in_row: false };
    let written = writer.write(Keys::Cycles { first: cycle, count: 1 }, &mut nest);
    let plural = if nest.rows == 1 { "" } else { "s" };
    written.map_err(|failure| failure.cause.when(format_args!("after {} row{plural}", nest.rows)))
}

struct NestSink<'a> {
    consumer: &'a mut dyn RowConsumer,
    unit: Range<u64>,
    /// How many rows and headings have begun, and how many rows are done or left to other threads.
    place: u64,
    rows: u64,
    last_heading: Option<u32>,
    /// Whether what is being written is a row rather than a heading.
    is_in_row: bool,
}

impl RowSink for NestSink<'_> {
    fn drain(&mut self, buffer: &mut Buffer) -> Result<()> {
        self.consumer.drain(buffer)
    }

    fn begin_row(&mut self, buffer: &mut Buffer, heading: Option<u32>) -> Result<bool> {
        if heading.is_some() && std::mem::replace(&mut self.last_heading, heading) == heading {
            return Ok(false);
        }
        self.is_in_row = heading.is_none();
        if self.is_in_row {
            self.consumer.admit(buffer, 1)?;
        }
        if self.place == self.unit.end {
            self.unit = self.consumer.next_unit(buffer)?;
        }
        if self.unit.is_empty() {
            bail!("the run has ended");
        }
        self.place += 1;
        let is_own = self.place > self.unit.start;
        self.rows += u64::from(self.is_in_row && !is_own);
        Ok(is_own)
    }

    fn end_row(&mut self, buffer: &mut Buffer) -> Result<()> {
        self.consumer.end_row(buffer)?;
        self.rows += u64::from(self.is_in_row);
        self.consumer.wrote(buffer, self.is_in_row.into())
    }
}
