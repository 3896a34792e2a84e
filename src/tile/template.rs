//! From a typed template to its skeleton, by following every reading of it at once.

use crate::diagnostics::{Diagnostic, Result, Span};
use crate::encode::{Encoder, Fixup, HoleContext, HoleFormat, Notation};
use crate::ir::Wire;
use crate::ir::{Loop, WriteOp, push_text, visit_writes};
use crate::text::read_escape;
use crate::value::Type;

/// The language of a tile's text, which decides how its holes are quoted and escaped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// `text`
    #[default]
    Text,
    /// `json`
    Json,
    /// `csv`
    Csv,
    /// `sql`
    Sql,
    /// `xml`
    Xml,
}

impl Encoding {
    pub(crate) fn parse(name: &str) -> Result<Encoding> {
        Ok(match name {
            "text" => Encoding::Text,
            "json" => Encoding::Json,
            "csv" => Encoding::Csv,
            "sql" => Encoding::Sql,
            "xml" => Encoding::Xml,
            _ => {
                let unknown = Diagnostic::new(format!("unknown encoding {}", crate::diagnostics::quoted(name)));
                return Err(unknown.help("the encodings are text, json, csv, sql and xml"));
            }
        })
    }
}

/// A part of a template whose expressions are wires, and whose splices are made.
pub(crate) enum Part {
    Text(String, Span),
    Hole(Hole),
    Branch {
        condition: Wire,
        then: Vec<Part>,
        otherwise: Vec<Part>,
        span: Span,
    },
    /// `separator` is as it was written, if it was.
    Repeat {
        head: Loop,
        separator: Option<String>,
        body: Vec<Part>,
        span: Span,
    },
    /// The template of a tile with the option `compact`, which holds wherever it is spliced.
    Compact(Vec<Part>),
}

#[derive(Clone, Copy)]
pub(crate) struct Hole {
    pub value: Wire,
    pub ty: Type,
    pub is_nullable: bool,
    /// Whether it is a constant of spaces, as is `${" "}` at the edge of a body.
    pub is_spaces: bool,
    pub format: HoleFormat,
    /// What to write if it stands for a JSON value, and is the text of a JSON tile.
    pub document: Option<Wire>,
    /// A number that was declared `str`.
    pub as_str: bool,
    pub raw: bool,
    pub span: Span,
}

impl Hole {
    pub(super) fn encoder(&self, position: HoleContext) -> Encoder {
        let position = if self.raw { HoleContext::RAW } else { position };
        position.encoder(self.ty, self.format, self.as_str.then_some(Notation::Plain))
    }

    pub(super) fn write_op(&self, position: HoleContext) -> WriteOp {
        match self.document.filter(|_| position == HoleContext::JsonValue && !self.raw) {
            Some(document) => WriteOp::Hole(document, Encoder::document()),
            None => WriteOp::Hole(self.value, self.encoder(position)),
        }
    }
}

/// The states that the readings so far can be in, a bit for each.
pub(super) type States = u32;

/// Recognises one encoding, and writes the skeleton as it goes.
pub(super) trait Reader {
    fn start(&mut self, out: &mut Vec<WriteOp>) -> States;
    fn character(&mut self, states: States, c: char, out: &mut Vec<WriteOp>) -> Result<States>;
    fn hole(&mut self, states: States, hole: &Hole, out: &mut Vec<WriteOp>) -> Result<States>;

    fn finish(&mut self, _states: States, _out: &mut Vec<WriteOp>) -> Result<()> {
        Ok(())
    }

    /// Comes before a directive, and at the end of a body or separator.
    fn edge(&mut self, states: States, _out: &mut Vec<WriteOp>) -> Result<States> {
        Ok(states)
    }

    fn enter_body(&mut self) {}

    /// Checks a body or separator that began in `before` and ended in `after`.
    fn leave_body(&mut self, _before: States, _after: States) -> Result<()> {
        Ok(())
    }

    /// Sets whether white space without meaning is dropped, and gives the former setting.
    fn set_compact(&mut self, _compact: bool) -> bool {
        false
    }

    /// Whether a separator here is copied with its backslashes.
    fn keeps_escapes(&self) -> bool {
        false
    }
}

/// Checks a template and gives its skeleton. `in_string` is the option `instring`.
pub(crate) fn compile(tile: &str, parts: &[Part], encoding: Encoding, in_string: bool) -> Result<Vec<WriteOp>> {
    let mut writes = match encoding {
        Encoding::Text => read(parts, "", || Text)?,
        Encoding::Xml => read(parts, "", || super::xml::Xml)?,
        Encoding::Csv => super::csv::simplify(read(parts, ",", || super::csv::Csv)?),
        Encoding::Sql => read(parts, ", ", super::sql::Sql::default)?,
        Encoding::Json => {
            let reader = |forgiving| super::json::Json::new(tile, in_string, forgiving);
            Walk { reader: reader(false), separator: ",", loops: None, seen: 0 }.whole(parts)?;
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

/// Reads the template again and again, until no projection can start a repetition in a new state.
fn read<R: Reader>(parts: &[Part], separator: &str, reader: impl Fn() -> R) -> Result<Vec<WriteOp>> {
    let mut loops = Vec::new();
    loop {
        let before = loops.clone();
        let writes = Walk { reader: reader(), separator, loops: Some(&mut loops), seen: 0 }.whole(parts)?;
        if loops == before {
            return Ok(writes);
        }
    }
}

struct Walk<'a, R> {
    reader: R,
    separator: &'a str,
    /// For each projection, the states after its separator. Without them only the first reading is followed.
    loops: Option<&'a mut Vec<States>>,
    seen: usize,
}

impl<R: Reader> Walk<'_, R> {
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

pub(super) fn push_char(out: &mut Vec<WriteOp>, c: char) {
    push_text(out, c.encode_utf8(&mut [0; 4]));
}

/// The states that `step` takes each of `states` to.
pub(super) fn advance(states: States, step: impl Fn(States) -> Result<States>) -> Result<States> {
    let each = (0..States::BITS - states.leading_zeros()).map(|bit| 1 << bit).filter(|state| states & state != 0);
    each.map(step).try_fold(0, |all, next| Ok(all | next?))
}

/// The encoding in which every hole is raw.
struct Text;

impl Reader for Text {
    fn start(&mut self, _: &mut Vec<WriteOp>) -> States {
        1
    }

    fn character(&mut self, states: States, c: char, out: &mut Vec<WriteOp>) -> Result<States> {
        push_char(out, c);
        Ok(states)
    }

    fn hole(&mut self, states: States, hole: &Hole, out: &mut Vec<WriteOp>) -> Result<States> {
        out.push(hole.write_op(HoleContext::RAW));
        Ok(states)
    }
}
