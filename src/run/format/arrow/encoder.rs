//! Arrow and Parquet. An engine fills cells, which are cut into batches, which each thread encodes for the one writer.
//!
//! The bytes of both formats depend on where the rows are cut, so no cut may know the engine or the number of threads.

use super::batches::Size;
use crate::diagnostics::Error;
use crate::run::format::output_format::Format;
use crate::run::job::{Job, Report, unwritten};
use crate::run::schedule::Stop;
use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use std::io::{self, Write};
use std::sync::Arc;

/// One thread's way from batches to the parts that are written in order.
pub(crate) trait Encoder: Clone + Send {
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
    pub fn write_columnar(&self, format: Format, out: &mut dyn Write) -> Result<Report, Error> {
        let written = match format {
            Format::Parquet => crate::run::format::parquet::write(self, out),
            Format::ArrowStream => super::ipc::write_stream(self, out),
            _ => super::ipc::write_file(self, out),
        };
        let flushed = out.flush().map_err(|error| unwritten(&error));
        written.map_err(|stop| self.explain(stop)).and_then(|report| flushed.map(|()| report))
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::new(super::schema::of(&self.columns))
    }

    /// Hands over all the parts, in order and on this thread. After a failure they held all earlier rows.
    pub fn each_part<E: Encoder>(
        &self,
        encoder: &E,
        take: &mut dyn FnMut(E::Part) -> io::Result<()>,
    ) -> Result<Report, Stop> {
        let report =
            self.each_pass(|source, warmup| crate::run::schedule::run_units(self, source, warmup, encoder, take))?;
        if self.schedule.control.is_aborted() { Err(Stop::Io(io::ErrorKind::Interrupted.into())) } else { Ok(report) }
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::Io(error)
    }
}
