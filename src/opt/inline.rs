//! A text that a hole shows is written in place, and escaped at compile time, so that it is never built.

use super::goal::Goal;
use super::rewriter::{Pass, Rewriter, Rewritten};
use crate::encode::Encoder;
use crate::ir::{Effects, Graph, Op, Wire, WriteOp, any_write, push_text, visit_writes};
use crate::text::{END_OF_DATA, Escape};

/// The most write ops of a text that is written in place though others read it too.
const SHARED_LIMIT: usize = 16;
/// The most write ops of any other, but for one that the row holds. A chain of joins would else be copied at each link.
const SOLE_LIMIT: usize = 256;

pub(super) fn run(graph: &Graph, roots: &[Wire], goal: Goal<'_>) -> Option<Rewritten> {
    let has_work = graph.shows(|node| matches!(node.op, Op::Render(_)));
    has_work
        .then(|| Rewriter::new(graph, goal, Inline { uses: graph.uses(roots), outer: Outer::default() }).finish(roots))
}

struct Inline {
    uses: Vec<u32>,
    outer: Outer,
}

/// The skeleton that is being copied.
#[derive(Default)]
struct Outer {
    uses_mark: bool,
    is_row: bool,
}

impl Pass for Inline {
    fn skeleton(rewriter: &mut Rewriter<'_, Self>, source: Wire, writes: &[WriteOp]) -> Vec<WriteOp> {
        let own = Outer { uses_mark: any_write(writes, WriteOp::uses_mark), is_row: rewriter.row == Some(source) };
        let before = std::mem::replace(&mut rewriter.pass.outer, own);
        let copied = rewriter.copied(writes);
        rewriter.pass.outer = before;
        copied
    }

    fn hole(rewriter: &mut Rewriter<'_, Self>, source: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) {
        let copy = rewriter.copy(source);
        if !rewriter.inline(source, copy, encoder, out) {
            rewriter.push_hole(copy, encoder, out);
        }
    }
}

impl Rewriter<'_, Inline> {
    /// Appends the write ops of the text `value`, the copy of `source`, if they can stand for a hole that shows it.
    fn inline(&mut self, source: Wire, value: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) -> bool {
        let Op::Render(writes) = &self.target.graph[value].op else { return false };
        // A kernel memoizes each tile's text by itself.
        if !self.target.is_stream && self.target.graph[value].is_costly() {
            return false;
        }
        let is_sole = self.pass.uses[source.index()] == 1 && matches!(self.source[source].op, Op::Render(_));
        let is_short = || {
            writes.len() <= SHARED_LIMIT
                && writes.iter().all(|write_op| write_op.bodies().all(|body| body.len() <= SHARED_LIMIT))
        };
        if encoder.format.width > 0 || !is_sole && !is_short() {
            return false;
        }
        let (mut size, mut loops) = (0, false);
        visit_writes(writes, &mut |write_op| {
            size += if let WriteOp::Copy(text) = write_op { 1 + text.len() / 64 } else { 1 };
            loops |= matches!(write_op, WriteOp::Repeat(..));
        });
        // Written in place, a loop could run more often than it did.
        let node = &self.target.graph[value];
        if loops && (node.effects.intersects(Effects::IMPURE) || node.scope != self.target.graph.scope) {
            return false;
        }
        let fits = if is_sole { self.pass.outer.is_row || size <= SOLE_LIMIT } else { !loops && size <= SHARED_LIMIT };
        // A buffer has one mark, and what a fixup sees must not be escaped yet.
        let (escape, quotes) = encoder.for_text();
        if !fits || any_write(writes, WriteOp::uses_mark) && (self.pass.outer.uses_mark || escape != Escape::None) {
            return false;
        }
        // The write ops are judged one by one, so together they must not make a field that is quoted for being empty or `\.`.
        if escape.is_csv() && self.least_weight(writes) <= END_OF_DATA.len() as u64 {
            return false;
        }
        let escape = if escape.is_csv() { Escape::CsvField } else { escape };
        let (writes, whole) = (writes.clone(), Encoder { escape, ..*encoder });
        let Some(escaped) = self.escaped(&writes, &whole).or_else(|| self.quoted_field(&writes, &whole)) else {
            return false;
        };
        push_text(out, quotes[0]);
        for write_op in escaped {
            if let WriteOp::Copy(text) = &write_op { push_text(out, text) } else { out.push(write_op) }
        }
        push_text(out, quotes[1]);
        true
    }

    /// A lower bound on the bytes that are written, or a huge number if they cannot spell `\.`.
    fn least_weight(&self, writes: &[WriteOp]) -> u64 {
        let weight = |text: &String| if END_OF_DATA.contains(text) { text.len() as u64 } else { u64::MAX };
        let least = |len: &Wire| self.target.range(*len).bits().0;
        let weights = writes.iter().map(|write_op| match write_op {
            WriteOp::Copy(text) => weight(text),
            WriteOp::Pick { texts, .. } => texts.iter().map(weight).min().unwrap_or(0),
            WriteOp::Hole(wire, _) if self.target.graph[*wire].ty.is_scalar() && !self.target.graph[*wire].nullable => {
                u64::MAX
            }
            WriteOp::Word { len, .. } if least(len) > 0 => u64::MAX,
            WriteOp::Excerpt { len, .. } => least(len),
            WriteOp::Branch { then, otherwise, .. } => self.least_weight(then).min(self.least_weight(otherwise)),
            _ => 0,
        });
        weights.fold(0, u64::saturating_add)
    }

    /// Write ops that write what these do as a CSV field, if whether that needs quotes follows from its fixed texts.
    fn quoted_field(&mut self, writes: &[WriteOp], whole: &Encoder) -> Option<Vec<WriteOp>> {
        let inside = Encoder { escape: Escape::Quotes, ..*whole };
        let escaped = self.escaped(writes, &inside).filter(|_| whole.escape == Escape::CsvField)?;
        let needs_quotes = |text: &str| !Escape::CsvField.keeps_characters(text);
        let quote = if writes.iter().any(|write_op| matches!(write_op, WriteOp::Copy(text) if needs_quotes(text))) {
            WriteOp::Copy("\"".to_owned())
        } else {
            let mut index = self.build().constant(0u64);
            for write_op in writes {
                match write_op {
                    WriteOp::Pick { index: pick, texts } if texts.iter().any(|text| needs_quotes(text)) => {
                        self.target.graph[*pick].is_total().then_some(())?;
                        let b = self.build();
                        index = b.or(index, b.table(texts.iter().map(|text| u64::from(needs_quotes(text))), *pick));
                    }
                    _ => _ = self.escaped(std::slice::from_ref(write_op), whole)?,
                }
            }
            WriteOp::Pick { index, texts: ["", "\""].map(str::to_owned).into() }
        };
        Some([quote.clone()].into_iter().chain(escaped).chain([quote]).collect())
    }

    /// Write ops that write what these do, escaped as by `whole`.
    fn escaped(&self, writes: &[WriteOp], whole: &Encoder) -> Option<Vec<WriteOp>> {
        let &Encoder { escape, refuses_nul, .. } = whole;
        // Otherwise every write op must be sure to need no escape.
        let is_piecewise = escape.is_piecewise();
        let is_refused = |text: &str| refuses_nul.is_some() && text.contains('\0');
        let text = |text: &String| {
            let mut out = String::new();
            escape.write(&mut out, text);
            ((is_piecewise || out == *text) && !is_refused(text)).then_some(out)
        };
        let write_op = |write_op: &WriteOp| {
            Some(match write_op {
                _ if escape == Escape::None => write_op.clone(),
                WriteOp::Copy(copied) => WriteOp::Copy(text(copied)?),
                WriteOp::Pick { texts, .. } if texts.iter().all(|text| escape.keeps(text) && !is_refused(text)) => {
                    write_op.clone()
                }
                WriteOp::Pick { index, texts } => {
                    WriteOp::Pick { index: *index, texts: texts.iter().map(text).collect::<Option<_>>()? }
                }
                WriteOp::Hole(_, encoder) if !encoder.quotes[0].is_empty() => return None,
                WriteOp::Hole(wire, _) if self.target.graph[*wire].ty.is_scalar() => write_op.clone(),
                WriteOp::Hole(wire, encoder) if is_piecewise && encoder.escape == Escape::None => {
                    WriteOp::Hole(*wire, Encoder { escape, refuses_nul, ..*encoder })
                }
                WriteOp::Branch { condition, then, otherwise } => WriteOp::Branch {
                    condition: *condition,
                    then: self.escaped(then, whole)?,
                    otherwise: self.escaped(otherwise, whole)?,
                },
                WriteOp::Repeat(head, body) => WriteOp::Repeat(head.clone(), self.escaped(body, whole)?),
                WriteOp::Word { bits, .. } if self.target.known(*bits) == Some(b'"'.into()) => return None,
                WriteOp::Word { .. } | WriteOp::Demand(_) => write_op.clone(),
                WriteOp::Excerpt { text, .. } => text.is_kept_by(escape).then(|| write_op.clone())?,
                WriteOp::Hole(..) | WriteOp::Fixup(_) | WriteOp::Row { .. } | WriteOp::Cell { .. } => return None,
            })
        };
        writes.iter().map(write_op).collect()
    }
}
