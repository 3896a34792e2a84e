//! The first pass, which folds calls on constants. It also rewrites each loop whose elements follow from a number: a short
//! one is unrolled, and a longer one counts, with no enumerator.

use super::axes::{Axes, LoopAxis, enumerate};
use super::goal::{Goal, OptLevel, Usage};
use super::rewriter::{Pass, Rewriter, Rewritten};
use crate::comprehension::{Binding, Clause, Expression, Source, Space};
use crate::ir::budget::MAX_REPETITIONS;
use crate::ir::{Domain, Effects, Evaluator, Graph, Loop, Wire, WriteOp, visit_wires};
use crate::value::Type;

const MOST_REPETITIONS: u64 = 16;
/// The same for a loop of varying length, whose column passes compute every repetition for every row.
const MOST_POSSIBLE: u64 = 8;
/// The most nodes and write ops that unrolling may add to a graph. Unrolling always would be exponential.
const BUDGET: usize = 2000;

/// The tuples of a loop, before any filter.
struct LoopGrid {
    count: Wire,
    axes: Axes,
}

pub(super) fn run(graph: &Graph, roots: &[Wire], goal: Goal<'_>) -> Option<Rewritten> {
    let mut rewriter = Rewriter::new(graph, goal, Unroll::default());
    let copies = rewriter.copy_roots(roots);
    // An unrolled loop spends no repetitions, and which loops are short can follow from the bounds of the keys. So a row
    // that might exhaust its budget is compiled for all keys, and then fails or not whichever rows are asked for.
    if let Usage::Stream(keys) = goal.usage
        && rewriter.most_repetitions() > MAX_REPETITIONS / BUDGET as u64
    {
        let usage = Usage::Stream(&vec![(0, u64::MAX); keys.len()]);
        return Some(Rewriter::new(graph, Goal { usage, ..goal }, Unroll::default()).finish(roots));
    }
    Some((rewriter.target.graph, copies))
}

/// A bound on the repetitions that one row of a stream takes, of loops that are not unrolled.
pub(crate) fn most_repetitions(graph: &Graph, row: Wire, keys: &[(u64, u64)]) -> u64 {
    let goal = Goal { usage: Usage::Stream(keys), level: OptLevel::Usual };
    let mut rewriter = Rewriter::new(graph, goal, Unroll::default());
    rewriter.copy_roots(&[row]);
    rewriter.most_repetitions()
}

#[derive(Default)]
struct Unroll {
    evaluator: Evaluator,
    /// How much of the `BUDGET` is spent.
    added: usize,
}

impl Pass for Unroll {
    const FOLDS_CALLS: bool = true;

    fn repeat(rewriter: &mut Rewriter<'_, Self>, head: &Loop, body: &[WriteOp], out: &mut Vec<WriteOp>) {
        if !head.carried.is_empty() || head.until.is_some() || !rewriter.unroll(head, body, out) {
            rewriter.copy_repeat(head, body, out);
        }
    }
}

impl Rewriter<'_, Unroll> {
    /// A bound on the repetitions of the loops that are left, however they nest.
    fn most_repetitions(&self) -> u64 {
        let graph = &self.target.graph;
        let mut product = 1u64;
        for wire in graph.wires() {
            graph[wire].visit_loops(|head| {
                let most =
                    if let Domain::Count(count) = head.domain { self.target.range(count).bits().1 } else { u64::MAX };
                product = product.saturating_mul(most.saturating_add(1));
            });
        }
        product
    }

    /// Appends a better form of a loop, if there is one.
    fn unroll(&mut self, head: &Loop, body: &[WriteOp], out: &mut Vec<WriteOp>) -> bool {
        let Some((grid, predicates)) = self.grid(head, body.iter().any(WriteOp::writes_rows)) else { return false };
        let mut reads = predicates.clone();
        visit_wires(body, |wire| reads.push(wire));
        let size = 1 + 4 * reads.len();
        let is_impure = reads.iter().any(|&wire| self.source[wire].effects.intersects(Effects::IMPURE));
        let known = self.target.known(grid.count);
        let (_, most) = self.target.range(grid.count).bits();
        let limit = match known {
            None if predicates.is_empty() => MOST_POSSIBLE * u64::from(self.target.is_stream),
            _ => MOST_REPETITIONS,
        };
        // Each copy of a `counter()` would count by itself.
        let fits = most <= limit && !is_impure && self.pass.added + size * most as usize <= BUDGET;
        if fits || known.is_some_and(|count| count <= 1) && predicates.is_empty() {
            out.extend(known.is_none().then_some(WriteOp::Demand(grid.count)));
            let mut index = self.build().constant(0u64);
            for place in 0..most {
                let (before, added) = (self.target.graph.len(), self.pass.added);
                let place = self.build().constant(place);
                self.begin_body(head, index);
                self.bind_axes(&grid.axes, place);
                let holds = self.all_hold(&predicates);
                let b = self.build();
                let passes = b.branch(b.lt(place, grid.count), holds, 0);
                self.copy_if(passes, body, out);
                // Without a filter, a repetition is only reached after all before it.
                index =
                    if predicates.is_empty() { self.build().add(place, 1) } else { self.build().add(index, passes) };
                self.pass.added = self.pass.added.max(added + self.target.graph.len() - before) + size;
            }
        } else if predicates.is_empty() {
            let index = self.enter_loop(head, Some(grid.count));
            self.bind_axes(&grid.axes, index);
            let body = self.copied(body);
            self.target.graph.leave_loop();
            out.push(WriteOp::Repeat(Box::new(Loop::new(index, Domain::Count(grid.count))), body));
        } else {
            return false;
        }
        true
    }

    fn copy_if(&mut self, condition: Wire, body: &[WriteOp], out: &mut Vec<WriteOp>) {
        match self.target.decided(condition) {
            Some(true) => self.copy_writes(body, out),
            Some(false) => {}
            None => out.push(WriteOp::Branch { condition, then: self.copied(body), otherwise: Vec::new() }),
        }
    }

    /// The tuples of a loop as a grid, and the predicates that they must pass, last to first.
    fn grid(&mut self, head: &Loop, writes_rows: bool) -> Option<(LoopGrid, Vec<Wire>)> {
        let (space, expressions, elements) = match &head.domain {
            Domain::Count(count) => return Some((LoopGrid { count: self.copy(*count), axes: Vec::new() }, Vec::new())),
            Domain::Space { space, expressions, elements } => (space, expressions, elements),
        };
        let varying = if self.target.is_stream { Effects::INPUT } else { Effects::INPUT | Effects::EXTERN };
        if let Some(columns) = enumerate(&mut self.pass.evaluator, self.source, head, varying) {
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
}
