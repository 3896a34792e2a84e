//! The schema of a table, which every format, the library and `check` read.

use crate::diagnostics::{Site, Span};
use crate::dsl::{Compiled, Named};
use crate::ir::{Graph, Wire};
use crate::value::{ColumnType, Type};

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
    /// It may hold any character but U+0000, so each format escapes it.
    pub name: String,
    /// The type of its wire, and its own.
    pub ty: Type,
    pub column_type: ColumnType,
    pub type_name: String,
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
        let field = |&Named { ref name, wire, ref ty, span, is_random, .. }: &Named| {
            let node = &graph[wire];
            Field {
                name: name.clone(),
                ty: node.ty,
                column_type: ty.clone(),
                type_name: ty.to_string(),
                nullable: node.nullable,
                is_random,
                wire,
                span,
            }
        };
        let fields = columns.into_iter().map(field).collect();
        Schema { name: program.name_of(table).to_owned(), is_table: table.is_some(), fields }
    }

    /// The same columns for a format that makes text, each with a plain wire that shows as it should.
    pub fn as_text(&self, graph: &mut Graph) -> Schema {
        let field = |field: &Field| {
            let wire = field.blamed(graph, |graph| graph.as_written(field.wire, &field.column_type));
            Field { wire, ty: graph[wire].ty, ..field.clone() }
        };
        Schema { fields: self.fields.iter().map(field).collect(), ..self.clone() }
    }
}

impl Field {
    /// Builds nodes whose failure names this column.
    pub fn blamed<T>(&self, graph: &mut Graph, build: impl FnOnce(&mut Graph) -> T) -> T {
        let site = Site { subject: format!("writing `{}`", self.name), span: self.span, is_tile: false };
        let outer = graph.site.replace(site.into());
        let built = build(graph);
        graph.site = outer;
        built
    }

    /// Whether a binary format takes the same room for each of its values.
    pub fn has_fixed_size(&self) -> bool {
        self.ty.is_scalar() || self.column_type == ColumnType::Uuid
    }
}
