//! Parquet. The workers encode and compress whole row groups, and the writer only appends them.

mod codec;
mod encodings;
mod integer_chunk;
mod order;
mod packing;
mod pages;
mod schema;
mod text_chunk;
mod text_values;

use super::arrow::{Batch, BatchEncoder, COLUMNAR, Size, arrow_schema, encode_batches};
use super::spec::OutputFormat;
use super::style::Style;
use super::table::TableOutput;
use crate::run::report::{Report, Stop};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::DataType;
use bytes::Bytes;
use encodings::DeltaWindow;
use integer_chunk::IntegerChunk;
use pages::Pages;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, Encoding};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{SchemaDescriptor, TypePtr};
use std::io::{self, Write};
use std::sync::Arc;
use text_chunk::TextChunk;

/// A row group ends with its unit, before a batch that its encodings cannot take, or with the batch that brings it to
/// either of these.
const ROW_GROUP: Size = Size { rows: 384 << 10, bytes: 48 << 20 };

pub(super) static PARQUET: OutputFormat =
    OutputFormat { name: "parquet", extensions: &["parq", "pq"], write, ..COLUMNAR };

inventory::submit!(&PARQUET);

/// After a failure the file lacks its footer.
fn write(tables: &[&TableOutput<'_>], style: &Style, out: &mut dyn Write) -> Result<Report, Stop> {
    let schema = schema::parquet_schema(&arrow_schema(&tables[0].schema)).map_err(io::Error::other)?;
    let codec = codec::chosen(style.compression);
    // The writer takes only what can be sent to another thread, so it fills a buffer that is emptied into `out`.
    let mut file = file_writer(Vec::new(), &schema, properties(codec)).map_err(io::Error::other)?;
    let mut empty = |buffer: &mut Vec<u8>| out.write_all(buffer).map(|()| buffer.clear());
    let report = encode_batches(tables[0], RowGroups::new(schema, codec), false, |groups| {
        groups.drain(..).try_for_each(|group| append(&mut file, group)).map_err(io::Error::other)?;
        empty(file.inner_mut())
    })?;
    let columns = file.schema_descr().num_columns();
    let mut footer = file.into_inner().map_err(io::Error::other)?;
    order::declare_type_order(&mut footer, columns);
    empty(&mut footer)?;
    Ok(report)
}

fn properties(codec: Compression) -> WriterPropertiesBuilder {
    // Without an index of the pages, the footer that waits in memory is a fraction of the size.
    WriterProperties::builder()
        .set_created_by(format!("polydat version {}", crate::VERSION))
        .set_compression(codec)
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

fn append(file: &mut SerializedFileWriter<Vec<u8>>, chunks: Vec<ColumnChunk>) -> Result<()> {
    let mut group = file.next_row_group()?;
    for chunk in chunks {
        match chunk {
            ColumnChunk::Own(bytes, close) => group.append_column(&bytes, close)?,
            ColumnChunk::Other(chunk) => chunk.append_to_row_group(&mut group)?,
        }
    }
    group.close().map(drop)
}

/// A column of a row group that is being filled, with its window if it is packed as differences.
struct OpenColumn {
    writer: ColumnWriter,
    window: Option<DeltaWindow>,
}

enum ColumnWriter {
    Text(Box<TextChunk>),
    Integers(Box<IntegerChunk>),
    Other(Box<ArrowColumnWriter>),
}

enum ColumnChunk {
    Own(Bytes, ColumnCloseResult),
    Other(ArrowColumnChunk),
}

impl OpenColumn {
    fn close(self) -> Result<ColumnChunk> {
        match self.writer {
            ColumnWriter::Text(text) => text.close().map(|(bytes, close)| ColumnChunk::Own(bytes, close)),
            ColumnWriter::Integers(integers) => integers.close().map(|(bytes, close)| ColumnChunk::Own(bytes, close)),
            ColumnWriter::Other(writer) => {
                let mut chunk = writer.close()?;
                order::restate_bounds(chunk.close_mut())?;
                Ok(ColumnChunk::Other(chunk))
            }
        }
    }
}

struct RowGroups {
    schema: TypePtr,
    codec: Compression,
    /// The columns of the row group that is being filled, and what they have taken.
    open: Option<(Vec<OpenColumn>, Size)>,
    /// The columns whose differences grew too wide to pack in this unit.
    uneven: Vec<usize>,
}

/// Each thread starts its own row groups.
impl Clone for RowGroups {
    fn clone(&self) -> RowGroups {
        RowGroups::new(self.schema.clone(), self.codec)
    }
}

impl RowGroups {
    fn new(schema: TypePtr, codec: Compression) -> RowGroups {
        RowGroups { schema, codec, open: None, uneven: Vec::new() }
    }

    /// The columns of a row group that starts with this batch, one for each leaf.
    fn columns(&self, batch: &RecordBatch, leaves: &[ArrayRef]) -> Result<Vec<OpenColumn>> {
        // Each row group has its own encodings, and writers get theirs only from a file.
        let chosen = encodings::choose(
            &SchemaDescriptor::new(self.schema.clone()),
            leaves,
            &self.uneven,
            properties(self.codec),
        );
        let file = file_writer(io::sink(), &self.schema, chosen)?;
        let writers = ArrowRowGroupWriterFactory::try_new(&file, batch.schema())?.create_column_writers(0)?;
        let column = |(number, writer): (usize, _)| {
            let (column, leaf) = (file.schema_descr().column(number), &leaves[number]);
            let encoding = match file.properties().dictionary_enabled(column.path()) {
                true => Encoding::RLE_DICTIONARY,
                false => file.properties().encoding(column.path()).unwrap_or(Encoding::PLAIN),
            };
            let (is_whole, pages) = (column.path().parts().len() == 1, || Pages::new(column.clone(), self.codec));
            let writer = match leaf.data_type() {
                DataType::Binary if is_whole => ColumnWriter::Text(TextChunk::new(pages(), encoding).into()),
                DataType::Int64 if is_whole => ColumnWriter::Integers(IntegerChunk::new(pages(), encoding).into()),
                _ => ColumnWriter::Other(Box::new(writer)),
            };
            OpenColumn {
                writer,
                window: (encoding == Encoding::DELTA_BINARY_PACKED).then(|| DeltaWindow::around(leaf)),
            }
        };
        Ok(writers.into_iter().enumerate().map(column).collect())
    }

    /// Tells whether the open row group, if there is one, can take a batch in the encodings that it has.
    fn admits(&mut self, leaves: &[ArrayRef]) -> bool {
        let known = self.uneven.len();
        for (number, column) in self.open.iter_mut().flat_map(|(columns, _)| columns).enumerate() {
            if column.window.as_mut().is_some_and(|window| !window.admits(&leaves[number])) {
                self.uneven.push(number);
            }
        }
        self.uneven.len() == known
    }

    fn close(&mut self) -> Result<Option<Vec<ColumnChunk>>> {
        self.open.take().map(|(columns, _)| columns.into_iter().map(OpenColumn::close).collect()).transpose()
    }

    /// Tells whether the row group is now full.
    fn write(&mut self, Batch { records, codes, size }: &Batch, leaves: &[ArrayRef]) -> Result<bool> {
        let (columns, taken) = match &mut self.open {
            Some(open) => open,
            None => self.open.insert((self.columns(records, leaves)?, Size::default())),
        };
        let mut writers = columns.iter_mut().map(|column| &mut column.writer);
        for ((field, array), codes) in records.schema_ref().fields.iter().zip(records.columns()).zip(codes) {
            match writers.next().expect("each field has a leaf") {
                ColumnWriter::Text(text) => text.write(array, codes)?,
                ColumnWriter::Integers(integers) => integers.write(array)?,
                first @ ColumnWriter::Other(_) => {
                    for (leaf, writer) in
                        compute_leaves(field, array)?.iter().zip([first].into_iter().chain(&mut writers))
                    {
                        let ColumnWriter::Other(writer) = writer else { unreachable!("the others are whole columns") };
                        writer.write(leaf)?;
                    }
                }
            }
        }
        taken.add(*size);
        Ok(taken.reaches(ROW_GROUP))
    }
}

impl BatchEncoder for RowGroups {
    /// The row groups that were completed.
    type Chunk = Vec<Vec<ColumnChunk>>;
    const UNIT: Size = Size { rows: 256 << 10, bytes: 32 << 20 };
    /// Small enough to be encoded while it is still in the cache.
    const BATCH: Size = Size { rows: 4096, bytes: 1 << 20 };

    /// A whole column of text or integers is encoded from its cells as they are.
    fn taken_as(ty: &DataType) -> DataType {
        match ty {
            DataType::Utf8 => DataType::Binary,
            _ if ty.is_integer() || ty.is_temporal() || matches!(ty, DataType::Decimal128(..=18, _)) => DataType::Int64,
            _ => ty.clone(),
        }
    }

    fn encode(&mut self, batch: Option<Batch>, ends_unit: bool) -> io::Result<Option<Self::Chunk>> {
        let mut groups = Vec::new();
        let mut encode = || {
            if let Some(batch) = &batch {
                let leaves = schema::leaves(&batch.records);
                if !self.admits(&leaves) {
                    groups.extend(self.close()?);
                }
                if self.write(batch, &leaves)? && groups.is_empty() {
                    groups.extend(self.close()?);
                }
            }
            if ends_unit {
                self.uneven.clear();
                groups.extend(self.close()?);
            }
            Ok(())
        };
        encode().map_err(io::Error::other::<parquet::errors::ParquetError>)?;
        Ok((!groups.is_empty()).then_some(groups))
    }

    fn bytes(groups: &Self::Chunk) -> usize {
        let len = |chunk: &ColumnChunk| match chunk {
            ColumnChunk::Own(bytes, _) => bytes.len(),
            ColumnChunk::Other(chunk) => chunk.close().bytes_written as usize,
        };
        groups.iter().flatten().map(len).sum()
    }
}
