//! The columns of a stream, and the passes that fill them.

use super::cells::{Filler, take_cells};
use super::hoist::{Hoisted, hoist};
use super::kernels::{LANES, Lanes, SimdLevel, VectorFn, look_up};
use super::prefetch::Prefetch;
use crate::engines::closures::{Closure, closure};
use crate::engines::keys::Keys;
use crate::engines::memory::Execution;
use crate::plan::{Plan, ROWS, SlotId, Step};
use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

/// The passes of a stream. The first columns hold the keys.
#[derive(Default)]
pub(crate) struct ColumnPasses {
    passes: Vec<ColumnPass>,
    /// For each constant, the column that holds it in every lane.
    broadcasts: HashMap<u64, usize>,
    count: usize,
    /// The scalar keys that anything reads.
    keys: Vec<usize>,
    prefetches: Vec<Prefetch<usize>>,
    cells: Vec<(usize, Filler)>,
    /// The column of each slot that the row function reads from one.
    pub of_slot: HashMap<SlotId, usize>,
}

/// A pass never writes to a column that it reads.
enum ColumnPass {
    Vector {
        kernel: VectorFn,
        out: usize,
        operands: [usize; 3],
        constants: Box<[u64]>,
    },
    /// A call for each row that needs it. Back to back, the processor overlaps them.
    Calls {
        call: Closure,
        out: usize,
        result: SlotId,
        operands: Vec<(SlotId, usize)>,
        guard: usize,
    },
    /// Asks memory for the excerpts of this lane.
    Prefetch(usize),
}

impl Hoisted {
    fn reads(&self) -> SmallVec<[SlotId; 4]> {
        let mut reads = smallvec::smallvec![self.guard];
        self.step.visit_reads(|slot| reads.push(slot));
        reads
    }
}

/// Moves the steps that some slots need to the front, and tells how many those are.
fn first_those_for(mut steps: Vec<Hoisted>, mut needed: HashSet<SlotId>) -> (Vec<Hoisted>, usize) {
    for step in steps.iter().rev() {
        if needed.contains(&step.out) {
            needed.extend(step.reads());
        }
    }
    steps.sort_by_key(|step| !needed.contains(&step.out));
    let count = steps.partition_point(|step| needed.contains(&step.out));
    (steps, count)
}

impl ColumnPasses {
    pub fn hoist(plan: &mut Plan, level: SimdLevel) -> ColumnPasses {
        let (hoisted, excerpts) = (hoist(plan), Prefetch::find_all(plan));
        let (mut hoisted, early) = first_those_for(hoisted, excerpts.iter().map(|own| own.start).collect());
        // Going backwards, the first read of a column is its last, unless the row function reads it too.
        let mut is_read = vec![false; plan.slots.len()];
        plan.blocks.iter().flatten().for_each(|step| step.visit_reads(|slot| is_read[slot as usize] = true));
        let mut passes = Vec::new();
        while let Some(hoisted) = hoisted.pop() {
            if is_read[hoisted.out as usize] {
                let mut ended = hoisted.reads();
                ended.retain(|slot| !std::mem::replace(&mut is_read[*slot as usize], true));
                passes.push((hoisted, ended));
            }
        }

        let scalars = plan.inputs.iter().zip(0..).filter(|(key, _)| key.ty.is_scalar() && is_read[key.slot as usize]);
        let keys = scalars.clone().map(|(_, column)| column).collect();
        let of_slot = scalars.map(|(key, column)| (key.slot, column)).collect();
        let mut columns = ColumnPasses { count: plan.inputs.len(), keys, of_slot, ..ColumnPasses::default() };
        let mut free = Vec::new();
        for (hoisted, ended) in passes.into_iter().rev() {
            let out = free.pop().unwrap_or_else(|| columns.add());
            let pass = columns.pass(plan, level, &hoisted, out);
            columns.passes.push(pass);
            columns.of_slot.insert(hoisted.out, out);
            free.extend(ended.iter().filter_map(|slot| columns.of_slot.remove(slot)));
        }
        let prefetch = |own: Prefetch<SlotId>| columns.of_slot.get(&own.start).map(|&column| own.in_column(column));
        columns.prefetches = excerpts.into_iter().filter_map(prefetch).collect();
        columns.spread_prefetches(early);
        columns.cells = take_cells(plan, &columns.of_slot);
        columns
    }

    /// Puts them among the passes after the `early` ones, since a processor waits for only a few lines at a time.
    fn spread_prefetches(&mut self, early: usize) {
        let later = self.passes.len() - early;
        for lane in (0..LANES).rev().filter(|_| !self.prefetches.is_empty()) {
            self.passes.insert(early + later * lane / LANES, ColumnPass::Prefetch(lane));
        }
    }

    fn pass(&mut self, plan: &Plan, level: SimdLevel, hoisted: &Hoisted, out: usize) -> ColumnPass {
        match hoisted.step {
            Step::Prim { prim, operands, .. } => {
                let uniform = operands[1..prim.arity()].iter().all(|&slot| plan.constant(slot).is_some());
                let constants = operands.map(|slot| plan.constant(slot).unwrap_or(0)).into();
                let operands = if uniform { [operands[0]; 3] } else { operands }.map(|slot| self.column(plan, slot));
                ColumnPass::Vector { kernel: level.kernel(prim, uniform), out, operands, constants }
            }
            Step::Lookup { ref table, index, .. } => {
                let constants = table.iter().map(|value| value.view().bits()).collect();
                ColumnPass::Vector { kernel: look_up, out, operands: [self.column(plan, index); 3], constants }
            }
            ref call => {
                let mut operands = Vec::new();
                call.visit_reads(|slot| operands.extend(self.of_slot.get(&slot).map(|&column| (slot, column))));
                let guard = self.column(plan, hoisted.guard);
                ColumnPass::Calls { call: closure(call), out, result: hoisted.out, operands, guard }
            }
        }
    }

    fn column(&mut self, plan: &Plan, slot: SlotId) -> usize {
        let Some(bits) = plan.constant(slot) else { return self.of_slot[&slot] };
        self.broadcasts.get(&bits).copied().unwrap_or_else(|| {
            self.broadcasts.insert(bits, self.count);
            self.add()
        })
    }

    fn add(&mut self) -> usize {
        self.count += 1;
        self.count - 1
    }

    pub fn passes(&self) -> usize {
        self.passes.iter().filter(|pass| !matches!(pass, ColumnPass::Prefetch(_))).count()
    }

    /// One thread's memory for the columns.
    pub fn allocate(&self) -> Box<[Lanes]> {
        let mut memory = vec![Lanes::new([0; LANES]); self.count];
        self.broadcasts.iter().for_each(|(&bits, &column)| memory[column].0.fill(bits));
        memory.into()
    }

    /// Computes the columns of at most `LANES` rows.
    pub fn fill(&self, columns: &mut [Lanes], keys: Keys<'_>, exec: &mut Execution<'_>) {
        assert_eq!(columns.len(), self.count);
        let rows = keys.rows() as usize;
        for &key in self.keys.iter().filter(|&&key| key < keys.depth() && keys.value(key, 0).is_none()) {
            keys.copy(key, &mut columns[key].0);
        }
        for pass in &self.passes {
            match pass {
                ColumnPass::Vector { kernel, out, operands: [a, b, c], constants } => {
                    let memory = columns.as_mut_ptr();
                    // SAFETY: all four are below `count`, `out` is none of the others, and a `SimdLevel` is one that is available.
                    unsafe {
                        kernel(&mut *memory.add(*out), &*memory.add(*a), &*memory.add(*b), &*memory.add(*c), constants)
                    };
                }
                ColumnPass::Prefetch(lane) => self.prefetches.iter().for_each(|own| own.run(columns, *lane)),
                ColumnPass::Calls { call, out, result, operands, guard } => {
                    let needed = columns[*guard].0[..rows].iter().rev();
                    let mut lanes = needed.fold(0, |lanes, &flag| lanes << 1 | u64::from(flag != 0));
                    while lanes != 0 {
                        let lane = lanes.trailing_zeros() as usize;
                        lanes &= lanes - 1;
                        operands.iter().for_each(|&(slot, column)| exec.set_bits(slot, columns[column].0[lane]));
                        call(exec).expect("only a total call is a pass");
                        columns[*out].0[lane] = exec.bits(*result);
                    }
                }
            }
        }
        for (cell, filler) in &self.cells {
            filler.append(columns, rows, &mut exec.buffers[ROWS].cells[*cell]);
        }
    }
}

const _: () = assert!(LANES <= u64::BITS as usize);
