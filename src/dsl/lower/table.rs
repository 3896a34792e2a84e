//! Tables. A row is a frame over the table's statements, so reading another row lowers just the columns that it needs.

use super::Lowerer;
use super::carried::Shape;
use super::formula::Formula;
use super::frame::{FrameId, FrameKind};
use super::numbering::RootCounts;
use super::origin::Marks;
use super::site::{Key, Location, Owner};
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::compiled::{CompiledBody, CompiledTable};
use crate::dsl::syntax::ast::{self, Name, Statement, Symbol};
use crate::dsl::{Role, TableRows};
use crate::ir::{Domain, Effects, Loop, Scope, Wire, deeper};
use crate::value::Type;
use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use std::rc::Rc;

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
    pub written: IndexMap<Symbol, Rc<ast::TableDecl>>,
    pub parents: Vec<Option<usize>>,
    pub schemas: HashSet<Symbol>,
    pub references: super::keys::References,
    pub cache: RowCache,
    /// For each column name, the first table that has it.
    pub owners: HashMap<Symbol, usize>,
    /// The frame of each row by its `cycle`, and its number among the rows of its table or its parent.
    pub cycles: HashMap<Wire, FrameId>,
    pub numbers: HashMap<FrameId, Wire>,
    /// The check of each look-up in a root table, with that table.
    pub look_ups: Vec<(Wire, usize)>,
    /// The shapes of carried columns, by table and column.
    pub shapes: HashMap<(usize, Symbol), Result<Option<Shape>>>,
    /// Each `prev` without a first value, with its row and its column.
    pub unstarted: HashMap<Wire, (FrameId, Symbol, Span)>,
    /// For each table that calls `row_number()`.
    pub root_counts: HashMap<usize, Option<RootCounts>>,
    /// The totals that all rows share, by their rows and by where they are written.
    pub shared: HashMap<(Row, u32), Wire>,
    /// Whether any table has an `order by`. Only then are formulas noted.
    pub has_order: bool,
    pub formulas: HashMap<Wire, Formula>,
}

/// What was lowered of the tables' rows so far.
#[derive(Default)]
pub(super) struct RowCache {
    /// For a root table, or a child table under one row: what its header gives, and how many rows `until` leaves.
    limits: HashMap<Row, Wire>,
    counts: HashMap<Row, Wire>,
    /// The frame of each row that was looked up, by its number.
    pub frames: HashMap<(Row, Wire), FrameId>,
    /// For each table, the frame in which its statements were declared.
    first_rows: HashMap<usize, FrameId>,
    /// The statements that are being lowered, in any row.
    pub lowering: IndexSet<(usize, usize)>,
    /// The statements that failed in one row, which are not tried again in another.
    failed: HashSet<(usize, usize)>,
}

impl Tables {
    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    pub fn ancestors(&self, table: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parents[table], |&above| self.parents[above])
    }
}

impl Lowerer<'_> {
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

    /// Lowers each table as a walk, which for a child stands within its parent's row.
    pub(super) fn lower_tables(&mut self) -> Result<Vec<CompiledTable>> {
        let mut order: Vec<_> = (0..self.tables.parents.len()).collect();
        order.sort_by_cached_key(|&table| self.tables.ancestors(table).count());
        let mut frames = vec![0; order.len()];
        for &table in &order {
            let parent = self.tables.parents[table].map(|parent| frames[parent]);
            let number = self.graph.add_rows(parent.map_or(Scope::CYCLE, |parent| self.frames[parent].scope));
            let row = Row { table, parent };
            frames[table] = self.open_walk(row, number)?;
            self.tables.cache.frames.insert((row, number), frames[table]);
        }
        let tables = self.each(frames.clone(), Self::lower_table);
        // A child may have its parent carry more.
        order.reverse();
        let carried =
            self.each(&order, |this, &table| this.close_walk(frames[table], this.tables.written[table].name.span));
        let mut tables = tables?;
        order.iter().zip(carried?).for_each(|(&table, carried)| tables[table].walk.carried = carried);
        for table in tables.iter_mut().filter(|_| !self.tables.look_ups.is_empty()) {
            let of_walk = table.walk.reads_before().chain(table.walk.reads_after());
            let read = self.graph.reach(table.columns().map(|column| column.wire).chain(of_walk));
            let checks = read
                .iter()
                .filter_map(|wire| self.tables.look_ups.binary_search_by_key(wire, |&(check, _)| check).ok());
            table.looks_up = checks.map(|place| self.tables.look_ups[place].1).collect();
            table.looks_up.sort_unstable();
            table.looks_up.dedup();
        }
        Ok(tables)
    }

    fn lower_table(&mut self, frame: FrameId) -> Result<CompiledTable> {
        let row = self.row_at(frame);
        let written = self.tables.written[row.table].clone();
        let count = self.row_count(row);
        self.frame = frame;
        let columns = self.declared_body(&written.body, 0..written.body.len());
        self.frame = 0;
        let order = written.order.map(|name| self.recover(|this| this.row_order(frame, name))).transpose();
        let (count, order) = (count?, order?);
        let mut walk = Loop::new(self.tables.numbers[&frame], Domain::Count(count));
        let rows = match self.tables.parents[row.table] {
            Some(parent) => {
                (walk.domain, walk.until) = (Domain::Count(self.most_rows(row)?), self.until(frame)?);
                TableRows::Per { parent, count }
            }
            None => TableRows::Root(self.graph[count].constant().expect("it is fixed").view().bits()),
        };
        let given = ["cycle", "index"].into_iter().filter_map(|name| {
            let wire = *self.frames[frame].given.get(&self.files.names.find(name)?)?;
            Some(self.named(name.to_owned(), wire, Role::Input, written.name.span))
        });
        let wires = given.chain(columns).collect();
        let assertions = std::mem::take(&mut self.frames[frame].assertions);
        let (name, span) = (self.bare_table_name(&written), written.name.span);
        let schema = written.parts.0.map(|schema| self.bare(schema).into_owned());
        let body = CompiledBody { wires, assertions, traversals: Vec::new() };
        let (keys, looks_up, load_order) = (self.stated_keys(frame, &written), Vec::new(), Default::default());
        let table = CompiledTable { name, schema, span, rows, walk, order, body, looks_up, load_order, keys };
        self.mistakes.extend(table.columns().filter_map(|column| column.refusal.clone()));
        Ok(table)
    }

    /// Makes the frame of a root table's row, or of a child, that has this number. It is never closed.
    pub(super) fn open_row(&mut self, row: Row, number: Wire) -> Result<FrameId> {
        let written = self.tables.written[row.table].clone();
        self.spend(1, written.name.span)?;
        let outer = self.open_frame(FrameKind::Row(row), Some(0));
        let frame = self.frame;
        let (mut cycle, mut scope) = (number, self.graph[number].scope);
        if let Some(parent) = row.parent {
            let above = self.cycle_of(parent);
            let index = self.files.names.intern("index");
            let b = self.build();
            cycle = b.add(b.hash(above), number);
            scope = self.graph.inner(scope, self.frames[parent].scope);
            self.frames[frame].given.insert(index, number);
            self.mark(cycle, Marks::CHILD_KEY);
        }
        self.tables.cycles.insert(cycle, frame);
        self.tables.numbers.insert(frame, number);
        self.frames[frame].given.insert(self.files.names.intern("cycle"), cycle);
        (self.frames[frame].scope, self.frames[frame].row) = (scope, Some(frame));
        self.frames[frame].location =
            Location { item: None, owner: Owner::Table(written.name.symbol), key: Key::Row(cycle) };
        match *self.tables.cache.first_rows.entry(row.table).or_insert(frame) {
            first if first == frame => self.declare(&written.body, 0..written.body.len()),
            first => self.declare_as_in(first),
        }
        self.frame = outer;
        Ok(frame)
    }

    pub(super) fn cycle_of(&mut self, row: FrameId) -> Wire {
        self.frames[row].given[&self.files.names.intern("cycle")]
    }

    /// How many rows a root table has, which is a constant, or a child table under one row.
    pub(super) fn row_count(&mut self, row: Row) -> Result<Wire> {
        let Some(until) = self.tables.written[row.table].until else { return self.most_rows(row) };
        if row.parent.is_none() && self.trial.is_some() {
            return self.outside_trial(|this| this.row_count(row));
        } else if let Some(&count) = self.tables.cache.counts.get(&row) {
            return Ok(count);
        }
        let scope = row.parent.map_or(Scope::CYCLE, |parent| self.frames[parent].scope);
        let outer = std::mem::replace(&mut self.graph.scope, scope);
        let one = |this: &mut Self, _| Ok(this.build().constant(1u64));
        let mut count = self.over_family(row, until.span, |this| this.sum_over(row, "`until`", until.span, one))?;
        self.graph.scope = outer;
        if row.parent.is_none() {
            let rows = self.starting_value(count, until.span)?;
            count = self.build().constant(rows);
        }
        self.tables.cache.counts.insert(row, count);
        Ok(count)
    }

    /// The number after `rows`, of which `until` may leave fewer.
    pub(super) fn most_rows(&mut self, row: Row) -> Result<Wire> {
        if row.parent.is_none() && self.trial.is_some() {
            return self.outside_trial(|this| this.most_rows(row));
        } else if let Some(&count) = self.tables.cache.limits.get(&row) {
            return Ok(count);
        }
        let count = self.in_column(row.table, HEADER, |this| this.header(row))?;
        self.tables.cache.limits.insert(row, count);
        Ok(count)
    }

    fn header(&mut self, row: Row) -> Result<Wire> {
        let written = self.tables.written[row.table].clone();
        let Statement::Binding { value, .. } = &written.header.statement else { unreachable!("a header is one") };
        let cycle = row.parent.map(|parent| self.cycle_of(parent));
        let location = Location {
            item: Some(written.header.clone()),
            owner: Owner::Table(written.name.symbol),
            key: cycle.map_or(Key::Top, Key::Row),
        };
        let scope = row.parent.map_or(Scope::CYCLE, |parent| self.frames[parent].scope);
        let outer_location = std::mem::replace(&mut self.location, location);
        let outer_scope = std::mem::replace(&mut self.graph.scope, scope);
        let outer_tile = self.tile.take();
        let outer =
            self.open_elements(0, row.parent.map(|parent| self.frames[parent].given.clone()).unwrap_or_default());
        self.frames[self.frame].row = row.parent;

        let what = format!("the number of rows of `{}`", self.text(written.name));
        let count = deeper(|| self.expression(value))?;
        let count = self
            .convert_for(&what, count, Type::U64, value.span)
            .map_err(|error| self.with_conversion(error, count, Type::U64, value.span))?;
        if self.graph[count].effects.contains(Effects::NONDETERMINISTIC) {
            bail!(value.span => "{what} is not deterministic; bind it with `const` at the top level first");
        }
        let count = if row.parent.is_some() {
            self.build().or_zero(count)
        } else {
            match self.starting_value(count, value.span)? {
                none if none.view().is_none() => bail!(value.span => "{what} is None"),
                rows => self.build().constant(rows),
            }
        };
        self.close_frame(outer);
        (self.location, self.graph.scope, self.tile) = (outer_location, outer_scope, outer_tile);
        Ok(count)
    }

    /// Lowers a table's statement or header for some row, and recovers from its failure.
    pub(super) fn in_column<T>(
        &mut self,
        table: usize,
        number: usize,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.tables.cache.failed.contains(&(table, number)) {
            return Err(Diagnostic::reported());
        }
        let lowered = self.recover(|this| {
            this.enter_column(table, number)?;
            lower(this).inspect(|_| _ = this.tables.cache.lowering.pop())
        });
        lowered.inspect_err(|_| _ = self.tables.cache.failed.insert((table, number)))
    }

    /// Records that a table's statement is being lowered. Fails if it already is, for any row.
    pub(super) fn enter_column(&mut self, table: usize, number: usize) -> Result<()> {
        let (first, is_new) = self.tables.cache.lowering.insert_full((table, number));
        if is_new {
            return Ok(());
        }
        let item = |(table, number): (usize, usize)| {
            let written = &self.tables.written[table];
            written.body.get(number).unwrap_or(&written.header)
        };
        let name = |&(table, number): &(usize, usize)| match number {
            HEADER => format!("`rows({})`", self.table_name(table)),
            _ => match self.text(item((table, number)).statement.names()[0]) {
                ast::UNTIL => format!("the `until` of `{}`", self.table_name(table)),
                column => format!("`{}.{column}`", self.table_name(table)),
            },
        };
        let others: Vec<_> = self.tables.cache.lowering.iter().skip(first + 1).take(8).map(name).collect();
        let through = if others.is_empty() { String::new() } else { format!(", through {}", others.join(", ")) };
        let error = Diagnostic::new(format!("{} depends on itself{through}", name(&(table, number))));
        Err(error
            .at(item((table, number)).statement.span())
            .help("to build on the row before, write `prev(x, first)`, where `first` is for the row that has none"))
    }
}
