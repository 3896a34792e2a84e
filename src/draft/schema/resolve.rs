//! Making one schema of all that was read: partitions join their tables, foreign keys find theirs, and checks become limits.

use super::catalog::Catalog;
use super::condition::Condition;
use super::hints;
use super::kind::Kind;
use super::limits::Solver;
use super::model::{Check, Key, Reference, Schema, Table};
use crate::diagnostics::Diagnostic;
use crate::run::Dialect;

/// Where migration tools and SQLite keep their own records. A made-up row there would mislead them.
const BOOKKEEPING: [&str; 17] = [
    "__diesel_schema_migrations",
    "__drizzle_migrations",
    "__efmigrationshistory",
    "_prisma_migrations",
    "_sqlx_migrations",
    "alembic_version",
    "ar_internal_metadata",
    "databasechangelog",
    "databasechangeloglock",
    "django_migrations",
    "doctrine_migration_versions",
    "flyway_schema_history",
    "goose_db_version",
    "knex_migrations",
    "knex_migrations_lock",
    "schema_migrations",
    "sequelizemeta",
];
/// The tables in which SQLite keeps a virtual one have its name and one of these.
const SHADOWS: [&str; 11] =
    ["config", "content", "data", "docsize", "idx", "node", "parent", "rowid", "segdir", "segments", "stat"];

impl Catalog {
    pub fn finish(mut self) -> Schema {
        for number in 0..self.schema.tables.len() {
            self.resolve_references(number);
        }
        self.join_partitions();
        self.leave_out_others();
        let live: Vec<_> = self.schema.live().map(|(number, _)| number).collect();
        for &number in &live {
            self.settle_columns(number);
            self.schema.require_referred_keys(number);
        }
        live.iter().for_each(|&number| self.schema.apply_checks(number));
        live.iter().for_each(|&number| self.schema.narrow_referred_keys(number));
        for (number, span) in self.seeded.into_iter().filter(|(number, _)| live.binary_search(number).is_ok()) {
            self.schema.warn(number, span, "the schema puts rows of its own, whose keys these may repeat");
        }
        self.schema
    }

    fn resolve_references(&mut self, number: usize) {
        for mut reference in std::mem::take(&mut self.schema.tables[number].references) {
            let (name, columns) = &reference.written;
            let target = self.find(name).or_else(|| self.former_names.get(&self.folded(name)).copied());
            let referred = target.map(|target| &self.schema.tables[target]).and_then(|target| match &columns[..] {
                _ if target.is_left_out => None,
                [] => Some(target.primary_key()?.columns.clone()),
                _ => columns.iter().map(|name| target.column(name)).collect(),
            });
            match target.zip(referred.filter(|referred| referred.len() == reference.columns.len())) {
                Some(found) => {
                    (reference.target, reference.referred) = found;
                    reference.written.0 = self.schema.tables[reference.target].name.clone();
                    self.schema.tables[number].references.push(reference);
                }
                None if self.schema.tables[number].is_left_out => {}
                None => {
                    let text = format!("the foreign key to `{name}`, whose key the schema lacks,");
                    let (span, columns) = (reference.span, reference.columns);
                    self.schema.tables[number].checks.push(Check {
                        name: None,
                        span,
                        text,
                        condition: Condition::Unknown,
                        columns,
                    });
                }
            }
        }
    }

    /// Rows go to the table that is partitioned, so that must meet what any of its partitions asks.
    fn join_partitions(&mut self) {
        let tables = &mut self.schema.tables;
        let mut bounds = indexmap::IndexMap::<usize, Vec<Condition>>::new();
        let parent_of = |tables: &[Table], own: usize| tables[own].partition_of.as_ref().map(|&(parent, _)| parent);
        let root_of =
            |tables: &[Table], own| std::iter::successors(Some(own), |&own| parent_of(tables, own)).take(32).last();
        for number in 0..tables.len() {
            let Some((parent, bound)) = tables[number].partition_of.clone().filter(|_| !tables[number].is_left_out)
            else {
                continue;
            };
            let (root, own) = (root_of(tables, number).unwrap_or(parent), tables[number].clone());
            let in_root =
                |of: usize| Vec::from_iter(tables[of].columns.iter().map(|column| tables[root].column(&column.name)));
            let (places, of_parent) = (in_root(number), in_root(parent));
            let each = |columns: &[usize]| columns.iter().map(|&column| places[column]).collect::<Option<Vec<_>>>();
            match bound.moved(&|column| of_parent[column]) {
                Condition::Any(values) => bounds.entry(parent).or_default().extend(values),
                bound => bounds.entry(parent).or_default().push(bound),
            }
            let keys = own
                .keys
                .iter()
                .filter_map(|key| Some(Key { columns: each(&key.columns)?, name: None, is_primary: false }));
            let references =
                own.references.iter().filter_map(|own| Some(Reference { columns: each(&own.columns)?, ..own.clone() }));
            tables[root].keys.extend(keys);
            tables[root].references.extend(references);
            tables[number].is_left_out = true;
        }
        for (parent, bounds) in bounds {
            let root = root_of(tables, parent).unwrap_or(parent);
            let column = tables[parent]
                .partition_column
                .and_then(|column| tables[root].column(&tables[parent].columns[column].name));
            if let Some(column) = column {
                let (text, span) = ("the bounds of the partitions".to_owned(), tables[parent].span);
                tables[root].checks.push(Check {
                    name: None,
                    span,
                    text,
                    condition: Condition::Any(bounds),
                    columns: vec![column],
                });
                tables[root].columns[column].limits.covers_ranges = true;
                tables[root].columns[column].nullable = false;
            }
        }
    }

    fn leave_out_others(&mut self) {
        let references =
            self.schema.live().flat_map(|(number, table)| table.references.iter().map(move |own| (number, own.target)));
        let referred: foldhash::HashSet<_> =
            references.filter(|(number, target)| number != target).map(|(_, target)| target).collect();
        let filled: foldhash::HashSet<_> = self.filled_by_triggers.iter().filter_map(|name| self.find(name)).collect();
        for (number, table) in self.schema.tables.iter_mut().enumerate().filter(|(_, table)| !table.is_left_out) {
            let (name, shown) = (table.name.name.to_ascii_lowercase(), &table.name);
            let is_shadow = shown
                .name
                .rsplit_once('_')
                .is_some_and(|(own, part)| self.virtual_tables.contains(own) && SHADOWS.contains(&part));
            let reason = match () {
                () if referred.contains(&number) => continue,
                () if is_shadow || name.starts_with("sqlite_") => None,
                () if BOOKKEEPING.contains(&&*name) => Some("it is the record of the migrations"),
                () if filled.contains(&number) => Some("a trigger fills it"),
                () if table.columns.iter().all(|column| column.is_dropped || column.sources.is_some()) => {
                    self.schema
                        .warnings
                        .push(Diagnostic::new(format!("`{shown}` has no column to fill")).at(table.span));
                    Some("it has no column to fill")
                }
                () => continue,
            };
            self.schema.notes.extend(reason.map(|reason| format!("`{shown}` is left out, since {reason}.")));
            table.is_left_out = true;
        }
        for number in 0..self.schema.tables.len() {
            let mut references = std::mem::take(&mut self.schema.tables[number].references);
            let mut seen = foldhash::HashSet::default();
            references.retain(|own| {
                !self.schema.tables[own.target].is_left_out && seen.insert((own.columns.clone(), own.target))
            });
            self.schema.tables[number].references = references;
        }
    }

    fn settle_columns(&mut self, number: usize) {
        let table = &mut self.schema.tables[number];
        for column in &mut table.columns {
            column.is_left_out = column.is_dropped || column.sources.is_some();
            if let Some(labels) = column.enumeration.as_ref().and_then(|name| self.enums.get(name)) {
                column.limits.values = Some(labels.clone());
            }
            if column.limits.values.as_ref().is_some_and(Vec::is_empty) {
                (column.kind, column.limits.values) = (Kind::Unknown("enum ()".to_owned()), None);
            } else if self.schema.dialect == Dialect::Sqlite
                && column.kind == Kind::Text(None, false)
                && hints::is_time(&column.name)
            {
                column.kind = Kind::Timestamp { places: 0, is_local: true };
                column.limits = column.kind.limits();
            }
        }
        // A generated column is taken to be unique if its sources are.
        for key in &mut table.keys {
            let written = |&column: &usize| table.columns[column].sources.clone().unwrap_or(vec![column]);
            let columns = key.columns.iter().flat_map(written).filter(|&column| !table.columns[column].is_left_out);
            key.columns = columns.collect::<indexmap::IndexSet<_>>().into_iter().collect();
        }
        table.keys.retain(|key| !key.columns.is_empty());
        table.references.retain(|reference| reference.columns.iter().all(|&column| !table.columns[column].is_left_out));
    }
}

impl Schema {
    /// MySQL lets a foreign key refer to any index. Rows are told apart by it all the same.
    fn require_referred_keys(&mut self, number: usize) {
        let mut references = std::mem::take(&mut self.tables[number].references);
        references
            .retain(|own| own.referred.iter().all(|&column| self.tables[own.target].columns[column].sources.is_none()));
        for Reference { target, referred, .. } in &references {
            let target = &mut self.tables[*target];
            referred.iter().for_each(|&column| target.columns[column].limits.null = Some(false));
            if !target.keys.iter().any(|key| key.columns.iter().all(|column| referred.contains(column))) {
                target.keys.push(Key { name: None, columns: referred.clone(), is_primary: false });
            }
        }
        self.tables[number].references = references;
    }

    fn apply_checks(&mut self, number: usize) {
        let table = &mut self.tables[number];
        let mut unmet: Vec<_> = std::mem::take(&mut table.checks);
        unmet.retain(|check| !Solver::meet(table, &check.condition));
        for (place, column) in table
            .columns
            .iter()
            .enumerate()
            .filter(|(place, own)| !own.is_left_out && table.reference_of(*place).is_none())
        {
            if let Kind::Unknown(name) = &column.kind {
                let text = format!("the type `{name}` of `{}`", column.name);
                unmet.push(Check {
                    name: None,
                    span: table.span,
                    text,
                    condition: Condition::Unknown,
                    columns: vec![place],
                });
            }
        }
        for Check { span, text, columns, .. } in unmet {
            let outcome = self.tables[number].yield_columns(&columns);
            self.warn(number, span, &format!("{text} is not understood, so {outcome}"));
        }
        hints::order_times(&mut self.tables[number]);
    }

    /// A key must also fit each column that refers to it.
    fn narrow_referred_keys(&mut self, number: usize) {
        for column in 0..self.tables[number].columns.len() {
            let own = self.tables[number].columns[column].clone();
            for (table, origin) in self.origins(number, column).into_iter().filter(|&origin| origin != (number, column))
            {
                let origin = &mut self.tables[table].columns[origin];
                if origin.kind.counts_like(&own.kind) {
                    origin.limits.meet(&own.limits);
                }
            }
        }
    }

    /// The columns, of no foreign key, that a column's values come from. It may be its own.
    pub fn origins(&self, table: usize, column: usize) -> Vec<(usize, usize)> {
        let (mut pending, mut seen, mut origins) = (vec![(table, column)], foldhash::HashSet::default(), Vec::new());
        while let Some((table, column)) = pending.pop() {
            if seen.insert((table, column)) {
                let before = pending.len();
                pending.extend(
                    self.tables[table].references.iter().filter_map(|own| Some((own.target, own.referred_by(column)?))),
                );
                origins.extend((pending.len() == before).then_some((table, column)));
            }
        }
        origins
    }
}

impl Table {
    /// Has columns take their defaults or be None, as far as they can, and says what became of them.
    fn yield_columns(&mut self, columns: &[usize]) -> String {
        let mut outcomes = Vec::new();
        for &number in columns {
            let is_followed =
                self.columns.iter().any(|other| other.limits.follows.iter().any(|&(own, _)| own == number));
            let has_values = self.is_keyed(number) || self.reference_of(number).is_some() || is_followed;
            let others = self.columns.iter().filter(|column| !column.is_left_out).count() - 1;
            let column = &mut self.columns[number];
            if column.has_default && !has_values && !column.is_left_out && others > 0 {
                column.is_left_out = true;
                outcomes.push(format!("`{}` takes its default", column.name));
            } else if column.nullable && !column.is_left_out && *column.limits.null.get_or_insert(true) {
                outcomes.push(format!("`{}` is None", column.name));
            }
        }
        if outcomes.is_empty() { "the rows may not meet it".to_owned() } else { outcomes.join(", and ") }
    }
}
