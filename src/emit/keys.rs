//! Finding the rows of a run. The children of a batch of parents, and the rows that pass a filter, are flattened into
//! batches of keys, so that every table is written as a plain stream of rows, with column passes.

use crate::engines::{self, Failure, Keys, Settings, Stream, Worker};
use crate::error::{Diagnostic, Result};
use crate::graph::{Graph, NoOutlet, bounds_of};
use crate::library::Build;
use crate::tile::{Cells, Piece};
use crate::value::Wire;

/// The rows whose keys are found at a time.
const BATCH: usize = 1024;
/// Up to this many children are listed without a loop, whose end no processor could predict.
const FEW: usize = 8;

/// What is asked of a cycle, down to its rows.
#[derive(Clone, Default)]
pub(super) struct Lineage {
    /// The names of the root table and of each below it, if there are tables.
    pub tables: Vec<String>,
    /// For each table below the root, how many rows it has for a row of its parent.
    pub counts: Vec<Wire>,
    /// 1 for the rows that are written, and 0 for the others.
    pub filter: Option<Wire>,
}

/// The compiled rows of a run, which any number of threads can walk.
pub(super) struct Source {
    /// Each tells how many rows one row becomes, and whether those get a further key.
    stages: Vec<(Box<dyn Stream>, bool)>,
    pub row: Box<dyn Stream>,
    tables: Vec<String>,
}

impl Source {
    /// Compiles the skeleton `row` for cycles within `cycles`, of which about `work` will be run.
    pub fn new(
        graph: &mut Graph,
        row: Wire,
        lineage: &Lineage,
        cycles: (u64, u64),
        mut work: u64,
        settings: Settings,
    ) -> Source {
        let (mut bounds, mut stages) = (vec![cycles], Vec::new());
        let counts = lineage.counts.iter().map(|&count| (count, true));
        for (count, adds_key) in counts.chain(lineage.filter.map(|filter| (filter, false))) {
            let cell = Build::new(graph).render(vec![Piece::Cell { column: 0, value: count }]);
            stages.push((engines::compile_stream(graph, cell, &bounds, work, settings), adds_key));
            if adds_key {
                let (least, most) = bounds_of(graph, count, &bounds);
                bounds.push((0, most.saturating_sub(1)));
                work = work.saturating_mul(least.midpoint(most).min(1000).max(least));
            }
        }
        let row = engines::compile_stream(graph, row, &bounds, work, settings);
        Source { stages, row, tables: lineage.tables.clone() }
    }

    pub fn walker(&self) -> Walker<'_> {
        let mut depth = 1;
        let stages = self.stages.iter().map(|(counts, adds_key)| {
            let mut counts = counts.worker();
            counts.page().cells = vec![Cells::default()];
            depth += usize::from(*adds_key);
            Stage { counts, keys: vec![vec![0; BATCH + FEW]; depth] }
        });
        Walker { stages: stages.collect(), worker: self.row.worker(), tables: &self.tables }
    }
}

/// One thread's state for a source.
pub(super) struct Walker<'a> {
    stages: Vec<Stage<'a>>,
    pub worker: Box<dyn Worker + 'a>,
    tables: &'a [String],
}

struct Stage<'a> {
    counts: Box<dyn Worker + 'a>,
    keys: Vec<Vec<u64>>,
}

/// Has a worker write the rows that have some keys.
type Write<'w> = dyn FnMut(&mut dyn Worker, Keys<'_>) -> Result<(), Failure> + 'w;

impl Walker<'_> {
    /// Calls `write` for all rows of `count` cycles from `first` on, in order. The batches depend on nothing else.
    ///
    /// After a failure, all earlier rows were handed over.
    pub fn walk(&mut self, first: u64, count: u64, write: &mut Write<'_>) -> Result<()> {
        let (worker, tables) = (&mut *self.worker, self.tables);
        let mut last = |keys: Keys<'_>| write(worker, keys).map_err(|failure| placed(failure, keys, tables));
        descend(&mut self.stages, Keys::Cycles { first, count }, tables, &mut last)
    }
}

fn descend(
    stages: &mut [Stage<'_>],
    parents: Keys<'_>,
    tables: &[String],
    last: &mut dyn FnMut(Keys<'_>) -> Result<()>,
) -> Result<()> {
    let Some((Stage { counts, keys }, rest)) = stages.split_first_mut() else { return last(parents) };
    let mut hand_down = |columns: &[Vec<u64>], count| match count {
        0 => Ok(()),
        _ => descend(rest, Keys::Listed { columns, first: 0, count }, tables, last),
    };
    let mut len = 0;
    for (_, parents) in parents.chunks(BATCH) {
        counts.page().cells[0].clear();
        let failure = counts.write(parents, &mut NoOutlet).err();
        let counted = failure.as_ref().map_or(parents.rows(), |failure| failure.row);
        for (row, &count) in (0..counted).zip(&counts.page().cells[0].words) {
            let mut index = 0;
            loop {
                for (key, column) in keys.iter_mut().enumerate() {
                    let children = &mut column[len..len + FEW];
                    match key < parents.depth() {
                        true => children.fill(parents.get(key, row)),
                        false => Keys::Cycles { first: index, count }.copy(0, children),
                    }
                }
                let listed = (count - index).min(FEW.min(BATCH - len) as u64);
                (len, index) = (len + listed as usize, index + listed);
                if len == BATCH {
                    hand_down(keys, std::mem::take(&mut len))?;
                }
                if index == count {
                    break;
                }
            }
        }
        if let Some(failure) = failure {
            return hand_down(keys, len).and(Err(placed(failure, parents, tables)));
        }
    }
    hand_down(keys, len)
}

/// A failure with the row in which it happened.
pub(super) fn placed(Failure { row, cause }: Failure, keys: Keys<'_>, tables: &[String]) -> Diagnostic {
    let Some(root) = tables.first() else { return cause.when(format_args!("in cycle {}", keys.get(0, row))) };
    let children = (1..keys.depth()).map(|key| format!(", child {} of `{}`", keys.get(key, row), tables[key]));
    cause.when(format_args!("in row {} of `{root}`{}", keys.get(0, row), children.collect::<String>()))
}
