//! The text of a JSON tile without the white space outside its strings.

use crate::encode::{Encoder, Fill, Fix};
use crate::ir::Wire;
use crate::ir::{Piece, push_text};
use crate::text::Escape;

/// Follows JSON text, which may come in parts.
#[derive(Default)]
pub(crate) struct Compactor {
    in_string: bool,
    is_escaped: bool,
}

impl Compactor {
    /// Whether the next character is to be kept.
    #[inline]
    pub fn keeps(&mut self, c: char) -> bool {
        match c {
            _ if self.is_escaped => self.is_escaped = false,
            '\\' => self.is_escaped = true,
            '"' => self.in_string = !self.in_string,
            ' ' | '\t' | '\n' | '\r' => return self.in_string,
            _ => {}
        }
        true
    }

    /// The skeleton of the compact text, unless a hole may write white space or what is no JSON, as a raw one may.
    /// `written` gives the wire to write for a hole outside quotes, unless it may.
    pub fn pieces(&mut self, pieces: &[Piece], written: &mut impl FnMut(Wire) -> Option<Wire>) -> Option<Vec<Piece>> {
        // A hole that is neither escaped nor a whole value is raw, or part of a number, which stands between a mark and a check.
        let (mut out, mut has_unchecked_hole) = (Vec::new(), false);
        for piece in pieces {
            let piece = match piece {
                Piece::Copy(text) => {
                    push_text(&mut out, &text.chars().filter(|&c| self.keeps(c)).collect::<String>());
                    continue;
                }
                Piece::Hole(_, Encoder { escape: Escape::JsonTile, .. }) => piece.clone(),
                Piece::Hole(_, Encoder { format, .. }) if format.width > 0 && format.fill != Fill::Zeros => {
                    return None;
                }
                Piece::Hole(value, encoder) => {
                    has_unchecked_hole |= encoder.null.is_empty();
                    Piece::Hole(written(*value)?, *encoder)
                }
                Piece::Fix(Fix::CheckNumber { .. }) => {
                    has_unchecked_hole = false;
                    piece.clone()
                }
                Piece::Fix(_) if has_unchecked_hole => return None,
                // A body closes the strings that it opens.
                Piece::Branch { condition, then, otherwise } => Piece::Branch {
                    condition: *condition,
                    then: self.pieces(then, written)?,
                    otherwise: self.pieces(otherwise, written)?,
                },
                Piece::Repeat(head, body) => Piece::Repeat(head.clone(), self.pieces(body, written)?),
                _ => piece.clone(),
            };
            out.push(piece);
        }
        (!has_unchecked_hole).then_some(out)
    }
}
