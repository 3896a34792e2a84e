//! Loops whose elements follow from a number: a short one is unrolled, and a longer one is counted, with no enumerator.

use super::OptLevel;
use super::rewriter::{Inputs, Outer, Rewriter, Stage};
use super::simplify::Simplifier;
use crate::comprehension::{Binding, Clause, Expression, Source, Space};
use crate::diagnostics::bail;
use crate::ir::Wire;
use crate::ir::budget::MAX_REPETITIONS;
use crate::ir::{Domain, Effects, Graph, Loop, Op, WriteOp, visit_wires, visit_writes};
use crate::value::{Type, Value};

const MOST_REPETITIONS: u64 = 16;
/// The same for a loop of varying length, whose column passes compute every repetition for every row.
const MOST_POSSIBLE: u64 = 8;
/// The most nodes and write ops that unrolling may add to a graph. Unrolling always would be exponential.
const BUDGET: usize = 2000;
const MOST_TUPLES: usize = 4096;
/// The most evaluations spent on finding the tuples of a space.
pub(super) const FUEL: u64 = 50_000;

/// The tuples of a loop, before any filter.
struct LoopGrid {
    count: Wire,
    axes: Axes,
}

/// Axes with their lengths. A tuple's number runs through them, the last changing fastest.
pub(super) type Axes = Vec<(LoopAxis, Wire)>;

/// The values that some elements take together. Its wires are of the target, but for the elements.
pub(super) enum LoopAxis {
    Stepped { element: Wire, first: Wire, step: u64 },
    Listed(Vec<(Wire, Vec<Value>)>),
}

/// The first pass. An unrolled loop spends no repetitions, and which loops are short can follow from the bounds of the keys.
/// So a row that might exhaust its budget is compiled for all keys, and fails or not whichever rows are asked for.
pub(super) fn run(
    graph: &Graph,
    roots: &[Wire],
    inputs: Inputs,
    stage: Stage,
    passes: OptLevel,
    keys: &[(u64, u64)],
) -> (Graph, Vec<Wire>) {
    let mut walk = Rewriter::new(graph, roots, inputs, stage, Simplifier::new(passes, keys));
    let copies = roots.iter().map(|&root| walk.copy(root)).collect();
    // With other keys, each repetition might also pay for all that was unrolled.
    if keys.is_empty() || walk.most_repetitions() <= MAX_REPETITIONS / BUDGET as u64 {
        return (walk.target.graph, copies);
    }
    Rewriter::run(graph, roots, inputs, stage, Simplifier::new(passes, &vec![(0, u64::MAX); keys.len()]))
}

impl Rewriter<'_> {
    /// A bound on the repetitions of the loops that are left, however they nest.
    fn most_repetitions(&self) -> u64 {
        let (graph, mut product) = (&self.target.graph, 1u64);
        let mut times = |count: Option<Wire>| {
            let most = count.map_or(u64::MAX, |count| self.target.range(count).bits().1);
            product = product.saturating_mul(most.saturating_add(1));
        };
        for node in graph.wires().map(|wire| &graph[wire]) {
            match &node.op {
                Op::Fold => times(Some(node.operands[0])),
                Op::Render(writes) => visit_writes(writes, &mut |write_op| {
                    if let WriteOp::Repeat(head, _) = write_op {
                        times(if let Domain::Count(count) = head.domain { Some(count) } else { None });
                    }
                }),
                _ => {}
            }
        }
        product
    }

    /// Appends a better form of a loop, if there is one.
    pub(super) fn unroll(&mut self, head: &Loop, body: &[WriteOp], outer: &Outer, out: &mut Vec<WriteOp>) -> bool {
        let Some((grid, predicates)) = self.grid(head, body.iter().any(WriteOp::writes_rows)) else { return false };
        let (mut size, mut is_impure) = (1, false);
        let mut note = |wire: Wire| {
            (size, is_impure) = (size + 4, is_impure || self.source[wire].effects.intersects(Effects::IMPURE))
        };
        predicates.iter().copied().for_each(&mut note);
        visit_wires(body, note);
        let (known, (_, most)) = (self.target.known(grid.count), self.target.range(grid.count).bits());
        let limit = match known {
            None if predicates.is_empty() => MOST_POSSIBLE * u64::from(self.target.is_stream()),
            _ => MOST_REPETITIONS,
        };
        // Each copy of a `counter()` would count by itself.
        let fits = most <= limit && !is_impure && self.unrolled + size * most as usize <= BUDGET;
        if fits || known.is_some_and(|count| count <= 1) && predicates.is_empty() {
            out.extend(known.is_none().then_some(WriteOp::Demand(grid.count)));
            let mut index = self.build().constant(0u64);
            for place in 0..most {
                let (before, unrolled) = (self.target.graph.len(), self.unrolled);
                let place = self.build().constant(place);
                self.begin_body(head, index);
                self.bind_axes(&grid.axes, place);
                let (holds, b) = (self.all_hold(&predicates), self.build());
                let passes = b.branch(b.lt(place, grid.count), holds, 0);
                self.copy_if(passes, body, outer, out);
                // Without a filter, a repetition is only reached after all before it.
                index =
                    if predicates.is_empty() { self.build().add(place, 1) } else { self.build().add(index, passes) };
                self.unrolled = self.unrolled.max(unrolled + self.target.graph.len() - before) + size;
            }
        } else if predicates.is_empty() {
            let (head, mut copied) = (self.counted_loop(head, grid.count), Vec::new());
            self.bind_axes(&grid.axes, head.index);
            self.copy_writes(body, outer, &mut copied);
            self.target.graph.leave_loop();
            out.push(WriteOp::Repeat(Box::new(head), copied));
        } else {
            return false;
        }
        true
    }

    /// 1 if all the predicates, which are given last to first, hold. Else 0.
    pub(super) fn all_hold(&mut self, predicates: &[Wire]) -> Wire {
        let always = self.build().constant(1u64);
        predicates.iter().fold(always, |later, &predicate| {
            let predicate = self.copy(predicate);
            self.build().branch(predicate, later, 0)
        })
    }

    fn copy_if(&mut self, condition: Wire, body: &[WriteOp], outer: &Outer, out: &mut Vec<WriteOp>) {
        match self.target.decided(condition) {
            Some(true) => self.copy_writes(body, outer, out),
            Some(false) => {}
            None => out.push(WriteOp::Branch { condition, then: self.copied(body, outer), otherwise: Vec::new() }),
        }
    }

    /// With the predicates that its tuples must pass, last to first.
    fn grid(&mut self, head: &Loop, writes_rows: bool) -> Option<(LoopGrid, Vec<Wire>)> {
        let (space, expressions, elements) = match &head.domain {
            Domain::Count(count) => return Some((LoopGrid { count: self.copy(*count), axes: Vec::new() }, Vec::new())),
            Domain::Space { space, expressions, elements } => (space, expressions, elements),
        };
        let own: Vec<_> = space.elements().into_iter().map(|element| elements[element.0]).collect();
        let settable = if self.inputs == Inputs::Settable { Effects::EXTERN } else { Effects::empty() };
        if let Some(columns) = self.enumerate(head, expressions, &own, settable) {
            let (axis, count) = self.listed_axis(columns);
            return Some((LoopGrid { count, axes: vec![(axis, count)] }, Vec::new()));
        }
        let (Space::Product { clauses, dependent: false }, predicates) = space.unfiltered() else { return None };
        let predicates: Vec<_> = predicates.iter().map(|predicate| expressions[predicate.0]).collect();
        // A traversal may have more tuples than can be counted here.
        (!writes_rows).then_some(())?;
        let scope = self.source[head.index].scope;
        let axis = |Clause { bindings, .. }: &Clause| match &bindings[..] {
            [Binding { element, source: Source::Values(values), .. }] if !values.is_empty() => {
                Some(self.listed_axis(vec![(elements[element.0], values.clone())]))
            }
            [Binding { element, source: Source::Range { bounds, step, descending: false, ty: Type::U64 }, .. }] => {
                // One that can fail is left to the enumerator, whose message names the clause.
                let mut outside = |expression: Expression| {
                    let node = &self.source[expressions[expression.0]];
                    let is_plain = node.scope != scope && !node.nullable && node.ty == Type::U64;
                    let copy = is_plain.then(|| self.copy(expressions[expression.0]))?;
                    self.target.graph[copy].is_total().then_some(copy)
                };
                let (first, end, step) = (outside(bounds.from)?, outside(bounds.to)?, step.map(outside));
                let step = step.map_or(Some(1), |step| self.target.known(step?)).filter(|&step| step > 0)?;
                let len = self.build().range_len(first, end, bounds.inclusive, step);
                Some((LoopAxis::Stepped { element: elements[element.0], first, step }, len))
            }
            _ => None,
        };
        let axes: Vec<_> = clauses.iter().map(axis).collect::<Option<_>>()?;
        // Any count past the budget fails alike.
        let b = self.build();
        let capped = |count| b.min(count, MAX_REPETITIONS + 1);
        let count = axes.iter().map(|&(_, len)| capped(len)).reduce(|count, len| capped(b.mul(count, len)))?;
        Some((LoopGrid { count, axes }, predicates))
    }

    pub(super) fn bind_axes(&mut self, axes: &Axes, mut rest: Wire) {
        for (number, &(ref axis, len)) in axes.iter().enumerate().rev() {
            let b = self.build();
            let index = if number == 0 { rest } else { b.rem(rest, len) };
            rest = b.div(rest, len);
            match *axis {
                LoopAxis::Listed(ref columns) => self.bind_elements(columns, index),
                LoopAxis::Stepped { element, first, step } => {
                    let value = b.add(first, b.mul(index, step));
                    self.substitute(element, value);
                }
            }
        }
    }

    pub(super) fn listed_axis(&mut self, columns: Vec<(Wire, Vec<Value>)>) -> (LoopAxis, Wire) {
        let len = self.build().constant(columns[0].1.len() as u64);
        (LoopAxis::Listed(columns), len)
    }

    fn bind_elements(&mut self, columns: &[(Wire, Vec<Value>)], index: Wire) {
        for (element, values) in columns {
            let value = self.build().table(values.iter().cloned(), index);
            self.substitute(*element, value);
        }
    }

    /// The values of each element, if the space is always the same, and small.
    pub(super) fn enumerate(
        &mut self,
        head: &Loop,
        expressions: &[Wire],
        elements: &[Wire],
        settable: Effects,
    ) -> Option<Vec<(Wire, Vec<Value>)>> {
        let graph = self.source;
        let varying = Effects::INPUT | Effects::IMPURE | settable;
        let depth = graph.depth(graph[head.index].scope);
        if expressions.iter().any(|&wire| graph[wire].effects.intersects(varying) || graph[wire].outermost < depth) {
            return None;
        }
        let mut columns: Vec<_> = elements.iter().map(|&element| (element, Vec::new())).collect();
        let mut bytes = 0;
        self.evaluator.fuel = Some(FUEL);
        let listed = self.evaluator.repeat(graph, head, false, |evaluator| {
            for (element, values) in &mut columns {
                values.push(evaluator.value(graph, *element)?.clone());
                bytes += values[values.len() - 1].view().size();
                if values.len() > MOST_TUPLES || bytes > 1 << 20 {
                    bail!("too many tuples to hold");
                }
            }
            Ok(())
        });
        // A failure is left for the cycle that renders the loop, if there is one.
        listed.ok().map(|()| columns)
    }
}
