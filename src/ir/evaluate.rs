//! The plain evaluator: what a graph means. Constants are computed with it, and the interpreter wraps it.

use super::budget;
use super::func::{Flags, Func, Intrinsic, Scratch};
use super::graph::{Effects, Graph, Input, Node, Scope, deeper};
use super::loops::{Carried, Domain, Loop};
use super::op::Op;
use super::primitive::Prim;
use super::sink::{NoSink, RowSink};
use super::slot::{Args, Operand, Slot};
use super::wire::Wire;
use super::write_op::WriteOp;
use crate::comprehension::{Element, Enumerator, Expression, Host};
use crate::diagnostics::{Result, Site, bail};
use crate::encode::Buffer;
use crate::value::{Type, Value};
use smallvec::SmallVec;
use std::cell::Cell;

/// The repetition of a value that was never computed.
const NEVER: u64 = u64::MAX;

/// The state of an evaluation. The graph is passed in each time, and may have grown since the last.
#[derive(Default)]
pub(crate) struct Evaluator {
    /// The values of inputs, where they are not the starting values, and the clock when each last changed.
    inputs: Vec<Option<(Value, u64)>>,
    /// The clock when an input last changed, for each bit of `Node::inputs`.
    changes: Vec<u64>,
    memos: foldhash::HashMap<Wire, Memo>,
    /// How many costly steps have run.
    pub steps: u64,
    /// Each node's last value, which holds while its scope's repetition is the one noted with it.
    values: Vec<(u64, Value)>,
    /// For each scope, a number that is new for each repetition.
    repetitions: Vec<u64>,
    clock: u64,
    scratches: foldhash::HashMap<Wire, Scratch>,
    /// How many more steps of loops may be taken, if that is limited.
    pub fuel: Option<u64>,
    /// The repetitions that this row or pull has taken.
    spent: u64,
    /// Whether each row repeats the loops that it reads, as it does in a stream's plan.
    is_stream: bool,
}

/// What is remembered of an `Op::Memo`.
#[derive(Default)]
struct Memo {
    keys: Vec<u64>,
    value: Option<Value>,
    runs: u64,
}

impl Evaluator {
    pub const OUT_OF_FUEL: &str = "it takes too many steps to be computed at compile time";

    /// Sets an input, which starts a new cycle.
    pub fn set(&mut self, input: usize, value: Value) {
        if self.inputs.len() <= input {
            self.inputs.resize(input + 1, None);
            self.changes.resize(64, 0);
        }
        self.restart(Scope::CYCLE);
        if !self.inputs[input].as_ref().is_some_and(|(old, _)| old.view().is_same(value.view())) {
            (self.inputs[input], self.changes[input % 64]) = (Some((value, self.clock)), self.clock);
        }
    }

    /// `set` for a scalar.
    #[inline]
    pub fn set_scalar(&mut self, input: usize, ty: Type, bits: u64) {
        let Some(Some((value, change))) = self.inputs.get_mut(input) else {
            return self.set(input, Value::scalar(ty, bits));
        };
        if value.as_scalar() != Some((ty, bits)) {
            value.set_scalar(ty, bits);
            (*change, self.changes[input % 64]) = (self.clock + 1, self.clock + 1);
        }
        self.restart(Scope::CYCLE);
    }

    /// Evaluates a wire, unless its value in this cycle is known.
    #[inline]
    pub fn value<'a>(&'a mut self, graph: &'a Graph, wire: Wire) -> Result<&'a Value> {
        self.make_room(graph);
        self.spent = 0;
        self.get(graph, wire)
    }

    /// Appends a skeleton's text to a buffer.
    pub fn write(
        &mut self,
        graph: &Graph,
        writes: &[WriteOp],
        buffer: &mut Buffer,
        sink: &mut dyn RowSink,
    ) -> Result<()> {
        self.make_room(graph);
        (self.spent, self.is_stream) = (graph.spent_at_first, true);
        self.render(graph, writes, buffer, sink)
    }

    /// Calls `body` once for each repetition of a loop, with its index and elements bound.
    pub fn repeat(
        &mut self,
        graph: &Graph,
        head: &Loop,
        writes_rows: bool,
        mut body: impl FnMut(&mut Evaluator) -> Result<()>,
    ) -> Result<()> {
        self.make_room(graph);
        let is_prepaid = head.is_prepaid(writes_rows);
        self.carry(graph, head, |carried| carried.first, None)?;
        // It tells whether the repetition was the last.
        let mut step = |this: &mut Evaluator, index: u64| {
            this.spend(graph, head.index, u64::from(!is_prepaid))?;
            this.bind(graph, head.index, index.into());
            body(this)?;
            this.carry(graph, head, |carried| carried.next, head.until)
        };
        match &head.domain {
            Domain::Count(count) => {
                let count = self.bits(graph, *count)?;
                self.spend(graph, head.index, if is_prepaid { count } else { 0 })?;
                for index in 0..count {
                    if step(self, index)? {
                        break;
                    }
                }
                Ok(())
            }
            Domain::Space { space, expressions, elements } => {
                let mut host = GraphHost { evaluator: self, graph, index: head.index, expressions, elements };
                let (mut tuples, mut index) = (Enumerator::open(space, &mut host)?, 0);
                if !writes_rows {
                    budget::spend(host.evaluator.spent, tuples.least_len(), &graph[head.index].site)?;
                }
                while tuples.advance(&mut host)? {
                    step(host.evaluator, index)?;
                    index += 1;
                }
                Ok(())
            }
        }
    }

    /// Evaluates a new value for all that a loop carries, and then binds them. Gives whether `until` held before that.
    fn carry(&mut self, graph: &Graph, head: &Loop, new: fn(&Carried) -> Wire, until: Option<Wire>) -> Result<bool> {
        let values = head.carried.iter().map(|carried| self.get(graph, new(carried)).cloned());
        let values: SmallVec<[Value; 2]> = values.collect::<Result<_>>()?;
        let is_last = until.map_or(Ok(0), |until| self.bits(graph, until))? != 0;
        head.carried.iter().zip(values).for_each(|(carried, value)| self.bind(graph, carried.previous, value));
        Ok(is_last)
    }

    #[inline]
    fn make_room(&mut self, graph: &Graph) {
        if self.values.len() < graph.len() {
            self.values.resize(graph.len(), (NEVER, Value::NONE));
            self.repetitions.resize(graph.scopes.len(), 0);
        }
    }

    #[inline]
    fn restart(&mut self, scope: Scope) {
        self.clock += 1;
        if let Some(repetition) = self.repetitions.get_mut(scope.index()) {
            *repetition = self.clock;
        }
    }

    fn bind(&mut self, graph: &Graph, element: Wire, value: Value) {
        self.values[element.index()].1 = value;
        self.restart(graph[element].scope);
    }

    /// Takes a step of the loop with this index, which costs `count` repetitions.
    fn spend(&mut self, graph: &Graph, index: Wire, count: u64) -> Result<()> {
        self.spent = budget::spend(self.spent, count, &graph[index].site)?;
        match &mut self.fuel {
            Some(0) => bail!("{}", Evaluator::OUT_OF_FUEL),
            Some(left) => *left -= 1,
            None => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn get<'a>(&'a mut self, graph: &'a Graph, wire: Wire) -> Result<&'a Value> {
        let node = &graph[wire];
        if let Op::Const(value) = &node.op {
            return Ok(value);
        }
        if self.values[wire.index()].0 != self.repetitions[node.scope.index()] {
            self.refresh(graph, wire)?;
        }
        Ok(&self.values[wire.index()].1)
    }

    /// The bits of a scalar, and 0 for None.
    #[inline(always)]
    fn bits(&mut self, graph: &Graph, wire: Wire) -> Result<u64> {
        Ok(self.get(graph, wire)?.as_scalar().map_or(0, |(_, bits)| bits))
    }

    fn refresh(&mut self, graph: &Graph, wire: Wire) -> Result<()> {
        let node = &graph[wire];
        match node.op {
            _ if self.still_holds(node, self.values[wire.index()].0) => {}
            // The commonest node, when what it reads is too little to be deep.
            Op::Prim(prim) if node.is_speculable() && node.cost < 256 => {
                let bits = self.primitive(graph, node, prim)?;
                self.values[wire.index()].1.set_scalar(node.ty, bits);
            }
            Op::Input(index) => self.read_input(graph, wire, index),
            _ => self.evaluate_deeper(graph, wire)?,
        }
        self.values[wire.index()].0 = self.repetitions[node.scope.index()];
        Ok(())
    }

    #[inline(never)]
    fn evaluate_deeper(&mut self, graph: &Graph, wire: Wire) -> Result<()> {
        self.values[wire.index()].1 = deeper(|| self.evaluate(graph, wire))?;
        Ok(())
    }

    #[inline(always)]
    fn primitive(&mut self, graph: &Graph, node: &Node, prim: Prim) -> Result<u64> {
        let mut bits = [0; 3];
        for (bits, &operand) in bits.iter_mut().zip(&node.operands) {
            *bits = self.bits(graph, operand)?;
        }
        Ok(prim.apply(bits))
    }

    #[inline(never)]
    fn read_input(&mut self, graph: &Graph, wire: Wire, index: usize) {
        let (Input { ty, start, .. }, slot) = (&graph.inputs[index], &mut self.values[wire.index()].1);
        let value = self.inputs.get(index).and_then(Option::as_ref).map(|(value, _)| value).or(start.as_ref());
        match value.and_then(Value::as_scalar) {
            Some((ty, bits)) => slot.set_scalar(ty, bits),
            None => *slot = value.map_or_else(|| Value::zero(*ty), Value::clone),
        }
    }

    /// Whether a value from an earlier cycle reads no input that has changed since.
    fn still_holds(&self, node: &Node, known: u64) -> bool {
        let fleeting = if self.is_stream { Effects::IMPURE | Effects::LOOPS } else { Effects::IMPURE };
        if known == NEVER || node.scope != Scope::CYCLE || node.effects.intersects(fleeting) {
            return false;
        }
        let mut unchecked = node.inputs;
        while unchecked != 0
            && self.changes.get(unchecked.trailing_zeros() as usize).is_none_or(|&change| change <= known)
        {
            unchecked &= unchecked - 1;
        }
        unchecked == 0
    }

    fn memoized(&mut self, graph: &Graph, wire: Wire) -> Result<Value> {
        let (&body, wires) = graph[wire].operands.split_last().expect("a memo has a value");
        let mut keys = SmallVec::<[u64; 16]>::new();
        for &key in wires {
            keys.push(self.bits(graph, key)?);
        }
        let memo = self.memos.entry(wire).or_default();
        if let Some(value) = memo.value.as_ref().filter(|_| memo.keys[..] == keys[..]) {
            return Ok(value.clone());
        }
        (memo.value, memo.runs) = (None, memo.runs + 1);
        keys[..].clone_into(&mut memo.keys);
        let spent = std::mem::take(&mut self.spent);
        let value = self.get(graph, body)?.clone();
        self.spent = spent;
        self.memos.entry(wire).or_default().value = Some(value.clone());
        Ok(value)
    }

    #[inline(never)]
    fn evaluate(&mut self, graph: &Graph, wire: Wire) -> Result<Value> {
        let node = &graph[wire];
        match &node.op {
            Op::Element => Ok(self.values[wire.index()].1.clone()),
            Op::Prim(prim) if !node.nullable => Ok(Value::scalar(node.ty, self.primitive(graph, node, *prim)?)),
            Op::Memo => self.memoized(graph, wire),
            Op::Loop(head) => {
                self.repeat(graph, head, false, |_| Ok(()))?;
                self.get(graph, head.carried[0].previous).cloned()
            }
            &Op::Final(number) => {
                self.get(graph, node.operands[0])?;
                let head = graph.head_of(node.operands[0]).expect("the verifier checks it");
                Ok(self.values[head.carried[number].previous.index()].1.clone())
            }
            Op::Version => {
                self.get(graph, node.operands[0])?;
                Ok(Value::from(match graph[node.operands[0]].op {
                    Op::Input(index) => {
                        self.inputs.get(index).and_then(Option::as_ref).map_or(0, |(_, change)| *change)
                    }
                    _ => self.memos[&node.operands[0]].runs,
                }))
            }
            Op::If => {
                let holds = self.bits(graph, node.operands[0])? != 0;
                self.get(graph, node.operands[if holds { 1 } else { 2 }]).cloned()
            }
            Op::Render(writes) => {
                self.steps += u64::from(node.is_costly());
                let mut buffer = Buffer::new(node.site.clone());
                // The last text is a good guess at this one's length.
                buffer.text.reserve(self.values[wire.index()].1.view().size().min(4096) + 16);
                self.render(graph, writes, &mut buffer, &mut NoSink)?;
                Ok(buffer.text.into())
            }
            op => {
                let mut operands = SmallVec::<[Value; 3]>::new();
                for &operand in &node.operands {
                    operands.push(self.get(graph, operand)?.clone());
                }
                self.steps += u64::from(node.is_costly() && is_called(op, &operands));
                let mut unused = Scratch::default();
                let scratch = if let Op::Call(_) = op { self.scratches.entry(wire).or_default() } else { &mut unused };
                compute(op, &operands, node.ty, scratch).map_err(|failure| Site::blame(&node.site, failure))
            }
        }
    }

    fn render(&mut self, graph: &Graph, writes: &[WriteOp], buffer: &mut Buffer, sink: &mut dyn RowSink) -> Result<()> {
        for write_op in writes {
            match write_op {
                WriteOp::Copy(text) => buffer.text.push_str(text),
                WriteOp::Hole(wire, encoder) => encoder.write(self.get(graph, *wire)?.view(), buffer)?,
                WriteOp::Pick { index, texts } => buffer.text.push_str(&texts[self.bits(graph, *index)? as usize]),
                WriteOp::Word { bits, len } => buffer.push_word(self.bits(graph, *bits)?, self.bits(graph, *len)?),
                WriteOp::Excerpt { text, start, len, .. } => {
                    buffer.push_excerpt(text, self.bits(graph, *start)?, self.bits(graph, *len)?)
                }
                WriteOp::Fixup(fix) => buffer.apply(fix)?,
                WriteOp::Demand(wire) => self.get(graph, *wire).map(drop)?,
                WriteOp::Cell { column, value } => match self.get(graph, *value)? {
                    cell if graph[*value].ty.is_scalar() => {
                        buffer.cells[*column].push_scalar(cell.as_scalar().map(|(_, bits)| bits))
                    }
                    cell => buffer.push_cell(*column, cell.view())?,
                },
                WriteOp::Branch { condition, then, otherwise } => {
                    let holds = self.bits(graph, *condition)? != 0;
                    deeper(|| self.render(graph, if holds { then } else { otherwise }, buffer, sink))?;
                }
                WriteOp::Repeat(head, body) => self.repeat(graph, head, write_op.writes_rows(), |this| {
                    deeper(|| this.render(graph, body, buffer, sink))
                })?,
                WriteOp::Row { heading, body } => {
                    if sink.begin_row(buffer, *heading)? {
                        self.render(graph, body, buffer, sink)?;
                        sink.end_row(buffer)?;
                    }
                    if heading.is_none() {
                        self.spent = 0;
                    }
                }
            }
        }
        buffer.check_size()
    }
}

struct GraphHost<'a> {
    evaluator: &'a mut Evaluator,
    graph: &'a Graph,
    index: Wire,
    expressions: &'a [Wire],
    elements: &'a [Wire],
}

impl Host for GraphHost<'_> {
    fn evaluate(&mut self, expression: Expression) -> Result<Value> {
        self.evaluator.spend(self.graph, self.index, 1)?;
        // A plan shares nothing between two expressions either.
        self.evaluator.restart(self.graph[self.index].scope);
        self.evaluator.get(self.graph, self.expressions[expression.0]).cloned()
    }

    fn bind(&mut self, element: Element, value: Value) {
        self.evaluator.bind(self.graph, self.elements[element.0], value);
    }
}

/// The result of an operation that needs the values of all its operands and nothing else.
#[inline(never)]
pub(crate) fn compute(op: &Op, operands: &[Value], ty: Type, scratch: &mut Scratch) -> Result<Value> {
    let any_none = operands.iter().any(|operand| operand.view().is_none());
    let bits = |index: usize| operands.get(index).map_or(0, |operand| operand.view().bits());
    Ok(match op {
        Op::Const(value) => value.clone(),
        Op::Present => (!any_none).into(),
        Op::Unwrap | Op::Volatile => operands[0].clone(),
        Op::After => operands[1].clone(),
        Op::Call(func) if is_called(op, operands) => call(func, operands, scratch)?,
        _ if any_none => Value::NONE,
        Op::Prim(prim) => Value::scalar(ty, prim.apply([bits(0), bits(1), bits(2)])),
        Op::Table(values) => values[bits(0).min(values.len() as u64 - 1) as usize].clone(),
        Op::Input(_)
        | Op::Element
        | Op::If
        | Op::Memo
        | Op::Loop(_)
        | Op::Final(_)
        | Op::Version
        | Op::Call(_)
        | Op::Render(_) => {
            unreachable!("{op:?} needs an evaluator")
        }
    })
}

fn is_called(op: &Op, operands: &[Value]) -> bool {
    matches!(op, Op::Call(func) if func.flags.contains(Flags::SEES_NONE) || operands.iter().all(|operand| !operand.view().is_none()))
}

fn call(func: &Func, values: &[Value], scratch: &mut Scratch) -> Result<Value> {
    if let Some(Intrinsic::Held(fetch)) = &func.intrinsic {
        return fetch(values);
    }
    let slots: SmallVec<[Cell<Slot>; 4]> = values.iter().map(|value| Cell::new(Slot::of(value.view()))).collect();
    let operand = |(slot, value): (u32, &Value)| match value.view().ty() {
        Some(ty) => Operand { slot, present: None, ty },
        // The slot of a None is 0, so it serves as its own flag.
        None => Operand { slot, present: Some(slot), ty: Type::U64 },
    };
    let operands: SmallVec<[Operand; 4]> = (0..).zip(values).map(operand).collect();
    // SAFETY: the slots borrow from `values`, and the result is copied before they or the scratch change.
    unsafe { Ok(func.call(Args::new(&slots, &operands), scratch)?.view(func.result).to_value()) }
}
