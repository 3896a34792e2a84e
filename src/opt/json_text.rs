//! JSON that a stream builds only to write it becomes a skeleton, so that no tree is made.

use super::rewriter::Rewriter;
use crate::encode::{Encoder, Notation};
use crate::ir::Wire;
use crate::ir::{Intrinsic, Op, WriteOp, push_text};
use crate::text::Escape;
use crate::value::Type;

/// The most values that are spelt out in one graph. A shared part counts each time, which could else be exponential.
pub(super) const BUDGET: usize = 4000;
const MOST_DEPTH: u32 = 32;

impl Rewriter<'_> {
    /// The text that a call of `json_to_str` in the target gives.
    pub(super) fn json_to_str(&mut self, call: Wire) -> Option<Wire> {
        let (Intrinsic::JsonText, operands) = self.intrinsic(call)? else { return None };
        self.json_text(operands[0])
    }

    /// Appends a hole that shows a JSON array or object of the target as one that shows its text.
    pub(super) fn json_hole(&mut self, value: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) -> bool {
        let is_built = matches!(
            self.intrinsic(value),
            Some((Intrinsic::JsonMember(_) | Intrinsic::JsonObject | Intrinsic::JsonArray, _))
        );
        let Some(text) = is_built.then(|| self.json_text(value)).flatten() else { return false };
        out.push(WriteOp::Hole(text, Encoder { notation: Notation::Shown, ..*encoder }));
        true
    }

    fn intrinsic(&self, wire: Wire) -> Option<(Intrinsic, Vec<Wire>)> {
        let node = &self.target.graph[wire];
        let Op::Call(func) = &node.op else { return None };
        func.intrinsic.clone().filter(|_| !node.nullable).map(|intrinsic| (intrinsic, node.operands.to_vec()))
    }

    fn json_text(&mut self, json: Wire) -> Option<Wire> {
        let mut writes = Vec::new();
        self.spell(json, 0, &mut writes)?;
        self.target.graph.site = self.target.graph[json].site.clone();
        Some(self.build().render(writes))
    }

    /// Appends the write ops of `J(value)`.
    fn spell(&mut self, value: Wire, depth: u32, out: &mut Vec<WriteOp>) -> Option<()> {
        self.json_values_left = self.json_values_left.checked_sub(1).filter(|_| depth < MOST_DEPTH)?;
        if self.target.graph[value].ty != Type::Json {
            return self.spell_leaf(value, out);
        }
        let (brackets, entries): (_, Vec<_>) = match self.intrinsic(value)? {
            (Intrinsic::JsonOf, operands) => return self.spell(operands[0], depth + 1, out),
            (Intrinsic::JsonArray, items) => (["[", "]"], items.into_iter().map(|item| (None, item)).collect()),
            (Intrinsic::JsonMember(key), operands) => (["{", "}"], vec![(Some(key), operands[0])]),
            (Intrinsic::JsonObject, parts) => {
                let mut seen = foldhash::HashSet::default();
                let member = |part| match self.intrinsic(part)? {
                    (Intrinsic::JsonMember(key), operands) if seen.insert(key.clone()) => {
                        Some((Some(key), operands[0]))
                    }
                    _ => None,
                };
                (["{", "}"], parts.into_iter().map(member).collect::<Option<_>>()?)
            }
            _ => return None,
        };
        push_text(out, brackets[0]);
        for (place, (key, entry)) in entries.into_iter().enumerate() {
            let mut lead = String::from(if place > 0 { "," } else { "" });
            if let Some(key) = key {
                crate::value::View::Str(&key).write_json(&mut lead);
                lead.push(':');
            }
            push_text(out, &lead);
            self.spell(entry, depth + 1, out)?;
        }
        push_text(out, brackets[1]);
        Some(())
    }

    fn spell_leaf(&mut self, value: Wire, out: &mut Vec<WriteOp>) -> Option<()> {
        let b = self.build();
        let (quote, encoder) = match b.type_of(value) {
            Type::Str => ("\"", Encoder { escape: Escape::Json, ..Encoder::default() }),
            Type::F64 => ("", Encoder { notation: Notation::Json, ..Encoder::default() }),
            ty if ty.is_scalar() => (if ty.is_time() { "\"" } else { "" }, Encoder::default()),
            _ => return None,
        };
        let write = |value, out: &mut Vec<WriteOp>| {
            push_text(out, quote);
            out.push(WriteOp::Hole(value, encoder));
            push_text(out, quote);
        };
        if b.is_nullable(value) {
            let (condition, mut then) = (b.present(value), Vec::new());
            write(b.push(Op::Unwrap, &[value], b.type_of(value)), &mut then);
            out.push(WriteOp::Branch { condition, then, otherwise: vec![WriteOp::Copy("null".to_owned())] });
        } else {
            write(value, out);
        }
        Some(())
    }
}
