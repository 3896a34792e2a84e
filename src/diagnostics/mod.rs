//! Source text, positions in it, and the errors and warnings that point at them.

#[cfg(feature = "cli")]
mod colour;
mod diagnostic;
mod draw;
mod error;
mod source;

#[cfg(feature = "cli")]
pub(crate) use colour::coloured;
pub(crate) use diagnostic::Diagnostic;
pub use error::{Error, ErrorKind, Position};
pub(crate) use error::{Result, bail, cut, halt, quoted, visible};
pub(crate) use source::{Site, Sources, Span};
