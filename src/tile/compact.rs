//! The text of a JSON tile without the white space outside its strings.

use crate::encode::{Encoder, Fill, Fixup};
use crate::ir::{Wire, WriteOp, push_text};
use crate::text::Escape;

/// Tracks where JSON text is inside a string. The text may come in parts.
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
    /// `written` maps the wire of a hole outside quotes to the one to write, or to None if it is such a hole.
    pub fn writes(
        &mut self,
        writes: &[WriteOp],
        written: &mut impl FnMut(Wire) -> Option<Wire>,
    ) -> Option<Vec<WriteOp>> {
        // A hole that is neither escaped nor a whole value is raw, or part of a number, which stands between a mark and a check.
        let (mut out, mut has_unchecked_hole) = (Vec::new(), false);
        for write_op in writes {
            let write_op = match write_op {
                WriteOp::Copy(text) => {
                    push_text(&mut out, &text.chars().filter(|&c| self.keeps(c)).collect::<String>());
                    continue;
                }
                WriteOp::Hole(_, Encoder { escape: Escape::JsonTile | Escape::Json, .. }) => write_op.clone(),
                WriteOp::Hole(_, Encoder { format, .. }) if format.width > 0 && format.fill != Fill::Zeros => {
                    return None;
                }
                WriteOp::Hole(value, encoder) => {
                    has_unchecked_hole |= encoder.null.is_empty();
                    WriteOp::Hole(written(*value)?, *encoder)
                }
                WriteOp::Fixup(Fixup::CheckNumber { .. }) => {
                    has_unchecked_hole = false;
                    write_op.clone()
                }
                WriteOp::Fixup(_) if has_unchecked_hole => return None,
                // A body closes the strings that it opens.
                WriteOp::Branch { condition, then, otherwise } => WriteOp::Branch {
                    condition: *condition,
                    then: self.writes(then, written)?,
                    otherwise: self.writes(otherwise, written)?,
                },
                WriteOp::Repeat(head, body) => WriteOp::Repeat(head.clone(), self.writes(body, written)?),
                _ => write_op.clone(),
            };
            out.push(write_op);
        }
        (!has_unchecked_hole).then_some(out)
    }
}
