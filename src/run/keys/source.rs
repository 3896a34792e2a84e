//! Finding the rows of a run. The children of a batch of parents, and the rows that pass a filter, are flattened into
//! batches of keys, so that every table is written as a plain stream of rows, with column passes.

use super::children::{BATCH, Children};
use super::stride::Stride;
use crate::diagnostics::{Diagnostic, Result, bail};
use crate::encode::Cells;
use crate::engines;
use crate::engines::{Failure, Keys, RowWriter, Settings, Stream};
use crate::ir::Wire;
use crate::ir::{Build, Graph, NoSink, WriteOp};
use crate::opt::bounds_of;
use crate::run::control::RunControl;

/// The most parents whose children are counted ahead.
const MOST_FAMILIES: u64 = 4096;

/// What is asked of a cycle, down to its rows.
#[derive(Clone, Default)]
pub(crate) struct Lineage {
    pub naming: Naming,
    /// For each table below the root, how many rows it has for a row of its parent.
    pub counts: Vec<Wire>,
    /// 1 for the rows that are written, and 0 for the others.
    pub filter: Option<Wire>,
    /// A key that counts on through the whole run, which starts at cycle 0, and not from 0 for each parent.
    pub running_key: Option<usize>,
    /// A key that some cycle must get as far as, or there is no header.
    pub heading_key: Option<usize>,
}

/// What a message calls a row's keys.
#[derive(Clone, Default)]
pub(crate) enum Naming {
    #[default]
    Cycles,
    /// The names of the root table and of each below it.
    Tables(Vec<String>),
    /// For each traversal of a nest, the key that is its activation, and the one that is its cycle.
    Activations(Vec<(usize, Option<usize>)>),
}

/// The bounds of a key that takes at most `most` values for one parent.
pub(crate) fn key_bounds(most: u64, is_running: bool) -> (u64, u64) {
    (0, if is_running { u64::MAX } else { most.saturating_sub(1) })
}

/// The compiled rows of a run, which any number of threads can walk.
pub(crate) struct KeySource {
    /// Each tells how many rows one row becomes, and whether those get a further key.
    stages: Vec<(Box<dyn Stream>, bool)>,
    pub row: Box<dyn Stream>,
    /// The least and the greatest value of each key, for which the row was compiled.
    pub bounds: Vec<(u64, u64)>,
    naming: Naming,
    running_key: Option<usize>,
    /// If the rows are spread: the first cycle, and how many children there are up to each from that on.
    families: Option<(u64, Vec<u64>)>,
}

impl KeySource {
    /// Compiles the skeleton `row` for cycles within `cycles`, of which about `work` will be run.
    pub fn new(
        graph: &mut Graph,
        row: Wire,
        lineage: &Lineage,
        cycles: (u64, u64),
        mut work: u64,
        settings: Settings,
    ) -> KeySource {
        let (mut bounds, mut stages) = (vec![cycles], Vec::new());
        let counts = lineage.counts.iter().map(|&count| (count, true));
        for (count, adds_key) in counts.chain(lineage.filter.map(|filter| (filter, false))) {
            let cell = Build::new(graph).render(vec![WriteOp::Cell { column: 0, value: count }]);
            stages.push((engines::compile_stream(graph, cell, &bounds, work, settings), adds_key));
            if adds_key {
                let (least, most) = bounds_of(graph, count, &bounds);
                bounds.push(key_bounds(most, lineage.running_key == Some(bounds.len())));
                work = work.saturating_mul(least.midpoint(most).clamp(1, 1000).max(least));
            }
        }
        let row = engines::compile_stream(graph, row, &bounds, work, settings);
        KeySource {
            stages,
            row,
            bounds,
            naming: lineage.naming.clone(),
            running_key: lineage.running_key,
            families: None,
        }
    }

    /// If `count` cycles from `first` on are a few large families, gives their number of children, which from now on
    /// walks count in place of cycles. Threads can then share a family.
    pub fn spread(&mut self, first: u64, count: u64) -> Option<u64> {
        let is_few = count <= MOST_FAMILIES && self.running_key.is_none();
        let (counts, _) = self.stages.first().filter(|&&(_, adds_key)| adds_key && is_few)?;
        let mut counts = counts.writer();
        counts.buffer().cells = vec![Cells::default()];
        counts.write(Keys::Cycles { first, count }, &mut NoSink).ok()?;
        let (mut ends, mut total) = (std::mem::take(&mut counts.buffer().cells[0].words), 0u64);
        drop(counts);
        for end in &mut ends {
            total = total.checked_add(*end)?;
            *end = total;
        }
        self.families = (total > count * BATCH as u64 / 4).then_some((first, ends));
        self.families.as_ref().map(|_| total)
    }

    /// Whether any of the first `count` cycles gets as far as `key`, before any fails or the control ends the run.
    pub fn reaches(&self, key: usize, count: u64, control: &RunControl) -> bool {
        let (mut walker, mut is_reached) = (self.walker(), false);
        let mut chunks = Keys::Cycles { first: 0, count }.chunks(BATCH).take_while(|_| !control.is_over());
        _ = chunks.try_for_each(|(_, cycles)| {
            descend(&mut walker.stages[..key], cycles, &self.naming, control, &mut |_| {
                is_reached = true;
                bail!("one is enough")
            })
        });
        is_reached
    }

    pub fn walker(&self) -> Walker<'_> {
        let mut depth = 1;
        let stages = self.stages.iter().map(|(counts, adds_key)| {
            let mut counts = counts.writer();
            counts.buffer().cells = vec![Cells::default()];
            depth += usize::from(*adds_key);
            let is_running = *adds_key && self.running_key == Some(depth - 1);
            Stage { counts, children: Children::new(depth, is_running), stride: Stride::new() }
        });
        Walker { stages: stages.collect(), worker: self.row.writer(), source: self, counted: 0, stride: Stride::new() }
    }
}

/// One thread's state for a source.
pub(crate) struct Walker<'a> {
    stages: Vec<Stage<'a>>,
    pub worker: Box<dyn RowWriter + 'a>,
    source: &'a KeySource,
    /// The cycles that the running key has been counted through.
    counted: u64,
    stride: Stride,
}

struct Stage<'a> {
    counts: Box<dyn RowWriter + 'a>,
    children: Children,
    stride: Stride,
}

/// Has a worker write the rows that have some keys.
type Write<'w> = dyn FnMut(&mut dyn RowWriter, Keys<'_>) -> Result<(), Failure> + 'w;

impl Walker<'_> {
    /// Calls `write` for all rows of `count` cycles from `first` on, in order, in batches that each take a short time.
    ///
    /// It gives how many cycles that completes. After a failure, all earlier rows were handed over. With a running key,
    /// no call may start before the end of the last. It also fails if the control ends the run while rows are looked for.
    pub fn walk(&mut self, first: u64, count: u64, control: &RunControl, write: &mut Write<'_>) -> Result<u64> {
        if let Some(key) = self.source.running_key {
            let from = std::mem::replace(&mut self.counted, first + count);
            let skipped = Keys::Cycles { first: from, count: first - from };
            descend(&mut self.stages[..key], skipped, &self.source.naming, control, &mut |_| Ok(()))?;
        }
        let (worker, naming) = (&mut *self.worker, &self.source.naming);
        let stride = &mut self.stride;
        let mut last = |keys: Keys<'_>| {
            stride.each_part(keys, |part| write(worker, part)).map_err(|failure| placed(failure, keys, naming))
        };
        let (Some((start, ends)), [Stage { children: Children { keys, .. }, .. }, rest @ ..]) =
            (&self.source.families, &mut self.stages[..])
        else {
            return descend(&mut self.stages, Keys::Cycles { first, count }, naming, control, &mut last)
                .map(|()| count);
        };
        let (mut next, family_of) = (first, |child| ends.partition_point(|&end| end <= child));
        while next < first + count {
            let family = family_of(next);
            let index = next - family.checked_sub(1).map_or(0, |before| ends[before]);
            let len = (ends[family].min(first + count) - next).min(BATCH as u64);
            keys[0][..len as usize].fill(start + family as u64);
            Keys::Cycles { first: index, count: len }.copy(0, &mut keys[1][..len as usize]);
            descend(rest, Keys::Listed { columns: keys, first: 0, count: len as usize }, naming, control, &mut last)?;
            next += len;
        }
        Ok((family_of(next) - if first == 0 { 0 } else { family_of(first) }) as u64)
    }
}

fn descend(
    stages: &mut [Stage<'_>],
    parents: Keys<'_>,
    naming: &Naming,
    control: &RunControl,
    last: &mut dyn FnMut(Keys<'_>) -> Result<()>,
) -> Result<()> {
    let Some((Stage { counts, children, stride }, rest)) = stages.split_first_mut() else { return last(parents) };
    let mut hand_down = |children: &mut Children| match std::mem::take(&mut children.len) {
        0 => Ok(()),
        count => descend(rest, Keys::Listed { columns: &children.keys, first: 0, count }, naming, control, last),
    };
    for (_, parents) in parents.chunks(BATCH) {
        counts.buffer().cells[0].clear();
        let failure = stride.each_part(parents, |part| match control.is_over() {
            true => Err(Failure { row: 0, cause: Diagnostic::new("the run has ended") }),
            false => counts.write(part, &mut NoSink),
        });
        let failure = failure.err();
        let counted = failure.as_ref().map_or(parents.rows(), |failure| failure.row);
        children.list(parents, &counts.buffer().cells[0].words[..counted as usize], &mut hand_down)?;
        if let Some(failure) = failure {
            return hand_down(children).and(Err(placed(failure, parents, naming)));
        }
    }
    hand_down(children)
}

/// A failure with the row in which it happened.
pub(crate) fn placed(Failure { row, cause }: Failure, keys: Keys<'_>, naming: &Naming) -> Diagnostic {
    let key = |key| keys.get(key, row);
    match naming {
        Naming::Cycles => cause.when(format_args!("in cycle {}", key(0))),
        Naming::Activations(levels) => {
            let known = levels.iter().filter(|&&(activation, _)| activation < keys.depth());
            let level = |&(activation, cycle): &(usize, Option<usize>)| {
                let cycle = cycle.filter(|&at| at < keys.depth()).map(|at| format!(", cycle {}", key(at)));
                format!("in activation {}{}", key(activation), cycle.unwrap_or_default())
            };
            match known.map(level).collect::<Vec<_>>().join(", and within that ") {
                place if place.is_empty() => cause.when(format_args!("between activations")),
                place => cause.when(format_args!("{place}")),
            }
        }
        Naming::Tables(tables) => {
            let children: String =
                (1..keys.depth()).map(|at| format!(", child {} of `{}`", key(at), tables[at])).collect();
            cause.when(format_args!("in row {} of `{}`{children}", key(0), tables[0]))
        }
    }
}
