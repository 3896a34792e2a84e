//! Where a stream's rows go.

use crate::diagnostics::Result;
use crate::encode::Buffer;

/// How much text a buffer collects before it is handed over: little enough to stay in a core's own cache.
pub(crate) const BUFFER_BYTES: usize = 128 << 10;

/// Takes whole rows from an engine. An error from it ends the engine's work. By default, all stays in the buffer.
pub(crate) trait RowSink {
    /// Takes the text of a full buffer, and leaves the buffer empty.
    fn drain(&mut self, _: &mut Buffer) -> Result<()> {
        Ok(())
    }

    /// Comes before each `WriteOp::Row`, and tells whether this thread is to write it. It may drain the buffer.
    fn begin_row(&mut self, _: &mut Buffer, _heading: Option<u32>) -> Result<bool> {
        Ok(true)
    }

    /// Comes after each `WriteOp::Row` that was written.
    fn end_row(&mut self, _: &mut Buffer) -> Result<()> {
        Ok(())
    }
}

pub(crate) struct NoSink;

impl RowSink for NoSink {}
