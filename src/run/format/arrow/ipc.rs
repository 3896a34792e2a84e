//! Arrow's own file and stream. Their writers only copy the batches, so the workers have nothing to encode.

use super::batcher::{Batch, BatchEncoder, Size};
use super::row::COLUMNAR;
use super::schema::arrow_schema;
use super::units::encode_batches;
use crate::run::format::spec::OutputFormat;
use crate::run::format::style::Style;
use crate::run::format::table::TableOutput;
use crate::run::report::{Report, Stop};
use arrow_array::RecordBatch;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::ArrowError;
use std::io::{self, BufWriter, Write};

pub(crate) static ARROW: OutputFormat = OutputFormat {
    name: "arrow",
    extensions: &["feather", "ipc"],
    on_stdout: Some(&ARROW_STREAM),
    write: write_file,
    ..COLUMNAR
};
pub(crate) static ARROW_STREAM: OutputFormat = OutputFormat { name: "arrow", write: write_stream, ..COLUMNAR };

inventory::submit!(&ARROW);

/// Hands the batches on as they are.
#[derive(Clone)]
struct Batches;

impl BatchEncoder for Batches {
    type Chunk = RecordBatch;
    const UNIT: Size = Size { rows: 32 << 10, bytes: 4 << 20 };
    /// Most units are one batch, even if they are larger than the sample led to expect.
    const BATCH: Size = Size { rows: 64 << 10, bytes: 8 << 20 };

    fn encode(&mut self, batch: Option<Batch>, _: bool) -> io::Result<Option<RecordBatch>> {
        Ok(batch.map(|batch| batch.records))
    }

    fn bytes(batch: &RecordBatch) -> usize {
        batch.get_array_memory_size()
    }
}

/// Gives `take` each batch as soon as it is due.
pub(crate) fn each_batch(
    table: &TableOutput<'_>,
    take: impl FnMut(&mut RecordBatch) -> io::Result<()>,
) -> Result<Report, Stop> {
    encode_batches(table, Batches, true, take)
}

/// After a failure it lacks its footer.
fn write_file(tables: &[&TableOutput<'_>], _: &Style, out: &mut dyn Write) -> Result<Report, Stop> {
    let mut writer = FileWriter::try_new(BufWriter::new(out), &arrow_schema(&tables[0].schema)).map_err(as_io)?;
    let report = encode_batches(tables[0], Batches, false, |batch| writer.write(batch).map_err(as_io))?;
    writer.finish().and_then(|()| writer.flush()).map_err(as_io)?;
    Ok(report)
}

/// Each batch is flushed, as its reader may be waiting for it. After a failure it lacks its closing marker.
fn write_stream(tables: &[&TableOutput<'_>], _: &Style, out: &mut dyn Write) -> Result<Report, Stop> {
    let mut writer = StreamWriter::try_new(BufWriter::new(out), &arrow_schema(&tables[0].schema)).map_err(as_io)?;
    let report = each_batch(tables[0], |batch| writer.write(batch).and_then(|()| writer.flush()).map_err(as_io))?;
    writer.finish().and_then(|()| writer.flush()).map_err(as_io)?;
    Ok(report)
}

/// Keeps the kind of an I/O error, by which a closed pipe is told from a full disk.
fn as_io(error: ArrowError) -> io::Error {
    match error {
        ArrowError::IoError(_, error) => error,
        error => io::Error::other(error),
    }
}
