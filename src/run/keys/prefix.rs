//! Sums of a count over all earlier cycles, from an index that all threads share and extend.

use super::counter::{Counter, compile_counts};
use crate::diagnostics::{Diagnostic, Result};
use crate::engines::{Keys, Settings, Stream};
use crate::ir::{Arg, Flags, Func, Graph, Intrinsic, Slot, Wire};
use crate::value::Type;
use parking_lot::Mutex;
use std::sync::OnceLock;

/// The index keeps one sum for so many cycles, and a look-up counts up to so many again.
const BLOCK: u64 = 256;
/// The blocks that are counted at a time on the way to a far one.
const STRIDE: u64 = 16;

struct PrefixSums {
    graph: Graph,
    count: Wire,
    cycles: u64,
    settings: Settings,
    stream: OnceLock<Box<dyn Stream>>,
    /// The sum before each block, as far as those were needed.
    index: Mutex<Vec<u64>>,
}

/// What a call site knows: the sum before each cycle from `first` on, and why there are no more if a count failed.
#[derive(Default)]
struct Stretch {
    first: u64,
    sums: Vec<u64>,
    failure: Option<Diagnostic>,
}

/// The function of a cycle that sums `count` over those before it. A run may go past `cycles`.
pub(crate) fn prefix_sums(graph: Graph, count: Wire, cycles: u64, settings: Settings) -> Func {
    let sums = PrefixSums { graph, count, cycles, settings, stream: OnceLock::new(), index: Mutex::new(vec![0]) };
    // SAFETY: a u64 borrows nothing.
    let func = unsafe {
        Func::new(Type::U64, Flags::FAILS | Flags::COSTLY, move |mut args, scratch| {
            sums.before(u64::read(&mut args), scratch.get()).map(Slot::scalar)
        })
    };
    func.intrinsic(Some(Intrinsic::PrefixSum))
}

impl Stretch {
    #[inline]
    fn before(&self, cycle: u64) -> Option<u64> {
        self.sums.get(usize::try_from(cycle.checked_sub(self.first)?).ok()?).copied()
    }

    fn require(&self, cycle: u64) -> Result<u64> {
        self.before(cycle).ok_or_else(|| self.failure.clone().expect("only a failure leaves a stretch short"))
    }
}

impl PrefixSums {
    #[inline]
    fn before(&self, cycle: u64, known: &mut Stretch) -> Result<u64> {
        known.before(cycle).map_or_else(|| self.count_around(cycle, known), Ok)
    }

    #[cold]
    fn count_around(&self, cycle: u64, known: &mut Stretch) -> Result<u64> {
        let compile =
            || compile_counts(&mut self.graph.clone(), &[self.count], &[(0, u64::MAX)], self.cycles, self.settings);
        let mut counter = Counter::new(&**self.stream.get_or_init(compile), 1);
        let block = cycle / BLOCK;
        let mut index = self.index.lock();
        while let missing @ 1.. = (block + 1).saturating_sub(index.len() as u64) {
            let (last, blocks) = (index.len() as u64 - 1, missing.min(STRIDE));
            fill(known, &mut counter, last * BLOCK, blocks * BLOCK, index[last as usize]);
            (last + 1..=last + blocks).try_for_each(|next| known.require(next * BLOCK).map(|sum| index.push(sum)))?;
        }
        let (first, base) = (block * BLOCK, index[block as usize]);
        drop(index);
        // Families past the table's end may be large, and are counted only for a run that goes there.
        let len = if cycle < self.cycles { BLOCK.min(self.cycles - first) } else { BLOCK };
        fill(known, &mut counter, first, len, base);
        let mut index = self.index.lock();
        if index.len() as u64 == block + 1 {
            index.extend(known.before(first + BLOCK));
        }
        known.require(cycle)
    }
}

fn fill(stretch: &mut Stretch, counter: &mut Counter<'_>, first: u64, count: u64, mut sum: u64) {
    let failure = counter.count(Keys::Cycles { first, count }).err();
    let good = failure.as_ref().map_or(count, |failure| failure.row) as usize;
    stretch.first = first;
    stretch.failure = failure.map(|failure| failure.cause);
    stretch.sums.clear();
    stretch.sums.push(sum);
    for &count in &counter.column(0)[..good] {
        let Some(next) = sum.checked_add(count) else {
            stretch.failure = Some(Diagnostic::new("the table has more rows than a u64 can number"));
            return;
        };
        sum = next;
        stretch.sums.push(sum);
    }
}
