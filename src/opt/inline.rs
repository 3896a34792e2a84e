//! Deleting work at holes: a rendered text is written in place, and a choice among constants is encoded ahead.

use super::OptLevel;
use super::rewriter::{Outer, Rewriter};
use crate::encode::Encoder;
use crate::ir::Wire;
use crate::ir::{Effects, Op, WriteOp, push_text, visit_writes};
use crate::text::{END_OF_DATA, Escape};
use crate::value::{Type, Value, View};

/// The most write ops of a text that is written in place though others read it too.
const SHARED_LIMIT: usize = 16;
/// The most write ops of any other, but for one that the row holds. A chain of joins would else be copied at each link.
const SOLE_LIMIT: usize = 256;
/// The most choices within each other that are made branches at a hole, and the largest that is so though others read it.
const MOST_SPLITS: u32 = 8;
const SHARED_COST: u16 = 100;
/// The most bytes of a choice that is encoded ahead.
const PICK_LIMIT: usize = 64 << 10;

pub(super) fn uses_mark(writes: &[WriteOp]) -> bool {
    let mut found = false;
    visit_writes(writes, &mut |write_op| found |= write_op.uses_mark());
    found
}

impl Rewriter<'_> {
    /// Appends the write ops of the text `value`, the copy of `source`, in place of a hole that shows it.
    pub(super) fn inline(
        &mut self,
        source: Wire,
        value: Wire,
        encoder: &Encoder,
        outer: &Outer,
        out: &mut Vec<WriteOp>,
    ) -> bool {
        let Op::Render(writes) = &self.target.graph[value].op else { return false };
        // A host's pull keeps each tile's text by itself.
        if !self.target.is_stream() && self.target.graph[value].is_costly() {
            return false;
        }
        let is_sole =
            !outer.is_shared && self.uses[source.index()] == 1 && matches!(self.source[source].op, Op::Render(_));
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
        let fits = if is_sole { outer.is_row || size <= SOLE_LIMIT } else { !loops && size <= SHARED_LIMIT };
        // A buffer has one mark, and what a fix sees must not be escaped yet.
        let (escape, quotes) = encoder.for_text();
        if !fits || uses_mark(writes) && (outer.uses_mark || escape != Escape::None) {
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

    /// The least that some write ops write, where what cannot be part of `\.` counts as longer than that.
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

    /// Pieces that write what these do as a CSV field, if whether that needs quotes follows from its fixed texts.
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

    /// Pieces that write what these do, escaped as by `whole`.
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
                WriteOp::Excerpt { text, .. } => escape.keeps(text).then(|| write_op.clone())?,
                WriteOp::Hole(..) | WriteOp::Fixup(_) | WriteOp::Row { .. } | WriteOp::Cell { .. } => return None,
            })
        };
        writes.iter().map(write_op).collect()
    }

    /// Appends a hole of a scalar that may be None as a branch, in which it can be picked or packed.
    pub(super) fn unless_null(&mut self, value: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) -> bool {
        let node = &self.target.graph[value];
        let repays = node.ty == Type::Bool && self.target.is_stream()
            || node.ty.is_scalar() && self.target.passes == OptLevel::Native;
        if !node.nullable || !repays {
            return false;
        }
        let Ok(null) = encoder.encoded(View::None) else { return false };
        let (b, mut then) = (self.build(), Vec::new());
        let (condition, value) = (b.present(value), b.push(Op::Unwrap, &[value], b.type_of(value)));
        self.hole(value, encoder, &mut then);
        out.push(WriteOp::Branch { condition, then, otherwise: vec![WriteOp::Copy(null)] });
        true
    }

    /// Appends a hole of a stream that shows one of two texts as a branch, so that each can be written in place.
    pub(super) fn split_hole(
        &mut self,
        source: Wire,
        encoder: &Encoder,
        outer: &Outer,
        out: &mut Vec<WriteOp>,
    ) -> bool {
        let (node, hole) = (&self.source[source], |wire| WriteOp::Hole(wire, *encoder));
        let is_shared = outer.is_shared || self.uses[source.index()] > 1;
        if node.ty != Type::Str
            || !self.target.is_stream()
            || outer.splits >= MOST_SPLITS
            || is_shared && node.cost > SHARED_COST
        {
            return false;
        }
        let writes = match (&node.op, &node.operands[..]) {
            (Op::If, &[condition, then, otherwise]) => {
                vec![WriteOp::Branch { condition, then: vec![hole(then)], otherwise: vec![hole(otherwise)] }]
            }
            (Op::After, &[effect, value]) => vec![WriteOp::Demand(effect), hole(value)],
            _ => return false,
        };
        self.copy_writes(&writes, &Outer { is_shared, splits: outer.splits + 1, ..*outer }, out);
        true
    }

    /// Appends a hole that shows a bool, or one of a table's constants, as a choice among finished texts.
    pub(super) fn pick(&mut self, value: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) -> bool {
        let node = &self.target.graph[value];
        let flags = [Value::from(false), Value::from(true)];
        let (values, index) = match &node.op {
            _ if encoder.guards_dash || node.nullable => return false,
            Op::Table(values) => (&values[..], node.operands[0]),
            _ if node.ty == Type::Bool => (&flags[..], value),
            _ => return false,
        };
        let mut room = PICK_LIMIT;
        let encode = |value: &Value| {
            let text = encoder.encoded(Some(value.view()).filter(|value| value.size() <= room)?).ok()?;
            room = room.checked_sub(text.len() + 8)?;
            Some(text)
        };
        let key = (if matches!(node.op, Op::Table(_)) { values.as_ptr().addr() } else { 0 }, *encoder);
        let Some(texts) = self.picked.get(&key).cloned().or_else(|| values.iter().map(encode).collect()) else {
            return false;
        };
        self.picked.insert(key, texts.clone());
        let index = self.build().min(index, texts.len() as u64 - 1);
        out.push(WriteOp::Pick { index, texts });
        true
    }
}
