//! Taking the cheap, total steps of a stream out of its row, to run them over many rows at a time.

use super::vector::{Column, Kernel, LANES, Level, look_up};
use crate::graph::plan::{BlockId, Plan, SlotId, Step};
use foldhash::{HashMap, HashSet};

/// How many branches deep a step is still computed for every row.
const SPECULATION_DEPTH: usize = 4;

/// Keeps the columns of any program within a few tens of MiB for each thread.
const MAX_PASSES: usize = 100_000;

/// The passes of a stream. Column 0 holds the cycle numbers.
#[derive(Default)]
pub(super) struct Columns {
    passes: Vec<Pass>,
    /// The columns that hold one constant in every lane.
    broadcasts: Vec<(usize, u64)>,
    count: usize,
    /// The column of each slot that the row function reads from one.
    pub of_slot: HashMap<SlotId, usize>,
}

struct Pass {
    kernel: Kernel,
    /// It is none of the operands.
    out: usize,
    operands: [usize; 3],
    constants: Box<[u64]>,
}

/// The result and the operands of a step that can be a pass.
fn shape(step: &Step) -> Option<(SlotId, [SlotId; 3])> {
    match *step {
        Step::Prim { operands, out, .. } => Some((out, operands)),
        Step::Lookup { index, out, ty, .. } if ty.is_scalar() => Some((out, [index; 3])),
        _ => None,
    }
}

struct Hoister<'a> {
    plan: &'a mut Plan,
    columnar: HashSet<SlotId>,
    visited: Vec<bool>,
    taken: Vec<Step>,
}

impl Hoister<'_> {
    fn take_from(&mut self, block: BlockId, depth: usize) {
        if depth > SPECULATION_DEPTH || std::mem::replace(&mut self.visited[block], true) {
            return;
        }
        for step in std::mem::take(&mut self.plan.blocks[block]) {
            let is_ready = |slot: &SlotId| self.columnar.contains(slot) || self.plan.constant(*slot).is_some();
            let has_room = self.taken.len() < MAX_PASSES;
            if let Some((out, _)) = shape(&step).filter(|(_, operands)| has_room && operands.iter().all(is_ready)) {
                self.columnar.insert(out);
                self.taken.push(step);
                continue;
            }
            let depth = depth + usize::from(!matches!(step, Step::Render { .. }));
            step.blocks().into_iter().for_each(|inner| crate::graph::deeper(|| self.take_from(inner, depth)));
            self.plan.blocks[block].push(step);
        }
    }
}

impl Columns {
    pub fn hoist(plan: &mut Plan, level: Level) -> Columns {
        let (cycle, row) = (plan.inputs[0].slot, plan.entries[0].block);
        let mut hoister = Hoister {
            visited: vec![false; plan.blocks.len()],
            plan,
            columnar: [cycle].into_iter().collect(),
            taken: Vec::new(),
        };
        hoister.take_from(row, 0);
        let Hoister { plan, taken, .. } = hoister;

        // A column is free again after the last pass that reads it, unless the row function does too.
        let mut last_read: HashMap<SlotId, usize> = HashMap::default();
        for (number, step) in taken.iter().enumerate() {
            step.visit_reads(|slot| _ = last_read.insert(slot, number));
        }
        plan.blocks.iter().flatten().for_each(|step| step.visit_reads(|slot| _ = last_read.remove(&slot)));

        let mut columns = Columns { count: 1, of_slot: [(cycle, 0)].into_iter().collect(), ..Columns::default() };
        let (mut free, mut by_constant) = (Vec::new(), HashMap::default());
        for (number, step) in taken.iter().enumerate() {
            let (result, mut slots) = shape(step).expect("only such steps were taken");
            let (kernel, constants): (Kernel, _) = match step {
                Step::Prim { prim, .. } => {
                    let uniform = slots[1..prim.arity()].iter().all(|&slot| plan.constant(slot).is_some());
                    let constants = slots.map(|slot| plan.constant(slot).unwrap_or(0)).into();
                    slots = if uniform { [slots[0]; 3] } else { slots };
                    (level.kernel(*prim, uniform), constants)
                }
                Step::Lookup { table, .. } => (look_up, table.iter().map(|value| value.view().bits()).collect()),
                _ => unreachable!("only such steps were taken"),
            };
            let operands = slots.map(|slot| match plan.constant(slot) {
                Some(bits) => *by_constant.entry(bits).or_insert_with(|| columns.add()),
                None => columns.of_slot[&slot],
            });
            let out = free.pop().unwrap_or_else(|| columns.add());
            columns.of_slot.insert(result, out);
            columns.passes.push(Pass { kernel, out, operands, constants });
            let ended = slots.into_iter().filter(|slot| last_read.get(slot) == Some(&number));
            free.extend(ended.filter_map(|slot| columns.of_slot.remove(&slot)));
        }
        columns.broadcasts = by_constant.into_iter().map(|(bits, column)| (column, bits)).collect();
        columns
    }

    fn add(&mut self) -> usize {
        self.count += 1;
        self.count - 1
    }

    pub fn passes(&self) -> usize {
        self.passes.len()
    }

    /// One thread's memory for the columns.
    pub fn allocate(&self) -> Box<[Column]> {
        let mut memory = vec![Column([0; LANES]); self.count];
        self.broadcasts.iter().for_each(|&(column, bits)| memory[column].0.fill(bits));
        memory.into()
    }

    /// Computes the columns of the cycles from `first` on.
    pub fn fill(&self, memory: &mut [Column], first: u64) {
        assert_eq!(memory.len(), self.count);
        memory[0].0 = std::array::from_fn(|lane| first.wrapping_add(lane as u64));
        let memory = memory.as_mut_ptr();
        for Pass { kernel, out, operands: [a, b, c], constants } in &self.passes {
            // SAFETY: all four are below `count`, `out` is none of the others, and a `Level` is one that is available.
            unsafe { kernel(&mut *memory.add(*out), &*memory.add(*a), &*memory.add(*b), &*memory.add(*c), constants) };
        }
    }
}
