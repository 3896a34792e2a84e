//! A cursor, and what it hands its rows to.

use crate::diagnostics::Result;
use crate::encode::Buffer;
use crate::engines::{Failure, Keys, RowWriter};
use crate::ir::RowSink;
use crate::run::control::RunControl;
use std::ops::Range;

/// One thread's way through the rows of a run.
pub(crate) trait RowCursor {
    fn buffer(&mut self) -> &mut Buffer;

    /// Writes the rows of each unit that the consumer gives, in order. After a failure it was told of all earlier rows.
    /// This also fails if the run is ended meanwhile.
    fn run(&mut self, consumer: &mut dyn RowConsumer, control: &RunControl) -> Result<()>;
}

/// Decides which rows one thread writes and when, and takes them from the engine's buffer. An error ends the thread's work.
pub(crate) trait RowConsumer: RowSink {
    /// Ends the present unit of work, if there is one, and gives the places of the next. It is empty if there is none.
    fn next_unit(&mut self, buffer: &mut Buffer) -> Result<Range<u64>>;

    /// How many of the next `wanted` rows may be written now, which is at least one.
    fn admit(&mut self, buffer: &mut Buffer, wanted: u64) -> Result<u64>;

    /// Waits until the run has lasted so many seconds, and gives how long it has.
    fn await_time(&mut self, _: &mut Buffer, seconds: f64) -> Result<f64> {
        Ok(seconds)
    }

    /// Notes that so many whole rows were written.
    fn wrote(&mut self, buffer: &mut Buffer, rows: u64) -> Result<()>;
}

/// Has the engine write some rows, as fast as the consumer admits them.
pub(super) fn write_rows(
    writer: &mut dyn RowWriter,
    keys: Keys<'_>,
    consumer: &mut dyn RowConsumer,
) -> Result<(), Failure> {
    let mut done = 0;
    while done < keys.rows() {
        let at = |row| move |cause| Failure { row, cause };
        let count = consumer.admit(writer.buffer(), keys.rows() - done).map_err(at(done))?;
        let written = writer.write(keys.part(done..done + count), consumer);
        let noted = consumer.wrote(writer.buffer(), written.as_ref().map_or_else(|failure| failure.row, |()| count));
        written.map_err(|failure| at(done + failure.row)(failure.cause))?;
        noted.map_err(at(done))?;
        done += count;
    }
    Ok(())
}
