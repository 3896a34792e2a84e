//! JSON that a stream builds only to write it becomes a skeleton, so that no tree is made.

use super::goal::Goal;
use super::rewriter::{Pass, Rewriter, Rewritten};
use crate::encode::{Encoder, Notation};
use crate::ir::{Graph, Intrinsic, Op, Wire, WriteOp, push_text};
use crate::library::json_leaf;
use crate::value::{Json, Type, View};
use std::sync::Arc;

/// The most values that are spelt out in one graph. A shared part counts each time, which could else be exponential.
const BUDGET: usize = 4000;
const MOST_DEPTH: u32 = 32;
const MOST_CONSTANT_BYTES: usize = 4096;

pub(super) fn run(graph: &Graph, roots: &[Wire], goal: Goal<'_>) -> Option<Rewritten> {
    let has_work = goal.is_stream() && graph.wires().any(|wire| graph[wire].ty == Type::Json);
    has_work.then(|| Rewriter::new(graph, goal, JsonText { values_left: BUDGET }).finish(roots))
}

struct JsonText {
    values_left: usize,
}

impl Pass for JsonText {
    /// Replaces a call of `json_to_str`.
    fn node(rewriter: &mut Rewriter<'_, Self>, _: Wire, copy: Wire) -> Wire {
        let Some((Intrinsic::JsonText, operands)) = rewriter.intrinsic(copy) else { return copy };
        rewriter.json_text(operands[0]).unwrap_or(copy)
    }

    /// Has a hole that shows an array or object show its text.
    fn hole(rewriter: &mut Rewriter<'_, Self>, source: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) {
        use Intrinsic::{JsonArray, JsonMember, JsonObject};
        let copy = rewriter.copy(source);
        let is_built = matches!(rewriter.intrinsic(copy), Some((JsonMember(_) | JsonObject | JsonArray, _)));
        match is_built.then(|| rewriter.json_text(copy)).flatten() {
            Some(text) => out.push(WriteOp::Hole(text, Encoder { notation: Notation::Shown, ..*encoder })),
            None => rewriter.push_hole(copy, encoder, out),
        }
    }
}

impl Rewriter<'_, JsonText> {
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

    /// The members that a part of `json_object` gives it, if their keys are known.
    fn members(&mut self, part: Wire) -> Option<Vec<(Arc<str>, Wire)>> {
        if let Some((Intrinsic::JsonMember(key), operands)) = self.intrinsic(part) {
            return Some(vec![(key, operands[0])]);
        }
        let constant = self.target.graph[part].constant()?.clone();
        let View::Json(Json::Object(members)) = constant.view() else { return None };
        let b = self.build();
        let member = |(key, json): (&Arc<str>, &Json)| (key.clone(), b.constant(View::Json(json).to_value()));
        (members.len() <= BUDGET).then(|| members.iter().map(member).collect())
    }

    /// Appends the write ops of `J(value)`.
    fn spell(&mut self, value: Wire, depth: u32, out: &mut Vec<WriteOp>) -> Option<()> {
        self.pass.values_left = self.pass.values_left.checked_sub(1).filter(|_| depth < MOST_DEPTH)?;
        if self.target.graph[value].ty != Type::Json {
            let ty = self.target.graph[value].ty;
            return (ty.is_scalar() || ty == Type::Str).then(|| json_leaf(&self.build(), value, out));
        }
        if let Some(constant) = self.target.graph[value].constant() {
            let mut text = String::new();
            Some(constant.view()).filter(|json| json.size() <= MOST_CONSTANT_BYTES)?.write_json(&mut text);
            push_text(out, &text);
            return Some(());
        }
        let (brackets, entries): (_, Vec<_>) = match self.intrinsic(value)? {
            (Intrinsic::JsonOf, operands) => return self.spell(operands[0], depth + 1, out),
            (Intrinsic::JsonArray, items) => (["[", "]"], items.into_iter().map(|item| (None, item)).collect()),
            (Intrinsic::JsonMember(key), operands) => (["{", "}"], vec![(Some(key), operands[0])]),
            (Intrinsic::JsonObject, parts) => {
                let members = parts.into_iter().map(|part| self.members(part)).collect::<Option<Vec<_>>>()?.concat();
                let mut seen = foldhash::HashSet::default();
                members.iter().all(|(key, _)| seen.insert(key)).then_some(())?;
                (["{", "}"], members.iter().map(|(key, member)| (Some(key.clone()), *member)).collect())
            }
            _ => return None,
        };
        push_text(out, brackets[0]);
        for (place, (key, entry)) in entries.into_iter().enumerate() {
            let mut lead = String::from(if place > 0 { "," } else { "" });
            if let Some(key) = key {
                View::Str(&key).write_json(&mut lead);
                lead.push(':');
            }
            push_text(out, &lead);
            self.spell(entry, depth + 1, out)?;
        }
        push_text(out, brackets[1]);
        Some(())
    }
}
