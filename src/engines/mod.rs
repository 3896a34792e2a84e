//! The three engines, and the one place that chooses among them. They see graphs and plans, never syntax.

mod closures;
mod frame;
mod interpreter;
#[cfg(feature = "jit")]
mod jit;
mod kernel;
mod keys;
#[cfg(feature = "jit")]
mod native;
mod planned;
#[cfg(feature = "jit")]
mod vector;

pub(crate) use kernel::Interface;
pub use kernel::{Counts, InputIndex, Kernel, OutputIndex};
pub(crate) use keys::Keys;

use crate::diagnostics::{Diagnostic, Result, Site, bail};
use crate::encode::Buffer;
use crate::ir::Wire;
use crate::ir::{Graph, RowSink};
use crate::opt::{OptLevel, Usage, specialise};
use crate::plan::{Plan, Retention};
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

/// Compiling a step to native code takes about as long as running it as a closure for this many rows.
const ROWS_THAT_REPAY_COMPILING: u64 = 4000;
/// The largest graph for which a host is kept waiting for native code without having asked for it.
const NODES_WORTH_WAITING_FOR: usize = 20_000;

/// An engine, with the switches by which tests reach what users never choose.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Settings {
    pub engine: Engine,
    /// Runs the interpreter without any pass, as the true reference.
    pub unoptimised: bool,
    /// The vector instructions of column passes, if not the best that the machine has.
    #[cfg(feature = "jit")]
    pub level: Option<SimdLevel>,
}

impl Settings {
    pub fn check(self) -> Result<()> {
        if self.engine == Engine::Native && !has_native() {
            bail!(
                "there is no native engine here: it needs the feature `jit`, and a processor that Cranelift supports"
            );
        }
        Ok(())
    }

    /// The engine that runs, given whether compiling to native code would repay.
    fn choose(self, repays: bool) -> (Engine, OptLevel) {
        match self.engine {
            Engine::Interpreter => {
                (Engine::Interpreter, if self.unoptimised { OptLevel::None } else { OptLevel::Usual })
            }
            Engine::Native if may_run_native() => (Engine::Native, OptLevel::Native),
            Engine::Auto if repays && has_native() && may_run_native() => (Engine::Native, OptLevel::Native),
            _ => (Engine::Closures, OptLevel::Usual),
        }
    }

    pub fn engine_for_pulls(self, graph: &Graph) -> Engine {
        self.choose(graph.len() <= NODES_WORTH_WAITING_FOR).0
    }
}

#[cfg(feature = "jit")]
use native::{is_available as has_native, is_permitted as may_run_native};
#[cfg(feature = "jit")]
pub(crate) use vector::SimdLevel;

#[cfg(not(feature = "jit"))]
fn has_native() -> bool {
    false
}
#[cfg(not(feature = "jit"))]
use has_native as may_run_native;

/// What an engine made of a program.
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
pub(crate) trait RowWriter {
    /// The rows that were written and not yet handed over.
    fn buffer(&mut self) -> &mut Buffer;

    /// Writes the rows that have these keys. After a failure the buffer's text is whole up to its `row`, and its cells
    /// are good up to the row that failed.
    fn write(&mut self, keys: Keys<'_>, sink: &mut dyn RowSink) -> Result<(), Failure>;
}

pub(crate) struct Failure {
    /// Which of the rows that were asked for it is, from 0.
    pub row: u64,
    pub cause: Diagnostic,
}

/// Where the system refuses memory for machine code, closures run instead. So it is for streams.
pub(crate) fn compile_pulls(graph: &Graph, outputs: &[Wire], settings: Settings) -> Arc<dyn Pulls> {
    let (engine, passes) = settings.choose(graph.len() <= NODES_WORTH_WAITING_FOR);
    let (graph, roots) = specialise(graph, outputs, Usage::Pull, passes);
    #[cfg(feature = "jit")]
    if let Some(Some(native)) = (engine == Engine::Native)
        .then(|| native::compile(Plan::pull(&graph, &roots, Retention::AllButArithmetic), None))
    {
        return Arc::new(native);
    }
    match engine {
        Engine::Interpreter => Arc::new(interpreter::Interpreted { graph, roots }),
        _ => Arc::new(closures::compile(Plan::pull(&graph, &roots, Retention::Everything))),
    }
}

/// Compiles the skeleton `row` for keys within `bounds`, of which about `rows` will be written.
pub(crate) fn compile_stream(
    graph: &Graph,
    row: Wire,
    bounds: &[(u64, u64)],
    rows: u64,
    settings: Settings,
) -> Box<dyn Stream> {
    let (engine, passes) = settings.choose(rows >= ROWS_THAT_REPAY_COMPILING);
    let (graph, roots) = specialise(graph, &[row], Usage::Stream(bounds), passes);
    #[cfg(feature = "jit")]
    if engine == Engine::Native {
        let level = settings.level.or(SimdLevel::available().first().copied());
        if let Some(native) = native::compile(Plan::stream(&graph, roots[0]), level) {
            return Box::new(native);
        }
    }
    match engine {
        Engine::Interpreter => Box::new(interpreter::Interpreted { graph, roots }),
        _ => Box::new(closures::compile(Plan::stream(&graph, roots[0]))),
    }
}

/// `RowWriter::write` for an engine that writes a row at a time. `row` gives the buffer that it wrote to.
#[inline]
fn write_each<S>(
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
fn finish_row(buffer: &mut Buffer, sink: &mut dyn RowSink) -> Result<()> {
    buffer.check_size()?;
    buffer.end_row();
    if buffer.text.len() >= crate::ir::BUFFER_BYTES { sink.drain(buffer) } else { Ok(()) }
}
