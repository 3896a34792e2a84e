//! Cutting the cells that an engine fills into record batches, by their rows and by their bytes.

use super::arrays;
use super::schema::{Layout, layouts};
use super::tally::Tally;
use crate::encode::{Buffer, Cells};
use crate::run::schedule::ChunkEncoder;
use crate::run::schema::{Field, Schema};
use arrow_array::RecordBatch;
use arrow_schema::{DataType, SchemaRef};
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

pub(crate) struct Batch {
    pub records: RecordBatch,
    /// For each column, the codes of its cells.
    pub codes: Vec<Vec<u32>>,
    pub size: Size,
}

/// One thread's way from batches to chunks. Each thread gets a copy.
pub(crate) trait BatchEncoder: Clone + Send {
    type Chunk: Send;
    /// What the rows that a thread claims at a time should come to.
    const UNIT: Size;
    /// A batch ends with the row that brings it to either of these.
    const BATCH: Size;

    /// The type of array in which it wants a column of this type.
    fn taken_as(ty: &DataType) -> DataType {
        ty.clone()
    }

    /// Takes the next batch, if there are rows for one. It may hold it back, unless this ends a unit.
    fn encode(&mut self, batch: Option<Batch>, ends_unit: bool) -> io::Result<Option<Self::Chunk>>;

    /// The memory that a chunk holds.
    fn bytes(chunk: &Self::Chunk) -> usize;
}

#[derive(Clone)]
pub(super) struct Batcher<E> {
    encoder: E,
    schema: SchemaRef,
    columns: Vec<Layout>,
    cells: usize,
    tally: Tally,
    /// If a column's values have no fixed size, each row ends in a `WriteOp::Row`.
    hears_of_rows: bool,
    limit: Size,
    unit: u64,
    is_live: bool,
    /// The whole rows in the cells.
    rows: usize,
}

impl<E: BatchEncoder> Batcher<E> {
    pub fn new(encoder: E, schema: &Schema, unit: u64, is_live: bool) -> Batcher<E> {
        let (mut columns, cells) = layouts(schema);
        for Layout { field, .. } in &mut columns {
            *field = field.as_ref().clone().with_data_type(E::taken_as(field.data_type())).into();
        }
        let tally = Tally::new(&columns);
        let hears_of_rows = !schema.fields.iter().all(Field::has_fixed_size);
        let limit = Size { rows: E::BATCH.rows.min(E::BATCH.bytes.div_ceil(tally.row_bytes())), ..E::BATCH };
        let schema = arrow_schema::Schema::new(Vec::from_iter(columns.iter().map(|own| own.field.clone()))).into();
        Batcher { encoder, schema, columns, cells, tally, hears_of_rows, limit, unit, is_live, rows: 0 }
    }

    #[inline]
    fn size(&mut self, cells: &[Cells]) -> Size {
        Size { rows: self.rows, bytes: self.tally.bytes(cells, self.rows) }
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
        buffer.cells.resize_with(self.cells, Cells::default);
    }

    fn room(&self) -> u64 {
        (self.limit.rows - self.rows) as u64
    }

    #[inline]
    fn note_row_end(&mut self, buffer: &Buffer) -> bool {
        self.hears_of_rows && self.add_rows(buffer, 1)
    }

    fn note_rows(&mut self, buffer: &Buffer, rows: u64) -> bool {
        !self.hears_of_rows && self.add_rows(buffer, rows as usize)
    }

    fn take(&mut self, buffer: &mut Buffer, ends_unit: bool) -> io::Result<Option<E::Chunk>> {
        let size = self.size(&buffer.cells);
        self.tally.clear();
        let batch = (std::mem::take(&mut self.rows) > 0).then(|| {
            let codes = self.columns.iter().map(|column| arrays::codes(&buffer.cells, size.rows, column)).collect();
            let arrays = self.columns.iter().map(|column| arrays::take(&mut buffer.cells, size.rows, column)).collect();
            let records = RecordBatch::try_new(self.schema.clone(), arrays).expect("the cells are as the schema says");
            Batch { records, codes, size }
        });
        self.encoder.encode(batch, ends_unit)
    }

    fn bytes(chunk: &E::Chunk) -> usize {
        E::bytes(chunk)
    }
}
