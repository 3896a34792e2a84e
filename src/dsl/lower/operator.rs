//! Operators, as primitives chosen by the types of their operands.

use super::Lowerer;
use super::expression::{Overflow, Term};
use super::formula::Formula;
use super::origin::Marks;
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::syntax::ast::{Binary, Expr, ExprKind, Link, Unary};
use crate::ir::{Build, Prim, Wire};
use crate::library::{Arithmetic, joined};
use crate::value::Type;

impl Lowerer<'_> {
    pub(super) fn unary(&mut self, operator: Unary, operand: &Expr, span: Span, overflow: Overflow) -> Result<Wire> {
        if operator == Unary::Negate {
            let x = self.operand(operand, overflow)?;
            return self.negated(Term { wire: x, span: operand.span }, span, overflow);
        }
        let x = self.expression(operand)?;
        match self.type_of(x) {
            ty if ty.is_integer() => {
                let error = Diagnostic::new(format!("`!` negates a bool, but this is of type {ty}")).at(span);
                let error = error.help("to test for zero, write `x == 0`; to flip its bits, write `u64_not(x)`");
                Err(error.patch([(span.before().to(operand.span.before()), "("), (span.after(), " == 0)")]))
            }
            _ if operator == Unary::Not => {
                let condition = self.as_condition(x, operand.span)?;
                let b = self.build();
                Ok(b.retype(b.branch(condition, 0, 1), Type::Bool))
            }
            Type::Bool => {
                let b = self.build();
                Ok(b.retype(b.xor(x, 1), Type::Bool))
            }
            ty => {
                let error = Diagnostic::new(format!("`!` does not apply to {ty}")).at(span);
                Err(error.help("compare the value with `==`, or test for None with `is_null(x)`"))
            }
        }
    }

    fn negated(&mut self, x: Term, span: Span, overflow: Overflow) -> Result<Wire> {
        let ty = self.type_of(x.wire);
        let zero = self.build().constant(0i64);
        if ty.is_integer() || ty == Type::Bool {
            return self.operate(Binary::Sub, Term { wire: zero, span }, x, span, overflow);
        }
        let b = self.build();
        let wire = match ty {
            Type::Decimal { .. } | Type::Duration { .. } => b.retype(b.sub(0, x.wire), ty),
            Type::F64 => b.float_sub(0.0, x.wire),
            _ => bail!(span => "`-` does not apply to {ty}"),
        };
        Ok(self.derive_fractional(wire, Arithmetic::Sub, [zero, x.wire], span))
    }

    pub(super) fn chain(&mut self, first: &Expr, links: &[Link], overflow: Overflow) -> Result<Wire> {
        self.check_chain(first, links)?;
        let overflow = if links[0].operator.is_logical() { Overflow::Fails } else { overflow };
        let term = |this: &mut Self, expr: &Expr| Ok(Term { wire: this.operand(expr, overflow)?, span: expr.span });
        // The value so far, and the terms that are to be joined to it. One skeleton holds them all.
        let mut left = self.recover(|this| Ok((term(this, first)?, Vec::new())));
        for link in links {
            left = self.recover(|this| {
                if link.operator == Binary::In {
                    let ExprKind::List(items) = &link.operand.kind else {
                        bail!(link.operand.span => "`in` needs a list in brackets")
                    };
                    let wire = this.membership(left?.0, items, link.span)?;
                    return Ok((Term { wire, span: first.span.to(link.operand.span) }, Vec::new()));
                }
                let (right, (head, mut tail)) = (term(this, &link.operand)?, left?);
                let has_text = [head, right].iter().any(|term| this.type_of(term.wire) == Type::Str);
                if link.operator == Binary::Add && (has_text || !tail.is_empty()) {
                    tail.push(right);
                    return Ok((head, tail));
                }
                let head = this.join(head, tail)?;
                let wire = this.operate(link.operator, head, right, link.span, overflow)?;
                Ok((Term { wire, span: first.span.to(right.span) }, Vec::new()))
            });
        }
        left.and_then(|(head, tail)| self.join(head, tail)).map(|term| term.wire)
    }

    fn join(&mut self, head: Term, tail: Vec<Term>) -> Result<Term> {
        let Some(span) = tail.last().map(|last| head.span.to(last.span)) else { return Ok(head) };
        let terms = [head].into_iter().chain(tail);
        let wires = terms.map(|term| self.check_not_child_key(term.wire, term.span)).collect::<Result<Vec<_>>>()?;
        self.blame("joining with `+`", span);
        let wires: Vec<_> = wires.into_iter().map(|wire| self.as_shown(wire, false)).collect();
        Ok(Term { wire: joined(&self.build(), &wires), span })
    }

    /// Refuses what reads as one thing in mathematics or SQL, and would mean another here.
    fn check_chain(&self, first: &Expr, links: &[Link]) -> Result<()> {
        let Link { operator, span, operand } = &links[0];
        let (whole, text) = (first.span.to(operand.span), |span| self.files.sources.text(span));
        if *operator == Binary::Pow
            && let ExprKind::Unary(Unary::Negate, base) = &first.kind
            && base.span.end == first.span.end
        {
            let error = Diagnostic::new("it is not clear whether this `-` comes before the `**` or after it").at(whole);
            let error = error.help("write `-(x ** n)`, or `(-x) ** n`");
            return Err(error.patch([(base.span.before(), "("), (whole.after(), ")")]));
        }
        if !operator.is_logical() || matches!(operator, Binary::And | Binary::Or) {
            return Ok(());
        }
        if let Some(second) = links.get(1) {
            let error = Diagnostic::new("comparisons do not chain").at(second.span).help("join them with `&&`");
            return Err(error.patch([(second.span.before(), format!("&& {} ", text(operand.span)))]));
        }
        let items = if let ExprKind::List(items) = &operand.kind { &items[..] } else { &[] };
        if [first, operand].into_iter().chain(items).any(|expr| self.is_null(expr)) {
            let error = Diagnostic::new("a comparison with `null` never holds").at(*span);
            let error = error.help("test for it with `is_null(x)`, or `!is_null(x)`");
            let other = text(if self.is_null(first) { operand.span } else { first.span });
            return Err(match operator {
                Binary::Eq => error.patch([(whole, format!("is_null({other})"))]),
                Binary::Ne => error.patch([(whole, format!("!is_null({other})"))]),
                _ => error,
            });
        }
        Ok(())
    }

    fn membership(&mut self, x: Term, items: &[Expr], span: Span) -> Result<Wire> {
        let tests = self.each(items, |this, item| {
            this.term(item).and_then(|item| this.operate(Binary::Eq, x, item, span, Overflow::Fails))
        })?;
        let b = self.build();
        let found = tests.into_iter().fold(b.constant(0u64), |found, test| b.branch(found, 1, b.branch(test, 1, 0)));
        Ok(b.retype(found, Type::Bool))
    }

    /// Any operator but a `+` that joins text. `span` is that of the operator.
    pub(super) fn operate(
        &mut self,
        operator: Binary,
        x: Term,
        y: Term,
        span: Span,
        overflow: Overflow,
    ) -> Result<Wire> {
        let wire = self.binary(operator, x, y, span, overflow)?;
        if let Some(operation) = operator.arithmetic().filter(|_| overflow == Overflow::Fails) {
            self.note_formula(wire, Formula::Arithmetic(operation, x.wire, y.wire));
        }
        Ok(wire)
    }

    fn binary(&mut self, operator: Binary, x: Term, y: Term, span: Span, overflow: Overflow) -> Result<Wire> {
        let counts = |ty: Type| ty.is_integer() || ty == Type::Bool;
        if !operator.is_logical() && counts(self.type_of(x.wire)) && counts(self.type_of(y.wire)) {
            return self.integer_binary(operator, x, y, span, overflow);
        }
        self.check_not_child_key(x.wire, x.span)?;
        self.check_not_child_key(y.wire, y.span)?;
        let wire = match operator {
            Binary::And | Binary::Or => self.connect(operator, x, y)?,
            _ => self.other_binary(operator, x, y, span)?,
        };
        Ok(match operator.arithmetic() {
            _ if operator.is_logical() => self.build().retype(wire, Type::Bool),
            Some(operation) => self.derive_fractional(wire, operation, [x.wire, y.wire], x.span.to(y.span)),
            None => wire,
        })
    }

    fn connect(&mut self, operator: Binary, x: Term, y: Term) -> Result<Wire> {
        let (x, y) = (self.as_condition(x.wire, x.span)?, self.as_condition(y.wire, y.span)?);
        let b = self.build();
        let second = b.branch(y, 1, 0);
        Ok(if operator == Binary::And { b.branch(x, second, 0) } else { b.branch(x, 1, second) })
    }

    /// A comparison, which gives 1 or 0, or arithmetic that is not on two integers.
    fn other_binary(&mut self, operator: Binary, x: Term, y: Term, span: Span) -> Result<Wire> {
        use Binary::*;
        let types = [self.type_of(x.wire), self.type_of(y.wire)];
        let (all, any) = (|test: fn(Type) -> bool| types.into_iter().all(test), |ty| types.contains(&ty));
        // The type that both operands are converted to.
        let ty = match operator {
            Eq | Ne if any(Type::Str) => Some(Type::Str),
            Lt | Le | Gt | Ge if all(|ty| ty == Type::Str) => Some(Type::Str),
            _ if !all(|ty| !ty.is_exact()) => return self.exact_binary(operator, x, y, span),
            _ if !all(Type::is_scalar) => None,
            BitOr | BitXor | BitAnd | Shl | Shr => None,
            _ if !any(Type::F64) => return Ok(compare_integers(&self.build(), operator, x.wire, y.wire)),
            _ => Some(Type::F64),
        };
        let converted = ty.and_then(|ty| self.convert(x.wire, ty, x.span).zip(self.convert(y.wire, ty, y.span)));
        let Some((x, y)) = converted else {
            let [left, right] =
                [x, y].map(|term| crate::diagnostics::cut(&self.column_type(term.wire).to_string(), 200));
            let error = Diagnostic::new(format!("`{}` does not apply to {left} and {right}", operator.text()));
            return Err(match operator {
                _ if self.is_nested(x.wire) || self.is_nested(y.wire) => {
                    error.help("take a part, as in `xs[0]` or `home.city`, or compare the JSON texts with `as str`")
                }
                Rem if types[0] == Type::Str => error.help("put values into text with braces, as in \"id-{n:04}\""),
                _ if any(Type::Str) => error.help("to read a number from text, use `as u64` or `as f64`"),
                BitXor if any(Type::F64) => error.help("`^` is exclusive or; a power is written `**`"),
                _ => error,
            }
            .at(span));
        };
        if ty == Some(Type::Str) {
            let b = self.build();
            return Ok(compare(&b, operator, b.compare_text(x, y), b.constant(0i64), SIGNED));
        }
        Ok(self.float_binary(operator, x, y, span))
    }

    pub(super) fn float_binary(&mut self, operator: Binary, x: Wire, y: Wire, span: Span) -> Wire {
        if matches!(operator, Binary::Div | Binary::Rem) {
            self.blame(format!("`{}`", operator.text()), span);
        }
        let b = self.build();
        match operator {
            Binary::Eq => b.float_eq(x, y),
            Binary::Ne => b.float_ne(x, y),
            Binary::Add => b.float_add(x, y),
            Binary::Sub => b.float_sub(x, y),
            Binary::Mul => b.float_mul(x, y),
            Binary::Div => b.float_quotient(x, y),
            Binary::Rem => b.float_remainder(x, y),
            Binary::Pow => b.power(x, y),
            _ => compare(&b, operator, x, y, [Prim::FloatLt, Prim::FloatLe]),
        }
    }

    /// The same integer without its marks, for a cast to its own type.
    pub(super) fn unmarked(&mut self, wire: Wire) -> Wire {
        let ty = self.type_of(wire);
        match self.graph[wire].constant().cloned() {
            _ if !self.has(wire, Marks::POWER | Marks::QUOTIENT) => wire,
            Some(value) => self.build().constant(value),
            None => self.build().prim(Prim::Same, &[wire], ty),
        }
    }
}

pub(super) const SIGNED: [Prim; 2] = [Prim::SignedLt, Prim::SignedLe];
const UNSIGNED: [Prim; 2] = [Prim::Lt, Prim::Le];

/// A comparison, given the primitives for `<` and `<=`.
pub(super) fn compare(b: &Build<'_>, operator: Binary, x: Wire, y: Wire, [less, at_most]: [Prim; 2]) -> Wire {
    match operator {
        Binary::Eq => b.eq(x, y),
        Binary::Ne => b.ne(x, y),
        Binary::Lt => b.prim(less, &[x, y], Type::U64),
        Binary::Le => b.prim(at_most, &[x, y], Type::U64),
        Binary::Gt => b.after(x, b.prim(less, &[y, x], Type::U64)),
        _ => b.after(x, b.prim(at_most, &[y, x], Type::U64)),
    }
}

/// Compares the exact values of integers and bools.
fn compare_integers(b: &Build<'_>, operator: Binary, x: Wire, y: Wire) -> Wire {
    let (x_signed, y_signed) = (b.type_of(x) == Type::I64, b.type_of(y) == Type::I64);
    if x_signed == y_signed {
        return compare(b, operator, x, y, if x_signed { SIGNED } else { UNSIGNED });
    }
    // A negative number is below every unsigned one, and any other compares by its bits.
    let holds_if_negative = match operator {
        Binary::Lt | Binary::Le => x_signed,
        Binary::Gt | Binary::Ge => y_signed,
        _ => operator == Binary::Ne,
    };
    let (by_bits, negative) = (compare(b, operator, x, y, UNSIGNED), b.is_negative(if x_signed { x } else { y }));
    if holds_if_negative { b.or(by_bits, negative) } else { b.and(by_bits, b.xor(negative, 1)) }
}
