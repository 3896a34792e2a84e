//! Documents: the texts that JSON tiles give, which other JSON holds as they are and not as strings.

use super::{Facts, Graph, Node, deeper};
use crate::library::{Build, Builder, Op};
use crate::tile::Compactor;
use crate::value::{Type, Wire};

impl Graph {
    /// Notes that a text which was just pushed is a document.
    pub fn mark_document(&mut self, text: Wire) {
        self.nodes[text.index()].is_document = true;
    }

    /// Whether a node only hands on documents, or else None.
    pub(super) fn passes_document(&self, node: &Node) -> bool {
        let values = match node.op {
            Op::If | Op::After => &node.operands[1..],
            Op::Unwrap | Op::Volatile => &node.operands[..],
            _ => return false,
        };
        let is_none = |value: Wire| self[value].constant().is_some_and(|constant| constant.view().is_none());
        let mut texts = values.iter().filter(|&&value| !is_none(value)).peekable();
        texts.peek().is_some() && texts.all(|&value| self[value].is_document)
    }

    /// The same value, but no document.
    pub fn plain_text(&mut self, value: Wire) -> Wire {
        if !self[value].is_document {
            return value;
        }
        let b = Build::new(self);
        let text = b.after(b.constant(true), value);
        self.nodes[text.index()].is_document = false;
        text
    }

    /// A document without white space outside its strings, which fails unless it is valid. Any other value stays.
    pub fn compact(&mut self, value: Wire) -> Wire {
        if !self[value].is_document {
            return value;
        }
        if let Some(&compact) = self.compacted.get(&value) {
            return compact;
        }
        let site = self.site.clone();
        let compact = deeper(|| self.compacted(value));
        self.site = site;
        self.mark_document(compact);
        self.compacted.extend([(value, compact), (compact, compact)]);
        compact
    }

    fn compacted(&mut self, document: Wire) -> Wire {
        let Node { op, mut operands, facts, site, .. } = self[document].clone();
        let pieces = match op {
            Op::If | Op::After | Op::Unwrap | Op::Volatile => {
                let first = usize::from(matches!(op, Op::If | Op::After));
                operands[first..].iter_mut().for_each(|value| *value = self.compact(*value));
                return self.push(op, &operands, Type::Str);
            }
            // A second skeleton would repeat the effects in its loops.
            Op::Render(pieces) if !facts.intersects(Facts::IMPURE) => {
                let mut written =
                    |value| (self[value].is_document || self[value].ty != Type::Str).then(|| self.compact(value));
                Compactor::default().pieces(&pieces, &mut written)
            }
            _ => None,
        };
        self.site = site.or(self.site.take());
        match pieces {
            Some(pieces) => Build::new(self).render(pieces),
            None => Build::new(self).compact_json(document),
        }
    }
}
