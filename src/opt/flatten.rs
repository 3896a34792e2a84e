//! A nest of traversals as a plain stream, whose keys are places in their spaces, and their cycles.
//!
//! That takes elements which follow from the keys: those of a short space, or of a product of ranges and short clauses.

use super::OptLevel;
use super::rewriter::{Inputs, Rewriter, Stage};
use super::simplify::Simplifier;
use super::unroll::{Axes, LoopAxis};
use crate::comprehension::{Binding, Clause, Source, Space};
use crate::ir::Wire;
use crate::ir::{Domain, Effects, Graph, Input, Loop};
use crate::value::Type;
use std::sync::Arc;

/// One traversal of a nest.
pub(crate) struct NestLevel<'a> {
    pub head: &'a Loop,
    pub cycle: Wire,
    /// How many cycles an activation has. Without it, each has just its cycle 0.
    pub cycles: Option<Wire>,
}

#[derive(Default)]
pub(crate) struct Flat {
    pub graph: Graph,
    pub roots: Vec<Wire>,
    /// How many values key 0 takes, which is not 0, and how many each later key takes for those before it.
    pub first_count: u64,
    pub counts: Vec<Wire>,
    /// For each level, the key that is the number of its activation, and the one that is its cycle.
    pub keys: Vec<(usize, Option<usize>)>,
}

impl Flat {
    /// The key that must be counted through the whole run: the outermost activation, if that is no place in its space.
    pub fn running_key(&self) -> Option<usize> {
        Some(self.keys[0].0).filter(|&key| key > 0)
    }
}

enum Stretch {
    /// Axes of constant lengths.
    Fixed(Axes),
    /// A range whose bounds are known only once the earlier keys are.
    Varying { element: Wire, from: Option<Wire>, to: Wire, inclusive: bool },
}

/// A graph without the loops of the levels, and the copies of `roots` in it. The inputs of the top level take `start`.
pub(crate) fn flatten(graph: &Graph, levels: &[NestLevel<'_>], roots: &[Wire], start: u64) -> Option<Flat> {
    let mut walk = Rewriter::new(graph, &[], Inputs::Settable, Stage::Copy, Simplifier::new(OptLevel::None, &[]));
    for input in walk.target.graph.inputs.iter_mut().filter(|input| input.start.is_none()) {
        input.start = Some((input.ty == Type::U64).then(|| start.into())?);
    }
    let mut this = Flattener { walk, flat: Flat::default() };
    levels.iter().try_for_each(|level| this.level(level))?;
    let roots = roots.iter().map(|&root| this.walk.copy(root)).collect();
    Some(Flat { graph: this.walk.target.graph, roots, ..this.flat })
}

struct Flattener<'a> {
    walk: Rewriter<'a>,
    flat: Flat,
}

impl Flattener<'_> {
    fn level(&mut self, &NestLevel { head, cycle, cycles }: &NestLevel<'_>) -> Option<()> {
        let (mut stretches, predicates) = self.stretches(head)?;
        let is_outermost = self.flat.keys.is_empty();
        if is_outermost && !matches!(stretches[0], Stretch::Fixed(_)) {
            stretches.insert(0, Stretch::Fixed(Vec::new()));
        }
        let is_regular = stretches.len() == 1 && predicates.is_empty();
        (is_regular || is_outermost).then_some(())?;
        let mut activation = *stretches.iter().map(|stretch| self.bind(stretch)).collect::<Option<Vec<_>>>()?.last()?;
        if !is_regular {
            let passes = self.walk.all_hold(&predicates);
            activation = self.add_key(passes)?;
        }
        self.walk.substitute(head.index, activation);
        self.flat.keys.push((self.flat.counts.len(), cycles.map(|_| self.flat.counts.len() + 1)));
        let number = match cycles.map(|cycles| self.walk.copy(cycles)) {
            Some(count) => self.add_key(count)?,
            None => self.walk.build().constant(0u64),
        };
        self.walk.substitute(cycle, number);
        Some(())
    }

    /// A further key, which takes `count` values.
    fn add_key(&mut self, count: Wire) -> Option<Wire> {
        (!self.walk.target.graph[count].nullable).then_some(())?;
        self.flat.counts.push(count);
        Some(self.last_key())
    }

    fn last_key(&mut self) -> Wire {
        self.walk.target.graph.add_input(Input::key(self.flat.counts.len()))
    }

    /// Gives the elements their values, by a new key.
    fn bind(&mut self, stretch: &Stretch) -> Option<Wire> {
        match *stretch {
            Stretch::Fixed(ref axes) => self.bind_fixed(axes),
            Stretch::Varying { element, from, to, inclusive } => {
                let (from, to) = (from.map(|from| self.walk.copy(from)), self.walk.copy(to));
                let b = self.walk.build();
                let from = from.unwrap_or_else(|| b.constant(0u64));
                let count = b.range_len(from, to, inclusive, 1);
                let key = self.add_key(count)?;
                let value = self.walk.build().add(key, from);
                self.walk.substitute(element, value);
                Some(key)
            }
        }
    }

    fn bind_fixed(&mut self, axes: &Axes) -> Option<Wire> {
        let times = |count: u64, &(_, len): &(LoopAxis, Wire)| count.checked_mul(self.walk.target.known(len)?);
        let count = axes.iter().try_fold(1, times).filter(|&count| count > 0)?;
        let key = if self.flat.first_count == 0 {
            self.flat.first_count = count;
            self.last_key()
        } else {
            let count = self.walk.build().constant(count);
            self.add_key(count)?
        };
        self.walk.bind_axes(axes, key);
        Some(key)
    }

    /// The stretches of a loop, of which there is at least one, and what their tuples must pass, last to first.
    fn stretches(&mut self, head: &Loop) -> Option<(Vec<Stretch>, Vec<Wire>)> {
        let (space, expressions, elements) = match &head.domain {
            Domain::Count(count) => return Some((vec![self.range(head.index, None, *count, false)?], Vec::new())),
            Domain::Space { space, expressions, elements } => (space, expressions, elements),
        };
        let listed = |this: &mut Self, space: Arc<Space>| {
            let own: Vec<_> = space.elements().into_iter().map(|element| elements[element.0]).collect();
            let domain = Domain::Space { space, expressions: expressions.clone(), elements: elements.clone() };
            let columns = this.walk.enumerate(&Loop { domain, ..head.clone() }, expressions, &own, Effects::empty())?;
            Some(Stretch::Fixed(vec![this.walk.listed_axis(columns)]))
        };
        let is_grid = matches!(**space, Space::Product { dependent: false, .. });
        if let Some(whole) = (!is_grid).then(|| listed(self, space.clone())).flatten() {
            return Some((vec![whole], Vec::new()));
        }
        let (&Space::Product { ref clauses, dependent }, predicates) = space.unfiltered() else { return None };
        let mut stretches = Vec::new();
        for clause @ Clause { bindings, .. } in clauses {
            let stretch = match &bindings[..] {
                [Binding { element, source: Source::Range { bounds, step: None, ty: Type::U64, .. }, .. }] => {
                    let [from, to] = [bounds.from, bounds.to].map(|bound| expressions[bound.0]);
                    // Such a bound is evaluated even if an earlier clause is empty.
                    (dependent || stretches.is_empty() || [from, to].iter().all(|&bound| self.is_sure(bound)))
                        .then(|| self.range(elements[element.0], Some(from), to, bounds.inclusive))??
                }
                [Binding { element, source: Source::Values(values), .. }] => {
                    Stretch::Fixed(vec![self.walk.listed_axis(vec![(elements[element.0], values.clone())])])
                }
                _ if dependent => return None,
                _ => listed(self, Arc::new(Space::Product { clauses: vec![clause.clone()], dependent }))?,
            };
            match (stretches.last_mut(), stretch) {
                (Some(Stretch::Fixed(axes)), Stretch::Fixed(more)) => axes.extend(more),
                (_, stretch) => stretches.push(stretch),
            }
        }
        Some((stretches, predicates.iter().map(|predicate| expressions[predicate.0]).collect()))
    }

    fn range(&mut self, element: Wire, from: Option<Wire>, to: Wire, inclusive: bool) -> Option<Stretch> {
        let Some((first, end)) = from.map_or(Some(0), |from| self.fixed_number(from)).zip(self.fixed_number(to)) else {
            return Some(Stretch::Varying { element, from, to, inclusive });
        };
        let len = end.checked_sub(first)?.checked_add(inclusive.into())?;
        let b = self.walk.build();
        Some(Stretch::Fixed(vec![(LoopAxis::Stepped { element, first: b.constant(first), step: 1 }, b.constant(len))]))
    }

    fn is_sure(&mut self, wire: Wire) -> bool {
        self.walk.source[wire].is_total() || self.fixed_number(wire).is_some()
    }

    /// The value of a u64 that is the same all through a run.
    fn fixed_number(&mut self, wire: Wire) -> Option<u64> {
        let node = &self.walk.source[wire];
        (!node.effects.intersects(Effects::INPUT | Effects::IMPURE) && node.outermost == u32::MAX).then_some(())?;
        self.walk.evaluator.fuel = Some(super::unroll::FUEL);
        self.walk.evaluator.value(self.walk.source, wire).ok()?.as_ref().as_u64()
    }
}
