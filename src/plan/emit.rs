//! Turning a placed graph into steps. Operands are demanded from left to right, which fixes the first error.

use super::place::{Home, Place, ROOT, Retention, place};
use super::{
    BlockId, BufferId, CachedResult, CallStep, EntryPoint, EnumerateStep, Flag, ONE, Plan, ROWS, SPENT, STEPS, SlotId,
    Step, WriteStep, ZERO,
};
use crate::diagnostics::Site;
use crate::ir::{Carried, Domain, Effects, Flags, Func, Graph, Loop, Node, Op, Operand, Prim, Wire, WriteOp, deeper};
use crate::value::{Type, Value};
use std::sync::Arc;

impl Plan {
    /// A plan whose one entry appends the skeleton `row` to the buffer `ROWS`.
    pub fn stream(graph: &Graph, row: Wire) -> Plan {
        let Op::Render(writes) = &graph[row].op else { unreachable!("a row is a skeleton") };
        let mut emitter = Emitter::new(graph, &[row], Retention::Nothing);
        emitter.plan.buffers.push(graph[row].site.clone());
        let mut inner = emitter.homes[row.index()].first_inner;
        let block = emitter
            .fill(ROOT, |emitter| {
                if graph[row].effects.contains(Effects::LOOPS) {
                    let spent = emitter.slot(Some(graph.spent_at_first.into()));
                    emitter.copy_bits(ROOT, spent, SPENT);
                }
                emitter.writes(writes, ROOT, ROWS, &mut inner)
            })
            .0;
        emitter.plan.entries.push(EntryPoint {
            block,
            result: Operand { slot: ZERO, present: None, ty: Type::U64 },
            done: Flag::alone(ZERO),
        });
        emitter.finish()
    }

    /// A plan with an entry for each root, which computes only what is not known from earlier calls.
    pub fn pull(graph: &Graph, roots: &[Wire], retention: Retention) -> Plan {
        let mut emitter = Emitter::new(graph, roots, retention);
        for &root in roots {
            let (demand, result) = emitter.fill(ROOT, |emitter| emitter.demand(root, ROOT));
            emitter.recomputed.clear();
            let never = Flag { slot: ZERO, mask: 0 };
            let (done, block, _) = emitter.regions.get(&root).copied().unwrap_or((never, demand, demand));
            if block != demand {
                emitter.plan.blocks[demand].clear();
            }
            emitter.plan.entries.push(EntryPoint { block, result, done });
        }
        emitter.finish()
    }
}

struct Emitter<'a> {
    graph: &'a Graph,
    plan: Plan,
    retention: Retention,
    homes: Vec<Home>,
    parents: Vec<Place>,
    /// The nodes without a home, in each place where they were computed.
    recomputed: foldhash::HashMap<(Wire, Place), Operand>,
    /// For each place, the block that its steps go to now. A step that holds blocks is appended after they are full,
    /// so one that moves up from inside it still comes first.
    open: Vec<BlockId>,
    results: Vec<Option<Operand>>,
    /// For each node that has a region: its flag, its body, and the block that ran it last.
    regions: foldhash::HashMap<Wire, (Flag, BlockId, BlockId)>,
    /// For each `Op::Memo`, the slot that counts its runs.
    versions: foldhash::HashMap<Wire, SlotId>,
}

impl<'a> Emitter<'a> {
    fn new(graph: &'a Graph, roots: &[Wire], retention: Retention) -> Emitter<'a> {
        let (homes, parents) = place(graph, roots, retention);
        let plan = Plan { slots: vec![Some(0u64.into()), Some(1u64.into()), None, None], ..Plan::default() };
        let mut emitter = Emitter {
            graph,
            plan,
            retention,
            homes,
            open: vec![0; parents.len()],
            parents,
            recomputed: Default::default(),
            results: vec![None; graph.len()],
            regions: Default::default(),
            versions: Default::default(),
        };
        for input in &graph.inputs {
            let operand = emitter.variable(input.ty, input.nullable);
            let version = emitter.slot(None);
            emitter.plan.inputs.push(operand);
            emitter.plan.versions.push(version);
        }
        emitter
    }

    fn finish(mut self) -> Plan {
        fn depth(plan: &Plan, block: BlockId, known: &mut [usize]) -> usize {
            if known[block] == 0 {
                let inner =
                    plan.blocks[block].iter().flat_map(Step::blocks).map(|inner| deeper(|| depth(plan, inner, known)));
                known[block] = 1 + inner.max().unwrap_or(0);
            }
            known[block]
        }
        let mut known = vec![0; self.plan.blocks.len()];
        self.plan.depth =
            self.plan.entries.iter().map(|entry| depth(&self.plan, entry.block, &mut known)).max().unwrap_or(0);
        self.plan
    }

    fn slot(&mut self, constant: Option<Value>) -> SlotId {
        self.plan.slots.push(constant);
        self.plan.slots.len() as SlotId - 1
    }

    fn variable(&mut self, ty: Type, nullable: bool) -> Operand {
        Operand { slot: self.slot(None), present: nullable.then(|| self.slot(None)), ty }
    }

    fn step(&mut self, at: Place, step: Step) {
        self.plan.blocks[self.open[at]].push(step);
    }

    /// A new block, with the steps that `emit` adds to the place.
    fn fill<T>(&mut self, at: Place, emit: impl FnOnce(&mut Self) -> T) -> (BlockId, T) {
        let block = self.plan.blocks.len();
        self.plan.blocks.push(Vec::new());
        let outer = std::mem::replace(&mut self.open[at], block);
        let result = deeper(|| emit(self));
        self.open[at] = outer;
        (block, result)
    }

    fn prim(&mut self, at: Place, prim: Prim, operands: &[SlotId]) -> SlotId {
        let out = self.slot(None);
        self.step(
            at,
            Step::Prim { prim, operands: [0, 1, 2].map(|index| *operands.get(index).unwrap_or(&operands[0])), out },
        );
        out
    }

    fn copy_bits(&mut self, at: Place, from: SlotId, to: SlotId) {
        self.step(at, Step::Move { from, to, ty: Type::U64 });
    }

    /// Makes sure that a wire is computed by this point of the place `at`.
    fn demand(&mut self, wire: Wire, at: Place) -> Operand {
        if self.retention.recomputes(&self.graph[wire]) {
            return self.recompute(wire, at);
        }
        let home = self.homes[wire.index()];
        let result = match (self.results[wire.index()], home.region) {
            (Some(result), _) => result,
            (None, None) => deeper(|| self.compute(wire, home.within)),
            (None, Some(region)) => {
                let (body, result) = self.fill(region, |emitter| emitter.compute(wire, region));
                let done = self.flag(wire, home.within);
                self.regions.insert(wire, (done, body, body));
                result
            }
        };
        self.results[wire.index()] = Some(result);
        if let Some((done, body, last)) = self.regions.get_mut(&wire).filter(|(.., last)| *last != self.open[at]) {
            *last = self.open[at];
            self.plan.blocks[*last].push(Step::Once { done: *done, body: *body });
        }
        result
    }

    /// Computes a node here, unless that was done in this place or in one close around it.
    fn recompute(&mut self, wire: Wire, at: Place) -> Operand {
        let around =
            std::iter::successors(Some(at), |&place| Some(self.parents[place]).filter(|&parent| parent != ROOT));
        if let Some(&result) = around.take(8).find_map(|place| self.recomputed.get(&(wire, place))) {
            return result;
        }
        let result = self.compute(wire, at);
        self.recomputed.insert((wire, at), result);
        result
    }

    /// The flag of a region, cleared whenever the region's result may be out of date.
    fn flag(&mut self, wire: Wire, within: Place) -> Flag {
        if self.retention == Retention::Nothing || within != ROOT {
            let slot = self.slot(None);
            self.step(within, Step::Move { from: ZERO, to: slot, ty: Type::U64 });
            return Flag::alone(slot);
        }
        let next = self.plan.memos.last().map(|last| Flag { mask: last.done.mask << 1, ..last.done });
        let (node, done) =
            (&self.graph[wire], next.filter(|next| next.mask != 0).unwrap_or_else(|| Flag::alone(self.slot(None))));
        self.plan.memos.push(CachedResult {
            done,
            inputs: node.inputs,
            is_impure: node.effects.intersects(Effects::IMPURE),
        });
        done
    }

    fn compute(&mut self, wire: Wire, at: Place) -> Operand {
        let node = &self.graph[wire];
        match &node.op {
            Op::If => self.branch(wire, at),
            Op::Memo => self.memo(wire, at),
            Op::Loop(head) => {
                let mut inner = self.homes[wire.index()].first_inner;
                self.repeat(head, None, at, &mut inner);
                self.demand(head.carried[0].previous, at)
            }
            &Op::Final(number) => {
                self.demand(node.operands[0], at);
                let head = self.graph.head_of(node.operands[0]).expect("the verifier checks it");
                self.demand(head.carried[number].previous, at)
            }
            Op::Render(writes) => self.render(wire, writes, at),
            _ => {
                let operands: Vec<_> = node.operands.iter().map(|&operand| self.demand(operand, at)).collect();
                self.apply(node, operands, at)
            }
        }
    }

    #[inline(never)]
    fn apply(&mut self, node: &Node, operands: Vec<Operand>, at: Place) -> Operand {
        let ty = node.ty;
        let slot = match &node.op {
            Op::Const(_) if node.nullable => return Operand { slot: ZERO, present: Some(ZERO), ty },
            Op::Const(value) => self.slot(Some(value.clone())),
            Op::Input(index) => return self.plan.inputs[*index],
            Op::Present => return Operand { slot: operands[0].present.unwrap_or(ONE), present: None, ty },
            Op::Unwrap => return Operand { present: None, ..operands[0] },
            Op::Volatile | Op::Prim(Prim::Same) => return Operand { ty, ..operands[0] },
            Op::After => return operands[1],
            Op::Version => {
                let of = node.operands[0];
                let slot = if let Op::Input(index) = self.graph[of].op {
                    self.plan.versions[index]
                } else {
                    self.versions[&of]
                };
                return Operand { slot, present: None, ty };
            }
            Op::Call(func) => return self.call(node, func, operands, at),
            Op::Prim(prim) => self.prim(at, *prim, &operands.iter().map(|operand| operand.slot).collect::<Vec<_>>()),
            Op::Table(table) => {
                let out = self.slot(None);
                self.step(at, Step::Lookup { table: table.clone(), ty, index: operands[0].slot, out });
                out
            }
            Op::Element | Op::If | Op::Memo | Op::Loop(_) | Op::Final(_) | Op::Render(_) => {
                unreachable!("{:?} is not computed from its operands", node.op)
            }
        };
        Operand { slot, present: self.all_present(&operands, at), ty }
    }

    fn all_present(&mut self, operands: &[Operand], at: Place) -> Option<SlotId> {
        operands.iter().filter_map(|operand| operand.present).reduce(|all, flag| self.prim(at, Prim::And, &[all, flag]))
    }

    fn call(&mut self, node: &Node, func: &Arc<Func>, operands: Vec<Operand>, at: Place) -> Operand {
        let present = if func.flags.contains(Flags::SEES_NONE) { None } else { self.all_present(&operands, at) };
        let out = self.slot(None);
        let step = self.call_step(func.clone(), operands, out, node.site.clone());
        let call = |emitter: &mut Self| {
            emitter.count_step(node, at);
            emitter.step(at, step);
        };
        match present {
            Some(condition) => {
                let (then, otherwise) = (self.fill(at, call).0, self.fill(at, |_| ()).0);
                self.step(at, Step::If { condition, then, otherwise });
            }
            None => call(self),
        }
        Operand { slot: out, present, ty: node.ty }
    }

    fn count_step(&mut self, node: &Node, at: Place) {
        if self.retention != Retention::Nothing && node.is_costly() {
            self.step(at, Step::Increment(STEPS));
        }
    }

    #[inline(never)]
    fn memo(&mut self, wire: Wire, at: Place) -> Operand {
        let (&value, keys) = self.graph[wire].operands.split_last().expect("a memo has a value");
        let (done, version, place) = (self.slot(None), self.slot(None), self.homes[wire.index()].first_inner);
        // No key is noted until all are known, since one may fail. A few go in each step, so that none is large.
        let keys: Vec<_> = keys.iter().map(|&key| [self.demand(key, at).slot, self.slot(None)]).collect();
        keys.chunks(32).for_each(|keys| self.step(at, Step::Invalidate { keys: keys.into(), done }));
        let (body, result) = self.fill(place, |emitter| {
            emitter.step(place, Step::Increment(version));
            let result = emitter.demand_on_own_budget(value, place);
            // The flag may be an operand's, which other readers overwrite while this result is still memoized.
            let present = result.present.map(|from| {
                let to = emitter.slot(None);
                emitter.step(place, Step::Move { from, to, ty: Type::U64 });
                to
            });
            Operand { present, ..result }
        });
        self.step(at, Step::Once { done: Flag::alone(done), body });
        self.versions.insert(wire, version);
        result
    }

    fn demand_on_own_budget(&mut self, wire: Wire, at: Place) -> Operand {
        if !self.graph[wire].effects.contains(Effects::LOOPS) {
            return self.demand(wire, at);
        }
        let outer = self.slot(None);
        self.copy_bits(at, SPENT, outer);
        self.copy_bits(at, ZERO, SPENT);
        let result = self.demand(wire, at);
        self.copy_bits(at, outer, SPENT);
        result
    }

    /// A slot that is not 0 just when the condition holds.
    fn condition(&mut self, wire: Wire, at: Place) -> SlotId {
        let operand = self.demand(wire, at);
        operand.present.map_or(operand.slot, |present| self.prim(at, Prim::Select, &[present, operand.slot, ZERO]))
    }

    #[inline(never)]
    fn branch(&mut self, wire: Wire, at: Place) -> Operand {
        let (node, first) = (&self.graph[wire], self.homes[wire.index()].first_inner);
        let condition = self.condition(node.operands[0], at);
        let out = self.variable(node.ty, node.nullable);
        let [then, otherwise] = [0, 1].map(|arm| {
            let place = first + arm;
            let filled = self.fill(place, |emitter| {
                let value = emitter.demand(node.operands[1 + arm], place);
                emitter.step(place, Step::Move { from: value.slot, to: out.slot, ty: node.ty });
                if let Some(to) = out.present {
                    emitter.step(place, Step::Move { from: value.present.unwrap_or(ONE), to, ty: Type::U64 });
                }
            });
            filled.0
        });
        self.step(at, Step::If { condition, then, otherwise });
        out
    }

    #[inline(never)]
    fn render(&mut self, wire: Wire, writes: &[WriteOp], at: Place) -> Operand {
        let (buffer, mut inner) = (self.plan.buffers.len(), self.homes[wire.index()].first_inner);
        self.plan.buffers.push(self.graph[wire].site.clone());
        self.count_step(&self.graph[wire], at);
        let body = self.fill(at, |emitter| emitter.writes(writes, at, buffer, &mut inner)).0;
        let out = self.variable(Type::Str, false);
        self.step(at, Step::Render { buffer, body, out: out.slot });
        out
    }

    /// `inner` is the next of the places that the skeleton opens.
    fn writes(&mut self, writes: &[WriteOp], at: Place, buffer: BufferId, inner: &mut Place) {
        for write_op in writes {
            let step = match write_op {
                WriteOp::Copy(text) => Step::Write(buffer, WriteStep::Copy(text.as_str().into())),
                WriteOp::Fixup(fix) => Step::Write(buffer, WriteStep::Fixup(fix.clone())),
                WriteOp::Hole(wire, encoder) => {
                    Step::Write(buffer, WriteStep::Hole(self.demand(*wire, at), Box::new(*encoder)))
                }
                WriteOp::Pick { index, texts } => {
                    Step::Write(buffer, WriteStep::Pick { index: self.demand(*index, at).slot, texts: texts.clone() })
                }
                WriteOp::Word { bits, len } => Step::Write(
                    buffer,
                    WriteStep::Word { bits: self.demand(*bits, at).slot, len: self.demand(*len, at).slot },
                ),
                &WriteOp::Excerpt { ref text, start, len, most } => {
                    let [start, len] = [start, len].map(|wire| self.demand(wire, at).slot);
                    Step::Write(buffer, WriteStep::Excerpt { text: text.clone(), start, len, most })
                }
                WriteOp::Cell { column, value } => {
                    Step::Write(buffer, WriteStep::Cell { column: *column, value: self.demand(*value, at) })
                }
                WriteOp::Demand(wire) => {
                    self.demand(*wire, at);
                    continue;
                }
                WriteOp::Branch { condition, then, otherwise } => Step::If {
                    condition: self.condition(*condition, at),
                    then: self.body(then, buffer, inner),
                    otherwise: self.body(otherwise, buffer, inner),
                },
                WriteOp::Row { heading, body } => Step::Row { heading: *heading, body: self.body(body, buffer, inner) },
                WriteOp::Repeat(head, body) => {
                    self.repeat(head, Some((body, buffer)), at, inner);
                    continue;
                }
            };
            self.step(at, step);
        }
    }

    fn body(&mut self, writes: &[WriteOp], buffer: BufferId, inner: &mut Place) -> BlockId {
        let place = take(inner);
        self.fill(place, |emitter| emitter.writes(writes, place, buffer, inner)).0
    }

    fn element(&mut self, wire: Wire) -> SlotId {
        let operand = self.variable(self.graph[wire].ty, false);
        self.results[wire.index()] = Some(operand);
        operand.slot
    }

    /// Emits a loop, and the body that it writes to a buffer if it has one.
    #[inline(never)]
    fn repeat(&mut self, head: &Loop, body: Option<(&[WriteOp], BufferId)>, at: Place, inner: &mut Place) {
        for carried in &head.carried {
            let first = self.demand(carried.first, at);
            let to = self.element(carried.previous);
            self.step(at, Step::Move { from: first.slot, to, ty: first.ty });
        }
        let index = self.element(head.index);
        let site = self.graph[head.index].site.clone();
        let buffer = body.map(|(_, buffer)| buffer);
        let writes_rows = body.is_some_and(|(writes, _)| writes.iter().any(WriteOp::writes_rows));
        let until = head.until.map(|wire| (wire, self.slot(None)));
        let repetition = |emitter: &mut Self, inner: &mut Place| {
            let place = take(inner);
            let (block, ()) = emitter.fill(place, |emitter| {
                body.inspect(|&(writes, buffer)| emitter.writes(writes, place, buffer, inner));
                emitter.carry(&head.carried, until, place);
            });
            block
        };
        let step = match &head.domain {
            Domain::Count(count) => {
                let count = self.demand(*count, at).slot;
                let body = repetition(self, inner);
                match head.is_prepaid(writes_rows) {
                    true => self.step(at, Step::Spend { count, site }),
                    false => self.plan.blocks[body].insert(0, Step::Spend { count: ONE, site }),
                }
                Step::Count { count, index, until: until.map(|(_, slot)| slot), buffer, body }
            }
            Domain::Space { space, expressions, elements } => {
                let elements = elements.iter().map(|&element| self.element(element)).collect();
                let (prologue, (expressions, body)) = self.fill(take(inner), |emitter| {
                    let expression = |&wire: &Wire| {
                        let place = take(inner);
                        emitter.fill(place, |emitter| emitter.demand(wire, place))
                    };
                    (expressions.iter().map(expression).collect(), repetition(emitter, inner))
                });
                let space = space.clone();
                let step =
                    EnumerateStep { space, index, elements, prologue, expressions, buffer, body, site, writes_rows };
                Step::Enumerate(Box::new(step))
            }
        };
        self.step(at, step);
    }

    /// Hands the next values to the next repetition, and moves `until` to its slot.
    fn carry(&mut self, carried: &[Carried], until: Option<(Wire, SlotId)>, at: Place) {
        let mut values: Vec<_> = carried.iter().map(|carried| self.demand(carried.next, at)).collect();
        if let Some((until, slot)) = until {
            let holds = self.demand(until, at).slot;
            self.copy_bits(at, holds, slot);
        }
        let previous: Vec<_> = carried.iter().map(|carried| self.demand(carried.previous, at).slot).collect();
        let changing: foldhash::HashSet<_> = previous.iter().collect();
        // One may be, or borrow from, the previous value of another.
        let is_at_risk = |value: &&mut Operand| !value.ty.is_scalar() || changing.contains(&value.slot);
        for value in values.iter_mut().filter(|_| carried.len() > 1).filter(is_at_risk) {
            let slot = self.slot(None);
            self.copy_value(at, *value, slot);
            value.slot = slot;
        }
        values.into_iter().zip(&previous).for_each(|(value, &previous)| self.copy_value(at, value, previous));
    }

    /// Puts a value in a slot, where it stays good when the step that made it runs again.
    fn copy_value(&mut self, at: Place, value: Operand, to: SlotId) {
        let step = match value.ty {
            ty if ty.is_scalar() => Step::Move { from: value.slot, to, ty },
            ty => self.call_step(Arc::new(Func::hold(ty)), vec![value], to, None),
        };
        self.step(at, step);
    }

    fn call_step(&mut self, func: Arc<Func>, operands: Vec<Operand>, out: SlotId, site: Option<Arc<Site>>) -> Step {
        self.plan.scratches += 1;
        Step::Call(Box::new(CallStep { func, operands, out, scratch: self.plan.scratches - 1, site }))
    }
}

fn take(next: &mut Place) -> Place {
    *next += 1;
    *next - 1
}
