//! What a host can learn of a program's tables.

use crate::dsl::{Compiled, CompiledTable, TableRows};
use crate::run::Schema;
use crate::value::Type;

/// A `table` of a [`Program`](crate::Program).
#[derive(Clone, Copy)]
pub struct Table<'a> {
    program: &'a Compiled,
    table: &'a CompiledTable,
    schema: &'a Schema,
}

/// A column of a [`Table`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column<'a> {
    /// Its name.
    pub name: &'a str,
    /// The type of its values, as they are computed. That of a list, record or map is `json`.
    pub ty: Type,
    /// Its own type as a program would write it, such as `i16`, `decimal(7, 2)` or `list(str)`.
    pub type_name: &'a str,
    /// Whether a value may be None.
    pub nullable: bool,
}

impl<'a> Table<'a> {
    pub(crate) fn all(program: &'a Compiled, schemas: &'a [Schema]) -> impl Iterator<Item = Table<'a>> {
        program.tables.iter().zip(schemas).map(move |(table, schema)| Table { program, table, schema })
    }

    /// Its name.
    pub fn name(&self) -> &'a str {
        &self.table.name
    }

    /// The name of the table that it is `per`, if it is a child.
    pub fn parent(&self) -> Option<&'a str> {
        match self.table.rows {
            TableRows::Root(_) => None,
            TableRows::Per { parent, .. } => Some(&self.program.tables[parent].name),
        }
    }

    /// How many rows it has, if it is a root. Those of a child are not counted ahead.
    pub fn row_count(&self) -> Option<u64> {
        if let TableRows::Root(rows) = self.table.rows { Some(rows) } else { None }
    }

    /// Its columns, in written order.
    pub fn columns(&self) -> impl Iterator<Item = Column<'a>> + use<'a> {
        self.schema.fields.iter().map(|field| Column {
            name: &field.name,
            ty: field.ty,
            type_name: &field.type_name,
            nullable: field.nullable,
        })
    }
}

impl std::fmt::Debug for Table<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let columns: Vec<_> = self.columns().collect();
        f.debug_struct("Table").field("name", &self.name()).field("columns", &columns).finish_non_exhaustive()
    }
}
