//! Computing the elements of a loop from the number of its tuple, which unrolling and flattening both do.

use super::rewriter::{Pass, Rewriter};
use crate::diagnostics::bail;
use crate::ir::{Domain, Effects, Evaluator, Graph, Loop, Wire};
use crate::value::Value;

const MOST_TUPLES: usize = 4096;
/// The most evaluations spent on finding the tuples of a space.
pub(super) const FUEL: u64 = 50_000;

/// Axes with their lengths. A tuple's number runs through them, the last changing fastest.
pub(super) type Axes = Vec<(LoopAxis, Wire)>;

/// The values that some elements take together. Its wires are of the target, but for the elements.
pub(super) enum LoopAxis {
    Stepped { element: Wire, first: Wire, step: u64 },
    Listed(Vec<(Wire, Vec<Value>)>),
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
