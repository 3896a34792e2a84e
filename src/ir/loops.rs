//! The one kind of loop. Projections, traversals, totals and the rows of child tables are all made of it.

use super::wire::Wire;
use crate::comprehension::Space;
use std::sync::Arc;

/// The head of a loop. `WriteOp::Repeat` gives it a body that writes, and `Op::Loop` takes its result.
#[derive(Clone, Debug)]
pub(crate) struct Loop {
    /// The number of the repetition, from 0. Its scope is the loop's.
    pub index: Wire,
    pub domain: Domain,
    pub carried: Vec<Carried>,
    /// For a counted loop, a scalar that is never None. The repetition in which it is not 0 is the last.
    /// It is evaluated after each `next`, and before any `previous` changes.
    pub until: Option<Wire>,
}

/// What a loop runs over.
#[derive(Clone, Debug)]
pub(crate) enum Domain {
    /// So many repetitions: a u64 that is not None.
    Count(Wire),
    /// The tuples of a comprehension, with the wires that its expressions and elements number.
    Space { space: Arc<Space>, expressions: Vec<Wire>, elements: Vec<Wire> },
}

/// A value that each repetition hands to the next. It has any type, but is never None: carry a flag beside it for that.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Carried {
    /// The `Op::Element` that holds it. That is `first` in the first repetition, and then what `next` was in the last.
    pub previous: Wire,
    /// Evaluated before the domain.
    pub first: Wire,
    /// Evaluated after the body. All are evaluated before any `previous` changes.
    pub next: Wire,
}

impl Loop {
    /// A loop that carries nothing.
    pub fn new(index: Wire, domain: Domain) -> Loop {
        Loop { index, domain, carried: Vec::new(), until: None }
    }

    /// Whether it spends all its repetitions on entry, rather than one at a time.
    pub fn is_prepaid(&self, writes_rows: bool) -> bool {
        !writes_rows && self.until.is_none() && matches!(self.domain, Domain::Count(_))
    }

    /// The wires that it reads before its body, in order.
    pub fn reads_before(&self) -> impl Iterator<Item = Wire> {
        let domain = match &self.domain {
            Domain::Count(count) => std::slice::from_ref(count),
            Domain::Space { expressions, .. } => expressions,
        };
        self.carried.iter().map(|carried| carried.first).chain(domain.iter().copied())
    }

    /// The wires that it reads after its body.
    pub fn reads_after(&self) -> impl Iterator<Item = Wire> {
        self.carried.iter().map(|carried| carried.next).chain(self.until)
    }

    /// The `Op::Element`s that it gives values to.
    pub fn elements(&self) -> impl Iterator<Item = Wire> {
        let tuple = if let Domain::Space { elements, .. } = &self.domain { &elements[..] } else { &[] };
        let previous = self.carried.iter().map(|carried| carried.previous);
        [self.index].into_iter().chain(tuple.iter().copied()).chain(previous)
    }

    /// Replaces each wire that it names.
    pub fn map_wires(&mut self, mut map: impl FnMut(Wire) -> Wire) {
        self.wires_mut().into_iter().for_each(|wire| *wire = map(*wire));
    }

    pub fn wires_mut(&mut self) -> Vec<&mut Wire> {
        let mut wires = vec![&mut self.index];
        wires.extend(&mut self.until);
        match &mut self.domain {
            Domain::Count(count) => wires.push(count),
            Domain::Space { expressions, elements, .. } => wires.extend(expressions.iter_mut().chain(elements)),
        }
        wires.extend(self.carried.iter_mut().flat_map(|Carried { previous, first, next }| [previous, first, next]));
        wires
    }
}
