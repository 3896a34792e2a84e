//! `row_number()`: a row's place in its own family, plus the rows that descend from each earlier row above it.

use super::Lowerer;
use super::carried::Shape;
use super::frame::FrameId;
use super::table::Row;
use super::walk::State;
use crate::diagnostics::{Result, Span, bail};
use crate::dsl::syntax::ast::Argument;
use crate::ir::{Func, Scope, Wire};
use crate::library::Arithmetic::{Add, Mul};
use crate::opt::bounds_of;
use crate::value::Type;
use std::sync::Arc;

const SUBJECT: &str = "`row_number`";

/// The function that counts a table's rows under all earlier rows of its root, and the most that one of those has.
#[derive(Clone)]
pub(super) struct RootCounts {
    before: Arc<Func>,
    most: u64,
}

impl Lowerer<'_> {
    pub(super) fn row_number(&mut self, arguments: &[Argument], span: Span) -> Result<Wire> {
        let mut frame = self.own_row(SUBJECT, span)?;
        if !arguments.is_empty() {
            bail!(span => "{SUBJECT} takes no arguments");
        }
        let table = self.row_at(frame).table;
        let mut terms = vec![self.tables.numbers[&frame], self.build().constant(1u64)];
        // The counts on the way down from `frame`, for as long as they are the same under every row.
        let mut fixed = Some(Vec::new());
        while let rows @ Row { parent: Some(parent), .. } = self.row_at(frame) {
            let count = self.most_rows(rows)?;
            fixed = fixed.filter(|_| self.is_fixed(count) && self.tables.written[rows.table].until.is_none());
            frame = parent;
            let number = self.tables.numbers[&frame];
            terms.push(match &mut fixed {
                Some(counts) => {
                    counts.push(count);
                    self.blame(SUBJECT, span);
                    counts.iter().fold(number, |product, &count| self.build().exact(Mul, product, count))
                }
                None => self.rows_before(frame, table, span)?,
            });
        }
        self.blame(SUBJECT, span);
        let b = self.build();
        Ok(terms.into_iter().reduce(|sum, term| b.exact(Add, sum, term)).expect("there are two"))
    }

    /// How many rows of `table` descend from the earlier rows of a row's family.
    fn rows_before(&mut self, frame: FrameId, table: usize, span: Span) -> Result<Wire> {
        let (rows, number) = (self.row_at(frame), self.tables.numbers[&frame]);
        let is_root = rows.parent.is_none() && self.trial.is_none();
        let counts = if is_root { self.root_counts(rows, table, span)? } else { None };
        let Some(RootCounts { before, most }) = counts else {
            let carried = self.handed(frame, State::RowsOf(table), &Shape::of_type(Type::U64), span)?[0];
            return Ok(self.build().branch(number, carried, 0));
        };
        self.blame(SUBJECT, span);
        let b = self.build();
        let before = b.call(before, &[number]);
        // This only tells the range. Nothing can count as far as where the product would wrap.
        Ok(if most < 1 << 16 { b.min(before, b.mul(number, most)) } else { before })
    }

    /// The same with those of the row itself.
    pub(super) fn rows_so_far(&mut self, frame: FrameId, table: usize, span: Span) -> Result<Wire> {
        let before = self.rows_before(frame, table, span)?;
        let own = self.descendants(frame, table, span)?;
        self.blame(SUBJECT, span);
        Ok(self.build().exact(Add, before, own))
    }

    /// How many rows of `table` descend from a row.
    fn descendants(&mut self, frame: FrameId, table: usize, span: Span) -> Result<Wire> {
        let own = Some(self.row_at(frame).table);
        let child = [table].into_iter().chain(self.tables.ancestors(table)).find(|&on| self.tables.parents[on] == own);
        let rows = Row { table: child.expect("the row is of an ancestor"), parent: Some(frame) };
        if rows.table == table {
            return self.row_count(rows);
        }
        self.sum_over(rows, SUBJECT, span, |this, child| this.descendants(child, table, span))
    }

    /// There are none if a root's row needs the rows before it to tell how many descend from it.
    fn root_counts(&mut self, root: Row, table: usize, span: Span) -> Result<Option<RootCounts>> {
        if let Some(counts) = self.tables.root_counts.get(&table) {
            return Ok(counts.clone());
        }
        let rows = self.row_count(root)?;
        let rows = self.graph[rows].constant().expect("that of a root is fixed").view().bits();
        let mut number = self.graph.add_rows(Scope::CYCLE);
        let scope = self.graph[number].scope;
        let outer = std::mem::replace(&mut self.graph.scope, scope);
        let frame = self.open_walk(root, number)?;
        let mut count = self.descendants(frame, table, span)?;
        self.graph.scope = outer;
        let counts = (!self.carries(frame)).then(|| {
            let graph = self.graph.subgraph(&mut [&mut number, &mut count]).opened_to_keys(&[number], &[]);
            let (_, most) = bounds_of(&graph, count, &[(0, u64::MAX)]);
            RootCounts { before: Arc::new(self.runner.prefix_sums(graph, count, rows)), most }
        });
        self.tables.root_counts.insert(table, counts.clone());
        Ok(counts)
    }
}
