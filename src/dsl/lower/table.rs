//! Tables. A row is a frame over the table's statements, so reading another row lowers just the columns that it needs.

use super::Lowerer;
use super::frame::{FrameId, FrameKind};
use super::site::{Key, Owner, Standing};
use crate::dsl::syntax::ast::{self, Body, Name, Statement, Symbol};
use crate::dsl::{self, Named, Role, TableRows};
use crate::error::{Diagnostic, Result, bail, halt};
use crate::graph::{Facts, Input, Scope, deeper};
use crate::value::{Type, Wire};
use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use std::rc::Rc;

/// How many tables may stand above one.
const MAX_ANCESTORS: usize = 50;
/// Stands for a table's header among the numbers of its statements.
const HEADER: usize = usize::MAX;

/// One row of a table, and the frame of its parent's row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Row {
    pub table: usize,
    pub parent: Option<FrameId>,
}

#[derive(Default)]
pub(super) struct Tables {
    pub written: IndexMap<Symbol, Rc<ast::Table>>,
    pub parents: Vec<Option<usize>>,
    /// The number of rows of a root table, and of a child table under each row that was asked.
    counts: HashMap<Row, Wire>,
    /// The frame of each row that was looked up, by its number.
    pub frames: HashMap<(Row, Wire), FrameId>,
    /// The statements that are being lowered, in any row.
    pub lowering: IndexSet<(usize, usize)>,
    /// Those that failed in one row, and so are not tried in another.
    failed: HashSet<(usize, usize)>,
    /// For the name of each column, the first table that has one such.
    pub owners: HashMap<Symbol, usize>,
    /// The `cycle` of each row of a child table.
    pub child_cycles: HashSet<Wire>,
    /// The check of each look-up in a root table, with that table.
    pub look_ups: Vec<(Wire, usize)>,
}

impl Tables {
    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    fn ancestors(&self, table: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parents[table], |&above| self.parents[above])
    }
}

impl Lowerer<'_> {
    /// Finds the tables of the top level, and checks what may stand beside them and in them.
    /// A table whose place among the others is unclear is poisoned, with those below it.
    pub(super) fn declare_tables(&mut self, items: &Body) -> Result<()> {
        let mut unclear = HashSet::default();
        for item in items.iter() {
            if let Statement::Table(table) = &item.statement {
                let first = self.tables.written.entry(table.name.symbol).or_insert_with(|| table.clone()).name;
                if first.span != table.name.span {
                    self.report(self.defined_twice("the table ", first, table.name));
                    unclear.insert(first.symbol);
                }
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
        let Tables { written, parents, owners, .. } = &mut self.tables;
        written.retain(|name, _| !unclear.contains(name));
        *parents = written.values().map(|table| written.get_index_of(&table.parent?.symbol)).collect();
        for (number, table) in written.values().enumerate().rev() {
            owners.extend(table.body.iter().flat_map(|item| item.statement.names()).map(|name| (name.symbol, number)));
        }
        Ok(())
    }

    /// Whether a statement cannot be lowered where it stands, in a table or beside one. That is reported ahead.
    pub(super) fn is_misplaced(&self, statement: &Statement, is_in_table: bool) -> bool {
        match statement {
            Statement::Binding { modifiers, .. } => is_in_table && modifiers.shared,
            Statement::Cursor(_) => !self.tables.is_empty(),
            _ => is_in_table && !statement.is_definition() && !matches!(statement, Statement::Pragma(_)),
        }
    }

    fn check_body(&mut self, table: &ast::Table) {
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

    pub(super) fn table_named(&self, name: Name) -> Result<usize> {
        self.tables.written.get_index_of(&name.symbol).ok_or_else(|| {
            if self.frames[0].poisoned.contains(&name.symbol) {
                return Diagnostic::reported();
            }
            let error = Diagnostic::new(format!("unknown table `{}`", self.text(name))).at(name.span);
            let mut known: Vec<_> = self.texts(self.tables.written.keys()).take(21).collect();
            known.iter_mut().skip(20).for_each(|last| *last = "...");
            let error =
                if known.is_empty() { error } else { error.help(format!("the tables are: {}", known.join(", "))) };
            self.suggest(error, name, self.texts(self.tables.written.keys()))
        })
    }

    pub(super) fn table_name(&self, table: usize) -> &str {
        self.text(self.tables.written[table].name)
    }

    /// Lowers each table for the row that a stream's keys name.
    pub(super) fn lower_tables(&mut self) -> Result<Vec<dsl::Table>> {
        let mut order: Vec<_> = (0..self.tables.parents.len()).collect();
        order.sort_by_cached_key(|&table| self.tables.ancestors(table).count());
        let mut frames = vec![0; order.len()];
        for &table in &order {
            let key = self.tables.ancestors(table).count();
            let input = Input { name: String::new(), ty: Type::U64, start: None, nullable: false, key };
            let (row, number) = (
                Row { table, parent: self.tables.parents[table].map(|parent| frames[parent]) },
                self.graph.add_input(input),
            );
            frames[table] = self.open_row(row, number)?;
            self.tables.frames.insert((row, number), frames[table]);
        }
        let mut tables = self.each(frames, Self::lower_table)?;
        for table in tables.iter_mut().filter(|_| !self.tables.look_ups.is_empty()) {
            let count = if let TableRows::Per { count, .. } = table.rows { Some(count) } else { None };
            let read = self.graph.reach(table.columns().map(|column| column.wire).chain(count));
            let checks = read
                .iter()
                .filter_map(|wire| self.tables.look_ups.binary_search_by_key(wire, |&(check, _)| check).ok());
            table.looks_up = checks.map(|place| self.tables.look_ups[place].1).collect();
            table.looks_up.sort_unstable();
            table.looks_up.dedup();
        }
        Ok(tables)
    }

    fn lower_table(&mut self, frame: FrameId) -> Result<dsl::Table> {
        let FrameKind::Row(row) = self.frames[frame].kind else { unreachable!("it was opened as one") };
        let (written, count) = (self.tables.written[row.table].clone(), self.row_count(row));
        self.frame = frame;
        let columns = self.declared_body(&written.body, 0..written.body.len());
        self.frame = 0;
        let count = count?;
        let rows = match self.tables.parents[row.table] {
            Some(parent) => TableRows::Per { parent, count },
            None => TableRows::Root(self.graph[count].constant().expect("it is fixed").view().bits()),
        };
        let given = ["cycle", "index"].into_iter().filter_map(|name| {
            let wire = *self.frames[frame].given.get(&self.files.names.find(name)?)?;
            Some(Named { name: name.to_owned(), wire, role: Role::Input, span: written.name.span })
        });
        let wires = given.chain(columns).collect();
        let (name, body) = (self.text(written.name).to_owned(), dsl::Body { wires, traversals: Vec::new() });
        Ok(dsl::Table { name, span: written.name.span, rows, body, looks_up: Vec::new() })
    }

    /// Makes the frame of a root table's row, or of a child, that has this number. It is never closed.
    pub(super) fn open_row(&mut self, row: Row, number: Wire) -> Result<FrameId> {
        let written = self.tables.written[row.table].clone();
        self.spend(1 + written.body.len() / 8, written.name.span)?;
        let outer = self.open_frame(FrameKind::Row(row), Some(0));
        let frame = self.frame;
        let (mut cycle, mut scope) = (number, self.graph[number].scope);
        if let Some(parent) = row.parent {
            let (above, index) = (self.cycle_of(parent), self.files.names.intern("index"));
            let b = self.build();
            cycle = b.add(b.hash(above), number);
            scope = self.graph.inner(scope, self.frames[parent].scope);
            self.frames[frame].given.insert(index, number);
            self.tables.child_cycles.insert(cycle);
        }
        self.frames[frame].given.insert(self.files.names.intern("cycle"), cycle);
        (self.frames[frame].scope, self.frames[frame].row) = (scope, Some(frame));
        self.frames[frame].standing =
            Standing { item: None, owner: Owner::Table(written.name.symbol), key: Key::Row(cycle) };
        self.declare(&written.body, 0..written.body.len());
        self.frame = outer;
        Ok(frame)
    }

    fn cycle_of(&mut self, row: FrameId) -> Wire {
        self.frames[row].given[&self.files.names.intern("cycle")]
    }

    /// How many rows a root table has, or a child table under one row.
    pub(super) fn row_count(&mut self, row: Row) -> Result<Wire> {
        if let Some(&count) = self.tables.counts.get(&row) {
            return Ok(count);
        }
        let count = self.in_column(row.table, HEADER, |this| this.header(row))?;
        self.tables.counts.insert(row, count);
        Ok(count)
    }

    fn header(&mut self, row: Row) -> Result<Wire> {
        let written = self.tables.written[row.table].clone();
        let Statement::Binding { value, .. } = &written.header.statement else { unreachable!("a header is one") };
        let cycle = row.parent.map(|parent| self.cycle_of(parent));
        let standing = Standing {
            item: Some(written.header.clone()),
            owner: Owner::Table(written.name.symbol),
            key: cycle.map_or(Key::Top, Key::Row),
        };
        let scope = row.parent.map_or(Scope::CYCLE, |parent| self.frames[parent].scope);
        let before = (
            std::mem::replace(&mut self.standing, standing),
            std::mem::replace(&mut self.graph.scope, scope),
            self.tile.take(),
        );
        let symbol = self.files.names.intern("cycle");
        let outer = self.open_elements(0, cycle.map(|cycle| (symbol, cycle)));
        self.frames[self.frame].row = row.parent;

        let what = format!("the number of rows of `{}`", self.text(written.name));
        let count = deeper(|| self.expression(value))?;
        let count = self
            .convert_for(&what, count, Type::U64, value.span)
            .map_err(|error| self.with_conversion(error, count, Type::U64, value.span))?;
        if self.graph[count].facts.contains(Facts::NONDETERMINISTIC) {
            bail!(value.span => "{what} is not deterministic; bind it with `const` at the top level first");
        }
        let count = if row.parent.is_some() {
            let b = self.build();
            if b.is_nullable(count) { b.or_else(count, b.constant(0u64)) } else { count }
        } else {
            match self.starting_value(count, value.span)? {
                none if none.view().is_none() => bail!(value.span => "{what} is None"),
                rows => self.build().constant(rows),
            }
        };
        self.close_frame(outer);
        (self.standing, self.graph.scope, self.tile) = before;
        Ok(count)
    }

    /// Lowers a table's statement or header for some row, and recovers from its failure.
    pub(super) fn in_column<T>(
        &mut self,
        table: usize,
        number: usize,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.tables.failed.contains(&(table, number)) {
            return Err(Diagnostic::reported());
        }
        let lowered = self.recover(|this| {
            this.enter_column(table, number)?;
            lower(this).inspect(|_| _ = this.tables.lowering.pop())
        });
        lowered.inspect_err(|_| _ = self.tables.failed.insert((table, number)))
    }

    /// Notes that a table's statement is being lowered, unless it is so already for another row.
    pub(super) fn enter_column(&mut self, table: usize, number: usize) -> Result<()> {
        let (first, is_new) = self.tables.lowering.insert_full((table, number));
        if is_new {
            return Ok(());
        }
        let item = |(table, number): (usize, usize)| {
            let written = &self.tables.written[table];
            written.body.get(number).unwrap_or(&written.header)
        };
        let name = |&(table, number): &(usize, usize)| match number {
            HEADER => format!("`rows({})`", self.table_name(table)),
            _ => format!("`{}.{}`", self.table_name(table), self.text(item((table, number)).statement.names()[0])),
        };
        let others: Vec<_> = self.tables.lowering.iter().skip(first + 1).take(8).map(name).collect();
        let through = if others.is_empty() { String::new() } else { format!(", through {}", others.join(", ")) };
        let error = Diagnostic::new(format!("{} depends on itself{through}", name(&(table, number))));
        Err(error
            .at(item((table, number)).statement.span())
            .help("every row is computed anew, so none can build on another's value of the same column"))
    }
}
