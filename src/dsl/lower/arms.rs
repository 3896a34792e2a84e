//! Values of which one is chosen: the arms of an `if`, and the arguments of the nodes that are typed as those are.

use super::Lowerer;
use super::expression::Term;
use crate::dsl::syntax::ast::{Expr, Kind};
use crate::error::{Diagnostic, Result};
use crate::source::Span;
use crate::value::{Type, Wire};

/// A lowered arm, which has no term if it is `null`.
pub(super) type Arm = Option<Term>;

/// The type that values of two types can both be taken as, if conversions to it exist.
fn meet(a: Type, b: Type) -> Option<Type> {
    let either = |ty: &Type| a == *ty || b == *ty;
    let scale = |ty| if let Type::Decimal { scale } = ty { Some(scale) } else { None };
    let decimal = scale(a).max(scale(b)).map(|scale| Type::Decimal { scale });
    let candidates = [Type::Str, Type::F64].into_iter().chain(decimal).chain([Type::I64, Type::U64]);
    candidates.into_iter().find(either).or((a == b).then_some(a))
}

pub(super) fn untyped_null(span: Span) -> Diagnostic {
    Diagnostic::new("`null` has no type here").at(span).help("give it one, as in `null as str`")
}

impl Lowerer<'_> {
    pub(super) fn is_null(&self, expr: &Expr) -> bool {
        matches!(expr.kind, Kind::Name(name) if &self.files.names[name] == "null" && self.meaning(name).is_none())
    }

    pub(super) fn arm(&mut self, expr: &Expr) -> Result<Arm> {
        (!self.is_null(expr)).then(|| self.term(expr)).transpose()
    }

    pub(super) fn conditional(&mut self, arms: &[(Expr, Expr)], otherwise: &Expr) -> Result<Wire> {
        let lowered = self.each(arms, |this, (condition, arm)| {
            let (condition, arm) = (this.recover(|this| this.condition(condition)), this.arm(arm)?);
            Ok((condition?, arm))
        });
        let (mut rest, lowered) = (self.arm(otherwise)?, lowered?);
        for (condition, arm) in lowered.into_iter().rev() {
            let Some(span) = arm.or(rest).map(|term| term.span) else { continue };
            let wires = self.unified(&[arm, rest], "the arms of this `if`", span)?;
            let span = rest.map_or(span, |rest| span.to(rest.span));
            rest = Some(Term::computed(self.build().branch(condition, wires[0], wires[1]), span));
        }
        rest.map(|term| term.wire).ok_or_else(|| untyped_null(otherwise.span))
    }

    /// The wires of some arms, all of one type.
    pub(super) fn unified(&mut self, arms: &[Arm], what: &str, span: Span) -> Result<Vec<Wire>> {
        let signs = arms.iter().flatten().map(|term| self.type_of(term.wire)).find(|ty| ty.takes_signed_literal());
        let wires: Vec<_> = arms.iter().map(|arm| arm.map(|term| (self.term_for(term, signs), term.span))).collect();
        let mut types = wires.iter().flatten().map(|&(wire, _)| self.type_of(wire));
        let first = types.next().ok_or_else(|| untyped_null(span))?;
        let unlike = |a, b| Diagnostic::new(format!("{what} have the types {a} and {b}, which have none in common"));
        let ty =
            types.clone().try_fold(first, |ty, other| meet(ty, other).ok_or_else(|| unlike(ty, other).at(span)))?;
        let other = types.find(|&other| other != first).unwrap_or(first);
        let convert = |arm: Option<(Wire, Span)>| match arm {
            None => Ok(self.build().none(ty)),
            Some((wire, _)) if ty == Type::F64 && self.type_of(wire).is_decimal() => {
                Ok(self.build().cast(wire, ty).expect("a decimal casts to a float"))
            }
            Some((wire, at)) => self.convert(wire, ty, at).ok_or_else(|| unlike(first, other).at(span)),
        };
        wires.into_iter().map(convert).collect()
    }

    /// The values of `default_or`. The fallback takes the type of the first, but decimals meet at the larger scale.
    pub(super) fn with_fallback(&mut self, value: Wire, fallback: &Expr) -> Result<[Wire; 2]> {
        let ty = self.type_of(value);
        let wire = if self.is_null(fallback) { self.build().none(ty) } else { self.argument(fallback, Some(ty))? };
        let what = "the argument `w` of `default_or`";
        match (ty, self.type_of(wire)) {
            (Type::Decimal { scale }, larger @ Type::Decimal { scale: other }) if other > scale => {
                Ok([self.convert_for(what, value, larger, fallback.span)?, wire])
            }
            (Type::Decimal { .. }, Type::Decimal { .. }) => {
                Ok([value, self.convert_for(what, wire, ty, fallback.span)?])
            }
            _ => Ok([value, self.wire_argument(what, wire, ty, fallback.span)?]),
        }
    }

    /// The bounds of `between`, where a negated integer literal is always an i64.
    pub(super) fn bounds_between(&mut self, bounds: [&Expr; 2], span: Span) -> Result<Vec<Wire>> {
        let arms = self
            .each(bounds, |this, bound| Ok(Some(Term::computed(this.argument(bound, Some(Type::I64))?, bound.span))))?;
        let types = [0, 1].map(|place| arms[place].map(|term| self.type_of(term.wire)));
        if types.contains(&Some(Type::Str)) {
            let error = Diagnostic::new("`between` takes numbers, dates or timestamps").at(span);
            let error = error.help("to read text, write `date(…)`, `timestamp(…)` or `decimal(…)`");
            let read = |bound: &Expr| {
                let Kind::Text(literal) = &bound.kind else { return None };
                let function =
                    match literal.text.split('-').map(|part| part.parse::<u64>().is_ok()).collect::<Vec<_>>()[..] {
                        [true, true, true] => "date(",
                        [true, true, false, ..] => "timestamp(",
                        _ => literal.text.parse::<f64>().map(|_| "decimal(").ok()?,
                    };
                Some([(bound.span.before(), function), (bound.span.after(), ")")])
            };
            return Err(error.patch(bounds.into_iter().filter_map(read).flatten()));
        }
        self.unified(&arms, "the bounds of `between`", span)
    }
}
