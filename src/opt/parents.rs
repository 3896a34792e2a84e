//! In the stream of a child table, a costly value that is the same for all children of a parent is computed once for them.

use super::goal::{Goal, Usage};
use super::rewriter::{Pass, Rewriter, Rewritten};
use crate::ir::{Effects, Flags, Graph, Node, Op, Scope, Wire};

pub(super) fn run(graph: &Graph, roots: &[Wire], goal: Goal<'_>) -> Option<Rewritten> {
    let Usage::Stream(keys) = goal.usage else { return None };
    // A node tells only 64 inputs apart.
    let last = Some(keys.len() - 1 - graph.own_values).filter(|&last| last > 0 && keys.len() <= 64)?;
    let has_work = graph.wires().any(|wire| repays(&graph[wire], last));
    has_work.then(|| Rewriter::new(graph, goal, Parents::default()).finish(roots))
}

/// Whether a node is costly, and reads only the keys before the `last` index.
fn repays(node: &Node, last: usize) -> bool {
    // Other results may borrow from what moves before the next child.
    let is_costly = match &node.op {
        Op::Loop(_) => node.ty.is_scalar(),
        Op::Call(func) if func.flags.contains(Flags::BORROWS) => false,
        Op::Call(func) => node.is_costly() || node.ty.is_scalar() && !func.flags.contains(Flags::FAILS),
        _ => false,
    };
    is_costly && node.inputs >> last == 0 && node.scope == Scope::CYCLE && !node.effects.intersects(Effects::IMPURE)
}

#[derive(Default)]
struct Parents {
    /// By nodes of the target.
    memos: foldhash::HashMap<Wire, Wire>,
}

impl Pass for Parents {
    fn node(rewriter: &mut Rewriter<'_, Self>, _: Wire, copy: Wire) -> Wire {
        let node = &rewriter.target.graph[copy];
        let last = rewriter.inputs.len() - 1 - rewriter.source.own_values;
        if !repays(node, last) {
            return copy;
        }
        if !rewriter.pass.memos.contains_key(&copy) {
            let is_scalar = |key: usize| rewriter.target.graph[rewriter.inputs[key]].ty.is_scalar();
            let is_read = |key: usize| node.inputs >> key & 1 != 0;
            // A key that is no scalar follows from those that are.
            let needs_all = (0..last).any(|key| is_read(key) && !is_scalar(key));
            let keys = (0..last).filter(|&key| is_scalar(key) && (needs_all || is_read(key)));
            let keys = keys.map(|key| rewriter.inputs[key]).collect();
            let memo = rewriter.build().memo(keys, copy);
            rewriter.pass.memos.insert(copy, memo);
        }
        rewriter.pass.memos[&copy]
    }
}
