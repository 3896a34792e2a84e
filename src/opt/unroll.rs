//! The first pass, which folds calls on constants. It also rewrites each loop whose elements follow from a number: a short
//! one is unrolled, and a longer one counts, with no enumerator.

use super::axes::{Axes, LoopAxis, LoopGrid, enumerate};
use super::goal::{Goal, OptLevel, Usage};
use super::rewriter::{Pass, Rewriter, Rewritten};
use crate::comprehension::{Clause, Space};
use crate::ir::budget::MAX_REPETITIONS;
use crate::ir::{Builder, Carried, Domain, Effects, Evaluator, Graph, Loop, Op, Wire, WriteOp, visit_wires};
use crate::value::Type;

const MOST_REPETITIONS: u64 = 16;
/// The same for a loop of varying length, whose column passes compute every repetition for every row.
const MOST_POSSIBLE: u64 = 8;
/// The same for the clauses before a dependent one.
const MOST_UNROLLED_OUTSIDE: u64 = 4;
/// The most nodes and write ops that unrolling may add to a graph. Unrolling always would be exponential.
const BUDGET: usize = 2000;

/// The tuple of the earlier clauses that a dependent one stands in, and how many repetitions came before.
#[derive(Clone, Copy)]
struct Outer<'a> {
    axes: &'a Axes,
    place: Wire,
    before: Wire,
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
        let writes_rows = body.iter().any(WriteOp::writes_rows);
        let Some((grid, predicates)) = self.grid(head, writes_rows) else {
            return !writes_rows && self.dependent(head, body, out).is_some();
        };
        let Some(condition) = grid.condition.filter(|&condition| self.target.decided(condition) != Some(true)) else {
            return self.expand(head, body, &grid, &predicates, None, out);
        };
        let (mut then, mut otherwise) = (Vec::new(), Vec::new());
        if !self.expand(head, body, &grid, &predicates, None, &mut then) {
            return false;
        }
        self.copy_repeat(head, body, &mut otherwise);
        out.push(WriteOp::Branch { condition, then, otherwise });
        true
    }

    /// Appends a loop whose last clause alone reads the others, as a loop over that within one over those.
    fn dependent(&mut self, head: &Loop, body: &[WriteOp], out: &mut Vec<WriteOp>) -> Option<()> {
        let Domain::Space { space, .. } = &head.domain else { return None };
        let Space::Product { clauses, dependent: true } = &**space else { return None };
        let (outer, last) = clauses.split_at(clauses.len() - 1);
        let outer = self.product(head, outer, false).filter(|outer| outer.condition.is_none())?;
        let is_short = |&count: &u64| count <= MOST_UNROLLED_OUTSIDE && self.pass.added <= BUDGET;
        if let Some(count) = self.target.known(outer.count).filter(is_short).filter(|_| !is_impure(self.source, body)) {
            let (mut before, mut writes) = (self.build().constant(0u64), Vec::new());
            for place in 0..count {
                let place = self.build().constant(place);
                self.begin_body(head, before);
                self.pass.added += BUDGET / 16;
                let inner = self.last_clause(head, last, &outer.axes, place)?;
                self.expand(head, body, &inner, &[], Some(Outer { axes: &outer.axes, place, before }), &mut writes);
                before = self.build().add(before, inner.count);
            }
            out.extend(writes);
            return Some(());
        }
        let place = self.enter_loop(head, Some(outer.count));
        let Some(inner) = &self.last_clause(head, last, &outer.axes, place) else {
            self.target.graph.leave_loop();
            return None;
        };
        let (before, mut writes) = (self.target.push(Op::Element, &[], Type::U64), Vec::new());
        self.expand(head, body, inner, &[], Some(Outer { axes: &outer.axes, place, before }), &mut writes);
        let b = self.build();
        let carried = vec![Carried { previous: before, first: b.constant(0u64), next: b.add(before, inner.count) }];
        self.target.graph.leave_loop();
        out.push(WriteOp::Repeat(Box::new(Loop { carried, ..Loop::new(place, Domain::Count(outer.count)) }), writes));
        Some(())
    }

    /// The tuples of a dependent clause, at a place of the axes before it.
    fn last_clause(&mut self, head: &Loop, clause: &[Clause], axes: &Axes, place: Wire) -> Option<LoopGrid> {
        self.bind_axes(axes, place);
        self.product(head, clause, true).filter(|grid| grid.condition.is_none())
    }

    /// Gives the elements of a body that was just begun their values.
    fn bind_tuple(&mut self, head: &Loop, grid: &LoopGrid, outer: Option<Outer<'_>>, place: Wire) {
        if let Some(outer) = outer {
            let index = self.build().add(outer.before, place);
            self.substitute(head.index, index);
            self.bind_axes(outer.axes, outer.place);
        }
        self.bind_axes(&grid.axes, place);
    }

    /// Appends the repetitions of a grid, unrolled or counted. A long one with predicates is neither.
    fn expand(
        &mut self,
        head: &Loop,
        body: &[WriteOp],
        grid: &LoopGrid,
        predicates: &[Wire],
        outer: Option<Outer<'_>>,
        out: &mut Vec<WriteOp>,
    ) -> bool {
        let mut reads = predicates.to_vec();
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
                self.bind_tuple(head, grid, outer, place);
                let holds = self.all_hold(predicates);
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
            self.bind_tuple(head, grid, outer, index);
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
        let plain = |count, axes| Some((LoopGrid { count, axes, condition: None }, Vec::new()));
        let (space, expressions) = match &head.domain {
            Domain::Count(count) => return plain(self.copy(*count), Vec::new()),
            Domain::Space { space, expressions, .. } => (space, expressions),
        };
        let varying = if self.target.is_stream { Effects::INPUT } else { Effects::INPUT | Effects::EXTERN };
        if let Some(columns) = enumerate(&mut self.pass.evaluator, self.source, head, varying) {
            let (axis, count) = self.listed_axis(columns);
            return plain(count, vec![(axis, count)]);
        }
        let (Space::Product { clauses, dependent: false }, predicates) = space.unfiltered() else { return None };
        let mut grid = self.product(head, clauses, false)?;
        if writes_rows {
            // A traversal has no budget to cap its count, so that must be known not to overflow.
            let times = |count: u64, &(_, len): &(LoopAxis, Wire)| count.checked_mul(self.target.known(len)?);
            let count =
                grid.axes.iter().try_fold(1, times).filter(|&count| count < u64::MAX && grid.condition.is_none())?;
            grid.count = self.build().constant(count);
        }
        Some((grid, predicates.iter().map(|predicate| expressions[predicate.0]).collect()))
    }
}

fn is_impure(graph: &Graph, body: &[WriteOp]) -> bool {
    let mut is_found = false;
    visit_wires(body, |wire| is_found |= graph[wire].effects.intersects(Effects::IMPURE));
    is_found
}
