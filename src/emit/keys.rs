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
/// The most parents whose children are counted ahead.
const MOST_FAMILIES: u64 = 4096;
/// Up to this many children are listed without a loop, whose end no processor could predict.
const FEW: usize = 8;

/// What is asked of a cycle, down to its rows.
#[derive(Clone, Default)]
pub(super) struct Lineage {
    pub naming: Naming,
    /// For each table below the root, how many rows it has for a row of its parent.
    pub counts: Vec<Wire>,
    /// 1 for the rows that are written, and 0 for the others.
    pub filter: Option<Wire>,
}

/// What a message calls a row's keys.
#[derive(Clone, Default)]
pub(super) enum Naming {
    #[default]
    Cycles,
    /// The names of the root table and of each below it.
    Tables(Vec<String>),
    Activations,
}

/// The compiled rows of a run, which any number of threads can walk.
pub(super) struct Source {
    /// Each tells how many rows one row becomes, and whether those get a further key.
    stages: Vec<(Box<dyn Stream>, bool)>,
    pub row: Box<dyn Stream>,
    naming: Naming,
    /// If the rows are spread: the first cycle, and how many children there are up to each from that on.
    families: Option<(u64, Vec<u64>)>,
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
        Source { stages, row, naming: lineage.naming.clone(), families: None }
    }

    /// If `count` cycles from `first` on are a few large families, gives their number of children, which from now on
    /// walks count in place of cycles. Threads can then share a family.
    pub fn spread(&mut self, first: u64, count: u64) -> Option<u64> {
        let (counts, _) = self.stages.first().filter(|&&(_, adds_key)| adds_key && count <= MOST_FAMILIES)?;
        let mut counts = counts.worker();
        counts.page().cells = vec![Cells::default()];
        counts.write(Keys::Cycles { first, count }, &mut NoOutlet).ok()?;
        let (mut ends, mut total) = (std::mem::take(&mut counts.page().cells[0].words), 0u64);
        drop(counts);
        for end in &mut ends {
            total = total.checked_add(*end)?;
            *end = total;
        }
        self.families = (total > count * BATCH as u64 / 4).then_some((first, ends));
        self.families.as_ref().map(|_| total)
    }

    pub fn walker(&self) -> Walker<'_> {
        let mut depth = 1;
        let stages = self.stages.iter().map(|(counts, adds_key)| {
            let mut counts = counts.worker();
            counts.page().cells = vec![Cells::default()];
            depth += usize::from(*adds_key);
            Stage { counts, keys: vec![vec![0; BATCH + FEW]; depth] }
        });
        Walker { stages: stages.collect(), worker: self.row.worker(), source: self }
    }
}

/// One thread's state for a source.
pub(super) struct Walker<'a> {
    stages: Vec<Stage<'a>>,
    pub worker: Box<dyn Worker + 'a>,
    source: &'a Source,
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
    /// It gives how many cycles that completes. After a failure, all earlier rows were handed over.
    pub fn walk(&mut self, first: u64, count: u64, write: &mut Write<'_>) -> Result<u64> {
        let (worker, naming) = (&mut *self.worker, &self.source.naming);
        let mut last = |keys: Keys<'_>| write(worker, keys).map_err(|failure| placed(failure, keys, naming));
        let (Some((start, ends)), [Stage { keys, .. }, rest @ ..]) = (&self.source.families, &mut self.stages[..])
        else {
            return descend(&mut self.stages, Keys::Cycles { first, count }, naming, &mut last).map(|()| count);
        };
        let (mut next, family_of) = (first, |child| ends.partition_point(|&end| end <= child));
        while next < first + count {
            let family = family_of(next);
            let index = next - family.checked_sub(1).map_or(0, |before| ends[before]);
            let len = (ends[family].min(first + count) - next).min(BATCH as u64);
            keys[0][..len as usize].fill(start + family as u64);
            Keys::Cycles { first: index, count: len }.copy(0, &mut keys[1][..len as usize]);
            descend(rest, Keys::Listed { columns: keys, first: 0, count: len as usize }, naming, &mut last)?;
            next += len;
        }
        Ok((family_of(next) - if first == 0 { 0 } else { family_of(first) }) as u64)
    }
}

fn descend(
    stages: &mut [Stage<'_>],
    parents: Keys<'_>,
    naming: &Naming,
    last: &mut dyn FnMut(Keys<'_>) -> Result<()>,
) -> Result<()> {
    let Some((Stage { counts, keys }, rest)) = stages.split_first_mut() else { return last(parents) };
    let mut hand_down = |columns: &[Vec<u64>], count| match count {
        0 => Ok(()),
        _ => descend(rest, Keys::Listed { columns, first: 0, count }, naming, last),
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
            return hand_down(keys, len).and(Err(placed(failure, parents, naming)));
        }
    }
    hand_down(keys, len)
}

/// A failure with the row in which it happened.
pub(super) fn placed(Failure { row, cause }: Failure, keys: Keys<'_>, naming: &Naming) -> Diagnostic {
    let key = |key| keys.get(key, row);
    match naming {
        Naming::Cycles => cause.when(format_args!("in cycle {}", key(0))),
        Naming::Activations if keys.depth() == 1 => cause.when(format_args!("in activation {}", key(0))),
        Naming::Activations => cause.when(format_args!("in activation {}, cycle {}", key(0), key(1))),
        Naming::Tables(tables) => {
            let children: String =
                (1..keys.depth()).map(|at| format!(", child {} of `{}`", key(at), tables[at])).collect();
            cause.when(format_args!("in row {} of `{}`{children}", key(0), tables[0]))
        }
    }
}
