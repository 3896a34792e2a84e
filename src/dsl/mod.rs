//! The front end: from source text to the typed graph. Names end here, and it knows no engine.

pub(crate) mod analysis;
mod compiled;
mod layout;
mod lower;
mod mistakes;
mod modules;
mod options;
pub(crate) mod scopes;
mod syntax;
pub(crate) mod trace;

pub(crate) use compiled::{
    Compiled, CompiledBody, CompiledTable, ForeignKey, LoadOrder, Named, Role, RowOrder, TableKeys, TableRows,
    TopCursor, Traversal,
};
pub(crate) use layout::laid_out;
#[cfg(feature = "cli")]
pub(crate) use modules::{STANDARD, with_lf};
pub(crate) use options::CompileOptions;
pub(crate) use syntax::Delimiters;
pub(crate) use syntax::ast::Modifiers;
#[cfg(feature = "cli")]
pub(crate) use syntax::count;

use crate::diagnostics::Error;
use crate::ir::{Func, Graph, Wire};
use crate::library::Setup;
use std::sync::Arc;

/// Makes the functions that run an engine of their own.
pub(crate) trait Runner {
    /// The function that sums `count` over all cycles before a given one, for `row_number()`. The one key of the graph is
    /// the cycle, of which there are so many.
    fn prefix_sums(&self, graph: Graph, count: Wire, cycles: u64) -> Func;

    /// For each root, the function of the graph's externs that computes it only once, from about so many rows.
    fn shared_values(&self, graph: Graph, roots: Vec<Wire>, rows: u64) -> Vec<Func>;
}

pub(crate) fn compile(
    name: &str,
    text: Arc<str>,
    options: &CompileOptions,
    setup: Setup,
    runner: &dyn Runner,
) -> Result<Compiled, Error> {
    let mut lowerer = lower::Lowerer::new(options, setup, runner);
    let program = lowerer.program(name, text);
    lowerer.finish(program)
}
