//! The boundary between Rust and native code.
//!
//! Native code writes through a cursor into the spare capacity of a page's text. Rust takes the cursor back before it
//! touches that page, and hands out a new one afterwards. Native code never traps, and no panic crosses it: a failure
//! is a null cursor, with its message left in the `Run`.

use crate::diagnostics::{Diagnostic, Result};
use crate::engines::closures::Closure;
use crate::engines::frame::Run;
use crate::ir::Slot;
use crate::plan::{PageId, Plan, SlotId};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How many bytes may be written past a cursor that is not beyond its page's limit.
pub(crate) const ROOM: usize = 512;

/// The cursor of code that has no page.
pub(crate) const NO_PAGE: usize = 1;

/// Takes the slots, the present row's place in the first column, and a cursor. Gives the cursor, or 0.
pub(crate) type Function = unsafe extern "C" fn(slots: *const Cell<Slot>, lane: usize, cursor: usize) -> usize;

/// The slots, after the plan's own, that Rust and native code share. Each holds one address or offset.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    first: SlotId,
}

impl Layout {
    pub fn reserve(plan: &mut Plan) -> Layout {
        let layout = Layout { first: plan.slots.len() as SlotId };
        plan.slots.resize(layout.base(plan.pages.len()) as usize, None);
        layout
    }

    /// The `Run`.
    pub fn run(self) -> SlotId {
        self.first
    }

    /// The present row's place in the first column.
    pub fn lane(self) -> SlotId {
        self.first + 1
    }

    /// The place after that of the last row to write.
    pub fn end_lane(self) -> SlotId {
        self.first + 2
    }

    /// The start of a page's text.
    pub fn base(self, page: PageId) -> SlotId {
        self.first + 3 + 3 * page as SlotId
    }

    /// The last cursor that has `ROOM` after it.
    pub fn limit(self, page: PageId) -> SlotId {
        self.base(page) + 1
    }

    /// The page's `row`.
    pub fn row(self, page: PageId) -> SlotId {
        self.base(page) + 2
    }

    /// Hands a page to native code, and gives the cursor.
    #[inline]
    fn lend(self, page: PageId, run: &mut Run<'_>) -> usize {
        let (row, text) = (run.pages[page].row, &mut run.pages[page].text);
        text.reserve(ROOM);
        // SAFETY: nothing is written here. Taking the address from the vector makes it good for the whole capacity.
        let base = unsafe { text.as_mut_vec() }.as_mut_ptr().expose_provenance();
        let (limit, cursor) = (base + text.capacity() - ROOM, base + text.len());
        for (slot, value) in [(self.base(page), base), (self.limit(page), limit), (self.row(page), row)] {
            run.set_bits(slot, value as u64);
        }
        cursor
    }

    /// Takes a page back. Without a cursor, it keeps only its whole rows.
    ///
    /// # Safety
    /// The page was lent, and native code has written whole pieces of UTF-8 up to the cursor.
    #[inline]
    unsafe fn reclaim(self, page: PageId, cursor: usize, run: &mut Run<'_>) {
        let row = run.bits(self.row(page)) as usize;
        let len = if cursor == 0 { row } else { cursor - run.bits(self.base(page)) as usize };
        run.pages[page].row = row;
        // SAFETY: the caller's promise.
        unsafe { run.pages[page].text.as_mut_vec().set_len(len) };
    }

    /// Calls native code.
    ///
    /// # Safety
    /// `function` was compiled for the plan of this run and this layout, and writes to `page` if to any.
    #[inline]
    pub unsafe fn call(self, function: Function, page: Option<PageId>, run: &mut Run<'_>) -> Result<()> {
        let cursor = page.map_or(NO_PAGE, |page| self.lend(page, run));
        let (slots, lane) = (run.slots, run.bits(self.lane()) as usize);
        let outer =
            slots[self.run() as usize].replace(Slot::scalar(std::ptr::from_mut(run).expose_provenance() as u64));
        // SAFETY: the caller's promise. The `Run` is reached only through its slot until the function returns.
        let cursor = unsafe { function(slots.as_ptr(), lane, cursor) };
        slots[self.run() as usize].set(outer);
        if let Some(page) = page {
            // SAFETY: the page was lent above.
            unsafe { self.reclaim(page, cursor, run) };
        }
        if cursor == 0 { Err(run.failure.take().expect("a failure leaves its message")) } else { Ok(()) }
    }
}

/// A closure that native code calls.
pub(crate) struct Callee {
    pub closure: Closure,
    pub access: Access,
    pub layout: Layout,
}

/// What a callee does with the page that the cursor is in.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Nothing,
    Writes(PageId),
    /// It ignores the cursor, and gives one in this page.
    Opens(PageId),
    /// It takes the page back for good, so that its text stays where it is.
    Closes(PageId),
}

/// The one function that native code calls.
///
/// # Safety
/// `run` is that of the innermost `Layout::call`, and `cursor` is in the page that the callee writes to, if any.
pub(super) unsafe extern "C" fn call_closure(run: &mut Run<'_>, callee: &Callee, cursor: usize) -> usize {
    if let Access::Writes(page) | Access::Closes(page) = callee.access {
        // SAFETY: the caller's promise.
        unsafe { callee.layout.reclaim(page, cursor, run) };
    }
    let outcome = catch_unwind(AssertUnwindSafe(|| (callee.closure)(run)));
    let cursor = match callee.access {
        Access::Nothing | Access::Closes(_) => cursor,
        Access::Writes(page) | Access::Opens(page) => callee.layout.lend(page, run),
    };
    match outcome {
        Ok(Ok(())) => return cursor,
        Ok(Err(failure)) => run.failure = Some(failure),
        Err(_) => run.failure = Some(Diagnostic::new("internal error: a step panicked")),
    }
    0
}
