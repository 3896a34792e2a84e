//! Asking memory for the excerpts of a large text as soon as their places are known, so that the waits overlap.

use super::kernels::Lanes;
use crate::ir::{AsciiText, Intrinsic};
use crate::plan::{Plan, SlotId, Step, WriteStep};
use foldhash::HashMap;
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

impl Prefetch {
    pub fn find_all(plan: &Plan, columns: &HashMap<SlotId, usize>) -> Vec<Prefetch> {
        let of_step = |step: &Step| {
            let (text, start, len) = match step {
                Step::Write(_, WriteStep::Excerpt { text, start, len, .. }) => (text, start, len),
                Step::Call(call) if let Some(Intrinsic::Excerpt(text)) = &call.func.intrinsic => {
                    (text, &call.operands[0].slot, &call.operands[1].slot)
                }
                _ => return None,
            };
            let (start, len) = (*columns.get(start)?, columns.get(len).copied());
            text.is_large().then(|| Prefetch { text: text.clone(), start, len })
        };
        plan.blocks.iter().flatten().filter_map(of_step).collect()
    }

    pub fn run(&self, columns: &[Lanes], rows: usize) {
        let ask = |offset: u64| prefetch(self.text.as_ptr().wrapping_add(offset as usize));
        for (row, &start) in columns[self.start].0[..rows].iter().enumerate() {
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
