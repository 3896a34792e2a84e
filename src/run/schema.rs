//! The schema of a table, which every format, the library and `check` read.

use crate::diagnostics::{Site, Span};
use crate::dsl::{Compiled, LoadOrder, Named, TableKeys};
use crate::ir::{Graph, Wire};
use crate::value::{ColumnType, Type};

#[derive(Clone, Default)]
pub(crate) struct Schema {
    /// That of the table, or else of the program's file.
    pub name: String,
    /// Whether it is a `table`, whose u64 columns are stored as signed ones.
    pub is_table: bool,
    pub fields: Vec<Field>,
    /// The number of the table, and the schema of a database that its name starts with.
    pub number: usize,
    pub namespace: Option<String>,
    /// Those whose columns are all among the fields.
    pub keys: TableKeys,
    pub load_order: LoadOrder,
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
        let fields: Vec<_> = columns.into_iter().map(field).collect();
        let own = table.map(|table| &program.tables[table]);
        let mut keys = own.map(|own| own.keys.clone()).unwrap_or_default();
        let names: foldhash::HashSet<_> = fields.iter().map(|field| &field.name).collect();
        let is_written = |key: &Vec<String>| key.iter().all(|name| names.contains(name));
        keys.primary.take_if(|key| !is_written(key));
        keys.unique.retain(is_written);
        keys.foreign.retain(|key| is_written(&key.columns));
        Schema {
            name: program.name_of(table).to_owned(),
            is_table: table.is_some(),
            fields,
            number: table.unwrap_or(0),
            namespace: own.and_then(|own| own.schema.clone()),
            keys,
            load_order: own.map(|own| own.load_order).unwrap_or_default(),
        }
    }

    /// Its name without its namespace.
    pub fn own_name(&self) -> &str {
        &self.name[self.namespace.as_ref().map_or(0, |namespace| namespace.len() + 1)..]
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
