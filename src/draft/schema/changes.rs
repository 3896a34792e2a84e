//! The statements other than `CREATE TABLE` that shape a table.

use super::catalog::{Catalog, column_named, set_default};
use super::model::{QualifiedName, Table};
use crate::diagnostics::{Result, Span};
use sqlparser::ast::{
    self, AlterColumnOperation, AlterTableOperation, AlterTypeOperation, Ident, ObjectType, Statement,
};

impl Catalog {
    pub fn change(&mut self, statement: &Statement, span: Span) -> Result<()> {
        match statement {
            // Views and sequences are altered as tables too.
            Statement::AlterTable(change) if let Ok(number) = self.table_named(&change.name) => {
                change.operations.iter().try_for_each(|operation| self.alter(number, operation, span))?
            }
            Statement::CreateIndex(index) if let Ok(number) = self.table_named(&index.table_name) => {
                let name = index.name.as_ref().and_then(|name| name.0.last()?.as_ident());
                self.with_table(number, |this, table| this.add_index(table, name, &index.columns, false))?;
            }
            Statement::CreateType {
                name,
                representation: Some(ast::UserDefinedTypeRepresentation::Enum { labels }),
            } => {
                self.enums.insert(self.qualified(name), labels.iter().map(|label| label.value.clone()).collect());
            }
            Statement::AlterType(change) => self.alter_enum(self.qualified(&change.name), &change.operation),
            Statement::CreateDomain(domain) => {
                let mut table = Table::default();
                self.add_column(&mut table, &Ident::new("value"), &domain.data_type);
                table.columns[0].has_default |= domain.default.is_some();
                domain.constraints.iter().try_for_each(|constraint| self.constrain(&mut table, constraint, span))?;
                self.domains.insert(self.qualified(&domain.name), table);
            }
            Statement::Drop { object_type: ObjectType::Table, names, .. } => {
                for number in Vec::from_iter(names.iter().filter_map(|name| self.table_named(name).ok())) {
                    self.schema.tables[number].is_left_out = true;
                    self.names.remove(&self.folded(&self.schema.tables[number].name));
                }
            }
            Statement::Drop { object_type: ObjectType::Index, names, table: of, .. } => {
                let names: Vec<_> = names.iter().map(|name| Some(self.qualified(name).name)).collect();
                let only = of.as_ref().and_then(|name| self.table_named(name).ok());
                let tables = self
                    .schema
                    .tables
                    .iter_mut()
                    .enumerate()
                    .filter(|&(number, _)| only.is_none_or(|only| only == number));
                tables.for_each(|(_, table)| table.keys.retain(|key| !names.contains(&key.name)));
            }
            Statement::RenameTable(renamings) => {
                for renaming in renamings {
                    self.rename(self.table_named(&renaming.old_name)?, &renaming.new_name);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn with_table(&mut self, number: usize, change: impl FnOnce(&Catalog, &mut Table) -> Result<()>) -> Result<()> {
        let mut table = std::mem::take(&mut self.schema.tables[number]);
        let outcome = change(self, &mut table);
        self.schema.tables[number] = table;
        outcome
    }

    fn rename(&mut self, number: usize, name: &ast::ObjectName) {
        let old = self.schema.tables[number].name.clone();
        let new = QualifiedName { schema: old.schema.clone(), name: self.qualified(name).name };
        self.names.remove(&self.folded(&old));
        self.former_names.insert(self.folded(&old), number);
        self.names.insert(self.folded(&new), number);
        self.schema.tables[number].name = new;
    }

    fn alter_enum(&mut self, name: QualifiedName, operation: &AlterTypeOperation) {
        let Some(labels) = self.enums.get_mut(&name) else { return };
        match operation {
            AlterTypeOperation::AddValue(added) if !labels.contains(&added.value.value) => {
                labels.push(added.value.value.clone())
            }
            AlterTypeOperation::AddValue(_) => {}
            AlterTypeOperation::RenameValue(change) => labels
                .iter_mut()
                .filter(|label| **label == change.from.value)
                .for_each(|label| label.clone_from(&change.to.value)),
            AlterTypeOperation::Rename(change) => {
                let labels = std::mem::take(labels);
                let new = QualifiedName { name: self.spelt(&change.new_name), ..name.clone() };
                let columns = self.schema.tables.iter_mut().flat_map(|table| &mut table.columns);
                columns
                    .filter(|column| column.enumeration.as_ref() == Some(&name))
                    .for_each(|column| column.enumeration = Some(new.clone()));
                self.enums.insert(new, labels);
            }
        }
    }

    fn alter(&mut self, number: usize, operation: &AlterTableOperation, span: Span) -> Result<()> {
        match operation {
            AlterTableOperation::RenameTable {
                table_name: ast::RenameTableNameKind::As(name) | ast::RenameTableNameKind::To(name),
            } => self.rename(number, name),
            AlterTableOperation::AttachPartitionOf { partition, for_values } => {
                self.attach(number, self.table_named(partition)?, for_values)
            }
            AlterTableOperation::DetachPartitionOf { partition, .. } => {
                let partition = self.table_named(partition)?;
                self.schema.tables[partition].partition_of = None;
            }
            _ => self.with_table(number, |this, table| this.alter_within(table, operation, span))?,
        }
        Ok(())
    }

    fn alter_within(&self, table: &mut Table, operation: &AlterTableOperation, span: Span) -> Result<()> {
        use AlterTableOperation::*;
        let rename = |table: &mut Table, column: usize, name: &Ident| {
            let old = std::mem::replace(&mut table.columns[column].name, self.spelt(name));
            table.columns[column].former_names.push(old);
        };
        match operation {
            AddConstraint { constraint, .. } => self.constrain(table, constraint, span)?,
            AddColumn { column_def: column, .. } => {
                let number = self.add_column(table, &column.name, &column.data_type);
                self.set_options(
                    table,
                    number,
                    column.options.iter().map(|own| (own.name.as_ref(), &own.option)),
                    span,
                )?;
            }
            DropColumn { column_names, .. } => {
                for column in Vec::from_iter(column_names.iter().filter_map(|name| table.column(&name.value))) {
                    table.columns[column].is_dropped = true;
                    table.keys.retain(|key| !key.columns.contains(&column));
                    table.references.retain(|reference| !reference.columns.contains(&column));
                    table.checks.retain(|check| !check.columns.contains(&column));
                }
            }
            DropConstraint { name, .. } | DropForeignKey { name, .. } | DropIndex { name } => {
                let name = Some(self.spelt(name));
                table.keys.retain(|key| key.name != name || matches!(operation, DropForeignKey { .. }));
                table.references.retain(|reference| reference.name != name || matches!(operation, DropIndex { .. }));
                table.checks.retain(|check| check.name != name);
            }
            DropPrimaryKey { .. } => table.keys.retain(|key| !key.is_primary),
            RenameColumn { old_column_name, new_column_name } => {
                rename(table, column_named(table, old_column_name)?, new_column_name)
            }
            ChangeColumn { old_name: name, data_type, options, .. }
            | ModifyColumn { col_name: name, data_type, options, .. } => {
                let number = column_named(table, name)?;
                if let ChangeColumn { new_name, .. } = operation {
                    rename(table, number, new_name);
                }
                (table.columns[number].nullable, table.columns[number].has_default) = (true, false);
                self.set_type(table, number, data_type);
                self.set_options(table, number, options.iter().map(|option| (None, option)), span)?;
            }
            AlterColumn { column_name, op } => {
                let number = column_named(table, column_name)?;
                let column = &mut table.columns[number];
                match op {
                    AlterColumnOperation::SetNotNull => column.nullable = false,
                    AlterColumnOperation::DropNotNull => column.nullable = true,
                    AlterColumnOperation::SetDefault { value } => set_default(column, value),
                    AlterColumnOperation::DropDefault => column.has_default = false,
                    AlterColumnOperation::AddGenerated { .. } => column.is_serial = true,
                    AlterColumnOperation::SetDataType { data_type, .. } => self.set_type(table, number, data_type),
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(())
    }
}
