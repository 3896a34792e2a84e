//! The built-in nodes, the means to declare and find them, and what the language's operators expand to.

#[macro_use]
mod declare;

mod choices;
mod field;
mod host;
mod nested;
mod node;
mod nodes;
mod operators;
mod registry;
mod text_builder;

pub(crate) use field::FieldFormat;
pub(crate) use host::{HostFn, HostNode};
#[cfg(feature = "arrow")]
pub(crate) use nested::{Entries, Walk};
pub(crate) use nested::{Syntax, json_leaf};
pub(crate) use node::{NodeDef, Outputs, Param, Rules, Setup};
pub(crate) use operators::{Arithmetic, CalculationStep, joined};
#[cfg(test)]
pub(crate) use registry::Family;
pub(crate) use registry::{Topic, all_nodes, families, find, yields_to_any_module, yields_to_modules};

/// What every family's file uses.
mod prelude {
    pub(super) use super::declare::{Any, Several};
    pub(super) use crate::diagnostics::{Result, bail, quoted};
    pub(super) use crate::ir::{Build, Flags, Many, Wire};
    pub(super) use crate::value::{Json, Type, Value, View, checked_len};
}
