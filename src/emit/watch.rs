//! A run in time: how fast and how long it may go, how far it has come, and how another thread ends it.

use super::pace::Pace;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// It is shared by all the jobs of a run. It decides how many rows are written and when, but never what they hold.
#[derive(Default)]
pub(crate) struct Watch {
    pub(super) pace: Option<Pace>,
    duration: Option<Duration>,
    started: OnceLock<Instant>,
    /// The cycles, or rows of root tables, that are done, and the rows and bytes that came of them.
    cycles: AtomicU64,
    rows: AtomicU64,
    bytes: AtomicU64,
    is_ended: AtomicBool,
    is_aborted: AtomicBool,
    /// A host's own flag, which aborts the run too.
    pub(super) cancel: Option<Arc<AtomicBool>>,
}

impl Watch {
    /// For a run of at most `rate` rows a second, which ends after `duration`.
    pub fn new(rate: Option<f64>, duration: Option<Duration>) -> Watch {
        Watch { pace: rate.map(Pace::new), duration, ..Watch::default() }
    }

    /// For a run that a host may cancel.
    pub fn cancelled_by(cancel: Option<Arc<AtomicBool>>) -> Watch {
        Watch { cancel, ..Watch::default() }
    }

    /// Has the run begin no more rows, and finish its output as usual.
    pub fn end(&self) {
        self.is_ended.store(true, Relaxed);
    }

    /// Has the run fail after a whole row.
    pub fn abort(&self) {
        self.is_aborted.store(true, Relaxed);
    }

    pub fn is_aborted(&self) -> bool {
        self.is_aborted.load(Relaxed) || self.cancel.as_ref().is_some_and(|cancel| cancel.load(Relaxed))
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_ended.load(Relaxed) || self.is_aborted() || self.duration.is_some_and(|most| self.elapsed() >= most)
    }

    /// The time since this was first asked, which is at the first row.
    pub(super) fn elapsed(&self) -> Duration {
        self.started.get_or_init(Instant::now).elapsed()
    }

    /// The cycles, rows and bytes so far.
    pub fn counts(&self) -> [u64; 3] {
        [&self.cycles, &self.rows, &self.bytes].map(|count| count.load(Relaxed))
    }

    pub(super) fn advance(&self, cycles: u64, rows: u64) {
        self.cycles.fetch_add(cycles, Relaxed);
        self.rows.fetch_add(rows, Relaxed);
    }

    pub(super) fn counted<W: Write>(&self, out: W) -> impl Write {
        Counted { out, bytes: &self.bytes }
    }
}

struct Counted<'a, W> {
    out: W,
    bytes: &'a AtomicU64,
}

impl<W: Write> Write for Counted<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect(|&taken| _ = self.bytes.fetch_add(taken as u64, Relaxed))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
