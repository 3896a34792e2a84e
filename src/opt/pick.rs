//! A hole that shows a bool, or an entry of a table of constants, becomes a choice among texts that are encoded ahead.

use super::goal::Goal;
use super::rewriter::{Pass, Rewriter, Rewritten};
use crate::encode::Encoder;
use crate::ir::{Graph, Op, Wire, WriteOp};
use crate::value::{Type, Value, View};
use std::sync::Arc;

/// The most bytes of one choice.
const PICK_LIMIT: usize = 64 << 10;

pub(super) fn run(graph: &Graph, roots: &[Wire], goal: Goal<'_>) -> Option<Rewritten> {
    let has_work = graph.shows(|node| node.ty == Type::Bool || matches!(node.op, Op::Table(_)));
    has_work.then(|| Rewriter::new(graph, goal, Pick::default()).finish(roots))
}

#[derive(Default)]
struct Pick {
    /// The texts of each table under each encoder, by the table's address. That of the bools is 0.
    encoded: foldhash::HashMap<(usize, Encoder), Arc<[String]>>,
}

impl Pass for Pick {
    fn hole(rewriter: &mut Rewriter<'_, Self>, source: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) {
        let copy = rewriter.copy(source);
        let is_bool = rewriter.target.graph[copy].ty == Type::Bool;
        if !(is_bool && rewriter.unless_null(copy, encoder, out, Rewriter::pick)) {
            rewriter.pick(copy, encoder, out);
        }
    }
}

impl Rewriter<'_, Pick> {
    fn pick(&mut self, value: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) {
        let Some((index, texts)) = self.choice(value, encoder) else { return self.push_hole(value, encoder, out) };
        let index = self.build().min(index, texts.len() as u64 - 1);
        out.push(WriteOp::Pick { index, texts });
    }

    fn choice(&mut self, value: Wire, encoder: &Encoder) -> Option<(Wire, Arc<[String]>)> {
        let node = &self.target.graph[value];
        let bools = [Value::from(false), Value::from(true)];
        let (values, address, index) = match &node.op {
            _ if encoder.guards_dash || node.nullable => return None,
            Op::Const(_) => return None,
            Op::Table(values) => (&values[..], values.as_ptr().addr(), node.operands[0]),
            _ if node.ty == Type::Bool => (&bools[..], 0, value),
            _ => return None,
        };
        let mut room = PICK_LIMIT;
        let encode = |value: &Value| {
            let text = encoder.encoded(Some(value.view()).filter(|value| value.size() <= room)?).ok()?;
            room = room.checked_sub(text.len() + 8)?;
            Some(text)
        };
        let known = self.pass.encoded.get(&(address, *encoder)).cloned();
        let texts = known.or_else(|| values.iter().map(encode).collect())?;
        self.pass.encoded.insert((address, *encoder), texts.clone());
        Some((index, texts))
    }
}

impl<P: Pass> Rewriter<'_, P> {
    /// Appends a hole of a value that may be None as a branch, in which `hole` is given one that is not.
    /// Gives false, and appends nothing, if the value is never None.
    pub fn unless_null(
        &mut self,
        value: Wire,
        encoder: &Encoder,
        out: &mut Vec<WriteOp>,
        hole: fn(&mut Self, Wire, &Encoder, &mut Vec<WriteOp>),
    ) -> bool {
        let node = &self.target.graph[value];
        let (true, Ok(null)) = (node.nullable && node.constant().is_none(), encoder.encoded(View::None)) else {
            return false;
        };
        let b = self.build();
        let condition = b.present(value);
        let unwrapped = b.push(Op::Unwrap, &[value], b.type_of(value));
        let mut then = Vec::new();
        hole(self, unwrapped, encoder, &mut then);
        out.push(WriteOp::Branch { condition, then, otherwise: vec![WriteOp::Copy(null)] });
        true
    }
}
