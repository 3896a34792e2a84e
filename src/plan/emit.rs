//! Turning a placed graph into steps. Operands are demanded from left to right, which fixes the first error.

use super::place::{Home, Place, ROOT, Retention, place};
use super::{
    BlockId, BufferId, CachedResult, CallStep, EntryPoint, EnumerateStep, Flag, ONE, Plan, ROWS, SPENT, STEPS, SlotId,
    Step, WriteStep, ZERO,
};
use crate::ir::Wire;
use crate::ir::{Domain, Effects, Flags, Func, Graph, Loop, Node, Op, Operand, Prim, WriteOp, deeper};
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
                    emitter.copy_bits(ROOT, ZERO, SPENT);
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
            Op::Memo => self.kept(wire, at),
            Op::Fold => self.fold(wire, at),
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
            Op::Element | Op::If | Op::Memo | Op::Fold | Op::Render(_) => {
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
        let (out, scratch) = (self.slot(None), self.plan.scratches);
        self.plan.scratches += 1;
        let step =
            Step::Call(Box::new(CallStep { func: func.clone(), operands, out, scratch, site: node.site.clone() }));
        let call = |emitter: &mut Self| {
            emitter.tally(node, at);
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

    fn tally(&mut self, node: &Node, at: Place) {
        if self.retention != Retention::Nothing && node.is_costly() {
            self.step(at, Step::Increment(STEPS));
        }
    }

    #[inline(never)]
    fn kept(&mut self, wire: Wire, at: Place) -> Operand {
        let (&value, keys) = self.graph[wire].operands.split_last().expect("something is kept");
        let (done, version, place) = (self.slot(None), self.slot(None), self.homes[wire.index()].first_inner);
        // No key is noted until all are known, since one may fail. A few go in each step, so that none is large.
        let keys: Vec<_> = keys.iter().map(|&key| [self.demand(key, at).slot, self.slot(None)]).collect();
        keys.chunks(32).for_each(|keys| self.step(at, Step::Invalidate { keys: keys.into(), done }));
        let (body, result) = self.fill(place, |emitter| {
            emitter.step(place, Step::Increment(version));
            let result = emitter.demand_on_own_budget(value, place);
            // The flag may be an operand's, which other readers overwrite while this result is still kept.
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

    #[inline(never)]
    fn fold(&mut self, wire: Wire, at: Place) -> Operand {
        let (node, place) = (&self.graph[wire], self.homes[wire.index()].first_inner);
        let [count, initial, index, carried, next] = node.operands[..] else {
            unreachable!("a fold has five operands")
        };
        let [count, initial] = [count, initial].map(|wire| self.demand(wire, at).slot);
        self.step(at, Step::Spend { count, site: self.graph[index].site.clone() });
        let (index, carried, ty) = (self.element(index), self.element(carried), node.ty);
        self.step(at, Step::Move { from: initial, to: carried, ty });
        let (body, ()) = self.fill(place, |emitter| {
            let from = emitter.demand(next, place).slot;
            emitter.step(place, Step::Move { from, to: carried, ty });
        });
        self.step(at, Step::Count { count, index, buffer: None, body });
        Operand { slot: carried, present: None, ty }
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
        self.tally(&self.graph[wire], at);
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
                &WriteOp::Excerpt { text, start, len, most } => {
                    let [start, len] = [start, len].map(|wire| self.demand(wire, at).slot);
                    Step::Write(buffer, WriteStep::Excerpt { text, start, len, most })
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
                WriteOp::Repeat(head, body) => self.repeat(head, body, at, buffer, inner),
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

    fn repeat(&mut self, head: &Loop, body: &[WriteOp], at: Place, buffer: BufferId, inner: &mut Place) -> Step {
        let (index, writes_rows) = (self.element(head.index), body.iter().any(WriteOp::writes_rows));
        match &head.domain {
            Domain::Count(count) => {
                let count = self.demand(*count, at).slot;
                let body = self.body(body, buffer, inner);
                let site = self.graph[head.index].site.clone();
                match writes_rows {
                    true => self.plan.blocks[body].insert(0, Step::Spend { count: ONE, site }),
                    false => self.step(at, Step::Spend { count, site }),
                }
                Step::Count { count, index, buffer: Some(buffer), body }
            }
            Domain::Space { space, expressions, elements } => {
                let elements = elements.iter().map(|&element| self.element(element)).collect();
                let (prologue, (expressions, body)) = self.fill(take(inner), |emitter| {
                    let expression = |&wire: &Wire| {
                        let place = take(inner);
                        emitter.fill(place, |emitter| emitter.demand(wire, place))
                    };
                    (expressions.iter().map(expression).collect(), emitter.body(body, buffer, inner))
                });
                let (space, site) = (space.clone(), self.graph[head.index].site.clone());
                Step::Enumerate(Box::new(EnumerateStep {
                    space,
                    index,
                    elements,
                    prologue,
                    expressions,
                    buffer,
                    body,
                    site,
                    writes_rows,
                }))
            }
        }
    }
}

fn take(next: &mut Place) -> Place {
    *next += 1;
    *next - 1
}
