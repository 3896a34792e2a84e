//! The recipes of a partition spec, which give weights.

use super::count::{checked_count, parse_count};
use crate::diagnostics::{Diagnostic, Result, bail, quoted};
use std::iter::successors;

const FORMS: [&str; 11] = [
    "linear:N",
    "ratios:a,b,…",
    "front_heavy:N",
    "back_heavy:N",
    "ln:N",
    "fib:N",
    "bin:N",
    "geom:N,R",
    "zipf:S,N",
    "pareto:A,N",
    "mul:[S,]R",
];

pub(super) fn percentages(name: &str, arguments: &str) -> Result<Vec<f64>> {
    checked_count(arguments.split(',').count() as u64)?;
    let weights = weights(name, &arguments.split(',').collect::<Vec<_>>())?;
    let sum: f64 = weights.iter().sum();
    if !(sum.is_finite() && sum > 0.0) || weights.iter().any(|&weight| weight < 0.0) {
        bail!("the weights of `{name}` must be finite and not negative, with a finite sum above 0");
    }
    Ok(weights.into_iter().map(|weight| weight / sum * 100.0).collect())
}

fn weights(name: &str, arguments: &[&str]) -> Result<Vec<f64>> {
    match (name, arguments) {
        ("linear", [n]) => each(n, |_, _| 1.0),
        ("ratios", _) => arguments.iter().map(|text| number(text)).collect(),
        ("front_heavy", [n]) => each(n, |i, n| n + 1.0 - i),
        ("back_heavy", [n]) => each(n, |i, _| i),
        ("ln", [n]) => each(n, |i, _| libm::log(1.0 + i)),
        ("fib", [n]) => {
            let mut pair = (1u64, 1u64);
            each(n, |_, _| {
                pair = (pair.1, pair.0.saturating_add(pair.1));
                pair.0 as f64
            })
        }
        ("bin", [n]) => from_previous(n, |previous, i, n| previous * (n + 1.0 - i) / (i - 1.0)),
        ("geom", [n, ratio]) => positive(ratio).and_then(|ratio| from_previous(n, |previous, _, _| previous * ratio)),
        ("zipf", [exponent, n]) => positive(exponent).and_then(|exponent| each(n, |i, _| 1.0 / libm::pow(i, exponent))),
        ("pareto", [exponent, n]) => {
            positive(exponent).and_then(|exponent| each(n, |i, _| libm::pow(1.0 / i, exponent)))
        }
        ("mul", [ratio]) => Ok(multiplied(1.0, positive(ratio)?)),
        ("mul", [start, ratio]) => Ok(multiplied(positive(start)?, positive(ratio)?)),
        _ => match FORMS.iter().find(|form| form.split(':').next() == Some(name)) {
            Some(form) => bail!("the recipe `{name}` is written `{form}`"),
            None => bail!("unknown recipe {}", quoted(name); help "the recipes are {}", FORMS.join("  ")),
        },
    }
}

/// `weight(i, N)` for `i = 1 … N`.
fn each(count: &str, mut weight: impl FnMut(f64, f64) -> f64) -> Result<Vec<f64>> {
    let count = checked_count(parse_count(count)?)?;
    Ok((1..=count).map(|i| weight(i as f64, count as f64)).collect())
}

/// 1, and then `weight(previous, i, N)`.
fn from_previous(count: &str, weight: impl Fn(f64, f64, f64) -> f64) -> Result<Vec<f64>> {
    let mut previous = 1.0;
    each(count, |i, n| {
        if i > 1.0 {
            previous = weight(previous, i, n);
        }
        previous
    })
}

fn multiplied(start: f64, ratio: f64) -> Vec<f64> {
    let is_large = |weight: f64| weight >= start * 1000.0;
    let next = |&weight: &f64| (!is_large(weight) && weight >= start * 0.001).then_some(weight * ratio);
    let mut weights: Vec<_> = successors(Some(start), next).take(65).collect();
    if weights.get(64).is_some_and(|&last| !is_large(last)) {
        weights.pop();
    }
    weights
}

fn number(text: &str) -> Result<f64> {
    text.parse().map_err(|_| Diagnostic::new(format!("{} is no number", quoted(text))))
}

fn positive(text: &str) -> Result<f64> {
    let number = number(text)?;
    if number > 0.0 { Ok(number) } else { bail!("{} must be above 0", quoted(text)) }
}
