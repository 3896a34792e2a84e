//! A short stretch of a constant text is copied straight from that, with nothing to scan.

use super::state::Pack;
use crate::encode::Encoder;
use crate::ir::{Intrinsic, Op, Wire, WriteOp, push_text};
use crate::opt::rewriter::Rewriter;
use crate::text::Escape;
use crate::value::Value;

/// The longest stretch. Its distance to a character then fits a byte.
const MOST_BYTES: u64 = 255;

impl Rewriter<'_, Pack> {
    /// Appends a hole that shows an excerpt, if it needs no escaping but for the quotes of a CSV field.
    pub(super) fn pack_excerpt(&mut self, value: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) -> bool {
        let node = &self.target.graph[value];
        let (Op::Call(func), &[start, len]) = (&node.op, &node.operands[..]) else { return false };
        let ((escape, quotes), (_, most)) = (encoder.for_text(), self.target.range(len).bits());
        let applies = self.target.is_stream
            && !node.nullable
            && node.is_total()
            && encoder.format.width == 0
            && most <= MOST_BYTES;
        let (Some(Intrinsic::Excerpt(text)), true) = (func.intrinsic.clone(), applies) else { return false };
        let inside = if escape.is_csv() { Escape::Quotes } else { escape };
        if escape.is_csv() && (text.is_large() || text.contains('\\')) || !text.is_kept_by(inside) {
            return false;
        }
        let quote = (escape != inside).then(|| {
            let distances = self.pass.distances.entry(text.as_ptr().addr()).or_insert_with(|| distances(&text)).clone();
            let may_be_empty = escape == Escape::CsvValue && self.target.range(len).bits().0 == 0;
            let b = self.build();
            let word = b.push(Op::Table(distances), &[b.shr(start, 3)], crate::Type::U64);
            let distance = b.and(b.shr(word, b.shl(b.and(start, 7), 3)), 255);
            let is_quoted = b.lt(distance, len);
            let is_quoted = if may_be_empty { b.or(is_quoted, b.eq(len, 0)) } else { is_quoted };
            WriteOp::Word { bits: b.constant(u64::from(b'"')), len: is_quoted }
        });
        push_text(out, quotes[0]);
        out.extend(
            quote.clone().into_iter().chain([WriteOp::Excerpt { text, start, len, most: most as u8 }]).chain(quote),
        );
        push_text(out, quotes[1]);
        true
    }
}

/// For each place of a text, how far it is to a character that needs quotes in CSV, eight places to a word.
fn distances(text: &str) -> std::sync::Arc<[Value]> {
    let mut distances = vec![u8::MAX; (text.len() + 1).next_multiple_of(8)];
    for at in (0..text.len()).rev() {
        distances[at] = if Escape::CsvField.keeps(&text[at..=at]) { distances[at + 1].saturating_add(1) } else { 0 };
    }
    distances.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word).into()).collect()
}
