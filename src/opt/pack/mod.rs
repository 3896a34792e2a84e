//! For native code, holes become write ops that only store: the digits of numbers and dates are computed by primitives,
//! eight to a word, and a stretch of a constant text is copied without being scanned.

mod exact;
mod excerpt;
mod numbers;
mod state;

use super::goal::{Goal, OptLevel};
use super::rewriter::{Rewriter, Rewritten};
use crate::ir::{Graph, Op, Wire};
use state::Pack;

pub(super) fn run_on_stream(graph: &Graph, roots: &[Wire], goal: Goal<'_>) -> Option<Rewritten> {
    goal.is_stream().then(|| run(graph, roots, goal))?
}

pub(super) fn run_on_pulls(graph: &Graph, roots: &[Wire], goal: Goal<'_>) -> Option<Rewritten> {
    (!goal.is_stream()).then(|| run(graph, roots, goal))?
}

fn run(graph: &Graph, roots: &[Wire], goal: Goal<'_>) -> Option<Rewritten> {
    let has_work =
        goal.level == OptLevel::Native && graph.shows(|node| node.ty.is_scalar() || matches!(node.op, Op::Call(_)));
    has_work.then(|| Rewriter::new(graph, goal, Pack::default()).finish(roots))
}
