//! A skeleton, put together from left to right.

use crate::encode::{Encoder, Format, Notation};
use crate::ir::Wire;
use crate::ir::{Build, Piece, push_text};

#[derive(Default)]
#[must_use]
pub(super) struct Phrase(Vec<Piece>);

impl Phrase {
    pub fn text(mut self, text: &str) -> Phrase {
        push_text(&mut self.0, text);
        self
    }

    pub fn show(self, value: Wire) -> Phrase {
        self.formatted(value, Format::default())
    }

    pub fn formatted(mut self, value: Wire, format: Format) -> Phrase {
        self.0.push(Piece::Hole(value, Encoder::bare(Notation::Shown, format)));
        self
    }

    pub fn branch(mut self, condition: Wire, then: Phrase, otherwise: Phrase) -> Phrase {
        self.0.push(Piece::Branch { condition, then: then.0, otherwise: otherwise.0 });
        self
    }

    /// The text made from `source`. Even a fixed one evaluates that, and is None if it is.
    pub fn finish(mut self, b: &Build<'_>, source: Wire) -> Wire {
        if matches!(self.0[..], [] | [Piece::Copy(_)]) {
            self.0.push(Piece::Demand(source));
        }
        b.text(self.0)
    }
}
