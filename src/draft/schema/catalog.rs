//! The tables and types that the statements so far have made.

use super::condition::{Condition, ConditionReader, Relation, Test, call, constant};
use super::kind::{Kind, kind_of};
use super::model::{Check, Column, Key, QualifiedName, Reference, Schema, Table};
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::run::Dialect;
use foldhash::{HashMap, HashSet};
use sqlparser::ast::{self, ArrayElemTypeDef, ColumnOption, DataType, Expr, ForValues, Ident, TableConstraint};
use std::cmp::Ordering::{Equal, Greater, Less};

pub(super) struct Catalog {
    pub schema: Schema,
    /// The tables by their folded names, and by those that they had.
    pub(super) names: HashMap<QualifiedName, usize>,
    pub(super) former_names: HashMap<QualifiedName, usize>,
    pub(super) enums: HashMap<QualifiedName, Vec<String>>,
    /// Each domain as a table of the one column `value`.
    pub(super) domains: HashMap<QualifiedName, Table>,
    pub filled_by_triggers: HashSet<QualifiedName>,
    pub(super) virtual_tables: HashSet<String>,
    /// The tables that the files put rows into.
    pub(super) seeded: indexmap::IndexMap<usize, Span>,
    search_path: Option<String>,
}

impl Catalog {
    pub fn new(dialect: Dialect) -> Catalog {
        let schema = Schema { dialect, tables: Vec::new(), notes: Vec::new(), warnings: Vec::new() };
        let (names, former_names, enums, domains, filled_by_triggers, virtual_tables, seeded) = Default::default();
        Catalog {
            schema,
            names,
            former_names,
            enums,
            domains,
            filled_by_triggers,
            virtual_tables,
            seeded,
            search_path: None,
        }
    }

    /// A name as the database keeps it.
    pub(super) fn spelt(&self, name: &Ident) -> String {
        let is_folded = name.quote_style.is_none() && self.schema.dialect == Dialect::Postgres;
        if is_folded { name.value.to_ascii_lowercase() } else { name.value.clone() }
    }

    pub fn qualified(&self, name: &ast::ObjectName) -> QualifiedName {
        let mut parts = name.0.iter().rev().filter_map(|part| part.as_ident()).map(|part| self.spelt(part));
        let (name, schema) = (parts.next().unwrap_or_default(), parts.next().or(self.search_path.clone()));
        QualifiedName { schema: schema.filter(|schema| !matches!(&**schema, "public" | "main")), name }
    }

    pub fn set_search_path(&mut self, first: String) {
        self.search_path = Some(first).filter(|first| !matches!(&**first, "" | "$user" | "default"));
    }

    /// What a table is found by. Only PostgreSQL tells letter cases apart.
    pub(super) fn folded(&self, name: &QualifiedName) -> QualifiedName {
        let is_exact = self.schema.dialect == Dialect::Postgres;
        QualifiedName { name: if is_exact { name.name.clone() } else { name.name.to_lowercase() }, ..name.clone() }
    }

    pub(super) fn find(&self, name: &QualifiedName) -> Option<usize> {
        let name = self.folded(name);
        self.names.get(&name).or_else(|| self.names.get(&QualifiedName { schema: None, ..name })).copied()
    }

    pub(super) fn table_named(&self, name: &ast::ObjectName) -> Result<usize> {
        self.find(&self.qualified(name)).ok_or_else(|| Diagnostic::new(format!("there is no table `{name}`")))
    }

    pub fn note_rows(&mut self, table: &QualifiedName, span: Span) {
        self.find(table).map(|table| self.seeded.entry(table).or_insert(span));
    }

    pub fn leave_out_virtual(&mut self, name: QualifiedName, span: Span) {
        let message = format!("`{name}` is left out, since its rows are not kept by the database itself");
        self.schema.notes.push(format!("{message}."));
        self.schema.warnings.push(Diagnostic::new(message).at(span));
        self.virtual_tables.insert(name.name);
    }

    pub fn create_table(&mut self, written: &ast::CreateTable, span: Span) -> Result<()> {
        let name = self.qualified(&written.name);
        if written.if_not_exists && self.names.contains_key(&self.folded(&name)) {
            return Ok(());
        } else if written.columns.is_empty() && written.query.is_some() {
            self.schema.notes.push(format!("`{name}` is left out, since a query makes it."));
            self.schema
                .warnings
                .push(Diagnostic::new(format!("`{name}` is left out, since a query makes it")).at(span));
            return Ok(());
        }
        let mut table = Table { name, span, ..Table::default() };
        let like = written
            .like
            .iter()
            .map(|(ast::CreateTableLikeKind::Parenthesized(like) | ast::CreateTableLikeKind::Plain(like))| &like.name);
        for source in written.inherits.iter().flatten().chain(&written.partition_of).chain(like) {
            let source =
                self.table_named(source).map_err(|error| error.at(span).help("name the file that makes it first"))?;
            inherit(&mut table, &self.schema.tables[source], written.like.is_some());
        }
        let mut constraints = Vec::new();
        for column in &written.columns {
            let options = column.options.iter().map(|option| (option.name.as_ref(), &option.option));
            constraints.push((self.add_column(&mut table, &column.name, &column.data_type), options));
        }
        // A column's constraints may name later ones.
        let outcome = (constraints
            .into_iter()
            .try_for_each(|(column, options)| self.set_options(&mut table, column, options, span)))
        .and_then(|()| {
            written.constraints.iter().try_for_each(|constraint| self.constrain(&mut table, constraint, span))
        });
        outcome.map_err(|error| error.at(span).within("this table cannot be read"))?;
        let partition_key = written.partition_by.as_deref().and_then(call).filter(|(method, _)| method != "hash");
        table.partition_column =
            partition_key.and_then(|(_, keys)| ConditionReader(&|name| table.column(name)).column(keys.first()?));
        let number = self.schema.tables.len();
        if let Some(replaced) = self.names.insert(self.folded(&table.name), number) {
            self.schema.tables[replaced].is_left_out = true;
        }
        self.schema.tables.push(table);
        if let Some((parent, values)) = written.partition_of.as_ref().zip(written.for_values.as_ref()) {
            self.attach(self.table_named(parent)?, number, values);
        }
        Ok(())
    }

    pub(super) fn attach(&mut self, parent: usize, partition: usize, values: &ForValues) {
        let column = self.schema.tables[parent].partition_column;
        let test =
            |orders: &[_], value| Some(Condition::Test(column?, Test::Value(Relation::of(orders), constant(value)?)));
        let bound = |orders: &[_], bounds: &'_ [ast::PartitionBoundValue]| match bounds.first() {
            Some(ast::PartitionBoundValue::Expr(value)) => {
                Some(Condition::Test(column?, Test::Value(Relation::of(orders), constant(value)?)))
            }
            _ => None,
        };
        let condition = match values {
            ForValues::In(values) => Condition::Any(values.iter().filter_map(|value| test(&[Equal], value)).collect()),
            ForValues::From { from, to } => {
                Condition::All([bound(&[Greater, Equal], from), bound(&[Less], to)].into_iter().flatten().collect())
            }
            ForValues::With { .. } | ForValues::Default => Condition::All(Vec::new()),
        };
        self.schema.tables[partition].partition_of = Some((parent, condition));
    }

    /// Adds a column, in place of an inherited one of its name, and gives its number.
    pub(super) fn add_column(&self, table: &mut Table, name: &Ident, ty: &DataType) -> usize {
        let name = self.spelt(name);
        let number =
            table.columns.iter().position(|own| own.name == name && !own.is_dropped).unwrap_or(table.columns.len());
        if number == table.columns.len() {
            let (former_names, limits, enumeration, sources) = Default::default();
            let [nullable, has_default, is_serial, is_dropped, is_left_out] = [true, false, false, false, false];
            let kind = Kind::Bool;
            table.columns.push(Column {
                name,
                former_names,
                kind,
                limits,
                enumeration,
                nullable,
                has_default,
                is_serial,
                sources,
                is_dropped,
                is_left_out,
            });
        }
        self.set_type(table, number, ty);
        number
    }

    pub(super) fn set_type(&self, table: &mut Table, number: usize, ty: &DataType) {
        let name = if let DataType::Custom(name, _) = ty { Some(self.qualified(name)) } else { None };
        let names = name.into_iter().flat_map(|name| [name.clone(), QualifiedName { schema: None, ..name }]);
        let column = &mut table.columns[number];
        column.enumeration = names.clone().find(|name| self.enums.contains_key(name));
        if let DataType::Array(ArrayElemTypeDef::SquareBracket(item, _) | ArrayElemTypeDef::Qualified(item, _)) = ty {
            let checks = table.checks.len();
            self.set_type(table, number, item);
            table.checks.truncate(checks);
            let column = &mut table.columns[number];
            if !matches!(column.kind, Kind::Array(_) | Kind::Unknown(_)) {
                column.kind = Kind::Array(column.kind.clone().into());
            }
        } else if let DataType::Collate(ty, _) = ty {
            self.set_type(table, number, ty);
        } else if column.enumeration.is_some() {
            (column.kind, column.limits) = (Kind::Text(None, false), Default::default());
        } else if let Some(domain) = names.filter_map(|name| self.domains.get(&name)).next() {
            let value = domain.columns[0].clone();
            *column = Column { name: column.name.clone(), nullable: column.nullable && value.nullable, ..value };
            let own = |check: &Check| Check {
                condition: check.condition.moved(&|_| Some(number)),
                columns: vec![number],
                ..check.clone()
            };
            table.checks.extend(domain.checks.iter().map(own));
        } else {
            let is_serial;
            (column.kind, column.limits, is_serial) = kind_of(ty, self.schema.dialect);
            column.is_serial |= is_serial;
            column.nullable &= !is_serial;
        }
    }

    pub(super) fn set_options<'o>(
        &self,
        table: &mut Table,
        number: usize,
        options: impl Iterator<Item = (Option<&'o Ident>, &'o ColumnOption)>,
        span: Span,
    ) -> Result<()> {
        for (name, option) in options {
            let column = &mut table.columns[number];
            match option {
                ColumnOption::NotNull => column.nullable = false,
                ColumnOption::Default(value) => set_default(column, value),
                ColumnOption::PrimaryKey(_) => self.add_key(table, name, vec![number], true),
                ColumnOption::Unique(_) => self.add_key(table, name, vec![number], false),
                ColumnOption::ForeignKey(key) => self.add_reference(table, name, vec![number], key, span),
                ColumnOption::Check(check) => self.add_check(table, name, &check.expr, span),
                ColumnOption::Generated { generation_expr: Some(value), .. } => {
                    table.columns[number].sources = Some(columns_in(table, value))
                }
                ColumnOption::Generated { .. } | ColumnOption::Identity(_) => {
                    (column.is_serial, column.nullable) = (true, false)
                }
                ColumnOption::DialectSpecific(_) => column.is_serial |= option.to_string().contains("INCREMENT"),
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn constrain(&self, table: &mut Table, constraint: &TableConstraint, span: Span) -> Result<()> {
        match constraint {
            TableConstraint::PrimaryKey(key) => self.add_index(table, key.name.as_ref(), &key.columns, true)?,
            TableConstraint::Unique(key) => {
                self.add_index(table, key.name.as_ref().or(key.index_name.as_ref()), &key.columns, false)?
            }
            TableConstraint::ForeignKey(key) => {
                let columns = key.columns.iter().map(|name| column_named(table, name)).collect::<Result<_>>()?;
                self.add_reference(table, key.name.as_ref(), columns, key, span);
            }
            TableConstraint::Check(check) => self.add_check(table, check.name.as_ref(), &check.expr, span),
            TableConstraint::PrimaryKeyUsingIndex(key) => {
                let name = Some(self.spelt(&key.index_name));
                table.keys.iter_mut().filter(|key| key.name == name).for_each(|key| key.is_primary = true);
            }
            // Rows that differ in the columns which are compared by `=` cannot conflict.
            TableConstraint::Exclude(exclusion) => {
                let equal = exclusion.elements.iter().filter(|element| element.to_string().ends_with(" WITH ="));
                match Vec::from_iter(equal.flat_map(|element| columns_in(table, element))) {
                    columns if columns.is_empty() => {
                        let (text, columns) = (exclusion.to_string(), columns_in(table, exclusion));
                        table.checks.push(Check { name: None, span, text, condition: Condition::Unknown, columns });
                    }
                    columns => self.add_key(table, exclusion.name.as_ref(), columns, false),
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Adds a unique index. One of expressions is taken to be unique if the columns in those are.
    pub(super) fn add_index(
        &self,
        table: &mut Table,
        name: Option<&Ident>,
        parts: &[ast::IndexColumn],
        is_primary: bool,
    ) -> Result<()> {
        let mut columns = indexmap::IndexSet::new();
        for part in parts {
            let own = columns_in(table, &part.column.expr);
            // MySQL's `name(10)` takes only so many characters.
            let prefix = call(&part.column.expr).and_then(|(name, arguments)| {
                table.column(&name).zip(constant(arguments.first()?)?.parse::<u32>().ok())
            });
            if let Some((column, length)) = prefix {
                let most = &mut table.columns[column].limits.lengths.1;
                *most = length.min(*most);
            }
            match &part.column.expr {
                Expr::Identifier(name) => columns.extend([column_named(table, name)?]),
                _ => columns.extend(own),
            }
        }
        self.add_key(table, name, columns.into_iter().collect(), is_primary);
        Ok(())
    }

    fn add_key(&self, table: &mut Table, name: Option<&Ident>, columns: Vec<usize>, is_primary: bool) {
        columns.iter().filter(|_| is_primary).for_each(|&column| table.columns[column].nullable = false);
        let name = self.constraint_name(
            table,
            name,
            if is_primary { &[] } else { &columns },
            if is_primary { "pkey" } else { "key" },
        );
        table.keys.push(Key { name, columns, is_primary });
    }

    fn add_reference(
        &self,
        table: &mut Table,
        name: Option<&Ident>,
        columns: Vec<usize>,
        key: &ast::ForeignKeyConstraint,
        span: Span,
    ) {
        let written =
            (self.qualified(&key.foreign_table), key.referred_columns.iter().map(|name| self.spelt(name)).collect());
        let cascades = key.on_delete == Some(ast::ReferentialAction::Cascade);
        let name = self.constraint_name(table, name, &columns, "fkey");
        table.references.push(Reference { name, span, columns, written, target: 0, referred: Vec::new(), cascades });
    }

    fn add_check(&self, table: &mut Table, name: Option<&Ident>, expr: &Expr, span: Span) {
        let (condition, columns) =
            (ConditionReader(&|name| table.column(name)).read(expr, false), columns_in(table, expr));
        let name = self.constraint_name(table, name, if columns.len() == 1 { &columns } else { &[] }, "check");
        table.checks.push(Check { name, span, text: format!("CHECK ({expr})"), condition, columns });
    }

    /// The name that a constraint is given, or else the one that PostgreSQL gives it, by which a migration may drop it.
    fn constraint_name(&self, table: &Table, given: Option<&Ident>, columns: &[usize], suffix: &str) -> Option<String> {
        let columns: String = columns.iter().map(|&column| format!("{}_", table.columns[column].name)).collect();
        Some(given.map_or_else(|| format!("{}_{columns}{suffix}", table.name.name), |name| self.spelt(name)))
    }
}

pub(super) fn column_named(table: &Table, name: &Ident) -> Result<usize> {
    match table.column(&name.value) {
        Some(number) => Ok(number),
        None => bail!("`{}` has no column `{}`", table.name, name.value),
    }
}

pub(super) fn set_default(column: &mut Column, value: &Expr) {
    column.has_default = !value.to_string().to_ascii_lowercase().starts_with("null");
    column.is_serial |= call(value).is_some_and(|(name, _)| name == "nextval");
}

/// The columns that a piece of SQL names.
fn columns_in(table: &Table, sql: &impl std::fmt::Display) -> Vec<usize> {
    use sqlparser::tokenizer::{Token, Tokenizer};
    let tokens =
        Tokenizer::new(&sqlparser::dialect::GenericDialect {}, &sql.to_string()).tokenize().unwrap_or_default();
    let named =
        tokens.iter().filter_map(|token| if let Token::Word(word) = token { table.column(&word.value) } else { None });
    named.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

/// Copies the columns and checks of another table, and with `keys` those too.
fn inherit(table: &mut Table, source: &Table, keys: bool) {
    for column in source.columns.iter().filter(|column| !column.is_dropped) {
        if table.column(&column.name).is_none() {
            table.columns.push(column.clone());
        }
    }
    let places: Vec<_> = source.columns.iter().map(|column| table.column(&column.name)).collect();
    let each = |columns: &[usize]| columns.iter().filter_map(|&column| places[column]).collect();
    let check = |check: &Check| Check {
        condition: check.condition.moved(&|column| places[column]),
        columns: each(&check.columns),
        ..check.clone()
    };
    table.checks.extend(source.checks.iter().map(check));
    table
        .keys
        .extend(source.keys.iter().filter(|_| keys).map(|key| Key { columns: each(&key.columns), ..key.clone() }));
    table.columns.iter_mut().for_each(|column| {
        column.sources = column.sources.as_deref().map(|own| own.iter().filter_map(|&at| *places.get(at)?).collect())
    });
}
