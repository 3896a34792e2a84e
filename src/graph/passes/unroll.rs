//! Loops over what is known at compile time: a short one is unrolled, and a longer one reads its elements from tables.

use super::rebuild::{Inputs, Outer, Rebuild};
use crate::error::bail;
use crate::graph::Facts;
use crate::tile::{Loop, Over, Piece, visit_wires};
use crate::value::{Value, Wire};

const MOST_REPETITIONS: u64 = 16;
/// The most nodes and pieces that unrolling may add to a graph. Unrolling always would be exponential.
const BUDGET: usize = 2000;
const MOST_TUPLES: usize = 4096;
/// The most evaluations spent on finding the tuples of a space.
pub(super) const FUEL: u64 = 50_000;

impl Rebuild<'_> {
    /// Appends a better form of a loop, if there is one.
    pub(super) fn unroll(&mut self, head: &Loop, body: &[Piece], outer: &Outer, out: &mut Vec<Piece>) -> bool {
        let (count, columns) = match &head.over {
            Over::Count(count) => {
                let count = self.copy(*count);
                let Some(count) = self.target.known(count) else { return false };
                (count, Vec::new())
            }
            Over::Space { space, expressions, elements } => {
                let elements: Vec<_> = space.elements().into_iter().map(|element| elements[element.0]).collect();
                let settable = if self.inputs == Inputs::Settable { Facts::EXTERN } else { Facts::empty() };
                let Some(columns) = self.enumerate(head, expressions, &elements, settable) else { return false };
                (columns[0].1.len() as u64, columns)
            }
        };
        let (mut size, mut is_impure) = (1, false);
        visit_wires(body, |wire| {
            (size, is_impure) = (size + 4, is_impure || self.source[wire].facts.intersects(Facts::IMPURE))
        });
        // Each copy of a `counter()` would count by itself.
        let fits = count <= MOST_REPETITIONS && !is_impure && self.unrolled + size * count as usize <= BUDGET;
        if count <= 1 || fits {
            for index in 0..count {
                let (before, unrolled) = (self.target.graph.len(), self.unrolled);
                let index = self.build().constant(index);
                self.begin_body(head, index);
                self.bind_elements(&columns, index);
                self.copy_pieces(body, outer, out);
                self.unrolled = self.unrolled.max(unrolled + self.target.graph.len() - before) + size;
            }
        } else {
            let count = self.build().constant(count);
            let (head, mut copied) = (self.counted_loop(head, count), Vec::new());
            self.bind_elements(&columns, head.index);
            self.copy_pieces(body, outer, &mut copied);
            self.target.graph.leave_loop();
            out.push(Piece::Repeat(Box::new(head), copied));
        }
        true
    }

    pub(super) fn bind_elements(&mut self, columns: &[(Wire, Vec<Value>)], index: Wire) {
        for (element, values) in columns {
            let value = self.build().table(values.iter().cloned(), index);
            self.substitute(*element, value);
        }
    }

    /// The values of each element, if the space is always the same, and small.
    pub(super) fn enumerate(
        &mut self,
        head: &Loop,
        expressions: &[Wire],
        elements: &[Wire],
        settable: Facts,
    ) -> Option<Vec<(Wire, Vec<Value>)>> {
        let graph = self.source;
        let varying = Facts::INPUT | Facts::IMPURE | settable;
        let depth = graph.depth(graph[head.index].scope);
        if expressions.iter().any(|&wire| graph[wire].facts.intersects(varying) || graph[wire].outermost < depth) {
            return None;
        }
        let mut columns: Vec<_> = elements.iter().map(|&element| (element, Vec::new())).collect();
        let mut bytes = 0;
        self.evaluator.fuel = Some(FUEL);
        let listed = self.evaluator.repeat(graph, head, false, |evaluator| {
            for (element, values) in &mut columns {
                values.push(evaluator.value(graph, *element)?.clone());
                bytes += values[values.len() - 1].view().size();
                if values.len() > MOST_TUPLES || bytes > 1 << 20 {
                    bail!("too many tuples to hold");
                }
            }
            Ok(())
        });
        // A failure is left for the cycle that renders the loop, if there is one.
        listed.ok().map(|()| columns)
    }
}
