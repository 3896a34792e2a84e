//! What each engine implements, and what it reports about a compiled program.

use super::kernel::{Interface, Kernel};
use super::keys::Keys;
use crate::diagnostics::{Diagnostic, Result, Site};
use crate::encode::Buffer;
use crate::ir::{BUFFER_BYTES, RowSink};
use crate::value::Type;
use std::sync::Arc;

/// A way of running programs. All take every program and give the same bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Native code where the work repays compiling it, and else closures.
    #[default]
    Auto,
    /// The plain reference that the others are tested against.
    Interpreter,
    /// A closure for each step. It starts at once.
    Closures,
    /// Machine code, made by Cranelift. It needs the feature `jit`.
    Native,
}

impl std::fmt::Display for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Engine::Auto => "auto",
            Engine::Interpreter => "interpreter",
            Engine::Closures => "closures",
            Engine::Native => "native",
        })
    }
}

/// Which engine runs a program, and in how many parts of each kind.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    pub engine: Engine,
    pub native_segments: usize,
    pub column_passes: usize,
    pub closure_steps: usize,
    pub interpreted_nodes: usize,
}

/// The steps of a row function: how many are native code, and what the others call.
#[derive(Default)]
pub(crate) struct Steps {
    pub native: usize,
    pub calls: Vec<CallOut>,
}

#[cfg_attr(not(feature = "jit"), allow(dead_code))]
pub(crate) enum CallOut {
    Node(Option<Arc<Site>>),
    /// A text that is not written in place.
    Text(Option<Arc<Site>>),
    Encoder(Type),
    Other(&'static str),
}

/// Compiled outputs, from which any number of kernels can be made.
pub(crate) trait Pulls: Send + Sync {
    fn kernel(self: Arc<Self>, interface: Arc<Interface>) -> Box<dyn Kernel>;
}

/// A compiled row, which any number of threads can write.
pub(crate) trait Stream: Send + Sync {
    fn writer(&self) -> Box<dyn RowWriter + '_>;
    fn summary(&self) -> Summary;

    fn steps(&self) -> Steps {
        Steps::default()
    }
}

/// One thread's state for a stream.
pub(crate) trait RowWriter: Send {
    /// The rows that were written and not yet handed over.
    fn buffer(&mut self) -> &mut Buffer;

    /// Writes the rows that have these keys. After a failure, the buffer's text up to its `row` and its cells up to
    /// the failing row are still valid.
    fn write(&mut self, keys: Keys<'_>, sink: &mut dyn RowSink) -> Result<(), Failure>;
}

pub(crate) struct Failure {
    /// The failing row's position in the keys, from 0.
    pub row: u64,
    pub cause: Diagnostic,
}

/// `RowWriter::write` for an engine that writes a row at a time. `row` gives the buffer that it wrote to.
#[inline]
pub(super) fn write_each<S>(
    state: &mut S,
    count: u64,
    sink: &mut dyn RowSink,
    row: impl for<'s> Fn(&'s mut S, u64, &mut dyn RowSink) -> Result<&'s mut Buffer>,
) -> Result<(), Failure> {
    (0..count).try_for_each(|number| {
        row(state, number, sink)
            .and_then(|buffer| finish_row(buffer, sink))
            .map_err(|cause| Failure { row: number, cause })
    })
}

#[inline]
pub(super) fn finish_row(buffer: &mut Buffer, sink: &mut dyn RowSink) -> Result<()> {
    buffer.check_size()?;
    buffer.end_row();
    if buffer.text.len() >= BUFFER_BYTES { sink.drain(buffer) } else { Ok(()) }
}
