//! The result of a compile.

use super::syntax::ast::{Modifiers, UNTIL};
use super::trace;
use crate::diagnostics::{Diagnostic, Result, Sources, Span, quoted};
use crate::ir::{Graph, Input, Loop, Wire};
use crate::text::as_word;
use crate::value::ColumnType;
use std::sync::Arc;

/// A program as a graph, with the names by which a user can ask for its parts.
pub(crate) struct Compiled {
    pub graph: Graph,
    pub top: CompiledBody,
    /// In written order.
    pub tables: Vec<CompiledTable>,
    pub(super) table_numbers: foldhash::HashMap<String, usize>,
    /// Each comes after those that it reads.
    pub cursors: Vec<TopCursor>,
    pub sources: Arc<Sources>,
    pub warnings: Vec<Diagnostic>,
    /// What the compiler did, for `check --events`.
    pub events: Vec<String>,
    /// It is empty unless it was asked for.
    pub trace: trace::Trace,
    pub snapshot: crate::loader::Snapshot,
}

pub(crate) struct CompiledTable {
    /// With its schema and a dot before it, and without backticks.
    pub name: String,
    pub schema: Option<String>,
    pub span: Span,
    pub rows: TableRows,
    /// The counted loop over its rows, which for a child stands within a row of its parent. A run opens it.
    pub walk: Loop,
    pub order: Option<RowOrder>,
    /// Its `cycle`, a child's `index`, and then all that it names, in written order.
    pub body: CompiledBody,
    /// The root tables that a row of it may look up.
    pub looks_up: Vec<usize>,
    pub load_order: LoadOrder,
    pub keys: TableKeys,
}

/// Where a table comes if each is to follow those that it looks up.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LoadOrder {
    /// Tables that look each other up share one.
    pub group: usize,
    /// Within a group, only parents and foreign keys count.
    pub place: usize,
    /// Whether it looks up other rows of its own.
    pub reads_itself: bool,
}

/// Each key is the names of written columns.
#[derive(Clone, Default)]
pub(crate) struct TableKeys {
    pub primary: Option<Vec<String>>,
    pub unique: Vec<Vec<String>>,
    pub foreign: Vec<ForeignKey>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ForeignKey {
    pub columns: Vec<String>,
    /// The number of the table that it leads to, and a key of that.
    pub table: usize,
    pub key: Vec<String>,
}

impl TableKeys {
    /// The primary key and the unique ones.
    pub fn stated(&self) -> impl Iterator<Item = &Vec<String>> {
        self.primary.iter().chain(&self.unique)
    }
}

pub(crate) enum TableRows {
    /// So many cycles.
    Root(u64),
    /// So many under each row of the parent.
    Per { parent: usize, count: Wire },
}

/// `order by`
pub(crate) struct RowOrder {
    pub name: String,
    pub span: Span,
    pub column: Wire,
    /// For each table from the root down to this one: a value of the column's type that never falls within a family, and
    /// that the column is not below in that row or its descendants, if one is known.
    pub floors: Vec<Option<Wire>>,
}

impl CompiledTable {
    pub fn columns(&self) -> impl Iterator<Item = &Named> {
        self.body.wires.iter().filter(|named| named.is_column())
    }

    /// Its name within its schema.
    pub fn own_name(&self) -> &str {
        &self.name[self.schema.as_ref().map_or(0, |schema| schema.len() + 1)..]
    }

    /// Its name as a program writes it.
    pub fn spelling(&self) -> String {
        let parts: Vec<_> = self.schema.as_deref().into_iter().chain([self.own_name()]).map(as_word).collect();
        parts.join(".")
    }
}

impl Compiled {
    /// The number of the table that has this name.
    pub fn table_named(&self, name: &str) -> Result<usize> {
        let by_spelling = || self.tables.iter().position(|table| table.spelling() == name);
        self.table_numbers.get(name).copied().or_else(by_spelling).ok_or_else(|| {
            let known = self.tables.iter().map(|table| table.name.as_str());
            let help = match known.clone().collect::<Vec<_>>().join(", ") {
                list if list.is_empty() => "the program has no tables".to_owned(),
                list => format!("the tables are: {list}"),
            };
            Diagnostic::new(format!("unknown table {}", quoted(name))).help(help).suggest(name, known)
        })
    }

    /// The tables from a table's root down to itself.
    pub fn lineage(&self, table: usize) -> Vec<&CompiledTable> {
        let parent = |table: &&CompiledTable| match table.rows {
            TableRows::Root(_) => None,
            TableRows::Per { parent, .. } => Some(&self.tables[parent]),
        };
        let mut lineage: Vec<_> = std::iter::successors(Some(&self.tables[table]), parent).collect();
        lineage.reverse();
        lineage
    }

    /// The name of a table, or without one, of the program's file.
    pub fn name_of(&self, table: Option<usize>) -> &str {
        table.map_or(self.sources.stem(), |table| &self.tables[table].name)
    }

    /// The graph with the loops of all tables opened, and the bounds of its keys.
    pub fn graph_by_keys(&self) -> (Graph, Vec<(u64, u64)>) {
        let depths: Vec<_> = (0..self.tables.len()).map(|table| self.lineage(table).len()).collect();
        // No run gets so far, and nearer the end of a u64 most sums would need a check.
        let mut bounds = vec![(0, 1 << 48); depths.iter().copied().max().unwrap_or(1)];
        let mut inputs = Vec::new();
        for (table, depth) in self.tables.iter().zip(depths) {
            inputs.push((table.walk.index, Input::key(depth - 1)));
            for carried in &table.walk.carried {
                inputs.push((carried.previous, Input::typed_key(bounds.len(), self.graph[carried.previous].ty)));
                bounds.push((0, u64::MAX));
            }
        }
        (self.graph.opened(inputs), bounds)
    }

    /// How many rows a table's root has.
    pub fn root_rows(&self, table: usize) -> u64 {
        let TableRows::Root(rows) = self.lineage(table)[0].rows else { unreachable!("a lineage starts at a root") };
        rows
    }
}

/// A cursor of the top level.
pub(crate) struct TopCursor {
    /// The partitions that it is over, and the only or the chosen one of them, which fails if there is none such.
    pub list: Wire,
    pub chosen: Wire,
    /// The extern that overrides `chosen`. Its name is empty, as for any input that the program does not declare.
    pub input: usize,
}

/// The top level, or the body of a traversal or table.
#[derive(Default)]
pub(crate) struct CompiledBody {
    /// Its elements, and then all else that it names, in written order.
    pub wires: Vec<Named>,
    /// What a run evaluates in each row, whether or not it is written.
    pub assertions: Vec<Wire>,
    pub traversals: Vec<Traversal>,
}

impl CompiledBody {
    /// Drops all outputs but `names`, in these bodies and those nested in them.
    pub(super) fn keep_only(mut bodies: Vec<&mut CompiledBody>, names: &[String]) -> Result<()> {
        let mut outputs = Vec::new();
        while let Some(CompiledBody { wires, traversals, .. }) = bodies.pop() {
            outputs.extend(wires.iter().filter(|named| named.is_output()).map(|named| named.name.clone()));
            wires.retain(|named| !named.is_output() || names.contains(&named.name));
            bodies.extend(traversals.iter_mut().map(|traversal| &mut traversal.body));
        }
        let Some(name) = names.iter().find(|name| !outputs.contains(name)) else { return Ok(()) };
        let error = Diagnostic::new(format!("unknown output {}", quoted(name)));
        Err(error
            .help(format!("the outputs are: {}", outputs.join(", ")))
            .suggest(name, outputs.iter().map(String::as_str)))
    }
}

#[derive(Clone)]
pub(crate) struct Named {
    /// Without backticks.
    pub name: String,
    /// Whether it needs them. It is then written whatever it starts with.
    pub is_quoted: bool,
    pub wire: Wire,
    pub ty: ColumnType,
    pub role: Role,
    pub span: Span,
    /// Whether it is random bits, rather than a quantity.
    pub is_random: bool,
    /// Why a run must not write it, if there is a reason.
    pub refusal: Option<Diagnostic>,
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
        matches!(self.role, Role::Binding(_) | Role::Tile) && !self.is_private()
    }

    pub fn is_private(&self) -> bool {
        !self.is_quoted && (self.name.starts_with("__") || self.name == UNTIL)
    }

    /// Whether a table writes it.
    pub fn is_column(&self) -> bool {
        self.is_output() && (self.is_quoted || !self.name.starts_with('_'))
    }
}

pub(crate) struct Traversal {
    /// Its comprehension.
    pub span: Span,
    /// The loop over its tuples.
    pub activations: Loop,
    /// What is computed once in each activation, needed or not.
    pub constants: Vec<Wire>,
    /// How many cycles an activation has, and the number of the present one, which is the index of an inner loop.
    pub cycles: Wire,
    pub cycle: Wire,
    pub body: CompiledBody,
}
