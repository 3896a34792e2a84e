//! Record batches for a host to pull. A thread runs the job, and waits while a batch is not taken.

use super::program::Program;
use crate::diagnostics::Error;
use crate::engines::{Engine, Settings};
use crate::run::format::{ARROW_STREAM, arrow_schema, each_batch};
use crate::run::{Run, RunControl, RunOptions};
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

/// The rows of a run as Arrow batches, in order and in bounded memory. See [`Rows::record_batches`](crate::Rows::record_batches).
///
/// No row is generated until the first batch is asked for, and dropping the reader stops its threads. A failure comes
/// after all earlier rows, as the last item: an [`ArrowError::ExternalError`] that holds an [`Error`].
pub struct RecordBatches {
    schema: SchemaRef,
    control: Arc<RunControl>,
    state: Producer,
}

type Produce = dyn FnOnce(SyncSender<RecordBatch>) -> Result<(), Error> + Send;

enum Producer {
    Unstarted(Box<Produce>),
    Running(Receiver<RecordBatch>, JoinHandle<Result<(), Error>>),
    Ended,
}

impl RecordBatches {
    pub(super) fn new(program: Program, mut options: RunOptions) -> Result<RecordBatches, Error> {
        let control = Arc::new(RunControl::cancelled_by(options.request.control.cancel.clone()));
        options.request.format = Some(&ARROW_STREAM);
        options.request.control = control.clone();
        // This makes every check of the real run, and compiles nothing.
        let plain = Settings { engine: Engine::Interpreter, unoptimised: true, ..program.settings() };
        let trial = Run::new(program.compiled(), &options, plain)?;
        trial.check_not_split()?;
        trial.check_one_table("batches", "name one of them")?;
        let schema = arrow_schema(&trial.tables[0].first.output.schema);
        drop(trial);
        let produce = move |batches: SyncSender<RecordBatch>| {
            let run = program.prepare(&options)?;
            let send =
                |batch: &mut RecordBatch| batches.send(batch.clone()).map_err(|_| io::ErrorKind::BrokenPipe.into());
            let sent = each_batch(&run.tables[0].first.output, send);
            sent.map(drop).map_err(|stop| stop.into_error(&program.compiled().sources))
        };
        Ok(RecordBatches { schema, control, state: Producer::Unstarted(Box::new(produce)) })
    }

    fn advance(&mut self) -> Result<Option<RecordBatch>, Error> {
        let (batches, thread) = match std::mem::replace(&mut self.state, Producer::Ended) {
            Producer::Unstarted(produce) => {
                let (sender, batches) = sync_channel(1);
                let thread = std::thread::Builder::new().spawn(move || produce(sender));
                (batches, thread.map_err(|error| Error::io("start a thread", &error))?)
            }
            Producer::Running(batches, thread) => (batches, thread),
            Producer::Ended => return Ok(None),
        };
        let Ok(batch) = batches.recv() else {
            return thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(|()| None);
        };
        self.state = Producer::Running(batches, thread);
        Ok(Some(batch))
    }
}

impl Iterator for RecordBatches {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().map_err(|error| ArrowError::ExternalError(Box::new(error))).transpose()
    }
}

impl RecordBatchReader for RecordBatches {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

impl Drop for RecordBatches {
    fn drop(&mut self) {
        if let Producer::Running(batches, thread) = std::mem::replace(&mut self.state, Producer::Ended) {
            self.control.abort();
            drop(batches);
            drop(thread.join());
        }
    }
}

impl std::fmt::Debug for RecordBatches {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RecordBatches").field("schema", &self.schema).finish_non_exhaustive()
    }
}
