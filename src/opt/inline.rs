//! Deleting work at holes: a rendered text is written in place, and a choice among constants is encoded ahead.

use super::Passes;
use super::rewriter::{Outer, Rebuild};
use crate::encode::Encoder;
use crate::ir::Wire;
use crate::ir::{Facts, Op, Piece, push_text, visit_pieces};
use crate::text::{END_OF_DATA, Escape};
use crate::value::{Type, Value, View};

/// The most pieces of a text that is written in place though others read it too.
const SHARED_LIMIT: usize = 16;
/// The most pieces of any other, but for one that the row holds. A chain of joins would else be copied at each link.
const SOLE_LIMIT: usize = 256;
/// The most choices within each other that are made branches at a hole, and the largest that is so though others read it.
const MOST_SPLITS: u32 = 8;
const SHARED_COST: u16 = 100;
/// The most bytes of a choice that is encoded ahead.
const PICK_LIMIT: usize = 64 << 10;

pub(super) fn uses_mark(pieces: &[Piece]) -> bool {
    let mut found = false;
    visit_pieces(pieces, &mut |piece| found |= piece.uses_mark());
    found
}

impl Rebuild<'_> {
    /// Appends the pieces of the text `value`, the copy of `source`, in place of a hole that shows it.
    pub(super) fn inline(
        &mut self,
        source: Wire,
        value: Wire,
        encoder: &Encoder,
        outer: &Outer,
        out: &mut Vec<Piece>,
    ) -> bool {
        let Op::Render(pieces) = &self.target.graph[value].op else { return false };
        // A host's pull keeps each tile's text by itself.
        if !self.target.is_stream() && self.target.graph[value].is_costly() {
            return false;
        }
        let is_sole =
            !outer.is_shared && self.uses[source.index()] == 1 && matches!(self.source[source].op, Op::Render(_));
        let is_short = || {
            pieces.len() <= SHARED_LIMIT
                && pieces.iter().all(|piece| piece.bodies().all(|body| body.len() <= SHARED_LIMIT))
        };
        if encoder.format.width > 0 || !is_sole && !is_short() {
            return false;
        }
        let (mut size, mut loops) = (0, false);
        visit_pieces(pieces, &mut |piece| {
            size += if let Piece::Copy(text) = piece { 1 + text.len() / 64 } else { 1 };
            loops |= matches!(piece, Piece::Repeat(..));
        });
        // Written in place, a loop could run more often than it did.
        let node = &self.target.graph[value];
        if loops && (node.facts.intersects(Facts::IMPURE) || node.scope != self.target.graph.scope) {
            return false;
        }
        let fits = if is_sole { outer.is_row || size <= SOLE_LIMIT } else { !loops && size <= SHARED_LIMIT };
        // A page has one mark, and what a fix sees must not be escaped yet.
        let (escape, quotes) = encoder.for_text();
        if !fits || uses_mark(pieces) && (outer.uses_mark || escape != Escape::None) {
            return false;
        }
        // The pieces are judged one by one, so together they must not make a field that is quoted for being empty or `\.`.
        if escape.is_csv() && self.least_weight(pieces) <= END_OF_DATA.len() as u64 {
            return false;
        }
        let escape = if escape.is_csv() { Escape::CsvField } else { escape };
        let (pieces, whole) = (pieces.clone(), Encoder { escape, ..*encoder });
        let Some(escaped) = self.escaped(&pieces, &whole).or_else(|| self.quoted_field(&pieces, &whole)) else {
            return false;
        };
        push_text(out, quotes[0]);
        for piece in escaped {
            if let Piece::Copy(text) = &piece { push_text(out, text) } else { out.push(piece) }
        }
        push_text(out, quotes[1]);
        true
    }

    /// The least that some pieces write, where what cannot be part of `\.` counts as longer than that.
    fn least_weight(&self, pieces: &[Piece]) -> u64 {
        let weight = |text: &String| if END_OF_DATA.contains(text) { text.len() as u64 } else { u64::MAX };
        let least = |len: &Wire| self.target.range(*len).bits().0;
        let weights = pieces.iter().map(|piece| match piece {
            Piece::Copy(text) => weight(text),
            Piece::Pick { texts, .. } => texts.iter().map(weight).min().unwrap_or(0),
            Piece::Hole(wire, _) if self.target.graph[*wire].ty.is_scalar() && !self.target.graph[*wire].nullable => {
                u64::MAX
            }
            Piece::Word { len, .. } if least(len) > 0 => u64::MAX,
            Piece::Excerpt { len, .. } => least(len),
            Piece::Branch { then, otherwise, .. } => self.least_weight(then).min(self.least_weight(otherwise)),
            _ => 0,
        });
        weights.fold(0, u64::saturating_add)
    }

    /// Pieces that write what these do as a CSV field, if whether that needs quotes follows from its fixed texts.
    fn quoted_field(&mut self, pieces: &[Piece], whole: &Encoder) -> Option<Vec<Piece>> {
        let inside = Encoder { escape: Escape::Quotes, ..*whole };
        let escaped = self.escaped(pieces, &inside).filter(|_| whole.escape == Escape::CsvField)?;
        let needs_quotes = |text: &str| !Escape::CsvField.keeps_characters(text);
        let quote = if pieces.iter().any(|piece| matches!(piece, Piece::Copy(text) if needs_quotes(text))) {
            Piece::Copy("\"".to_owned())
        } else {
            let mut index = self.build().constant(0u64);
            for piece in pieces {
                match piece {
                    Piece::Pick { index: pick, texts } if texts.iter().any(|text| needs_quotes(text)) => {
                        self.target.graph[*pick].is_total().then_some(())?;
                        let b = self.build();
                        index = b.or(index, b.table(texts.iter().map(|text| u64::from(needs_quotes(text))), *pick));
                    }
                    _ => _ = self.escaped(std::slice::from_ref(piece), whole)?,
                }
            }
            Piece::Pick { index, texts: ["", "\""].map(str::to_owned).into() }
        };
        Some([quote.clone()].into_iter().chain(escaped).chain([quote]).collect())
    }

    /// Pieces that write what these do, escaped as by `whole`.
    fn escaped(&self, pieces: &[Piece], whole: &Encoder) -> Option<Vec<Piece>> {
        let &Encoder { escape, refuses_nul, .. } = whole;
        // Otherwise every piece must be sure to need no escape.
        let is_piecewise = escape.is_piecewise();
        let is_refused = |text: &str| refuses_nul.is_some() && text.contains('\0');
        let text = |text: &String| {
            let mut out = String::new();
            escape.write(&mut out, text);
            ((is_piecewise || out == *text) && !is_refused(text)).then_some(out)
        };
        let piece = |piece: &Piece| {
            Some(match piece {
                _ if escape == Escape::None => piece.clone(),
                Piece::Copy(copied) => Piece::Copy(text(copied)?),
                Piece::Pick { texts, .. } if texts.iter().all(|text| escape.keeps(text) && !is_refused(text)) => {
                    piece.clone()
                }
                Piece::Pick { index, texts } => {
                    Piece::Pick { index: *index, texts: texts.iter().map(text).collect::<Option<_>>()? }
                }
                Piece::Hole(_, encoder) if !encoder.quotes[0].is_empty() => return None,
                Piece::Hole(wire, _) if self.target.graph[*wire].ty.is_scalar() => piece.clone(),
                Piece::Hole(wire, encoder) if is_piecewise && encoder.escape == Escape::None => {
                    Piece::Hole(*wire, Encoder { escape, refuses_nul, ..*encoder })
                }
                Piece::Branch { condition, then, otherwise } => Piece::Branch {
                    condition: *condition,
                    then: self.escaped(then, whole)?,
                    otherwise: self.escaped(otherwise, whole)?,
                },
                Piece::Repeat(head, body) => Piece::Repeat(head.clone(), self.escaped(body, whole)?),
                Piece::Word { bits, .. } if self.target.known(*bits) == Some(b'"'.into()) => return None,
                Piece::Word { .. } | Piece::Demand(_) => piece.clone(),
                Piece::Excerpt { text, .. } => escape.keeps(text).then(|| piece.clone())?,
                Piece::Hole(..) | Piece::Fix(_) | Piece::Row { .. } | Piece::Cell { .. } => return None,
            })
        };
        pieces.iter().map(piece).collect()
    }

    /// Appends a hole of a scalar that may be None as a branch, in which it can be picked or packed.
    pub(super) fn unless_null(&mut self, value: Wire, encoder: &Encoder, out: &mut Vec<Piece>) -> bool {
        let node = &self.target.graph[value];
        let repays = node.ty == Type::Bool && self.target.is_stream()
            || node.ty.is_scalar() && self.target.passes == Passes::Native;
        if !node.nullable || !repays {
            return false;
        }
        let Ok(null) = encoder.encoded(View::None) else { return false };
        let (b, mut then) = (self.build(), Vec::new());
        let (condition, value) = (b.present(value), b.push(Op::Unwrap, &[value], b.type_of(value)));
        self.hole(value, encoder, &mut then);
        out.push(Piece::Branch { condition, then, otherwise: vec![Piece::Copy(null)] });
        true
    }

    /// Appends a hole of a stream that shows one of two texts as a branch, so that each can be written in place.
    pub(super) fn split_hole(&mut self, source: Wire, encoder: &Encoder, outer: &Outer, out: &mut Vec<Piece>) -> bool {
        let (node, hole) = (&self.source[source], |wire| Piece::Hole(wire, *encoder));
        let is_shared = outer.is_shared || self.uses[source.index()] > 1;
        if node.ty != Type::Str
            || !self.target.is_stream()
            || outer.splits >= MOST_SPLITS
            || is_shared && node.cost > SHARED_COST
        {
            return false;
        }
        let pieces = match (&node.op, &node.operands[..]) {
            (Op::If, &[condition, then, otherwise]) => {
                vec![Piece::Branch { condition, then: vec![hole(then)], otherwise: vec![hole(otherwise)] }]
            }
            (Op::After, &[effect, value]) => vec![Piece::Demand(effect), hole(value)],
            _ => return false,
        };
        self.copy_pieces(&pieces, &Outer { is_shared, splits: outer.splits + 1, ..*outer }, out);
        true
    }

    /// Appends a hole that shows a bool, or one of a table's constants, as a choice among finished texts.
    pub(super) fn pick(&mut self, value: Wire, encoder: &Encoder, out: &mut Vec<Piece>) -> bool {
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
        out.push(Piece::Pick { index, texts });
        true
    }
}
