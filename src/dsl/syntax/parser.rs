//! The parser's state and basic operations.

use super::Delimiters;
use super::ast::{CallRef, Interner, KeyDecl, Name, Symbol};
use super::excerpt::Origin;
use super::lex::{Lexeme, NO_NAME, Token, UNCLOSED_NAME, UNCLOSED_STRING, UNKNOWN_SUFFIX, lex};
use super::pieces::Part;
use crate::diagnostics::{Diagnostic, Result, Span, bail, halt, quoted};
use crate::text::{as_word, without_backticks};
use crate::value::is_duration_unit;
use smallvec::SmallVec;
use std::cell::OnceCell;

/// How deep brackets, prefix operators, directives and bodies may nest.
const MAX_DEPTH: u32 = 500;

pub(super) const RESERVED: [&str; 7] = ["const", "extern", "shared", "volatile", "pragma", "for", "tile"];

/// The words that may stand before the name which a statement defines, here or in other languages.
const LEADS: [&str; 9] = ["input", "cursor", "table", "let", "var", "def", "fn", "func", "function"];

pub(super) fn is_lead(word: &str) -> bool {
    RESERVED.contains(&word) || LEADS.contains(&word)
}

/// The one spelling by which a name is known. It keeps its backticks where the bare word would mean something else.
pub(super) fn usual_spelling(written: &str) -> &str {
    if !written.starts_with('`') {
        return written;
    }
    let name = without_backticks(written);
    let is_special = name.starts_with('_')
        || RESERVED.contains(&&*name)
        || matches!(&*name, "cycle" | "index" | "null" | "true" | "false");
    if is_special || as_word(&name) != name { written } else { &written[1..written.len() - 1] }
}

/// State shared by the parsers of a file and of the strings and templates in it.
pub(super) struct ParseContext<'c> {
    pub names: &'c mut Interner,
    pub delimiters: &'c Delimiters,
    pub standard: bool,
    /// What the current statement reads and calls.
    pub reads: Vec<Symbol>,
    pub calls: Vec<CallRef>,
    /// The tokens that were taken, if they are counted.
    pub taken: Option<Vec<(Span, Token)>>,
    /// Noted along with them.
    pub parts: Vec<(Span, Part)>,
    pub depth: u32,
    /// Set once `MAX_DEPTH` is exceeded, so that backtracking cannot hide the error.
    pub too_deep: bool,
    pub mistakes: Vec<Diagnostic>,
    /// Whether the last mistake is fatal.
    pub is_halted: bool,
}

impl<'c> ParseContext<'c> {
    pub fn new(names: &'c mut Interner, delimiters: &'c Delimiters, standard: bool) -> Self {
        ParseContext {
            names,
            delimiters,
            standard,
            reads: Vec::new(),
            calls: Vec::new(),
            taken: None,
            parts: Vec::new(),
            depth: 0,
            too_deep: false,
            mistakes: Vec::new(),
            is_halted: false,
        }
    }

    pub fn report(&mut self, mistake: Diagnostic) {
        if !self.is_halted {
            self.is_halted = mistake.is_fatal();
            self.mistakes.push(mistake);
        }
    }

    /// How many reads and calls are noted so far.
    pub fn checkpoint(&self) -> (usize, usize) {
        (self.reads.len(), self.calls.len())
    }

    /// Drops the reads and calls since a checkpoint, such as those of what turned out to be text.
    pub fn roll_back(&mut self, (reads, calls): (usize, usize)) {
        self.reads.truncate(reads);
        self.calls.truncate(calls);
    }

    pub fn enter(&mut self, span: Span) -> Result<()> {
        self.depth += 1;
        self.too_deep |= self.depth > MAX_DEPTH;
        if self.too_deep {
            halt!(span => "this is nested more than {MAX_DEPTH} deep");
        }
        Ok(())
    }
}

pub(super) struct Parser<'a, 'c> {
    pub text: &'a str,
    pub origin: &'a Origin,
    pub context: &'a mut ParseContext<'c>,
    pub next: Lexeme,
    /// The token after `next`, if it was looked at.
    following: OnceCell<Lexeme>,
    /// Where the token before `next` ended.
    pub end: usize,
    pub comments: bool,
    pub mode: Mode,
    /// Where the statements of the current body start.
    pub body_start: usize,
    /// The braces that the current statement has opened and not closed.
    pub open_braces: usize,
    /// The last string of several lines.
    pub long_string: Option<std::ops::Range<usize>>,
    /// How many bytes were searched for the ends of unclosed strings.
    pub searched: usize,
    /// Within a table, its keys so far.
    pub keys: Option<Vec<KeyDecl>>,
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
    pub fn new(
        text: &'a str,
        from: usize,
        origin: &'a Origin,
        context: &'a mut ParseContext<'c>,
        comments: bool,
    ) -> Self {
        Parser {
            text,
            origin,
            context,
            next: lex(text, from, comments),
            following: OnceCell::new(),
            end: from,
            comments,
            mode: Mode::default(),
            body_start: from,
            open_braces: 0,
            long_string: None,
            searched: 0,
            keys: None,
        }
    }

    pub fn peek(&self) -> Token {
        if self.mode.one_line && self.next.starts_line { Token::End } else { self.next.token }
    }

    /// The tokens from the next on, without taking any.
    pub fn ahead(&self) -> impl Iterator<Item = Lexeme> + use<'a> {
        let (text, comments) = (self.text, self.comments);
        std::iter::successors(Some(self.next.clone()), move |last| Some(lex(text, last.range.end, comments)))
    }

    pub fn spelling(&self, lexeme: &Lexeme) -> &'a str {
        &self.text[lexeme.range.clone()]
    }

    pub fn after(&self, lexeme: &Lexeme) -> Lexeme {
        lex(self.text, lexeme.range.end, self.comments)
    }

    pub fn second(&self) -> Token {
        self.following.get_or_init(|| self.after(&self.next)).token
    }

    /// Continues lexing at the byte `end`.
    pub fn seek(&mut self, end: usize) {
        let known = self.following.take().filter(|_| end == self.next.range.end);
        (self.end, self.next) = (end, known.unwrap_or_else(|| lex(self.text, end, self.comments)));
    }

    pub fn bump(&mut self) -> Span {
        let span = self.span();
        if let Some(taken) = &mut self.context.taken {
            taken.push((span, self.next.token));
        }
        self.seek(self.next.range.end);
        span
    }

    /// Notes what a stretch of the text is, if the tokens are kept.
    pub fn note(&mut self, part: Part, range: std::ops::Range<usize>) {
        if self.context.taken.is_some() {
            self.context.parts.push((self.origin.span(range), part));
        }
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
        (self.peek() == Token::Word).then(|| self.spelling(&self.next))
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
        let (text, span) = (self.spelling(&self.next), self.span());
        let error = match self.peek() {
            Token::Bad(UNCLOSED_STRING) => return self.unclosed_string(self.next.range.start),
            Token::Bad(problem @ (UNCLOSED_NAME | NO_NAME)) => {
                let help =
                    "a name is written as in `Order Details`, with a backtick in it doubled; text is in \"quotes\"";
                return Diagnostic::new(problem).at(span).help(help);
            }
            // All the rest is within the heredoc or the comment.
            Token::Bad(problem) if matches!(text, "<<<" | "/*") => return Diagnostic::new(problem).at(span).fatal(),
            Token::Bad(UNKNOWN_SUFFIX) if text.split(|c: char| c.is_ascii_digit()).any(is_duration_unit) => {
                let error = Diagnostic::new(format!("a duration has one unit: {}", quoted(text))).at(span);
                return error.help("add its parts, as in `1h + 30min`");
            }
            Token::Bad(problem) => match text.chars().next().filter(|c| !c.is_ascii_graphic()) {
                Some(c) if c.is_alphabetic() => {
                    let error = Diagnostic::new(format!("{problem}: {}", quoted(text))).at(span);
                    return error.help("a name has only ASCII letters, digits and `_`, unless it is in backticks");
                }
                Some(c) => Diagnostic::new(format!("{problem}: {} (U+{:04X})", quoted(text), u32::from(c))),
                None => Diagnostic::new(format!("{problem}: {}", quoted(text))),
            },
            Token::End => return self.missing(wanted),
            _ if wanted != "a statement" && self.next.starts_line && self.is_cut_short() => {
                return self.missing(wanted);
            }
            _ => Diagnostic::new(format!("expected {wanted}, found {}", quoted(text))),
        };
        self.with_habit(error.at(span), wanted)
    }

    /// The mistake of a text that ends too early.
    pub fn missing(&self, wanted: &str) -> Diagnostic {
        let ending = match self.next.token {
            Token::End if self.comments => "the end of the file",
            Token::End => "nothing more",
            _ if self.next.starts_line => "the end of the line",
            _ => "the next statement",
        };
        let error = Diagnostic::new(format!("expected {wanted}, found {ending}"));
        self.with_habit_of_ending(error.at(self.origin.span(self.end..self.end)), wanted)
    }

    pub fn name(&mut self, wanted: &str) -> Result<Name> {
        match self.word() {
            Some(word) if RESERVED.contains(&word) => {
                bail!(self.span() => "expected {wanted}, found the reserved word `{word}`")
            }
            Some(word) => {
                self.note(Part::Name, self.next.range.clone());
                Ok(Name { symbol: self.context.names.intern(usual_spelling(word)), span: self.bump() })
            }
            None => Err(self.unexpected(wanted)),
        }
    }

    /// Parses a recursive construct, within `MAX_DEPTH`.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.context.enter(self.span())?;
        let result = crate::ir::deeper(|| parse(self));
        self.context.depth -= 1;
        result
    }

    /// Parses what stands between a pair of brackets, the first of which is next.
    pub fn between<T>(&mut self, [open, close]: [u8; 2], parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let opening = self.span();
        let start = self.next.range.start;
        let is_brace = usize::from(open == b'{');
        self.expect_mark(open)?;
        self.open_braces += is_brace;
        let one_line = std::mem::take(&mut self.mode.one_line);
        let inside = self.nested(parse)?;
        if self.is_cut_short() {
            let [open, close] = [open, close].map(char::from);
            let error = self.missing(&format!("`{close}`")).help(format!("close the `{open}`"));
            let error = error.patch([(self.origin.span(self.end..self.end), close)]);
            let is_far = self.text[start..self.end].contains('\n');
            return Err(if is_far { error.note("it is opened", opening) } else { error });
        }
        self.expect_mark(close)?;
        self.open_braces -= is_brace;
        self.mode.one_line = one_line;
        Ok(inside)
    }

    /// Whether the text ends here, or another statement starts.
    pub fn is_cut_short(&self) -> bool {
        match self.next.token {
            Token::End => true,
            Token::Word => {
                self.second() == Token::Define
                    || self.second() == Token::Mark(b':') && self.starts_statement()
                    || self.starts_statement() && is_lead(self.spelling(&self.next)) && self.second() == Token::Word
                    || self.next.starts_line && self.word() == Some("primary") && self.starts_key()
            }
            _ => false,
        }
    }

    /// Items between brackets, with commas between them and perhaps one at the end.
    pub fn list<T>(&mut self, brackets: [u8; 2], mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.between(brackets, |this| {
            // Most lists are short, and a vector of just their size keeps the tree small.
            let mut items = SmallVec::<[T; 4]>::new();
            while this.peek() != Token::Mark(brackets[1]) {
                items.push(item(this)?);
                if !this.eat_mark(b',') && this.peek() != Token::Mark(brackets[1]) {
                    if this.is_cut_short() {
                        break;
                    }
                    return Err(this.unexpected(&format!("`,` or `{}`", char::from(brackets[1]))));
                }
            }
            Ok(items.into_vec())
        })
    }

    /// Whether the tokens start with a type, and then `:=` or an `=` in its place.
    pub fn declares_type(mut tokens: impl Iterator<Item = Lexeme>) -> bool {
        let is_argument = |token| matches!(token, Token::Mark(b'(' | b',' | b')') | Token::Integer(_));
        tokens.next().is_some_and(|name| name.token == Token::Word)
            && (tokens.take(8).find(|lexeme| !is_argument(lexeme.token)))
                .is_some_and(|after| matches!(after.token, Token::Define | Token::Mark(b'=')))
    }

    /// The token after `(name, …)`, if the tokens start with that.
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
}
