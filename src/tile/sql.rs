//! Recognises SQL templates, as far as quotes, comments and operators go. Where dialects differ, it reads as PostgreSQL does.

use super::reader::{Reader, States, advance, push_char};
use super::template::Hole;
use crate::diagnostics::{Diagnostic, Result, bail};
use crate::encode::{Encoder, Fixup, HoleContext};
use crate::ir::WriteOp;
use crate::text::{Escape, GREEDY_OPERATORS, SQL_OPERATORS};

const CODE: States = 1;
const AFTER_DASH: States = 1 << 1;
const AFTER_SLASH: States = 1 << 2;
const WORD: States = 1 << 3;
/// After the word `E`, which makes a literal take backslash escapes.
const AFTER_E: States = 1 << 4;
/// After such a literal and any white space, where a quote continues it.
const AFTER_ESCAPED: States = 1 << 5;
const LITERAL: States = 1 << 6;
const ESCAPED_LITERAL: States = 1 << 7;
const AFTER_BACKSLASH: States = 1 << 8;
const IDENTIFIER: States = 1 << 9;
const LINE_COMMENT: States = 1 << 10;
const BLOCK_COMMENT: States = 1 << 11;
const COMMENT_STAR: States = 1 << 12;
const COMMENT_SLASH: States = 1 << 13;
/// A flag on any state of code: the text may end in an operator that would absorb a minus sign.
const GREEDY: States = 1 << 14;

const BLOCK: States = BLOCK_COMMENT | COMMENT_STAR | COMMENT_SLASH;
const QUOTED: States = LITERAL | ESCAPED_LITERAL | AFTER_BACKSLASH | IDENTIFIER;

#[derive(Default)]
pub(super) struct SqlReader {
    /// How many block comments are open inside the outermost.
    nested: usize,
    /// How many more digits the present escape may take, and their radix.
    digits: (u8, u32),
}

fn position(states: States) -> Result<HoleContext> {
    Ok(match states {
        _ if states & (LINE_COMMENT | BLOCK) != 0 => {
            bail!("a hole or directive cannot stand in an SQL comment, nor end in one";
                help "close the comment first; each `/*` needs a `*/` of its own, since comments nest");
        }
        LITERAL => HoleContext::Inside(Escape::Apostrophes),
        ESCAPED_LITERAL => HoleContext::Inside(Escape::Backslashes),
        IDENTIFIER => HoleContext::Inside(Escape::Quotes),
        _ if states & AFTER_BACKSLASH != 0 => return Err(in_escape()),
        _ if states & QUOTED != 0 => bail!("this is inside SQL quotes after some branches and outside after others"),
        _ => HoleContext::SqlValue,
    })
}

fn in_escape() -> Diagnostic {
    Diagnostic::new("a hole or directive cannot stand in an escape of `E'…'`")
        .help("write all digits of the escape first, or `\\\\` for a backslash")
}

fn step(state: States, c: char) -> States {
    match (state, c) {
        (LITERAL, '\'') | (IDENTIFIER, '"') | (LINE_COMMENT, '\n') => CODE,
        (ESCAPED_LITERAL, '\'') => AFTER_ESCAPED,
        (ESCAPED_LITERAL, '\\') => AFTER_BACKSLASH,
        (AFTER_BACKSLASH, _) | (AFTER_E | AFTER_ESCAPED, '\'') => ESCAPED_LITERAL,
        (LITERAL | ESCAPED_LITERAL | IDENTIFIER | LINE_COMMENT, _) => state,
        (AFTER_ESCAPED, _) if c.is_ascii_whitespace() => state,
        (AFTER_SLASH, '*') => BLOCK_COMMENT,
        (AFTER_DASH, '-') => LINE_COMMENT,
        (_, '-') => AFTER_DASH,
        (_, '/') => AFTER_SLASH,
        (_, '\'') => LITERAL,
        (_, '"') => IDENTIFIER,
        (_, 'E' | 'e') if state & (WORD | AFTER_E) == 0 => AFTER_E,
        _ if c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '\u{80}'..) => WORD,
        _ => CODE,
    }
}

impl SqlReader {
    fn comment_character(&mut self, state: States, c: char) -> States {
        match (state, c) {
            (COMMENT_STAR, '/') if self.nested == 0 => return CODE,
            (COMMENT_STAR, '/') => self.nested -= 1,
            (COMMENT_SLASH, '*') => self.nested += 1,
            (_, '*') => return COMMENT_STAR,
            (_, '/') => return COMMENT_SLASH,
            _ => {}
        }
        BLOCK_COMMENT
    }

    fn position(&self, states: States) -> Result<HoleContext> {
        if self.digits.0 > 0 { Err(in_escape()) } else { position(states) }
    }
}

impl Reader for SqlReader {
    fn start(&mut self, out: &mut Vec<WriteOp>) -> States {
        out.push(WriteOp::Fixup(Fixup::Mark));
        CODE
    }

    fn character(&mut self, states: States, c: char, out: &mut Vec<WriteOp>) -> Result<States> {
        push_char(out, c);
        if states & BLOCK != 0 {
            return Ok(self.comment_character(states, c));
        }
        self.digits = match (states & AFTER_BACKSLASH != 0, c, self.digits) {
            (true, '0'..='7', _) => (2, 8),
            (true, 'x', _) => (2, 16),
            (true, 'u', _) => (4, 16),
            (true, 'U', _) => (8, 16),
            (false, _, (left @ 1.., radix)) if c.is_digit(radix) => (left - 1, radix),
            _ => (0, 0),
        };
        let after = advance(states & !GREEDY, |state| Ok(step(state, c)))?;
        if after & BLOCK != 0 && after != BLOCK_COMMENT {
            bail!("this starts an SQL comment after some branches, but not after others";
                help "write `/*` in one piece, or put a space before the `*`");
        }
        let is_greedy = GREEDY_OPERATORS.contains(c) || states & GREEDY != 0 && SQL_OPERATORS.contains(c);
        Ok(if is_greedy && after & (CODE | AFTER_DASH | AFTER_SLASH) != 0 { after | GREEDY } else { after })
    }

    fn hole(&mut self, states: States, hole: &Hole, out: &mut Vec<WriteOp>) -> Result<States> {
        let position = self.position(states)?;
        let encoder = hole.encoder(position);
        if states & AFTER_E != 0 && encoder.quotes[0] == "'" {
            bail!("this hole brings its own quotes, and the `E` would change what they hold";
                help "remove the `E`, or put the hole in quotes");
        }
        let may_be_negative = hole.is_signed() && encoder.quotes[0].is_empty();
        let guards_dash = may_be_negative && states & (AFTER_DASH | GREEDY) != 0;
        out.push(WriteOp::Hole(hole.value, Encoder { guards_dash, ..encoder }));
        Ok(match position {
            HoleContext::SqlValue if hole.raw => CODE | GREEDY,
            HoleContext::SqlValue => CODE,
            _ => states,
        })
    }

    fn edge(&mut self, states: States, _: &mut Vec<WriteOp>) -> Result<States> {
        self.position(states).map(|_| states)
    }

    fn leave_body(&mut self, before: States, after: States) -> Result<()> {
        if position(before)? != position(after)? {
            bail!("a body or separator must close the SQL quotes that it opens, and no others");
        }
        Ok(())
    }

    fn finish(&mut self, states: States, _: &mut Vec<WriteOp>) -> Result<()> {
        if states & (QUOTED | BLOCK) != 0 {
            bail!("an SQL quote or `/*` is never closed";
                help "close it; each `/*` needs a `*/` of its own, and in `E'…'` a `\\` hides a quote");
        }
        Ok(())
    }
}
