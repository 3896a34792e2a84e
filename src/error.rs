//! The public error, and the lighter form that it has inside the crate.

use crate::source::{Sources, Span};
use std::fmt;

/// Anything that can go wrong. It displays as a message with the line of source that it is about.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    position: Option<Position>,
    rendered: String,
}

/// The stage at which an [`Error`] arose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The program or an assignment was refused.
    Compile,
    /// The host gave a name, index or value that the program does not take.
    Usage,
    /// A node failed while it was evaluated.
    Runtime,
    /// Reading the program or writing rows failed.
    Io(std::io::ErrorKind),
}

/// A place in a source file. It displays as `FILE:LINE:COLUMN`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    file: String,
    line: usize,
    column: usize,
}

impl Position {
    pub(crate) fn new(file: &str, line: usize, column: usize) -> Position {
        Position { file: file.to_owned(), line, column }
    }

    /// The file's name, as it was given.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> usize {
        self.column
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Error {
    pub(crate) fn from_parts(kind: ErrorKind, message: String, position: Option<Position>, rendered: String) -> Error {
        Error(Box::new(Details { kind, message, position, rendered }))
    }

    /// An error that is about no place in the source.
    pub(crate) fn new(kind: ErrorKind, diagnostic: Diagnostic) -> Error {
        debug_assert!(diagnostic.span().is_none());
        Sources::default().error(kind, &diagnostic)
    }

    pub(crate) fn usage(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Usage, Diagnostic::new(message))
    }

    pub(crate) fn io(action: &str, error: &std::io::Error) -> Error {
        Error::new(ErrorKind::Io(error.kind()), Diagnostic::new(format!("cannot {action}: {error}")))
    }

    /// The stage at which the error arose.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, without position or snippet.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where in the source it is, if it has a place there.
    pub fn position(&self) -> Option<&Position> {
        self.0.position.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.rendered)
    }
}

/// The same as `Display`, since this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// A message on its way up. Code that knows no position leaves it out, and a caller adds it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Diagnostic(Box<Note>);

#[derive(Clone, Debug, PartialEq)]
struct Note {
    message: String,
    span: Option<Span>,
    help: Option<String>,
}

pub(crate) type Result<T, E = Diagnostic> = std::result::Result<T, E>;

impl Diagnostic {
    #[cold]
    pub fn new(message: impl Into<String>) -> Diagnostic {
        Diagnostic(Box::new(Note { message: message.into(), span: None, help: None }))
    }

    /// Sets the position, unless a more exact one is known already.
    pub fn at(mut self, span: Span) -> Diagnostic {
        self.0.span.get_or_insert(span);
        self
    }

    /// Sets the position, whatever was known.
    pub fn moved_to(mut self, span: Span) -> Diagnostic {
        self.0.span = Some(span);
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Diagnostic {
        self.0.help = Some(help.into());
        self
    }

    /// Suggests the candidate that is closest to a misspelt `name`, if any is close.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        let most = name.len().div_ceil(3).min(3);
        let near = candidates.into_iter().filter(|known| name.len() < 100 && known.len().abs_diff(name.len()) <= most);
        match near.map(|known| (strsim::osa_distance(name, known), known)).min() {
            Some((distance, known)) if distance <= most && distance < name.len() => {
                self.help(format!("did you mean `{known}`?"))
            }
            _ => self,
        }
    }

    /// Says what the message is about: `subject: message`.
    pub fn within(mut self, subject: impl fmt::Display) -> Diagnostic {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    /// Says when it happened: `message (moment)`.
    pub fn when(mut self, moment: impl fmt::Display) -> Diagnostic {
        self.0.message = format!("{} ({moment})", cut(&self.0.message, 800));
        self
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    pub fn advice(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

/// Returns a [`Diagnostic`]: `bail!("…")`, or `bail!(span => "…")` where the position is known.
macro_rules! bail {
    ($span:expr => $($message:tt)+) => {
        return Err($crate::error::Diagnostic::new(format!($($message)+)).at($span))
    };
    ($($message:tt)+) => {
        return Err($crate::error::Diagnostic::new(format!($($message)+)))
    };
}
pub(crate) use bail;

/// At most `most` characters of a text, with `...` where it was cut.
pub(crate) fn cut(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((at, _)) => format!("{}...", &text[..at]),
        None => text.to_owned(),
    }
}

/// A user's text, ready to stand in a message: cut short and between backquotes.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", cut(text, 120))
}

/// Escapes control characters, so that a user's text cannot drive the terminal.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}
