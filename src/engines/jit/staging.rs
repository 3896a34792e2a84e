//! Scalar cells that a loop writes. Native code collects them in slots, and Rust appends them many at a time.

use crate::engines::memory::Execution;
use crate::plan::{Plan, ROWS, SlotId, Step, WriteStep};
use std::collections::BTreeSet;

/// How many values wait at most. It is a power of two.
pub(super) const STAGED: usize = 128;

/// Where the values of one cell wait: a slot that counts them, and then a slot for each.
#[derive(Clone, Copy)]
pub(crate) struct Stage {
    pub column: usize,
    pub count: SlotId,
}

/// Gives slots to each cell that stands directly in a loop, and never gets None or text. They are flushed before a sink is
/// told of a row, unless that has a body: then there are none.
pub(crate) fn reserve_stages(plan: &mut Plan) -> Vec<Stage> {
    let steps = || plan.blocks.iter().flatten();
    if steps().any(|step| matches!(*step, Step::Row { body, .. } if !plan.blocks[body].is_empty())) {
        return Vec::new();
    }
    let body = |step: &Step| if let Step::Count { body, .. } = *step { Some(&plan.blocks[body]) } else { None };
    let cell = |step: &Step| match *step {
        Step::Write(_, WriteStep::Cell { column, value }) => {
            Some((column, value.ty.is_scalar() && value.present.is_none()))
        }
        _ => None,
    };
    let mut columns: BTreeSet<_> =
        steps().filter_map(body).flatten().filter_map(cell).map(|(column, _)| column).collect();
    steps().filter_map(cell).filter(|(_, is_plain)| !is_plain).for_each(|(column, _)| _ = columns.remove(&column));
    let stage = |column| {
        let count = plan.slots.len();
        plan.slots.resize(count + 1 + STAGED, None);
        Stage { column, count: count as SlotId }
    };
    columns.into_iter().map(stage).collect()
}

impl Stage {
    /// Appends the waiting values to their cell.
    pub(in crate::engines) fn flush(self, exec: &mut Execution<'_>) {
        let waiting = &exec.slots[self.count as usize + 1..][..exec.bits(self.count) as usize];
        exec.buffers[ROWS].cells[self.column].words.extend(waiting.iter().map(|slot| slot.get().bits));
        exec.set_bits(self.count, 0);
    }
}
