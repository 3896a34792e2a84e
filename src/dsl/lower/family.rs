//! Declaring tables and their parents, and checking which statements may stand in and beside them.

use super::Lowerer;
use super::table::Tables;
use crate::diagnostics::{Diagnostic, Result, halt};
use crate::dsl::syntax::ast::{self, Body, Name, Statement};
use foldhash::{HashMap, HashSet};

const MAX_ANCESTORS: usize = 50;

impl Lowerer<'_> {
    /// Declares the top level's tables. One that is defined twice or has no valid parent is poisoned, with its
    /// descendants.
    pub(super) fn declare_tables(&mut self, items: &Body) -> Result<()> {
        let (mut unclear, mut names) = (HashSet::default(), HashMap::default());
        for item in items.iter() {
            if let Statement::Table(table) = &item.statement {
                let first = self.tables.written.entry(table.name.symbol).or_insert_with(|| table.clone()).name;
                if first.span != table.name.span {
                    self.report(self.defined_twice("the table ", first, table.name));
                    unclear.insert(first.symbol);
                } else if let Some(other) = names.insert(self.bare_table_name(table), first.span) {
                    let error =
                        Diagnostic::new("without their backticks, two tables have the same name").at(first.span);
                    self.report(error.note("the other is", other).help("give one of them another name"));
                }
                self.tables.schemas.extend(table.parts.0.map(|schema| schema.symbol));
            }
        }
        for item in items.iter() {
            let (message, help) = match &item.statement {
                _ if self.tables.is_empty() => break,
                Statement::Input { .. } => (
                    "a program with tables has no inputs",
                    "each table has its own `cycle`; for a parameter, use `extern`",
                ),
                Statement::Traversal { .. } => (
                    "a program has tables or traversals, not both",
                    "for rows within rows, write `table NAME per PARENT rows …`",
                ),
                Statement::Cursor(_) => ("a program with tables has no cursors", "each table has its own `cycle`"),
                _ => continue,
            };
            self.report(Diagnostic::new(message).at(item.statement.span()).help(help));
        }
        let written: Vec<_> = self.tables.written.values().cloned().collect();
        for table in &written {
            let parent = table.parent.map(|parent| self.table_named(parent)).transpose().unwrap_or_else(|mistake| {
                self.report(mistake);
                unclear.insert(table.name.symbol);
                None
            });
            self.tables.parents.push(parent);
            self.check_body(table);
        }
        for (number, table) in written.iter().enumerate() {
            let is_unclear = |above: usize| unclear.contains(&written[above].name.symbol);
            let ancestors: Vec<_> = self.tables.ancestors(number).take(MAX_ANCESTORS + 1).collect();
            if ancestors.contains(&number) && !ancestors.into_iter().any(is_unclear) {
                let error = Diagnostic::new(format!("the table `{}` is its own ancestor", self.text(table.name)));
                self.report(error.at(table.name.span));
                unclear.insert(table.name.symbol);
            }
        }
        for (number, table) in written.iter().enumerate() {
            let mut lineage = [number].into_iter().chain(self.tables.ancestors(number)).take(MAX_ANCESTORS + 2);
            if lineage.any(|above| unclear.contains(&written[above].name.symbol)) {
                self.frames[0].poisoned.insert(table.name.symbol);
                unclear.insert(table.name.symbol);
            } else if self.tables.ancestors(number).nth(MAX_ANCESTORS).is_some() {
                halt!(table.name.span => "tables are nested more than {MAX_ANCESTORS} deep");
            }
        }
        let Tables { written, parents, owners, has_order, .. } = &mut self.tables;
        *has_order = written.values().any(|table| table.order.is_some());
        written.retain(|name, _| !unclear.contains(name));
        *parents = written.values().map(|table| written.get_index_of(&table.parent?.symbol)).collect();
        for (number, table) in written.values().enumerate().rev() {
            owners.extend(table.body.iter().flat_map(|item| item.statement.names()).map(|name| (name.symbol, number)));
        }
        Ok(())
    }

    pub(super) fn bare_table_name(&self, table: &ast::TableDecl) -> String {
        let (schema, own) = table.parts;
        schema.into_iter().chain([own]).map(|part| self.bare(part)).collect::<Vec<_>>().join(".")
    }

    /// Whether a statement is not allowed in, or beside, a table. `declare_tables` reports those.
    pub(super) fn is_misplaced(&self, statement: &Statement, is_in_table: bool) -> bool {
        match statement {
            Statement::Binding { modifiers, .. } => is_in_table && modifiers.shared,
            Statement::Cursor(_) => !self.tables.is_empty(),
            _ => is_in_table && !statement.is_definition() && !matches!(statement, Statement::Pragma(_)),
        }
    }

    fn check_body(&mut self, table: &ast::TableDecl) {
        for item in table.body.iter() {
            if self.is_misplaced(&item.statement, true) {
                let error = Diagnostic::new("a table holds only bindings and tiles").at(item.statement.span());
                self.report(error.help("externs, `shared` bindings, modules and tables stand at the top level"));
                if let Statement::Module(module) = &item.statement {
                    self.modules.entry(module.name.symbol).or_default();
                }
            }
            let is_given =
                |name: &&Name| self.text(**name) == "cycle" || self.text(**name) == "index" && table.parent.is_some();
            if let Some(&name) = item.statement.names().iter().find(is_given) {
                let message = format!("`{}` is given by the table, so its body cannot define it", self.text(name));
                self.report(Diagnostic::new(message).at(name.span));
            }
        }
    }
}
