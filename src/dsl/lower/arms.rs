//! Alternatives that need a common type: the arms of an `if`, and the arguments of nodes such as `choose`.

use super::Lowerer;
use super::arguments::{NodeCall, ParamName};
use super::expression::{Overflow, Term};
use super::origin::Marks;
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::syntax::ast::{Expr, ExprKind};
use crate::ir::Wire;
use crate::value::Type;

/// A lowered arm, which has no term if it is `null`.
pub(super) type Arm = Option<Term>;

pub(super) fn untyped_null(span: Span) -> Diagnostic {
    Diagnostic::new("`null` has no type here").at(span).help("give it one, as in `null as str`")
}

impl Lowerer<'_> {
    pub(super) fn is_null(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Name(name) if &self.files.names[name] == "null" && self.resolve_name(name).is_none())
    }

    pub(super) fn arm(&mut self, expr: &Expr, overflow: Overflow) -> Result<Arm> {
        let wire = (!self.is_null(expr)).then(|| self.operand(expr, overflow)).transpose()?;
        Ok(wire.map(|wire| Term { wire: self.wrapped(wire, overflow), span: expr.span }))
    }

    pub(super) fn conditional(&mut self, arms: &[(Expr, Expr)], otherwise: &Expr, overflow: Overflow) -> Result<Wire> {
        let lowered = self.each(arms, |this, (condition, arm)| {
            let condition = this.recover(|this| this.condition(condition));
            let arm = this.arm(arm, overflow)?;
            Ok((condition?, arm))
        });
        let (last, lowered) = (self.arm(otherwise, overflow)?, lowered?);
        let (conditions, mut arms): (Vec<_>, Vec<_>) = lowered.into_iter().unzip();
        arms.push(last);
        self.spell_arms(&mut arms);
        let mut rest = arms.pop().flatten();
        for (condition, arm) in conditions.into_iter().zip(arms).rev() {
            let Some(span) = arm.or(rest).map(|term| term.span) else { continue };
            let wires = self.unified(&[arm, rest], "the arms of this `if`", span)?;
            let span = rest.map_or(span, |rest| span.to(rest.span));
            rest = Some(Term { wire: self.build().branch(condition, wires[0], wires[1]), span });
        }
        rest.map(|term| term.wire).ok_or_else(|| untyped_null(otherwise.span))
    }

    fn spell_arms(&mut self, arms: &mut [Arm]) {
        let mut wires: Vec<_> = arms.iter().flatten().map(|term| term.wire).collect();
        self.spell_beside_decimals(&mut wires);
        arms.iter_mut().flatten().zip(wires).for_each(|(term, wire)| term.wire = wire);
    }

    /// Converts arms to their common type.
    pub(super) fn unified(&mut self, arms: &[Arm], what: &str, span: Span) -> Result<Vec<Wire>> {
        if arms.iter().flatten().any(|term| self.is_nested(term.wire)) {
            return self.unified_nested(arms, what, span);
        }
        let mut arms = arms.to_vec();
        self.beside_durations(&mut arms, what)?;
        self.spell_arms(&mut arms);
        let mut types = arms.iter().flatten().map(|term| self.type_of(term.wire));
        let first = types.next().ok_or_else(|| untyped_null(span))?;
        let unlike = |a, b| Diagnostic::new(format!("{what} have the types {a} and {b}, which have none in common"));
        let meet = |ty: Type, other| ty.common_with(other).ok_or_else(|| unlike(ty, other).at(span));
        let mut ty = types.clone().try_fold(first, meet)?;
        let other = types.find(|&other| other != first).unwrap_or(first);
        // Half of all random bits are too large for an i64.
        if ty == Type::I64 && arms.iter().flatten().any(|term| self.has(term.wire, Marks::RANDOM | Marks::CHILD_KEY)) {
            ty = Type::U64;
        }
        let convert = |arm: Arm| {
            let Some(Term { wire, span: at }) = arm else { return Ok(self.build().none(ty)) };
            if ty != Type::U64 {
                self.check_not_child_key(wire, at)?;
            }
            let converted = match ty == Type::F64 && self.type_of(wire).is_decimal() {
                true => self.build().cast(wire, ty),
                false => self.convert(wire, ty, at),
            };
            Ok(self.derive_conversion(converted.ok_or_else(|| unlike(first, other).at(span))?, wire))
        };
        arms.into_iter().map(convert).collect()
    }

    /// The values of a weighted choice, each followed by its weight.
    pub(super) fn weighted_arms(&mut self, call: &NodeCall<'_>, arguments: &[&Expr]) -> Result<Vec<Wire>> {
        let &NodeCall { ref subject, span, overflow, .. } = call;
        let pairs = self.each(arguments.chunks(2), |this, pair| {
            let [value, weight] = pair else { bail!(pair[0].span => "{subject} needs a weight after each value") };
            let arm = this.recover(|this| this.arm(value, overflow));
            let wire = this.plain_argument(weight)?;
            let weight = this.constant_argument(format_args!("a weight of {subject}"), wire, Type::F64, weight.span)?;
            Ok((arm?, this.build().constant(weight)))
        })?;
        let (arms, weights): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let values = self.unified(&arms, &format!("the values of {subject}"), span)?;
        Ok(values.into_iter().zip(weights).flat_map(<[Wire; 2]>::from).collect())
    }

    /// A value and its fallback, which takes the value's type. Integers and types with places are unified as arms are.
    pub(super) fn with_fallback(&mut self, call: &NodeCall<'_>, first: &Expr, fallback: &Expr) -> Result<Vec<Wire>> {
        let &NodeCall { ref subject, overflow, .. } = call;
        let value = self.recover(|this| this.argument(first, overflow).map(|wire| this.wrapped(wire, overflow)));
        let wire = (!self.is_null(fallback)).then(|| self.argument(fallback, overflow)).transpose()?;
        let (value, span) = (value?, fallback.span);
        let ty = self.type_of(value);
        let wire = match wire {
            None => self.build().none(ty),
            Some(wire) if ty.is_decimal() => self.as_spelt(wire),
            Some(wire) => self.wrapped(wire, overflow),
        };
        let own = self.type_of(wire);
        let are_durations =
            (ty.is_duration() || own.is_duration()) && ty.as_duration().and(own.as_duration()).is_some();
        let is_nested = self.is_nested(value);
        if is_nested || ty.is_exact() && ty.is_written_as(own) || are_durations || (ty, own) == (Type::U64, Type::I64) {
            let fallback = Some(Term { wire, span }).filter(|_| !is_nested || !self.is_none(wire));
            let arms = [Some(Term { wire: value, span: first.span }), fallback];
            return self.unified(&arms, &format!("the arguments of {subject}"), span);
        }
        if ty != Type::U64 {
            self.check_not_child_key(wire, span)?;
        }
        let what = ParamName { function: subject, name: call.params[1].label() };
        Ok(vec![value, self.wire_argument(what, wire, ty, span)?])
    }

    pub(super) fn bound_arguments(&mut self, call: &NodeCall<'_>, bounds: [&Expr; 2]) -> Result<Vec<Wire>> {
        let &NodeCall { ref subject, span, .. } = call;
        let arms = self.each(bounds, |this, bound| {
            let wire = this.plain_argument(bound)?;
            Ok(Some(Term { wire: this.build().counted(wire), span: bound.span }))
        })?;
        let types = [0, 1].map(|place| arms[place].map(|term| self.type_of(term.wire)));
        if types.contains(&Some(Type::Str)) {
            let error = Diagnostic::new(format!("{subject} takes numbers, dates or timestamps")).at(span);
            let error = error.help("to read text, write `date(…)`, `timestamp(…)` or `decimal(…)`");
            let read = |bound: &Expr| {
                let ExprKind::Text(literal) = &bound.kind else { return None };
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
        let wires = self.unified(&arms, &format!("the bounds of {subject}"), span)?;
        if !self.type_of(wires[0]).is_integer() {
            for bound in arms.iter().flatten() {
                self.check_not_truncated(subject, bound.wire, bound.span)?;
            }
        }
        Ok(wires)
    }
}
