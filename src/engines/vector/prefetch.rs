//! Asking memory for the excerpts of a large text as soon as their places are known, so that other work hides the waits.

use super::kernels::Lanes;
use crate::ir::{AsciiText, Intrinsic};
use crate::plan::{Plan, SlotId, Step, WriteStep};
use foldhash::HashMap;
use std::ops::Range;
use std::sync::Arc;

const LINE_BYTES: u64 = 64;
/// The processor follows a longer excerpt by itself.
const MOST_BYTES: u64 = 256;

/// A text, and the columns of the starts and lengths.
pub(super) struct Prefetch {
    text: Arc<AsciiText>,
    start: usize,
    len: Option<usize>,
}

/// The slots of the start and the length of each excerpt of a large text.
pub(super) fn excerpts(plan: &Plan) -> Vec<(Arc<AsciiText>, [SlotId; 2])> {
    let of_step = |step: &Step| {
        let (text, slots) = match step {
            Step::Write(_, WriteStep::Excerpt { text, start, len, .. }) => (text, [*start, *len]),
            Step::Call(call) if let Some(Intrinsic::Excerpt(text)) = &call.func.intrinsic => {
                (text, [0, 1].map(|operand| call.operands[operand].slot))
            }
            _ => return None,
        };
        text.is_large().then(|| (text.clone(), slots))
    };
    plan.blocks.iter().flatten().filter_map(of_step).collect()
}

impl Prefetch {
    /// There is none unless the start is a column.
    pub fn new(text: Arc<AsciiText>, [start, len]: [SlotId; 2], columns: &HashMap<SlotId, usize>) -> Option<Prefetch> {
        Some(Prefetch { text, start: *columns.get(&start)?, len: columns.get(&len).copied() })
    }

    pub fn run(&self, columns: &[Lanes], lanes: Range<usize>) {
        let ask = |offset: u64| prefetch(self.text.as_ptr().wrapping_add(offset as usize));
        for row in lanes {
            let start = columns[self.start].0[row];
            let len = self.len.map_or(0, |len| columns[len].0[row].min(MOST_BYTES));
            (0..=len / LINE_BYTES).for_each(|line| ask(start.wrapping_add(line * LINE_BYTES)));
            ask(start.wrapping_add(len));
        }
    }
}

#[inline(always)]
fn prefetch(_address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it is a hint, which is harmless at any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast())
    }
}
