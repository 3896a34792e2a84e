//! A nest of traversals as a plain stream, whose keys are places in their spaces, and their cycles.
//!
//! That takes elements which follow from the keys: those of a short space, or of a product of ranges and short clauses.

use super::axes::{Axes, FUEL, LoopAxis, enumerate};
use super::goal::{Goal, OptLevel, Usage};
use super::rewriter::{Plain, Rewriter};
use crate::comprehension::{Binding, Clause, Source, Space};
use crate::ir::{Domain, Effects, Evaluator, Graph, Input, Loop, Wire};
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

/// Clauses of a loop that share one key.
enum KeyedClauses {
    /// Axes of constant lengths.
    Fixed(Axes),
    /// A range whose bounds are known only once the earlier keys are.
    Varying { element: Wire, from: Option<Wire>, to: Wire, inclusive: bool },
}

/// A graph without the loops of the levels, and the copies of `roots` in it. The inputs of the top level take `start`.
pub(crate) fn flatten(graph: &Graph, levels: &[NestLevel<'_>], roots: &[Wire], start: u64) -> Option<Flat> {
    let mut rewriter = Rewriter::new(graph, Goal { usage: Usage::Pull, level: OptLevel::None }, Plain);
    for input in rewriter.target.graph.inputs.iter_mut().filter(|input| input.start.is_none()) {
        input.start = Some((input.ty == Type::U64).then(|| start.into())?);
    }
    let mut this = Flattener { rewriter, evaluator: Evaluator::default(), flat: Flat::default() };
    levels.iter().try_for_each(|level| this.level(level))?;
    let roots = roots.iter().map(|&root| this.rewriter.copy(root)).collect();
    Some(Flat { graph: this.rewriter.target.graph, roots, ..this.flat })
}

struct Flattener<'a> {
    rewriter: Rewriter<'a, Plain>,
    evaluator: Evaluator,
    flat: Flat,
}

impl Flattener<'_> {
    fn level(&mut self, &NestLevel { head, cycle, cycles }: &NestLevel<'_>) -> Option<()> {
        let (mut groups, predicates) = self.groups(head)?;
        let is_outermost = self.flat.keys.is_empty();
        if is_outermost && !matches!(groups[0], KeyedClauses::Fixed(_)) {
            groups.insert(0, KeyedClauses::Fixed(Vec::new()));
        }
        let is_regular = groups.len() == 1 && predicates.is_empty();
        (is_regular || is_outermost).then_some(())?;
        let mut activation = *groups.iter().map(|group| self.bind(group)).collect::<Option<Vec<_>>>()?.last()?;
        if !is_regular {
            let passes = self.rewriter.all_hold(&predicates);
            activation = self.add_key(passes)?;
        }
        self.rewriter.substitute(head.index, activation);
        self.flat.keys.push((self.flat.counts.len(), cycles.map(|_| self.flat.counts.len() + 1)));
        let number = match cycles.map(|cycles| self.rewriter.copy(cycles)) {
            Some(count) => self.add_key(count)?,
            None => self.rewriter.build().constant(0u64),
        };
        self.rewriter.substitute(cycle, number);
        Some(())
    }

    /// A further key, which takes `count` values.
    fn add_key(&mut self, count: Wire) -> Option<Wire> {
        (!self.rewriter.target.graph[count].nullable).then_some(())?;
        self.flat.counts.push(count);
        Some(self.last_key())
    }

    fn last_key(&mut self) -> Wire {
        self.rewriter.target.graph.add_input(Input::key(self.flat.counts.len()))
    }

    /// Gives the elements their values, by a new key.
    fn bind(&mut self, group: &KeyedClauses) -> Option<Wire> {
        match *group {
            KeyedClauses::Fixed(ref axes) => self.bind_fixed(axes),
            KeyedClauses::Varying { element, from, to, inclusive } => {
                let (from, to) = (from.map(|from| self.rewriter.copy(from)), self.rewriter.copy(to));
                let b = self.rewriter.build();
                let from = from.unwrap_or_else(|| b.constant(0u64));
                let count = b.range_len(from, to, inclusive, 1);
                let key = self.add_key(count)?;
                let value = self.rewriter.build().add(key, from);
                self.rewriter.substitute(element, value);
                Some(key)
            }
        }
    }

    fn bind_fixed(&mut self, axes: &Axes) -> Option<Wire> {
        let times = |count: u64, &(_, len): &(LoopAxis, Wire)| count.checked_mul(self.rewriter.target.known(len)?);
        let count = axes.iter().try_fold(1, times).filter(|&count| count > 0)?;
        let key = if self.flat.first_count == 0 {
            self.flat.first_count = count;
            self.last_key()
        } else {
            let count = self.rewriter.build().constant(count);
            self.add_key(count)?
        };
        self.rewriter.bind_axes(axes, key);
        Some(key)
    }

    /// The groups of a loop, of which there is at least one, and what their tuples must pass, last to first.
    fn groups(&mut self, head: &Loop) -> Option<(Vec<KeyedClauses>, Vec<Wire>)> {
        let (space, expressions, elements) = match &head.domain {
            Domain::Count(count) => return Some((vec![self.range(head.index, None, *count, false)?], Vec::new())),
            Domain::Space { space, expressions, elements } => (space, expressions, elements),
        };
        let listed = |this: &mut Self, space: Arc<Space>| {
            let domain = Domain::Space { space, expressions: expressions.clone(), elements: elements.clone() };
            let columns =
                enumerate(&mut this.evaluator, this.rewriter.source, &Loop::new(head.index, domain), Effects::INPUT)?;
            Some(KeyedClauses::Fixed(vec![this.rewriter.listed_axis(columns)]))
        };
        let is_grid = matches!(**space, Space::Product { dependent: false, .. });
        if let Some(whole) = (!is_grid).then(|| listed(self, space.clone())).flatten() {
            return Some((vec![whole], Vec::new()));
        }
        let (&Space::Product { ref clauses, dependent }, predicates) = space.unfiltered() else { return None };
        let mut groups = Vec::new();
        for clause @ Clause { bindings, .. } in clauses {
            let group = match &bindings[..] {
                [Binding { element, source: Source::Range { bounds, step: None, ty: Type::U64, .. }, .. }] => {
                    let [from, to] = [bounds.from, bounds.to].map(|bound| expressions[bound.0]);
                    // Such a bound is evaluated even if an earlier clause is empty.
                    (dependent || groups.is_empty() || [from, to].iter().all(|&bound| self.is_sure(bound)))
                        .then(|| self.range(elements[element.0], Some(from), to, bounds.inclusive))??
                }
                [Binding { element, source: Source::Values(values), .. }] => {
                    KeyedClauses::Fixed(vec![self.rewriter.listed_axis(vec![(elements[element.0], values.clone())])])
                }
                _ if dependent => return None,
                _ => listed(self, Arc::new(Space::Product { clauses: vec![clause.clone()], dependent }))?,
            };
            match (groups.last_mut(), group) {
                (Some(KeyedClauses::Fixed(axes)), KeyedClauses::Fixed(more)) => axes.extend(more),
                (_, group) => groups.push(group),
            }
        }
        Some((groups, predicates.iter().map(|predicate| expressions[predicate.0]).collect()))
    }

    fn range(&mut self, element: Wire, from: Option<Wire>, to: Wire, inclusive: bool) -> Option<KeyedClauses> {
        let Some((first, end)) = from.map_or(Some(0), |from| self.fixed_number(from)).zip(self.fixed_number(to)) else {
            return Some(KeyedClauses::Varying { element, from, to, inclusive });
        };
        let len = end.checked_sub(first)?.checked_add(inclusive.into())?;
        let b = self.rewriter.build();
        Some(KeyedClauses::Fixed(vec![(
            LoopAxis::Stepped { element, first: b.constant(first), step: 1 },
            b.constant(len),
        )]))
    }

    fn is_sure(&mut self, wire: Wire) -> bool {
        self.rewriter.source[wire].is_total() || self.fixed_number(wire).is_some()
    }

    /// The value of a u64 that is the same all through a run.
    fn fixed_number(&mut self, wire: Wire) -> Option<u64> {
        let node = &self.rewriter.source[wire];
        (!node.effects.intersects(Effects::INPUT | Effects::IMPURE) && node.outermost == u32::MAX).then_some(())?;
        self.evaluator.fuel = Some(FUEL);
        self.evaluator.value(self.rewriter.source, wire).ok()?.as_ref().as_u64()
    }
}
