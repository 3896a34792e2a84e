//! Compacting documents, which are the texts that JSON tiles give.

use crate::ir::{Build, Builder, Effects, Graph, Node, Op, Wire, deeper};
use crate::tile::Compactor;
use crate::value::Type;

impl Graph {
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
        let Node { op, mut operands, effects, site, .. } = self[document].clone();
        let writes = match op {
            Op::If | Op::After | Op::Unwrap | Op::Volatile => {
                let first = usize::from(matches!(op, Op::If | Op::After));
                operands[first..].iter_mut().for_each(|value| *value = self.compact(*value));
                return self.push(op, &operands, Type::Str);
            }
            // A second skeleton would repeat the effects in its loops.
            Op::Render(writes) if !effects.intersects(Effects::IMPURE) => {
                let mut written =
                    |value| (self[value].is_document || self[value].ty != Type::Str).then(|| self.compact(value));
                Compactor::default().writes(&writes, &mut written)
            }
            _ => None,
        };
        self.site = site.or(self.site.take());
        match writes {
            Some(writes) => Build::new(self).render(writes),
            None => Build::new(self).compact_json(document),
        }
    }
}
