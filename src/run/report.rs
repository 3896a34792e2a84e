//! How a run ends.

use crate::diagnostics::{Diagnostic, Error, ErrorKind, Sources};
use std::io;
use std::time::{Duration, Instant};

/// What a run that succeeded has done.
#[derive(Default)]
pub(crate) struct Report {
    pub rows: u64,
    pub wall: Duration,
    /// For each thread, the time in which it was not waiting.
    pub busy: Vec<Duration>,
}

impl Report {
    pub fn add(&mut self, later: Report) {
        self.rows += later.rows;
        self.wall += later.wall;
        self.busy.resize(self.busy.len().max(later.busy.len()), Duration::ZERO);
        self.busy.iter_mut().zip(later.busy).for_each(|(busy, more)| *busy += more);
    }
}

/// Why a run stopped early.
pub(crate) enum Stop {
    Io(io::Error),
    /// A row failed. All earlier ones were written, whole.
    Failed(Diagnostic),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::Io(error)
    }
}

impl Stop {
    pub fn into_error(self, sources: &Sources) -> Error {
        match self {
            Stop::Io(error) => unwritten(error),
            Stop::Failed(failure) => sources.error(ErrorKind::Runtime, &failure),
        }
    }
}

pub(crate) fn unwritten(error: io::Error) -> Error {
    Error::io("write the rows", &error)
}

pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}
