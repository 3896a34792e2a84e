//! Hoisting the steps that cannot fail out of the row, to run them over many rows at a time.

use crate::ir::{Flags, Prim};
use crate::plan::{BlockId, CallStep, ONE, Plan, SlotId, Step, ZERO};
use foldhash::HashSet;

/// How many branches deep a cheap step is still computed for every row.
const SPECULATION_DEPTH: usize = 4;

/// Keeps the columns of any program within a few tens of MiB for each thread.
const MAX_PASSES: usize = 100_000;

/// A call is made only in the rows where `guard` is not 0.
pub(crate) struct Hoisted {
    pub step: Step,
    pub out: SlotId,
    pub guard: SlotId,
}

/// The hoisted steps, each after those that it reads.
pub(crate) fn hoist(plan: &mut Plan) -> Vec<Hoisted> {
    let row = plan.entries[0].block;
    let columnar = plan.inputs.iter().filter(|key| key.ty.is_scalar()).map(|key| key.slot).collect();
    let mut hoister = Hoister { visited: vec![false; plan.blocks.len()], plan, columnar, hoisted: Vec::new() };
    hoister.take_from(row, 0, Some(&[]));
    hoister.hoisted
}

struct Hoister<'a> {
    plan: &'a mut Plan,
    columnar: HashSet<SlotId>,
    visited: Vec<bool>,
    hoisted: Vec<Hoisted>,
}

/// The conditions on the way to a block, each with whether it holds there.
type Path = [(SlotId, bool)];

fn is_total_and_scalar(CallStep { func, operands, .. }: &CallStep) -> bool {
    let is_total = !func.flags.intersects(Flags::FAILS | Flags::IMPURE);
    is_total && func.result.is_scalar() && operands.iter().all(|operand| operand.ty.is_scalar())
}

impl Hoister<'_> {
    fn is_ready(&self, slot: SlotId) -> bool {
        self.columnar.contains(&slot) || self.plan.constant(slot).is_some()
    }

    fn take(&mut self, step: Step, out: SlotId, guard: SlotId) {
        self.columnar.insert(out);
        self.hoisted.push(Hoisted { step, out, guard });
    }

    fn select(&mut self, operands: [SlotId; 3], out: SlotId) {
        self.take(Step::Prim { prim: Prim::Select, operands, out }, out, ONE);
    }

    /// A slot that is not 0 in the rows that take a path.
    fn guard(&mut self, path: &Path) -> SlotId {
        path.iter().fold(ONE, |guard, &(condition, holds)| {
            if guard == ONE && holds {
                return condition;
            }
            let out = self.plan.slots.len() as SlotId;
            self.plan.slots.push(None);
            self.select(if holds { [condition, guard, ZERO] } else { [condition, ZERO, guard] }, out);
            out
        })
    }

    /// `path` is None if the rows that run the block are not known in advance.
    fn take_from(&mut self, block: BlockId, depth: usize, path: Option<&Path>) {
        if depth > SPECULATION_DEPTH || std::mem::replace(&mut self.visited[block], true) {
            return;
        }
        for step in std::mem::take(&mut self.plan.blocks[block]) {
            let mut is_ready = self.hoisted.len() < MAX_PASSES;
            step.visit_reads(|slot| is_ready &= self.is_ready(slot));
            match (&step, path) {
                (&Step::Prim { out, .. }, _) if is_ready => self.take(step, out, ONE),
                (&Step::Lookup { out, ty, .. }, _) if is_ready && ty.is_scalar() => self.take(step, out, ONE),
                (Step::Call(call), Some(path)) if is_ready && is_total_and_scalar(call) => {
                    let (out, guard) = (call.out, self.guard(path));
                    self.take(step, out, guard);
                }
                (&Step::If { condition, then, otherwise }, _) => {
                    for (arm, holds) in [(then, true), (otherwise, false)] {
                        let path = path.filter(|_| is_ready).map(|path| [path, &[(condition, holds)]].concat());
                        self.take_from(arm, depth + 1, path.as_deref());
                    }
                    if is_ready {
                        self.merge_results(condition, then, otherwise);
                    }
                    if [then, otherwise].iter().any(|&arm| !self.plan.blocks[arm].is_empty()) {
                        self.plan.blocks[block].push(step);
                    }
                }
                (&Step::Render { body, .. }, _) => {
                    crate::ir::deeper(|| self.take_from(body, depth, path));
                    self.plan.blocks[block].push(step);
                }
                _ => {
                    step.blocks().into_iter().for_each(|inner| self.take_from(inner, depth + 1, None));
                    self.plan.blocks[block].push(step);
                }
            }
        }
    }

    /// Where both arms of a branch end by moving a column into the same slot, that slot is a selection between them.
    fn merge_results(&mut self, condition: SlotId, then: BlockId, otherwise: BlockId) {
        // The last two steps of an arm move its value, and whether that is None.
        for back in [2, 1] {
            let moved = |arm: BlockId| match *self.plan.blocks[arm].iter().nth_back(back - 1)? {
                Step::Move { from, to, ty } if ty.is_scalar() && self.is_ready(from) => Some((from, to)),
                _ => None,
            };
            let Some(((first, out), (second, _))) = moved(then).zip(moved(otherwise)).filter(|(a, b)| a.1 == b.1)
            else {
                continue;
            };
            for arm in [then, otherwise] {
                let steps = &mut self.plan.blocks[arm];
                steps.remove(steps.len() - back);
            }
            self.select([condition, first, second], out);
        }
    }
}
