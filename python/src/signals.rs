//! Waiting for another thread without the GIL, and without missing Ctrl-C.

use pyo3::prelude::*;
use std::ffi::{c_int, c_void};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_millis(50);

/// The next item, or None once the sender is gone. It fails with whatever a signal handler raises meanwhile.
pub fn receive<T: Send>(py: Python<'_>, items: &mut Receiver<T>) -> PyResult<Option<T>> {
    loop {
        py.check_signals()?;
        let items = &mut *items;
        match py.detach(move || items.recv_timeout(PATIENCE)) {
            Err(RecvTimeoutError::Timeout) => {}
            outcome => return Ok(outcome.ok()),
        }
    }
}

/// Has the main thread raise an exception when it next runs Python code, for a callback that cannot return one.
pub fn raise_later(exception: PyErr) {
    extern "C" fn raise(exception: *mut c_void) -> c_int {
        // SAFETY: this is the box that was made below, and Python makes a pending call once.
        let exception = unsafe { Box::from_raw(exception.cast::<PyErr>()) };
        Python::attach(|py| exception.restore(py));
        -1
    }
    // SAFETY: it may be called from any thread. If Python's queue is full, the box merely leaks.
    unsafe { pyo3::ffi::Py_AddPendingCall(Some(raise), Box::into_raw(Box::new(exception)).cast()) };
}
