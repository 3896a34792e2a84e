//! Scalar cells that a loop writes. Native code collects them in slots, and Rust appends them many at a time.

use crate::engines::memory::Execution;
use crate::plan::{Plan, ROWS, SlotId, Step, WriteStep};

/// How many values wait at most. It is a power of two.
pub(super) const STAGED: usize = 128;

/// Where the values of one cell wait: a slot that counts them, and then a slot for each.
#[derive(Clone, Copy)]
pub(crate) struct Stage {
    pub column: usize,
    pub count: SlotId,
}

/// Gives slots to each such cell that stands directly in a loop. No sink is told of a row between those.
pub(crate) fn reserve_stages(plan: &mut Plan) -> Vec<Stage> {
    let body = |step: &Step| if let Step::Count { body, .. } = *step { Some(&plan.blocks[body]) } else { None };
    let column = |step: &Step| match *step {
        Step::Write(_, WriteStep::Cell { column, value }) if value.ty.is_scalar() && value.present.is_none() => {
            Some(column)
        }
        _ => None,
    };
    let columns: Vec<_> = plan.blocks.iter().flatten().filter_map(body).flatten().filter_map(column).collect();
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
