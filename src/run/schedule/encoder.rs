//! What the scheduler needs of a format.

use crate::encode::Buffer;
use std::io;

/// One thread's way from what an engine has put in its buffer to the chunks that are written in order.
pub(crate) trait ChunkEncoder: Send {
    /// Text, a batch of columns or row groups.
    type Chunk: Send;
    /// How many bytes of chunks may wait to be written, for each thread.
    const CREDIT_BYTES: usize;

    /// The size of every unit of work, if the bytes depend on where the rows are cut. Otherwise units adapt to the rows.
    fn fixed_unit(&self) -> Option<u64>;

    /// Whether a paced run hands over its rows each time before it waits.
    fn is_live(&self) -> bool;

    /// Makes a buffer ready to be filled, perhaps with the memory of a chunk that was written.
    fn prepare(&mut self, buffer: &mut Buffer, spare: Option<Self::Chunk>);

    /// The most rows that may be written before `note_rows` is called.
    fn room(&self) -> u64;

    /// Notes a `WriteOp::Row` that has ended, and tells whether the buffer is now full.
    fn note_row_end(&mut self, buffer: &Buffer) -> bool;

    /// The same for any rows that were written.
    fn note_rows(&mut self, buffer: &Buffer, rows: u64) -> bool;

    /// Takes the whole rows out of the buffer. It may hold them back, unless this ends a unit.
    fn take(&mut self, buffer: &mut Buffer, ends_unit: bool) -> io::Result<Option<Self::Chunk>>;

    /// The memory that a chunk holds.
    fn bytes(chunk: &Self::Chunk) -> usize;

    /// Whether a chunk that was written is worth keeping for `prepare`, beside so many others.
    fn is_reusable(_chunk: &Self::Chunk, _others: usize) -> bool {
        false
    }
}
