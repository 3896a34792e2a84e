//! Typed values of rows from all over a run, for `describe`. They are handed over a row at a time, and none is kept.
//!
//! A child table is sampled level by level: the children of the chosen parents are counted, and as many chosen of those.

mod spread;
mod taker;

use super::execute::RunOptions;
use super::job::Request;
use super::keys::{Naming, placed};
use super::layout::{check_inputs, default_columns, flat_rows, select, slices, whole_graph};
use super::requests;
use crate::diagnostics::{Error, ErrorKind, Result, Span};
use crate::dsl::{Compiled, CompiledBody, Traversal};
use crate::encode::Cells;
use crate::engines::{Keys, RowWriter, Settings, Stream, compile_stream};
use crate::ir::Wire;
use crate::ir::{Build, Domain, Graph, Loop, NoSink, WriteOp};
use crate::value::{Type, View};
use spread::spread;
use taker::{Taker, cells};

/// A traversal's rows are counted only up to this many for each that is wanted.
const COUNTED_PER_WANTED: u64 = 100;

/// The rows of a table, of an innermost traversal, or of a program that has neither.
pub(crate) struct Sampler<'a> {
    program: &'a Compiled,
    request: Request,
    /// The comprehension, if it is a traversal.
    pub traversal: Option<Span>,
    pub columns: Vec<(String, Type)>,
    /// The bytes before the first row.
    pub header: usize,
    naming: Naming,
    /// For each table below the root, the number of its rows under one parent.
    counts: Vec<Box<dyn Stream>>,
    row: Box<dyn Stream>,
}

/// How many rows the run has, and how many of them were seen.
#[derive(Default)]
pub(crate) struct Sampled {
    pub rows: u128,
    pub certainty: Certainty,
    pub seen: u64,
    /// What those came to in the request's format.
    pub bytes: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Certainty {
    #[default]
    Exact,
    Estimated,
    AtLeast,
}

/// Takes the value of a column. One that is no scalar comes as its text.
type Visit<'v> = dyn FnMut(usize, View<'_>) + 'v;

impl<'a> Sampler<'a> {
    /// Gives `each` a sampler for each kind of row of an order, in turn.
    pub fn for_each(
        program: &'a Compiled,
        order: &RunOptions,
        settings: Settings,
        mut each: impl FnMut(Sampler<'a>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let refused = |error| program.sources.error(ErrorKind::Usage, &error);
        for request in requests::for_tables(program, order).map_err(refused)? {
            let mut pending: Vec<Vec<&Traversal>> = vec![Vec::new()];
            while let Some(nest) = pending.pop() {
                let inner = &nest.last().map_or(&program.top, |last| &last.body).traversals;
                pending.extend(inner.iter().rev().map(|traversal| [&nest[..], &[traversal]].concat()));
                if inner.is_empty() {
                    each(Sampler::new(program, request.clone(), &nest, settings).map_err(refused)?)?;
                }
            }
        }
        Ok(())
    }

    fn new(program: &'a Compiled, request: Request, nest: &[&'a Traversal], settings: Settings) -> Result<Sampler<'a>> {
        let mut lineage = Default::default();
        let (mut graph, flat) = match nest {
            [] => flat_rows(program, &request, &mut lineage).map(|(graph, columns, _)| (graph, columns))?,
            _ => (whole_graph(program), Vec::new()),
        };
        let bodies: Vec<&CompiledBody> =
            [&program.top].into_iter().chain(nest.iter().map(|outer| &outer.body)).collect();
        let columns = match nest.last() {
            Some(last) => select(&bodies, &request)?.unwrap_or_else(|| default_columns(&last.body, false)),
            None => flat.iter().collect(),
        };
        let (mut body, mut header) = (cells(&mut graph, &columns), 0);
        if let Some(format) = request.format.filter(|_| !columns.is_empty()) {
            format.row(&mut graph, &columns, &request.style, &mut body)?;
            header = format.header(&graph, &columns, &request.style).len();
        }
        let mut writes = vec![WriteOp::Row { heading: None, body }];
        for traversal in nest.iter().rev() {
            let domain = Domain::Count(Build::new(&mut graph).min(traversal.cycles, request.cycles));
            let cycles = WriteOp::Repeat(Box::new(Loop::new(traversal.cycle, domain)), writes);
            let activation = traversal.constants.iter().map(|&wire| WriteOp::Demand(wire)).chain([cycles]);
            writes = vec![WriteOp::Repeat(Box::new(traversal.activations.clone()), activation.collect())];
        }
        let row = Build::new(&mut graph).render(writes);
        check_inputs(program, &graph, row)?;
        slices::fix(program, &slices::passes(program, &request)?[0], &mut graph);

        // Rows are made one by one, which native code does not repay.
        let compile = |graph: &Graph, row, keys| compile_stream(graph, row, &vec![(0, u64::MAX); keys], 0, settings);
        let count = |(&value, keys): (&Wire, usize)| {
            let cell = Build::new(&mut graph).render(vec![WriteOp::Cell { column: 0, value }]);
            compile(&graph, cell, keys)
        };
        let counts: Vec<_> = lineage.counts.iter().zip(1..).map(count).collect();
        Ok(Sampler {
            program,
            request,
            traversal: nest.last().map(|last| last.span),
            columns: columns.iter().map(|named| (named.name.clone(), graph[named.wire].ty)).collect(),
            header,
            naming: lineage.naming,
            row: compile(&graph, row, counts.len() + 1),
            counts,
        })
    }

    pub fn table(&self) -> Option<&str> {
        self.request.table.as_deref()
    }

    /// Visits the values of up to `wanted` rows.
    pub fn sample(&self, wanted: u64, visit: &mut Visit<'_>) -> Result<Sampled, Error> {
        let sampled = if self.traversal.is_some() { self.traverse(wanted, visit) } else { self.descend(wanted, visit) };
        sampled.map_err(|failure| self.program.sources.error(ErrorKind::Runtime, &failure))
    }

    fn writer(&self) -> Box<dyn RowWriter + '_> {
        let mut worker = self.row.writer();
        worker.buffer().cells = self.columns.iter().map(|_| Cells::default()).collect();
        worker
    }

    fn traverse(&self, wanted: u64, visit: &mut Visit<'_>) -> Result<Sampled> {
        let mut walk = |chosen: &mut dyn Iterator<Item = u128>, most| {
            let mut taker = Taker::new(&self.columns, visit, chosen, most);
            let outcome = self.writer().write(Keys::Cycles { first: self.request.start, count: 1 }, &mut taker);
            outcome
                .err()
                .filter(|_| taker.sampled.certainty == Certainty::Exact)
                .map_or(Ok(taker.sampled), |failure| Err(failure.cause))
        };
        let counted = walk(&mut std::iter::empty(), u128::from(wanted) * u128::from(COUNTED_PER_WANTED))?;
        Ok(Sampled { certainty: counted.certainty, ..walk(&mut spread(counted.rows, wanted), counted.rows)? })
    }

    fn descend(&self, wanted: u64, visit: &mut Visit<'_>) -> Result<Sampled> {
        // For each level, how many rows the chosen parents have.
        let mut totals = vec![u128::from(self.request.cycles)];
        let (mut rows, mut certainty) = (totals[0], Certainty::Exact);
        for level in 0..self.counts.len() {
            let (mut children, mut counter) = (0, self.counter(level));
            self.choose(&totals, wanted, &mut |keys| counter(keys).map(|count| children += count))?;
            let parents = totals[level].min(wanted.into());
            if parents < rows {
                (rows, certainty) =
                    ((rows as f64 / parents.max(1) as f64 * children as f64).round() as u128, Certainty::Estimated);
            } else {
                rows = children;
            }
            totals.push(children);
        }
        let (mut worker, mut all) = (self.writer(), 0..);
        let mut taker = Taker::new(&self.columns, visit, &mut all, u128::MAX);
        let mut write =
            |keys: Keys<'_>| worker.write(keys, &mut taker).map_err(|failure| placed(failure, keys, &self.naming));
        self.choose(&totals, wanted, &mut write)?;
        Ok(Sampled { rows, certainty, ..taker.sampled })
    }

    /// What tells how many children a row of this level has.
    fn counter(&self, level: usize) -> impl FnMut(Keys<'_>) -> Result<u128> {
        let mut worker = self.counts[level].writer();
        worker.buffer().cells = vec![Cells::default()];
        move |keys| {
            worker.write(keys, &mut NoSink).map_err(|failure| placed(failure, keys, &self.naming))?;
            Ok(worker.buffer().cells[0].words.pop().unwrap_or(0).into())
        }
    }

    /// Visits the keys of each chosen row of the last level that has a total.
    fn choose(&self, totals: &[u128], wanted: u64, visit: &mut dyn FnMut(Keys<'_>) -> Result<()>) -> Result<()> {
        let level = totals.len() - 1;
        let (mut chosen, mut columns) = (spread(totals[level], wanted).peekable(), vec![vec![0]; level + 1]);
        if level == 0 {
            let first = |row| self.request.start.wrapping_add(row as u64);
            return chosen.try_for_each(|row| visit(Keys::Cycles { first: first(row), count: 1 }));
        }
        let (mut counter, mut passed) = (self.counter(level - 1), 0);
        self.choose(&totals[..level], wanted, &mut |parent| {
            let end = passed + counter(parent)?;
            (0..level).for_each(|key| columns[key][0] = parent.get(key, 0));
            while let Some(row) = chosen.next_if(|&row| row < end) {
                columns[level][0] = (row - passed) as u64;
                visit(Keys::Listed { columns: &columns, first: 0, count: 1 })?;
            }
            passed = end;
            Ok(())
        })
    }
}
