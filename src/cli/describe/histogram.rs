//! Bins of equal width, whose edges are round numbers where the type has such.

use super::sketch::from_rank;
use crate::value::{Type, Value, View};

/// About the most bins.
const BINS: i128 = 10;

/// Where each bin starts, and how many of the sorted ranks it holds. The first starts at the least.
pub(super) fn histogram(ty: Type, (least, most): (u64, u64), kept: &[(u64, u64)]) -> Vec<(Value, usize)> {
    let (least, most) = (from_rank(ty, least), from_rank(ty, most));
    let edges: Vec<View<'_>> = match (least, most) {
        (View::F64(least), View::F64(most)) => float_edges(least, most).into_iter().map(View::F64).collect(),
        _ => whole_edges(ty, whole(least), whole(most)).map(|edge| View::scalar(ty, edge as u64)).collect(),
    };
    let is_below = |value: View<'_>, edge: View<'_>| match (value, edge) {
        (View::F64(value), View::F64(edge)) => value < edge,
        _ => whole(value) < whole(edge),
    };
    let ends = edges.iter().map(|&edge| kept.partition_point(|&(rank, _)| is_below(from_rank(ty, rank), edge)));
    let mut start = 0;
    let counts = ends.chain([kept.len()]).map(|end| end - std::mem::replace(&mut start, end));
    [least].iter().chain(&edges).map(|edge| edge.to_value()).zip(counts).collect()
}

fn whole(value: View<'_>) -> i128 {
    if let View::U64(n) = value { n.into() } else { (value.bits() as i64).into() }
}

/// Rounds up to one of 1, 2, 5, 10, 20…
fn round_up(least: i128) -> i128 {
    let mut steps = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10i128.pow(power)));
    steps.find(|&step| step >= least).expect("there is no end to them")
}

/// The edges above `least`.
fn whole_edges(ty: Type, least: i128, most: i128) -> impl Iterator<Item = i128> {
    let even = (most - least + BINS - 1) / BINS;
    // No count of days or milliseconds since 1970 is round.
    let (start, width) =
        if ty.is_time() { (least, even) } else { (least - least.rem_euclid(round_up(even)), round_up(even)) };
    // A maximum that lies on an edge joins the bin below.
    (1..).map(move |number| start + number * width).take_while(move |&edge| edge < most)
}

fn float_edges(least: f64, most: f64) -> Vec<f64> {
    // Edges are parsed from decimal text, so that they print with no extra digits.
    let number = |digits: f64, power: i32| format!("{digits}e{power}").parse().unwrap_or(f64::NAN);
    let width = (most / BINS as f64 - least / BINS as f64).max(f64::from_bits(1));
    let power = libm::floor(libm::log10(width)) as i32;
    let step = [1.0, 2.0, 5.0].into_iter().find(|&step| number(step, power) >= width).unwrap_or(10.0);
    let first = libm::floor(least / number(step, power));
    let edges = (1..=BINS + 1).map(|bin| number((first + bin as f64) * step, power));
    let mut edges: Vec<f64> = edges.filter(|&edge| least < edge && edge < most).collect();
    edges.dedup();
    edges
}
