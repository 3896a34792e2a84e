//! Errors and warnings inside the crate, before they are rendered.

use super::quote::cut;
use super::span::Span;
use std::fmt::Display;
use std::sync::Arc;

/// An error or warning. Code that knows no position leaves it out, and a caller adds it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Diagnostic(Box<Contents>);

#[derive(Clone, Debug, Default, PartialEq)]
struct Contents {
    message: String,
    span: Option<Span>,
    help: Option<String>,
    fix: Option<Suggestion>,
    /// Related places.
    notes: Vec<(String, Span)>,
    is_fatal: bool,
    is_reported: bool,
}

/// The change to the source that a help describes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Suggestion {
    /// Spans with their replacements, in order.
    Edits(Vec<(Span, String)>),
    /// Replaces a misspelt name, provided that the diagnostic's span covers exactly `written`.
    Respell { written: String, meant: String },
}

impl Diagnostic {
    #[cold]
    pub fn new(message: impl Into<String>) -> Diagnostic {
        Diagnostic(Box::new(Contents { message: message.into(), ..Contents::default() }))
    }

    /// A follow-on error of one that is reported already. It is never shown.
    #[cold]
    pub fn reported() -> Diagnostic {
        Diagnostic(Box::new(Contents { is_reported: true, ..Contents::default() }))
    }

    /// Makes it end the compile, since a limit is met or the rest of the text cannot be read.
    pub fn fatal(mut self) -> Diagnostic {
        self.0.is_fatal = true;
        self
    }

    /// Sets the position, unless a more exact one is known already.
    pub fn at(mut self, span: Span) -> Diagnostic {
        self.0.span.get_or_insert(span);
        self
    }

    /// Sets the position, and drops the fix and the notes.
    pub fn moved_to(mut self, span: Span) -> Diagnostic {
        (self.0.span, self.0.fix, self.0.notes) = (Some(span), None, Vec::new());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Diagnostic {
        (self.0.help, self.0.fix) = (Some(help.into()), None);
        self
    }

    /// Shows the help as these replacements, which are in order. A long line shows only the help's text.
    pub fn patch<T: Into<String>>(mut self, edits: impl IntoIterator<Item = (Span, T)>) -> Diagnostic {
        self.0.fix = Some(Suggestion::Edits(edits.into_iter().map(|(span, text)| (span, text.into())).collect()));
        self
    }

    /// Points at a second place: `note at FILE:LINE:COLUMN`.
    pub fn note(mut self, note: impl Into<String>, span: Span) -> Diagnostic {
        self.0.notes.push((note.into(), span));
        self
    }

    /// Suggests the candidate that is closest to a misspelt `name`, if any is close.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        let most = name.len().div_ceil(3).min(3);
        let near = candidates.into_iter().filter(|known| name.len() < 100 && known.len().abs_diff(name.len()) <= most);
        let distance =
            |known: &str| if known.eq_ignore_ascii_case(name) { 0 } else { strsim::osa_distance(name, known) };
        match near.filter(|known| *known != name).map(|known| (distance(known), known)).min() {
            Some((distance, known)) if distance <= most && distance < name.len() => self.respell(name, known),
            _ => self,
        }
    }

    pub fn respell(self, written: &str, meant: &str) -> Diagnostic {
        let mut this = self.help(format!("did you mean `{meant}`?"));
        this.0.fix = Some(Suggestion::Respell { written: written.to_owned(), meant: meant.to_owned() });
        this
    }

    /// Says what the message is about: `subject: message`.
    pub fn within(mut self, subject: impl Display) -> Diagnostic {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    /// Says when it happened: `message (moment)`.
    pub fn when(mut self, moment: impl Display) -> Diagnostic {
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

    pub fn fix(&self) -> Option<&Suggestion> {
        self.0.fix.as_ref()
    }

    pub fn notes(&self) -> &[(String, Span)] {
        &self.0.notes
    }

    pub fn is_fatal(&self) -> bool {
        self.0.is_fatal
    }

    pub fn is_reported(&self) -> bool {
        self.0.is_reported
    }
}

pub(crate) type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Returns a [`Diagnostic`]: `bail!("…")`, or `bail!(span => "…")` where the position is known.
macro_rules! bail {
    ($message:literal $(, $value:expr)*; help $($help:tt)+) => {
        return Err($crate::diagnostics::Diagnostic::new(format!($message $(, $value)*)).help(format!($($help)+)))
    };
    ($span:expr => $message:literal $(, $value:expr)*; help $($help:tt)+) => {
        return Err($crate::diagnostics::Diagnostic::new(format!($message $(, $value)*)).at($span).help(format!($($help)+)))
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

/// A place in the source, and what is called there.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub subject: String,
    pub span: Span,
    pub is_tile: bool,
}

impl Site {
    /// Adds the site to a failure that has no position, so that all engines report it alike.
    #[cold]
    pub fn blame(site: &Option<Arc<Site>>, failure: Diagnostic) -> Diagnostic {
        match site {
            Some(site) if failure.span().is_none() => {
                failure.within(format_args!("{} failed", site.subject)).at(site.span)
            }
            _ => failure,
        }
    }
}
