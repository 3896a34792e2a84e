//! The schema of a table, which every format, the library and `check` read.

use crate::diagnostics::Span;
use crate::dsl::{Compiled, Named};
use crate::ir::{Graph, Wire};
use crate::value::Type;

#[derive(Clone)]
pub(crate) struct Schema {
    /// That of the table, or else of the program's file.
    pub name: String,
    /// Whether it is a `table`, whose u64 columns are stored as signed ones.
    pub is_table: bool,
    pub fields: Vec<Field>,
}

/// A column.
#[derive(Clone)]
pub(crate) struct Field {
    /// It is a name of the program, so it needs no escaping in any format.
    pub name: String,
    pub ty: Type,
    pub nullable: bool,
    /// Whether it is random bits, of which half would not fit a signed column.
    pub is_random: bool,
    /// Its value, in the graph that the schema was made from.
    pub wire: Wire,
    pub span: Span,
}

impl Schema {
    /// The schema of some columns of a table, or of a program that has none.
    pub fn of<'a>(
        program: &Compiled,
        table: Option<usize>,
        graph: &Graph,
        columns: impl IntoIterator<Item = &'a Named>,
    ) -> Schema {
        let field = |&Named { ref name, wire, span, is_random, .. }: &Named| {
            let node = &graph[wire];
            Field { name: name.clone(), ty: node.ty, nullable: node.nullable, is_random, wire, span }
        };
        let fields = columns.into_iter().map(field).collect();
        Schema { name: program.name_of(table).to_owned(), is_table: table.is_some(), fields }
    }
}
