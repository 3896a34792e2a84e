//! Strings and heredocs, and their escapes.

use super::ast::Literal;
use super::excerpt::Excerpt;
use super::lex::Token;
use super::parser::Parser;
use crate::diagnostics::Result;
use crate::text::read_escape;
use std::ops::Range;

impl Parser<'_, '_> {
    /// Takes a string or heredoc that is an expression.
    pub fn string(&mut self) -> Result<Literal> {
        let single_quoted = self.text.as_bytes()[self.next.range.start] == b'\'';
        let (excerpt, escaped_braces) = self.unescaped()?;
        let (segments, suspects) = super::interpolation::segments(&excerpt, &escaped_braces, self.context)?;
        Ok(Literal { text: excerpt.text, segments, suspects, single_quoted })
    }

    /// Takes a string or heredoc, and gives its text.
    pub fn literal(&mut self) -> Result<Excerpt> {
        Ok(self.unescaped()?.0)
    }

    /// The same, with the places in the text of the braces that were written as escapes.
    fn unescaped(&mut self) -> Result<(Excerpt, Vec<usize>)> {
        let Range { start, end } = self.next.range;
        let read = match self.peek() {
            Token::Heredoc => {
                let inside = &self.text[start + 3..end - 3];
                let rest = inside.strip_prefix('\n').or(inside.strip_prefix("\r\n")).unwrap_or(inside);
                let kept = rest.strip_suffix("\r\n").or(rest.strip_suffix('\n')).unwrap_or(rest);
                let from = end - 3 - rest.len();
                (Excerpt::edited(self.text, self.origin, from..from + kept.len(), []), Vec::new())
            }
            Token::Quoted => {
                if self.text[start..end].contains('\n') {
                    self.long_string = Some(start..end);
                }
                self.quoted(start + 1..end - 1)?
            }
            _ => return Err(self.unexpected("a string")),
        };
        self.bump();
        Ok(read)
    }

    fn quoted(&self, inside: Range<usize>) -> Result<(Excerpt, Vec<usize>)> {
        let quote = char::from(self.text.as_bytes()[inside.end]);
        let mut escapes = Vec::new();
        let mut braces = Vec::new();
        let mut at = inside.start;
        let mut shortened = 0;
        while let Some(backslash) = self.text[at..inside.end].find('\\').map(|found| at + found) {
            let rest = &self.text[backslash..inside.end];
            let escape = read_escape(rest).map_err(|error| error.at(self.origin.span(backslash..backslash + 2)))?;
            at = backslash + 1;
            if let Some((c, len)) = escape.or(rest[1..].starts_with(quote).then_some((quote, 2))) {
                braces.extend(matches!(c, '{' | '}').then_some(backslash - inside.start - shortened));
                (at, shortened) = (backslash + len, shortened + len - c.len_utf8());
                escapes.push((backslash..at, c.to_string()));
            }
        }
        let edits = escapes.iter().map(|(range, text)| (range.clone(), text.as_str()));
        Ok((Excerpt::edited(self.text, self.origin, inside, edits), braces))
    }
}
