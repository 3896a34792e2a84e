//! The compiled rows of a job, which all threads share.

use super::children::BATCH;
use super::counter::{Counter, compile_counts};
use super::lineage::{Extent, Level, Lineage, MOST_HELD, Walk, key_bounds};
use super::stored::StoredRows;
use super::walker::LONGEST_ABREAST;
use crate::diagnostics::Result;
use crate::engines::{KeyColumn, Keys, Settings, Stream, compile_stream};
use crate::ir::{Graph, Wire};
use crate::opt::bounds_of;
use std::ops::Range;
use std::sync::Arc;

/// The most parents whose children are counted ahead.
const MOST_FAMILIES: u64 = 4096;

/// The rows are shared among threads by *places*, which are numbered from 0.
pub(crate) struct KeySource {
    pub(super) levels: Vec<LevelStreams>,
    pub(super) filter: Option<Box<dyn Stream>>,
    /// For an ordered table: how many sort keys a row has, and their stream.
    pub(super) sort: Option<(usize, Box<dyn Stream>)>,
    /// How many rows or families are sure to be held at once, to order them.
    held: u64,
    pub row: Arc<dyn Stream>,
    /// The least and the greatest value of each key, for which the row was compiled.
    pub bounds: Vec<(u64, u64)>,
    pub(super) lineage: Lineage,
    pub(super) numbering: Numbering,
    /// How many places there are, and how many are run first to warm up.
    pub places: u64,
    pub warmup: u64,
}

/// A compiled `Level`.
#[derive(Default)]
pub(super) struct LevelStreams {
    /// How many keys the parents have, and how many the rows.
    pub above: usize,
    pub width: usize,
    pub count: Option<Box<dyn Stream>>,
    pub walk: Option<(Arc<Walk>, Box<dyn Stream>)>,
    /// `Walk::step`, for an ordered table or one of short families.
    pub step: Option<Box<dyn Stream>>,
    /// With the number of its keys.
    pub computed: Option<(usize, Box<dyn Stream>)>,
    pub floor: Option<Box<dyn Stream>>,
}

impl LevelStreams {
    pub fn is_plain(&self) -> bool {
        self.walk.is_none() && self.computed.is_none()
    }
}

/// Compiles the streams of a source, from the cycles down.
struct StreamCompiler<'a> {
    graph: &'a mut Graph,
    settings: Settings,
    is_ordered: bool,
    bounds: Vec<(u64, u64)>,
    /// About how many rows the next stream computes, which decides whether native code repays.
    work: u64,
}

impl StreamCompiler<'_> {
    fn numbers(&mut self, wires: &[Wire]) -> Box<dyn Stream> {
        compile_counts(self.graph, wires, &self.bounds, self.work, self.settings)
    }

    /// The level's index has these bounds, and `work` is that of its rows. A walk goes through `skipped` more.
    fn level(
        &mut self,
        level: &Level,
        count: Option<Box<dyn Stream>>,
        index: (u64, u64),
        skipped: u64,
    ) -> LevelStreams {
        let above = self.bounds.len();
        let states = level.walk.iter().flat_map(|walk| &walk.types).map(|_| (0, u64::MAX));
        let of_walk: Vec<_> = self.bounds.iter().copied().chain([index, (0, u64::MAX)]).chain(states).collect();
        let is_short = above > 0 && index.1 < LONGEST_ABREAST && level.walk.iter().all(|walk| !walk.has_flags);
        let one_step = level.walk.as_ref().and_then(|walk| walk.step.as_ref()).filter(|_| self.is_ordered || is_short);
        let step = one_step.map(|(graph, row)| compile_stream(graph, *row, &of_walk, self.work, self.settings));
        let walk = level.walk.clone().map(|walk| {
            // It starts from the first row, whichever are wanted.
            let mut bounds = of_walk;
            (bounds[above], bounds[above + 1]) = ((0, u64::MAX), (0, BATCH as u64));
            let stream =
                compile_stream(&walk.graph, walk.row, &bounds, self.work.saturating_add(skipped), self.settings);
            (walk, stream)
        });
        self.bounds.push(index);
        self.bounds.extend(level.walk.iter().flat_map(|walk| &walk.bounds));
        let computed = level.computed.as_deref().map(|(graph, wires)| {
            let stream = compile_counts(&mut graph.clone(), wires, &self.bounds, self.work, self.settings);
            self.bounds.extend(wires.iter().map(|_| (0, u64::MAX)));
            (wires.len(), stream)
        });
        self.graph.own_values = level.own_keys() - 1;
        let floor = level.floor.map(|floor| self.numbers(&[floor]));
        LevelStreams { above, width: self.bounds.len(), count, walk, step, computed, floor }
    }
}

/// What a place is.
pub(super) enum Numbering {
    Cycles {
        start: u64,
    },
    /// A child, where a few parents have large families. `ends` has the number of children up to each parent.
    Children {
        start: u64,
        ends: Vec<u64>,
    },
    /// A row or a heading of a nest of loops. They are not counted ahead.
    Nested {
        cycle: u64,
    },
    /// A row that was found before.
    Stored(StoredRows),
}

impl KeySource {
    pub fn new(graph: &mut Graph, row: Wire, lineage: &Lineage, extent: Extent, settings: Settings) -> KeySource {
        let (numbering, places, warmup) = match extent {
            Extent::Cycles { start, count, warmup, .. } => (Numbering::Cycles { start }, count, warmup),
            Extent::Nested { cycle } => (Numbering::Nested { cycle }, u64::MAX, 0),
        };
        let work = places.max(warmup);
        let (first, last) = match extent {
            Extent::Cycles { start, .. } => {
                start.checked_add(work.saturating_sub(1)).map_or((0, u64::MAX), |last| (start, last))
            }
            Extent::Nested { cycle } => (cycle, cycle),
        };
        let mut compiler =
            StreamCompiler { graph, settings, is_ordered: lineage.order.is_some(), bounds: Vec::new(), work };
        let mut levels = vec![compiler.level(&lineage.levels[0], None, (first, last), first)];
        // Until a level has a floor, all its rows come before the first is written.
        let mut is_held = lineage.order.is_some() && lineage.levels[0].floor.is_none();
        let mut held = if is_held { places } else { 0 };
        for (level, count) in lineage.levels[1..].iter().zip(lineage.counts()) {
            let stream = compiler.numbers(&[count]);
            let (least, most) = bounds_of(compiler.graph, count, &compiler.bounds);
            let index = key_bounds(most, lineage.running_key == Some(levels.len()));
            compiler.work = compiler.work.saturating_mul(least.midpoint(most).clamp(1, 1000).max(least));
            is_held &= level.floor.is_none();
            let may_end = level.walk.as_ref().is_some_and(|walk| walk.has_flags);
            held = held.saturating_mul(if is_held && !may_end { least } else { least.min(1) });
            levels.push(compiler.level(level, Some(stream), index, 0));
        }
        let filter = lineage.filter.map(|filter| compiler.numbers(&[filter]));
        let sort = lineage.order.as_ref().map(|order| (order.keys.len(), compiler.numbers(&order.keys)));
        let StreamCompiler { graph, bounds, work, .. } = compiler;
        let row = compile_stream(graph, row, &bounds, work, settings).into();
        let held = if is_held && filter.is_some() { 0 } else { held };
        let lineage = lineage.clone();
        let mut source = KeySource { levels, filter, sort, held, row, bounds, lineage, numbering, places, warmup };
        if let Extent::Cycles { start, may_spread: true, .. } = extent
            && let Some(ends) = source.large_families(start)
        {
            source.places = ends[ends.len() - 1];
            source.numbering = Numbering::Children { start, ends };
        }
        source
    }

    /// The source of just some of these rows, whose keys were put aside.
    pub fn of_stored(&self, stored: StoredRows) -> KeySource {
        KeySource {
            levels: vec![LevelStreams::default()],
            filter: None,
            sort: None,
            held: 0,
            row: self.row.clone(),
            bounds: self.bounds.clone(),
            lineage: Lineage { naming: self.lineage.naming.clone(), ..Lineage::of_counts([]) },
            places: stored.rows.end - stored.rows.start,
            numbering: Numbering::Stored(stored),
            warmup: 0,
        }
    }

    /// The number of children up to each cycle, if the cycles are few and have many.
    fn large_families(&self, first: u64) -> Option<Vec<u64>> {
        let is_few = self.places <= MOST_FAMILIES && self.lineage.running_key.is_none() && self.sort.is_none();
        let [root, children, ..] = &self.levels[..] else { return None };
        // A count does not tell where `until` ends a family, nor is it known without what the parent carries.
        (is_few && root.walk.is_none() && children.walk.as_ref().is_none_or(|(walk, _)| !walk.has_flags))
            .then_some(())?;
        let mut parents = vec![KeyColumn::from(vec![0; self.places as usize]); root.width];
        Keys::Cycles { first, count: self.places }.copy(0, &mut parents[0].words);
        let count = self.places as usize;
        if let Some((width, stream)) = &root.computed {
            let mut computer = Counter::new(&**stream, *width);
            computer.count(Keys::Listed { columns: &parents[..1], first: 0, count }).ok()?;
            (0..*width).for_each(|number| parents[1 + number].words.clone_from(computer.column(number)));
        }
        let mut counter = Counter::new(children.count.as_deref()?, 1);
        counter.count(Keys::Listed { columns: &parents, first: 0, count }).ok()?;
        let mut ends = std::mem::take(counter.column(0));
        let mut total = 0u64;
        for end in &mut ends {
            total = total.checked_add(*end)?;
            *end = total;
        }
        (total > self.places * BATCH as u64 / 4).then_some(ends)
    }

    /// The cycles of a table that is ordered.
    pub(super) fn cycles(&self) -> Range<u64> {
        let Numbering::Cycles { start } = self.numbering else { unreachable!("its families are not cut") };
        start..start + self.places
    }

    pub fn is_ordered(&self) -> bool {
        self.sort.is_some()
    }

    /// Whether a thread must go through earlier places to write a later one.
    pub fn catches_up(&self) -> bool {
        let cut = if let Numbering::Children { .. } = self.numbering { 1 } else { 0 };
        self.levels[cut].walk.is_some()
    }

    /// Refuses rows that are sure to be too many to order.
    pub fn check_held(&self) -> Result<()> {
        if self.held > MOST_HELD { Err(self.lineage.too_many_to_sort()) } else { Ok(()) }
    }

    pub fn is_nested(&self) -> bool {
        matches!(self.numbering, Numbering::Nested { .. })
    }

    /// Whether it is sure to have at most one row.
    pub fn is_one_row(&self) -> bool {
        self.places <= 1 && self.bounds[1..].iter().all(|(least, most)| least == most)
    }
}
