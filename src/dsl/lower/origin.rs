//! Where a value came from, which limits its uses beyond what its type says.

use super::Lowerer;
use crate::diagnostics::{Diagnostic, Result, Span};
use crate::ir::{Op, Wire};
use crate::library::Arithmetic;
use crate::value::Fraction;
use foldhash::HashMap;

bitflags::bitflags! {
    /// Facts about a value, which checks, look-ups and arms inherit from their operands.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub(super) struct Marks: u8 {
        /// Random bits. A choice has this mark only if all of its arms do.
        const RANDOM = 1;
        /// A child's `cycle`, or wrapping arithmetic on it.
        const CHILD_KEY = 1 << 1;
        /// An integer that was computed with `**`.
        const POWER = 1 << 2;
        /// An integer quotient that may have been truncated.
        const QUOTIENT = 1 << 3;
        /// An exact decimal number, which an f64 only approximates.
        const DECIMAL = 1 << 4;
        /// The difference of two dates.
        const DAYS = 1 << 5;
        /// The difference of two timestamps.
        const MILLISECONDS = 1 << 6;
    }
}

/// How a number was written.
#[derive(Clone, Copy)]
pub(super) enum Derivation {
    /// An f64 literal, with the exact value of its digits.
    Written(Fraction),
    /// The same number as this wire, in another type.
    Converted(Wire),
    Operation {
        operation: Arithmetic,
        x: Wire,
        y: Wire,
        span: Span,
    },
}

#[derive(Default)]
pub(super) struct Origins {
    /// By wire, computed on demand.
    marks: Vec<Marks>,
    derivations: HashMap<Wire, Derivation>,
}

impl Lowerer<'_> {
    pub(super) fn marks(&mut self, wire: Wire) -> Marks {
        while self.origins.marks.len() <= wire.index() {
            let marks = self.inherited_marks(Wire(self.origins.marks.len() as u32));
            self.origins.marks.push(marks);
        }
        self.origins.marks[wire.index()]
    }

    fn inherited_marks(&self, wire: Wire) -> Marks {
        let of_each = || self.alternatives(wire).map(|other| self.origins.marks[other.index()]);
        let shared = of_each().reduce(Marks::intersection).unwrap_or_default();
        of_each().collect::<Marks>().difference(Marks::RANDOM) | shared
    }

    /// The operands, other than None, whose value this wire may pass on unchanged.
    pub(super) fn alternatives(&self, wire: Wire) -> impl Iterator<Item = Wire> {
        let node = &self.graph[wire];
        let operands = match node.op {
            Op::If | Op::After => &node.operands[1..],
            Op::Unwrap | Op::Volatile => &node.operands[..],
            _ => &[],
        };
        operands.iter().copied().filter(|&other| !self.is_none(other))
    }

    pub(super) fn is_none(&self, wire: Wire) -> bool {
        self.graph.is_none(wire)
    }

    pub(super) fn has(&mut self, wire: Wire, mark: Marks) -> bool {
        self.marks(wire).intersects(mark)
    }

    /// Marks a wire that was just made.
    pub(super) fn mark(&mut self, wire: Wire, marks: Marks) -> Wire {
        self.origins.marks[wire.index()] = self.marks(wire) | marks;
        wire
    }

    /// What wrapping arithmetic on these operands gives: random bits, a child's key, or neither.
    pub(super) fn wrapping_marks(&mut self, operands: &[Wire]) -> Marks {
        let all: Marks = operands.iter().map(|&wire| self.marks(wire)).collect();
        if all.contains(Marks::RANDOM) { Marks::RANDOM } else { all & Marks::CHILD_KEY }
    }

    pub(super) fn derivation(&self, wire: Wire) -> Option<Derivation> {
        self.origins.derivations.get(&wire).copied()
    }

    pub(super) fn derive(&mut self, wire: Wire, derivation: Derivation) {
        self.origins.derivations.insert(wire, derivation);
    }

    /// Gives the folded value of a `const` the origin of its expression.
    pub(super) fn copy_origin(&mut self, from: Wire, to: Wire) {
        let marks = self.marks(from);
        self.mark(to, marks);
        self.set_type(to, self.declared_type(from));
        if self.variation(from).is_none() {
            self.origins.derivations.extend(self.derivation(from).map(|derivation| (to, derivation)));
        }
    }

    pub(super) fn known_integer(&self, wire: Wire) -> Option<i128> {
        self.graph[wire].constant()?.view().as_integer()
    }

    /// The division that gave a wire the mark `QUOTIENT`, unless a `const` has hidden it.
    pub(super) fn division_behind(&mut self, mut wire: Wire) -> Option<Span> {
        loop {
            if let Some(Derivation::Operation { span, .. }) = self.derivation(wire) {
                return Some(span);
            }
            let alternatives: Vec<_> = self.alternatives(wire).collect();
            wire = alternatives.into_iter().find(|&other| self.has(other, Marks::QUOTIENT))?;
        }
    }

    /// Refuses a child's `cycle` in a place that would take it for a number.
    pub(super) fn check_not_child_key(&mut self, wire: Wire, span: Span) -> Result<Wire> {
        if !self.has(wire, Marks::CHILD_KEY) {
            return Ok(wire);
        }
        Err(Diagnostic::new("in a child table `cycle` is a key for `draw`, `person` and hashes, not a row number")
            .at(span)
            .help("`row_number()` numbers all the table's rows from 1, and `index` those of one parent from 0"))
    }
}
