//! Parquet. The workers encode and compress whole row groups, and the writer only appends them.

use super::batches::Size;
use super::{Encoder, encodings};
use crate::emit::pipeline::Stop;
use crate::emit::{Job, Report};
use arrow_array::RecordBatch;
use parquet::arrow::ArrowSchemaConverter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::Compression;
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::TypePtr;
use std::io::{self, Write};
use std::sync::Arc;

/// A row group ends with its unit, or with the batch that brings it to either of these.
const ROW_GROUP: Size = Size { rows: 384 << 10, bytes: 48 << 20 };

pub(super) fn write(job: &Job<'_>, out: &mut dyn Write) -> Result<Report, Stop> {
    // Coercion gives the parts of a list the names that the format prescribes.
    let schema = ArrowSchemaConverter::new().with_coerce_types(true).convert(&job.schema());
    let schema = schema.map_err(io::Error::other)?.root_schema_ptr();
    // The writer takes only what can be sent to another thread, so it fills a buffer that is emptied into `out`.
    let mut file = file_writer(Vec::new(), &schema, properties()).map_err(io::Error::other)?;
    let mut empty = |buffer: &mut Vec<u8>| out.write_all(buffer).map(|()| buffer.clear());
    let report = job.each_part(&RowGroups { schema, open: None }, &mut |chunks| {
        append(&mut file, chunks).map_err(io::Error::other)?;
        empty(file.inner_mut())
    })?;
    empty(&mut file.into_inner().map_err(io::Error::other)?)?;
    Ok(report)
}

fn properties() -> WriterPropertiesBuilder {
    // Without an index of the pages, the footer that waits in memory is a fraction of the size.
    WriterProperties::builder()
        .set_created_by(format!("polydat version {}", crate::VERSION))
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_write_batch_size(RowGroups::BATCH.rows)
}

fn file_writer<W: Write + Send>(
    out: W,
    schema: &TypePtr,
    properties: WriterPropertiesBuilder,
) -> Result<SerializedFileWriter<W>> {
    SerializedFileWriter::new(out, schema.clone(), Arc::new(properties.build()))
}

fn append(file: &mut SerializedFileWriter<Vec<u8>>, chunks: Vec<ArrowColumnChunk>) -> Result<()> {
    let mut group = file.next_row_group()?;
    chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
    group.close().map(drop)
}

struct RowGroups {
    schema: TypePtr,
    /// A writer for each column of the row group that is being filled, and what they have taken.
    open: Option<(Vec<ArrowColumnWriter>, Size)>,
}

/// Each thread starts its own row groups.
impl Clone for RowGroups {
    fn clone(&self) -> RowGroups {
        RowGroups { schema: self.schema.clone(), open: None }
    }
}

impl RowGroups {
    /// Tells whether the row group is now full.
    fn write(&mut self, batch: &RecordBatch, size: Size) -> Result<bool> {
        let (writers, taken) = match &mut self.open {
            Some(open) => open,
            None => {
                // Each row group has its own encodings, and writers get theirs only from a file.
                let file = file_writer(io::sink(), &self.schema, encodings::choose(batch, properties()))?;
                let writers = ArrowRowGroupWriterFactory::try_new(&file, batch.schema())?.create_column_writers(0)?;
                self.open.insert((writers, Size::default()))
            }
        };
        for ((writer, field), array) in writers.iter_mut().zip(&batch.schema_ref().fields).zip(batch.columns()) {
            compute_leaves(field, array)?.iter().try_for_each(|leaf| writer.write(leaf))?;
        }
        taken.add(size);
        Ok(taken.reaches(ROW_GROUP))
    }
}

impl Encoder for RowGroups {
    type Part = Vec<ArrowColumnChunk>;
    const UNIT: Size = Size { rows: 256 << 10, bytes: 32 << 20 };
    /// Small enough to be encoded while it is still in the cache.
    const BATCH: Size = Size { rows: 4096, bytes: 1 << 20 };

    fn push(&mut self, batch: RecordBatch, size: Size) -> io::Result<Option<Self::Part>> {
        if self.write(&batch, size).map_err(io::Error::other)? { self.flush() } else { Ok(None) }
    }

    fn flush(&mut self) -> io::Result<Option<Self::Part>> {
        let chunks = self.open.take().map(|(writers, _)| writers.into_iter().map(ArrowColumnWriter::close).collect());
        Option::<Result<_>>::transpose(chunks).map_err(io::Error::other)
    }

    fn bytes(chunks: &Self::Part) -> usize {
        chunks.iter().map(|chunk| chunk.close().bytes_written as usize).sum()
    }
}
