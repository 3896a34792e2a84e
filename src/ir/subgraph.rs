//! Copies of a graph that change nothing but its extent and its inputs.

use super::build::Builder;
use super::graph::{Graph, Input, Scope, deeper};
use super::op::Op;
use super::wire::Wire;
use super::write_op::WriteOp;
use foldhash::HashMap;
use std::sync::Arc;

impl Graph {
    /// A graph of just what some roots need, and changes the roots to its own. Its cost does not grow with the rest of
    /// the graph, so each of thousands of tables pays only for what it reads.
    pub fn subgraph(&self, roots: &mut [&mut Wire]) -> Graph {
        let mut needed: Vec<_> = self.reach(roots.iter().map(|root| **root)).into_iter().collect();
        for place in 0..needed.len() {
            // A loop has its elements even if nothing reads them.
            self[needed[place]].visit_loops(|head| needed.extend(head.elements()));
        }
        needed.sort_unstable();
        needed.dedup();
        let copy = |wire: Wire| Wire(needed.binary_search(&wire).expect("it is needed") as u32);
        let mut graph = Graph::default();
        let mut scopes = HashMap::from_iter([(Scope::CYCLE, Scope::CYCLE)]);
        for &wire in &needed {
            let mut node = self[wire].clone();
            graph.scope = self.copy_scope(node.scope, &mut graph, &mut scopes);
            graph.site = node.site;
            node.operands.iter_mut().for_each(|operand| *operand = copy(*operand));
            match &mut node.op {
                Op::Input(index) => {
                    graph.inputs.push(self.inputs[*index].clone());
                    *index = graph.inputs.len() - 1;
                }
                Op::Loop(head) => Arc::make_mut(head).map_wires(copy),
                Op::Render(writes) => renumber(Arc::make_mut(writes).as_mut_slice(), copy),
                _ => {}
            }
            let copy = graph.push(node.op, &node.operands, node.ty);
            graph.nodes[copy.index()].is_document = node.is_document;
        }
        roots.iter_mut().for_each(|root| **root = copy(**root));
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

    /// Opens loops, so that something outside the graph can drive them: a copy, with the same wires, in which the `given`
    /// wires are these inputs. They include all elements of each loop that one of them varies with. Other inputs follow.
    pub fn opened(&self, given: impl IntoIterator<Item = (Wire, Input)>) -> Graph {
        let mut graph = Graph::default();
        let mut numbers = vec![None; self.len()];
        let mut scopes: Vec<_> = (0..self.scopes.len() as u32).map(Scope).collect();
        for (wire, input) in given {
            numbers[wire.index()] = Some(graph.inputs.len());
            scopes[self[wire].scope.index()] = Scope::CYCLE;
            graph.inputs.push(input);
        }
        for &(parent, _) in &self.scopes[1..] {
            let parent = scopes[parent.index()];
            graph.scopes.push((parent, graph.depth(parent) + 1));
        }
        // Pushing each node anew works out what it now depends on.
        for (node, number) in self.nodes.iter().zip(numbers) {
            (graph.scope, graph.site) = (scopes[node.scope.index()], node.site.clone());
            let copy = match (number, &node.op) {
                (Some(number), _) => graph.push(Op::Input(number), &[], node.ty),
                (None, &Op::Input(index)) => graph.add_input(self.inputs[index].clone()),
                (None, op) => graph.push(op.clone(), &node.operands, node.ty),
            };
            graph.nodes[copy.index()].is_document = node.is_document;
        }
        (graph.scope, graph.site) = (Scope::CYCLE, None);
        graph
    }

    /// Opens loops for a run: each of these wires becomes the key of its position. `unread` are their other elements.
    pub fn opened_to_keys(&self, keys: &[Wire], unread: &[Wire]) -> Graph {
        let numbered = keys.iter().copied().zip(0..).chain(unread.iter().map(|&wire| (wire, usize::MAX)));
        self.opened(numbered.map(|(wire, key)| (wire, Input::typed_key(key, self[wire].ty))))
    }
}

fn renumber(writes: &mut [WriteOp], copy: impl Fn(Wire) -> Wire + Copy) {
    for write_op in writes {
        write_op.map_operands(copy);
        match write_op {
            WriteOp::Branch { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|arm| renumber(arm, copy))
            }
            WriteOp::Row { body, .. } => renumber(body, copy),
            WriteOp::Repeat(head, body) => {
                head.map_wires(copy);
                renumber(body, copy);
            }
            _ => {}
        }
    }
}
