//! Builds a skeleton from left to right.

use crate::encode::{Encoder, HoleFormat, Notation};
use crate::ir::{Build, Wire, WriteOp, push_text};

#[derive(Default)]
#[must_use]
pub(super) struct TextBuilder(Vec<WriteOp>);

impl TextBuilder {
    pub fn text(mut self, text: &str) -> TextBuilder {
        push_text(&mut self.0, text);
        self
    }

    pub fn show(self, value: Wire) -> TextBuilder {
        self.formatted(value, HoleFormat::default())
    }

    pub fn formatted(mut self, value: Wire, format: HoleFormat) -> TextBuilder {
        self.0.push(WriteOp::Hole(value, Encoder::bare(Notation::Shown, format)));
        self
    }

    pub fn branch(mut self, condition: Wire, then: TextBuilder, otherwise: TextBuilder) -> TextBuilder {
        self.0.push(WriteOp::Branch { condition, then: then.0, otherwise: otherwise.0 });
        self
    }

    /// The finished text. Even a constant one evaluates `source`, and is None if that is.
    pub fn finish(mut self, b: &Build<'_>, source: Wire) -> Wire {
        if matches!(self.0[..], [] | [WriteOp::Copy(_)]) {
            self.0.push(WriteOp::Demand(source));
        }
        b.text(self.0)
    }
}
