//! Record batches for a reader of the Arrow C stream interface.
//!
//! They come through a thread of their own, so that the wait for one can be interrupted, and no panic meets C.

use crate::error::raised;
use crate::signals;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use polydat::{RecordBatches, Rows};
use pyo3::prelude::*;
use std::ffi::c_ulong;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

/// None is sent at the end, so that a thread which dies is not taken for one which has finished.
type Item = Option<Result<RecordBatch, ArrowError>>;

pub struct Stream {
    schema: SchemaRef,
    /// Readers open streams just for their schema, so nothing runs until a batch is asked for.
    unstarted: Option<(RecordBatches, SyncSender<Item>)>,
    items: Receiver<Item>,
    is_finished: bool,
    cancel: Arc<AtomicBool>,
    /// The main thread, which takes signals, and the one that opened the stream, which may hold the GIL. Any other is a
    /// reader's own, and has no business with Python.
    python_threads: [c_ulong; 2],
}

impl Stream {
    pub fn open(py: Python<'_>, rows: &Rows) -> PyResult<Stream> {
        let cancel = Arc::<AtomicBool>::default();
        let batches = py.detach(|| rows.clone().cancel_on(cancel.clone()).record_batches()).map_err(raised)?;
        let (schema, (sender, items)) = (batches.schema(), sync_channel(0));
        let main = py.import("threading")?.call_method0("main_thread")?.getattr("ident")?.extract()?;
        let python_threads = [main, this_thread()];
        Ok(Stream { schema, unstarted: Some((batches, sender)), items, is_finished: false, cancel, python_threads })
    }

    fn receive(&mut self) -> Result<Option<RecordBatch>, ArrowError> {
        if let Some((batches, sender)) = self.unstarted.take() {
            let send = move || batches.map(Some).chain([None]).try_for_each(|item| sender.send(item).ok());
            std::thread::Builder::new().spawn(send)?;
        }
        let is_python = self.python_threads.contains(&this_thread());
        let received = match is_python.then(|| Python::try_attach(|py| signals::receive(py, &mut self.items))).flatten()
        {
            None => self.items.recv().ok(),
            Some(Ok(received)) => received,
            Some(Err(exception)) => {
                self.cancel.store(true, Ordering::Relaxed);
                signals::raise_later(exception);
                return Err(ArrowError::ExternalError("interrupted".into()));
            }
        };
        received.ok_or_else(|| ArrowError::ExternalError("the rows ended early".into()))?.transpose()
    }
}

impl Iterator for Stream {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Item {
        let item = if self.is_finished { None } else { self.receive().transpose() };
        self.is_finished = item.is_none();
        item
    }
}

impl RecordBatchReader for Stream {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
    }
}

/// `threading.get_ident()`
fn this_thread() -> c_ulong {
    // SAFETY: it may be called on any thread, without the GIL.
    unsafe { pyo3::ffi::PyThread_get_thread_ident() }
}
