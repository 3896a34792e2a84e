//! Expressions other than calls and operators.

use super::Lowerer;
use super::formula::Formula;
use super::outputs::Wanted;
use crate::diagnostics::{Diagnostic, Result, Span};
use crate::dsl::syntax::ast::{Expr, ExprKind, Name};
use crate::ir::{Wire, deeper};
use crate::value::{ColumnType, Type};

/// A lowered operand.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub wire: Wire,
    pub span: Span,
}

/// What integer overflow does. It wraps only within the key of a hash or a draw.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overflow {
    Fails,
    Wraps,
}

impl Lowerer<'_> {
    /// An expression that is used as a value, so it must not be a child's key.
    pub(super) fn expression(&mut self, expr: &Expr) -> Result<Wire> {
        self.operand(expr, Overflow::Fails).and_then(|wire| self.check_not_child_key(wire, expr.span))
    }

    /// An expression that may be a child's key, or a part of a key.
    pub(super) fn operand(&mut self, expr: &Expr, overflow: Overflow) -> Result<Wire> {
        self.spend(1, expr.span)?;
        match &expr.kind {
            ExprKind::Integer(n) => Ok(self.build().constant(*n)),
            ExprKind::Float(x, spelt) => Ok(self.written_fraction(*x, spelt.as_deref().copied())),
            ExprKind::Name(symbol) => self.wire_named(Name { symbol: *symbol, span: expr.span }),
            _ => deeper(|| self.compound(expr, overflow)),
        }
    }

    fn compound(&mut self, expr: &Expr, overflow: Overflow) -> Result<Wire> {
        match &expr.kind {
            ExprKind::Duration(spelling) => self.duration_literal(spelling, expr.span),
            ExprKind::Text(literal) => self.literal(literal, expr.span),
            ExprKind::Field(name, fields) if !self.names_table(expr) => self.field(*name, fields, expr.span),
            ExprKind::Field(..) | ExprKind::Path(_) => self.path(expr),
            ExprKind::Select(base, selectors) => self.select(base, selectors),
            ExprKind::Call(..) => Ok(self.call(expr, Wanted::First, overflow)?[0]),
            ExprKind::Output(call, name) => Ok(self.call(call, Wanted::Named(*name), overflow)?[0]),
            ExprKind::List(items) => self.list(items, expr.span),
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand, expr.span, overflow),
            ExprKind::Cast(operand, types) => {
                let first = self.recover(|this| this.type_named(types[0]));
                let overflow = if first.as_ref().is_ok_and(|ty| ty.is_integer()) { overflow } else { Overflow::Fails };
                let wire = match overflow {
                    _ if self.is_null(operand) => self.build().none(first?),
                    Overflow::Fails => self.expression(operand)?,
                    Overflow::Wraps => self.operand(operand, overflow)?,
                };
                types.iter().try_fold(wire, |wire, &ty| self.cast(wire, ty, overflow))
            }
            ExprKind::Chain(first, links) => self.chain(first, links, overflow),
            ExprKind::If(arms, otherwise) => self.conditional(arms, otherwise, overflow),
            ExprKind::Broken => Err(Diagnostic::reported()),
            ExprKind::Integer(_) | ExprKind::Float(..) | ExprKind::Name(_) => self.operand(expr, overflow),
        }
    }

    pub(super) fn term(&mut self, expr: &Expr) -> Result<Term> {
        Ok(Term { wire: self.expression(expr)?, span: expr.span })
    }

    /// A scalar that is zero or None just when the expression does not hold.
    pub(super) fn condition(&mut self, expr: &Expr) -> Result<Wire> {
        let wire = self.expression(expr)?;
        self.as_condition(wire, expr.span)
    }

    pub(super) fn as_condition(&mut self, wire: Wire, span: Span) -> Result<Wire> {
        self.unset.tested.extend(self.graph[wire].nullable.then_some(wire));
        self.build().condition(wire).ok_or_else(|| Diagnostic::new("an ext is no condition").at(span))
    }

    fn cast(&mut self, wire: Wire, name: Name, overflow: Overflow) -> Result<Wire> {
        let to = self.type_named(name)?;
        let wire = if to == Type::U64 { self.wrapped(wire, overflow) } else { wire };
        let wire = if to.is_exact() { self.build().counted(wire) } else { wire };
        let wire = if matches!(to, Type::Str | Type::Json) { self.as_shown(wire, to == Type::Json) } else { wire };
        if self.is_nested(wire) && to != Type::Json {
            return self.convert_for("this cast", wire, to, name.span);
        } else if to.is_written_as(self.type_of(wire)) {
            let wire = self.unmarked(wire);
            let wire = self.typed(wire, ColumnType::Plain(self.type_of(wire)));
            return Ok(self.graph.plain_text(wire));
        }
        if to.is_decimal() && !self.type_of(wire).is_integer() {
            let error = Diagnostic::new(format!("cannot cast {} to decimal, which needs a scale", self.type_of(wire)));
            return Err(error.at(name.span).help("write `to_decimal(x, places)` for a number, or `decimal(\"1.50\")`"));
        }
        self.blame(format!("`as {to}`"), name.span);
        if to.is_duration() && self.type_of(wire).as_duration().is_some() {
            return self.counted_duration(Term { wire, span: name.span });
        }
        let to = self.build().with_places_of(to, wire);
        let cast = self.build().cast(wire, to);
        cast.inspect(|&cast| self.note_formula(cast, Formula::Cast(wire)));
        cast.ok_or_else(|| {
            let error = Diagnostic::new(format!("cannot cast {} to {to}", self.type_of(wire))).at(name.span);
            if self.type_of(wire).is_decimal() && to.is_integer() {
                return error.help(format!("round it in a column of that type: `n: {to} := to_decimal(x, 0)`"));
            }
            self.mismatch("", wire, to).advice().map_or(error.clone(), |help| error.help(help))
        })
    }
}
