//! The walk that copies what some roots need from one graph into another.

use super::simplify::Simplifier;
use crate::encode::Encoder;
use crate::ir::Wire;
use crate::ir::{Build, Builder, Domain, Evaluator, Graph, Input, Loop, Op, Scope, WriteOp, deeper, push_text};
use crate::value::{Type, Value};
use smallvec::SmallVec;

/// The largest constant that is encoded at compile time, at each hole that shows it.
const ENCODED_CONSTANT_LIMIT: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Inputs {
    Settable,
    Streamed,
}

/// What is done on the way.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Copy,
    Unroll,
    Inline,
    Keep,
}

pub(super) struct Rewriter<'a> {
    pub source: &'a Graph,
    pub target: Simplifier,
    pub inputs: Inputs,
    stage: Stage,
    /// How often each source node is read.
    pub uses: Vec<u32>,
    copies: Vec<Option<Wire>>,
    /// For each source scope: the scope that it is being copied into, and its nodes that were.
    scopes: Vec<(Scope, Vec<Wire>)>,
    pub input_wires: Vec<Wire>,
    /// The root of a stream.
    row: Option<Wire>,
    pub evaluator: Evaluator,
    pub unrolled: usize,
    pub json_values_left: usize,
    pub packed: usize,
    pub packed_in_columns: usize,
    pub listed_days: u64,
    /// For nodes of the target: what keeps each, and the version of each.
    pub kept: foldhash::HashMap<Wire, Wire>,
    pub versions: foldhash::HashMap<Wire, Wire>,
    /// The texts of the small numbers, for each encoder that shows some.
    pub listed: foldhash::HashMap<Encoder, std::sync::Arc<[String]>>,
    /// The same for each table of the target, by its address.
    pub picked: foldhash::HashMap<(usize, Encoder), std::sync::Arc<[String]>>,
    /// The table that tells which excerpts need quotes, by the address of their text.
    pub distances: foldhash::HashMap<usize, std::sync::Arc<[Value]>>,
}

impl<'a> Rewriter<'a> {
    pub fn run(
        source: &'a Graph,
        roots: &[Wire],
        inputs: Inputs,
        stage: Stage,
        target: Simplifier,
    ) -> (Graph, Vec<Wire>) {
        let mut walk = Rewriter::new(source, roots, inputs, stage, target);
        let roots = roots.iter().map(|&root| walk.copy(root)).collect();
        (walk.target.graph, roots)
    }

    pub fn new(
        source: &'a Graph,
        roots: &[Wire],
        inputs: Inputs,
        stage: Stage,
        mut target: Simplifier,
    ) -> Rewriter<'a> {
        let input_wires: Vec<_> = match inputs {
            Inputs::Settable => source.inputs.iter().map(|input| target.graph.add_input(input.clone())).collect(),
            Inputs::Streamed => {
                (0..target.keys.len()).map(|number| target.graph.add_input(Input::key(number))).collect()
            }
        };
        input_wires.iter().zip(target.keys.clone()).for_each(|(&wire, bounds)| target.narrow(wire, bounds));
        let (uses, copies) = (source.uses(roots), vec![None; source.len()]);
        let scopes = vec![(Scope::CYCLE, Vec::new()); source.scope_count()];
        let (row, evaluator) = (target.is_stream().then(|| roots[0]), Evaluator::default());
        Rewriter {
            source,
            target,
            inputs,
            stage,
            uses,
            copies,
            scopes,
            input_wires,
            row,
            evaluator,
            unrolled: 0,
            json_values_left: super::json_text::BUDGET,
            packed: 0,
            packed_in_columns: 0,
            listed_days: 0,
            kept: Default::default(),
            versions: Default::default(),
            listed: Default::default(),
            picked: Default::default(),
            distances: Default::default(),
        }
    }

    pub fn build(&mut self) -> Build<'_> {
        Build::new(&mut self.target)
    }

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

    /// Starts a new copy of a loop's body, in the target's present scope.
    pub fn begin_body(&mut self, head: &Loop, index: Wire) {
        let (scope, copied) = &mut self.scopes[self.source[head.index].scope.index()];
        *scope = self.target.graph.scope;
        copied.drain(..).for_each(|wire| self.copies[wire.index()] = None);
        self.substitute(head.index, index);
    }

    fn copy_node(&mut self, wire: Wire) -> Wire {
        let node = &self.source[wire];
        let outer_scope = std::mem::replace(&mut self.target.graph.scope, self.scopes[node.scope.index()].0);
        let copy = match &node.op {
            Op::Input(index) => self.copy_input(*index),
            Op::Render(writes) => self.copy_render(wire, writes),
            Op::Fold => self.copy_fold(&node.operands, node.ty),
            op => {
                let first = node.operands.first().map(|&operand| self.copy(operand));
                match first
                    .filter(|_| matches!(op, Op::If) && self.stage != Stage::Copy)
                    .and_then(|condition| self.target.decided(condition))
                {
                    Some(holds) => self.copy(node.operands[if holds { 1 } else { 2 }]),
                    None => {
                        let operands: SmallVec<[Wire; 3]> =
                            node.operands.iter().map(|&operand| self.copy(operand)).collect();
                        self.target.graph.site.clone_from(&node.site);
                        self.target.push(op.clone(), &operands, node.ty)
                    }
                }
            }
        };
        let copy = match self.stage {
            Stage::Keep => self.keep(wire, copy),
            Stage::Unroll if self.target.is_stream() => self.json_to_str(copy).unwrap_or(copy),
            Stage::Inline if self.target.keys.len() > 1 => self.once_for_parent(copy),
            _ => copy,
        };
        self.target.graph.scope = outer_scope;
        copy
    }

    fn copy_input(&mut self, index: usize) -> Wire {
        let input = &self.source.inputs[index];
        match (self.inputs, &input.start) {
            (Inputs::Settable, _) => self.input_wires[index],
            (Inputs::Streamed, Some(value)) => self.target.push(Op::Const(value.clone()), &[], input.ty),
            (Inputs::Streamed, None) => {
                let cycle = self.input_wires[input.key];
                self.target.graph.site = None;
                self.build().convert(cycle, input.ty).expect("a stream is refused if the cycle number does not convert")
            }
        }
    }

    #[inline(never)]
    fn copy_fold(&mut self, operands: &[Wire], ty: Type) -> Wire {
        let [count, initial, index, carried, next] = *operands else { unreachable!("a fold has five operands") };
        let head = Loop { index, domain: Domain::Count(count) };
        let [count, initial] = [count, initial].map(|wire| self.copy(wire));
        let index = self.counted_loop(&head, count).index;
        let so_far = self.target.push(Op::Element, &[], ty);
        self.substitute(carried, so_far);
        let next = self.copy(next);
        self.target.graph.leave_loop();
        self.target.push(Op::Fold, &[count, initial, index, so_far, next], ty)
    }

    #[inline(never)]
    fn copy_render(&mut self, wire: Wire, writes: &[WriteOp]) -> Wire {
        let mut copied = Vec::new();
        self.copy_writes(writes, &Outer::of(self, wire), &mut copied);
        self.target.graph.site.clone_from(&self.source[wire].site);
        match copied.as_slice() {
            _ if self.stage == Stage::Copy || self.row == Some(wire) => self.build().render(copied),
            [] => self.build().constant(""),
            [WriteOp::Copy(text)] => self.build().constant(text.as_str()),
            _ => self.build().render(copied),
        }
    }

    pub fn copy_writes(&mut self, writes: &[WriteOp], outer: &Outer, out: &mut Vec<WriteOp>) {
        deeper(|| writes.iter().for_each(|write_op| self.copy_write(write_op, outer, out)));
    }

    pub fn copied(&mut self, writes: &[WriteOp], outer: &Outer) -> Vec<WriteOp> {
        let mut out = Vec::new();
        self.copy_writes(writes, outer, &mut out);
        out
    }

    fn copy_write(&mut self, write_op: &WriteOp, outer: &Outer, out: &mut Vec<WriteOp>) {
        match write_op {
            WriteOp::Copy(text) => push_text(out, text),
            WriteOp::Fixup(fix) => out.push(WriteOp::Fixup(fix.clone())),
            WriteOp::Demand(wire) => out.push(WriteOp::Demand(self.copy(*wire))),
            WriteOp::Cell { column, value } => out.push(WriteOp::Cell { column: *column, value: self.copy(*value) }),
            WriteOp::Row { heading, body } => {
                out.push(WriteOp::Row { heading: *heading, body: self.copied(body, outer) })
            }
            WriteOp::Hole(wire, encoder)
                if self.stage == Stage::Inline && self.split_hole(*wire, encoder, outer, out) => {}
            WriteOp::Hole(wire, encoder) => {
                let value = self.copy(*wire);
                if self.stage != Stage::Inline || !self.inline(*wire, value, encoder, outer, out) {
                    self.hole(value, encoder, out);
                }
            }
            WriteOp::Branch { condition, then, otherwise } => {
                let condition = self.copy(*condition);
                match self.target.decided(condition).filter(|_| self.stage != Stage::Copy) {
                    Some(holds) => self.copy_writes(if holds { then } else { otherwise }, outer, out),
                    None => out.push(WriteOp::Branch {
                        condition,
                        then: self.copied(then, outer),
                        otherwise: self.copied(otherwise, outer),
                    }),
                }
            }
            WriteOp::Repeat(head, body) if self.stage == Stage::Unroll && self.unroll(head, body, outer, out) => {}
            WriteOp::Repeat(head, body) => {
                let head = self.copy_head(head);
                out.push(WriteOp::Repeat(Box::new(head), self.copied(body, outer)));
                self.target.graph.leave_loop();
            }
            WriteOp::Pick { index, texts } => {
                out.push(WriteOp::Pick { index: self.copy(*index), texts: texts.clone() })
            }
            WriteOp::Word { .. } | WriteOp::Excerpt { .. } => unreachable!("only the last pass makes these"),
        }
    }

    /// Enters a copy of a loop.
    fn copy_head(&mut self, head: &Loop) -> Loop {
        let (space, expressions, elements) = match &head.domain {
            Domain::Space { space, expressions, elements } => (space.clone(), expressions, elements),
            Domain::Count(count) => {
                let count = self.copy(*count);
                return self.counted_loop(head, count);
            }
        };
        let index = self.enter_copy(head);
        self.begin_body(head, index);
        for &element in elements {
            let copy = self.target.push(Op::Element, &[], self.source[element].ty);
            self.substitute(element, copy);
        }
        let [elements, expressions] =
            [elements, expressions].map(|wires| wires.iter().map(|&wire| self.copy(wire)).collect());
        Loop { index, domain: Domain::Space { space, expressions, elements } }
    }

    fn enter_copy(&mut self, head: &Loop) -> Wire {
        self.target.graph.site.clone_from(&self.source[head.index].site);
        self.target.graph.enter_loop()
    }

    /// Enters a loop of `count` repetitions, into which the body of `head` can be copied.
    pub fn counted_loop(&mut self, head: &Loop, count: Wire) -> Loop {
        let index = self.enter_copy(head);
        let (_, most) = self.target.range(count).bits();
        self.target.narrow(index, (0, most.saturating_sub(1)));
        self.begin_body(head, index);
        Loop { index, domain: Domain::Count(count) }
    }

    /// Appends a hole of a value of the target, encoded ahead as far as this stage does that.
    pub fn hole(&mut self, value: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) {
        let constant =
            self.target.graph[value].constant().filter(|_| self.stage != Stage::Copy && !encoder.guards_dash);
        let small = constant.filter(|constant| constant.view().size() <= ENCODED_CONSTANT_LIMIT);
        let text = small.and_then(|constant| encoder.encoded(constant.view()).ok());
        if let Some(text) = text.filter(|text| text.len() <= ENCODED_CONSTANT_LIMIT) {
            return push_text(out, &text);
        }
        let is_written = match self.stage {
            Stage::Copy => false,
            Stage::Unroll => self.target.is_stream() && self.json_hole(value, encoder, out),
            Stage::Inline | Stage::Keep => {
                self.unless_null(value, encoder, out)
                    || self.pick(value, encoder, out)
                    || self.pack(value, encoder, out)
                    || self.excerpt(value, encoder, out)
            }
        };
        if !is_written {
            out.push(WriteOp::Hole(value, *encoder));
        }
    }
}

/// What has to be known of a skeleton to write other texts in place in it.
pub(super) struct Outer {
    pub uses_mark: bool,
    /// Whether it is the whole row of a stream.
    pub is_row: bool,
    /// How many choices the present hole was split at, and whether others read any of those.
    pub splits: u32,
    pub is_shared: bool,
}

impl Outer {
    fn of(walk: &Rewriter<'_>, wire: Wire) -> Outer {
        let Op::Render(writes) = &walk.source[wire].op else { unreachable!("only a skeleton holds others") };
        Outer {
            uses_mark: super::inline::uses_mark(writes),
            is_row: walk.row == Some(wire),
            splits: 0,
            is_shared: false,
        }
    }
}
