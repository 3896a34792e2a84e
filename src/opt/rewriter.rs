//! The walk that all passes share: it copies what some roots need from one graph into another.

use super::goal::{Goal, OptLevel, Usage};
use super::simplify::Simplifier;
use crate::encode::Encoder;
use crate::ir::{Build, Builder, Carried, Domain, Graph, Input, Loop, Op, Scope, Wire, WriteOp, deeper, push_text};
use crate::value::Type;
use smallvec::SmallVec;
use std::sync::Arc;

/// The largest constant that is encoded at compile time, at each hole that shows it.
const ENCODED_CONSTANT_LIMIT: usize = 4096;

/// A graph and its roots.
pub(super) type Rewritten = (Graph, Vec<Wire>);

/// The state of a pass, and the places where it may depart from copying. The wires that it is given are of the source
/// graph, unless they are called `copy`, and those that it gives are of the target.
pub(super) trait Pass: Sized {
    /// Whether calls on constants are made at compile time. That can be slow, so one pass does it.
    const FOLDS_CALLS: bool = false;

    /// What stands for a node that was just copied.
    fn node(_: &mut Rewriter<'_, Self>, _source: Wire, copy: Wire) -> Wire {
        copy
    }

    /// What stands for the write ops of an `Op::Render`.
    fn skeleton(rewriter: &mut Rewriter<'_, Self>, _source: Wire, writes: &[WriteOp]) -> Vec<WriteOp> {
        rewriter.copied(writes)
    }

    fn hole(rewriter: &mut Rewriter<'_, Self>, source: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) {
        let copy = rewriter.copy(source);
        rewriter.push_hole(copy, encoder, out);
    }

    fn repeat(rewriter: &mut Rewriter<'_, Self>, head: &Loop, body: &[WriteOp], out: &mut Vec<WriteOp>) {
        rewriter.copy_repeat(head, body, out);
    }
}

/// The pass that only copies and simplifies.
pub(super) struct Plain;

impl Pass for Plain {
    const FOLDS_CALLS: bool = true;
}

pub(super) struct Rewriter<'a, P> {
    pub source: &'a Graph,
    pub target: Simplifier,
    pub pass: P,
    /// The inputs of the target.
    pub inputs: Vec<Wire>,
    /// The skeleton of a stream's row.
    pub row: Option<Wire>,
    copies: Vec<Option<Wire>>,
    /// For each scope of the source: the scope that it is being copied into, and its nodes that were.
    scopes: Vec<(Scope, Vec<Wire>)>,
}

impl<'a, P: Pass> Rewriter<'a, P> {
    pub fn new(source: &'a Graph, goal: Goal<'_>, pass: P) -> Self {
        let mut target = Simplifier::new(goal, P::FOLDS_CALLS);
        let inputs = match goal.usage {
            Usage::Pull => source.inputs.iter().map(|input| target.graph.add_input(input.clone())).collect(),
            Usage::Stream(keys) => {
                // A key is a u64, which its readers retype, unless it holds a value that is no scalar.
                let mut types = vec![Type::U64; keys.len()];
                for input in source.inputs.iter().filter(|input| input.is_key() && !input.ty.is_scalar()) {
                    types.get_mut(input.key).into_iter().for_each(|ty| *ty = input.ty);
                }
                (target.graph.own_values, target.graph.spent_at_first) = (source.own_values, source.spent_at_first);
                let add_key = |(number, &bounds)| {
                    let key = target.graph.add_input(Input::typed_key(number, types[number]));
                    target.narrow(key, bounds);
                    key
                };
                keys.iter().enumerate().map(add_key).collect()
            }
        };
        let copies = vec![None; source.len()];
        let scopes = vec![(Scope::CYCLE, Vec::new()); source.scope_count()];
        Rewriter { source, target, pass, inputs, row: None, copies, scopes }
    }

    pub fn copy_roots(&mut self, roots: &[Wire]) -> Vec<Wire> {
        self.row = self.target.is_stream.then(|| roots[0]);
        roots.iter().map(|&root| self.copy(root)).collect()
    }

    pub fn finish(mut self, roots: &[Wire]) -> Rewritten {
        let roots = self.copy_roots(roots);
        (self.target.graph, roots)
    }

    pub fn build(&mut self) -> Build<'_> {
        Build::new(&mut self.target)
    }

    /// The wire of the target that stands for one of the source.
    pub fn copy(&mut self, wire: Wire) -> Wire {
        if let Some(copy) = self.copies[wire.index()] {
            return copy;
        }
        let copy = deeper(|| self.copy_node(wire));
        self.substitute(wire, copy);
        copy
    }

    pub fn substitute(&mut self, wire: Wire, copy: Wire) {
        self.copies[wire.index()] = Some(copy);
        self.scopes[self.source[wire].scope.index()].1.push(wire);
    }

    fn copy_node(&mut self, wire: Wire) -> Wire {
        let node = &self.source[wire];
        let outer_scope = std::mem::replace(&mut self.target.graph.scope, self.scopes[node.scope.index()].0);
        let copy = match &node.op {
            Op::Input(index) => self.copy_input(*index),
            Op::Render(writes) => self.copy_render(wire, writes),
            Op::Loop(head) => {
                let (head, _) = self.copy_loop(head, &[]);
                self.target.push(Op::Loop(Arc::new(head)), &[], node.ty)
            }
            Op::If if let Some(holds) = self.decided(node.operands[0]) => {
                self.copy(node.operands[if holds { 1 } else { 2 }])
            }
            op => {
                let operands: SmallVec<[Wire; 3]> = node.operands.iter().map(|&operand| self.copy(operand)).collect();
                self.target.graph.site.clone_from(&node.site);
                self.target.push(op.clone(), &operands, node.ty)
            }
        };
        let copy = P::node(self, wire, copy);
        self.target.graph.scope = outer_scope;
        copy
    }

    /// Whether a condition of the source holds, if that is known. The other arm is then never copied.
    fn decided(&mut self, condition: Wire) -> Option<bool> {
        let copy = self.copy(condition);
        self.target.decided(copy).filter(|_| self.target.level != OptLevel::None)
    }

    fn copy_input(&mut self, index: usize) -> Wire {
        let input = &self.source.inputs[index];
        match &input.start {
            _ if !self.target.is_stream => self.inputs[index],
            Some(value) => self.target.push(Op::Const(value.clone()), &[], input.ty),
            None if input.is_key() => {
                let key = self.inputs[input.key];
                self.build().retype(key, input.ty)
            }
            None => {
                let key = self.inputs[input.key];
                self.target.graph.site = None;
                self.build().convert(key, input.ty).expect("a stream is refused if the cycle number does not convert")
            }
        }
    }

    #[inline(never)]
    fn copy_render(&mut self, wire: Wire, writes: &[WriteOp]) -> Wire {
        let copied = P::skeleton(self, wire, writes);
        self.target.graph.site.clone_from(&self.source[wire].site);
        match copied.as_slice() {
            _ if self.target.level == OptLevel::None || self.row == Some(wire) => self.build().render(copied),
            [] => self.build().constant(""),
            [WriteOp::Copy(text)] => self.build().constant(text.as_str()),
            _ => self.target.tabulate_text(&copied).unwrap_or_else(|| self.build().render(copied)),
        }
    }

    pub fn copy_writes(&mut self, writes: &[WriteOp], out: &mut Vec<WriteOp>) {
        deeper(|| writes.iter().for_each(|write_op| self.copy_write(write_op, out)));
    }

    pub fn copied(&mut self, writes: &[WriteOp]) -> Vec<WriteOp> {
        let mut out = Vec::new();
        self.copy_writes(writes, &mut out);
        out
    }

    fn copy_write(&mut self, write_op: &WriteOp, out: &mut Vec<WriteOp>) {
        match write_op {
            WriteOp::Copy(text) => push_text(out, text),
            WriteOp::Hole(wire, encoder) => P::hole(self, *wire, encoder, out),
            WriteOp::Repeat(head, body) => P::repeat(self, head, body, out),
            WriteOp::Row { heading, body } => out.push(WriteOp::Row { heading: *heading, body: self.copied(body) }),
            WriteOp::Branch { condition, then, otherwise } => match self.decided(*condition) {
                Some(holds) => self.copy_writes(if holds { then } else { otherwise }, out),
                None => out.push(WriteOp::Branch {
                    condition: self.copy(*condition),
                    then: self.copied(then),
                    otherwise: self.copied(otherwise),
                }),
            },
            leaf => {
                let mut copy = leaf.clone();
                copy.map_operands(|wire| self.copy(wire));
                out.push(copy);
            }
        }
    }

    /// Appends a hole that shows a value of the target. A small constant becomes static text.
    pub fn push_hole(&mut self, value: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) {
        let may_encode = self.target.level != OptLevel::None && !encoder.guards_dash;
        let constant = self.target.graph[value].constant().filter(|_| may_encode);
        let small = constant.filter(|constant| constant.view().size() <= ENCODED_CONSTANT_LIMIT);
        let text = small.and_then(|constant| encoder.encoded(constant.view()).ok());
        match text.filter(|text| text.len() <= ENCODED_CONSTANT_LIMIT) {
            Some(text) => push_text(out, &text),
            None => out.push(WriteOp::Hole(value, *encoder)),
        }
    }

    pub fn copy_repeat(&mut self, head: &Loop, body: &[WriteOp], out: &mut Vec<WriteOp>) {
        let (head, body) = self.copy_loop(head, body);
        out.push(WriteOp::Repeat(Box::new(head), body));
    }

    #[inline(never)]
    fn copy_loop(&mut self, head: &Loop, body: &[WriteOp]) -> (Loop, Vec<WriteOp>) {
        let firsts: Vec<_> = head.carried.iter().map(|carried| self.copy(carried.first)).collect();
        let count = if let Domain::Count(count) = head.domain { Some(self.copy(count)) } else { None };
        let index = self.enter_loop(head, count);
        for element in head.elements().skip(1) {
            let copy = self.target.push(Op::Element, &[], self.source[element].ty);
            self.substitute(element, copy);
        }
        let mut copy = Loop::new(head.index, head.domain.clone());
        copy.map_wires(|wire| self.copy(wire));
        debug_assert_eq!(copy.index, index);
        let body = self.copied(body);
        for (carried, first) in head.carried.iter().zip(firsts) {
            copy.carried.push(Carried { previous: self.copy(carried.previous), first, next: self.copy(carried.next) });
        }
        copy.until = head.until.map(|until| self.copy(until));
        self.target.graph.leave_loop();
        (copy, body)
    }

    /// Enters a new loop of the target, of `count` repetitions if that is given, to copy the body of `head` into.
    pub fn enter_loop(&mut self, head: &Loop, count: Option<Wire>) -> Wire {
        self.target.graph.site.clone_from(&self.source[head.index].site);
        let index = self.target.graph.enter_loop();
        if let Some(count) = count {
            let (_, most) = self.target.range(count).bits();
            self.target.narrow(index, (0, most.saturating_sub(1)));
        }
        self.begin_body(head, index);
        index
    }

    /// Starts a new copy of a loop's body, in the target's present scope.
    pub fn begin_body(&mut self, head: &Loop, index: Wire) {
        let (scope, copied) = &mut self.scopes[self.source[head.index].scope.index()];
        *scope = self.target.graph.scope;
        copied.drain(..).for_each(|wire| self.copies[wire.index()] = None);
        self.substitute(head.index, index);
    }
}
