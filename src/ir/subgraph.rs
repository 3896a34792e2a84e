//! Taking a part out of a graph, so that each of thousands of tables costs only what it reads.

use super::build::Builder;
use super::graph::{Graph, Scope, deeper};
use super::op::Op;
use super::wire::Wire;
use super::write_op::{Domain, WriteOp, visit_writes};
use foldhash::HashMap;
use std::sync::Arc;

impl Graph {
    /// A graph of just what some roots need, at a cost that does not grow with the rest. Changes the roots to its own.
    pub fn excerpt(&self, roots: &mut [&mut Wire]) -> Graph {
        let mut needed: Vec<_> = self.reach(roots.iter().map(|root| **root)).into_iter().collect();
        for place in 0..needed.len() {
            let Op::Render(writes) = &self[needed[place]].op else { continue };
            // A loop has its index and elements even if nothing reads them.
            visit_writes(writes, &mut |write_op| {
                if let WriteOp::Repeat(head, _) = write_op {
                    needed.push(head.index);
                    if let Domain::Space { elements, .. } = &head.domain {
                        needed.extend(elements);
                    }
                }
            });
        }
        needed.sort_unstable();
        needed.dedup();
        let copy = |wire: &mut Wire| *wire = Wire(needed.binary_search(wire).expect("it is needed") as u32);
        let (mut graph, mut scopes) = (Graph::default(), HashMap::from_iter([(Scope::CYCLE, Scope::CYCLE)]));
        for &wire in &needed {
            let mut node = self[wire].clone();
            (graph.scope, graph.site) = (self.copy_scope(node.scope, &mut graph, &mut scopes), node.site);
            node.operands.iter_mut().for_each(copy);
            match &mut node.op {
                Op::Input(index) => {
                    graph.inputs.push(self.inputs[*index].clone());
                    *index = graph.inputs.len() - 1;
                }
                Op::Render(writes) => renumber(Arc::make_mut(writes).as_mut_slice(), &copy),
                _ => {}
            }
            let copy = graph.push(node.op, &node.operands, node.ty);
            graph.nodes[copy.index()].is_document = node.is_document;
        }
        roots.iter_mut().for_each(|root| copy(root));
        (graph.scope, graph.site) = (Scope::CYCLE, None);
        graph
    }

    fn copy_scope(&self, scope: Scope, target: &mut Graph, copies: &mut HashMap<Scope, Scope>) -> Scope {
        if !copies.contains_key(&scope) {
            let parent = deeper(|| self.copy_scope(self.parent(scope), target, copies));
            copies.insert(scope, Scope(target.scopes.len() as u32));
            target.scopes.push((parent, self.depth(scope)));
        }
        copies[&scope]
    }
}

fn renumber(writes: &mut [WriteOp], copy: &impl Fn(&mut Wire)) {
    for write_op in writes {
        match write_op {
            WriteOp::Copy(_) | WriteOp::Fixup(_) => {}
            WriteOp::Hole(wire, _)
            | WriteOp::Demand(wire)
            | WriteOp::Cell { value: wire, .. }
            | WriteOp::Pick { index: wire, .. } => copy(wire),
            WriteOp::Word { bits: first, len } | WriteOp::Excerpt { start: first, len, .. } => {
                [first, len].into_iter().for_each(copy)
            }
            WriteOp::Row { body, .. } => renumber(body, copy),
            WriteOp::Branch { condition, then, otherwise } => {
                copy(condition);
                [then, otherwise].into_iter().for_each(|arm| renumber(arm, copy));
            }
            WriteOp::Repeat(head, body) => {
                copy(&mut head.index);
                match &mut head.domain {
                    Domain::Count(count) => copy(count),
                    Domain::Space { expressions, elements, .. } => {
                        expressions.iter_mut().chain(elements).for_each(copy)
                    }
                }
                renumber(body, copy);
            }
        }
    }
}
