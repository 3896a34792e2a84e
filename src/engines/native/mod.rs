//! The native engine. Cranelift functions run the plan, and call a step's closure where it has no lowering.
//! In a stream, the cheap steps are first taken out of them and run as column passes, many rows at a time.

mod stream;
#[cfg(test)]
mod tests;

use super::jit::{Functions, Machine, NativeFn, SharedSlots, Stage, merge_writes, reserve_stages};
use super::memory::{Code, Execution, Memory};
use super::planned::Planned;
use super::vector::{ColumnPasses, SimdLevel};
use crate::diagnostics::Result;
use crate::plan::{BlockId, BufferId, Plan};
use region::Protection;

pub(super) struct Native {
    /// For each block that Rust calls: its function, and the buffer that it writes to.
    entries: Vec<Option<(NativeFn, Option<BufferId>)>>,
    layout: SharedSlots,
    columns: ColumnPasses,
    stages: Vec<Stage>,
    machine: Machine,
}

/// Whether Cranelift knows this processor.
pub(super) fn is_available() -> bool {
    cfg!(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "riscv64", target_arch = "s390x"))
}

/// Whether the system lets written memory be made executable. Cranelift panics where it does not.
pub(super) fn is_permitted() -> bool {
    region::alloc(1, Protection::READ_WRITE).is_ok_and(|page| {
        // SAFETY: the page is this function's own, and is never touched.
        unsafe { region::protect(page.as_ptr::<u8>(), page.len(), Protection::READ_EXECUTE) }.is_ok()
    })
}

/// Compiles a pull plan, or given a vector level, a stream's. It gives nothing if the system refuses memory for code.
pub(super) fn compile(mut plan: Plan, level: Option<SimdLevel>) -> Option<Planned<Native>> {
    let columns = level.map_or_else(ColumnPasses::default, |level| ColumnPasses::hoist(&mut plan, level));
    merge_writes(&mut plan);
    let stages = reserve_stages(&mut plan);
    let layout = SharedSlots::reserve(&mut plan);
    let functions = Functions::cut(&mut plan, level.is_some());
    let (machine, addresses) = Machine::compile(&plan, &functions, &columns, layout, &stages)?;
    let mut entries = vec![None; plan.blocks.len()];
    for (function, address) in functions.list.iter().zip(addresses) {
        entries[function.block] = Some((address, function.buffer));
    }
    Some(Planned::new(plan, Native { entries, layout, columns, stages, machine }))
}

impl Code for Native {
    #[inline]
    fn block(&self, block: BlockId, exec: &mut Execution<'_>) -> Result<()> {
        let (function, buffer) = self.entries[block].expect("every block that a closure runs is a function");
        // SAFETY: the function was compiled from the plan that the memory was made for.
        unsafe { self.layout.call(function, buffer, exec) }
    }

    #[inline(always)]
    fn pull(&self, block: BlockId, memory: &mut Memory) -> Result<()> {
        match self.entries[block] {
            // SAFETY: as above. Code that calls no closure never looks for its `Execution`, and cannot fail.
            Some((function, None)) if self.machine.pinned.callees.is_empty() => unsafe {
                function(memory.slots.as_ptr(), 0, super::jit::NO_BUFFER)
            },
            _ => return self.pull_with_closures(block, memory),
        };
        Ok(())
    }
}

impl Native {
    #[inline(never)]
    fn pull_with_closures(&self, block: BlockId, memory: &mut Memory) -> Result<()> {
        self.block(block, &mut memory.execution(self, &mut crate::ir::NoSink))
    }
}
