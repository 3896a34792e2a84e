//! Evaluating the sources of a clause.

use super::combinators::combine;
use super::context::{HostEnv, Quota, deeper};
use super::generators::generate;
use super::sequence::{Items, Sequence, widened};
use super::shape::{Binding, Bounds, Clause, Element, Expression, Source, Zip};
use super::words::{ratio_pairs, value_of_word, words};
use crate::diagnostics::{Diagnostic, Result, bail};
use crate::value::{Type, View};
use smallvec::SmallVec;

/// How near its bound a float must come to count as having reached it.
const TOLERANCE: f64 = 1e-12;

/// A clause whose sources were evaluated.
pub(super) struct Zipped<'a> {
    pub len: u128,
    columns: SmallVec<[(Element, Sequence<'a>); 1]>,
}

impl<'a> Zipped<'a> {
    pub fn open(clause: &'a Clause, env: &mut HostEnv<'_>, quota: &mut Quota) -> Result<Zipped<'a>> {
        let mut zipped = Zipped { len: 0, columns: SmallVec::new() };
        for binding in &clause.bindings {
            let sequence = open(&binding.source, env, quota).map_err(|error| binding.blame(error))?;
            let (len, own) = (zipped.len, sequence.len);
            zipped.len = match clause.zip {
                _ if zipped.columns.is_empty() => own,
                Zip::Exact if own != len => {
                    let first = &clause.bindings[0].name;
                    let error =
                        Diagnostic::new(format!("it has {own} elements, but is zipped with the {len} of `{first}`"));
                    return Err(binding.blame(error.help("`zip_truncate` and `zip_cycle` take different lengths")));
                }
                Zip::Cycle if len.min(own) > 0 => len.max(own),
                _ => len.min(own),
            };
            zipped.columns.push((binding.element, sequence));
        }
        Ok(zipped)
    }

    #[inline]
    pub fn bind(&self, index: u64, env: &mut HostEnv<'_>) {
        let index = u128::from(index);
        for (element, sequence) in &self.columns {
            env.bind(*element, sequence.get(if index < sequence.len { index } else { index % sequence.len }));
        }
    }
}

impl Binding {
    #[cold]
    pub(super) fn blame(&self, error: Diagnostic) -> Diagnostic {
        error.within(format_args!("the source of `{}`", self.name)).at(self.span)
    }
}

fn open<'a>(source: &'a Source, env: &mut HostEnv<'_>, quota: &mut Quota) -> Result<Sequence<'a>> {
    Ok(match source {
        Source::Range { bounds, step: Some(step), descending, ty: Type::F64 } => {
            float_range(bounds, *step, *descending, env, quota)?
        }
        Source::Range { bounds, step, descending, ty } => integer_range(bounds, *step, *descending, *ty, env)?,
        Source::Values(values) => Sequence::listed(values),
        Source::One(expression) => Sequence::one(env.host.evaluate(*expression)?),
        Source::Members(expression) => Sequence::members(env.host.evaluate(*expression)?),
        Source::Words { text, ty } => {
            let text = env.host.evaluate(*text)?;
            let mut values = Vec::new();
            for word in words(text.as_ref().as_str().unwrap_or("")) {
                quota.push(&mut values, value_of_word(word, *ty)?)?;
            }
            Sequence::listed(values)
        }
        Source::Floats(integers) => {
            let integers = open(integers, env, quota)?;
            Sequence::computed(integers.len, move |index| widened(integers.get(index)))
        }
        Source::Generated(generator, arguments) => {
            let mut bits = [0; 3];
            for (bits, &argument) in bits.iter_mut().zip(arguments) {
                *bits = env.required("an argument", argument)?.view().bits();
            }
            generate(*generator, bits, quota).map_err(in_call(generator.name()))?
        }
        Source::Combined { combinator, sources, count } => {
            let parts = deeper(|| sources.iter().map(|source| open(source, env, quota)).collect::<Result<_>>())?;
            let count = count.map_or(Ok(0), |count| env.required("the count", count).map(|n| n.view().bits()))?;
            combine(*combinator, parts, count, quota).map_err(in_call(combinator.name()))?
        }
        Source::Ratios { combinator, text, ty } => {
            let text = env.required("the string of ratios", *text)?;
            let (mut items, mut counts) = (Vec::new(), Vec::new());
            for pair in ratio_pairs(text.as_ref().as_str().unwrap_or("")) {
                let (count, word) = pair?;
                quota.push(&mut items, value_of_word(word, *ty)?)?;
                quota.push(&mut counts, count.into())?;
            }
            combine(*combinator, vec![Sequence::listed(items), Sequence::listed(counts)], 0, quota)
                .map_err(in_call(combinator.name()))?
        }
        Source::Continuous { .. } => unreachable!("a continuous source is only ever an axis of a grid"),
    })
}

fn in_call(name: &str) -> impl Fn(Diagnostic) -> Diagnostic {
    move |error| error.within(format_args!("`{name}`"))
}

fn integer_range<'a>(
    bounds: &Bounds,
    step: Option<Expression>,
    descending: bool,
    ty: Type,
    env: &mut HostEnv<'_>,
) -> Result<Sequence<'a>> {
    let mut integer = |what, expression| {
        env.required(what, expression).map(|value| match value.view() {
            View::I64(n) => i128::from(n),
            other => i128::from(other.bits()),
        })
    };
    let (from, to) = (integer("a bound", bounds.from)?, integer("a bound", bounds.to)?);
    let size = step.map_or(Ok(1), |step| integer("the step", step))?;
    if size == 0 {
        bail!("the step is 0");
    }
    let step = if descending { -size } else { size };
    // How far the last element may be from the first.
    let reach = (to - from) * step.signum() - i128::from(!bounds.inclusive);
    let len = u64::try_from(reach).map_or(0, |reach| u128::from(reach / step.unsigned_abs() as u64) + 1);
    Ok(Sequence { len, items: Items::Integers { first: from as u64, step: step as u64, ty } })
}

/// Each element is the last plus the step, so they cannot be found by position and are held.
fn float_range<'a>(
    bounds: &Bounds,
    step: Expression,
    descending: bool,
    env: &mut HostEnv<'_>,
    quota: &mut Quota,
) -> Result<Sequence<'a>> {
    let (from, to) = (env.float("a bound", bounds.from)?, env.float("a bound", bounds.to)?);
    let step = env.float("the step", step)? * if descending { -1.0 } else { 1.0 };
    if step == 0.0 || step.is_nan() {
        bail!("the step is {}", step.abs());
    }
    let is_within = |x: f64| match (step > 0.0, bounds.inclusive) {
        (true, false) => x < to - TOLERANCE,
        (true, true) => x <= to + TOLERANCE,
        (false, false) => x > to + TOLERANCE,
        (false, true) => x >= to - TOLERANCE,
    };
    let (mut values, mut x) = (Vec::new(), from);
    while is_within(x) {
        if x + step == x {
            bail!("the step {step:?} is too small to advance from {x:?}");
        }
        quota.take(1u64, size_of::<f64>()).map_err(|error| error.within(format_args!("with the step {step:?}")))?;
        values.push(x);
        x += step;
    }
    Ok(Sequence::members(values.into()))
}
