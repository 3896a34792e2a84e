//! The mistakes that a compile has found so far.

use crate::diagnostics::{Diagnostic, Span};
use foldhash::HashSet;

#[derive(Clone, Default)]
pub(super) struct Mistakes {
    found: Vec<Diagnostic>,
    places: HashSet<Span>,
    is_final: bool,
}

impl Mistakes {
    /// Keeps one mistake for each place, since the text of a module or a column is lowered many times.
    pub fn add(&mut self, mistake: Diagnostic) {
        if self.is_final || mistake.is_reported() {
            return;
        }
        self.is_final = mistake.is_fatal();
        if mistake.span().is_none_or(|span| self.places.insert(span)) || self.is_final {
            self.found.push(mistake);
        }
    }

    pub fn extend(&mut self, mistakes: impl IntoIterator<Item = Diagnostic>) {
        mistakes.into_iter().for_each(|mistake| self.add(mistake));
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// Whether one of them has ended the compile.
    pub fn is_final(&self) -> bool {
        self.is_final
    }

    /// The program's own come first, and then those of each module file.
    pub fn in_source_order(mut self) -> Vec<Diagnostic> {
        self.found.sort_by_key(|mistake| mistake.span().map_or(u32::MAX, |span| span.start));
        self.found
    }
}
