//! The skeleton: what a tile, an interpolation or a row format comes down to.

use super::wire::Wire;
use crate::comprehension::Space;
use crate::encode::{Encoder, Fix};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(crate) enum Piece {
    Copy(String),
    Hole(Wire, Encoder),
    /// `condition` is a scalar that holds unless it is zero or None.
    Branch {
        condition: Wire,
        then: Vec<Piece>,
        otherwise: Vec<Piece>,
    },
    Repeat(Box<Loop>, Vec<Piece>),
    Fix(Fix),
    /// Evaluates a wire and writes nothing.
    Demand(Wire),
    /// Appends a value, which is neither JSON nor an `ext`, to one of the page's `cells`. It stands only in a stream's row.
    Cell {
        column: usize,
        value: Wire,
    },
    /// One of many rows that a traversal writes in a cycle, which any thread may be given.
    /// One with a `heading` is left out if the last such row had the same.
    Row {
        heading: Option<u32>,
        body: Vec<Piece>,
    },
    /// A hole that is encoded already: text number `index`.
    Pick {
        index: Wire,
        texts: Arc<[String]>,
    },
    /// A hole that is encoded already: `len ≤ most` bytes of an ASCII text, which has so many from `start` on.
    Excerpt {
        text: &'static str,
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

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    /// The number of the repetition, from 0. Its scope is the loop's.
    pub index: Wire,
    pub over: Over,
}

#[derive(Clone, Debug)]
pub(crate) enum Over {
    /// So many repetitions: a u64 that is not None.
    Count(Wire),
    /// The tuples of a space, with the wires that its expressions and elements number.
    Space { space: Arc<Space>, expressions: Vec<Wire>, elements: Vec<Wire> },
}

impl Piece {
    /// The sequences of pieces inside this one.
    pub fn bodies(&self) -> impl Iterator<Item = &[Piece]> {
        let bodies = match self {
            Piece::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Piece::Repeat(_, body) | Piece::Row { body, .. } => [Some(body), None],
            _ => [None, None],
        };
        bodies.into_iter().flatten().map(Vec::as_slice)
    }

    /// Whether it is a row of a traversal, or a loop or branch around one.
    pub fn writes_rows(&self) -> bool {
        matches!(self, Piece::Row { .. }) || self.bodies().flatten().any(Piece::writes_rows)
    }

    /// Whether the piece reads or moves the page's mark.
    pub fn uses_mark(&self) -> bool {
        matches!(self, Piece::Fix(_) | Piece::Hole(_, Encoder { guards_dash: true, .. }))
    }
}

/// Appends static text, joining it to any that the pieces end in.
pub(crate) fn push_text(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Copy(last)) => last.push_str(text),
        _ if text.is_empty() => {}
        _ => pieces.push(Piece::Copy(text.to_owned())),
    }
}

/// Visits every piece, outer ones first.
pub(crate) fn visit_pieces<'a>(pieces: &'a [Piece], visit: &mut impl FnMut(&'a Piece)) {
    for piece in pieces {
        visit(piece);
        piece.bodies().for_each(|body| visit_pieces(body, visit));
    }
}

/// Visits every wire that the pieces read, in the order of rendering.
pub(crate) fn visit_wires(pieces: &[Piece], mut visit: impl FnMut(Wire)) {
    visit_pieces(pieces, &mut |piece| match piece {
        Piece::Hole(wire, _)
        | Piece::Demand(wire)
        | Piece::Cell { value: wire, .. }
        | Piece::Branch { condition: wire, .. }
        | Piece::Pick { index: wire, .. } => visit(*wire),
        Piece::Word { bits: first, len } | Piece::Excerpt { start: first, len, .. } => {
            [*first, *len].into_iter().for_each(&mut visit)
        }
        Piece::Repeat(head, _) => match &head.over {
            Over::Count(count) => visit(*count),
            Over::Space { expressions, .. } => expressions.iter().copied().for_each(&mut visit),
        },
        Piece::Copy(_) | Piece::Fix(_) | Piece::Row { .. } => {}
    });
}
