//! In the stream of a child table, a costly value that is the same for all children of a parent is computed once for them.

use super::goal::{Goal, Usage};
use super::rewriter::{Pass, Rewriter, Rewritten};
use crate::ir::{Effects, Flags, Graph, Node, Op, Scope, Wire};

pub(super) fn run(graph: &Graph, roots: &[Wire], goal: Goal<'_>) -> Option<Rewritten> {
    let Usage::Stream([parents @ .., _]) = goal.usage else { return None };
    let has_work = !parents.is_empty() && graph.wires().any(|wire| repays(&graph[wire], parents.len()));
    has_work.then(|| Rewriter::new(graph, goal, Parents::default()).finish(roots))
}

/// Whether a node is costly, and reads only the keys before the `last`.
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
        let last = rewriter.inputs.len() - 1;
        if !repays(node, last) {
            return copy;
        }
        if !rewriter.pass.memos.contains_key(&copy) {
            let keys = (0..last).filter(|key| node.inputs >> key & 1 != 0).map(|key| rewriter.inputs[key]).collect();
            let memo = rewriter.build().memo(keys, copy);
            rewriter.pass.memos.insert(copy, memo);
        }
        rewriter.pass.memos[&copy]
    }
}
