//! What the front end saw, for `explain` and `viz`. Recorded only under `CompileOptions::traces`.

use crate::diagnostics::Span;
use crate::encode::Encoder;
use crate::ir::Wire;
use crate::tile::Encoding;
use crate::value::Type;
use indexmap::IndexMap;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Trace {
    /// How many tokens of each kind the program's own file has.
    pub tokens: Vec<(&'static str, usize)>,
    /// The nesting depth, span and description of each.
    pub statements: Vec<(usize, Span, String)>,
    /// The top level first, and then each table and traversal in written order.
    pub groups: Vec<Group>,
    /// Those of one group stand together, in written order.
    pub entries: Vec<TraceEntry>,
    /// By name and the span of the definition, which is `None` for a standard module.
    pub modules: IndexMap<(String, Option<Span>), Inlined>,
    /// A span that is lowered several times, as in a module, is listed each time.
    pub conversions: Vec<(Span, Type, Type)>,
    /// By the place of the name. Of a tile in a module, only the first copy is kept.
    pub tiles: IndexMap<Span, TracedTile>,
}

/// The top level, or the body of a table or traversal.
pub(crate) struct Group {
    pub kind: GroupKind,
    /// The table's name, or the comprehension.
    pub span: Span,
    pub entries: std::ops::Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum GroupKind {
    Top,
    Table(usize),
    Traversal { parent: usize },
}

/// Something outside modules that a statement can read.
pub(crate) struct TraceEntry {
    pub name: String,
    pub group: usize,
    pub kind: EntryKind,
    pub span: Span,
    /// The text that defines it, if that is an expression or a comprehension.
    pub definition: Option<Span>,
    pub wire: Option<Wire>,
    /// The entries that its text names, once each.
    pub reads: Arc<[usize]>,
    /// Whether its text, or a module that it calls, asks for an environment variable.
    pub reads_environment: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EntryKind {
    Input,
    Extern,
    /// The `cycle` or `index` of a body.
    Key,
    Element,
    Binding(super::syntax::ast::Modifiers),
    Tile,
    Cursor,
    Producer,
    /// The number of a table's rows, or the comprehension of a traversal.
    Header,
}

#[derive(Default)]
pub(crate) struct Inlined {
    pub copies: usize,
    /// The user's calls that led to it.
    pub calls: indexmap::IndexSet<Span>,
}

#[derive(Default)]
pub(crate) struct TracedTile {
    pub name: String,
    pub encoding: Encoding,
    pub static_runs: usize,
    pub static_bytes: usize,
    pub branches: usize,
    pub projections: usize,
    pub holes: Vec<(WrittenHole, Encoder)>,
}

#[derive(Clone, Copy)]
pub(crate) struct WrittenHole {
    pub span: Span,
    /// The type of its expression, and its declared type.
    pub ty: Type,
    pub declared: Option<Type>,
    pub format: Option<Span>,
    pub raw: bool,
}
