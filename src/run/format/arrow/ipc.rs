//! Arrow's own file and stream. Their writers only copy the batches, so the workers have nothing to encode.

use super::batches::Size;
use super::encoder::Encoder;
use crate::run::job::{Job, Report};
use crate::run::schedule::Stop;
use arrow_array::RecordBatch;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::ArrowError;
use std::io::{self, BufWriter, Write};

/// Hands the batches on as they are.
#[derive(Clone)]
pub(crate) struct Batches;

impl Encoder for Batches {
    type Part = RecordBatch;
    const UNIT: Size = Size { rows: 32 << 10, bytes: 4 << 20 };
    /// Most units are one batch, even if they are larger than the sample led to expect.
    const BATCH: Size = Size { rows: 64 << 10, bytes: 8 << 20 };

    fn push(&mut self, batch: RecordBatch, _: Size) -> io::Result<Option<RecordBatch>> {
        Ok(Some(batch))
    }

    fn flush(&mut self) -> io::Result<Option<RecordBatch>> {
        Ok(None)
    }

    fn bytes(batch: &RecordBatch) -> usize {
        batch.get_array_memory_size()
    }
}

pub(crate) fn write_file(job: &Job<'_>, out: &mut dyn Write) -> Result<Report, Stop> {
    let mut writer = FileWriter::try_new(BufWriter::new(out), &job.schema()).map_err(as_io)?;
    let report = job.each_part(&Batches, &mut |batch| writer.write(&batch).map_err(as_io))?;
    writer.finish().and_then(|()| writer.flush()).map_err(as_io)?;
    Ok(report)
}

/// Each batch is flushed, as its reader may be waiting for it.
pub(crate) fn write_stream(job: &Job<'_>, out: &mut dyn Write) -> Result<Report, Stop> {
    let mut writer = StreamWriter::try_new(BufWriter::new(out), &job.schema()).map_err(as_io)?;
    let report =
        job.each_part(&Batches, &mut |batch| writer.write(&batch).and_then(|()| writer.flush()).map_err(as_io))?;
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
