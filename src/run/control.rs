//! Controlling a run while it goes: its rate and duration, its progress, and cancelling it from another thread.

use super::pace::Pace;
use crate::diagnostics::{Diagnostic, Result};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// The most that is handed to a pipe at once, so that a slow reader can be told from one that has stopped.
const PIPE_WRITE_BYTES: usize = 256 << 10;

/// It is shared by all the jobs of a run. It decides how many rows are written and when, but never what they hold.
#[derive(Default)]
pub(crate) struct RunControl {
    pub pace: Option<Pace>,
    /// How many times as fast as the clock the rows of an ordered stream are written.
    pub speed: Option<f64>,
    duration: Option<Duration>,
    started: OnceLock<Instant>,
    /// The cycles, or rows of root tables, that are done, and the rows and bytes that came of them.
    cycles: AtomicU64,
    rows: AtomicU64,
    bytes: AtomicU64,
    /// It rises when a wait for the output's reader begins, and again when that ends.
    waits: AtomicU64,
    is_ended: Arc<AtomicBool>,
    is_aborted: Arc<AtomicBool>,
    /// A host's own flag, which aborts the run too.
    pub cancel: Option<Arc<AtomicBool>>,
}

impl RunControl {
    /// For a run of at most `rate` rows a second, or at a `speed`, which ends after `duration`.
    pub fn new(rate: Option<f64>, speed: Option<f64>, duration: Option<Duration>) -> RunControl {
        RunControl { pace: rate.map(Pace::new), speed, duration, ..RunControl::default() }
    }

    /// For a run that a host may cancel.
    pub fn cancelled_by(cancel: Option<Arc<AtomicBool>>) -> RunControl {
        RunControl { cancel, ..RunControl::default() }
    }

    /// For rows that are not written. They stop with the run, but have no pace and count for nothing.
    pub fn aside(&self) -> RunControl {
        let (is_ended, is_aborted) = (self.is_ended.clone(), self.is_aborted.clone());
        RunControl { is_ended, is_aborted, ..RunControl::cancelled_by(self.cancel.clone()) }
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

    pub fn check_not_aborted(&self) -> io::Result<()> {
        if self.is_aborted() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    }

    /// Whether it was ended or aborted, or its duration has passed.
    pub fn is_over(&self) -> bool {
        self.is_ended.load(Relaxed) || self.is_aborted() || self.duration.is_some_and(|most| self.elapsed() >= most)
    }

    /// Fails once it is over, which is how the work on its rows is left.
    #[inline]
    pub fn check_goes_on(&self) -> Result<()> {
        if self.is_over() { Err(Diagnostic::new("the run has ended")) } else { Ok(()) }
    }

    /// Whether rows wait for the clock.
    pub fn is_paced(&self) -> bool {
        self.pace.is_some() || self.speed.is_some()
    }

    /// The time since the first row, unless the run is over.
    pub fn running_time(&self) -> Option<Duration> {
        Some(self.elapsed()).filter(|_| !self.is_over())
    }

    pub fn elapsed(&self) -> Duration {
        self.started.get_or_init(Instant::now).elapsed()
    }

    /// The cycles, rows and bytes so far.
    pub fn counts(&self) -> [u64; 3] {
        [&self.cycles, &self.rows, &self.bytes].map(|count| count.load(Relaxed))
    }

    pub fn advance(&self, cycles: u64, rows: u64) {
        self.cycles.fetch_add(cycles, Relaxed);
        self.rows.fetch_add(rows, Relaxed);
    }

    /// Does what may have to wait for another process.
    pub fn wait_for_reader<T>(&self, work: impl FnOnce() -> T) -> T {
        self.waits.fetch_add(1, Relaxed);
        let outcome = work();
        self.waits.fetch_add(1, Relaxed);
        outcome
    }

    /// If the run waits for its reader, a number that stays the same for as long as it does.
    pub fn present_wait(&self) -> Option<u64> {
        Some(self.waits.load(Relaxed)).filter(|waits| waits % 2 == 1)
    }

    /// Counts the bytes that are written and, if the output `may_stall`, the waits.
    pub fn counted<W: Write>(&self, out: W, may_stall: bool) -> impl Write {
        Counted { out, control: self, may_stall }
    }
}

struct Counted<'a, W> {
    out: W,
    control: &'a RunControl,
    may_stall: bool,
}

impl<W: Write> Write for Counted<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = match self.may_stall {
            true => self.control.wait_for_reader(|| self.out.write(&bytes[..bytes.len().min(PIPE_WRITE_BYTES)]))?,
            false => self.out.write(bytes)?,
        };
        self.control.bytes.fetch_add(taken as u64, Relaxed);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.may_stall { self.control.wait_for_reader(|| self.out.flush()) } else { self.out.flush() }
    }
}
