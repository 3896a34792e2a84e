//! Pulling from a plan, which is the same for closures and native code.

use super::kernel::{Interface, Kernel, KernelState, instance};
use super::memory::{Code, Memory, set_bits, with_stack_for};
use super::traits::Pulls;
use crate::diagnostics::Result;
use crate::ir::{Operand, Slot};
use crate::plan::{CachedResult, EntryPoint, Flag, Plan, SPENT, STEPS};
use crate::value::{Type, Value, View};
use std::sync::Arc;

/// A plan with its code.
pub(super) struct Planned<C> {
    pub plan: Plan,
    pub code: C,
    /// For each input, the flags that a change of it clears. Inputs that are 64 apart share them.
    dependants: Vec<Vec<Flag>>,
    /// The flags that setting any input clears, even to the same value.
    impure: Vec<Flag>,
}

impl<C> Planned<C> {
    pub fn new(plan: Plan, code: C) -> Planned<C> {
        let flags = |is_cleared: &dyn Fn(&CachedResult) -> bool| {
            let mut flags: Vec<_> = plan.memos.iter().filter(|memo| is_cleared(memo)).map(|memo| memo.done).collect();
            flags.dedup_by(|next, all| (next.slot == all.slot).then(|| all.mask |= next.mask).is_some());
            flags
        };
        let dependants =
            (0..plan.inputs.len().min(64)).map(|input| flags(&|memo| memo.is_impure || memo.inputs >> input & 1 != 0));
        Planned { dependants: dependants.collect(), impure: flags(&|memo| memo.is_impure), plan, code }
    }
}

struct PlanKernel<C> {
    memory: Memory,
    /// The values of the non-scalar inputs, which their slots borrow from.
    held: Box<[Value]>,
    program: Arc<Planned<C>>,
}

impl<C: Code> Pulls for Planned<C> {
    fn kernel(self: Arc<Self>, interface: Arc<Interface>) -> Box<dyn Kernel> {
        let held = vec![Value::NONE; self.plan.inputs.len()].into();
        instance(interface, PlanKernel { memory: Memory::new(&self.plan), held, program: self })
    }
}

impl<C: Code> PlanKernel<C> {
    /// Brings an output up to date, and gives where it is.
    #[inline(always)]
    fn compute(&mut self, output: usize) -> Result<Operand> {
        let Planned { plan, code, .. } = &*self.program;
        let &EntryPoint { block, result, done } = &plan.entries[output];
        if self.memory.slots[done.slot as usize].get().bits & done.mask == 0 {
            set_bits(&self.memory.slots[SPENT as usize], 0);
            with_stack_for(plan, || code.pull(block, &mut self.memory))?;
            if done.mask != 0 {
                let flags = &self.memory.slots[done.slot as usize];
                set_bits(flags, flags.get().bits | done.mask);
            }
        }
        Ok(result)
    }

    /// Puts a value in an input's slots, and invalidates the cached results that may depend on it.
    #[inline(always)]
    fn store_input(&self, input: usize, value: Slot, is_present: bool, is_same: bool) {
        let operand = self.program.plan.inputs[input];
        let slots = &*self.memory.slots;
        slots[operand.slot as usize].set(value);
        let is_same = is_same
            & operand.present.is_none_or(|flag| {
                slots[flag as usize].replace(Slot::scalar(is_present.into())).bits == u64::from(is_present)
            });
        for &Flag { slot, mask } in if is_same { &self.program.impure } else { &self.program.dependants[input % 64] } {
            set_bits(&slots[slot as usize], slots[slot as usize].get().bits & !mask);
        }
    }
}

impl<C: Code> KernelState for PlanKernel<C> {
    #[inline(always)]
    fn set_scalar(&mut self, input: usize, _: Type, bits: u64) {
        let old = self.memory.slots[self.program.plan.inputs[input].slot as usize].get().bits;
        self.store_input(input, Slot::scalar(bits), true, old == bits);
    }

    fn set(&mut self, input: usize, value: Value) {
        let is_same = self.held[input].view().is_same(value.view());
        if !is_same {
            self.held[input] = value;
            let stamp = &self.memory.slots[self.program.plan.versions[input] as usize];
            set_bits(stamp, stamp.get().bits + 1);
        }
        let held = self.held[input].view();
        self.store_input(input, Slot::of(held), !held.is_none(), is_same);
    }

    #[inline(always)]
    fn pull_into(&mut self, output: usize, value: &mut Value) -> Result<()> {
        let result = self.compute(output)?;
        if result.present.is_none() && value.as_scalar().is_some_and(|(ty, _)| ty == result.ty) {
            value.set_scalar(result.ty, self.memory.slots[result.slot as usize].get().bits);
        } else {
            // SAFETY: the result was computed or is cached.
            *value = unsafe { result.view(&self.memory.slots) }.to_value();
        }
        Ok(())
    }

    #[inline(always)]
    fn pull(&mut self, output: usize) -> Result<View<'_>> {
        let result = self.compute(output)?;
        // SAFETY: the result was computed or is cached, and the view keeps the kernel from running again.
        Ok(unsafe { result.view(&self.memory.slots) })
    }

    fn steps(&self) -> u64 {
        self.memory.slots[STEPS as usize].get().bits
    }
}
