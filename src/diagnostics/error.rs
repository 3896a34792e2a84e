//! The public error.

use super::diagnostic::Diagnostic;
use super::quote::cut;
use super::source::{Position, Sources};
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

impl Sources {
    pub fn error(&self, kind: ErrorKind, diagnostic: &Diagnostic) -> Error {
        let message = cut(diagnostic.message(), 1000);
        let position = diagnostic.span().map(|span| self.position(span));
        Error(Box::new(Details { kind, message, position, rendered: self.draw("error", diagnostic), several: None }))
    }
}

impl Error {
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
