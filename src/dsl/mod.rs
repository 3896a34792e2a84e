//! The front end: from source text to the typed graph. Names end here, and it knows no engine.

mod lower;
mod modules;
mod syntax;

pub(crate) use syntax::Delimiters;
pub(crate) use syntax::ast::Modifiers;

use crate::error::{Diagnostic, Error, ErrorKind};
use crate::graph::Graph;
use crate::library::Setup;
use crate::source::{Sources, Span};
use crate::tile::Loop;
use crate::value::{Value, Wire};
use std::path::PathBuf;
use std::sync::Arc;

/// What a program is compiled under.
#[derive(Clone, Default)]
pub(crate) struct Options {
    /// Starting values by name. A str is cast to the name's type.
    pub assignments: indexmap::IndexMap<String, Value>,
    pub libraries: Vec<PathBuf>,
    pub strict: bool,
    /// The defaults for the tiles of the program's own file.
    pub delimiters: Delimiters,
}

/// A program as a graph, with the names by which a user can ask for its parts.
pub(crate) struct Compiled {
    pub graph: Graph,
    pub top: Body,
    pub sources: Arc<Sources>,
    pub warnings: Vec<Diagnostic>,
    /// What the compiler did, for `check --events`.
    pub events: Vec<String>,
}

/// The top level, or the body of a traversal.
#[derive(Default)]
pub(crate) struct Body {
    /// Its elements, and then all else that it names, in written order.
    pub wires: Vec<Named>,
    pub traversals: Vec<Traversal>,
}

pub(crate) struct Named {
    pub name: String,
    pub wire: Wire,
    pub role: Role,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// An input or extern, or the `cycle` of a traversal's body.
    Input,
    Element,
    Binding(Modifiers),
    Tile,
}

impl Named {
    pub fn is_output(&self) -> bool {
        matches!(self.role, Role::Binding(_) | Role::Tile) && !self.name.starts_with("__")
    }
}

pub(crate) struct Traversal {
    /// The loop over its tuples.
    pub activations: Loop,
    /// What is computed once in each activation, needed or not.
    pub constants: Vec<Wire>,
    /// How many cycles an activation has, and the number of the present one, which is the index of an inner loop.
    pub cycles: Wire,
    pub cycle: Wire,
    pub body: Body,
}

pub(crate) fn compile(name: &str, text: Arc<str>, options: &Options, setup: Setup) -> Result<Compiled, Error> {
    let mut lowerer = lower::Lowerer::new(options, setup);
    match lowerer.program(name, text) {
        Ok(top) => Ok(lowerer.finish(top)),
        Err(error) => Err(lowerer.files.sources.error(ErrorKind::Compile, &error)),
    }
}
