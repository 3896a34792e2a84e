//! Operators on dates, timestamps and durations, and the numbers that stand for durations.

use super::Lowerer;
use super::expression::Term;
use super::operator::{SIGNED, compare};
use super::origin::Marks;
use crate::diagnostics::{Diagnostic, Result, Span};
use crate::dsl::syntax::ast::Binary;
use crate::ir::{Op, Wire};
use crate::text::day_units;
use crate::value::{Type, Value};
use foldhash::HashSet;

impl Lowerer<'_> {
    pub(super) fn duration_literal(&mut self, spelling: &str, span: Span) -> Result<Wire> {
        let ty = Type::Duration { places: 3 }.with_places_in(spelling);
        let value = ty.read_time(spelling).map_err(|error| error.at(span))?;
        Ok(self.build().constant(value.to_value()))
    }

    /// An operator with at least one such operand. A comparison gives 1 or 0.
    pub(super) fn time_binary(&mut self, operator: Binary, x: Term, y: Term, span: Span) -> Result<Wire> {
        use Binary::*;
        let (left, right) = (self.type_of(x.wire), self.type_of(y.wire));
        let is_factor = |ty: Type| ty.is_number() || ty.is_decimal();
        // A date takes no decimal, which would be milliseconds where an integer is days.
        let shifts = |time: Type, ty: Type| match time {
            Type::Date => ty.is_integer() || ty.is_duration(),
            _ => time.is_timestamp() && ty.as_duration().is_some(),
        };
        let are_durations = left.as_duration().is_some() && right.as_duration().is_some();
        // Any other number over a duration would be a rate.
        let is_dividend = left.is_duration() || self.has(x.wire, Marks::DAYS | Marks::MILLISECONDS);
        self.blame(format!("`{}`", operator.text()), span);
        Ok(match operator {
            _ if operator.is_logical() && left == right => compare(&self.build(), operator, x.wire, y.wire, SIGNED),
            _ if operator.is_logical() && left.is_written_as(right) => self.compare_times(operator, x.wire, y.wire),
            Add | Sub if shifts(left, right) => self.shift(x.wire, y, operator == Sub)?,
            Add if shifts(right, left) => {
                let sum = self.shift(y.wire, x, false)?;
                self.build().after(x.wire, sum)
            }
            Sub if left == Type::Date && right == Type::Date => {
                let b = self.build();
                let days = b.retype(b.sub(x.wire, y.wire), Type::I64);
                self.mark(days, Marks::DAYS)
            }
            Sub if left.is_timestamp() && right.is_timestamp() => {
                let milliseconds = self.build().time_between(x.wire, y.wire);
                self.mark(milliseconds, Marks::MILLISECONDS)
            }
            Mul | Div if left.is_duration() && is_factor(right) => self.scaled(operator, x.wire, y.wire)?,
            Mul if is_factor(left) && right.is_duration() => {
                let product = self.scaled(operator, y.wire, x.wire)?;
                self.build().after(x.wire, product)
            }
            Div | Rem if are_durations && is_dividend => {
                let (x, y) = (self.as_duration(x)?, self.as_duration(y)?);
                if operator == Div { self.build().duration_ratio(x, y) } else { self.build().duration_remainder(x, y) }
            }
            Add | Sub if are_durations => {
                let (x, y) = (self.as_duration(x)?, self.as_duration(y)?);
                self.build().duration_sum(x, y, operator == Sub)
            }
            _ if operator.is_logical() && are_durations => {
                let (x, y) = (self.as_duration(x)?, self.as_duration(y)?);
                self.compare_times(operator, x, y)
            }
            _ => return Err(self.with_minutes(inapplicable(operator, left, right).at(span), &[x, y])),
        })
    }

    fn compare_times(&mut self, operator: Binary, x: Wire, y: Wire) -> Wire {
        let b = self.build();
        let [x, y] = b.at_common_places(x, y);
        compare(&b, operator, x, y, SIGNED)
    }

    /// A duration times or over a number. A written fraction counts as its digits, so that the result is exact.
    fn scaled(&mut self, operator: Binary, duration: Wire, number: Wire) -> Result<Wire> {
        let number = self.as_spelt(number);
        let b = self.build();
        if operator == Binary::Mul {
            b.duration_product(duration, number)
        } else {
            b.duration_quotient(duration, number)
        }
    }

    fn shift(&mut self, mut time: Wire, by: Term, is_earlier: bool) -> Result<Wire> {
        let mut steps = if self.type_of(by.wire).is_integer() { by.wire } else { self.as_duration(by)? };
        if self.type_of(time) == Type::Date && self.type_of(steps).is_duration() {
            match self.whole_days(by)? {
                Some(days) => steps = self.build().constant(days),
                None => time = self.build().midnight(time),
            }
        }
        Ok(self.build().shifted(time, steps, is_earlier))
    }

    /// The days of a duration, if it is a constant and they are whole.
    fn whole_days(&mut self, Term { wire, span }: Term) -> Result<Option<i64>> {
        // A row's number is a constant where that row is looked up, which must not change the type of its columns.
        if self.variation(wire).is_some() || !self.sources(wire, span)?.is_empty() {
            return Ok(None);
        }
        let value = self.evaluator.value(&self.graph, wire).ok().and_then(|value| value.as_ref().as_decimal());
        Ok(value.and_then(|(units, places)| (units % day_units(places) == 0).then(|| units / day_units(places))))
    }

    /// Makes durations of all the terms, if one is a duration and none is text.
    pub(super) fn beside_durations(&mut self, terms: &mut [Option<Term>], what: &str) -> Result<()> {
        let has = |test: fn(Type) -> bool| terms.iter().flatten().any(|term| test(self.type_of(term.wire)));
        if !has(Type::is_duration) || has(|ty| ty == Type::Str) {
            return Ok(());
        }
        for term in terms.iter_mut().flatten() {
            let ty = self.type_of(term.wire);
            if ty.as_duration().is_none() {
                let error =
                    Diagnostic::new(format!("{what} have the types duration and {ty}, which have none in common"));
                let help = if ty.is_time() { "add the duration to a time first" } else { GIVE_A_UNIT };
                return Err(self.with_minutes(error.at(term.span).help(help), &[*term]));
            }
            self.check_not_child_key(term.wire, term.span)?;
            self.blame("the conversion to duration", term.span);
            term.wire = self.as_duration(*term)?;
        }
        Ok(())
    }

    /// A duration, or a number beside one. A literal other than 0 is refused, since its unit was most likely forgotten.
    fn as_duration(&mut self, term: Term) -> Result<Wire> {
        if self.type_of(term.wire).is_duration() {
            return Ok(term.wire);
        }
        let text = self.files.sources.text(term.span);
        let start = text.trim_start_matches(['-', '(', ' ']);
        let is_literal = start.starts_with(|c: char| c.is_ascii_digit()) || start.starts_with("decimal(");
        let constant = self.graph[term.wire].constant().filter(|value| !value.view().is_none());
        match constant.map(|value| value.view().bits()) {
            Some(0) if self.type_of(term.wire).is_integer() => Ok(self.build().constant(Value::duration(0, 3))),
            Some(_) if is_literal => {
                let error = Diagnostic::new("this number stands for a duration, but has no unit").at(term.span);
                let error = error.help("write one, as in `5ms`, `5s` or `5min`");
                Err(if text.parse::<i64>().is_ok() { error.patch([(term.span.after(), "ms")]) } else { error })
            }
            _ => self.counted_duration(term),
        }
    }

    /// The duration of an integer or decimal that counts milliseconds, or of the days between two dates.
    pub(super) fn counted_duration(&mut self, Term { wire, span }: Term) -> Result<Wire> {
        let own = self.type_of(wire);
        if self.has(wire, Marks::DAYS) {
            let b = self.build();
            return b.duration_product(b.constant(Value::duration(day_units(3), 3)), wire);
        }
        if self.is_computed_from_days(wire, span)? {
            let error = Diagnostic::new("this is computed from a number of days, but would count as milliseconds");
            return Err(error.at(span).help("multiply it by its unit, as in `n * 1d`"));
        }
        Ok(self.build().time_of(wire, own.as_duration().expect("the caller made sure")))
    }

    fn is_computed_from_days(&mut self, wire: Wire, span: Span) -> Result<bool> {
        let (mut pending, mut seen, mut is_found) = (vec![wire], HashSet::default(), false);
        while let Some(wire) = pending.pop().filter(|_| !is_found) {
            let ty = self.type_of(wire);
            if (ty.is_number() || ty.is_decimal()) && seen.insert(wire) {
                is_found = self.has(wire, Marks::DAYS);
                // A condition decides the value, but gives it no unit.
                let node = &self.graph[wire];
                pending.extend(node.operands.iter().skip(matches!(node.op, Op::If | Op::After).into()));
            }
        }
        self.spend(seen.len() / 32, span).map(|()| is_found)
    }

    /// Tells that `5m` is no duration, if a float among the terms is written so.
    fn with_minutes(&self, error: Diagnostic, terms: &[Term]) -> Diagnostic {
        let floats = terms.iter().filter(|term| self.type_of(term.wire) == Type::F64);
        let mut words = floats.flat_map(|term| {
            self.files.sources.text(term.span).split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c))
        });
        match words.find(|word| word.strip_suffix('m').is_some_and(|number| number.parse::<f64>().is_ok())) {
            Some(word) => error.help(format!("`{word}` is a number of thousandths; for minutes, write `{word}in`")),
            None => error,
        }
    }

    /// What `now` is as a date or timestamp. It is the same instant for every name.
    pub(super) fn now(&mut self, ty: Type) -> Result<Value> {
        let nanoseconds = self.setup.loader.now()?;
        Ok(match ty.places() {
            Some(places) => Value::fine_timestamp(nanoseconds.div_euclid(10i64.pow((9 - places).into())), places),
            None => Value::date(nanoseconds.div_euclid(day_units(9)) as i32),
        })
    }
}

const GIVE_A_UNIT: &str = "multiply the number by a unit, as in `x * 1s`";

fn inapplicable(operator: Binary, left: Type, right: Type) -> Diagnostic {
    let error = Diagnostic::new(format!("`{}` does not apply to {left} and {right}", operator.text()));
    let is_sum = matches!(operator, Binary::Add | Binary::Sub);
    let (own, other) =
        if left.is_time() || left.is_duration() && !right.is_time() { (left, right) } else { (right, left) };
    error.help(match other {
        Type::Str if own.is_duration() => "to read the text, write `as duration`".to_owned(),
        Type::Str => format!("to read the text, write `{own}(…)`"),
        Type::F64 if is_sum && own.is_time() => {
            format!("{GIVE_A_UNIT}, or convert whole days or milliseconds with `as i64`")
        }
        Type::F64 | Type::Decimal { .. } if is_sum || own.is_duration() && operator.is_logical() => {
            GIVE_A_UNIT.to_owned()
        }
        _ if own.is_duration() => "for the seconds of a duration, write `as f64`".to_owned(),
        Type::Duration { .. } => format!("a duration can be added to a {own}, or taken from it"),
        _ if other.is_time() && !other.is_written_as(own) => {
            "convert one of them with `as timestamp` or `as date`".to_owned()
        }
        _ => format!("for the number of a {own}, write `as i64`"),
    })
}
