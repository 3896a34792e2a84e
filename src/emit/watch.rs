//! What another thread may see of a run, and how it ends one early.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub(crate) struct Watch {
    /// The cycles, or rows of root tables, that are done, and the rows and bytes that were written for them.
    cycles: AtomicU64,
    rows: AtomicU64,
    bytes: AtomicU64,
    is_stopped: AtomicBool,
}

impl Watch {
    /// Ends the run after a whole row.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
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
