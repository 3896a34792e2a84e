//! The front end: from source text to the typed graph. Names end here, and it knows no engine.

mod compiled;
mod lower;
mod mistakes;
mod modules;
mod options;
mod syntax;
pub(crate) mod trace;

pub(crate) use compiled::{
    Compiled, CompiledBody, CompiledTable, ForeignKey, LoadOrder, Named, Role, RowOrder, TableKeys, TableRows,
    TopCursor, Traversal,
};
#[cfg(feature = "cli")]
pub(crate) use modules::STANDARD;
pub(crate) use options::CompileOptions;
pub(crate) use syntax::Delimiters;
pub(crate) use syntax::ast::Modifiers;
#[cfg(feature = "cli")]
pub(crate) use syntax::count;

use crate::diagnostics::Error;
use crate::ir::{Func, Graph, Wire};
use crate::library::Setup;
use std::sync::Arc;

/// Makes the function that sums a count over all cycles before a given one, for `row_number()`. It is given the graph of
/// that count, whose one key is the cycle, and how many cycles there are.
pub(crate) type PrefixSums<'a> = &'a dyn Fn(Graph, Wire, u64) -> Func;

pub(crate) fn compile(
    name: &str,
    text: Arc<str>,
    options: &CompileOptions,
    setup: Setup,
    prefix_sums: PrefixSums<'_>,
) -> Result<Compiled, Error> {
    let mut lowerer = lower::Lowerer::new(options, setup, prefix_sums);
    let program = lowerer.program(name, text);
    lowerer.finish(program)
}
