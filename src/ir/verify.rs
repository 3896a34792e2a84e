//! The rules that every graph keeps. Builds with debug assertions, which the tests are, check them after each pass.

use super::graph::{Graph, Scope};
use super::loops::{Domain, Loop};
use super::op::Op;
use super::wire::Wire;
use super::write_op::WriteOp;
use crate::value::Type;

/// The rule that is broken.
type Verdict = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

/// Checks the nodes that the roots need. An error has the first one that is wrong.
pub(crate) fn verify(graph: &Graph, roots: &[Wire]) -> Result<(), (Wire, &'static str)> {
    let uses = graph.uses(roots);
    for wire in graph.wires().filter(|wire| uses[wire.index()] > 0) {
        Verifier { graph, reader: wire, loops: Vec::new() }.node().map_err(|rule| (wire, rule))?;
    }
    let inside = roots.iter().find(|&&root| graph[root].scope != Scope::CYCLE);
    inside.map_or(Ok(()), |&root| Err((root, "a root is outside every loop")))
}

struct Verifier<'a> {
    graph: &'a Graph,
    reader: Wire,
    /// The reader's own loops around the present place.
    loops: Vec<Scope>,
}

impl Verifier<'_> {
    fn read(&self, wire: Wire) -> Verdict {
        require(wire < self.reader, "a node comes after what it reads")?;
        let (wanted, mut scope) = (self.graph[wire].scope, self.graph[self.reader].scope);
        while scope != wanted && scope != Scope::CYCLE {
            scope = self.graph.parent(scope);
        }
        require(
            scope == wanted || self.loops.contains(&wanted),
            "a value is read only inside the loop that it varies with",
        )
    }

    fn is_scalar(&self, wire: Wire) -> bool {
        self.graph[wire].ty.is_scalar()
    }

    fn is_number(&self, wire: Wire) -> bool {
        self.is_scalar(wire) && !self.graph[wire].nullable
    }

    /// Whether a wire fits a slot of this type. All scalars are 64 bits.
    fn fits(&self, wire: Wire, ty: Type) -> bool {
        self.graph[wire].ty == ty || ty.is_scalar() && self.is_scalar(wire)
    }

    fn node(&mut self) -> Verdict {
        let node = &self.graph[self.reader];
        node.operands.iter().try_for_each(|&operand| self.read(operand))?;
        let ty = node.ty;
        let is_well_formed = match (&node.op, &node.operands[..]) {
            (Op::Const(value), []) => {
                value.view().ty().is_none_or(|own| own == ty || own.is_scalar() && ty.is_scalar())
            }
            (Op::Input(index), []) => self.graph.inputs.get(*index).is_some_and(|input| input.ty == ty),
            (Op::Element, []) => node.scope != Scope::CYCLE,
            (Op::Prim(prim), operands) => {
                operands.len() == prim.arity() && ty.is_scalar() && operands.iter().all(|&wire| self.is_scalar(wire))
            }
            (Op::Table(values), &[index]) => !values.is_empty() && self.is_scalar(index),
            (Op::Call(func), _) => func.result == ty,
            (Op::If, &[condition, then, otherwise]) => {
                self.is_scalar(condition) && self.fits(then, ty) && self.fits(otherwise, ty)
            }
            (Op::Present, [_]) => ty == Type::Bool,
            (Op::Unwrap | Op::Volatile, &[value]) | (Op::After, &[_, value]) => self.fits(value, ty),
            (Op::Memo, &[ref keys @ .., value]) => self.fits(value, ty) && keys.iter().all(|&key| self.is_number(key)),
            (Op::Version, &[of]) => matches!(self.graph[of].op, Op::Input(_) | Op::Memo),
            (Op::Loop(head), []) => {
                self.repeat(head, &[])?;
                head.carried.first().is_some_and(|result| self.fits(result.previous, ty))
            }
            (&Op::Final(number), &[of]) => {
                let carried = self.graph.head_of(of).and_then(|head| head.carried.get(number));
                carried.is_some_and(|carried| self.fits(carried.previous, ty))
            }
            (Op::Render(writes), []) => self.writes(writes).map(|()| ty == Type::Str)?,
            _ => false,
        };
        require(is_well_formed, "an operation has the operands and the type that `Op` describes")
    }

    fn repeat(&mut self, head: &Loop, body: &[WriteOp]) -> Verdict {
        let scope = self.graph[head.index].scope;
        let is_own = |wire: Wire| matches!(self.graph[wire].op, Op::Element) && self.graph[wire].scope == scope;
        require(head.elements().all(is_own), "a loop gives values only to its own elements")?;
        for carried in &head.carried {
            self.read(carried.first)?;
            let fits = |wire| self.fits(wire, self.graph[carried.previous].ty) && !self.graph[wire].nullable;
            require(fits(carried.first) && fits(carried.next), "a carried value has one type, and is never None")?;
        }
        if let Domain::Count(count) = head.domain {
            self.read(count)?;
            require(self.is_number(count), "a count is a number that is never None")?;
        }
        let may_end = |until| self.is_number(until) && matches!(head.domain, Domain::Count(_));
        require(head.until.is_none_or(may_end), "only a counted loop has an `until`, which is never None")?;
        self.loops.push(scope);
        head.reads_before().chain(head.reads_after()).try_for_each(|wire| self.read(wire))?;
        self.writes(body)?;
        self.loops.pop();
        Ok(())
    }

    fn writes(&mut self, writes: &[WriteOp]) -> Verdict {
        for write_op in writes {
            write_op.operands().try_for_each(|wire| self.read(wire))?;
            match write_op {
                WriteOp::Repeat(head, body) => {
                    self.repeat(head, body)?;
                    continue;
                }
                WriteOp::Branch { condition, .. } => require(self.is_scalar(*condition), "a condition is a scalar")?,
                WriteOp::Pick { .. } | WriteOp::Excerpt { .. } | WriteOp::Word { .. } => {
                    let are_numbers = write_op.operands().all(|wire| self.is_number(wire));
                    require(are_numbers, "an encoded hole reads numbers that are never None")?
                }
                _ => {}
            }
            write_op.bodies().try_for_each(|body| self.writes(body))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Build;

    #[test]
    fn finds_a_wrong_operand_and_a_value_that_leaves_its_loop() {
        let mut graph = Graph::default();
        let index = graph.enter_loop();
        graph.leave_loop();
        let b = Build::new(&mut graph);
        let hole = WriteOp::Demand(index);
        let repeat = WriteOp::Repeat(Box::new(Loop::new(index, Domain::Count(b.constant(2u64)))), vec![hole.clone()]);
        let sound = b.render(vec![repeat.clone()]);
        let leaking = b.render(vec![repeat, hole]);
        let mistyped = b.add(sound, 1);
        assert_eq!(verify(&graph, &[sound]), Ok(()));
        assert!(
            verify(&graph, &[leaking]).is_err_and(|(wire, rule)| wire == leaking && rule.contains("inside the loop"))
        );
        assert!(verify(&graph, &[mistyped]).is_err_and(|(wire, rule)| wire == mistyped && rule.contains("operands")));
    }
}
