//! Operators on two integers: exact on quantities, and wrapping on random bits and within keys.

use super::Lowerer;
use super::expression::{Overflow, Term};
use super::origin::{Derivation, Marks};
use crate::diagnostics::{Diagnostic, Result, Span, quoted};
use crate::dsl::syntax::ast::Binary;
use crate::ir::{Prim, Wire};
use crate::library::Arithmetic;
use crate::value::Type;
use std::fmt::Display;

/// How many factors deep a dividend is searched for a multiple of its divisor.
const MOST_FACTORS: u32 = 6;

impl Lowerer<'_> {
    /// Arithmetic or a bit operator, on integers or bools.
    pub(super) fn integer_binary(
        &mut self,
        operator: Binary,
        x: Term,
        y: Term,
        span: Span,
        overflow: Overflow,
    ) -> Result<Wire> {
        let [x, y] = [x, y].map(|term| Term { wire: self.build().counted(term.wire), ..term });
        let operands = [x.wire, y.wire];
        let can_wrap = matches!(operator, Binary::Add | Binary::Sub | Binary::Mul | Binary::BitXor);
        let wrapping = self.wrapping_marks(&operands);
        if can_wrap && !wrapping.is_empty() {
            let wire = self.build().prim(primitive(operator), &operands, Type::U64);
            return Ok(self.mark(wire, wrapping));
        }
        if overflow == Overflow::Fails {
            self.check_not_child_key(x.wire, x.span)?;
            self.check_not_child_key(y.wire, y.span)?;
        }
        let Some(operation) = operator.arithmetic() else {
            return match operator {
                Binary::Pow => Ok(self.integer_power(x, y, span, overflow)),
                _ => self.bit_operator(operator, x, y, overflow),
            };
        };
        let mut marks = (self.marks(x.wire) | self.marks(y.wire)) & Marks::POWER;
        if operation == Arithmetic::Div && !self.is_multiple(x.wire, y.wire, MOST_FACTORS) {
            if marks.contains(Marks::POWER) {
                return Err(self.truncated_power(x, y));
            }
            marks |= Marks::QUOTIENT;
        }
        self.blame(format!("`{}`", operator.text()), span);
        let is_signed = operands.iter().any(|&wire| self.type_of(wire) == Type::I64);
        let wire = match can_wrap && overflow == Overflow::Wraps {
            true => self.build().prim(primitive(operator), &operands, if is_signed { Type::I64 } else { Type::U64 }),
            false => self.build().exact(operation, x.wire, y.wire),
        };
        self.derive(wire, Derivation::Operation { operation, x: x.wire, y: y.wire, span: x.span.to(y.span) });
        Ok(self.mark(wire, marks))
    }

    fn bit_operator(&mut self, operator: Binary, x: Term, y: Term, overflow: Overflow) -> Result<Wire> {
        if matches!(operator, Binary::Shl | Binary::Shr) && self.known_integer(y.wire).is_some_and(|count| count >= 64)
        {
            let error = Diagnostic::new("a u64 has 64 bits, so it cannot be shifted this far").at(y.span);
            return Err(error.help("shift by at most 63; for a larger power of two, write `2.0 ** n`"));
        }
        let what = format!("an operand of `{}`", operator.text());
        let [x, y] = [x, y].map(|term| {
            let wire = self.wrapped(term.wire, overflow);
            self.convert_for(&what, wire, Type::U64, term.span)
        });
        Ok(self.build().prim(primitive(operator), &[x?, y?], Type::U64))
    }

    fn integer_power(&mut self, base: Term, exponent: Term, span: Span, overflow: Overflow) -> Wire {
        if self.known_integer(exponent.wire).is_some_and(|n| n < 0) {
            let [x, y] = [base, exponent].map(|term| self.convert(term.wire, Type::F64, term.span));
            return self.build().power(x.expect("it is an integer"), y.expect("it is an integer"));
        }
        self.blame("`**`", span);
        let wire = self.build().integer_power(base.wire, exponent.wire, overflow == Overflow::Wraps);
        self.mark(wire, Marks::POWER)
    }

    /// Within a key, reinterprets an i64 as a u64.
    pub(super) fn wrapped(&mut self, wire: Wire, overflow: Overflow) -> Wire {
        match (overflow, self.type_of(wire)) {
            (Overflow::Wraps, Type::I64) => self.build().retype(wire, Type::U64),
            _ => wire,
        }
    }

    /// Whether `x` is sure to be a multiple of `divisor`.
    fn is_multiple(&self, x: Wire, divisor: Wire, depth: u32) -> bool {
        let is_plainly = match (self.known_integer(x), self.known_integer(divisor)) {
            (Some(0), _) | (_, Some(1 | -1)) => true,
            (Some(x), Some(divisor)) => x.checked_rem(divisor) == Some(0),
            _ => x == divisor,
        };
        let holds_for = |part| depth > 0 && self.is_multiple(part, divisor, depth - 1);
        is_plainly
            || match self.derivation(x) {
                Some(Derivation::Operation { operation: Arithmetic::Mul, x, y, .. }) => holds_for(x) || holds_for(y),
                Some(Derivation::Operation { operation: Arithmetic::Add | Arithmetic::Sub, x, y, .. }) => {
                    holds_for(x) && holds_for(y)
                }
                _ => false,
            }
    }

    /// In other languages a power is a float, so the user would expect the fraction.
    fn truncated_power(&mut self, x: Term, y: Term) -> Diagnostic {
        let whole = x.span.to(y.span);
        let error = Diagnostic::new("a power of integers is an integer, so this division would drop its fraction");
        let error = error
            .at(whole)
            .help("to keep it, make the base a float, as in `10.0 ** 2`; to drop it, write `(10 ** 2) as u64`");
        let power = if self.has(y.wire, Marks::POWER) { y.span } else { x.span };
        let text = self.files.sources.text(power);
        let base = text.split_once("**").map(|(base, _)| base.trim_end());
        match base.filter(|base| base.trim_start_matches('(').parse::<u64>().is_ok()) {
            Some(base) => error.patch([(Span { end: power.start + base.len() as u32, ..power }.after(), ".0")]),
            None => error,
        }
    }

    /// Refuses an integer quotient that is handed to `what`, which would have kept its fraction.
    pub(super) fn check_not_truncated(&mut self, what: impl Display, wire: Wire, span: Span) -> Result<()> {
        if !self.has(wire, Marks::QUOTIENT) {
            return Ok(());
        }
        let division = self.division_behind(wire).unwrap_or(span);
        let text = self.files.sources.text(division);
        let message = format!("{} divides integers, so it drops the fraction before {what} gets it", quoted(text));
        let error = Diagnostic::new(message)
            .at(span)
            .help("to keep it, divide by a float, as in `n / 100.0`; to drop it, write `(n / 100) as f64`");
        let divisor = text.rsplit('/').next().unwrap_or("").trim_start();
        let is_here = span.start <= division.start && division.end <= span.end;
        Err(match divisor.parse::<u64>().is_ok() {
            _ if !is_here => error.note("the division is", division),
            true => error.patch([(division.after(), ".0")]),
            false => error.patch([(division.after(), " as f64")]),
        })
    }
}

fn primitive(operator: Binary) -> Prim {
    match operator {
        Binary::Add => Prim::Add,
        Binary::Sub => Prim::Sub,
        Binary::Mul => Prim::Mul,
        Binary::BitOr => Prim::Or,
        Binary::BitXor => Prim::Xor,
        Binary::BitAnd => Prim::And,
        Binary::Shl => Prim::Shl,
        Binary::Shr => Prim::Shr,
        _ => unreachable!("`{}` can fail", operator.text()),
    }
}
