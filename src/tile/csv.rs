//! Recognises CSV templates. Every field gets a mark, and a bare one that may need quotes is examined at its end.

use super::reader::{Reader, States, advance, push_char};
use super::template::Hole;
use crate::diagnostics::{Diagnostic, Result, bail};
use crate::encode::{Fixup, HoleContext};
use crate::ir::{WriteOp, push_text};
use crate::text::Escape;
use crate::value::Type;

const START: States = 1;
const BARE: States = 2;
/// In a bare field, after a hole that may call for quotes.
const RISKY: States = 4;
const QUOTED: States = 8;
/// After a quote that either closes the field or is the first of two.
const CLOSED: States = 16;

const MARK: WriteOp = WriteOp::Fixup(Fixup::Mark);

pub(super) struct CsvReader;

fn end_field(states: States, out: &mut Vec<WriteOp>) {
    out.extend((states & RISKY != 0).then_some(WriteOp::Fixup(Fixup::QuoteField)));
}

fn after_closing_quote() -> Diagnostic {
    Diagnostic::new("not valid CSV: only a comma or a line end may follow a closing quote")
}

impl Reader for CsvReader {
    fn start(&mut self, out: &mut Vec<WriteOp>) -> States {
        out.push(MARK);
        START
    }

    fn character(&mut self, states: States, c: char, out: &mut Vec<WriteOp>) -> Result<States> {
        let after = advance(states, |state| match (state, c) {
            (QUOTED, '"') => Ok(CLOSED),
            (QUOTED, _) | (START | CLOSED, '"') => Ok(QUOTED),
            (_, ',' | '\n' | '\r') => Ok(START),
            (CLOSED, _) => Err(after_closing_quote()),
            (_, '"') => {
                bail!("not valid CSV: a `\"` stands in a bare field"; help "quote the field, and double the `\"`")
            }
            (RISKY, _) => Ok(RISKY),
            _ => Ok(BARE),
        })?;
        if after == START {
            end_field(states, out);
        }
        push_char(out, c);
        out.extend(matches!(after, START | CLOSED).then_some(MARK));
        Ok(after)
    }

    fn hole(&mut self, states: States, hole: &Hole, out: &mut Vec<WriteOp>) -> Result<States> {
        if states == QUOTED {
            out.push(hole.write_op(HoleContext::Inside(Escape::Quotes)));
            return Ok(QUOTED);
        }
        if states & CLOSED != 0 {
            return Err(after_closing_quote());
        }
        if hole.raw {
            end_field(states, out);
            out.extend([hole.write_op(HoleContext::RAW), MARK]);
            return Ok(BARE);
        }
        out.push(hole.write_op(HoleContext::RAW));
        let is_safe = hole.ty.is_scalar() || hole.ty == Type::Bytes;
        advance(states, |state| Ok(if is_safe && state != RISKY { BARE } else { RISKY }))
    }

    fn leave_body(&mut self, before: States, after: States) -> Result<()> {
        if (before == QUOTED) != (after == QUOTED) {
            bail!("not valid CSV: a body or separator must end inside quotes just when it starts inside them");
        }
        Ok(())
    }

    fn finish(&mut self, states: States, out: &mut Vec<WriteOp>) -> Result<()> {
        if states == QUOTED {
            bail!("not valid CSV: a quote is never closed");
        }
        end_field(states, out);
        Ok(())
    }
}

/// Lets a hole that is a whole field quote itself, and drops the marks that the next mark makes needless.
pub(super) fn simplify(writes: Vec<WriteOp>) -> Vec<WriteOp> {
    let mut out = Vec::new();
    // The index of the latest mark, as long as nothing that reads it has followed.
    let mut unread = None;
    for write_op in writes {
        match write_op {
            WriteOp::Copy(text) => push_text(&mut out, &text),
            WriteOp::Hole(..) => out.push(write_op),
            WriteOp::Fixup(Fixup::Mark) => {
                if let Some(at) = unread {
                    for write_op in out.split_off(at).into_iter().skip(1) {
                        if let WriteOp::Copy(text) = &write_op { push_text(&mut out, text) } else { out.push(write_op) }
                    }
                }
                unread = Some(out.len());
                out.push(MARK);
            }
            _ => match (write_op, out.as_mut_slice()) {
                (WriteOp::Fixup(Fixup::QuoteField), [.., WriteOp::Fixup(Fixup::Mark), WriteOp::Hole(_, encoder)]) => {
                    encoder.escape = Escape::CsvField
                }
                (write_op, _) => {
                    unread = None;
                    out.push(match write_op {
                        WriteOp::Branch { condition, then, otherwise } => {
                            WriteOp::Branch { condition, then: simplify(then), otherwise: simplify(otherwise) }
                        }
                        WriteOp::Repeat(head, body) => WriteOp::Repeat(head, simplify(body)),
                        other => other,
                    });
                }
            },
        }
    }
    out
}
