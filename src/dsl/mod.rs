//! The front end: from source text to the typed graph. Names end here, and it knows no engine.

mod compiled;
mod lower;
mod mistakes;
mod modules;
mod options;
mod syntax;
pub(crate) mod trace;

pub(crate) use compiled::{Compiled, CompiledBody, CompiledTable, Named, Role, TableRows, TopCursor, Traversal};
#[cfg(feature = "cli")]
pub(crate) use modules::STANDARD;
pub(crate) use options::CompileOptions;
pub(crate) use syntax::Delimiters;
pub(crate) use syntax::ast::Modifiers;
#[cfg(feature = "cli")]
pub(crate) use syntax::count;

use crate::diagnostics::Error;
use crate::library::Setup;
use std::sync::Arc;

pub(crate) fn compile(name: &str, text: Arc<str>, options: &CompileOptions, setup: Setup) -> Result<Compiled, Error> {
    let mut lowerer = lower::Lowerer::new(options, setup);
    let program = lowerer.program(name, text);
    lowerer.finish(program)
}
