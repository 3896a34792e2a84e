//! The compiled rows of a job, which all threads share.

use super::children::BATCH;
use super::counter::{Counter, compile_count};
use super::lineage::{Extent, Lineage, key_bounds};
use crate::engines::{Keys, Settings, Stream, compile_stream};
use crate::ir::{Graph, Wire};
use crate::opt::bounds_of;

/// The most parents whose children are counted ahead.
const MOST_FAMILIES: u64 = 4096;

/// The rows are shared among threads by *places*, which are numbered from 0.
pub(crate) struct KeySource {
    /// Each tells how many rows one row becomes, and whether those get a further key.
    pub(super) stages: Vec<(Box<dyn Stream>, bool)>,
    pub row: Box<dyn Stream>,
    /// The least and the greatest value of each key, for which the row was compiled.
    pub bounds: Vec<(u64, u64)>,
    pub(super) lineage: Lineage,
    pub(super) numbering: Numbering,
    /// How many places there are, and how many are run first to warm up.
    pub places: u64,
    pub warmup: u64,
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
}

impl KeySource {
    pub fn new(graph: &mut Graph, row: Wire, lineage: &Lineage, extent: Extent, settings: Settings) -> KeySource {
        let (numbering, places, warmup) = match extent {
            Extent::Cycles { start, count, warmup, .. } => (Numbering::Cycles { start }, count, warmup),
            Extent::Nested { cycle } => (Numbering::Nested { cycle }, u64::MAX, 0),
        };
        // About how many rows the next stream computes, which decides whether native code repays.
        let mut work = places.max(warmup);
        let mut bounds = vec![match extent {
            Extent::Cycles { start, .. } => {
                start.checked_add(work.saturating_sub(1)).map_or((0, u64::MAX), |last| (start, last))
            }
            Extent::Nested { cycle } => (cycle, cycle),
        }];
        let mut stages = Vec::new();
        for &count in &lineage.counts {
            stages.push((compile_count(graph, count, &bounds, work, settings), true));
            let (least, most) = bounds_of(graph, count, &bounds);
            bounds.push(key_bounds(most, lineage.running_key == Some(bounds.len())));
            work = work.saturating_mul(least.midpoint(most).clamp(1, 1000).max(least));
        }
        stages.extend(lineage.filter.map(|filter| (compile_count(graph, filter, &bounds, work, settings), false)));
        let row = compile_stream(graph, row, &bounds, work, settings);
        let mut source = KeySource { stages, row, bounds, lineage: lineage.clone(), numbering, places, warmup };
        if let Extent::Cycles { start, may_spread: true, .. } = extent
            && let Some(ends) = source.large_families(start)
        {
            source.places = ends[ends.len() - 1];
            source.numbering = Numbering::Children { start, ends };
        }
        source
    }

    /// The number of children up to each cycle, if the cycles are few and have many.
    fn large_families(&self, first: u64) -> Option<Vec<u64>> {
        let is_few = self.places <= MOST_FAMILIES && self.lineage.running_key.is_none();
        let (stream, _) = self.stages.first().filter(|&&(_, adds_key)| adds_key && is_few)?;
        let mut counter = Counter::new(&**stream);
        counter.count(Keys::Cycles { first, count: self.places }).ok()?;
        let mut ends = std::mem::take(counter.counts());
        let mut total = 0u64;
        for end in &mut ends {
            total = total.checked_add(*end)?;
            *end = total;
        }
        (total > self.places * BATCH as u64 / 4).then_some(ends)
    }

    pub fn is_nested(&self) -> bool {
        matches!(self.numbering, Numbering::Nested { .. })
    }

    /// Whether it is sure to have at most one row.
    pub fn is_one_row(&self) -> bool {
        self.places <= 1 && self.bounds[1..].iter().all(|(least, most)| least == most)
    }
}
