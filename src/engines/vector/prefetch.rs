//! Asking memory for the excerpts of a large text as soon as their places are known, so that other work hides the waits.

use super::kernels::Lanes;
use crate::encode::overcopy::OVERCOPIED_BYTES;
use crate::ir::{AsciiText, Intrinsic};
use crate::plan::{Plan, SlotId, Step, WriteStep};
use std::sync::Arc;

const LINE_BYTES: usize = 64;

/// The excerpts of one step. `start` is a slot, and then the column of that.
pub(super) struct Prefetch<T> {
    text: Arc<AsciiText>,
    pub start: T,
    /// How many bytes are loaded from there.
    bytes: usize,
}

impl Prefetch<SlotId> {
    pub fn find_all(plan: &Plan) -> Vec<Prefetch<SlotId>> {
        let of_step = |step: &Step| {
            let (text, start, bytes) = match *step {
                Step::Write(_, WriteStep::Excerpt { ref text, start, most, .. }) => {
                    (text, start, usize::from(most).max(1).next_multiple_of(16))
                }
                Step::Call(ref call) if let Some(Intrinsic::Excerpt(text)) = &call.func.intrinsic => {
                    (text, call.operands[0].slot, OVERCOPIED_BYTES)
                }
                _ => return None,
            };
            text.is_large().then(|| Prefetch { text: text.clone(), start, bytes })
        };
        plan.blocks.iter().flatten().filter_map(of_step).collect()
    }

    pub fn in_column(self, start: usize) -> Prefetch<usize> {
        Prefetch { text: self.text, start, bytes: self.bytes }
    }
}

impl Prefetch<usize> {
    pub fn run(&self, columns: &[Lanes], lane: usize) {
        let first = self.text.as_ptr().wrapping_add(columns[self.start].0[lane] as usize);
        (0..self.bytes).step_by(LINE_BYTES).for_each(|offset| prefetch(first.wrapping_add(offset)));
        prefetch(first.wrapping_add(self.bytes - 1));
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
