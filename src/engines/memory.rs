//! The memory in which a plan runs. Each kernel and each thread has its own.

use crate::diagnostics::{Result, Site};
use crate::encode::Buffer;
use crate::ir::{NoSink, Operand, RowSink, Scratch, Slot, budget};
use crate::plan::{BlockId, Plan, SPENT, SlotId};
use crate::value::View;
use std::cell::Cell;
use std::sync::Arc;

/// A non-scalar slot borrows from the plan's constants, a held input, a scratch or a buffer. The plan reads it
/// only after the step that fills it, and before that step or what it borrows from runs again.
pub(super) struct Memory {
    pub slots: Box<[Cell<Slot>]>,
    scratches: Box<[Scratch]>,
    pub buffers: Box<[Buffer]>,
}

/// What a running step is given: the memory, and the code and sink that it may call.
pub(super) struct Execution<'a> {
    pub slots: &'a [Cell<Slot>],
    pub scratches: &'a mut [Scratch],
    pub buffers: &'a mut [Buffer],
    pub code: &'a dyn Code,
    pub sink: &'a mut dyn RowSink,
    /// A failure on its way up through native code.
    #[cfg(feature = "jit")]
    pub failure: Option<crate::diagnostics::Diagnostic>,
}

/// The blocks of a plan in a form that runs.
pub(super) trait Code: Send + Sync + 'static {
    fn block(&self, block: BlockId, exec: &mut Execution<'_>) -> Result<()>;

    /// Runs the entry of a pull.
    #[inline]
    fn pull(&self, block: BlockId, memory: &mut Memory) -> Result<()>
    where
        Self: Sized,
    {
        self.block(block, &mut memory.execution(self, &mut NoSink))
    }
}

impl Memory {
    /// The memory must not outlive the plan.
    pub fn new(plan: &Plan) -> Memory {
        Memory {
            slots: plan
                .slots
                .iter()
                .map(|constant| Cell::new(constant.as_ref().map_or(Slot::default(), |value| Slot::of(value.view()))))
                .collect(),
            scratches: (0..plan.scratches).map(|_| Scratch::default()).collect(),
            buffers: plan.buffers.iter().cloned().map(Buffer::new).collect(),
        }
    }

    #[inline]
    pub fn execution<'a>(&'a mut self, code: &'a dyn Code, sink: &'a mut dyn RowSink) -> Execution<'a> {
        Execution {
            slots: &self.slots,
            scratches: &mut self.scratches,
            buffers: &mut self.buffers,
            code,
            sink,
            #[cfg(feature = "jit")]
            failure: None,
        }
    }
}

impl<'a> Execution<'a> {
    #[inline(always)]
    pub fn slot(&self, slot: SlotId) -> &'a Cell<Slot> {
        debug_assert!((slot as usize) < self.slots.len());
        // SAFETY: a plan names only its own slots, and its code runs only in memory that was made for it.
        unsafe { self.slots.get_unchecked(slot as usize) }
    }

    #[inline(always)]
    pub fn bits(&self, slot: SlotId) -> u64 {
        self.slot(slot).get().bits
    }

    #[inline(always)]
    pub fn set(&self, slot: SlotId, value: Slot) {
        self.slot(slot).set(value);
    }

    #[inline(always)]
    pub fn set_bits(&self, slot: SlotId, bits: u64) {
        set_bits(self.slot(slot), bits);
    }

    #[inline]
    pub fn spend(&self, count: u64, site: &Option<Arc<Site>>) -> Result<()> {
        budget::spend(self.bits(SPENT), count, site).map(|spent| self.set_bits(SPENT, spent))
    }

    /// # Safety
    /// The plan reads this operand here, and the view is dropped before another step runs.
    #[inline(always)]
    pub unsafe fn view(&self, operand: Operand) -> View<'a> {
        // SAFETY: see `Memory`.
        unsafe { operand.view(self.slots) }
    }

    #[inline]
    pub fn block(&mut self, block: BlockId) -> Result<()> {
        self.code.block(block, self)
    }
}

/// Stores a scalar, which has no use for the slot's other word.
#[inline(always)]
pub(super) fn set_bits(slot: &Cell<Slot>, bits: u64) {
    slot.update(|slot| Slot { bits, ..slot });
}

/// Runs `work` on a stack that has room for a plan's deepest blocks.
#[inline(always)]
pub(super) fn with_stack_for<T>(plan: &Plan, work: impl FnOnce() -> T) -> T {
    #[cold]
    #[inline(never)]
    fn grown<T>(depth: usize, work: impl FnOnce() -> T) -> T {
        /// The most that one level takes, which is in a build that is not optimised.
        const LEVEL_BYTES: usize = if cfg!(debug_assertions) { 2048 } else { 512 };
        stacker::maybe_grow(depth * LEVEL_BYTES + (256 << 10), depth * LEVEL_BYTES + (1 << 20), work)
    }
    if plan.depth < 64 { work() } else { grown(plan.depth, work) }
}
