//! Pulling from a plan, which is the same for closures and native code.

use super::Pulls;
use super::frame::{Code, Frame, with_stack_for};
use super::kernel::{Interface, Kernel, State, instance};
use crate::error::Result;
use crate::graph::NoOutlet;
use crate::graph::plan::{Entry, Plan, STEPS, SlotId};
use crate::library::Slot;
use crate::value::{Value, View};
use std::sync::Arc;

/// A plan with its code.
pub(super) struct Planned<C> {
    pub plan: Plan,
    pub code: C,
    /// For each input, the flags of the results that depend on it. Inputs that are 64 apart share a list.
    dependants: Vec<Vec<SlotId>>,
    impure: Vec<SlotId>,
}

impl<C> Planned<C> {
    pub fn new(plan: Plan, code: C) -> Planned<C> {
        let reached = |input: usize| {
            plan.memos.iter().filter(|memo| memo.inputs >> input & 1 != 0).map(|memo| memo.done).collect()
        };
        let impure = plan.memos.iter().filter(|memo| memo.is_impure).map(|memo| memo.done).collect();
        Planned { impure, dependants: (0..plan.inputs.len().min(64)).map(reached).collect(), plan, code }
    }
}

struct Pulling<C> {
    frame: Frame,
    /// The values of the inputs, which their slots borrow from.
    held: Box<[Value]>,
    program: Arc<Planned<C>>,
}

impl<C: Code> Pulls for Planned<C> {
    fn kernel(self: Arc<Self>, interface: Arc<Interface>) -> Box<dyn Kernel> {
        let held = vec![Value::NONE; self.plan.inputs.len()].into();
        instance(interface, Pulling { frame: Frame::new(&self.plan), held, program: self })
    }
}

impl<C: Code> State for Pulling<C> {
    #[inline]
    fn set(&mut self, input: usize, value: Value) {
        let (operand, slots) = (self.program.plan.inputs[input], &self.frame.slots);
        let clear = |flags: &[SlotId]| flags.iter().for_each(|&done| slots[done as usize].set(Slot::default()));
        clear(&self.program.impure);
        if self.held[input].view().is_same(value.view()) {
            return;
        }
        self.held[input] = value;
        let view = self.held[input].view();
        slots[operand.slot as usize].set(Slot::of(view));
        if let Some(present) = operand.present {
            slots[present as usize].set(Slot::scalar((!view.is_none()).into()));
        }
        let stamp = &slots[self.program.plan.stamps[input] as usize];
        stamp.set(Slot::scalar(stamp.get().bits + 1));
        clear(&self.program.dependants[input % 64]);
    }

    fn steps(&self) -> u64 {
        self.frame.slots[STEPS as usize].get().bits
    }

    #[inline]
    fn pull(&mut self, output: usize) -> Result<View<'_>> {
        let Planned { plan, code, .. } = &*self.program;
        let Entry { block, result, done } = plan.entries[output];
        if self.frame.slots[done as usize].get().bits == 0 {
            with_stack_for(plan, || code.block(block, &mut self.frame.run(code, &mut NoOutlet)))?;
        }
        // SAFETY: the entry has just made sure of its result, and the view keeps the kernel from running again.
        Ok(unsafe { result.view(&self.frame.slots) })
    }
}
