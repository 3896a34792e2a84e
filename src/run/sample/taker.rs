//! Getting the values of single rows out of an engine.

use crate::diagnostics::{Diagnostic, Result};
use crate::encode::Buffer;
use crate::ir::{Build, Graph, RowSink, WriteOp};
use crate::run::keys::RowConsumer;
use crate::run::schema::{Field, Schema};
use crate::value::{Type, View};
use std::ops::Range;

/// How many rows the run has, and how many of them were seen.
#[derive(Default)]
pub(crate) struct Sampled {
    pub rows: u128,
    pub certainty: Certainty,
    pub seen: u64,
    /// What those came to in the request's format.
    pub bytes: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Certainty {
    #[default]
    Exact,
    Estimated,
    AtLeast,
}

/// Takes the value of a column. One that is no scalar comes as its text.
pub(super) type Visit<'v> = dyn FnMut(usize, View<'_>) + 'v;

/// A cell for each column: a scalar or a str as it is, and any other value as its text.
pub(super) fn cells(graph: &mut Graph, schema: &Schema) -> Vec<WriteOp> {
    let cell = |(column, &Field { wire, ty, .. })| {
        let b = Build::new(graph);
        let value = match ty {
            _ if ty.is_scalar() || ty == Type::Str => wire,
            _ => b.unless_none(&[wire], b.render(vec![WriteOp::Hole(wire, Default::default())])),
        };
        WriteOp::Cell { column, value }
    };
    schema.fields.iter().enumerate().map(cell).collect()
}

/// Has an engine write the chosen rows, and takes each from its buffer.
pub(super) struct Taker<'a, 'v> {
    schema: &'a Schema,
    visit: &'a mut Visit<'v>,
    chosen: std::iter::Peekable<&'a mut dyn Iterator<Item = u128>>,
    /// After so many rows, chosen or not, it ends the engine's work.
    most: u128,
    pub sampled: Sampled,
    /// What it has yet to ask of a cursor.
    pub places: Range<u64>,
}

impl<'a, 'v> Taker<'a, 'v> {
    pub fn new(
        schema: &'a Schema,
        visit: &'a mut Visit<'v>,
        chosen: &'a mut dyn Iterator<Item = u128>,
        most: u128,
    ) -> Self {
        Taker { schema, visit, chosen: chosen.peekable(), most, sampled: Sampled::default(), places: 0..0 }
    }
}

impl RowSink for Taker<'_, '_> {
    fn begin_row(&mut self, _: &mut Buffer, _: Option<u32>) -> Result<bool> {
        if self.sampled.rows == self.most {
            self.sampled.certainty = Certainty::AtLeast;
            return Err(Diagnostic::new("no more rows are wanted"));
        }
        self.sampled.rows += 1;
        Ok(self.chosen.next_if_eq(&(self.sampled.rows - 1)).is_some())
    }

    fn end_row(&mut self, buffer: &mut Buffer) -> Result<()> {
        for (column, (cells, &Field { ty, .. })) in buffer.cells.iter_mut().zip(&self.schema.fields).enumerate() {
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

impl RowConsumer for Taker<'_, '_> {
    fn next_unit(&mut self, _: &mut Buffer) -> Result<Range<u64>> {
        Ok(std::mem::take(&mut self.places))
    }

    fn admit(&mut self, _: &mut Buffer, wanted: u64) -> Result<u64> {
        Ok(wanted)
    }

    fn wrote(&mut self, _: &mut Buffer, _: u64) -> Result<()> {
        Ok(())
    }
}
