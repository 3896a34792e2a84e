//! Structural templates: JSON documents whose strings hold the holes.

use super::Delimiters;
use super::ast::{Expr, SpaceExpr, TemplatePart};
use super::excerpt::{Excerpt, Origin};
use super::lex::quoted_len;
use super::parser::ParseContext;
use super::template::Template;
use crate::diagnostics::{Diagnostic, Result, Span, bail, quoted};
use crate::text::Escape;
use serde_json::{Map, Value};
use std::ops::Range;

/// The template that a document stands for.
pub(super) fn parts(
    body: &Excerpt,
    delimiters: &Delimiters,
    context: &mut ParseContext<'_>,
) -> Result<Vec<TemplatePart>> {
    let document = serde_json::from_str(&body.text).map_err(|error| not_json(body, &error))?;
    let mut structure = Structure { body, strings: strings(&body.text), place: 0..0, delimiters, context };
    let mut parts = Vec::new();
    structure.value(&document, &mut parts).map_err(|error| error.at(structure.span()))?;
    Ok(parts)
}

fn not_json(body: &Excerpt, error: &serde_json::Error) -> Diagnostic {
    let line_start: usize = body.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let at = body.text.floor_char_boundary((line_start + error.column()).saturating_sub(1));
    // The parser's own line and column count from the start of the body, and would mislead.
    let message = error.to_string();
    let reason = message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason);
    Diagnostic::new(format!("the body is not JSON: {reason}")).at(body.origin.span(at..at))
}

/// For each string of a valid document, the places where it is written, quotes included. A `Value` keeps none.
fn strings(document: &str) -> foldhash::HashMap<String, Vec<Range<usize>>> {
    let (mut places, mut end) = (foldhash::HashMap::<_, Vec<_>>::default(), 0);
    while let Some(start) = document[end..].find('"').map(|at| end + at) {
        end = quoted_len(&document.as_bytes()[start..]).map_or(document.len(), |len| start + len);
        places.entry(serde_json::from_str(&document[start..end]).unwrap_or_default()).or_default().push(start..end);
    }
    places
}

struct Structure<'a, 'c> {
    body: &'a Excerpt,
    strings: foldhash::HashMap<String, Vec<Range<usize>>>,
    /// The last string visited, which parts and errors point to.
    place: Range<usize>,
    delimiters: &'a Delimiters,
    context: &'a mut ParseContext<'c>,
}

enum JsonDirective {
    For(Box<SpaceExpr>, Option<String>),
    If(Expr),
}

impl Structure<'_, '_> {
    fn span(&self) -> Span {
        self.body.origin.span(self.place.clone())
    }

    /// Where a string is written next. Only a repeated key takes the strings out of their order.
    fn next_place(&self, text: &str) -> Range<usize> {
        let places = self.strings.get(text).map_or(&[][..], Vec::as_slice);
        let next = places.get(places.partition_point(|place| place.start < self.place.end));
        next.or(places.last()).unwrap_or(&self.place).clone()
    }

    fn text(&self, text: impl Into<String>) -> TemplatePart {
        TemplatePart::Text(text.into(), self.span())
    }

    /// Moves on to the string `text`, and gives its bytes `range`.
    fn reach(&mut self, text: &str, range: Range<usize>) -> Excerpt {
        self.place = self.next_place(text);
        let (start, has_escapes) = (self.place.start + 1, self.place.len() != text.len() + 2);
        match has_escapes {
            true => Excerpt { text: text[range].to_owned(), origin: Origin::Within(self.span()) },
            false => Excerpt::edited(&self.body.text, &self.body.origin, start + range.start..start + range.end, []),
        }
    }

    fn is_else(&self, text: &str) -> bool {
        text.trim().strip_prefix(&self.delimiters.sigil) == Some("else")
    }

    fn directive(&mut self, text: &str) -> Result<Option<JsonDirective>> {
        let start = text.len() - text.trim_start().len();
        let before = self.place.clone();
        let excerpt = self.reach(text, start..start + text.trim().len());
        let (mut template, end) = (Template::new(&excerpt, self.delimiters, self.context), excerpt.text.len());
        if let Some(header) = template.directive("for") {
            let (space, separator) = template.header(end - header.len())?;
            return Ok(Some(JsonDirective::For(space.into(), separator)));
        } else if let Some(header) = template.directive("if") {
            return Ok(Some(JsonDirective::If(template.expression(end - header.len()..end)?)));
        }
        self.place = before;
        Ok(None)
    }

    fn value(&mut self, value: &Value, out: &mut Vec<TemplatePart>) -> Result<()> {
        match value {
            Value::String(text) => self.string(text, false, out),
            Value::Array(items) => self.bracketed(["[", "]"], out, |this, out| this.array(items, out)),
            Value::Object(members) => self.bracketed(["{", "}"], out, |this, out| this.object(members, out)),
            scalar => self.bracketed([&scalar.to_string(), ""], out, |_, _| Ok(())),
        }
    }

    fn bracketed(
        &mut self,
        [open, close]: [&str; 2],
        out: &mut Vec<TemplatePart>,
        inside: impl FnOnce(&mut Self, &mut Vec<TemplatePart>) -> Result<()>,
    ) -> Result<()> {
        out.push(self.text(open));
        inside(self, out)?;
        out.push(self.text(close));
        Ok(())
    }

    fn string(&mut self, text: &str, is_key: bool, out: &mut Vec<TemplatePart>) -> Result<()> {
        let span = self.body.origin.span(self.next_place(text));
        if self.is_else(text) || self.directive(text)?.is_some() {
            bail!(span =>
                "the directive {} must be the first item of an array, or a key of an object that is no directive's body",
                quoted(text)
            );
        }
        let excerpt = self.reach(text, 0..text.len());
        let mut parts = Template::new(&excerpt, self.delimiters, self.context).whole()?;
        for part in &mut parts {
            match part {
                TemplatePart::Text(text, _) => Escape::Json.apply(text, 0, &mut String::new()),
                TemplatePart::Hole(_) => {}
                _ => bail!("a directive cannot stand inside the string {}", quoted(text)),
            }
        }
        let quote = if is_key || !matches!(parts[..], [TemplatePart::Hole(_)]) { "\"" } else { "" };
        out.extend([self.text(quote)].into_iter().chain(parts).chain([self.text(quote)]));
        Ok(())
    }

    fn items(&mut self, items: &[Value]) -> Result<Vec<TemplatePart>> {
        let mut out = Vec::new();
        for (index, item) in items.iter().enumerate() {
            out.extend((index > 0).then(|| self.text(", ")));
            self.value(item, &mut out)?;
        }
        Ok(out)
    }

    fn array(&mut self, items: &[Value], out: &mut Vec<TemplatePart>) -> Result<()> {
        let directive = items.first().and_then(Value::as_str).map(|first| self.directive(first)).transpose()?;
        let span = self.span();
        match directive.flatten() {
            Some(JsonDirective::For(space, separator)) => {
                out.push(TemplatePart::Projection { space: *space, separator, body: self.items(&items[1..])?, span })
            }
            Some(JsonDirective::If(condition)) => {
                let split = items.iter().position(|item| item.as_str().is_some_and(|text| self.is_else(text)));
                let (then, otherwise) = split.map_or((&items[1..], &[][..]), |at| (&items[1..at], &items[at + 1..]));
                let then = self.items(then)?;
                out.push(TemplatePart::Branch { condition, then, otherwise: self.items(otherwise)?, span });
            }
            None => out.extend(self.items(items)?),
        }
        Ok(())
    }

    fn member(&mut self, key: &str, value: &Value, follows: bool, out: &mut Vec<TemplatePart>) -> Result<()> {
        out.extend(follows.then(|| self.text(", ")));
        self.string(key, true, out)?;
        out.push(self.text(": "));
        self.value(value, out)
    }

    /// The body of a directive member, between the commas that join it to its neighbours.
    fn members(&mut self, (key, value): (&String, &Value), commas: [&str; 2]) -> Result<Vec<TemplatePart>> {
        let Value::Object(members) = value else {
            bail!("the value of the directive {} must be an object", quoted(key))
        };
        let mut out = Vec::new();
        self.bracketed(commas, &mut out, |this, out| {
            members.iter().enumerate().try_for_each(|(index, (key, value))| this.member(key, value, index > 0, out))
        })?;
        Ok(out)
    }

    fn object(&mut self, members: &Map<String, Value>, out: &mut Vec<TemplatePart>) -> Result<()> {
        let (mut members, mut after_plain) = (members.iter().peekable(), false);
        while let Some(member) = members.next() {
            let Some(directive) = self.directive(member.0)? else {
                self.member(member.0, member.1, after_plain, out)?;
                after_plain = true;
                continue;
            };
            let span = self.span();
            let otherwise = members.next_if(|(key, _)| matches!(directive, JsonDirective::If(_)) && self.is_else(key));
            let commas = if after_plain { [", ", ""] } else { ["", if members.peek().is_some() { "," } else { "" }] };
            let (body, is_alone) = (self.members(member, commas)?, commas == ["", ""]);
            out.push(match directive {
                JsonDirective::For(_, Some(_)) if !is_alone => {
                    bail!(span => "{} has other members beside it, so it cannot have a `sep`", quoted(member.0))
                }
                JsonDirective::For(space, separator) => {
                    let separator = if is_alone { separator } else { Some(String::new()) };
                    TemplatePart::Projection { space: *space, separator, body, span }
                }
                JsonDirective::If(condition) => {
                    let otherwise =
                        otherwise.map(|member| self.members(member, commas)).transpose()?.unwrap_or_default();
                    TemplatePart::Branch { condition, then: body, otherwise, span }
                }
            });
        }
        Ok(())
    }
}
