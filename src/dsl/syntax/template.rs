//! The text of a template: static runs, holes and directives.

use super::Delimiters;
use super::ast::{Expr, ExprKind, HoleExpr, Name, SpaceExpr, TemplatePart};
use super::excerpt::{Excerpt, Origin};
use super::lex::{Token, quoted_len};
use super::parser::{ParseContext, Parser};
use super::space::braced_name_len;
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::text::backticked_len;
use std::ops::Range;

pub(super) struct Template<'a, 'c> {
    text: &'a str,
    origin: &'a Origin,
    delimiters: &'a Delimiters,
    context: &'a mut ParseContext<'c>,
    at: usize,
}

/// The offsets from `from` on that are outside string literals, backticks and brackets.
fn outside(text: &str, from: usize) -> impl Iterator<Item = usize> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), from, 0usize);
    std::iter::from_fn(move || {
        loop {
            let (place, was_outside) = (at, depth == 0);
            match bytes.get(at)? {
                b'"' | b'\'' => at = quoted_len(&bytes[at..]).map_or(bytes.len(), |len| at + len) - 1,
                b'`' => at += backticked_len(&bytes[at..]).unwrap_or(1) - 1,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            at += 1;
            if was_outside && text.is_char_boundary(place) {
                return Some(place);
            }
        }
    })
}

impl<'a, 'c> Template<'a, 'c> {
    pub fn new(body: &'a Excerpt, delimiters: &'a Delimiters, context: &'a mut ParseContext<'c>) -> Self {
        Template { text: &body.text, origin: &body.origin, delimiters, context, at: 0 }
    }

    pub fn whole(&mut self) -> Result<Vec<TemplatePart>> {
        self.parts(None)
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The text after the sigil, `word` and white space, if the text goes on with those.
    pub fn directive(&self, word: &str) -> Option<&'a str> {
        let header = self.rest().strip_prefix(&self.delimiters.sigil)?.strip_prefix(word);
        header.filter(|header| header.starts_with(char::is_whitespace))
    }

    fn parser(&mut self, range: Range<usize>) -> Parser<'_, 'c> {
        Parser::new(&self.text[..range.end], range.start, self.origin, self.context, false)
    }

    /// Parts up to the end, or up to the `}` of the body that was opened at `opened`.
    fn parts(&mut self, opened: Option<Span>) -> Result<Vec<TemplatePart>> {
        let open = self.delimiters.open.as_str();
        let (mut parts, mut depth) = (Vec::new(), 0usize);
        loop {
            let (rest, start) = (self.rest(), self.at);
            let after_open = rest.strip_prefix(open);
            let copied = match rest.chars().next() {
                _ if after_open.is_some_and(|after| after.starts_with(open)) => {
                    self.at += open.len();
                    open
                }
                Some('}') if opened.is_some() && depth == 0 && after_open.is_none() => "",
                Some(c) if after_open.is_none() && self.directive("for").or(self.directive("if")).is_none() => {
                    &rest[..c.len_utf8()]
                }
                _ => "",
            };
            if !copied.is_empty() {
                depth = (depth + copied.matches('{').count()).saturating_sub(copied.matches('}').count());
                self.at += copied.len();
                push_static(&mut parts, copied, self.origin.span(start..self.at));
                continue;
            }
            parts.push(match (self.directive("for"), self.directive("if"), opened) {
                _ if after_open.is_some() => TemplatePart::Hole(self.hole()?),
                (Some(header), ..) => self.projection(self.text.len() - header.len())?,
                (_, Some(header), _) => self.branch(self.text.len() - header.len())?,
                (.., Some(opened)) if rest.is_empty() => bail!(opened => "this body is never closed by `}}`"),
                _ => return Ok(parts),
            });
        }
    }

    fn hole(&mut self) -> Result<HoleExpr> {
        let (text, start, from) = (self.text, self.at, self.at + self.delimiters.open.len());
        let Some(close) = outside(text, from).find(|&at| text[at..].starts_with(&self.delimiters.close)) else {
            bail!(self.origin.span(start..from) => "this hole is never closed by `{}`", self.delimiters.close);
        };
        self.at = close + self.delimiters.close.len();
        let span = self.origin.span(start..self.at);
        let trimmed = |end: usize| from + text[from..end].trim_end().len();
        let last = |mark: u8, end: usize| outside(&text[..end], from).filter(|&at| text.as_bytes()[at] == mark).last();

        let mut end = trimmed(close);
        let raw = text[from..end].ends_with('!');
        end = trimmed(end - usize::from(raw));
        let mut format = None;
        if let Some(bar) = last(b'|', end).filter(|&bar| !text[from..bar].ends_with('|')) {
            let spec = text[bar + 1..end].trim_start();
            if !spec.is_empty() && spec.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._<>^+-#".contains(&byte))
            {
                format = Some((spec.to_owned(), self.origin.span(end - spec.len()..end)));
                end = trimmed(bar);
            }
        }
        let mut ty = None;
        if let Some(colon) = last(b':', end) {
            let name = text[colon + 1..end].trim_start();
            ty = Some(Name { symbol: self.context.names.intern(name), span: self.origin.span(end - name.len()..end) });
            end = trimmed(colon);
        }
        if end == from {
            bail!(span => "this hole is empty");
        }
        // The tree keeps no parentheses. An empty format changes no text, but keeps `${(doc)}` from being a splice.
        if text[from..end].trim_start().starts_with('(') {
            format.get_or_insert((String::new(), span));
        }
        Ok(HoleExpr { value: self.expression(from..end)?, ty, format, raw, span })
    }

    /// Reads the body that starts after the `{` at `brace`.
    fn body(&mut self, brace: usize) -> Result<Vec<TemplatePart>> {
        let opened = self.origin.span(brace..brace + 1);
        self.at = self.text.len() - self.text[brace + 1..].trim_start().len();
        self.context.enter(opened)?;
        let mut parts = crate::ir::deeper(|| self.parts(Some(opened)))?;
        self.context.depth -= 1;
        self.at += 1;
        while parts.pop_if(|part| matches!(part, TemplatePart::Text(text, _) if text.trim_end().is_empty())).is_some() {
        }
        if let Some(TemplatePart::Text(text, span)) = parts.last_mut() {
            let blank = text.len() - text.trim_end().len();
            text.truncate(text.len() - blank);
            span.end = span.end.saturating_sub(blank as u32).max(span.start);
        }
        Ok(parts)
    }

    fn no_body(&self) -> Diagnostic {
        Diagnostic::new("this directive has no body in `{ }`").at(self.origin.span(self.at..self.at + 1))
    }

    /// Refuses a header that runs into a hole.
    fn check_header(&self, brace: usize) -> Result<()> {
        let open = &self.delimiters.open;
        if open.len() > 1 && !open.starts_with('{') && self.text[..=brace].ends_with(open) {
            bail!(self.origin.span(brace + 1 - open.len()..brace + 1) => "a header holds no hole: write the expression by itself");
        }
        Ok(())
    }

    /// The expression of a hole or a condition. Its end is known, so a mistake in it does not end the template.
    pub fn expression(&mut self, text: Range<usize>) -> Result<Expr> {
        self.parser(text.clone()).whole_expression().or_else(|mistake| {
            if mistake.is_fatal() {
                return Err(mistake);
            }
            self.context.report(mistake);
            Ok(Expr { kind: ExprKind::Broken, span: self.origin.span(text) })
        })
    }

    fn branch(&mut self, from: usize) -> Result<TemplatePart> {
        let brace =
            outside(self.text, from).find(|&at| self.text.as_bytes()[at] == b'{').ok_or_else(|| self.no_body())?;
        self.check_header(brace)?;
        let span = self.origin.span(self.at..brace);
        let condition = self.expression(from..brace)?;
        let then = self.body(brace)?;
        let after_else =
            self.rest().trim_start().strip_prefix(&self.delimiters.sigil).and_then(|rest| rest.strip_prefix("else"));
        let after_else = after_else.filter(|rest| super::lex::word_len(rest) == 0);
        let otherwise = match after_else.map(|rest| self.text.len() - rest.trim_start().len()) {
            Some(brace) if self.text[brace..].starts_with('{') => self.body(brace)?,
            Some(at) => {
                bail!(self.origin.span(at..at) => "`{}else` takes a body in `{{ }}`; put a further branch inside it", self.delimiters.sigil)
            }
            None => Vec::new(),
        };
        Ok(TemplatePart::Branch { condition, then, otherwise, span })
    }

    fn projection(&mut self, from: usize) -> Result<TemplatePart> {
        let (brace, backslashes) = self.projection_brace(from).ok_or_else(|| self.no_body())?;
        self.check_header(brace)?;
        let (span, reads) = (self.origin.span(self.at..brace), self.context.reads.len());
        let header =
            Excerpt::edited(self.text, self.origin, from..brace, backslashes.into_iter().map(|at| (at..at + 1, "")));
        let (space, separator) = Template::new(&header, self.delimiters, self.context).header(0)?;
        let body = self.body(brace)?;
        let elements = space.element_names();
        let own = self.context.reads.split_off(reads);
        self.context.reads.extend(own.into_iter().filter(|read| !elements.contains(read)));
        Ok(TemplatePart::Projection { space, separator, body, span })
    }

    /// The `{` that ends a projection's header, and the backslashes in it that stand before a `"`.
    fn projection_brace(&self, from: usize) -> Option<(usize, Vec<usize>)> {
        let (bytes, mut at) = (self.text.as_bytes(), from);
        let (mut backslashes, mut quote, mut depth) = (Vec::new(), None, 0usize);
        loop {
            match (*bytes.get(at)?, bytes.get(at + 1), quote) {
                (b'\\', Some(b'"'), _) => backslashes.push(at),
                (b'\\', Some(b'\\' | b'\''), _) => at += 1,
                (byte, _, Some(open)) => quote = (byte != open).then_some(open),
                (byte @ (b'"' | b'\''), ..) => quote = Some(byte),
                (b'`', ..) => at += backticked_len(&bytes[at..]).unwrap_or(1) - 1,
                (b'(' | b'[', ..) => depth += 1,
                (b')' | b']', ..) => depth = depth.saturating_sub(1),
                (b'{', ..) if depth == 0 => match braced_name_len(&self.text[at..]) {
                    Some(len) if operand_is_due(&self.text[from..at]) => at += len - 1,
                    _ => return Some((at, backslashes)),
                },
                _ => {}
            }
            at += 1;
        }
    }

    /// The space and the separator of a header that runs from `from` to the end of the text.
    pub fn header(&mut self, from: usize) -> Result<(SpaceExpr, Option<String>)> {
        let quoted = self.text[from..].trim_end().strip_suffix('"').and_then(|text| text.rsplit_once('"'));
        let separated =
            quoted.and_then(|(before, separator)| Some((before.trim_end().strip_suffix("sep")?, separator)));
        let separated = separated.filter(|(before, _)| before.ends_with(char::is_whitespace));
        let mut parser = self.parser(from..separated.map_or(self.text.len(), |(before, _)| from + before.len()));
        parser.mode.braces = true;
        let space = parser.space()?;
        if parser.word() == Some("sep") {
            bail!(parser.span() => "`sep` comes last in the header, and its text is in double quotes and holds none");
        }
        parser.expect(Token::End, "`where`, `order`, `sep` or the body")?;
        Ok((space, separated.map(|(_, separator)| separator.to_owned())))
    }
}

/// Appends static text. A new part starts wherever the source skips, so that each character keeps its position.
fn push_static(parts: &mut Vec<TemplatePart>, text: &str, span: Span) {
    match parts.last_mut() {
        Some(TemplatePart::Text(run, whole)) if *whole == span || whole.start + run.len() as u32 == span.start => {
            run.push_str(text);
            whole.end = span.end;
        }
        _ => parts.push(TemplatePart::Text(text.to_owned(), span)),
    }
}

fn operand_is_due(header: &str) -> bool {
    let header = header.trim_end();
    let last_word = header.rsplit(|c: char| c.is_whitespace() || c == ')').next();
    header.ends_with(|c| "+-*/%<>=!&|^,".contains(c))
        || header.ends_with("..") && !header.ends_with("...")
        || matches!(last_word, Some("in" | "where" | "step" | "on"))
}
