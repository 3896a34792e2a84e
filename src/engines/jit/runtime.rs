//! The boundary between Rust and native code.
//!
//! Native code writes through a cursor into the spare capacity of a buffer's text. Rust takes the cursor back before it
//! touches that buffer, and hands out a new one afterwards. Native code never traps, and no panic crosses it: a failure
//! is a null cursor, with its message left in the `Execution`.

use crate::diagnostics::{Diagnostic, Result};
use crate::encode::Buffer;
use crate::engines::closures::Closure;
use crate::engines::memory::Execution;
use crate::ir::{BUFFER_BYTES, Slot};
use crate::plan::{BufferId, Plan, SlotId};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How many bytes may be written past a cursor that is not beyond its buffer's limit.
pub(crate) const ROOM: usize = 512;

/// The cursor of code that has no buffer.
pub(crate) const NO_BUFFER: usize = 1;

/// Takes the slots, the current row's address in the first column, and a cursor. Gives the cursor, or 0.
pub(crate) type NativeFn = unsafe extern "C" fn(slots: *const Cell<Slot>, lane: usize, cursor: usize) -> usize;

/// The slots, after the plan's own, that Rust and native code share. Each holds an address.
#[derive(Clone, Copy)]
pub(crate) struct SharedSlots {
    first: SlotId,
}

impl SharedSlots {
    pub fn reserve(plan: &mut Plan) -> SharedSlots {
        let layout = SharedSlots { first: plan.slots.len() as SlotId };
        plan.slots.resize(layout.base(plan.buffers.len()) as usize, None);
        layout
    }

    /// The `Execution`.
    pub fn execution(self) -> SlotId {
        self.first
    }

    /// The current row's address in the first column.
    pub fn lane(self) -> SlotId {
        self.first + 1
    }

    /// The address after that of the last row to write.
    pub fn end_lane(self) -> SlotId {
        self.first + 2
    }

    /// The start of a buffer's text.
    pub fn base(self, buffer: BufferId) -> SlotId {
        self.first + 3 + 4 * buffer as SlotId
    }

    /// The last cursor that has `ROOM` after it.
    pub fn limit(self, buffer: BufferId) -> SlotId {
        self.base(buffer) + 1
    }

    /// Where the current row starts.
    pub fn row(self, buffer: BufferId) -> SlotId {
        self.base(buffer) + 2
    }

    /// The row loop starts another row only below this: the buffer is not yet due to be drained, and has `ROOM`.
    pub fn stop(self, buffer: BufferId) -> SlotId {
        self.base(buffer) + 3
    }

    /// Hands a buffer to native code, and gives the cursor.
    #[inline]
    fn lend(self, buffer: BufferId, exec: &mut Execution<'_>) -> usize {
        let Buffer { text, row, .. } = &mut exec.buffers[buffer];
        text.reserve(ROOM);
        // SAFETY: nothing is written here. Taking the address from the vector makes it good for the whole capacity.
        let base = unsafe { text.as_mut_vec() }.as_mut_ptr().expose_provenance();
        let cursor = base + text.len();
        let limit = text.capacity() - ROOM;
        let offsets =
            [(self.row(buffer), *row), (self.limit(buffer), limit), (self.stop(buffer), limit.min(BUFFER_BYTES))];
        exec.set_bits(self.base(buffer), base as u64);
        for (slot, offset) in offsets {
            exec.set_bits(slot, (base + offset) as u64);
        }
        cursor
    }

    /// Takes a buffer back. Without a cursor, it keeps only its whole rows.
    ///
    /// # Safety
    /// The buffer was lent, and native code has written valid UTF-8 up to the cursor.
    #[inline]
    unsafe fn reclaim(self, buffer: BufferId, cursor: usize, exec: &mut Execution<'_>) {
        let base = exec.bits(self.base(buffer)) as usize;
        let row = exec.bits(self.row(buffer)) as usize - base;
        let len = if cursor == 0 { row } else { cursor - base };
        exec.buffers[buffer].row = row;
        // SAFETY: the caller's promise.
        unsafe { exec.buffers[buffer].text.as_mut_vec().set_len(len) };
    }

    /// Calls native code.
    ///
    /// # Safety
    /// `function` was compiled for the plan of `exec` and this layout, and writes to `buffer` if to any.
    #[inline]
    pub unsafe fn call(self, function: NativeFn, buffer: Option<BufferId>, exec: &mut Execution<'_>) -> Result<()> {
        let cursor = buffer.map_or(NO_BUFFER, |buffer| self.lend(buffer, exec));
        let (slots, lane) = (exec.slots, exec.bits(self.lane()) as usize);
        let outer =
            slots[self.execution() as usize].replace(Slot::scalar(std::ptr::from_mut(exec).expose_provenance() as u64));
        // SAFETY: the caller's promise. The `Execution` is reached only through its slot until the function returns.
        let cursor = unsafe { function(slots.as_ptr(), lane, cursor) };
        slots[self.execution() as usize].set(outer);
        if let Some(buffer) = buffer {
            // SAFETY: the buffer was lent above.
            unsafe { self.reclaim(buffer, cursor, exec) };
        }
        if cursor == 0 { Err(exec.failure.take().expect("a failure leaves its message")) } else { Ok(()) }
    }
}

/// A closure that native code calls.
pub(crate) struct PinnedClosure {
    pub closure: Closure,
    pub access: Access,
    pub layout: SharedSlots,
}

/// What a callee does with the buffer that the cursor is in.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Nothing,
    Writes(BufferId),
    /// It ignores the cursor, and gives one in this buffer.
    Opens(BufferId),
    /// It takes the buffer back for good, so that its text stays where it is.
    Closes(BufferId),
}

/// The one function that native code calls.
///
/// # Safety
/// `exec` is that of the innermost `SharedSlots::call`, and `cursor` is in the callee's buffer, if it has one.
pub(super) unsafe extern "C" fn call_closure(exec: &mut Execution<'_>, callee: &PinnedClosure, cursor: usize) -> usize {
    if let Access::Writes(buffer) | Access::Closes(buffer) = callee.access {
        // SAFETY: the caller's promise.
        unsafe { callee.layout.reclaim(buffer, cursor, exec) };
    }
    let outcome = catch_unwind(AssertUnwindSafe(|| (callee.closure)(exec)));
    let cursor = match callee.access {
        Access::Nothing | Access::Closes(_) => cursor,
        Access::Writes(buffer) | Access::Opens(buffer) => callee.layout.lend(buffer, exec),
    };
    match outcome {
        Ok(Ok(())) => return cursor,
        Ok(Err(failure)) => exec.failure = Some(failure),
        Err(_) => exec.failure = Some(Diagnostic::new("internal error: a step panicked")),
    }
    0
}
