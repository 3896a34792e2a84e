//! Finding the next statement after one that does not parse, and the names that it was meant to define.

use super::ast::{Broken, Name};
use super::lex::{Lexeme, Token, UNCLOSED_STRING};
use super::parser::{Mode, Parser, is_lead};
use crate::diagnostics::Diagnostic;

/// What the first tokens of a broken statement show.
#[derive(Default)]
struct Head {
    broken: Broken,
    /// Where its `:=` ends, or the `=` in place of one.
    defines_at: Option<usize>,
}

impl Parser<'_, '_> {
    /// Reports the mistake of the statement that starts with `first`, and skips to the next one. The bool is true if
    /// the text was really the rest of the previous statement.
    pub fn recover(&mut self, first: Lexeme, mut mistake: Diagnostic) -> (Broken, bool) {
        self.mode = Mode::default();
        let mut head = self.head(&first);
        let word = self.spelling(&first);
        head.broken.span = self.origin.span(first.range.clone());
        let runaway = self.runaway_string();
        let is_rest =
            first.range.start > self.body_start && !first.starts_line && head.defines_at.is_none() && !is_lead(word);
        if let Some(start) = runaway {
            mistake = self.unclosed_string(start);
        } else if is_rest && !mistake.is_fatal() {
            self.end = self.text[..first.range.start].trim_end().len();
            (self.next, self.open_braces) = (first.clone(), 0);
            (head.broken.names, head.broken.modules) = Default::default();
            mistake = self.unexpected("an operator or the next statement");
        } else if let Some(help) = self.foreign_statement(&first).filter(|_| !mistake.is_fatal()) {
            mistake = Diagnostic::new(format!("no statement starts with `{word}`")).at(head.broken.span).help(help);
            head.broken.names.retain(|_| head.defines_at.is_some());
        }
        self.context.report(mistake);
        if let Some(start) = runaway {
            self.seek(start + self.text[start..].find('\n').unwrap_or(1));
        }
        self.skip(&first, &mut head);
        (head.broken, is_rest)
    }

    /// The start of the string just read, if it lacks its closing quote and so took in the statements below.
    fn runaway_string(&mut self) -> Option<usize> {
        let string = self.long_string.take()?;
        let (_, below) = self.text[string.clone()].split_once('\n')?;
        let is_just_read = !self.text.get(string.end..self.end)?.contains('\n');
        (is_just_read && below.contains(":=")).then_some(string.start)
    }

    pub fn unclosed_string(&self, start: usize) -> Diagnostic {
        let quote = &self.text[start..=start];
        Diagnostic::new(UNCLOSED_STRING).at(self.origin.span(start..start + 1)).help(format!("end it with `{quote}`"))
    }

    fn name_of(&mut self, word: &Lexeme) -> Name {
        Name {
            symbol: self.context.names.intern(super::parser::usual_spelling(self.spelling(word))),
            span: self.origin.span(word.range.clone()),
        }
    }

    fn head(&mut self, first: &Lexeme) -> Head {
        let (mut head, mut word, mut is_type) = (Head::default(), first.clone(), false);
        // A bound keeps a line of many broken statements from being read again for each.
        for _ in 0..200 {
            let next = self.after(&word);
            match word.token {
                Token::Word if is_type || is_lead(self.spelling(&word)) && next.token != Token::Define => {}
                Token::Word if next.token == Token::Mark(b'(') && self.spelling(first) != "tile" => {
                    head.broken.modules.push(self.name_of(&word));
                    break;
                }
                Token::Word => head.broken.names.push(self.name_of(&word)),
                Token::Define | Token::Mark(b'=') => {
                    head.defines_at = Some(word.range.end);
                    break;
                }
                Token::Mark(b'(' | b')' | b',' | b':') | Token::Integer(_) | Token::Duration | Token::Bad(_) => {}
                _ => break,
            }
            is_type = word.token == Token::Mark(b':');
            if next.starts_line || self.spelling(first) == "table" && !head.broken.names.is_empty() {
                break;
            }
            word = next;
        }
        head
    }

    fn indent(&self, lexeme: &Lexeme) -> usize {
        self.text[..lexeme.range.start].bytes().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
    }

    /// Whether the next token is at the start of a line, and looks like that of a statement.
    pub fn starts_statement(&self) -> bool {
        self.next.starts_line
            && match self.next.token {
                Token::Word => {
                    is_lead(self.spelling(&self.next))
                        || self.starts_key()
                        || matches!(self.second(), Token::Define | Token::Mark(b'=' | b'('))
                        || self.second() == Token::Mark(b':') && Self::declares_type(self.ahead().skip(2))
                }
                _ => Self::after_names(self.ahead()).is_some_and(|after| after.token == Token::Define),
            }
    }

    /// Moves to the next statement, or to the `}` of the body. Names that are defined on the way are broken too.
    fn skip(&mut self, first: &Lexeme, head: &mut Head) {
        let has_body = !head.broken.modules.is_empty() || matches!(self.spelling(first), "table" | "for" | "if");
        let (indent, mut opened) = (self.indent(first), Vec::new());
        while !self.context.is_halted {
            let Lexeme { token, range, starts_line } = self.next.clone();
            if opened.is_empty() && range.start > first.range.start {
                let defines = token == Token::Word && self.second() == Token::Define;
                let is_past_head = starts_line || head.defines_at.is_some_and(|end| end <= range.start);
                if defines && is_past_head && !has_body || self.starts_statement() && self.indent(&self.next) <= indent
                {
                    break;
                } else if token == Token::Word && (defines || starts_line && self.second() == Token::Mark(b'=')) {
                    head.broken.names.push(self.name_of(&self.next.clone()));
                }
            }
            match token {
                Token::End => {
                    // The extent of the brace is unknown, so parsing cannot go on.
                    if let Some(&brace) = opened.first() {
                        self.context.report(Diagnostic::new("this `{` is never closed").at(brace).fatal());
                    }
                    break;
                }
                Token::Mark(b'{') => opened.push(self.span()),
                Token::Mark(b'}') if opened.pop().is_some() => {}
                Token::Mark(b'}') if self.open_braces > 0 => self.open_braces -= 1,
                Token::Mark(b'}') if self.context.depth > 0 => break,
                _ => {}
            }
            // A stray quote is no string. Finding that out may take a search of all the rest.
            let searched = match token {
                Token::Quoted if self.spelling(&self.next).contains('\n') => range.len(),
                Token::Bad(_) if self.text[range.start..].starts_with(['"', '\'', '<', '/']) => {
                    self.text.len() - range.start
                }
                _ => 0,
            };
            self.searched += searched;
            if self.searched > 32 * self.text.len() {
                let error = Diagnostic::new("too many strings, heredocs and comments are never closed to read on");
                self.context.report(error.at(self.span()).fatal());
            }
            self.seek(if searched > 0 { range.start + 1 } else { range.end });
        }
        (self.open_braces, self.long_string) = (0, None);
    }
}
