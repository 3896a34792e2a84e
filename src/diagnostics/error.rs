//! The public error, and the lighter form that it has inside the crate.

use super::diagnostic::Diagnostic;
use super::source::Sources;
use std::fmt;
use std::sync::Arc;

/// Anything that can go wrong. It displays as a message with the line of source that it is about.
///
/// A refused program may have several [`mistakes`](Error::mistakes). The error then displays as many as fit in 4 KiB,
/// and its message and position are those of the first.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    position: Option<Position>,
    rendered: String,
    /// All the mistakes, if there are several.
    several: Option<Arc<(Sources, Vec<Diagnostic>)>>,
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
        Error(Box::new(Details { kind, message, position, rendered, several: None }))
    }

    /// The refusal of a program for these mistakes, of which there is at least one.
    pub(crate) fn refusal(sources: Sources, mistakes: Vec<Diagnostic>) -> Error {
        let mut error = sources.error(ErrorKind::Compile, &mistakes[0]);
        if mistakes.len() > 1 {
            error.0.rendered = sources.errors(&mistakes);
            error.0.several = Some(Arc::new((sources, mistakes)));
        }
        error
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

    /// Each mistake of a refused program as an error of its own, in source order. Any other error gives itself.
    ///
    /// ```
    /// let error = polydat::compile("a := hsah(cycle)\nb := a + 1\nc := 2 +").unwrap_err();
    /// let lines: Vec<_> = error.mistakes().map(|mistake| mistake.position().unwrap().line()).collect();
    /// assert_eq!(lines, [1, 3]);
    /// ```
    pub fn mistakes(&self) -> impl ExactSizeIterator<Item = Error> {
        let several = self.0.several.as_deref();
        (0..several.map_or(1, |(_, mistakes)| mistakes.len())).map(move |number| match several {
            Some((sources, mistakes)) => sources.error(self.kind(), &mistakes[number]),
            None => self.clone(),
        })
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

pub(crate) type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Returns a [`Diagnostic`]: `bail!("…")`, or `bail!(span => "…")` where the position is known.
macro_rules! bail {
    ($message:literal $(, $value:expr)*; help $($help:tt)+) => {
        return Err($crate::diagnostics::Diagnostic::new(format!($message $(, $value)*)).help(format!($($help)+)))
    };
    ($span:expr => $($message:tt)+) => {
        return Err($crate::diagnostics::Diagnostic::new(format!($($message)+)).at($span))
    };
    ($($message:tt)+) => {
        return Err($crate::diagnostics::Diagnostic::new(format!($($message)+)))
    };
}
pub(crate) use bail;

/// As `bail!`, for a mistake that ends the compile.
macro_rules! halt {
    ($span:expr => $($message:tt)+) => {
        return Err($crate::diagnostics::Diagnostic::new(format!($($message)+)).at($span).fatal())
    };
}
pub(crate) use halt;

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

/// Whether a character is a control, or turns the direction of the text or breaks its line.
pub(crate) fn drives_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes control characters, so that a user's text cannot drive the terminal.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if drives_terminal(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}
