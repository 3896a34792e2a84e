//! How long a text can be, by which the check of a declared length folds away.

use super::simplify::Simplifier;
use crate::encode::Radix;
use crate::ir::{Intrinsic, Op, Wire, WriteOp};
use crate::text::Escape;
use crate::value::Type;

/// The most nodes that are looked at for one text.
const MOST_VISITED: usize = 200;
const UNKNOWN: u64 = u64::MAX;

impl Simplifier {
    /// A bound on the bytes of a text.
    pub(super) fn most_bytes(&self, text: Wire, visited: &mut usize) -> u64 {
        let node = &self.graph[text];
        *visited += 1;
        match &node.op {
            _ if *visited > MOST_VISITED => UNKNOWN,
            Op::Const(value) => value.view().size() as u64,
            Op::Table(values) => values.iter().map(|value| value.view().size() as u64).max().unwrap_or(0),
            Op::If | Op::After => {
                node.operands[1..].iter().map(|&arm| self.most_bytes(arm, visited)).max().unwrap_or(0)
            }
            Op::Call(func) if matches!(func.intrinsic, Some(Intrinsic::Excerpt(_))) => {
                self.range(node.operands[1]).bits().1
            }
            Op::Render(writes) => {
                writes.iter().map(|write_op| self.most_written(write_op, visited)).fold(0, u64::saturating_add)
            }
            _ => UNKNOWN,
        }
    }

    fn most_written(&self, write_op: &WriteOp, visited: &mut usize) -> u64 {
        let (value, encoder) = match write_op {
            WriteOp::Copy(text) => return text.len() as u64,
            WriteOp::Demand(_) => return 0,
            WriteOp::Hole(value, encoder) => (*value, encoder),
            _ => return UNKNOWN,
        };
        let (node, format) = (&self.graph[value], encoder.format);
        let is_bare = encoder.for_text() == (Escape::None, ["", ""]) && encoder.quotes[0].is_empty();
        match node.ty {
            _ if node.nullable || !is_bare || encoder.guards_dash || format.places.is_some() => UNKNOWN,
            Type::Str if format.width == 0 => self.most_bytes(value, visited),
            Type::U64 if format.radix == Radix::Decimal => {
                u64::from(self.range(value).bits().1.max(1).ilog10() + 1).max(format.width.into())
            }
            _ => UNKNOWN,
        }
    }
}
