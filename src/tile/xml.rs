//! Recognises XML templates, as far as tags, quotes, comments and CDATA go. The static text is not checked.

use super::reader::{Reader, States, advance, push_char};
use super::template::Hole;
use crate::diagnostics::{Result, bail};
use crate::encode::{Fixup, HoleContext};
use crate::ir::{WriteOp, push_text};
use crate::text::{Escape, is_name_start};
use crate::value::Type;

const TEXT: States = 1;
const OPENED: States = 1 << 1;
/// In a tag, where a name may start.
const TAG: States = 1 << 2;
const NAME: States = 1 << 3;
const AFTER_EQUALS: States = 1 << 4;
const UNQUOTED: States = 1 << 5;
const DOUBLE_QUOTED: States = 1 << 6;
const SINGLE_QUOTED: States = 1 << 7;
/// After `<!`, and after `<!-`.
const BANG: States = 1 << 8;
const BANG_DASH: States = 1 << 9;
/// After `<![`, until the `[` that ends the keyword.
const KEYWORD: States = 1 << 10;
/// Each of these is followed by the states after one and after two of the `-` or `]` that may end it.
const COMMENT: States = 1 << 11;
const CDATA: States = 1 << 14;
const INSTRUCTION: States = 1 << 17;
const AFTER_QUESTION_MARK: States = 1 << 18;

const IN_COMMENT: States = COMMENT * 0b111;
const IN_CDATA: States = CDATA * 0b111;
const IN_TAG: States = OPENED | TAG | NAME;
const ESCAPED: States = TEXT | DOUBLE_QUOTED | SINGLE_QUOTED | INSTRUCTION | AFTER_QUESTION_MARK;

pub(super) struct XmlReader;

fn step(state: States, c: char) -> States {
    let section = [(COMMENT, '-'), (CDATA, ']')].into_iter().find(|(first, _)| state & (first * 0b111) != 0);
    if let Some((first, closer)) = section {
        return match c {
            '>' if state == first << 2 => TEXT,
            _ if c == closer => (state << 1).min(first << 2),
            _ => first,
        };
    }
    match (state, c) {
        (DOUBLE_QUOTED, '"') | (SINGLE_QUOTED, '\'') | (OPENED, '/') => TAG,
        (DOUBLE_QUOTED | SINGLE_QUOTED, _) => state,
        (AFTER_QUESTION_MARK, '>') => TEXT,
        (OPENED | INSTRUCTION | AFTER_QUESTION_MARK, '?') => AFTER_QUESTION_MARK,
        (INSTRUCTION | AFTER_QUESTION_MARK, _) => INSTRUCTION,
        (_, '<') => OPENED,
        (OPENED, '!') => BANG,
        (BANG, '-') => BANG_DASH,
        (BANG_DASH, '-') => COMMENT,
        (BANG, '[') => KEYWORD,
        (KEYWORD, '[') => CDATA,
        (KEYWORD, 'A'..='Z') => KEYWORD,
        (OPENED, _) if is_name_start(c) => NAME,
        // A declaration, such as `<!DOCTYPE`, counts as text.
        (TEXT | OPENED | BANG | BANG_DASH | KEYWORD, _) | (_, '>') => TEXT,
        (_, '"') => DOUBLE_QUOTED,
        (_, '\'') => SINGLE_QUOTED,
        (AFTER_EQUALS, _) if c.is_ascii_whitespace() => AFTER_EQUALS,
        _ if c.is_ascii_whitespace() => TAG,
        (AFTER_EQUALS | UNQUOTED, _) => UNQUOTED,
        (_, '=') => AFTER_EQUALS,
        _ => NAME,
    }
}

impl Reader for XmlReader {
    fn start(&mut self, _: &mut Vec<WriteOp>) -> States {
        TEXT
    }

    fn character(&mut self, states: States, c: char, out: &mut Vec<WriteOp>) -> Result<States> {
        push_char(out, c);
        advance(states, |state| Ok(step(state, c)))
    }

    fn hole(&mut self, states: States, hole: &Hole, out: &mut Vec<WriteOp>) -> Result<States> {
        let is_within = |place: States| states & !place == 0;
        let escaped = hole.write_op(HoleContext::Inside(Escape::Xml));
        if hole.raw || hole.is_spaces {
            out.push(escaped);
            return advance(states, |state| Ok(step(state, if hole.raw { 'a' } else { ' ' })));
        }
        if is_within(ESCAPED) {
            out.push(escaped);
        } else if is_within(IN_TAG) {
            let check = Fixup::CheckName { starts: states & NAME == 0, span: hole.span };
            out.extend([WriteOp::Fixup(Fixup::Mark), hole.write_op(HoleContext::RAW), WriteOp::Fixup(check)]);
        } else if is_within(IN_CDATA) {
            // A new section keeps the brackets before the hole apart from a `>` in it or after it.
            if states != CDATA && (hole.is_nullable || !hole.ty.is_scalar()) {
                push_text(out, "]]><![CDATA[");
            }
            out.push(hole.write_op(HoleContext::Inside(Escape::Cdata)));
        } else if is_within(IN_COMMENT) {
            if !hole.ty.is_scalar() && hole.ty != Type::Bytes {
                bail!("text cannot stand in an XML comment, which has no escape for `--`";
                    help "put it in an element, or make the hole raw with `!` if it never holds `--`");
            }
            if states != COMMENT && (hole.is_signed() || hole.is_nullable || hole.ty == Type::Bytes) {
                bail!("this hole could make `--` in an XML comment"; help "put a space before it");
            }
            out.push(escaped);
        } else if states & (AFTER_EQUALS | UNQUOTED) != 0 {
            bail!("the value of an XML attribute needs quotes"; help "put the whole value in `\"`");
        } else {
            bail!("it is not clear in which part of the XML this hole stands";
                help "finish the markup before it, in every branch and repetition");
        }
        advance(states, |state| Ok(step(state, 'a')))
    }
}
