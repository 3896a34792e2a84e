//! A traversal as a plain stream, whose keys are the number of an activation and a cycle of it.
//!
//! That takes elements which follow from the number: those of a short space, or of a product of ranges and short clauses.

use super::Passes;
use super::rebuild::{Inputs, Rebuild, Stage};
use super::simplify::Simplifier;
use crate::graph::{Facts, Graph, Input};
use crate::space::{Binding, Clause, Source, Space};
use crate::tile::{Loop, Over};
use crate::value::{Type, Value, Wire};
use std::sync::Arc;

/// The values that some elements take together.
enum Axis {
    Counted { element: Wire, first: u64, len: u64 },
    Listed(Vec<(Wire, Vec<Value>)>),
}

impl Axis {
    fn len(&self) -> u64 {
        match self {
            Axis::Counted { len, .. } => *len,
            Axis::Listed(columns) => columns[0].1.len() as u64,
        }
    }
}

/// A graph without the traversal's two loops, the copies of `roots` in it, and the number of activations, which is not 0.
///
/// The inputs of the top level take `start`. Without `has_cycles`, each activation has just its cycle 0.
pub(crate) fn flatten(
    graph: &Graph,
    (head, cycle, has_cycles): (&Loop, Wire, bool),
    roots: &[Wire],
    start: u64,
) -> Option<(Graph, Vec<Wire>, u64)> {
    let mut walk = Rebuild::new(graph, roots, Inputs::Settable, Stage::Copy, Simplifier::new(Passes::None, &[]));
    for input in walk.target.graph.inputs.iter_mut().filter(|input| input.start.is_none()) {
        input.start = Some((input.ty == Type::U64).then(|| start.into())?);
    }
    let axes = walk.axes(head)?;
    let count = axes.iter().try_fold(1u64, |count, axis| count.checked_mul(axis.len())).filter(|&count| count > 0)?;
    let key = |key| Input { name: String::new(), ty: Type::U64, start: None, nullable: false, key };
    let mut rest = walk.target.graph.add_input(key(0));
    walk.substitute(head.index, rest);
    let number = if has_cycles { walk.target.graph.add_input(key(1)) } else { walk.build().constant(0u64) };
    walk.substitute(cycle, number);
    for axis in axes.iter().rev() {
        let index = walk.build().rem(rest, axis.len());
        rest = walk.build().div(rest, axis.len());
        match axis {
            Axis::Listed(columns) => walk.bind_elements(columns, index),
            Axis::Counted { element, first, .. } => {
                let value = walk.build().add(index, *first);
                walk.substitute(*element, value);
            }
        }
    }
    let roots = roots.iter().map(|&root| walk.copy(root)).collect();
    Some((walk.target.graph, roots, count))
}

impl Rebuild<'_> {
    fn axes(&mut self, head: &Loop) -> Option<Vec<Axis>> {
        let (space, expressions, elements) = match &head.over {
            Over::Count(count) => {
                return Some(vec![Axis::Counted { element: head.index, first: 0, len: self.fixed_number(*count)? }]);
            }
            Over::Space { space, expressions, elements } => (space, expressions, elements),
        };
        let listed = |this: &mut Self, space: Arc<Space>| {
            let own: Vec<_> = space.elements().into_iter().map(|element| elements[element.0]).collect();
            let over = Over::Space { space, expressions: expressions.clone(), elements: elements.clone() };
            this.enumerate(&Loop { over, ..head.clone() }, expressions, &own, Facts::empty()).map(Axis::Listed)
        };
        let Space::Product { clauses, dependent: false } = &**space else {
            return listed(self, space.clone()).map(|axis| vec![axis]);
        };
        let axis = |clause: &Clause| match &clause.bindings[..] {
            [Binding { element, source: Source::Range { bounds, step: None, ty: Type::U64, .. }, .. }] => {
                let (first, end) =
                    (self.fixed_number(expressions[bounds.from.0])?, self.fixed_number(expressions[bounds.to.0])?);
                let len = end.checked_sub(first)?.checked_add(bounds.inclusive.into())?;
                Some(Axis::Counted { element: elements[element.0], first, len })
            }
            _ => listed(self, Arc::new(Space::Product { clauses: vec![clause.clone()], dependent: false })),
        };
        clauses.iter().map(axis).collect()
    }

    /// The value of a u64 that is the same all through a run.
    fn fixed_number(&mut self, wire: Wire) -> Option<u64> {
        let node = &self.source[wire];
        (!node.facts.intersects(Facts::INPUT | Facts::IMPURE) && node.outermost == u32::MAX).then_some(())?;
        self.evaluator.fuel = Some(super::unroll::FUEL);
        self.evaluator.value(self.source, wire).ok()?.as_ref().as_u64()
    }
}
