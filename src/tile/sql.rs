//! Recognises SQL templates, as far as quotes and comments go.

use super::template::{Reader, States, advance, push_char};
use super::{Encoder, Fix, Hole, Piece, Position};
use crate::error::{Result, bail};
use crate::text::Escape;
use crate::value::Type;

const CODE: States = 1;
const AFTER_DASH: States = 2;
const AFTER_SLASH: States = 4;
/// After a raw hole, which may have ended in a dash.
const AFTER_RAW: States = 8;
const LITERAL: States = 16;
const IDENTIFIER: States = 32;
const LINE_COMMENT: States = 64;
const BLOCK_COMMENT: States = 128;
const AFTER_STAR: States = 256;

const COMMENT: States = LINE_COMMENT | BLOCK_COMMENT | AFTER_STAR;

pub(super) struct Sql;

fn position(states: States) -> Result<Position> {
    Ok(match states {
        _ if states & COMMENT != 0 => bail!("a hole or directive cannot stand in an SQL comment, nor end in one"),
        LITERAL => Position::Inside(Escape::Apostrophes),
        IDENTIFIER => Position::Inside(Escape::Quotes),
        _ if states & (LITERAL | IDENTIFIER) != 0 => {
            bail!("this is inside SQL quotes after some branches and outside after others")
        }
        _ => Position::SqlValue,
    })
}

impl Reader for Sql {
    fn start(&mut self, out: &mut Vec<Piece>) -> States {
        out.push(Piece::Fix(Fix::Mark));
        CODE
    }

    fn character(&mut self, states: States, c: char, out: &mut Vec<Piece>) -> Result<States> {
        push_char(out, c);
        advance(states, |state| {
            Ok(match (state, c) {
                (LITERAL, '\'') | (IDENTIFIER, '"') | (LINE_COMMENT, '\n') | (AFTER_STAR, '/') => CODE,
                (LITERAL | IDENTIFIER | LINE_COMMENT, _) => state,
                (BLOCK_COMMENT | AFTER_STAR, '*') => AFTER_STAR,
                (BLOCK_COMMENT | AFTER_STAR, _) | (AFTER_SLASH, '*') => BLOCK_COMMENT,
                (AFTER_DASH, '-') => LINE_COMMENT,
                (_, '-') => AFTER_DASH,
                (_, '/') => AFTER_SLASH,
                (_, '\'') => LITERAL,
                (_, '"') => IDENTIFIER,
                _ => CODE,
            })
        })
    }

    fn hole(&mut self, states: States, hole: &Hole, out: &mut Vec<Piece>) -> Result<States> {
        let position = position(states)?;
        let encoder = hole.encoder(position);
        let may_be_negative = matches!(hole.ty, Type::I64 | Type::F64 | Type::Decimal { .. })
            && encoder.quotes[0].is_empty()
            && !hole.raw;
        let guards_dash = may_be_negative && states & (AFTER_DASH | AFTER_RAW) != 0;
        out.push(Piece::Hole(hole.value, Encoder { guards_dash, ..encoder }));
        Ok(match position {
            Position::SqlValue if hole.raw => AFTER_RAW,
            Position::SqlValue => CODE,
            _ => states,
        })
    }

    fn edge(&mut self, states: States, _: &mut Vec<Piece>) -> Result<States> {
        position(states).map(|_| states)
    }

    fn leave_body(&mut self, before: States, after: States) -> Result<()> {
        if position(before)? != position(after)? {
            bail!("a body or separator must close the SQL quotes that it opens, and no others");
        }
        Ok(())
    }

    fn finish(&mut self, states: States, _: &mut Vec<Piece>) -> Result<()> {
        if states & (LITERAL | IDENTIFIER | BLOCK_COMMENT | AFTER_STAR) != 0 {
            bail!("an SQL quote or `/*` is never closed");
        }
        Ok(())
    }
}
