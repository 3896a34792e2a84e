//! In the stream of a child table, keeping what is costly and the same for all children of a parent.

use super::rewriter::Rewriter;
use crate::ir::Wire;
use crate::ir::{Effects, Flags, Op, Scope};

impl Rewriter<'_> {
    /// A node of the target, kept by the keys that it reads if the last key is not among those.
    pub(super) fn once_for_parent(&mut self, wire: Wire) -> Wire {
        let (node, last) = (&self.target.graph[wire], self.input_wires.len() - 1);
        let is_worth_it = match &node.op {
            Op::Fold => true,
            // What a kept result borrowed from could move.
            Op::Call(func) if func.flags.contains(Flags::BORROWS) => false,
            Op::Call(func) => node.is_costly() || node.ty.is_scalar() && !func.flags.contains(Flags::FAILS),
            _ => false,
        };
        let is_parents = node.inputs >> last == 0 && node.scope == Scope::CYCLE;
        if !is_worth_it || !is_parents || node.effects.intersects(Effects::IMPURE) {
            return wire;
        }
        if !self.kept.contains_key(&wire) {
            let keys = (0..last).filter(|key| node.inputs >> key & 1 != 0).map(|key| self.input_wires[key]).collect();
            let kept = self.kept_by(keys, wire);
            self.kept.insert(wire, kept);
        }
        self.kept[&wire]
    }
}
