//! Computing the elements of a loop from the number of its tuple, which unrolling and flattening both do.

use super::rewriter::{Pass, Rewriter};
use crate::comprehension::{Binding, Clause, Expression, Source, Zip};
use crate::diagnostics::bail;
use crate::ir::budget::MAX_REPETITIONS;
use crate::ir::{Domain, Effects, Evaluator, Graph, Loop, Prim, Wire};
use crate::value::{Type, Value};

const MOST_TUPLES: usize = 4096;
/// The most evaluations spent on finding the tuples of a space.
pub(super) const FUEL: u64 = 50_000;

/// Axes with their lengths. A tuple's number runs through them, the last changing fastest.
pub(super) type Axes = Vec<(LoopAxis, Wire)>;

/// The values that some elements take together. Its wires are of the target, but for the elements.
pub(super) enum LoopAxis {
    Stepped {
        element: Wire,
        first: Wire,
        step: u64,
    },
    Listed(Vec<(Wire, Vec<Value>)>),
    /// Each with its length, if it starts again after that.
    Zipped(Vec<(LoopAxis, Option<Wire>)>),
}

/// The tuples of a loop, before any filter.
pub(super) struct LoopGrid {
    pub count: Wire,
    pub axes: Axes,
    /// Unless it holds, the loop is about to fail, which is left to the enumerator.
    pub condition: Option<Wire>,
}

impl<P: Pass> Rewriter<'_, P> {
    /// 1 if all the predicates, which are given last to first, hold. Else 0.
    pub(super) fn all_hold(&mut self, predicates: &[Wire]) -> Wire {
        let always = self.build().constant(1u64);
        predicates.iter().fold(always, |later, &predicate| {
            let predicate = self.copy(predicate);
            self.build().branch(predicate, later, 0)
        })
    }

    pub(super) fn bind_axes(&mut self, axes: &Axes, mut rest: Wire) {
        for (number, &(ref axis, len)) in axes.iter().enumerate().rev() {
            let b = self.build();
            let index = if number == 0 { rest } else { b.rem(rest, len) };
            rest = b.div(rest, len);
            self.bind_axis(axis, index);
        }
    }

    fn bind_axis(&mut self, axis: &LoopAxis, index: Wire) {
        match *axis {
            LoopAxis::Listed(ref columns) => self.bind_elements(columns, index),
            LoopAxis::Stepped { element, first, step } => {
                let b = self.build();
                let value = b.add(first, b.mul(index, step));
                self.substitute(element, value);
            }
            LoopAxis::Zipped(ref members) => {
                for (member, period) in members {
                    let own = period.map_or(index, |period| self.build().rem(index, period));
                    self.bind_axis(member, own);
                }
            }
        }
    }

    /// The grid of some clauses, if they are of ranges and constant lists. With `is_inside`, their bounds may read elements.
    pub(super) fn product(&mut self, head: &Loop, clauses: &[Clause], is_inside: bool) -> Option<LoopGrid> {
        let (mut axes, mut condition) = (Axes::new(), None);
        for Clause { bindings, zip } in clauses {
            let mut members: Axes =
                bindings.iter().map(|one| self.axis(head, one, is_inside)).collect::<Option<_>>()?;
            let (b, lens) = (self.build(), Vec::from_iter(members.iter().map(|&(_, len)| len)));
            let [least, most] =
                [Prim::Min, Prim::Max].map(|prim| lens.iter().copied().reduce(|x, y| b.prim(prim, &[x, y], Type::U64)));
            let (least, most) = (least?, most?);
            if members.len() == 1 {
                axes.extend(members.pop());
                continue;
            } else if *zip == Zip::Exact {
                let are_equal = b.eq(least, most);
                condition = Some(condition.map_or(are_equal, |others| b.and(others, are_equal)));
            }
            let members = members.into_iter().map(|(axis, len)| (axis, (*zip == Zip::Cycle).then_some(len)));
            axes.push((
                LoopAxis::Zipped(members.collect()),
                if *zip == Zip::Cycle { b.select(least, most, 0) } else { least },
            ));
        }
        // Any count past the budget fails alike.
        let b = self.build();
        let capped = |count| b.min(count, MAX_REPETITIONS + 1);
        let count = axes.iter().map(|&(_, len)| capped(len)).reduce(|count, len| capped(b.mul(count, len)))?;
        Some(LoopGrid { count, axes, condition })
    }

    fn axis(&mut self, head: &Loop, binding: &Binding, is_inside: bool) -> Option<(LoopAxis, Wire)> {
        let Domain::Space { expressions, elements, .. } = &head.domain else { return None };
        let (element, scope) = (elements[binding.element.0], self.source[head.index].scope);
        match &binding.source {
            Source::Values(values) if !values.is_empty() => Some(self.listed_axis(vec![(element, values.clone())])),
            Source::Range { bounds, step, descending: false, ty: Type::U64 } => {
                // One that can fail is left to the enumerator, whose message names the clause.
                let mut plain = |expression: Expression| {
                    let node = &self.source[expressions[expression.0]];
                    let is_plain = (is_inside || node.scope != scope) && !node.nullable && node.ty == Type::U64;
                    let copy = is_plain.then(|| self.copy(expressions[expression.0]))?;
                    self.target.graph[copy].is_total().then_some(copy)
                };
                let (first, end, step) = (plain(bounds.from)?, plain(bounds.to)?, step.map(plain));
                let step = step.map_or(Some(1), |step| self.target.known(step?)).filter(|&step| step > 0)?;
                let len = self.build().range_len(first, end, bounds.inclusive, step);
                Some((LoopAxis::Stepped { element, first, step }, len))
            }
            _ => None,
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
}

/// The values of each element of a loop over a space, if that is small, and the same whatever the `varying` inputs are.
pub(super) fn enumerate(
    evaluator: &mut Evaluator,
    graph: &Graph,
    head: &Loop,
    varying: Effects,
) -> Option<Vec<(Wire, Vec<Value>)>> {
    let Domain::Space { space, expressions, elements } = &head.domain else { return None };
    let depth = graph.depth(graph[head.index].scope);
    let varies =
        |&wire: &Wire| graph[wire].effects.intersects(varying | Effects::IMPURE) || graph[wire].outermost < depth;
    if expressions.iter().any(varies) {
        return None;
    }
    let mut columns: Vec<_> = space.elements().into_iter().map(|element| (elements[element.0], Vec::new())).collect();
    let mut bytes = 0;
    evaluator.fuel = Some(FUEL);
    let listed = evaluator.repeat(graph, head, false, |evaluator| {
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
