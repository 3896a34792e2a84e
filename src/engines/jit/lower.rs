//! From the steps of one function to Cranelift's instructions: values, calls and control flow.

use super::coverage::has_lowering;
use super::functions::{Function, Functions};
use super::pinned::Pinned;
use super::runtime::{Access, PinnedClosure, ROOM, SharedSlots, call_closure};
use super::staging::{STAGED, Stage};
use crate::diagnostics::Site;
use crate::engines::closures::{Closure, closure, end_render, total, write_row};
use crate::engines::memory::Execution;
use crate::engines::vector::{ColumnPasses, Lanes};
use crate::ir::Slot;
use crate::ir::budget::{MAX_REPETITIONS, overspent};
use crate::plan::{BlockId, Plan, ROWS, SPENT, SlotId, Step, WriteStep};
use crate::value::{Type, Value as Constant};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, SigRef, Value};
use cranelift_frontend::{FunctionBuilder, Variable};
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};
use std::sync::Arc;

/// For slots, columns and tables, which are all aligned.
const TRUSTED: MemFlagsData = MemFlagsData::trusted();

/// What all functions of a plan are lowered with.
#[derive(Clone, Copy)]
pub(crate) struct PlanContext<'a> {
    pub plan: &'a Plan,
    pub functions: &'a Functions,
    pub columns: &'a ColumnPasses,
    pub layout: SharedSlots,
    pub stages: &'a [Stage],
    pub ids: &'a [FuncId],
}

pub(crate) struct Lowering<'a> {
    pub b: FunctionBuilder<'a>,
    module: &'a mut JITModule,
    pub shared: PlanContext<'a>,
    pub pinned: &'a mut Pinned,
    signature: SigRef,
    slots: Value,
    lane: Value,
    failed: Block,
    /// The values that this function has computed. Each is computed where it dominates its reads.
    known: indexmap::IndexMap<SlotId, Value, foldhash::fast::RandomState>,
    pub cursor: Variable,
    /// Bytes that were written, and that the cursor has not been moved over yet.
    pub pending: usize,
    /// How many more bytes are sure to fit.
    pub room: usize,
}

impl<'a> Lowering<'a> {
    pub fn function(
        mut b: FunctionBuilder<'a>,
        module: &'a mut JITModule,
        shared: PlanContext<'a>,
        pinned: &'a mut Pinned,
        function: &Function,
    ) {
        let [entry, failed] = [b.create_block(), b.create_block()];
        let cursor = b.declare_var(I64);
        b.append_block_params_for_function_params(entry);
        b.set_cold_block(failed);
        b.switch_to_block(entry);
        let [slots, lane, start] = [0, 1, 2].map(|index| b.block_params(entry)[index]);
        b.def_var(cursor, start);
        let signature = b.import_signature(b.func.signature.clone());
        let mut this = Lowering {
            b,
            module,
            shared,
            pinned,
            signature,
            slots,
            lane,
            failed,
            known: Default::default(),
            cursor,
            pending: 0,
            room: 0,
        };
        if function.is_row_loop {
            this.row_loop(function.block)
        } else {
            this.steps(function.block)
        }
        let end = this.settled_cursor();
        this.b.ins().return_(&[end]);
        this.b.switch_to_block(failed);
        let null = this.int(0);
        this.b.ins().return_(&[null]);
        this.b.seal_all_blocks();
        this.b.finalize(this.module.target_config());
    }

    /// Writes rows until the batch ends or the buffer is full. Each row starts with `ROOM`: the first because the
    /// buffer was just lent, and the others because they start below `stop`, which any call may have moved.
    fn row_loop(&mut self, block: BlockId) {
        let layout = self.shared.layout;
        let [head, more, full] = self.new_blocks();
        self.b.ins().jump(head, &[self.lane.into()]);
        self.b.switch_to_block(head);
        self.lane = self.b.append_block_param(head, I64);
        self.store(layout.lane(), self.lane);
        let start = self.settled_cursor();
        self.store(layout.row(ROWS), start);
        self.room = ROOM;
        self.steps(block);

        let cursor = self.settled_cursor();
        let next = self.b.ins().iadd_imm_u(self.lane, 8);
        let end = self.load(layout.end_lane());
        let is_last = self.b.ins().icmp(IntCC::Equal, next, end);
        self.b.ins().brif(is_last, full, &[], more, &[]);
        self.b.switch_to_block(more);
        let stop = self.load(layout.stop(ROWS));
        let fits = self.b.ins().icmp(IntCC::UnsignedLessThan, cursor, stop);
        self.b.ins().brif(fits, head, &[next.into()], full, &[]);
        self.b.switch_to_block(full);
    }

    fn new_blocks<const N: usize>(&mut self) -> [Block; N] {
        std::array::from_fn(|_| self.b.create_block())
    }

    pub fn int(&mut self, bits: u64) -> Value {
        self.b.ins().iconst(I64, bits as i64)
    }

    fn place(slot: SlotId) -> i32 {
        i32::try_from(slot as usize * size_of::<Slot>())
            .expect("the limit on a program's size keeps its slots within 2 GiB")
    }

    pub fn load(&mut self, slot: SlotId) -> Value {
        self.b.ins().load(I64, TRUSTED, self.slots, Self::place(slot))
    }

    fn store(&mut self, slot: SlotId, value: Value) {
        let bits = self.bitcast(I64, value);
        self.b.ins().store(TRUSTED, bits, self.slots, Self::place(slot));
    }

    /// The value of a scalar slot, as an integer or a float, whichever it was computed as.
    pub fn value(&mut self, slot: SlotId) -> Value {
        if let Some(bits) = self.shared.plan.constant(slot) {
            return self.int(bits);
        }
        match (self.known.get(&slot), self.shared.columns.of_slot.get(&slot)) {
            (Some(&value), _) => value,
            (_, Some(&column)) => {
                let offset = i32::try_from(column * size_of::<Lanes>()).expect("the number of columns is limited");
                self.b.ins().load(I64, TRUSTED, self.lane, offset)
            }
            _ => self.load(slot),
        }
    }

    pub fn bits(&mut self, slot: SlotId) -> Value {
        let value = self.value(slot);
        self.bitcast(I64, value)
    }

    /// The number in a slot, or `most` if that is less.
    pub fn clamped(&mut self, slot: SlotId, most: usize) -> Value {
        if let Some(bits) = self.shared.plan.constant(slot) {
            return self.int(bits.min(most as u64));
        }
        let bits = self.bits(slot);
        let most = self.int(most as u64);
        self.b.ins().umin(bits, most)
    }

    fn define(&mut self, slot: SlotId, value: Value) {
        self.known.insert(slot, value);
        if self.shared.functions.escapes[slot as usize] {
            self.store(slot, value);
        }
    }

    /// Copies both words of a slot from `offset` bytes after an address.
    fn copy_slot(&mut self, (address, offset): (Value, i32), to: SlotId) {
        for word in [0, 8] {
            let bits = self.b.ins().load(I64, TRUSTED, address, offset + word);
            self.b.ins().store(TRUSTED, bits, self.slots, Self::place(to) + word);
        }
    }

    /// The cursor, moved over all that was written.
    pub fn settled_cursor(&mut self) -> Value {
        let mut cursor = self.b.use_var(self.cursor);
        if self.pending > 0 {
            cursor = self.b.ins().iadd_imm_u(cursor, std::mem::take(&mut self.pending) as i64);
            self.b.def_var(self.cursor, cursor);
        }
        cursor
    }

    /// Continues with the cursor that a call returned, or leaves the function if it failed.
    fn resume(&mut self, call: cranelift_codegen::ir::Inst) {
        let cursor = self.b.inst_results(call)[0];
        let next = self.b.create_block();
        self.b.ins().brif(cursor, next, &[], self.failed, &[]);
        self.b.seal_block(next);
        self.b.switch_to_block(next);
        self.b.def_var(self.cursor, cursor);
    }

    pub fn call_closure(&mut self, closure: Closure, access: Access) {
        let callee = Box::new(PinnedClosure { closure, access, layout: self.shared.layout });
        let addresses = [call_closure as *const (), std::ptr::from_ref(&*callee).cast()];
        self.pinned.callees.push(callee);
        let [helper, callee] = addresses.map(|address| self.int(address.expose_provenance() as u64));
        let arguments = [self.load(self.shared.layout.execution()), callee, self.settled_cursor()];
        let call = self.b.ins().call_indirect(self.signature, helper, &arguments);
        self.resume(call);
        if !matches!(access, Access::Nothing) {
            self.room = ROOM;
        }
    }

    fn block(&mut self, block: BlockId) {
        let Some(&function) = self.shared.functions.of_block.get(&block) else { return self.steps(block) };
        let callee = self.module.declare_func_in_func(self.shared.ids[function], self.b.func);
        let arguments = [self.slots, self.lane, self.settled_cursor()];
        let call = self.b.ins().call(callee, &arguments);
        self.resume(call);
        self.room = 0;
    }

    fn steps(&mut self, block: BlockId) {
        for step in &self.shared.plan.blocks[block] {
            self.step(step);
        }
    }

    fn step(&mut self, step: &Step) {
        match *step {
            Step::Prim { prim, operands, out } => {
                let value = self.primitive(prim, operands);
                self.define(out, value);
            }
            Step::Lookup { ref table, ty, index, out } => self.look_up(table, ty, index, out),
            Step::Move { from, to, ty } if ty.is_scalar() => {
                let value = self.value(from);
                self.store(to, value);
            }
            Step::Move { from, to, .. } => self.copy_slot((self.slots, Self::place(from)), to),
            Step::If { condition, then, otherwise } => match self.shared.plan.constant(condition) {
                Some(bits) => self.block(if bits != 0 { then } else { otherwise }),
                None => {
                    let condition = self.bits(condition);
                    self.branch(condition, |this| this.block(then), |this| this.block(otherwise));
                }
            },
            Step::Once { done, body } => {
                // The body writes only to its own buffers, so the room stays.
                let (room, known) = (self.room, self.known.len());
                let flags = self.load(done.slot);
                let is_done = self.b.ins().band_imm_u(flags, done.mask as i64);
                self.branch(
                    is_done,
                    |_| (),
                    |this| {
                        this.block(body);
                        let flags = this.load(done.slot);
                        let flags = this.b.ins().bor_imm_u(flags, done.mask as i64);
                        this.store(done.slot, flags);
                    },
                );
                // What it computed may be from an earlier run, so it is read from the slots.
                self.known.truncate(known);
                self.room = room;
            }
            Step::Invalidate { ref keys, done } => {
                let mut difference = self.int(0);
                for &[key, last] in keys.iter() {
                    let (now, before) = (self.bits(key), self.load(last));
                    let changed = self.b.ins().bxor(now, before);
                    difference = self.b.ins().bor(difference, changed);
                    self.store(last, now);
                }
                let (zero, flag) = (self.int(0), self.load(done));
                let flag = self.b.ins().select(difference, zero, flag);
                self.store(done, flag);
            }
            Step::Increment(slot) => {
                let count = self.load(slot);
                let count = self.b.ins().iadd_imm_u(count, 1);
                self.store(slot, count);
            }
            Step::Spend { count, ref site } => self.spend(count, site.clone()),
            Step::Count { count, index, until, body, .. } => self.count(count, index, until, body),
            Step::Render { buffer, body, out } => {
                let (outer, room) = (self.settled_cursor(), self.room);
                self.call_closure(total(move |exec| exec.buffers[buffer].clear()), Access::Opens(buffer));
                self.block(body);
                self.call_closure(Box::new(move |exec| end_render(exec, buffer, out)), Access::Closes(buffer));
                self.b.def_var(self.cursor, outer);
                self.room = room;
            }
            Step::Write(buffer, ref write) if has_lowering(step) => self.write(buffer, write),
            Step::Write(_, WriteStep::Cell { column, value }) => {
                match self.shared.stages.iter().find(|stage| stage.column == column) {
                    Some(&stage) => self.stage(stage, value.slot),
                    None => self.call_step(step, Access::Nothing),
                }
            }
            Step::Write(buffer, _) => self.call_step(step, Access::Writes(buffer)),
            Step::Enumerate(ref each) => self.call_step(step, each.buffer.map_or(Access::Nothing, Access::Writes)),
            // A row without a body only tells the sink of its cells.
            Step::Row { heading: None, body } if self.shared.plan.blocks[body].is_empty() => {
                let stages = self.shared.stages.to_vec();
                let end_row = move |exec: &mut Execution<'_>| {
                    stages.iter().for_each(|stage| stage.flush(exec));
                    write_row(exec, None, |_| Ok(()))
                };
                self.call_closure(Box::new(end_row), Access::Writes(ROWS))
            }
            Step::Row { .. } => self.call_step(step, Access::Writes(ROWS)),
            Step::Call(_) => self.call_step(step, Access::Nothing),
        }
    }

    /// Calls a step's closure. That cannot read columns, so their values are first copied to slots.
    fn call_step(&mut self, step: &Step, access: Access) {
        step.visit_reads(|slot| {
            if self.shared.columns.of_slot.contains_key(&slot) {
                let value = self.value(slot);
                self.store(slot, value);
            }
        });
        self.call_closure(closure(step), access);
    }

    fn stage(&mut self, stage: Stage, value: SlotId) {
        let (bits, count) = (self.bits(value), self.load(stage.count));
        let place = self.b.ins().band_imm_u(count, STAGED as i64 - 1);
        let offset = self.b.ins().ishl_imm_u(place, i64::from(size_of::<Slot>().ilog2()));
        let address = self.b.ins().iadd(self.slots, offset);
        self.b.ins().store(TRUSTED, bits, address, Self::place(stage.count + 1));
        let count = self.b.ins().iadd_imm_u(count, 1);
        self.store(stage.count, count);
        let is_full = self.b.ins().band_imm_u(count, STAGED as i64);
        self.branch(is_full, |this| this.call_closure(total(move |exec| stage.flush(exec)), Access::Nothing), |_| ());
    }

    fn look_up(&mut self, table: &[Constant], ty: Type, index: SlotId, out: SlotId) {
        let words = if ty.is_scalar() { 1 } else { 2 };
        let slots = table.iter().map(|value| Slot::of(value.view()));
        let flat = || slots.flat_map(|slot| [slot.bits, slot.len as u64].into_iter().take(words)).collect();
        let start = self.pinned.lookups.entry(table.as_ptr().addr()).or_insert_with(flat).as_ptr();
        let index = self.clamped(index, table.len() - 1);
        let address = self.entry(start, index, 8 * words);
        if ty.is_scalar() {
            let value = self.b.ins().load(I64, TRUSTED, address, 0);
            self.define(out, value);
        } else {
            self.copy_slot((address, 0), out);
        }
    }

    /// The address of an entry of a pinned table. `stride` is a power of two.
    pub fn entry(&mut self, table: *const u64, index: Value, stride: usize) -> Value {
        let start = self.int(table.expose_provenance() as u64);
        let offset = self.b.ins().ishl_imm_u(index, i64::from(stride.ilog2()));
        self.b.ins().iadd(start, offset)
    }

    pub fn branch(&mut self, condition: Value, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let [first, second, after] = self.new_blocks();
        let before = (self.pending, self.room);
        self.b.ins().brif(condition, first, &[], second, &[]);
        let room = self.arm(first, before, after, then).min(self.arm(second, before, after, otherwise));
        self.b.seal_block(after);
        self.b.switch_to_block(after);
        self.room = room;
    }

    /// Gives the room that is left after an arm.
    fn arm(&mut self, block: Block, before: (usize, usize), after: Block, fill: impl FnOnce(&mut Self)) -> usize {
        self.b.seal_block(block);
        self.b.switch_to_block(block);
        (self.pending, self.room) = before;
        fill(self);
        self.settled_cursor();
        self.b.ins().jump(after, &[]);
        self.room
    }

    fn spend(&mut self, count: SlotId, site: Option<Arc<Site>>) {
        let count = self.bits(count);
        let spent = self.load(SPENT);
        let most = self.int(MAX_REPETITIONS);
        let left = self.b.ins().isub(most, spent);
        let is_over = self.b.ins().icmp(IntCC::UnsignedGreaterThan, count, left);
        let [over, within] = self.new_blocks();
        self.settled_cursor();
        self.b.ins().brif(is_over, over, &[], within, &[]);
        self.b.set_cold_block(over);
        self.b.switch_to_block(over);
        self.call_closure(Box::new(move |_| Err(overspent(&site))), Access::Nothing);
        self.b.ins().jump(self.failed, &[]);
        self.b.switch_to_block(within);
        let spent = self.b.ins().iadd(spent, count);
        self.store(SPENT, spent);
    }

    fn count(&mut self, count: SlotId, index: SlotId, until: Option<SlotId>, body: BlockId) {
        let [head, after] = self.new_blocks();
        let (count, zero) = (self.bits(count), self.int(0));
        self.settled_cursor();
        self.b.ins().brif(count, head, &[zero.into()], after, &[]);
        self.b.switch_to_block(head);
        let number = self.b.append_block_param(head, I64);
        self.define(index, number);
        self.room = 0;
        self.block(body);
        self.settled_cursor();
        if let Some(until) = until {
            let is_last = self.load(until);
            let more = self.b.create_block();
            self.b.ins().brif(is_last, after, &[], more, &[]);
            self.b.switch_to_block(more);
        }
        let next = self.b.ins().iadd_imm_u(number, 1);
        let goes_on = self.b.ins().icmp(IntCC::UnsignedLessThan, next, count);
        self.b.ins().brif(goes_on, head, &[next.into()], after, &[]);
        self.b.switch_to_block(after);
        self.room = 0;
    }
}
