//! The parser's state, and its small steps.

use super::Delimiters;
use super::ast::{Mention, Name, Names, Symbol};
use super::excerpt::{Excerpt, Origin};
use super::lex::{Lexeme, Token, lex};
use crate::error::{Diagnostic, Result, bail, quoted};
use crate::source::Span;

/// How deep brackets, prefix operators, directives and bodies may nest.
const MAX_DEPTH: u32 = 500;

pub(super) const RESERVED: [&str; 7] = ["const", "extern", "shared", "volatile", "pragma", "for", "tile"];

/// What the parsers of a file, and of the strings and templates in it, have in common.
pub(super) struct Context<'c> {
    pub names: &'c mut Names,
    pub delimiters: &'c Delimiters,
    pub standard: bool,
    /// What the present statement reads and calls.
    pub reads: Vec<Symbol>,
    pub calls: Vec<Mention>,
    /// Whether `a[k].x` is an expression. Without tables, `"{a[k].x}"` is text.
    pub has_tables: bool,
    /// The tokens that were taken, if they are counted.
    pub taken: Option<Vec<(Span, Token)>>,
    pub depth: u32,
    /// Set once the limit was met, which no other reading of the text may hide.
    pub too_deep: bool,
}

impl<'c> Context<'c> {
    pub fn new(names: &'c mut Names, delimiters: &'c Delimiters, standard: bool) -> Self {
        Context {
            names,
            delimiters,
            standard,
            reads: Vec::new(),
            calls: Vec::new(),
            has_tables: false,
            taken: None,
            depth: 0,
            too_deep: false,
        }
    }

    /// How many reads and calls are noted so far.
    pub fn mentions(&self) -> (usize, usize) {
        (self.reads.len(), self.calls.len())
    }

    /// Takes back the reads and calls of what turned out to be text.
    pub fn forget_since(&mut self, (reads, calls): (usize, usize)) {
        self.reads.truncate(reads);
        self.calls.truncate(calls);
    }

    pub fn enter(&mut self, span: Span) -> Result<()> {
        self.depth += 1;
        self.too_deep |= self.depth > MAX_DEPTH;
        if self.too_deep {
            bail!(span => "this is nested more than {MAX_DEPTH} deep");
        }
        Ok(())
    }
}

pub(super) struct Parser<'a, 'c> {
    pub text: &'a str,
    pub origin: &'a Origin,
    pub context: &'a mut Context<'c>,
    pub next: Lexeme,
    /// Where the token before `next` ended.
    pub end: usize,
    pub comments: bool,
    pub mode: Mode,
}

/// The ways in which the header of a `for` differs from other text.
#[derive(Clone, Copy, Default)]
pub(super) struct Mode {
    /// `{name}` is a name.
    pub braces: bool,
    /// `in` is an operator.
    pub predicate: bool,
    /// The text ends with the line.
    pub one_line: bool,
}

impl<'a, 'c> Parser<'a, 'c> {
    /// A parser of `text` from the byte `from` on.
    pub fn new(text: &'a str, from: usize, origin: &'a Origin, context: &'a mut Context<'c>, comments: bool) -> Self {
        Parser { text, origin, context, next: lex(text, from, comments), end: from, comments, mode: Mode::default() }
    }

    pub fn peek(&self) -> Token {
        if self.mode.one_line && self.next.starts_line { Token::End } else { self.next.token }
    }

    /// The tokens from the next on, without taking any.
    pub fn ahead(&self) -> impl Iterator<Item = Lexeme> + use<'a> {
        let (text, comments) = (self.text, self.comments);
        std::iter::successors(Some(self.next.clone()), move |last| Some(lex(text, last.range.end, comments)))
    }

    pub fn second(&self) -> Token {
        lex(self.text, self.next.range.end, self.comments).token
    }

    /// Goes on after the byte `end`.
    pub fn seek(&mut self, end: usize) {
        (self.end, self.next) = (end, lex(self.text, end, self.comments));
    }

    pub fn bump(&mut self) -> Span {
        let span = self.span();
        if let Some(taken) = &mut self.context.taken {
            taken.push((span, self.next.token));
        }
        self.seek(self.next.range.end);
        span
    }

    pub fn span(&self) -> Span {
        self.origin.span(self.next.range.clone())
    }

    /// From `start` to the end of the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.origin.span(self.end.saturating_sub(1)..self.end))
    }

    /// The next token's text, if it is a word.
    pub fn word(&self) -> Option<&'a str> {
        (self.peek() == Token::Word).then(|| &self.text[self.next.range.clone()])
    }

    pub fn eat(&mut self, token: Token) -> bool {
        (self.peek() == token).then(|| self.bump()).is_some()
    }

    pub fn eat_mark(&mut self, mark: u8) -> bool {
        self.eat(Token::Mark(mark))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        (self.word() == Some(word)).then(|| self.bump()).is_some()
    }

    pub fn expect(&mut self, token: Token, wanted: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(wanted)) }
    }

    pub fn expect_mark(&mut self, mark: u8) -> Result<()> {
        if self.eat_mark(mark) { Ok(()) } else { Err(self.unexpected(&format!("`{}`", char::from(mark)))) }
    }

    pub fn unexpected(&self, wanted: &str) -> Diagnostic {
        let found = quoted(&self.text[self.next.range.clone()]);
        match self.peek() {
            Token::Bad(problem) => Diagnostic::new(format!("{problem}: {found}")).at(self.span()),
            Token::End => {
                let ending = if self.next.token == Token::End { "nothing more" } else { "the end of the line" };
                Diagnostic::new(format!("expected {wanted}, found {ending}")).at(self.origin.span(self.end..self.end))
            }
            _ => Diagnostic::new(format!("expected {wanted}, found {found}")).at(self.span()),
        }
    }

    pub fn name(&mut self, wanted: &str) -> Result<Name> {
        match self.word() {
            Some(word) if RESERVED.contains(&word) => {
                bail!(self.span() => "expected {wanted}, found the reserved word `{word}`")
            }
            Some(word) => Ok(Name { symbol: self.context.names.intern(word), span: self.bump() }),
            None => Err(self.unexpected(wanted)),
        }
    }

    /// Parses something that may hold itself.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.context.enter(self.span())?;
        let result = crate::graph::deeper(|| parse(self));
        self.context.depth -= 1;
        result
    }

    /// Parses what stands between a pair of brackets, the first of which is next.
    pub fn between<T>(&mut self, [open, close]: [u8; 2], parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect_mark(open)?;
        let one_line = std::mem::take(&mut self.mode.one_line);
        let inside = self.nested(parse)?;
        self.expect_mark(close)?;
        self.mode.one_line = one_line;
        Ok(inside)
    }

    /// Items between brackets, with commas between them and perhaps one at the end.
    pub fn list<T>(&mut self, brackets: [u8; 2], mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.between(brackets, |this| {
            let mut items = Vec::new();
            while this.peek() != Token::Mark(brackets[1]) {
                items.push(item(this)?);
                if !this.eat_mark(b',') && this.peek() != Token::Mark(brackets[1]) {
                    return Err(this.unexpected(&format!("`,` or `{}`", char::from(brackets[1]))));
                }
            }
            Ok(items)
        })
    }

    /// If the tokens start with `(name, …)`, the one that follows.
    pub fn after_names(mut tokens: impl Iterator<Item = Lexeme>) -> Option<Lexeme> {
        let mut due = Token::Mark(b'(');
        loop {
            due = match (due, tokens.next()?.token) {
                (Token::Mark(b'('), Token::Mark(b'(')) | (Token::Mark(b','), Token::Mark(b',')) => Token::Word,
                (Token::Word, Token::Word) => Token::Mark(b','),
                (Token::Word | Token::Mark(b','), Token::Mark(b')')) => return tokens.next(),
                _ => return None,
            };
        }
    }

    /// Takes a string or heredoc, and gives its text.
    pub fn literal(&mut self) -> Result<Excerpt> {
        let (bytes, std::ops::Range { start, end }) = (self.text.as_bytes(), self.next.range.clone());
        let excerpt = match self.peek() {
            Token::Heredoc => {
                let inside = &self.text[start + 3..end - 3];
                let rest = inside.strip_prefix('\n').or(inside.strip_prefix("\r\n")).unwrap_or(inside);
                let kept = rest.strip_suffix("\r\n").or(rest.strip_suffix('\n')).unwrap_or(rest);
                let from = end - 3 - rest.len();
                Excerpt::edited(self.text, self.origin, from..from + kept.len(), [])
            }
            Token::Quoted => {
                let (mut escapes, mut at) = (Vec::new(), start + 1);
                while let Some(backslash) = self.text[at..end - 1].find('\\').map(|found| at + found) {
                    at = self.text.ceil_char_boundary(backslash + 2);
                    match bytes[backslash + 1] {
                        b'n' => escapes.push((backslash..at, "\n")),
                        b't' => escapes.push((backslash..at, "\t")),
                        other if other == b'\\' || other == bytes[start] => {
                            escapes.push((backslash..at, &self.text[at - 1..at]))
                        }
                        _ => {}
                    }
                }
                Excerpt::edited(self.text, self.origin, start + 1..end - 1, escapes)
            }
            _ => return Err(self.unexpected("a string")),
        };
        self.bump();
        Ok(excerpt)
    }
}
