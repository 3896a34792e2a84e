//! Write ops, which append to a buffer. A sequence of them is a *skeleton*: what a tile, an interpolation or a row becomes.

use super::ascii::AsciiText;
use super::loops::Loop;
use super::wire::Wire;
use crate::encode::{Encoder, Fixup};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(crate) enum WriteOp {
    /// Writes static text.
    Copy(String),
    /// Writes a value.
    Hole(Wire, Encoder),
    /// `condition` is a scalar that holds unless it is zero or None.
    Branch {
        condition: Wire,
        then: Vec<WriteOp>,
        otherwise: Vec<WriteOp>,
    },
    Repeat(Box<Loop>, Vec<WriteOp>),
    Fixup(Fixup),
    /// Evaluates a wire and writes nothing.
    Demand(Wire),
    /// Appends a value to one of the buffer's `cells`. It stands only in a stream's row. JSON and `ext` need cells that keep values.
    Cell {
        column: usize,
        value: Wire,
    },
    /// One of many rows that a traversal writes in a cycle, which any thread may be given.
    /// One with a `heading` is left out if the last such row had the same.
    Row {
        heading: Option<u32>,
        body: Vec<WriteOp>,
    },
    /// A hole that is encoded already: text number `index`.
    Pick {
        index: Wire,
        texts: Arc<[String]>,
    },
    /// A hole that is encoded already: `len ≤ most` bytes of an ASCII text, which has so many from `start` on.
    Excerpt {
        text: Arc<AsciiText>,
        start: Wire,
        len: Wire,
        most: u8,
    },
    /// A hole that is encoded already: the lowest `len ≤ 8` bytes of `bits`, which are ASCII.
    Word {
        bits: Wire,
        len: Wire,
    },
}

impl WriteOp {
    /// The wires that it reads itself, apart from those of its loop and its bodies.
    pub fn operands(&self) -> impl Iterator<Item = Wire> + use<> {
        let operands = match *self {
            WriteOp::Hole(wire, _)
            | WriteOp::Demand(wire)
            | WriteOp::Cell { value: wire, .. }
            | WriteOp::Branch { condition: wire, .. }
            | WriteOp::Pick { index: wire, .. } => [Some(wire), None],
            WriteOp::Word { bits: first, len } | WriteOp::Excerpt { start: first, len, .. } => [Some(first), Some(len)],
            WriteOp::Copy(_) | WriteOp::Fixup(_) | WriteOp::Row { .. } | WriteOp::Repeat(..) => [None, None],
        };
        operands.into_iter().flatten()
    }

    /// Replaces each of its `operands`.
    pub fn map_operands(&mut self, mut map: impl FnMut(Wire) -> Wire) {
        match self {
            WriteOp::Hole(wire, _)
            | WriteOp::Demand(wire)
            | WriteOp::Cell { value: wire, .. }
            | WriteOp::Branch { condition: wire, .. }
            | WriteOp::Pick { index: wire, .. } => *wire = map(*wire),
            WriteOp::Word { bits: first, len } | WriteOp::Excerpt { start: first, len, .. } => {
                (*first, *len) = (map(*first), map(*len))
            }
            WriteOp::Copy(_) | WriteOp::Fixup(_) | WriteOp::Row { .. } | WriteOp::Repeat(..) => {}
        }
    }

    /// The sequences of write ops inside this one.
    pub fn bodies(&self) -> impl Iterator<Item = &[WriteOp]> {
        let bodies = match self {
            WriteOp::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            WriteOp::Repeat(_, body) | WriteOp::Row { body, .. } => [Some(body), None],
            _ => [None, None],
        };
        bodies.into_iter().flatten().map(Vec::as_slice)
    }

    /// Whether it is a row of a traversal, or a loop or branch around one.
    pub fn writes_rows(&self) -> bool {
        matches!(self, WriteOp::Row { .. }) || self.bodies().flatten().any(WriteOp::writes_rows)
    }

    /// Whether the write op reads or moves the buffer's mark.
    pub fn uses_mark(&self) -> bool {
        matches!(self, WriteOp::Fixup(_) | WriteOp::Hole(_, Encoder { guards_dash: true, .. }))
    }
}

/// Appends static text, joining it to any that the write ops end in.
pub(crate) fn push_text(writes: &mut Vec<WriteOp>, text: &str) {
    match writes.last_mut() {
        Some(WriteOp::Copy(last)) => last.push_str(text),
        _ if text.is_empty() => {}
        _ => writes.push(WriteOp::Copy(text.to_owned())),
    }
}

/// Visits every write op, outer ones first.
pub(crate) fn visit_writes<'a>(writes: &'a [WriteOp], visit: &mut impl FnMut(&'a WriteOp)) {
    for write_op in writes {
        visit(write_op);
        write_op.bodies().for_each(|body| visit_writes(body, visit));
    }
}

/// Visits every wire that the write ops read, in the order of rendering.
pub(crate) fn visit_wires(writes: &[WriteOp], mut visit: impl FnMut(Wire)) {
    fn walk(writes: &[WriteOp], visit: &mut impl FnMut(Wire)) {
        for write_op in writes {
            let head = if let WriteOp::Repeat(head, _) = write_op { Some(head) } else { None };
            write_op.operands().for_each(&mut *visit);
            head.inspect(|head| head.reads_before().for_each(&mut *visit));
            write_op.bodies().for_each(|body| walk(body, visit));
            head.inspect(|head| head.reads_after().for_each(&mut *visit));
        }
    }
    walk(writes, &mut visit);
}

/// Whether any of the write ops, or any inside them, passes the test.
pub(crate) fn any_write(writes: &[WriteOp], test: impl Fn(&WriteOp) -> bool) -> bool {
    let mut is_found = false;
    visit_writes(writes, &mut |write_op| is_found = is_found || test(write_op));
    is_found
}
