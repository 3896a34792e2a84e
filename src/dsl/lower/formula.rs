//! How numbers and times were computed, in the terms of the language, where nothing wraps. `order by` reasons on that.

use super::Lowerer;
use super::frame::FrameId;
use super::origin::Marks;
use crate::dsl::syntax::ast::Symbol;
use crate::ir::Wire;
use crate::library::{Arithmetic, Rules};
use crate::value::Type;

#[derive(Clone)]
pub(super) enum Formula {
    Arithmetic(Arithmetic, Wire, Wire),
    /// A conversion or a cast, which may round.
    Cast(Wire),
    Call(Rules, Vec<Wire>),
    Previous {
        frame: FrameId,
        column: Symbol,
        first: Wire,
    },
}

/// Whether rows can be ordered by it.
pub(super) fn has_order(ty: Type) -> bool {
    ty.is_scalar() && ty != Type::Bool
}

impl Lowerer<'_> {
    pub(super) fn note_formula(&mut self, wire: Wire, formula: Formula) {
        // An operation that changes nothing may give one of its operands.
        let is_new = match &formula {
            Formula::Arithmetic(_, x, y) => wire > *x && wire > *y,
            Formula::Cast(x) => wire > *x && has_order(self.type_of(*x)),
            Formula::Call(_, operands) => operands.iter().all(|&operand| wire > operand),
            Formula::Previous { .. } => true,
        };
        let is_wanted = self.tables.has_order && is_new && has_order(self.type_of(wire));
        if is_wanted && !self.has(wire, Marks::RANDOM | Marks::CHILD_KEY) {
            self.tables.formulas.entry(wire).or_insert(formula);
        }
    }
}
