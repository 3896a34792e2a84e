//! Externs without a value, and the columns that they would make None.

use super::Lowerer;
use crate::diagnostics::Diagnostic;
use crate::dsl::CompiledBody;
use crate::dsl::syntax::ast::Name;
use crate::ir::{Op, Prim, Wire};
use foldhash::{HashMap, HashSet};

#[derive(Default)]
pub(super) struct Unset {
    /// The externs that have neither a default nor an assigned value.
    pub externs: HashMap<Wire, Name>,
    /// The values that the program tests for None, or uses as conditions.
    pub tested: Vec<Wire>,
}

impl Lowerer<'_> {
    /// Sets `refusal` on each wire that is None because of an unset extern that the program never tests.
    pub(super) fn refuse_unset_externs(&mut self, mut bodies: Vec<&mut CompiledBody>) {
        if self.unset.externs.is_empty() {
            return;
        }
        let (mut pending, mut tested) = (std::mem::take(&mut self.unset.tested), HashSet::default());
        while let Some(wire) = pending.pop() {
            if tested.insert(wire) {
                pending.extend(self.causes_of_none(wire));
            }
        }
        let mut causes: HashMap<_, _> =
            self.unset.externs.keys().filter(|wire| !tested.contains(wire)).map(|&wire| (wire, wire)).collect();
        for wire in self.graph.wires() {
            let cause = self.causes_of_none(wire).iter().find_map(|operand| causes.get(operand)).copied();
            causes.extend(cause.map(|cause| (wire, cause)));
        }
        while let Some(CompiledBody { wires, traversals, .. }) = bodies.pop() {
            for named in wires.iter_mut().filter(|named| self.graph[named.wire].nullable) {
                let Some(&cause) = causes.get(&named.wire) else { continue };
                let (name, ty) = (self.unset.externs[&cause], self.type_of(cause));
                let text = self.text(name);
                let error =
                    Diagnostic::new(format!("the extern `{text}` has no value, so `{}` would be None", named.name));
                let help = format!(
                    "assign it, as in `{text}=…`, or give it a default; `extern {text}: {ty} = null` says that None is meant"
                );
                named.refusal.get_or_insert(error.at(name.span).help(help));
            }
            bodies.extend(traversals.iter_mut().map(|traversal| &mut traversal.body));
        }
    }

    /// The operands whose being None makes a wire None, or fails the test that `Build::unless_none` puts before it.
    fn causes_of_none(&self, wire: Wire) -> &[Wire] {
        let node = &self.graph[wire];
        match node.op {
            Op::Present | Op::Prim(Prim::And) => &node.operands,
            _ if !node.nullable => &[],
            Op::If if self.is_none(node.operands[2]) => &node.operands,
            Op::If | Op::After => &node.operands[1..],
            _ => &node.operands,
        }
    }
}
