//! Taking the cheap, total steps of a stream out of its row, to run them over many rows at a time.

use super::vector::{Column, Kernel, LANES, Level, look_up};
use crate::engines::Keys;
use crate::graph::plan::{BlockId, Plan, SlotId, Step, Write};
use crate::tile::Cells;
use foldhash::{HashMap, HashSet};

/// How many branches deep a step is still computed for every row.
const SPECULATION_DEPTH: usize = 4;

/// Keeps the columns of any program within a few tens of MiB for each thread.
const MAX_PASSES: usize = 100_000;

/// The passes of a stream. The first columns hold the keys.
#[derive(Default)]
pub(super) struct Columns {
    passes: Vec<Pass>,
    /// The columns that hold one constant in every lane.
    broadcasts: Vec<(usize, u64)>,
    count: usize,
    /// The cells that are filled straight from a column, each with that column.
    cells: Vec<(usize, usize)>,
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
        let (keys, row): (Vec<_>, _) = (plan.inputs.iter().map(|input| input.slot).collect(), plan.entries[0].block);
        let mut hoister = Hoister {
            visited: vec![false; plan.blocks.len()],
            plan,
            columnar: keys.iter().copied().collect(),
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

        let mut columns =
            Columns { count: keys.len(), of_slot: keys.into_iter().zip(0..).collect(), ..Columns::default() };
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
        plan.blocks[row].retain(|step| {
            let Step::Write(_, Write::Cell { column: cell, value }) = step else { return true };
            let column = columns.of_slot.get(&value.slot).filter(|_| value.present.is_none());
            columns.cells.extend(column.map(|&column| (*cell, column)));
            column.is_none()
        });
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

    /// Computes the columns of at most `LANES` rows.
    pub fn fill(&self, columns: &mut [Column], keys: Keys<'_>, cells: &mut [Cells]) {
        assert_eq!(columns.len(), self.count);
        (0..keys.depth()).for_each(|key| keys.copy(key, &mut columns[key].0));
        let memory = columns.as_mut_ptr();
        for Pass { kernel, out, operands: [a, b, c], constants } in &self.passes {
            // SAFETY: all four are below `count`, `out` is none of the others, and a `Level` is one that is available.
            unsafe { kernel(&mut *memory.add(*out), &*memory.add(*a), &*memory.add(*b), &*memory.add(*c), constants) };
        }
        for &(cell, column) in &self.cells {
            cells[cell].words.extend_from_slice(&columns[column].0[..keys.rows() as usize]);
        }
    }
}
