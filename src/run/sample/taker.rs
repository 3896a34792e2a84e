//! Getting the values of single rows out of an engine.

use super::{Certainty, Sampled, Visit};
use crate::diagnostics::{Diagnostic, Result};
use crate::dsl::Named;
use crate::encode::Buffer;
use crate::ir::{Build, Graph, RowSink, WriteOp};
use crate::value::{Type, View};

/// A cell for each column: a scalar or a str as it is, and any other value as its text.
pub(super) fn cells(graph: &mut Graph, columns: &[&Named]) -> Vec<WriteOp> {
    let cell = |(column, named): (usize, &&Named)| {
        let (b, wire) = (Build::new(graph), named.wire);
        let value = match b.type_of(wire) {
            ty if ty.is_scalar() || ty == Type::Str => wire,
            _ => b.unless_none(&[wire], b.render(vec![WriteOp::Hole(wire, crate::run::format::shown())])),
        };
        WriteOp::Cell { column, value }
    };
    columns.iter().enumerate().map(cell).collect()
}

/// Has an engine write the chosen rows, and takes each from its buffer.
pub(super) struct Taker<'a, 'v> {
    columns: &'a [(String, Type)],
    visit: &'a mut Visit<'v>,
    chosen: std::iter::Peekable<&'a mut dyn Iterator<Item = u128>>,
    /// After so many rows, chosen or not, it ends the engine's work.
    most: u128,
    pub sampled: Sampled,
}

impl<'a, 'v> Taker<'a, 'v> {
    pub fn new(
        columns: &'a [(String, Type)],
        visit: &'a mut Visit<'v>,
        chosen: &'a mut dyn Iterator<Item = u128>,
        most: u128,
    ) -> Self {
        Taker { columns, visit, chosen: chosen.peekable(), most, sampled: Sampled::default() }
    }
}

impl RowSink for Taker<'_, '_> {
    fn drain(&mut self, _: &mut Buffer) -> Result<()> {
        Ok(())
    }

    fn claim(&mut self, _: &mut Buffer, _: Option<u32>) -> Result<bool> {
        if self.sampled.rows == self.most {
            self.sampled.certainty = Certainty::AtLeast;
            return Err(Diagnostic::new("no more rows are wanted"));
        }
        self.sampled.rows += 1;
        Ok(self.chosen.next_if_eq(&(self.sampled.rows - 1)).is_some())
    }

    fn end_row(&mut self, buffer: &mut Buffer) -> Result<()> {
        for (column, (cells, &(_, ty))) in buffer.cells.iter_mut().zip(self.columns).enumerate() {
            let value = match ty {
                _ if !cells.absent.is_empty() => View::None,
                _ if ty.is_scalar() => View::scalar(ty, cells.words[0]),
                _ => View::Str(str::from_utf8(&cells.bytes).expect("it was text")),
            };
            (self.visit)(column, value);
            cells.clear();
        }
        self.sampled.seen += 1;
        self.sampled.bytes += buffer.text.len() as u64;
        buffer.clear();
        Ok(())
    }
}
