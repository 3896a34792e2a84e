//! Matching arguments to parameters, and converting them to their types.

use super::Lowerer;
use super::expression::{Overflow, Term};
use super::origin::Marks;
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::syntax::ast::{Argument, Expr, ExprKind, Name, Unary};
use crate::ir::Wire;
use crate::library::{self, Param, Rules};
use crate::value::{ColumnType, Type, Value};
use std::fmt::Display;

/// The rules of the nodes whose last arguments take their types from each other.
const TYPED_TOGETHER: Rules =
    Rules::FALLS_BACK.union(Rules::TAKES_BOUNDS).union(Rules::CHOOSES).union(Rules::CHOOSES_BY_WEIGHT);

/// A call of a node, as it is written.
pub(super) struct NodeCall<'c> {
    pub name: Name,
    /// The name in backquotes.
    pub subject: String,
    pub params: &'c [Param],
    pub rules: Rules,
    /// The node's name in the library. Empty for a host's node or a module.
    pub built_in: &'static str,
    pub arguments: &'c [Argument],
    pub span: Span,
    pub overflow: Overflow,
}

/// The arguments of a node, each of its parameter's type.
#[derive(Default)]
pub(super) struct Lowered {
    pub constants: Vec<Value>,
    pub wires: Vec<Wire>,
    /// For each parameter, where its argument is written, if it is.
    pub spans: Vec<Option<Span>>,
}

impl Lowerer<'_> {
    /// The argument of each parameter, followed by the extra arguments if the last parameter `repeats`. An argument
    /// without a label takes the first free parameter.
    pub(super) fn match_arguments<'e>(
        &self,
        subject: &str,
        (names, repeats): (&[&str], bool),
        arguments: &'e [Argument],
        usage: impl Fn() -> String,
    ) -> Result<Vec<Option<&'e Expr>>> {
        let (mut matched, mut free) = (vec![None; names.len()], 0);
        let mut places = foldhash::HashMap::default();
        for Argument { label, value } in arguments {
            while matched.get(free).is_some_and(Option::is_some) {
                free += 1;
            }
            if label.is_some() && places.is_empty() {
                places.extend(names.iter().copied().zip(0..));
            }
            let place = match *label {
                Some(label) => *places.get(self.text(label)).ok_or_else(|| {
                    let error = Diagnostic::new(format!("{subject} has no parameter `{}`", self.text(label)));
                    self.suggest(error.at(label.span).help(usage()), label, names.iter().copied())
                })?,
                None => free,
            };
            match matched.get_mut(place) {
                Some(slot @ None) => *slot = Some(value),
                _ if repeats && place + 1 >= names.len() => matched.push(Some(value)),
                Some(_) => {
                    let error =
                        Diagnostic::new(format!("the parameter `{}` of {subject} is given twice", names[place]));
                    return Err(error.at(value.span).help(usage()));
                }
                None => {
                    let error = format!("too many arguments for {subject}: it was given {}", arguments.len());
                    return Err(Diagnostic::new(error).at(value.span).help(usage()));
                }
            }
        }
        Ok(matched)
    }

    /// The arguments of a node in the order of its parameters, if none is missing.
    pub(super) fn ordered<'e>(&self, call: &NodeCall<'e>) -> Result<Vec<Option<&'e Expr>>> {
        let &NodeCall { ref subject, params, arguments, span, .. } = call;
        let usage = || format!("it is called as `{}({})`", self.text(call.name), Param::list(params));
        let names: Vec<_> = params.iter().map(Param::label).collect();
        let repeats = params.last().is_some_and(|param| param.repeats);
        let matched = self.match_arguments(subject, (&names, repeats), arguments, usage)?;
        let is_needed = |param: &Param| param.default.is_none() && !param.repeats;
        let missing: Vec<_> =
            params.iter().zip(&matched).filter(|(param, expr)| expr.is_none() && is_needed(param)).collect();
        if let Some((param, _)) = missing.first() {
            let error = match arguments.iter().any(|argument| argument.label.is_some()) {
                true => format!("the argument `{}` of {subject} is missing", param.label()),
                false => format!("too few arguments for {subject}: it was given {}", arguments.len()),
            };
            let error = Diagnostic::new(error).at(span).help(usage());
            return Err(if missing.len() == 1 { lacking_draw(error, call) } else { error });
        }
        if let Some(Some(first)) = matched.first()
            && matches!(first.kind, ExprKind::Text(_) | ExprKind::List(_))
            && params[0].is_random()
        {
            return Err(lacking_draw(not_random(subject, first.span), call));
        }
        Ok(matched)
    }

    pub(super) fn node_arguments(&mut self, call: &NodeCall<'_>) -> Result<Lowered> {
        let matched = self.ordered(call).map_err(|error| self.refuse_call(error, call.arguments))?;
        let spans = matched.iter().map(|expr| expr.map(|expr| expr.span)).collect();
        let (mut lowered, mut outcome) = (Lowered { spans, ..Lowered::default() }, Ok(()));
        let has_conditions = call.rules.contains(Rules::CONDITIONS_FIRST) && matched.len().is_multiple_of(2);
        for (place, expr) in matched.iter().enumerate() {
            let param = &call.params[place.min(call.params.len() - 1)];
            let is_condition = has_conditions && place < matched.len() / 2;
            let wanted = param.ty.or(is_condition.then_some(Type::Bool));
            if wanted.is_none() && call.rules.intersects(TYPED_TOGETHER) {
                let rest: Vec<_> = matched[place..].iter().copied().flatten().collect();
                lowered.wires.extend(self.joint_arguments(call, &rest)?);
                break;
            }
            match (expr, param.default) {
                (Some(expr), _) => {
                    let result = self.recover(|this| this.node_argument(call, place, (expr, wanted), &mut lowered));
                    outcome = outcome.and(result);
                }
                (None, Some(default)) if param.constant => lowered.constants.push(default()),
                (None, Some(default)) => lowered.wires.push(self.build().constant(default())),
                (None, None) => {}
            }
        }
        outcome?;
        if call.rules.contains(Rules::COMPARES) {
            let term = |(&wire, span): (&Wire, &Option<Span>)| Some(Term { wire, span: span.unwrap_or(call.span) });
            let mut terms: Vec<_> = lowered.wires.iter().zip(&lowered.spans).map(term).collect();
            self.beside_durations(&mut terms, &format!("the arguments of {}", call.subject))?;
            lowered.wires = terms.into_iter().flatten().map(|term| term.wire).collect();
        }
        Ok(lowered)
    }

    fn node_argument(
        &mut self,
        call: &NodeCall<'_>,
        place: usize,
        (expr, wanted): (&Expr, Option<Type>),
        lowered: &mut Lowered,
    ) -> Result<()> {
        let (param, span) = (&call.params[place.min(call.params.len() - 1)], expr.span);
        let what = ParamName { function: &call.subject, name: param.label() };
        let is_key = param.is_key() || call.rules.contains(Rules::RANDOM) && !param.constant;
        let overflow = match wanted {
            Some(Type::U64) if is_key => Overflow::Wraps,
            Some(Type::U64) if !param.constant => call.overflow,
            _ => Overflow::Fails,
        };
        let mut wire = match &expr.kind {
            ExprKind::Text(literal) if param.constant => self.as_written(literal),
            _ => self.argument(expr, overflow)?,
        };
        if param.takes_list() && self.is_nested(wire) {
            wire = self.list_as_text(what, wire, span)?;
        } else if call.rules.contains(Rules::SHOWS) {
            wire = self.as_shown(wire, true);
        }
        let is_member = place == 0 && call.rules & (Rules::SERIES | Rules::RISES) == Rules::SERIES;
        if param.is_random() && self.type_of(wire).is_scalar() && !self.has(wire, Marks::RANDOM) {
            return Err(self.not_random(call, expr, wire));
        } else if overflow == Overflow::Fails && !is_member && !call.rules.contains(Rules::WRAPS) {
            self.check_not_child_key(wire, span)?;
        }
        if wanted == Some(Type::F64) && self.has(wire, Marks::RANDOM) {
            return Err(with_sampler(random_as_float(what, span), call, place));
        }
        wire = self.wrapped(wire, overflow);
        match wanted {
            Some(ty) if param.constant => lowered.constants.push(self.constant_argument(what, wire, ty, span)?),
            Some(Type::Timestamp) if self.type_of(wire).is_timestamp() => lowered.wires.push(wire),
            Some(ty) => lowered.wires.push(self.wire_argument(what, wire, ty, span)?),
            None => lowered.wires.push(wire),
        }
        Ok(())
    }

    /// Lowers the arguments that are `TYPED_TOGETHER`.
    fn joint_arguments(&mut self, call: &NodeCall<'_>, rest: &[&Expr]) -> Result<Vec<Wire>> {
        let NodeCall { subject, rules, .. } = call;
        match *rest {
            [value, fallback] if rules.contains(Rules::FALLS_BACK) => self.with_fallback(call, value, fallback),
            [lo, hi] if rules.contains(Rules::TAKES_BOUNDS) => self.bound_arguments(call, [lo, hi]),
            _ if rules.contains(Rules::CHOOSES_BY_WEIGHT) => self.weighted_arms(call, rest),
            [] => Ok(Vec::new()),
            _ => {
                let mut arms = self.each(rest, |this, value| this.arm(value, call.overflow))?;
                if let [Some(Term { wire, span })] = arms[..]
                    && matches!(self.column_type(wire), ColumnType::List(_))
                {
                    arms = self.items_to_choose(subject, wire, span)?;
                }
                self.unified(&arms, &format!("the values of {subject}"), call.span)
            }
        }
    }

    /// The items of a list that is all that a node has to choose from.
    fn items_to_choose(&mut self, subject: &str, list: Wire, span: Span) -> Result<Vec<Option<Term>>> {
        let count = self.graph.list_len(list);
        let count = self.variation(count).is_none().then(|| self.starting_value(count, span)).transpose()?;
        let Some(count) = count.and_then(|count| count.as_ref().as_u64()).filter(|&count| count > 0) else {
            bail!(span => "{subject} needs a list of a fixed length above 0";
                help "for an item of any list, write `xs[below(draw(), len(xs))]`");
        };
        let item = |place| {
            let place = self.build().constant(place);
            self.known_item(list, place, span).map(|wire| Some(Term { wire, span }))
        };
        (0..count).map(item).collect()
    }

    fn not_random(&self, call: &NodeCall<'_>, expr: &Expr, wire: Wire) -> Diagnostic {
        let (error, text) = (not_random(&call.subject, expr.span), self.files.sources.text(expr.span));
        let has_room = call.params.len() > call.arguments.len() || call.params.last().is_some_and(|last| last.repeats);
        if has_room && self.variation(wire).is_none() {
            return lacking_draw(error, call);
        }
        let error = error.help("pass `draw()`, or `draw(id, \"label\")` to tie the value to a key");
        let name = self.location.statement().and_then(|statement| statement.names().first());
        let label = name.map_or("label", |&name| self.text(name).trim_start_matches(['_', '#']));
        match self.type_of(wire).is_integer() && text != "cycle" && self.variation(wire).is_some() {
            true => {
                error.patch([(expr.span.before(), "draw(".to_owned()), (expr.span.after(), format!(", \"{label}\")"))])
            }
            false => error.patch([(expr.span, "draw()")]),
        }
    }

    /// An argument of any call. It may be a child's key.
    pub(super) fn argument(&mut self, expr: &Expr, overflow: Overflow) -> Result<Wire> {
        match &expr.kind {
            // Only here is `-0.0` the negative zero.
            ExprKind::Unary(Unary::Negate, operand) if matches!(operand.kind, ExprKind::Float(0.0, _)) => {
                let ExprKind::Float(_, spelt) = &operand.kind else { unreachable!("it was matched") };
                Ok(self.written_fraction(-0.0, spelt.as_deref().copied()))
            }
            _ => self.operand(expr, overflow),
        }
    }

    /// An argument that is no part of a key, so its arithmetic fails on overflow.
    pub(super) fn plain_argument(&mut self, expr: &Expr) -> Result<Wire> {
        self.argument(expr, Overflow::Fails).and_then(|wire| self.check_not_child_key(wire, expr.span))
    }

    /// Refuses an integer that cannot have been meant as the f64 that `what` needs.
    pub(super) fn check_float(&mut self, what: impl Display, wire: Wire, span: Span) -> Result<()> {
        if self.has(wire, Marks::RANDOM) {
            return Err(random_as_float(what, span));
        }
        self.check_not_truncated(what, wire, span)
    }

    /// Converts the value of `what` to its declared type.
    pub(super) fn wire_argument(&mut self, what: impl Display, wire: Wire, ty: Type, span: Span) -> Result<Wire> {
        let from = self.type_of(wire);
        if from == ty {
            return Ok(wire);
        }
        if ty == Type::F64 {
            self.check_float(&what, wire, span)?;
        }
        if ty == Type::U64 && self.files.sources.text(span).parse::<i64>().is_ok_and(|n| n < 0) {
            return Err(self.negative(what, wire, span));
        }
        let converted =
            self.convert_for(&what, wire, ty, span).map_err(|error| self.with_conversion(error, wire, ty, span))?;
        // Differences and comparisons are so often used as counts that strict mode allows it.
        let is_count = ty == Type::U64 && matches!(from, Type::I64 | Type::Bool);
        if self.is_strict() && !is_count {
            let error =
                Diagnostic::new(format!("strict mode refuses the implicit conversion from {from} to {ty} for {what}"));
            return Err(self.with_cast(error.at(span).help(format!("write `as {ty}`")), ty, span));
        }
        self.log_event(|_| format!("converted {from} to {ty} for {what}"));
        Ok(converted)
    }

    pub(super) fn constant_argument(&mut self, what: impl Display, wire: Wire, ty: Type, span: Span) -> Result<Value> {
        let wire = if ty.is_number() { self.build().counted(wire) } else { wire };
        let value = self.constant(&what, wire, span)?;
        match (value.view().as_integer(), ty) {
            _ if value.view().is_none() => bail!(span => "{what} needs a constant, but this is None"),
            _ if self.type_of(wire) == ty => Ok(value),
            _ if ty.places().is_some() && self.type_of(wire).is_written_as(ty) => Ok(value),
            (Some(n), Type::F64) => self.check_float(what, wire, span).map(|()| (n as f64).into()),
            (Some(n), Type::U64) => u64::try_from(n).map(Value::from).map_err(|_| self.negative(what, wire, span)),
            _ => Err(self.with_conversion(self.mismatch(what, wire, ty).at(span), wire, ty, span)),
        }
    }

    fn negative(&mut self, what: impl Display, wire: Wire, span: Span) -> Diagnostic {
        let value = self.starting_value(wire, span).map_or(String::new(), |value| value.to_string());
        Diagnostic::new(format!("{what} needs type u64, but this is {value}")).at(span).help("a u64 cannot be negative")
    }
}

fn not_random(subject: &str, span: Span) -> Diagnostic {
    Diagnostic::new(format!("the first argument of {subject} must be random bits, but this is not")).at(span)
}

fn random_as_float(what: impl Display, span: Span) -> Diagnostic {
    Diagnostic::new(format!("{what} needs an f64, and random bits would be a huge one"))
        .at(span)
        .help("for a random float from 0 to 1, write `between(draw(), 0.0, 1.0)`")
}

/// Names the sampler that does what was asked of a quantile function, such as `normal` for `dist_normal`.
fn with_sampler(error: Diagnostic, call: &NodeCall<'_>, place: usize) -> Diagnostic {
    let name = call.built_in.split_once('_').filter(|_| call.rules.contains(Rules::QUANTILE));
    match name.and_then(|(_, name)| library::find(name)).filter(|sampler| place == 0 && sampler.params[0].is_random()) {
        Some(sampler) => {
            let others: Vec<_> =
                sampler.params[1..].iter().filter(|param| param.default.is_none()).map(Param::label).collect();
            error.help(format!("for a random value, write `{}(draw(), {})`", sampler.name, others.join(", ")))
        }
        None => error,
    }
}

/// Suggests `draw()` as the first argument, if the node takes one and the call seems to have none.
fn lacking_draw(error: Diagnostic, &NodeCall { params, arguments, span, .. }: &NodeCall<'_>) -> Diagnostic {
    let edit = match arguments.first() {
        _ if !params.first().is_some_and(Param::is_random) => return error,
        Some(Argument { value: Expr { kind: ExprKind::Call(_, own, _), .. }, .. }) if own.is_empty() => return error,
        Some(first) => (first.label.map_or(first.value.span, |label| label.span).before(), "draw(), "),
        None => (Span { start: span.end - 1, end: span.end - 1 }, "draw()"),
    };
    error.help("pass `draw()` first, which gives the randomness").patch([edit])
}

/// A parameter, as a message names it.
#[derive(Clone, Copy)]
pub(super) struct ParamName<'a> {
    pub function: &'a str,
    pub name: &'a str,
}

impl Display for ParamName<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the argument `{}` of {}", self.name, self.function)
    }
}
