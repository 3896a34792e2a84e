//! Typed values of rows from all over a run, for `describe`. They are handed over a row at a time, and none is kept.
//!
//! A child table is sampled level by level: the children of the chosen parents are counted, and as many chosen of those.

mod spread;
mod taker;

pub(crate) use taker::{Certainty, Sampled};

use super::keys::{Counter, Extent, KeyCursor, KeySource, Lineage, Naming, RowCursor, compile_counts};
use super::layout::{
    FlatRows, Purpose, check_inputs, cursor_passes, default_columns, formatted, select, set_cursors, traversal_loops,
    whole_graph,
};
use super::options::{Request, RunOptions};
use super::requests;
use super::schema::Schema;
use crate::diagnostics::{Error, ErrorKind, Result, Span};
use crate::dsl::{Compiled, Traversal};
use crate::encode::{Buffer, Cells};
use crate::engines::{KeyColumn, Keys, Settings, Stream, compile_stream};
use crate::ir::{Build, Graph, WriteOp};
use spread::spread;
use taker::{Taker, Visit, cells};

/// Rows that come only in order are counted up to this many for each that is wanted.
const COUNTED_PER_WANTED: u64 = 100;

/// The rows of a table, of an innermost traversal, or of a program that has neither.
pub(crate) struct Sampler<'a> {
    program: &'a Compiled,
    request: Request,
    /// The comprehension, if it is a traversal.
    pub traversal: Option<Span>,
    pub schema: Schema,
    /// The bytes before the first row.
    pub header: usize,
    naming: Naming,
    /// For each table below the root, the number of its rows under one parent.
    counts: Vec<Box<dyn Stream>>,
    rows: SampledRows,
}

enum SampledRows {
    /// A row for any keys, or a skeleton that holds the loops of a traversal.
    Any(Box<dyn Stream>),
    /// Rows that carry values, which are found only in order.
    InOrder(Box<KeySource>),
}

impl<'a> Sampler<'a> {
    /// Gives `each` a sampler for each kind of row of a run, in turn.
    pub fn for_each(
        program: &'a Compiled,
        options: &RunOptions,
        settings: Settings,
        mut each: impl FnMut(Sampler<'a>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let refused = |error| program.sources.error(ErrorKind::Usage, &error);
        for request in requests::for_tables(program, options).map_err(refused)? {
            // All traversals add their rows to one copy of the graph.
            let mut whole = None;
            let mut pending: Vec<Vec<&Traversal>> = vec![Vec::new()];
            while let Some(nest) = pending.pop() {
                let inner = &nest.last().map_or(&program.top, |last| &last.body).traversals;
                pending.extend(inner.iter().rev().map(|traversal| [&nest[..], &[traversal]].concat()));
                if inner.is_empty() {
                    each(Sampler::new(program, request.clone(), &nest, &mut whole, settings).map_err(refused)?)?;
                }
            }
        }
        Ok(())
    }

    fn new(
        program: &'a Compiled,
        request: Request,
        nest: &[&'a Traversal],
        whole: &mut Option<Graph>,
        settings: Settings,
    ) -> Result<Sampler<'a>> {
        let (graph, flat, lineage) = match nest {
            [] => FlatRows::new(program, &request, Purpose::Sample)
                .map(|rows| (whole.insert(rows.graph), rows.columns, rows.lineage))?,
            _ => (whole.get_or_insert_with(|| whole_graph(program)), Vec::new(), Lineage::of_counts([])),
        };
        let bodies: Vec<_> = [&program.top].into_iter().chain(nest.iter().map(|outer| &outer.body)).collect();
        let columns = match nest.last() {
            Some(last) => select(&bodies, &request)?.unwrap_or_else(|| default_columns(&last.body, false)),
            None => flat.iter().collect(),
        };
        let schema = Schema::of(program, request.table, graph, columns);
        let (typed, schema) = (schema.clone(), schema.as_text(graph));
        let mut body = cells(graph, &schema);
        let format = request.format.filter(|_| !schema.fields.is_empty());
        let header = format.map(|format| formatted(format, &request, graph, &typed, &mut body)).transpose()?;
        let mut writes = vec![WriteOp::Row { heading: None, body }];
        for traversal in nest.iter().rev() {
            writes = vec![traversal_loops(graph, traversal, request.cycles, None, writes)];
        }
        let mut row = Build::new(graph).render(writes);
        check_inputs(program, graph, [row])?;
        set_cursors(program, &cursor_passes(program, &request)?[0], graph);

        // Rows are made one by one, which native code does not repay.
        let bounds = vec![(0, u64::MAX); lineage.levels.len()];
        let mut counts = Vec::new();
        let rows = if lineage.levels.iter().any(|level| level.walk.is_some()) {
            let extent = Extent::Cycles { start: request.start, count: request.cycles, warmup: 0, may_spread: false };
            SampledRows::InOrder(Box::new(KeySource::new(graph, row, &lineage, extent, settings)))
        } else {
            let count = |(count, keys)| compile_counts(graph, &[count], &bounds[..keys], 0, settings);
            counts.extend(lineage.counts().zip(1..).map(count));
            let own = graph.subgraph(&mut [&mut row]);
            SampledRows::Any(compile_stream(&own, row, &bounds, 0, settings))
        };
        Ok(Sampler {
            program,
            request,
            traversal: nest.last().map(|last| last.span),
            schema,
            header: header.map_or(0, |header| header.len()),
            naming: lineage.naming,
            rows,
            counts,
        })
    }

    pub fn table(&self) -> Option<&str> {
        self.schema.is_table.then_some(&self.schema.name)
    }

    /// Visits the values of up to `wanted` rows.
    pub fn sample(&self, wanted: u64, visit: &mut Visit<'_>) -> Result<Sampled, Error> {
        let sampled = match &self.rows {
            SampledRows::Any(row) if self.traversal.is_none() => self.descend(&**row, wanted, visit),
            _ => self.traverse(wanted, visit),
        };
        sampled.map_err(|failure| self.program.sources.error(ErrorKind::Runtime, &failure))
    }

    fn prepare(&self, buffer: &mut Buffer) {
        buffer.cells = self.schema.fields.iter().map(|_| Cells::default()).collect();
    }

    /// Offers all the rows to a taker, in order.
    fn offer(&self, taker: &mut Taker<'_, '_>) -> Result<()> {
        match &self.rows {
            SampledRows::Any(row) => {
                let mut writer = row.writer();
                self.prepare(writer.buffer());
                writer
                    .write(Keys::Cycles { first: self.request.start, count: 1 }, taker)
                    .map_err(|failure| failure.cause)
            }
            SampledRows::InOrder(source) => {
                let mut cursor = KeyCursor::new(source);
                self.prepare(cursor.buffer());
                taker.places = 0..source.places;
                cursor.run(taker, &self.request.control)
            }
        }
    }

    fn traverse(&self, wanted: u64, visit: &mut Visit<'_>) -> Result<Sampled> {
        let mut walk = |chosen: &mut dyn Iterator<Item = u128>, most| {
            let mut taker = Taker::new(&self.schema, visit, chosen, most);
            let failure = self.offer(&mut taker).err().filter(|_| taker.sampled.certainty == Certainty::Exact);
            failure.map_or(Ok(taker.sampled), Err)
        };
        let counted = walk(&mut std::iter::empty(), u128::from(wanted) * u128::from(COUNTED_PER_WANTED))?;
        Ok(Sampled { certainty: counted.certainty, ..walk(&mut spread(counted.rows, wanted), counted.rows)? })
    }

    fn descend(&self, row: &dyn Stream, wanted: u64, visit: &mut Visit<'_>) -> Result<Sampled> {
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
        let (mut writer, mut all) = (row.writer(), 0..);
        self.prepare(writer.buffer());
        let mut taker = Taker::new(&self.schema, visit, &mut all, u128::MAX);
        let mut write =
            |keys: Keys<'_>| writer.write(keys, &mut taker).map_err(|failure| self.naming.locate(failure, keys));
        self.choose(&totals, wanted, &mut write)?;
        Ok(Sampled { rows, certainty, ..taker.sampled })
    }

    /// What tells how many children a row of this level has.
    fn counter(&self, level: usize) -> impl FnMut(Keys<'_>) -> Result<u128> {
        let mut counter = Counter::new(&*self.counts[level], 1);
        move |keys| {
            counter.count(keys).map_err(|failure| self.naming.locate(failure, keys))?;
            Ok(counter.column(0)[0].into())
        }
    }

    /// Visits the keys of each chosen row of the last level that has a total.
    fn choose(&self, totals: &[u128], wanted: u64, visit: &mut dyn FnMut(Keys<'_>) -> Result<()>) -> Result<()> {
        let level = totals.len() - 1;
        let (mut chosen, mut columns) =
            (spread(totals[level], wanted).peekable(), vec![KeyColumn::from(vec![0]); level + 1]);
        if level == 0 {
            let first = |row| self.request.start.wrapping_add(row as u64);
            return chosen.try_for_each(|row| visit(Keys::Cycles { first: first(row), count: 1 }));
        }
        let (mut counter, mut passed) = (self.counter(level - 1), 0);
        self.choose(&totals[..level], wanted, &mut |parent| {
            let end = passed + counter(parent)?;
            (0..level).for_each(|key| columns[key].words[0] = parent.get(key, 0));
            while let Some(row) = chosen.next_if(|&row| row < end) {
                columns[level].words[0] = (row - passed) as u64;
                visit(Keys::Listed { columns: &columns, first: 0, count: 1 })?;
            }
            passed = end;
            Ok(())
        })
    }
}
