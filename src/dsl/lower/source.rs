//! The sources of a comprehension, and the types of their elements.

use super::Lowerer;
use crate::comprehension::{
    Bounds, Combinator, Expression, Source, as_integer, ratio_pairs, type_of_word, value_of_word, words,
};
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::syntax::ast::{self, Argument, Expr, ExprKind, RangeExpr, SourceKind, Unary};
use crate::ir::{Effects, Scope, Wire, deeper};
use crate::value::{ColumnType, Type, Value};

/// The wires of a space's expressions and elements, by index.
#[derive(Default)]
pub(super) struct Wiring {
    pub expressions: Vec<Wire>,
    pub elements: Vec<Wire>,
    /// How many spaces are being lowered, one within the other.
    pub nesting: u32,
    /// The value of a lone source, which was lowered before the loop to see whether it is a list.
    pub lowered: Option<Wire>,
    /// The list whose places the present source counts.
    pub indexed: Option<Wire>,
    /// The single values that the present source is made of, as far as it is.
    pub listed: Vec<Wire>,
}

impl Wiring {
    pub fn expression(&mut self, wire: Wire) -> Expression {
        self.expressions.push(wire);
        Expression(self.expressions.len() - 1)
    }
}

/// The common type of some elements, or u64 if there are none. Integers widen to f64, and u64 to i64.
pub(super) fn common_type(mut types: impl Iterator<Item = Type> + Clone) -> Result<Type> {
    let widest = [Type::F64, Type::I64].into_iter().find(|&wide| types.clone().any(|ty| ty == wide));
    let widened = |ty: Type| widest.filter(|_| ty.is_integer()).unwrap_or(ty);
    let first = types.next().map_or(Type::U64, widened);
    match types.find(|&ty| widened(ty) != first) {
        Some(other) => bail!("it mixes the types {} and {}", first.described(), other.described()),
        None => Ok(first),
    }
}

impl Lowerer<'_> {
    /// A source and the type of its elements. Only one that `is_alone` in its clause may be continuous.
    pub(super) fn source(
        &mut self,
        written: &ast::SourceExpr,
        is_alone: bool,
        wiring: &mut Wiring,
    ) -> Result<(Source, Type)> {
        let typed = deeper(|| self.source_of_kind(written, wiring)).map_err(|error| error.at(written.span))?;
        if !is_alone && matches!(typed.0, Source::Continuous { .. }) {
            bail!(written.span => "a continuous source cannot be zipped or combined");
        }
        if wiring.indexed.is_some() && !matches!(written.kind, SourceKind::Value(_)) {
            bail!(written.span => "only a list that is written in brackets, without None, can be spliced or combined";
                help "walk its places, `0..len(xs)`, and read `xs[i]`");
        }
        Ok(typed)
    }

    fn source_of_kind(&mut self, written: &ast::SourceExpr, wiring: &mut Wiring) -> Result<(Source, Type)> {
        match &written.kind {
            SourceKind::Range(range) => self.range(range, wiring),
            SourceKind::Value(expr) => self.value_source(expr, wiring),
            SourceKind::Words(text) => {
                self.spend(text.len() / 8, written.span)?;
                let words = text.split(',').map(str::trim).filter(|word| !word.is_empty());
                let ty = common_type(words.clone().map(type_of_word))?;
                Ok((Source::Values(words.map(|word| value_of_word(word, ty)).collect::<Result<_>>()?), ty))
            }
            SourceKind::List(items) => {
                let item = |(item, spliced): &(ast::SourceExpr, bool)| match &item.kind {
                    _ if *spliced => self.source(item, false, wiring),
                    SourceKind::Value(expr) => self.expression(expr).map(|wire| self.single(wire, wiring)),
                    _ => {
                        bail!(item.span => "an item of a list is one value; write `...` after this to splice its elements in")
                    }
                };
                let sources = items.iter().map(item).collect::<Result<_>>()?;
                self.concatenated(sources, written.span, wiring)
            }
            SourceKind::Generator(generator, arguments) => {
                let types = generator.parameters();
                let arguments = self.source_arguments(generator.name(), arguments, types, wiring)?;
                Ok((Source::Generated(*generator, arguments), types[0]))
            }
            SourceKind::Combinator(combinator, sources) => self.combined(*combinator, sources, wiring),
            SourceKind::Measure(measure, arguments, interval) => {
                let types = vec![Type::F64; if arguments.is_empty() { 0 } else { measure.defaults().len() }];
                let measure = Some((*measure, self.source_arguments(measure.name(), arguments, &types, wiring)?));
                let interval = match interval.as_deref() {
                    Some(RangeExpr { step: Some(step), .. }) => bail!(step.span => "an interval has no step"),
                    Some(range) => {
                        let ends = [self.expression(&range.from)?, self.expression(&range.to)?];
                        Some(self.bounds(range, ends, Type::F64, wiring)?)
                    }
                    None => None,
                };
                Ok((Source::Continuous { measure, interval }, Type::F64))
            }
        }
    }

    fn single(&mut self, wire: Wire, wiring: &mut Wiring) -> (Source, Type) {
        wiring.listed.push(wire);
        (Source::One(wiring.expression(wire)), self.type_of(wire))
    }

    fn concatenated(
        &mut self,
        sources: Vec<(Source, Type)>,
        span: Span,
        wiring: &mut Wiring,
    ) -> Result<(Source, Type)> {
        let (sources, ty) = self.unify(sources, span, wiring)?;
        let literals = sources.iter().map(|source| self.literal_item(source, wiring)).collect::<Option<Vec<_>>>();
        Ok(match literals.filter(|values| !values.is_empty()) {
            Some(values) => (Source::Values(values), ty),
            None => (Source::Combined { combinator: Combinator::Concat, sources, count: None }, ty),
        })
    }

    /// The items of a list that is written in brackets, or else the places of any other, from which its items follow.
    fn list_source(&mut self, list: Wire, span: Span, wiring: &mut Wiring) -> Result<(Source, Type)> {
        let items = self.graph.listed(list).filter(|items| items.iter().all(|&item| !self.graph[item].nullable));
        if let Some(items) = items.filter(|items| !items.is_empty()) {
            let sources = items.into_iter().map(|item| self.single(item, wiring)).collect();
            return self.concatenated(sources, span, wiring);
        }
        let (count, b) = (self.graph.list_len(list), self.build());
        let [from, to] = [b.constant(0u64), b.or_zero(count)].map(|bound| wiring.expression(bound));
        wiring.indexed = Some(list);
        let bounds = Bounds { from, to, inclusive: false };
        Ok((Source::Range { bounds, step: None, descending: false, ty: Type::U64 }, Type::U64))
    }

    /// The value of an item that needs no evaluation. A list of those costs nothing to open.
    fn literal_item(&self, item: &Source, wiring: &Wiring) -> Option<Value> {
        let Source::One(expression) = item else { return None };
        self.graph[wiring.expressions[expression.0]].constant().filter(|value| !value.view().is_none()).cloned()
    }

    fn typed_expression(
        &mut self,
        what: &str,
        wire: Wire,
        ty: Type,
        span: Span,
        wiring: &mut Wiring,
    ) -> Result<Expression> {
        self.convert_for(what, wire, ty, span).map(|wire| wiring.expression(wire))
    }

    fn source_arguments(
        &mut self,
        name: &str,
        arguments: &[Argument],
        types: &[Type],
        wiring: &mut Wiring,
    ) -> Result<Vec<Expression>> {
        if arguments.len() != types.len() {
            bail!("`{name}` takes {} arguments, but was given {}", types.len(), arguments.len());
        }
        let what = format!("this argument of `{name}`");
        let argument = |(argument, &ty): (&Argument, &Type)| {
            let value = argument.unlabelled(name)?;
            let wire = self.plain_argument(value)?;
            let wire = self.as_declared(&what, wire, ty, value.span)?;
            self.typed_expression(&what, wire, ty, value.span, wiring)
        };
        arguments.iter().zip(types).map(argument).collect()
    }

    fn bounds(&mut self, range: &RangeExpr, [from, to]: [Wire; 2], ty: Type, wiring: &mut Wiring) -> Result<Bounds> {
        let from = self.typed_expression("a bound", from, ty, range.from.span, wiring)?;
        let to = self.typed_expression("a bound", to, ty, range.to.span, wiring)?;
        Ok(Bounds { from, to, inclusive: range.inclusive })
    }

    fn range(&mut self, range: &RangeExpr, wiring: &mut Wiring) -> Result<(Source, Type)> {
        let (from, to) = (self.expression(&range.from)?, self.expression(&range.to)?);
        let [from, to] = [from, to].map(|bound| self.build().counted(bound));
        let (written_step, descending) = match &range.step {
            Some(Expr { kind: ExprKind::Unary(Unary::Negate, size), .. }) => (Some(&**size), true),
            other => (other.as_ref(), false),
        };
        let step = written_step
            .map(|expr| self.expression(expr).map(|wire| (self.build().counted(wire), expr.span)))
            .transpose()?;
        let types: Vec<_> =
            [from, to].into_iter().chain(step.map(|(wire, _)| wire)).map(|wire| self.type_of(wire)).collect();
        if let Some(other) = types.iter().find(|ty| !ty.is_number()) {
            bail!("a range needs numbers, but has a {other}");
        }
        // `0..n - 1` counts in u64, as `0..n` does.
        if !descending && matches!(types[..], [Type::U64, Type::I64] | [Type::U64, Type::I64, Type::U64]) {
            let b = self.build();
            let end = if range.inclusive {
                b.add(b.signed_max(to, u64::MAX), 1)
            } else {
                b.retype(b.signed_max(to, 0), Type::U64)
            };
            let bounds = Bounds { from: wiring.expression(from), to: wiring.expression(end), inclusive: false };
            let step = step.map(|(wire, _)| wiring.expression(wire));
            return Ok((Source::Range { bounds, step, descending, ty: Type::U64 }, Type::U64));
        }
        let integers = if types[..2].contains(&Type::I64) { Type::I64 } else { Type::U64 };
        let ty = if types.contains(&Type::F64) { Type::F64 } else { integers };
        let bounds = self.bounds(range, [from, to], ty, wiring)?;
        let step = match step {
            None if ty == Type::F64 => return Ok((Source::Continuous { measure: None, interval: Some(bounds) }, ty)),
            Some((wire, span)) if ty == Type::F64 => Some(self.typed_expression("the step", wire, ty, span, wiring)?),
            step => step.map(|(wire, _)| wiring.expression(wire)),
        };
        Ok((Source::Range { bounds, step, descending, ty }, ty))
    }

    fn value_source(&mut self, expr: &Expr, wiring: &mut Wiring) -> Result<(Source, Type)> {
        let wire = wiring.lowered.take().map_or_else(|| self.expression(expr), Ok)?;
        match self.column_type(wire) {
            ColumnType::List(_) => return self.list_source(wire, expr.span, wiring),
            ColumnType::Map(_) => bail!("a map cannot be walked"; help "gather its rows with `list_of`, and walk that"),
            ColumnType::Record(_) => return Ok(self.single(wire, wiring)),
            _ => {}
        }
        let expression = wiring.expression(wire);
        Ok(match self.type_of(wire) {
            Type::Str if matches!(&expr.kind, ExprKind::Text(literal) if literal.single_quoted) => {
                (Source::One(expression), Type::Str)
            }
            Type::Str => {
                let ty = self.type_of_words(wire, |text| common_type(words(text).map(type_of_word)).ok());
                (Source::Words { text: expression, ty }, ty)
            }
            Type::Partitions => (Source::Members(expression), Type::Partition),
            Type::Json => (Source::Members(expression), Type::Json),
            Type::VecF32 | Type::VecF64 => (Source::Members(expression), Type::F64),
            Type::VecI32 | Type::VecI64 => (Source::Members(expression), Type::I64),
            ty => (Source::One(expression), ty),
        })
    }

    /// The type of a string's words, inferred from its text at the start of the run. A computed string has str words.
    fn type_of_words(&mut self, wire: Wire, judge: impl Fn(&str) -> Option<Type>) -> Type {
        let node = &self.graph[wire];
        let is_computed = node.effects.intersects(Effects::INPUT | Effects::VOLATILE | Effects::IMPURE)
            || node.scope != Scope::CYCLE
            || node.effects.contains(Effects::EXTERN) && !matches!(node.op, crate::ir::Op::Input(_));
        let text = if is_computed { None } else { self.evaluator.value(&self.graph, wire).ok() };
        text.and_then(|text| text.as_ref().as_str())
            .filter(|text| words(text).next().is_some())
            .and_then(judge)
            .unwrap_or(Type::Str)
    }

    fn combined(
        &mut self,
        combinator: Combinator,
        written: &[ast::SourceExpr],
        wiring: &mut Wiring,
    ) -> Result<(Source, Type)> {
        use Combinator::*;
        let name = combinator.name();
        let mut count = None;
        let (sources, ty) = match (combinator, written) {
            (ConcatSeq | Bucket | IntervalSeq, [ast::SourceExpr { kind: SourceKind::Value(expr), .. }]) => {
                let wire = self.expression(expr)?;
                if self.type_of(wire) != Type::Str {
                    return Err(self.mismatch(format_args!("the one argument of `{name}`"), wire, Type::Str));
                }
                let judge =
                    |text: &str| common_type(ratio_pairs(text).flatten().map(|(_, word)| type_of_word(word))).ok();
                let ty = self.type_of_words(wire, judge);
                return Ok((Source::Ratios { combinator, text: wiring.expression(wire), ty }, ty));
            }
            (ConcatSeq | Bucket | IntervalSeq, [items, counts]) => {
                match (self.source(items, false, wiring)?, self.source(counts, false, wiring)?) {
                    ((items, ty), (counts, Type::U64)) => (vec![items, counts], ty),
                    ((items, ty), (signed, Type::I64)) => {
                        (vec![items, self.with_integer_type(signed, Type::U64, counts.span, wiring)?], ty)
                    }
                    (_, (_, other)) => {
                        bail!(counts.span => "the counts of `{name}` need type u64, but these are of type {other}")
                    }
                }
            }
            (Take | Skip | Cycle, [items, ast::SourceExpr { kind: SourceKind::Value(expr), .. }]) => {
                let (items, ty) = self.source(items, false, wiring)?;
                let wire = self.expression(expr)?;
                let what = format!("the count of `{name}`");
                count = Some(self.typed_expression(&what, wire, Type::U64, expr.span, wiring)?);
                (vec![items], ty)
            }
            (Reverse, [_]) | (Subtract, [_, _]) | (Intersect, [_, ..]) | (Concat | Unique | Interleave, _) => {
                let sources = written.iter().map(|source| self.source(source, false, wiring)).collect::<Result<_>>()?;
                self.unify(sources, written.first().map_or(Span::default(), |first| first.span), wiring)?
            }
            (Take | Skip | Cycle, _) => bail!("`{name}` takes a source and a count"),
            (ConcatSeq | Bucket | IntervalSeq, _) => {
                bail!("`{name}` takes items and their counts, or one string of `count:word` pairs")
            }
            (Reverse | Subtract | Intersect, _) => bail!("`{name}` cannot take {} sources", written.len()),
        };
        Ok((Source::Combined { combinator, sources, count }, ty))
    }

    /// Converts sources to their common type. An empty list fits any.
    fn unify(&mut self, sources: Vec<(Source, Type)>, span: Span, wiring: &mut Wiring) -> Result<(Vec<Source>, Type)> {
        let is_empty = |source: &Source| matches!(source, Source::Combined { sources, .. } if sources.is_empty());
        let ty = common_type(sources.iter().filter(|(source, _)| !is_empty(source)).map(|&(_, ty)| ty))?;
        let widen = |(source, own): (Source, Type)| match ty {
            _ if own == ty || is_empty(&source) => Ok(source),
            Type::F64 => Ok(Source::Floats(Box::new(source))),
            _ => self.with_integer_type(source, ty, span, wiring),
        };
        Ok((sources.into_iter().map(widen).collect::<Result<_>>()?, ty))
    }

    /// Converts a source between u64 and i64. An element that does not fit fails.
    fn with_integer_type(&mut self, mut source: Source, to: Type, span: Span, wiring: &mut Wiring) -> Result<Source> {
        let mut convert = |this: &mut Self, Expression(place): Expression| -> Result<()> {
            wiring.expressions[place] = this.convert_for("an element", wiring.expressions[place], to, span)?;
            Ok(())
        };
        match &mut source {
            Source::One(expression) => convert(self, *expression)?,
            Source::Range { bounds, ty, .. } => {
                [bounds.from, bounds.to].into_iter().try_for_each(|bound| convert(self, bound))?;
                *ty = to;
            }
            Source::Words { ty, .. } | Source::Ratios { ty, .. } => *ty = to,
            Source::Values(values) => {
                values.iter_mut().try_for_each(|value| as_integer(value, to).map(|n| *value = n))?
            }
            Source::Combined { combinator, sources, .. } => {
                let has_counts =
                    matches!(combinator, Combinator::ConcatSeq | Combinator::Bucket | Combinator::IntervalSeq);
                for part in sources.iter_mut().take(if has_counts { 1 } else { usize::MAX }) {
                    let own = std::mem::replace(part, Source::Values(Vec::new()));
                    *part = deeper(|| self.with_integer_type(own, to, span, wiring))?;
                }
            }
            _ => {
                let error = Diagnostic::new("it mixes the types u64 and i64").at(span);
                return Err(error.help("convert the single items with `as u64`, or make one of them a float"));
            }
        }
        Ok(source)
    }
}
