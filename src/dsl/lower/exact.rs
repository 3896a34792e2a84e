//! Operators on decimals.

use super::Lowerer;
use super::expression::Term;
use super::operator::{SIGNED, compare};
use crate::diagnostics::{Diagnostic, Result, Span};
use crate::dsl::syntax::ast::Binary;
use crate::ir::Wire;
use crate::value::Type;

impl Lowerer<'_> {
    /// An operator with at least one operand that is a decimal, date, timestamp or duration. A comparison gives 1 or 0.
    pub(super) fn exact_binary(&mut self, operator: Binary, first: Term, second: Term, span: Span) -> Result<Wire> {
        use Binary::*;
        let written = [first, second].map(|term| self.build().counted(term.wire));
        if written.iter().map(|&wire| self.type_of(wire)).any(|ty| ty.is_time() || ty.is_duration()) {
            let (x, y) = (Term { wire: written[0], ..first }, Term { wire: written[1], ..second });
            return self.time_binary(operator, x, y, span);
        }
        let mut spelt = written;
        self.spell_beside_decimals(&mut spelt);
        let is_overlong =
            operator == Mul && Type::decimal(spelt.iter().map(|&x| u64::from(self.type_of(x).scale())).sum()).is_err();
        let [x, y] = if is_overlong || operator == Pow { written } else { spelt };
        let (left, right) = (self.type_of(x), self.type_of(y));
        let are_numbers = [left, right].into_iter().all(|ty| ty.is_decimal() || ty.is_number());
        let is_on_bits = matches!(operator, BitOr | BitXor | BitAnd | Shl | Shr);
        if are_numbers && !is_on_bits && (left == Type::F64 || right == Type::F64 || operator == Div) {
            if is_overlong {
                self.overlong_products.entry(span).or_insert(None);
            }
            let [x, y] = written.map(|wire| self.build().cast(wire, Type::F64).expect("every number casts to a float"));
            return Ok(self.float_binary(operator, x, y, span));
        }
        self.blame(format!("`{}`", operator.text()), span);
        let b = self.build();
        Ok(match operator {
            _ if operator.is_logical() && are_numbers => {
                let (x, y, _) = b.aligned(x, y);
                compare(&b, operator, x, y, SIGNED)
            }
            Add | Sub if are_numbers => b.decimal_sum(x, y, operator == Sub),
            Mul if are_numbers => match b.decimal_product(x, y) {
                Ok(product) => product,
                Err(refusal) => self.overlong_product(refusal, first, second),
            },
            _ => return Err(inapplicable(operator, left, right).at(span)),
        })
    }
}

fn inapplicable(operator: Binary, left: Type, right: Type) -> Diagnostic {
    let error = Diagnostic::new(format!("`{}` does not apply to {left} and {right}", operator.text()));
    if left == Type::Str || right == Type::Str { error } else { error.help("convert the decimal with `as f64`") }
}
