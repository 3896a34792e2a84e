//! The one place that chooses an engine, and compiles a graph for it.

use super::traits::{Engine, Pulls, Stream};
#[cfg(feature = "jit")]
use super::{
    SimdLevel,
    native::{self, is_available as has_native, is_permitted as may_run_native},
};
use super::{closures, interpreter};
use crate::diagnostics::{Result, bail};
use crate::ir::{Effects, Graph, Wire};
use crate::opt::{OptLevel, Usage, most_repetitions, specialise};
use crate::plan::{Plan, Retention};
use std::sync::Arc;

#[cfg(not(feature = "jit"))]
fn has_native() -> bool {
    false
}
#[cfg(not(feature = "jit"))]
use has_native as may_run_native;

/// Compiling a step to native code takes about as long as running it as a closure for this many rows.
const ROWS_THAT_REPAY_COMPILING: u64 = 4000;
/// The largest graph whose pulls `Engine::Auto` compiles to native code. A larger one would keep the host waiting.
const NODES_WORTH_WAITING_FOR: usize = 20_000;

/// The engine that was asked for, and switches that only tests set.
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

/// Here and in `compile_stream`, closures run instead of native code if the system refuses memory for that.
pub(crate) fn compile_pulls(graph: &Graph, outputs: &[Wire], settings: Settings) -> Arc<dyn Pulls> {
    let (engine, passes) = settings.choose(graph.len() <= NODES_WORTH_WAITING_FOR);
    let (graph, roots) = specialise(graph, outputs, Usage::Pull, passes);
    #[cfg(feature = "jit")]
    if engine == Engine::Native
        && let Some(native) = native::compile(Plan::pull(&graph, &roots, Retention::AllButArithmetic), None)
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
    // A few rows may each have long loops.
    let may_be_heavy = graph[row].effects.contains(Effects::LOOPS) && graph.len() <= NODES_WORTH_WAITING_FOR;
    let is_heavy = || rows.saturating_mul(most_repetitions(graph, row, bounds)) >= ROWS_THAT_REPAY_COMPILING;
    let repays = rows >= ROWS_THAT_REPAY_COMPILING || settings.engine == Engine::Auto && may_be_heavy && is_heavy();
    let (engine, passes) = settings.choose(repays);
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
