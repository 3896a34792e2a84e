//! The statements that create tables and their keys.

use super::dialect::Dialect;
use super::rows::is_signed;
use crate::dsl::ForeignKey;
use crate::run::format::style::Style;
use crate::run::schema::{Field, Schema};
use crate::value::ColumnType;
use foldhash::{HashMap, HashSet};

/// The most bytes in a key of MySQL, where a character takes four.
const MYSQL_KEY_BYTES: usize = 3072;

pub(super) fn column_type(schema: &Schema, field: &Field, style: &Style) -> String {
    style.dialect.column_type(&field.column_type, is_signed(schema, field))
}

/// The tables of one script, in its order.
pub(super) struct Creation<'a> {
    tables: &'a [&'a Schema],
    style: &'a Style,
    /// For each table, the foreign keys that it gets, each with the place of the table that it leads to.
    foreign: Vec<Vec<(&'a ForeignKey, usize)>>,
    fields: Vec<HashMap<&'a str, &'a Field>>,
}

impl<'a> Creation<'a> {
    pub fn new(tables: &'a [&'a Schema], style: &'a Style) -> Creation<'a> {
        let places: HashMap<_, _> = tables.iter().map(|table| table.number).zip(0..).collect();
        let foreign = |(place, table): (usize, &&'a Schema)| {
            let can_hold = |&(key, target): &(&ForeignKey, usize)| {
                // DuckDB takes a key only to an earlier table of the same schema.
                let is_near = target < place && tables[target].namespace == table.namespace;
                let is_stated = tables[target].keys.stated().any(|stated| *stated == key.key);
                // A part's rows may refer to those of another, which is loaded later.
                !style.is_part && is_stated && (is_near || style.dialect != Dialect::DuckDb)
            };
            table.keys.foreign.iter().filter_map(|key| Some((key, *places.get(&key.table)?))).filter(can_hold).collect()
        };
        let foreign = tables.iter().enumerate().map(foreign).collect();
        let fields = tables.iter().map(|table| table.fields.iter().map(|field| (&*field.name, field)).collect());
        Creation { tables, style, foreign, fields: fields.collect() }
    }

    /// PostgreSQL builds an index faster than it keeps one up. Parts cannot know which of them is loaded last.
    fn adds_keys_later(&self) -> bool {
        self.style.dialect == Dialect::Postgres && !self.style.is_part
    }

    pub fn has_foreign_keys(&self, place: usize) -> bool {
        !self.foreign[place].is_empty()
    }

    pub fn schemas(&self) -> String {
        let dialect = self.style.dialect;
        let names: indexmap::IndexSet<_> =
            self.tables.iter().filter_map(|table| dialect.table_parts(table).0).collect();
        // Even `IF NOT EXISTS` needs the right to create one.
        let is_new =
            |name: &&str| !matches!((dialect, *name), (Dialect::Postgres, "public") | (Dialect::DuckDb, "main"));
        let create = |name| format!("CREATE SCHEMA IF NOT EXISTS {};\n", dialect.identifier(name));
        names.into_iter().filter(is_new).map(create).collect()
    }

    pub fn table(&self, place: usize) -> String {
        let (table, dialect) = (self.tables[place], self.style.dialect);
        let primary: HashSet<_> = table.keys.primary.iter().flatten().collect();
        let definition = |field: &'a Field| {
            let is_primary = primary.contains(&field.name);
            let mut ty = self.stored_type(place, field);
            if dialect == Dialect::Sqlite && is_primary && field.nullable && ty == "INTEGER" {
                // In such a key, it would put a number in place of a null.
                ty = "BIGINT".to_owned();
            }
            let constraint = if field.nullable && !is_primary { "" } else { " NOT NULL" };
            format!("{} {ty}{constraint}", dialect.identifier(&field.name))
        };
        let mut lines: Vec<_> = table.fields.iter().map(definition).collect();
        if !self.adds_keys_later() {
            lines.extend(self.stated_keys(place).chain(self.foreign_keys(place)));
        }
        // Parts are loaded in any order.
        let condition = if self.style.is_part { "IF NOT EXISTS " } else { "" };
        // By default it takes texts that differ in case or accents for one key.
        let options = if dialect == Dialect::MySql { " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin" } else { "" };
        format!("CREATE TABLE {condition}{} (\n  {}\n){options};\n", dialect.table(table), lines.join(",\n  "))
    }

    /// The keys that come after the rows.
    pub fn later_keys(&self) -> String {
        let places = (0..self.tables.len()).filter(|_| self.adds_keys_later());
        let stated = places.clone().flat_map(|place| self.stated_keys(place).map(move |key| (place, key)));
        let foreign = places.flat_map(|place| self.foreign_keys(place).map(move |key| (place, key)));
        let add = |(place, key): (usize, String)| {
            format!("ALTER TABLE {} ADD {key};\n", self.style.dialect.table(self.tables[place]))
        };
        stated.chain(foreign).map(add).collect()
    }

    fn stated_keys(&self, place: usize) -> impl Iterator<Item = String> {
        let (keys, dialect) = (&self.tables[place].keys, self.style.dialect);
        let primary = keys.primary.iter().map(move |key| format!("PRIMARY KEY {}", dialect.list(key)));
        primary.chain(keys.unique.iter().map(move |key| format!("UNIQUE {}", dialect.list(key))))
    }

    fn foreign_keys(&self, place: usize) -> impl Iterator<Item = String> {
        let dialect = self.style.dialect;
        self.foreign[place].iter().map(move |&(ForeignKey { columns, key, .. }, target)| {
            let target = dialect.table(self.tables[target]);
            format!("FOREIGN KEY {} REFERENCES {target} {}", dialect.list(columns), dialect.list(key))
        })
    }

    /// A column's own type, unless its keys need another.
    fn stored_type(&self, mut place: usize, mut field: &'a Field) -> String {
        let dialect = self.style.dialect;
        // Some databases join only columns of one type, and none a `u64` with a narrower one.
        let takes_over = matches!(dialect, Dialect::MySql | Dialect::DuckDb)
            || matches!(field.column_type, ColumnType::Integer { bits: 64, .. });
        let source = |place: usize, field: &Field| {
            self.foreign[place].iter().find_map(|&(key, target)| {
                let position = key.columns.iter().position(|name| *name == field.name)?;
                Some((target, self.fields[target][&*key.key[position]]))
            })
        };
        while let Some(found) = source(place, field).filter(|_| takes_over) {
            (place, field) = found;
        }
        let ty = column_type(self.tables[place], field, self.style);
        // MySQL has no key on a column of any length.
        let keys = self.tables[place].keys.stated().filter(|key| key.contains(&field.name));
        match (&*ty, keys.map(|key| (MYSQL_KEY_BYTES / 4 / key.len()).max(1)).min()) {
            ("LONGTEXT", Some(length)) => format!("VARCHAR({length})"),
            ("LONGBLOB", Some(length)) => format!("VARBINARY({})", 4 * length),
            _ => ty,
        }
    }
}
