//! Opening loops, so that something outside the graph can drive them.

use super::build::Builder;
use super::graph::{Graph, Input, Scope};
use super::op::Op;
use super::wire::Wire;

impl Graph {
    /// A copy, with the same wires, whose inputs are the `given` wires under these names and in this order.
    ///
    /// They include every input, and all elements of each loop that one of them varies with. Those loops are gone.
    pub fn opened(&self, given: impl IntoIterator<Item = (Wire, String)>) -> Graph {
        let (mut graph, mut numbers) = (Graph::default(), vec![None; self.len()]);
        let mut scopes: Vec<_> = (0..self.scopes.len() as u32).map(Scope).collect();
        for (wire, name) in given {
            let node = &self[wire];
            (numbers[wire.index()], scopes[node.scope.index()]) = (Some(graph.inputs.len()), Scope::CYCLE);
            graph.inputs.push(Input { name, ty: node.ty, start: None, nullable: node.nullable, key: 0 });
        }
        for &(parent, _) in &self.scopes[1..] {
            let parent = scopes[parent.index()];
            graph.scopes.push((parent, graph.depth(parent) + 1));
        }
        // Pushing each node anew works out what it now depends on.
        for (node, number) in self.nodes.iter().zip(numbers) {
            (graph.scope, graph.site) = (scopes[node.scope.index()], node.site.clone());
            match number {
                Some(number) => graph.push(Op::Input(number), &[], node.ty),
                None => graph.push(node.op.clone(), &node.operands, node.ty),
            };
        }
        (graph.scope, graph.site) = (Scope::CYCLE, None);
        graph
    }
}
