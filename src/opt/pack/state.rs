//! The state of the pass, and how it chooses among its ways to write a hole.

use crate::encode::Encoder;
use crate::ir::{Wire, WriteOp};
use crate::opt::rewriter::{Pass, Rewriter};
use crate::value::Value;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Pack {
    /// How many holes were packed for the row function, and for column passes.
    pub row_wise: usize,
    pub column_wise: usize,
    /// How many days were given a text of their own.
    pub listed_days: u64,
    /// The texts of the small numbers, for each encoder that shows some.
    pub small_numbers: foldhash::HashMap<Encoder, Arc<[String]>>,
    /// The table that tells which excerpts need quotes, by the address of their text.
    pub distances: foldhash::HashMap<usize, Arc<[Value]>>,
}

impl Pass for Pack {
    fn hole(rewriter: &mut Rewriter<'_, Self>, source: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) {
        let copy = rewriter.copy(source);
        let is_scalar = rewriter.target.graph[copy].ty.is_scalar();
        if !(is_scalar && rewriter.unless_null(copy, encoder, out, Rewriter::pack)) {
            rewriter.pack(copy, encoder, out);
        }
    }
}

impl Rewriter<'_, Pack> {
    /// Appends a hole of a value of the target. One whose format or range is not covered keeps its general writer.
    pub fn pack(&mut self, value: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) {
        let is_constant = self.target.graph[value].constant().is_some();
        if is_constant || !self.pack_number(value, encoder, out) && !self.pack_excerpt(value, encoder, out) {
            self.push_hole(value, encoder, out);
        }
    }
}
