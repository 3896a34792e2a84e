//! A schema, as far as it bears on the rows that its tables take.

use super::condition::Condition;
use super::kind::Kind;
use super::limits::Limits;
use crate::diagnostics::{Diagnostic, Span, cut};
use crate::run::Dialect;

pub(super) struct Schema {
    pub dialect: Dialect,
    /// Those that were dropped or are left out stay, so that each keeps its number.
    pub tables: Vec<Table>,
    /// Comments for the top of the program.
    pub notes: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

/// A name, and the schema before it, unless that is the default one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct QualifiedName {
    pub schema: Option<String>,
    pub name: String,
}

#[derive(Clone, Default)]
pub(super) struct Table {
    pub name: QualifiedName,
    pub span: Span,
    pub is_left_out: bool,
    /// As with the tables, those that are left out stay.
    pub columns: Vec<Column>,
    pub keys: Vec<Key>,
    pub references: Vec<Reference>,
    pub checks: Vec<Check>,
    /// The column by whose values it is partitioned.
    pub partition_column: Option<usize>,
    /// The table that it is a partition of, and what its rows must meet there.
    pub partition_of: Option<(usize, Condition)>,
    /// Pairs of columns, of foreign keys to one table, that must differ, and whether the first must be the lesser.
    pub unequal: Vec<(usize, usize, bool)>,
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    pub former_names: Vec<String>,
    pub kind: Kind,
    /// What its type allows, and once the checks are applied, what they do too.
    pub limits: Limits,
    /// The name of its type, if that is an enum, whose labels may change later.
    pub enumeration: Option<QualifiedName>,
    pub nullable: bool,
    pub has_default: bool,
    pub is_serial: bool,
    /// The columns that it is generated from, if it is.
    pub sources: Option<Vec<usize>>,
    pub is_dropped: bool,
    /// Whether the database is left to fill it.
    pub is_left_out: bool,
}

#[derive(Clone)]
pub(super) struct Key {
    pub name: Option<String>,
    pub columns: Vec<usize>,
    pub is_primary: bool,
}

/// A foreign key.
#[derive(Clone)]
pub(super) struct Reference {
    pub name: Option<String>,
    pub span: Span,
    pub columns: Vec<usize>,
    /// The table and the columns as they are written, and their numbers once all is read.
    pub written: (QualifiedName, Vec<String>),
    pub target: usize,
    pub referred: Vec<usize>,
    pub cascades: bool,
}

#[derive(Clone)]
pub(super) struct Check {
    pub name: Option<String>,
    pub span: Span,
    pub text: String,
    pub condition: Condition,
    /// The columns that it reads.
    pub columns: Vec<usize>,
}

impl Schema {
    /// The tables that get rows, with their numbers.
    pub fn live(&self) -> impl Iterator<Item = (usize, &Table)> {
        self.tables.iter().enumerate().filter(|(_, table)| !table.is_left_out)
    }

    /// Says that something falls short, both in a warning and in a comment on its table.
    pub fn warn(&mut self, table: usize, span: Span, message: &str) {
        let message = cut(message, 400);
        self.warnings.push(Diagnostic::new(format!("in `{}`, {message}", self.tables[table].name)).at(span));
        self.tables[table].notes.push(format!("Note: {message}."));
    }
}

impl Table {
    /// The number of the column that has, or else had, this name. Only PostgreSQL tells letter cases apart.
    pub fn column(&self, name: &str) -> Option<usize> {
        let find = |test: &dyn Fn(&Column) -> bool| self.columns.iter().position(|own| !own.is_dropped && test(own));
        find(&|column| column.name == name)
            .or_else(|| find(&|column| column.name.eq_ignore_ascii_case(name)))
            .or_else(|| find(&|column| column.former_names.iter().any(|former| former.eq_ignore_ascii_case(name))))
    }

    pub fn primary_key(&self) -> Option<&Key> {
        self.keys.iter().find(|key| key.is_primary)
    }

    pub fn is_keyed(&self, column: usize) -> bool {
        self.keys.iter().any(|key| key.columns.contains(&column))
    }

    /// The first foreign key that a column is part of.
    pub fn reference_of(&self, column: usize) -> Option<usize> {
        self.references.iter().position(|reference| reference.columns.contains(&column))
    }
}

impl Reference {
    /// The column of the target that one of its own refers to.
    pub fn referred_by(&self, column: usize) -> Option<usize> {
        self.columns.iter().position(|&own| own == column).map(|place| self.referred[place])
    }

    pub fn is_within(&self, columns: &[usize]) -> bool {
        self.columns.iter().all(|own| columns.contains(own))
    }
}

impl std::fmt::Display for QualifiedName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.schema.iter().try_for_each(|schema| write!(f, "{schema}."))?;
        f.write_str(&self.name)
    }
}
