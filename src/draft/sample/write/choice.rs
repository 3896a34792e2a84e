//! Weighted choices, and calls that are too long for a line.

use super::axis::{figure, significant};

/// The characters of arguments that fit beside a name, and on a line of their own.
const BESIDE: usize = 76;
const BELOW: usize = 100;

#[derive(Default)]
pub(super) struct Choice(Vec<(String, f64)>);

impl Choice {
    pub fn add(&mut self, value: impl Into<String>, weight: f64) {
        if weight > 0.0 {
            self.0.push((value.into(), weight));
        }
    }

    /// Weights are in percent. It needs at least one arm.
    pub fn expression(self) -> String {
        if let [(only, _)] = &self.0[..] {
            return only.clone();
        }
        let total: f64 = self.0.iter().map(|(_, weight)| weight).sum();
        let is_near_mean = |weight: f64| (weight * self.0.len() as f64 / total - 1.0).abs() < 0.06;
        let is_even = self.0.iter().all(|&(_, weight)| is_near_mean(weight));
        let arms = self.0.iter().map(|(value, weight)| match 100.0 * weight / total {
            _ if is_even => value.clone(),
            percent => format!("{value}, {}", figure(percent, if percent > 90.0 { 3 } else { 2 })),
        });
        enclose(if is_even { "choose(draw(), " } else { "choose_weighted(draw(), " }, arms.collect(), ")")
    }
}

/// The parts with commas between them. Where they do not fit on one line, each sampler gets its own.
pub(super) fn enclose(open: &str, parts: Vec<String>, close: &str) -> String {
    let joined = parts.join(", ");
    if joined.chars().count() <= BESIDE {
        return format!("{open}{joined}{close}");
    }
    let (mut text, mut used) = (open.trim_end().to_owned(), BELOW);
    for part in parts {
        let len = if part.contains("(draw") { BELOW } else { part.chars().count() + 2 };
        if used + len > BELOW {
            text += "\n       ";
            used = 0;
        }
        text += &format!(" {},", part.replace('\n', "\n    "));
        used += len;
    }
    format!("{text}\n    {close}")
}

/// The value, or None in this share of the rows.
pub(super) fn nullable(value: String, none: u64, all: u64) -> String {
    let share = none as f64 / all as f64;
    let share = if share > 0.9 { figure(1.0 - significant(1.0 - share, 2), 9) } else { figure(share, 2) };
    if none == 0 { value } else { format!("nullable(draw(), {share}, {value})") }
}
