//! Cutting the cells that an engine fills into record batches, by their rows and by their bytes.

use super::arrays;
use super::schema::arrow_schema;
use crate::encode::{Buffer, Cells};
use crate::run::schedule::ChunkEncoder;
use crate::run::schema::Schema;
use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use std::io;

/// An amount of rows. Their bytes are eight for each cell, and those of text and vectors.
#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub rows: usize,
    pub bytes: usize,
}

impl Size {
    pub fn reaches(self, limit: Size) -> bool {
        self.rows >= limit.rows || self.bytes >= limit.bytes
    }

    pub fn add(&mut self, more: Size) {
        self.rows += more.rows;
        self.bytes += more.bytes;
    }
}

/// One thread's way from batches to chunks. Each thread gets a copy.
pub(crate) trait BatchEncoder: Clone + Send {
    type Chunk: Send;
    /// What the rows that a thread claims at a time should come to.
    const UNIT: Size;
    /// A batch ends with the row that brings it to either of these.
    const BATCH: Size;

    /// Takes the next batch, if there are rows for one. It may hold it back, unless this ends a unit.
    fn encode(&mut self, batch: Option<(RecordBatch, Size)>, ends_unit: bool) -> io::Result<Option<Self::Chunk>>;

    /// The memory that a chunk holds.
    fn bytes(chunk: &Self::Chunk) -> usize;
}

#[derive(Clone)]
pub(super) struct Batcher<E> {
    encoder: E,
    schema: SchemaRef,
    /// The columns whose values have no fixed size. If there are any, each row ends in a `WriteOp::Row`.
    sized: Vec<usize>,
    limit: Size,
    unit: u64,
    is_live: bool,
    /// The whole rows in the cells.
    rows: usize,
}

impl<E: BatchEncoder> Batcher<E> {
    pub fn new(encoder: E, schema: &Schema, unit: u64, is_live: bool) -> Batcher<E> {
        let fields = &schema.fields;
        let sized = (0..fields.len()).filter(|&column| !fields[column].ty.is_scalar()).collect();
        let limit = Size { rows: E::BATCH.rows.min(E::BATCH.bytes.div_ceil(8 * fields.len())), ..E::BATCH };
        Batcher { encoder, schema: arrow_schema(schema), sized, limit, unit, is_live, rows: 0 }
    }

    #[inline]
    fn size(&self, cells: &[Cells]) -> Size {
        let end = |&column: &usize| self.rows.checked_sub(1).map_or(0, |last| cells[column].words[last] as usize);
        let sized: usize = self.sized.iter().map(end).sum();
        Size { rows: self.rows, bytes: 8 * cells.len() * self.rows + sized }
    }

    #[inline]
    fn add_rows(&mut self, buffer: &Buffer, rows: usize) -> bool {
        self.rows += rows;
        self.size(&buffer.cells).reaches(self.limit)
    }
}

impl<E: BatchEncoder> ChunkEncoder for Batcher<E> {
    type Chunk = E::Chunk;
    const CREDIT_BYTES: usize = E::UNIT.bytes;

    fn fixed_unit(&self) -> Option<u64> {
        Some(self.unit)
    }

    fn is_live(&self) -> bool {
        self.is_live
    }

    fn prepare(&mut self, buffer: &mut Buffer, _: Option<E::Chunk>) {
        buffer.cells.resize_with(self.schema.fields.len(), Cells::default);
    }

    fn room(&self) -> u64 {
        (self.limit.rows - self.rows) as u64
    }

    #[inline]
    fn note_row_end(&mut self, buffer: &Buffer) -> bool {
        !self.sized.is_empty() && self.add_rows(buffer, 1)
    }

    fn note_rows(&mut self, buffer: &Buffer, rows: u64) -> bool {
        self.sized.is_empty() && self.add_rows(buffer, rows as usize)
    }

    fn take(&mut self, buffer: &mut Buffer, ends_unit: bool) -> io::Result<Option<E::Chunk>> {
        let size = self.size(&buffer.cells);
        let batch = (std::mem::take(&mut self.rows) > 0).then(|| {
            let columns = buffer.cells.iter_mut().zip(&self.schema.fields);
            let arrays = columns.map(|(cells, field)| arrays::take(cells, size.rows, field.data_type())).collect();
            (RecordBatch::try_new(self.schema.clone(), arrays).expect("the cells are as the schema says"), size)
        });
        self.encoder.encode(batch, ends_unit)
    }

    fn bytes(chunk: &E::Chunk) -> usize {
        E::bytes(chunk)
    }
}
