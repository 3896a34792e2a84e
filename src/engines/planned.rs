//! Pulling from a plan, which is the same for closures and native code.

use super::Pulls;
use super::frame::{Code, Memory, set_bits, with_stack_for};
use super::kernel::{Interface, Kernel, State, instance};
use crate::diagnostics::Result;
use crate::ir::Slot;
use crate::plan::{CachedResult, EntryPoint, Flag, Plan, SPENT, STEPS};
use crate::value::{Type, Value, View};
use std::sync::Arc;

/// A plan with its code.
pub(super) struct Planned<C> {
    pub plan: Plan,
    pub code: C,
    /// For each input, the flags that a change of it clears. Inputs that are 64 apart share them.
    dependants: Vec<Vec<Flag>>,
    /// The flags that any set clears.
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

struct Pulling<C> {
    frame: Memory,
    /// The values of the inputs that are no scalars, which their slots borrow from.
    held: Box<[Value]>,
    program: Arc<Planned<C>>,
}

impl<C: Code> Pulls for Planned<C> {
    fn kernel(self: Arc<Self>, interface: Arc<Interface>) -> Box<dyn Kernel> {
        let held = vec![Value::NONE; self.plan.inputs.len()].into();
        instance(interface, Pulling { frame: Memory::new(&self.plan), held, program: self })
    }
}

impl<C> Pulling<C> {
    /// Puts a value in an input's slots, and forgets what it may have changed.
    #[inline(always)]
    fn start_cycle(&self, input: usize, value: Slot, is_present: bool, is_same: bool) {
        let (operand, slots) = (self.program.plan.inputs[input], &*self.frame.slots);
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

impl<C: Code> State for Pulling<C> {
    #[inline(always)]
    fn set_scalar(&mut self, input: usize, _: Type, bits: u64) {
        let old = self.frame.slots[self.program.plan.inputs[input].slot as usize].get().bits;
        self.start_cycle(input, Slot::scalar(bits), true, old == bits);
    }

    fn set(&mut self, input: usize, value: Value) {
        let is_same = self.held[input].view().is_same(value.view());
        if !is_same {
            self.held[input] = value;
            let stamp = &self.frame.slots[self.program.plan.versions[input] as usize];
            set_bits(stamp, stamp.get().bits + 1);
        }
        let held = self.held[input].view();
        self.start_cycle(input, Slot::of(held), !held.is_none(), is_same);
    }

    #[inline(always)]
    fn pull(&mut self, output: usize) -> Result<View<'_>> {
        let Planned { plan, code, .. } = &*self.program;
        let &EntryPoint { block, ref result, done } = &plan.entries[output];
        if self.frame.slots[done.slot as usize].get().bits & done.mask == 0 {
            set_bits(&self.frame.slots[SPENT as usize], 0);
            with_stack_for(plan, || code.pull(block, &mut self.frame))?;
            if done.mask != 0 {
                let flags = &self.frame.slots[done.slot as usize];
                set_bits(flags, flags.get().bits | done.mask);
            }
        }
        // SAFETY: the entry has made sure of its result, and the view keeps the kernel from running again.
        Ok(unsafe { result.view(&self.frame.slots) })
    }

    fn steps(&self) -> u64 {
        self.frame.slots[STEPS as usize].get().bits
    }
}
