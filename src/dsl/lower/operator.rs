//! Operators, as primitives chosen by the types of their operands.

use super::Lowerer;
use super::expression::Term;
use crate::dsl::syntax::ast::{Binary, Expr, Kind, Link, Unary};
use crate::error::{Diagnostic, Result, bail};
use crate::graph::deeper;
use crate::library::{Build, Prim, joined};
use crate::source::Span;
use crate::value::{Type, Wire};

/// The terms of a `+`, which are joined rather than added if any of them, however deep, is a str.
enum Sum {
    Term(Term),
    Of(Box<Sum>, Vec<(Span, Sum)>),
}

impl Sum {
    fn collect(&self, terms: &mut Vec<Term>) {
        match self {
            Sum::Term(term) => terms.push(*term),
            Sum::Of(first, rest) => {
                [&**first].into_iter().chain(rest.iter().map(|(_, sum)| sum)).for_each(|sum| sum.collect(terms))
            }
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn unary(&mut self, operator: Unary, operand: &Expr, span: Span) -> Result<Wire> {
        let x = self.expression(operand)?;
        let ty = self.type_of(x);
        if operator == Unary::Flip && matches!(&operand.kind, Kind::Chain(_, links) if links[0].operator.is_logical()) {
            self.warn(
                Diagnostic::new("`!` flips every bit, so this is never 0")
                    .at(span)
                    .help("to negate a condition, write `(…) == 0`"),
            );
        }
        if operator == Unary::Not {
            let condition = self.as_condition(x, operand.span)?;
            return Ok(self.build().branch(condition, 0, 1));
        }
        let b = self.build();
        Ok(match (operator, ty) {
            (Unary::Negate, Type::I64 | Type::Decimal { .. }) => b.retype(b.sub(0, x), ty),
            (Unary::Negate, Type::U64 | Type::Bool) => b.float_sub(0.0, b.float(x)),
            (Unary::Negate, Type::F64) => b.float_sub(0.0, x),
            (Unary::Flip, Type::U64) => b.xor(x, u64::MAX),
            (Unary::Flip, Type::Bool) => b.retype(b.xor(x, 1), ty),
            _ => bail!(span => "`{}` does not apply to {ty}", if operator == Unary::Negate { '-' } else { '!' }),
        })
    }

    pub(super) fn chain(&mut self, first: &Expr, links: &[Link]) -> Result<Wire> {
        if matches!(links[0].operator, Binary::Add | Binary::Sub) {
            return self.additive(first, links).and_then(|sum| self.total(sum)).map(|term| term.wire);
        }
        let mut left = self.recover(|this| this.term(first));
        for link in links {
            left = self.recover(|this| {
                let wire = match (link.operator, &link.operand.kind) {
                    (Binary::In, Kind::List(items)) => this.membership(left?, items, link.span)?,
                    (Binary::In, _) => bail!(link.operand.span => "`in` needs a list in brackets"),
                    (operator, _) => {
                        this.term(&link.operand).and_then(|right| this.binary(operator, left?, right, link.span))?
                    }
                };
                Ok(Term::computed(wire, first.span.to(link.operand.span)))
            });
        }
        left.map(|term| term.wire)
    }

    fn membership(&mut self, x: Term, items: &[Expr], span: Span) -> Result<Wire> {
        let tests =
            self.each(items, |this, item| this.term(item).and_then(|item| this.binary(Binary::Eq, x, item, span)))?;
        let b = self.build();
        Ok(tests.into_iter().fold(b.constant(0u64), |found, test| b.branch(found, 1, b.branch(test, 1, 0))))
    }

    fn summand(&mut self, expr: &Expr) -> Result<Sum> {
        match &expr.kind {
            Kind::Chain(first, links) if links[links.len() - 1].operator == Binary::Add => {
                deeper(|| self.additive(first, links))
            }
            _ => self.term(expr).map(Sum::Term),
        }
    }

    fn additive(&mut self, first: &Expr, links: &[Link]) -> Result<Sum> {
        let mut sum = self.recover(|this| Ok((this.summand(first)?, Vec::new())));
        for link in links {
            sum = self.recover(|this| {
                if link.operator == Binary::Add {
                    let (term, (head, mut rest)) = (this.summand(&link.operand)?, sum?);
                    rest.push((link.span, term));
                    return Ok((head, rest));
                }
                let left = sum.and_then(|(head, rest)| this.recover(|this| this.total(Sum::Of(Box::new(head), rest))));
                let (right, left) = (this.term(&link.operand)?, left?);
                let difference = this.binary(Binary::Sub, left, right, link.span)?;
                Ok((Sum::Term(Term::computed(difference, left.span.to(right.span))), Vec::new()))
            });
        }
        sum.map(|(head, rest)| Sum::Of(Box::new(head), rest))
    }

    fn total(&mut self, sum: Sum) -> Result<Term> {
        let mut terms = Vec::new();
        sum.collect(&mut terms);
        if terms.len() == 1 || terms.iter().all(|term| self.type_of(term.wire) != Type::Str) {
            return self.added(&sum);
        }
        let span = terms[0].span.to(terms[terms.len() - 1].span);
        if self.takes_numbers_apart(&sum) {
            let warning =
                Diagnostic::new("a sum of numbers is taken apart here: its terms are joined as text, not added");
            self.warn(warning.at(span).help("to add them, use a placeholder, as in \"n{a + b}\""));
        }
        self.blame("joining with `+`", span);
        Ok(Term::computed(joined(&self.build(), &terms.iter().map(|term| term.wire).collect::<Vec<_>>()), span))
    }

    fn takes_numbers_apart(&self, sum: &Sum) -> bool {
        let is_number = |sum: &Sum| matches!(sum, Sum::Term(term) if self.type_of(term.wire).is_number() || self.type_of(term.wire).is_exact());
        let Sum::Of(first, rest) = sum else { return false };
        is_number(first) && rest.first().is_some_and(|(_, second)| is_number(second))
            || self.takes_numbers_apart(first)
            || rest.iter().any(|(_, sum)| self.takes_numbers_apart(sum))
    }

    fn added(&mut self, sum: &Sum) -> Result<Term> {
        match sum {
            Sum::Term(term) => Ok(*term),
            Sum::Of(first, rest) => rest.iter().try_fold(deeper(|| self.added(first))?, |left, (span, right)| {
                let right = deeper(|| self.added(right))?;
                Ok(Term::computed(self.binary(Binary::Add, left, right, *span)?, left.span.to(right.span)))
            }),
        }
    }

    fn binary(&mut self, operator: Binary, left: Term, right: Term, span: Span) -> Result<Wire> {
        let (x, y) = self.pair(left, right);
        if operator.precedence() >= Binary::Add.precedence() {
            self.check_arithmetic([left, right]);
        }
        self.operate(operator, (x, left.span), (y, right.span), span)
    }

    /// Warns of arithmetic on a child's `cycle` in a column.
    pub(super) fn check_arithmetic(&mut self, terms: impl IntoIterator<Item = Term>) {
        let Some(term) = terms.into_iter().find(|term| self.tables.child_cycles.contains(&term.wire)) else { return };
        let name = self.standing.item.as_ref().and_then(|item| item.statement.names().first());
        if name.is_some_and(|&name| !self.text(name).starts_with(['_', '#'])) {
            let warning =
                Diagnostic::new("in a child table `cycle` is a key for draws, not a row number").at(term.span);
            self.warn(warning.help("`index` counts a parent's children, and with the parent's key it is unique"));
        }
    }

    pub(super) fn operate(
        &mut self,
        operator: Binary,
        (x, left): (Wire, Span),
        (y, right): (Wire, Span),
        span: Span,
    ) -> Result<Wire> {
        use Binary::*;
        let types = [self.type_of(x), self.type_of(y)];
        let (all, any) = (|test: fn(Type) -> bool| types.into_iter().all(test), |ty| types.contains(&ty));
        // The type that both operands are converted to.
        let ty = match operator {
            And | Or => {
                let (x, y) = (self.as_condition(x, left)?, self.as_condition(y, right)?);
                let b = self.build();
                return Ok(if operator == And {
                    b.branch(x, b.branch(y, 1, 0), 0)
                } else {
                    b.branch(x, 1, b.branch(y, 1, 0))
                });
            }
            Eq | Ne if any(Type::Str) => Some(Type::Str),
            Lt | Le | Gt | Ge if all(|ty| ty == Type::Str) => Some(Type::Str),
            _ if !all(|ty| !ty.is_exact()) => return self.exact_binary(operator, x, y, span),
            _ if !all(Type::is_scalar) => None,
            BitOr | BitXor | BitAnd | Shl | Shr => Some(Type::U64),
            _ if operator.is_logical() && !any(Type::F64) => {
                return Ok(compare_integers(&self.build(), operator, x, y));
            }
            Add | Sub | Mul | Div | Rem if all(Type::is_integer) => {
                Some(if any(Type::I64) { Type::I64 } else { Type::U64 })
            }
            _ => Some(Type::F64),
        };
        let Some(((x, y), ty)) = ty.and_then(|ty| self.convert(x, ty, left).zip(self.convert(y, ty, right))).zip(ty)
        else {
            let error =
                Diagnostic::new(format!("`{}` does not apply to {} and {}", operator.text(), types[0], types[1]));
            return Err(match operator {
                Rem if types[0] == Type::Str => error.help("put values into text with braces, as in \"id-{n:04}\""),
                _ if any(Type::Str) => error.help("to read a number from text, use `as u64` or `as f64`"),
                BitXor if any(Type::F64) => error.help("`^` is exclusive or; a power is written `**`"),
                _ => error,
            }
            .at(span));
        };
        let b = self.build();
        Ok(match (operator, ty) {
            (_, Type::Str) => {
                compare(&b, operator, b.compare_text(x, y), b.constant(0i64), [Prim::SignedLt, Prim::SignedLe])
            }
            (Eq, _) => b.float_eq(x, y),
            (Ne, _) => b.float_ne(x, y),
            (Lt | Le | Gt | Ge, _) => compare(&b, operator, x, y, [Prim::FloatLt, Prim::FloatLe]),
            (Pow, _) => b.power(x, y),
            (Div, Type::F64) => b.float_quotient(x, y),
            (Rem, Type::F64) => b.float_remainder(x, y),
            _ => b.prim(arithmetic(operator, ty), &[x, y], ty),
        })
    }
}

fn arithmetic(operator: Binary, ty: Type) -> Prim {
    match (operator, ty) {
        (Binary::Add, Type::F64) => Prim::FloatAdd,
        (Binary::Sub, Type::F64) => Prim::FloatSub,
        (Binary::Mul, Type::F64) => Prim::FloatMul,
        (Binary::Div, Type::I64) => Prim::SignedDiv,
        (Binary::Rem, Type::I64) => Prim::SignedRem,
        (Binary::Add, _) => Prim::Add,
        (Binary::Sub, _) => Prim::Sub,
        (Binary::Mul, _) => Prim::Mul,
        (Binary::Div, _) => Prim::Div,
        (Binary::Rem, _) => Prim::Rem,
        (Binary::BitOr, _) => Prim::Or,
        (Binary::BitXor, _) => Prim::Xor,
        (Binary::BitAnd, _) => Prim::And,
        (Binary::Shl, _) => Prim::Shl,
        (Binary::Shr, _) => Prim::Shr,
        _ => unreachable!("`{}` is no arithmetic", operator.text()),
    }
}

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
        return compare(
            b,
            operator,
            x,
            y,
            if x_signed { [Prim::SignedLt, Prim::SignedLe] } else { [Prim::Lt, Prim::Le] },
        );
    }
    // A negative number is below every unsigned one, and any other compares by its bits.
    let holds_if_negative = match operator {
        Binary::Lt | Binary::Le => x_signed,
        Binary::Gt | Binary::Ge => y_signed,
        _ => operator == Binary::Ne,
    };
    let (by_bits, negative) =
        (compare(b, operator, x, y, [Prim::Lt, Prim::Le]), b.shr(if x_signed { x } else { y }, 63));
    if holds_if_negative { b.or(by_bits, negative) } else { b.and(by_bits, b.xor(negative, 1)) }
}
