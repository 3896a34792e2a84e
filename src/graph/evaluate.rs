//! The plain evaluator: what a graph means. Constants are computed with it, and the interpreter wraps it.

use super::{Graph, NoOutlet, Outlet, Scope, deeper};
use crate::error::{Result, bail};
use crate::library::{Args, Func, Op, Operand, Scratch, Slot, Traits};
use crate::source::Site;
use crate::space::{Element, Enumerator, Expression, Host};
use crate::tile::{Loop, Over, Page, Piece};
use crate::value::{Type, Value, View, Wire};
use smallvec::SmallVec;
use std::cell::Cell;

/// The state of an evaluation. The graph is passed in each time, and may have grown since the last.
#[derive(Default)]
pub(crate) struct Evaluator {
    /// The values of inputs, where they are not the starting values.
    inputs: Vec<Option<Value>>,
    /// Each node's last value, which holds while its scope's repetition is the one noted with it.
    memo: Vec<(u64, Value)>,
    /// For each scope, a number that is new for each repetition.
    repetitions: Vec<u64>,
    clock: u64,
    scratches: foldhash::HashMap<Wire, Scratch>,
    /// How many more steps of loops may be taken, if that is limited.
    pub fuel: Option<u64>,
}

impl Evaluator {
    /// Sets an input, which starts a new cycle.
    pub fn set(&mut self, input: usize, value: Value) {
        if self.inputs.len() <= input {
            self.inputs.resize(input + 1, None);
        }
        self.inputs[input] = Some(value);
        self.restart(Scope::CYCLE);
    }

    /// Evaluates a wire, unless its value in this cycle is known.
    pub fn value(&mut self, graph: &Graph, wire: Wire) -> Result<&Value> {
        self.make_room(graph);
        self.get(graph, wire)?;
        Ok(&self.memo[wire.index()].1)
    }

    /// Appends a skeleton's text to a page.
    pub fn write(&mut self, graph: &Graph, pieces: &[Piece], page: &mut Page, outlet: &mut dyn Outlet) -> Result<()> {
        self.make_room(graph);
        self.render(graph, pieces, page, outlet)
    }

    /// Calls `body` once for each repetition of a loop, with its index and elements bound.
    pub fn repeat(
        &mut self,
        graph: &Graph,
        head: &Loop,
        mut body: impl FnMut(&mut Evaluator) -> Result<()>,
    ) -> Result<()> {
        self.make_room(graph);
        let mut step = |this: &mut Evaluator, index: u64| {
            this.burn()?;
            this.bind(graph, head.index, index.into());
            body(this)
        };
        match &head.over {
            Over::Count(count) => (0..self.get(graph, *count)?.view().bits()).try_for_each(|index| step(self, index)),
            Over::Space { space, expressions, elements } => {
                self.restart(graph[head.index].scope);
                let mut host = Callbacks { evaluator: self, graph, expressions, elements };
                let (mut tuples, mut index) = (Enumerator::open(space, &mut host)?, 0);
                while tuples.advance(&mut host)? {
                    step(host.evaluator, index)?;
                    index += 1;
                }
                Ok(())
            }
        }
    }

    fn make_room(&mut self, graph: &Graph) {
        self.memo.resize(graph.len().max(self.memo.len()), (u64::MAX, Value::NONE));
        self.repetitions.resize(graph.scopes.len().max(self.repetitions.len()), 0);
    }

    fn restart(&mut self, scope: Scope) {
        self.clock += 1;
        if let Some(repetition) = self.repetitions.get_mut(scope.index()) {
            *repetition = self.clock;
        }
    }

    fn bind(&mut self, graph: &Graph, element: Wire, value: Value) {
        self.memo[element.index()].1 = value;
        self.restart(graph[element].scope);
    }

    fn burn(&mut self) -> Result<()> {
        match &mut self.fuel {
            Some(0) => bail!("it takes too many steps to be computed at compile time"),
            Some(left) => *left -= 1,
            None => {}
        }
        Ok(())
    }

    fn get(&mut self, graph: &Graph, wire: Wire) -> Result<Value> {
        let repetition = self.repetitions[graph[wire].scope.index()];
        if self.memo[wire.index()].0 != repetition {
            self.memo[wire.index()] = (repetition, deeper(|| self.evaluate(graph, wire))?);
        }
        Ok(self.memo[wire.index()].1.clone())
    }

    fn evaluate(&mut self, graph: &Graph, wire: Wire) -> Result<Value> {
        let node = &graph[wire];
        match &node.op {
            Op::Element => Ok(self.memo[wire.index()].1.clone()),
            Op::Input(index) => {
                let set = self.inputs.get(*index).and_then(Option::as_ref);
                Ok(set.or(graph.inputs[*index].start.as_ref()).cloned().unwrap_or_else(|| Value::zero(node.ty)))
            }
            Op::If => {
                let holds = self.get(graph, node.operands[0])?.view().bits() != 0;
                self.get(graph, node.operands[if holds { 1 } else { 2 }])
            }
            Op::Render(pieces) => {
                let mut page = Page::new(node.site.clone());
                self.render(graph, pieces, &mut page, &mut NoOutlet)?;
                Ok(page.text.into())
            }
            op => {
                let mut operands = SmallVec::<[Value; 3]>::new();
                for &operand in &node.operands {
                    operands.push(self.get(graph, operand)?);
                }
                let mut unused = Scratch::default();
                let scratch = if let Op::Call(_) = op { self.scratches.entry(wire).or_default() } else { &mut unused };
                compute(op, &operands, node.ty, scratch).map_err(|failure| Site::blame(&node.site, failure))
            }
        }
    }

    fn render(&mut self, graph: &Graph, pieces: &[Piece], page: &mut Page, outlet: &mut dyn Outlet) -> Result<()> {
        for piece in pieces {
            match piece {
                Piece::Copy(text) => page.text.push_str(text),
                Piece::Hole(wire, encoder) => encoder.write(self.get(graph, *wire)?.view(), page)?,
                Piece::Pick { index, texts } => {
                    page.text.push_str(&texts[self.get(graph, *index)?.view().bits() as usize])
                }
                Piece::Word { bits, len } => {
                    page.push_word(self.get(graph, *bits)?.view().bits(), self.get(graph, *len)?.view().bits())
                }
                Piece::Fix(fix) => page.apply(fix)?,
                Piece::Demand(wire) => drop(self.get(graph, *wire)?),
                Piece::Branch { condition, then, otherwise } => {
                    let holds = self.get(graph, *condition)?.view().bits() != 0;
                    deeper(|| self.render(graph, if holds { then } else { otherwise }, page, outlet))?;
                }
                Piece::Repeat(head, body) => {
                    self.repeat(graph, head, |this| deeper(|| this.render(graph, body, page, outlet)))?
                }
                Piece::Row { heading, body } => {
                    if outlet.claim(page, *heading)? {
                        self.render(graph, body, page, outlet)?;
                        outlet.end_row(page)?;
                    }
                }
            }
        }
        page.check_size()
    }
}

struct Callbacks<'a> {
    evaluator: &'a mut Evaluator,
    graph: &'a Graph,
    expressions: &'a [Wire],
    elements: &'a [Wire],
}

impl Host for Callbacks<'_> {
    fn evaluate(&mut self, expression: Expression) -> Result<Value> {
        self.evaluator.burn()?;
        self.evaluator.get(self.graph, self.expressions[expression.0])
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
        Op::Call(func) if !any_none || func.traits.contains(Traits::SEES_NONE) => call(func, operands, scratch)?,
        _ if any_none => Value::NONE,
        Op::Prim(prim) => View::scalar(ty, prim.apply([bits(0), bits(1), bits(2)])).to_value(),
        Op::Table(values) => values[bits(0).min(values.len() as u64 - 1) as usize].clone(),
        Op::Input(_) | Op::Element | Op::If | Op::Call(_) | Op::Render(_) => unreachable!("{op:?} needs an evaluator"),
    })
}

fn call(func: &Func, values: &[Value], scratch: &mut Scratch) -> Result<Value> {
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
