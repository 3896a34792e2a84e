//! In a stream, a hole that shows one of two texts becomes a branch, so that later passes can write each in place.

use super::goal::Goal;
use super::rewriter::{Pass, Rewriter, Rewritten};
use crate::encode::Encoder;
use crate::ir::{Graph, Node, Op, Wire, WriteOp};
use crate::value::Type;

/// The most choices within each other that become branches.
const MOST_DEPTH: u32 = 8;
/// The largest choice that is split though others read it too, and so is evaluated twice.
const SHARED_COST: u16 = 100;

pub(super) fn run(graph: &Graph, roots: &[Wire], goal: Goal<'_>) -> Option<Rewritten> {
    let has_work = goal.is_stream() && graph.wires().any(|wire| is_choice(&graph[wire]));
    has_work.then(|| Rewriter::new(graph, goal, Split { uses: graph.uses(roots) }).finish(roots))
}

fn is_choice(node: &Node) -> bool {
    node.ty == Type::Str && matches!(node.op, Op::If | Op::After)
}

struct Split {
    uses: Vec<u32>,
}

impl Pass for Split {
    fn hole(rewriter: &mut Rewriter<'_, Self>, source: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) {
        rewriter.split(source, encoder, 0, false, out);
    }
}

impl Rewriter<'_, Split> {
    fn split(&mut self, source: Wire, encoder: &Encoder, depth: u32, is_shared: bool, out: &mut Vec<WriteOp>) {
        let node = &self.source[source];
        let is_shared = is_shared || self.pass.uses[source.index()] > 1;
        if !is_choice(node) || depth == MOST_DEPTH || is_shared && node.cost > SHARED_COST {
            let copy = self.copy(source);
            return self.push_hole(copy, encoder, out);
        }
        let first = self.copy(node.operands[0]);
        if let Op::After = node.op {
            out.push(WriteOp::Demand(first));
            return self.split(node.operands[1], encoder, depth + 1, is_shared, out);
        }
        let [then, otherwise] = [1, 2].map(|arm| {
            let mut writes = Vec::new();
            self.split(node.operands[arm], encoder, depth + 1, is_shared, &mut writes);
            writes
        });
        out.push(WriteOp::Branch { condition: first, then, otherwise });
    }
}
