//! Expressions, but for calls and operators.

use super::Lowerer;
use crate::dsl::syntax::ast::{Expr, Kind, Name, Unary};
use crate::error::{Diagnostic, Result, bail};
use crate::graph::deeper;
use crate::source::Span;
use crate::text::write_plain;
use crate::value::{Type, Wire};

/// A lowered operand. If it was a negated integer literal, that is what it stands for where an i64 is wanted.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub wire: Wire,
    pub span: Span,
    pub exact: Option<i64>,
}

impl Term {
    pub fn computed(wire: Wire, span: Span) -> Term {
        Term { wire, span, exact: None }
    }
}

impl Lowerer<'_> {
    pub(super) fn expression(&mut self, expr: &Expr) -> Result<Wire> {
        self.spend(1, expr.span)?;
        match &expr.kind {
            Kind::Integer(n) => Ok(self.build().constant(*n)),
            Kind::Float(x) => Ok(self.build().constant(*x)),
            Kind::Name(symbol) => self.wire_named(Name { symbol: *symbol, span: expr.span }),
            _ => deeper(|| self.compound(expr)),
        }
    }

    fn compound(&mut self, expr: &Expr) -> Result<Wire> {
        match &expr.kind {
            Kind::Text(literal) => self.literal(literal, expr.span),
            Kind::Field(name, fields) if self.sees_table(*name) => self.ancestor_column(*name, fields, expr.span),
            Kind::LookUp(table, row, column) => self.look_up(*table, row, *column, expr.span),
            Kind::Field(name, fields) => self.field(*name, fields, expr.span),
            Kind::Call(name, arguments, number) => Ok(self.call((*name, *number), arguments, 1, expr.span)?[0]),
            Kind::List(items) => {
                let items = self.each(items, Self::list_item)?;
                Ok(self.build().constant(items.join(", ")))
            }
            Kind::Unary(operator, operand) => self.unary(*operator, operand, expr.span),
            Kind::Cast(operand, types) => {
                let first = self.recover(|this| this.type_named(types[0]));
                let wire = if self.is_null(operand) {
                    self.build().none(first?)
                } else {
                    self.expression_for(operand, first.ok())?
                };
                types.iter().try_fold(wire, |wire, &ty| self.cast(wire, ty))
            }
            Kind::Chain(first, links) => self.chain(first, links),
            Kind::If(arms, otherwise) => self.conditional(arms, otherwise),
            Kind::Broken => Err(Diagnostic::reported()),
            Kind::Integer(_) | Kind::Float(_) | Kind::Name(_) => self.expression(expr),
        }
    }

    pub(super) fn term(&mut self, expr: &Expr) -> Result<Term> {
        let exact = match &expr.kind {
            Kind::Unary(Unary::Negate, operand) => match operand.kind {
                Kind::Integer(n) => 0i64.checked_sub_unsigned(n),
                _ => None,
            },
            _ => None,
        };
        Ok(Term { wire: self.expression(expr)?, span: expr.span, exact })
    }

    /// A term's wire, in a place that wants this type.
    pub(super) fn term_for(&mut self, term: Term, wanted: Option<Type>) -> Wire {
        term.exact
            .filter(|_| wanted.is_some_and(Type::takes_signed_literal))
            .map_or(term.wire, |n| self.build().constant(n))
    }

    pub(super) fn expression_for(&mut self, expr: &Expr, wanted: Option<Type>) -> Result<Wire> {
        self.term(expr).map(|term| self.term_for(term, wanted))
    }

    /// Two terms side by side, where an i64, date, timestamp or decimal makes a negated literal beside it an i64.
    pub(super) fn pair(&mut self, left: Term, right: Term) -> (Wire, Wire) {
        (self.term_for(left, Some(self.type_of(right.wire))), self.term_for(right, Some(self.type_of(left.wire))))
    }

    /// A scalar that is zero or None just when the expression does not hold.
    pub(super) fn condition(&mut self, expr: &Expr) -> Result<Wire> {
        let wire = self.expression(expr)?;
        self.as_condition(wire, expr.span)
    }

    pub(super) fn as_condition(&mut self, wire: Wire, span: Span) -> Result<Wire> {
        self.build().condition(wire).ok_or_else(|| Diagnostic::new("an ext is no condition").at(span))
    }

    fn cast(&mut self, wire: Wire, name: Name) -> Result<Wire> {
        let to = self.type_named(name)?;
        if to.is_written_as(self.type_of(wire)) {
            return Ok(wire);
        }
        if to.is_decimal() && !self.type_of(wire).is_integer() {
            let error = Diagnostic::new(format!("cannot cast {} to decimal, which needs a scale", self.type_of(wire)));
            return Err(error.at(name.span).help("write `to_decimal(x, places)` for a number, or `decimal(\"1.50\")`"));
        }
        self.blame(format!("`as {to}`"), name.span);
        let cast = self.build().cast(wire, to);
        cast.ok_or_else(|| {
            let error = Diagnostic::new(format!("cannot cast {} to {to}", self.type_of(wire))).at(name.span);
            self.mismatch("", wire, to).advice().map_or(error.clone(), |help| error.help(help))
        })
    }

    fn list_item(&mut self, item: &Expr) -> Result<String> {
        Ok(match &item.kind {
            Kind::Integer(n) => n.to_string(),
            Kind::Float(x) => {
                let mut text = String::new();
                write_plain(&mut text, *x);
                if x.fract() == 0.0 { text + ".0" } else { text }
            }
            Kind::Text(literal) if literal.segments.is_none() => literal.text.clone(),
            Kind::Name(symbol) => {
                let name = self.files.names[*symbol].to_owned();
                if self.is_wire(&name) {
                    let warning = Diagnostic::new(format!("a list holds the name `{name}`, not the wire's value"));
                    self.warn(warning.at(item.span).help(format!("for the value, write a string: \"{{{name}}}\"")));
                }
                name
            }
            Kind::Unary(Unary::Negate, operand) if !matches!(operand.kind, Kind::Unary(..)) => {
                format!("-{}", self.list_item(operand)?)
            }
            _ => {
                bail!(item.span => "a list holds only numbers, names and plain strings; to compute an item, use a string with placeholders")
            }
        })
    }
}
