//! Arrow and Parquet. An engine fills cells, which are cut into batches, which each thread encodes for the one writer.
//!
//! The bytes of both formats depend on where the rows are cut, so no cut may know the engine or the number of threads.

mod arrays;
mod batches;

mod ipc;
mod parquet;
mod reader;
mod sample;
mod schema;
mod units;

pub use reader::RecordBatches;
pub(super) use schema::row;

use super::pipeline::Stop;
use super::{Format, Job, Report, unwritten};
use crate::error::Error;
use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use batches::Size;
use std::io::{self, Write};
use std::sync::Arc;

/// One thread's way from batches to the parts that are written in order.
trait Encoder: Clone + Send {
    type Part: Send;
    /// What the rows that a thread claims at a time should come to.
    const UNIT: Size;
    /// A batch ends with the row that brings it to either of these.
    const BATCH: Size;

    /// Takes the next batch of a unit, and may give a part that ends with it or before it.
    fn push(&mut self, batch: RecordBatch, size: Size) -> io::Result<Option<Self::Part>>;

    /// Gives what is left at the end of a unit.
    fn flush(&mut self) -> io::Result<Option<Self::Part>>;

    /// The memory that a part holds.
    fn bytes(part: &Self::Part) -> usize;
}

impl Job<'_> {
    /// Writes a file or a stream. After a failure it lacks its footer or its closing marker.
    pub(super) fn write_columnar(&self, format: Format, out: &mut dyn Write) -> Result<Report, Error> {
        let written = match format {
            Format::Parquet => parquet::write(self, out),
            Format::ArrowStream => ipc::write_stream(self, out),
            _ => ipc::write_file(self, out),
        };
        let flushed = out.flush().map_err(|error| unwritten(&error));
        written.map_err(|stop| self.explain(stop)).and_then(|report| flushed.map(|()| report))
    }

    fn schema(&self) -> SchemaRef {
        Arc::new(schema::of(&self.columns))
    }

    /// Hands over all the parts, in order and on this thread. After a failure they held all earlier rows.
    fn each_part<E: Encoder>(
        &self,
        encoder: &E,
        take: &mut dyn FnMut(E::Part) -> io::Result<()>,
    ) -> Result<Report, Stop> {
        let report = self.each_pass(|source, warmup| units::run(self, source, warmup, encoder, take))?;
        if self.schedule.watch.is_aborted() { Err(Stop::Io(io::ErrorKind::Interrupted.into())) } else { Ok(report) }
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::Io(error)
    }
}
