//! Recognises JSON templates. Brackets, strings and words are the same on every path; only the expected token varies.

use super::reader::{Reader, States, advance, push_char};
use super::template::Hole;
use crate::diagnostics::{Diagnostic, Result, bail, quoted};
use crate::encode::{Fixup, HoleContext};
use crate::ir::{WriteOp, push_text};
use crate::text::{Escape, is_json_number};
use std::sync::Arc;

/// After `[` or `{`, and any dropped commas.
const OPENED: States = 1;
const AFTER_COMMA: States = 2;
const AFTER_KEY: States = 4;
/// After a colon, or at the very start.
const VALUE_DUE: States = 8;
const AFTER_VALUE: States = 16;

#[derive(Default)]
pub(super) struct JsonReader {
    tile: Arc<str>,
    in_string: bool,
    /// Whether stray commas are dropped rather than refused.
    lenient: bool,
    compact: bool,
    /// The brackets and the quote that are open, each with the states that follow its closing.
    open: Vec<(char, States)>,
    /// For each body being read, the length of `open` at its start.
    floors: Vec<usize>,
    escape: Pending,
    word: Vec<WordPart>,
}

/// How far an escape sequence has been read.
#[derive(Clone, Copy, Default, PartialEq)]
enum Pending {
    #[default]
    Nothing,
    Backslash,
    HexDigits(u8),
}

/// A part of a number or word.
enum WordPart {
    Static(char),
    Hole(Hole),
}

impl JsonReader {
    pub fn new(tile: &str, in_string: bool, lenient: bool) -> JsonReader {
        let open = if in_string { vec![('"', AFTER_VALUE)] } else { Vec::new() };
        JsonReader { tile: tile.into(), in_string, lenient, floors: vec![open.len()], open, ..JsonReader::default() }
    }

    fn innermost(&self) -> Option<char> {
        self.open.last().map(|&(opener, _)| opener)
    }

    fn unexpected(&self, state: States, found: &str) -> Diagnostic {
        let in_object = self.innermost() == Some('{');
        let wanted = match (state, self.innermost()) {
            (OPENED | AFTER_COMMA, _) if in_object => "a key in quotes",
            (AFTER_KEY, _) => "`:`",
            (AFTER_VALUE, Some('{')) => "`,` or `}`",
            (AFTER_VALUE, Some(_)) => "`,` or `]`",
            (AFTER_VALUE, None) => "the end of the document",
            _ => "a value",
        };
        let error = Diagnostic::new(format!("not valid JSON: expected {wanted}, found {found}"));
        match self.lenient {
            true => error.help("every choice of branches, and any number of repetitions, must give valid JSON"),
            false => error,
        }
    }

    /// The states after a value, or after a string, which may also be a key.
    fn value(&self, states: States, is_string: bool, found: &str) -> Result<States> {
        advance(states, |state| match (state, self.innermost()) {
            (VALUE_DUE, _) | (OPENED | AFTER_COMMA, Some('[')) => Ok(AFTER_VALUE),
            (OPENED | AFTER_COMMA, _) if is_string => Ok(AFTER_KEY),
            _ => Err(self.unexpected(state, found)),
        })
    }

    fn close(&mut self, closer: char) -> Result<States> {
        if Some(&self.open.len()) == self.floors.last() {
            bail!("not valid JSON: this `{closer}` closes something that was not opened in the same body");
        }
        Ok(self.open.pop().map_or(AFTER_VALUE, |(_, after)| after))
    }

    fn string_character(&mut self, states: States, c: char) -> Result<States> {
        self.escape = match (self.escape, c) {
            (Pending::Nothing, '"') => return self.close(c),
            (Pending::Nothing, '\\') => Pending::Backslash,
            (Pending::Nothing, ..' ') => bail!("not valid JSON: the control character {c:?} stands in a string"),
            (Pending::Nothing, _) | (Pending::Backslash, '"' | '\\' | '/' | 'b' | 'f' | 'n' | 'r' | 't') => {
                Pending::Nothing
            }
            (Pending::Backslash, 'u') => Pending::HexDigits(4),
            (Pending::HexDigits(1), _) if c.is_ascii_hexdigit() => Pending::Nothing,
            (Pending::HexDigits(left), _) if c.is_ascii_hexdigit() => Pending::HexDigits(left - 1),
            _ => bail!("not valid JSON: {c:?} cannot stand in an escape"),
        };
        Ok(states)
    }

    fn comma(&self, states: States, out: &mut Vec<WriteOp>) -> Result<States> {
        let after = advance(states, |state| match state {
            AFTER_VALUE if !self.open.is_empty() => Ok(AFTER_COMMA),
            OPENED | AFTER_COMMA if self.lenient => Ok(state),
            _ => Err(self.unexpected(state, "`,`")),
        })?;
        if states == AFTER_VALUE {
            push_text(out, ",");
        } else if states & AFTER_VALUE != 0 {
            out.push(WriteOp::Fixup(Fixup::Comma));
        }
        Ok(after)
    }

    fn closing_bracket(&mut self, states: States, closer: char, out: &mut Vec<WriteOp>) -> Result<States> {
        let matches = self.innermost() == Some(if closer == ']' { '[' } else { '{' });
        advance(states, |state| match state {
            OPENED | AFTER_VALUE if matches => Ok(state),
            AFTER_COMMA if matches && self.lenient => Ok(state),
            _ => Err(self.unexpected(state, &format!("`{closer}`"))),
        })?;
        if states & AFTER_COMMA != 0 {
            out.push(WriteOp::Fixup(Fixup::TrimComma));
        }
        self.close(closer)
    }

    /// Takes the next part of a number or word. Only the first moves the states on.
    fn word_part(&mut self, states: States, part: WordPart) -> Result<States> {
        let states = match &part {
            _ if !self.word.is_empty() => states,
            WordPart::Static(c) => self.value(states, false, &format!("`{c}`"))?,
            WordPart::Hole(_) => self.value(states, false, "a hole")?,
        };
        self.word.push(part);
        Ok(states)
    }

    fn end_word(&mut self, out: &mut Vec<WriteOp>) -> Result<()> {
        let word = std::mem::take(&mut self.word);
        let holes = || word.iter().filter_map(|part| if let WordPart::Hole(hole) = part { Some(hole) } else { None });
        let text: String = word.iter().map(|part| if let WordPart::Static(c) = part { *c } else { '0' }).collect();
        if !matches!(text.as_str(), "" | "true" | "false" | "null") && !is_json_number(&text) {
            let counted = if holes().next().is_some() { " (with 0 for each hole)" } else { "" };
            bail!("not valid JSON: {} is no value{counted}", quoted(&text); help "text needs quotes");
        }
        let is_raw = holes().any(|hole| hole.raw);
        let checked = holes().next().filter(|_| word.len() > 1 && !is_raw);
        out.extend(checked.map(|_| WriteOp::Fixup(Fixup::Mark)));
        for part in &word {
            match part {
                WordPart::Static(c) => push_char(out, *c),
                WordPart::Hole(hole) => {
                    out.push(hole.write_op(if word.len() == 1 { HoleContext::JsonValue } else { HoleContext::RAW }))
                }
            }
        }
        out.extend(checked.map(|hole| WriteOp::Fixup(Fixup::CheckNumber { tile: self.tile.clone(), span: hole.span })));
        // Whatever a raw hole wrote, it counts as a value.
        out.extend(is_raw.then_some(WriteOp::Fixup(Fixup::Mark)));
        Ok(())
    }
}

impl Reader for JsonReader {
    fn start(&mut self, _: &mut Vec<WriteOp>) -> States {
        if self.in_string { AFTER_VALUE } else { VALUE_DUE }
    }

    fn character(&mut self, states: States, c: char, out: &mut Vec<WriteOp>) -> Result<States> {
        if self.innermost() == Some('"') {
            push_char(out, c);
            return self.string_character(states, c);
        }
        if !" \t\r\n,:\"[]{}".contains(c) {
            return self.word_part(states, WordPart::Static(c));
        }
        self.end_word(out)?;
        let states =
            match c {
                ',' => return self.comma(states, out),
                ':' => advance(states, |state| {
                    if state == AFTER_KEY { Ok(VALUE_DUE) } else { Err(self.unexpected(state, "`:`")) }
                })?,
                '"' | '[' | '{' => {
                    self.open.push((c, self.value(states, c == '"', &format!("`{c}`"))?));
                    OPENED
                }
                ']' | '}' => self.closing_bracket(states, c, out)?,
                _ if self.compact => return Ok(states),
                _ => states,
            };
        push_char(out, c);
        Ok(states)
    }

    fn hole(&mut self, states: States, hole: &Hole, out: &mut Vec<WriteOp>) -> Result<States> {
        if self.innermost() != Some('"') {
            return self.word_part(states, WordPart::Hole(*hole));
        }
        if self.escape != Pending::Nothing {
            bail!("a hole cannot stand in an escape");
        }
        out.push(hole.write_op(HoleContext::Inside(Escape::JsonTile)));
        Ok(states)
    }

    fn edge(&mut self, states: States, out: &mut Vec<WriteOp>) -> Result<States> {
        if self.escape != Pending::Nothing {
            bail!("not valid JSON: an escape is cut short");
        }
        self.end_word(out).map(|()| states)
    }

    fn enter_body(&mut self) {
        self.floors.push(self.open.len());
    }

    fn leave_body(&mut self, _: States, _: States) -> Result<()> {
        match self.innermost() {
            Some(opener) if self.floors.last() != Some(&self.open.len()) => {
                bail!("not valid JSON: a `{opener}` is never closed")
            }
            _ => self.floors.pop(),
        };
        Ok(())
    }

    fn set_compact(&mut self, compact: bool) -> bool {
        std::mem::replace(&mut self.compact, compact)
    }

    fn keeps_escapes(&self) -> bool {
        self.innermost() == Some('"')
    }

    fn finish(&mut self, states: States, out: &mut Vec<WriteOp>) -> Result<()> {
        self.edge(states, out)?;
        self.leave_body(states, states)?;
        advance(states, |state| if state == AFTER_VALUE { Ok(state) } else { Err(self.unexpected(state, "nothing")) })
            .map(drop)
    }
}
