//! A run of rows, as a host asks for one.

use crate::emit::{Format, Request};
use crate::error::Error;
use crate::program::Program;
use std::io::Write;
use std::ops::Range;

/// A run of rows. The bytes never depend on the engine or the number of threads.
///
/// ```
/// let mut csv = Vec::new();
/// polydat::compile("id := cycle + 1  name := \"user {id}\"")?.rows().range(0..2).write(polydat::Format::Csv, &mut csv)?;
/// assert_eq!(csv, b"id,name\n1,user 1\n2,user 2\n");
/// # Ok::<(), polydat::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "nothing happens until the rows are written"]
pub struct Rows {
    program: Program,
    request: Request,
}

impl Rows {
    pub(crate) fn new(program: Program) -> Rows {
        Rows { program, request: Request::default() }
    }

    /// The cycles. In a program with traversals, the start is the top level's one cycle, and the length caps the cycles
    /// of each activation.
    pub fn range(mut self, cycles: Range<u64>) -> Rows {
        (self.request.start, self.request.cycles) = (cycles.start, cycles.end.saturating_sub(cycles.start));
        self
    }

    /// The most threads to use.
    pub fn threads(mut self, threads: usize) -> Rows {
        self.request.threads = threads;
        self
    }

    /// The wires of a row, in order. They may be inputs and externs too.
    pub fn outputs<S: Into<String>>(mut self, names: impl IntoIterator<Item = S>) -> Rows {
        self.request.selection = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Selects one wire, usually a tile, for [`Format::Text`].
    pub fn tile(self, name: &str) -> Rows {
        self.outputs([name])
    }

    /// Writes the rows in order, in large pieces, and flushes. After a failure, all earlier rows were written, whole.
    pub fn write(&self, format: Format, mut out: impl Write) -> Result<(), Error> {
        self.program.job(&Request { format: Some(format), ..self.request.clone() })?.run(&mut out).map(drop)
    }
}
