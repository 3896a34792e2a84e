//! What a cursor hands its rows to.

use crate::diagnostics::Result;
use crate::encode::Buffer;
use crate::ir::RowSink;
use std::ops::Range;

/// Decides which rows one thread writes and when, and takes them from the engine's buffer. An error ends the thread's work.
pub(crate) trait RowConsumer: RowSink {
    /// Ends the present unit of work, if there is one, and gives the places of the next. It is empty if there is none.
    fn next_unit(&mut self, buffer: &mut Buffer) -> Result<Range<u64>>;

    /// How many of the next `wanted` rows may be written now, which is at least one.
    fn admit(&mut self, buffer: &mut Buffer, wanted: u64) -> Result<u64>;

    /// Notes that so many whole rows were written.
    fn wrote(&mut self, buffer: &mut Buffer, rows: u64) -> Result<()>;
}
