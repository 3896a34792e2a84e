//! Cutting a plan into functions of bounded size, since Cranelift's time and memory grow faster than a function does.

use super::coverage::has_lowering;
use crate::plan::{BlockId, BufferId, ONE, Plan, ROWS, SlotId, Step};
use foldhash::fast::RandomState;
use indexmap::IndexSet;

/// The most steps in a function, give or take a branch whose arms each have that many.
const MAX_STEPS: usize = 500;

/// The most steps in a region that is lowered at each of its uses rather than called.
const MAX_COPIED_STEPS: usize = 16;

pub(crate) struct Function {
    pub block: BlockId,
    /// The buffer that Rust must lend when it calls the function.
    pub buffer: Option<BufferId>,
    /// Whether it runs its block once for each row of a batch.
    pub is_row_loop: bool,
}

pub(crate) struct Functions {
    pub list: Vec<Function>,
    /// For each block that is a function, its place in the list.
    pub of_block: foldhash::HashMap<BlockId, usize>,
    /// For each slot, whether it is read by more than the lowered steps of the function that computes it.
    pub escapes: Vec<bool>,
    /// For each block: how many steps run it, and its size after `fit`.
    uses: Vec<u32>,
    sizes: foldhash::HashMap<BlockId, usize>,
}

/// Whether the blocks of a step are lowered inline, unless they are too large.
fn inlines_blocks(step: &Step) -> bool {
    matches!(step, Step::If { .. } | Step::Count { .. } | Step::Render { .. })
}

impl Functions {
    pub fn cut(plan: &mut Plan, is_stream: bool) -> Functions {
        let mut uses = vec![0; plan.blocks.len()];
        plan.blocks.iter().flatten().flat_map(Step::blocks).for_each(|block| uses[block] += 1);
        let (list, of_block, sizes) = Default::default();
        let mut functions = Functions { list, of_block, escapes: vec![false; plan.slots.len()], uses, sizes };
        for entry in &plan.entries {
            functions.add(entry.block, is_stream.then_some(ROWS), is_stream);
        }
        let mut next = 0;
        while let Some(function) = functions.list.get(next) {
            functions.fit(plan, function.block);
            next += 1;
        }
        let mut available = IndexSet::default();
        for number in 0..functions.list.len() {
            available.clear();
            functions.find_escapes(plan, functions.list[number].block, &mut available);
        }
        for result in plan.entries.iter().flat_map(|entry| [Some(entry.result.slot), entry.result.present]).flatten() {
            functions.escapes[result as usize] = true;
        }
        functions
    }

    fn add(&mut self, block: BlockId, buffer: Option<BufferId>, is_row_loop: bool) {
        self.of_block.entry(block).or_insert_with(|| {
            self.list.push(Function { block, buffer, is_row_loop });
            self.list.len() - 1
        });
    }

    /// Moves steps out of a block until it is small enough, and gives its size.
    fn fit(&mut self, plan: &mut Plan, block: BlockId) -> usize {
        if let Some(&size) = self.sizes.get(&block) {
            return size;
        }
        let mut sized = Vec::new();
        for step in std::mem::take(&mut plan.blocks[block]) {
            let mut size = if let Step::Invalidate { keys, .. } = &step { keys.len() } else { 1 };
            for inner in step.blocks() {
                match &step {
                    _ if self.of_block.contains_key(&inner) => {}
                    _ if inlines_blocks(&step) => size += crate::ir::deeper(|| self.fit(plan, inner)),
                    Step::Once { .. } => match crate::ir::deeper(|| self.fit(plan, inner)) {
                        own if own <= MAX_COPIED_STEPS || self.uses[inner] == 1 => size += own,
                        _ => self.add(inner, None, false),
                    },
                    Step::Enumerate(each) if inner == each.body => self.add(inner, each.buffer, false),
                    Step::Row { .. } => self.add(inner, Some(ROWS), false),
                    _ => self.add(inner, None, false),
                }
            }
            sized.push((step, size));
        }
        let total = |sized: &[(Step, usize)]| sized.iter().map(|(_, size)| size).sum::<usize>();
        while sized.len() > 1 && total(&sized) > MAX_STEPS {
            sized = self.group(plan, sized);
        }
        let mut size = total(&sized);
        if size > MAX_STEPS && !self.of_block.contains_key(&block) {
            (sized, size) = (self.group(plan, sized), 1);
        }
        plan.blocks[block] = sized.into_iter().map(|(step, _)| step).collect();
        self.sizes.insert(block, size);
        size
    }

    /// Makes a function of each run of steps, and gives the steps that call those.
    fn group(&mut self, plan: &mut Plan, sized: Vec<(Step, usize)>) -> Vec<(Step, usize)> {
        let (mut calls, mut room, empty) = (Vec::new(), 0, plan.blocks.len());
        plan.blocks.push(Vec::new());
        for (step, size) in sized {
            if size > room {
                self.add(plan.blocks.len(), None, false);
                calls.push((Step::If { condition: ONE, then: plan.blocks.len(), otherwise: empty }, 1));
                plan.blocks.push(Vec::new());
                room = MAX_STEPS;
            }
            room = room.saturating_sub(size);
            plan.blocks.last_mut().expect("one was just made").push(step);
        }
        calls
    }

    /// Finds the slots that escape. `available` holds those that are SSA values at this point.
    fn find_escapes(&mut self, plan: &Plan, block: BlockId, available: &mut IndexSet<SlotId, RandomState>) {
        for step in &plan.blocks[block] {
            let is_lowered = has_lowering(step);
            step.visit_reads(|slot| self.escapes[slot as usize] |= !is_lowered || !available.contains(&slot));
            if let Step::Prim { out, .. } | Step::Lookup { out, .. } | Step::Count { index: out, .. } = *step {
                available.insert(out);
            }
            let before = available.len();
            for inner in step.blocks() {
                if !self.of_block.contains_key(&inner) {
                    crate::ir::deeper(|| self.find_escapes(plan, inner, available));
                }
            }
            if let Step::Once { .. } = step {
                available.truncate(before);
            }
        }
    }
}
