//! From a typed template to its skeleton.

use super::csv::{CsvReader, simplify};
use super::json::JsonReader;
use super::reader::{Reader, States, TextReader};
use super::sql::SqlReader;
use super::template::{Encoding, Part};
use super::xml::XmlReader;
use crate::diagnostics::{Result, Span};
use crate::encode::Fixup;
use crate::ir::{Loop, Wire, WriteOp, push_text, visit_writes};
use crate::text::read_escape;

/// Checks a template and gives its skeleton. `in_string` is the option `instring`.
pub(crate) fn compile(tile: &str, parts: &[Part], encoding: Encoding, in_string: bool) -> Result<Vec<WriteOp>> {
    let mut writes = match encoding {
        Encoding::Text => read(parts, "", || TextReader)?,
        Encoding::Xml => read(parts, "", || XmlReader)?,
        Encoding::Csv => simplify(read(parts, ",", || CsvReader)?),
        Encoding::Sql => read(parts, ", ", SqlReader::default)?,
        Encoding::Json => {
            let reader = |lenient| JsonReader::new(tile, in_string, lenient);
            TemplateWalk { reader: reader(false), separator: ",", loops: None, seen: 0 }.whole(parts)?;
            read(parts, ",", || reader(true))?
        }
    };
    let mut needs_marks = false;
    visit_writes(&writes, &mut |write_op| {
        needs_marks |= write_op.uses_mark() && !matches!(write_op, WriteOp::Fixup(Fixup::Mark))
    });
    if !needs_marks {
        remove_marks(&mut writes);
    }
    Ok(writes)
}

fn remove_marks(writes: &mut Vec<WriteOp>) {
    for mut write_op in std::mem::take(writes) {
        match &mut write_op {
            WriteOp::Fixup(Fixup::Mark) => continue,
            WriteOp::Copy(text) => {
                push_text(writes, text);
                continue;
            }
            WriteOp::Branch { then, otherwise, .. } => [then, otherwise].into_iter().for_each(remove_marks),
            WriteOp::Repeat(_, body) => remove_marks(body),
            _ => {}
        }
        writes.push(write_op);
    }
}

/// Reads the template up to a fixed point, at which no loop can start a repetition in a new state.
fn read<R: Reader>(parts: &[Part], separator: &str, reader: impl Fn() -> R) -> Result<Vec<WriteOp>> {
    let mut loops = Vec::new();
    loop {
        let before = loops.clone();
        let writes = TemplateWalk { reader: reader(), separator, loops: Some(&mut loops), seen: 0 }.whole(parts)?;
        if loops == before {
            return Ok(writes);
        }
    }
}

struct TemplateWalk<'a, R> {
    reader: R,
    separator: &'a str,
    /// For each projection, the states after its separator. Without them only the first path is followed.
    loops: Option<&'a mut Vec<States>>,
    seen: usize,
}

impl<R: Reader> TemplateWalk<'_, R> {
    fn whole(mut self, parts: &[Part]) -> Result<Vec<WriteOp>> {
        let mut out = Vec::new();
        let start = self.reader.start(&mut out);
        let states = self.sequence(start, parts, &mut out)?;
        self.reader.finish(states, &mut out)?;
        Ok(out)
    }

    fn sequence(&mut self, mut states: States, parts: &[Part], out: &mut Vec<WriteOp>) -> Result<States> {
        for part in parts {
            states = match part {
                Part::Text(text, span) => self.text(states, text, *span, out)?,
                Part::Hole(hole) => self.reader.hole(states, hole, out).map_err(|error| error.at(hole.span))?,
                Part::Compact(parts) => {
                    let outer = self.reader.set_compact(true);
                    let after = self.sequence(states, parts, out)?;
                    self.reader.set_compact(outer);
                    after
                }
                Part::Branch { condition, then, otherwise, span } => {
                    self.branch(states, *condition, [then, otherwise], out).map_err(|error| error.at(*span))?
                }
                Part::Repeat { head, separator, body, span } => {
                    let separator = match separator {
                        Some(written) if self.reader.keeps_escapes() => written.clone(),
                        Some(written) => unescape(written).map_err(|error| error.at(*span))?,
                        None => self.separator.to_owned(),
                    };
                    self.repeat(states, head, Part::Text(separator, *span), body, out)
                        .map_err(|error| error.at(*span))?
                }
            };
        }
        Ok(states)
    }

    fn text(&mut self, mut states: States, text: &str, span: Span, out: &mut Vec<WriteOp>) -> Result<States> {
        // A separator, an escape and the text of a structural template need not line up with their source.
        let lines_up = (span.end - span.start) as usize == text.len();
        for (at, c) in text.char_indices() {
            let start = span.start + at as u32;
            let place = if lines_up { Span { start, end: start + c.len_utf8() as u32 } } else { span };
            states = self.reader.character(states, c, out).map_err(|error| error.at(place))?;
        }
        Ok(states)
    }

    fn body(&mut self, before: States, parts: &[Part]) -> Result<(States, Vec<WriteOp>)> {
        let mut out = Vec::new();
        self.reader.enter_body();
        let after = self.sequence(before, parts, &mut out)?;
        let after = self.reader.edge(after, &mut out)?;
        self.reader.leave_body(before, after)?;
        Ok((after, out))
    }

    fn branch(
        &mut self,
        states: States,
        condition: Wire,
        arms: [&[Part]; 2],
        out: &mut Vec<WriteOp>,
    ) -> Result<States> {
        let states = self.reader.edge(states, out)?;
        let (after_then, then) = self.body(states, arms[0])?;
        if self.loops.is_none() {
            return Ok(after_then);
        }
        let (after_otherwise, otherwise) = self.body(states, arms[1])?;
        out.push(WriteOp::Branch { condition, then, otherwise });
        Ok(after_then | after_otherwise)
    }

    fn repeat(
        &mut self,
        states: States,
        head: &Loop,
        separator: Part,
        body: &[Part],
        out: &mut Vec<WriteOp>,
    ) -> Result<States> {
        let states = self.reader.edge(states, out)?;
        let number = self.seen;
        self.seen += 1;
        let Some(loops) = &mut self.loops else { return Ok(self.body(states, body)?.0) };
        loops.resize(loops.len().max(number + 1), 0);
        let again = loops[number];
        let (after, mut writes) = self.body(states | again, body)?;
        let (again, between) = self.body(after, &[separator])?;
        if let Some(loops) = &mut self.loops {
            loops[number] |= again;
        }
        if !between.is_empty() {
            writes.insert(0, WriteOp::Branch { condition: head.index, then: between, otherwise: Vec::new() });
        }
        out.push(WriteOp::Repeat(Box::new(head.clone()), writes));
        Ok(states | after)
    }
}

fn unescape(mut separator: &str) -> Result<String> {
    let mut out = String::new();
    while let Some(first) = separator.chars().next() {
        let (c, len) = read_escape(separator)?.unwrap_or((first, first.len_utf8()));
        out.push(c);
        separator = &separator[len..];
    }
    Ok(out)
}
