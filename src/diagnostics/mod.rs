//! Source text, positions in it, and the errors and warnings that point at them.

#[cfg(feature = "cli")]
mod colour;
mod diagnostic;
mod draw;
mod error;
mod quote;
mod source;
mod span;

#[cfg(feature = "cli")]
pub(crate) use colour::coloured;
pub(crate) use diagnostic::{Diagnostic, Result, Site, bail, halt};
pub use error::{Error, ErrorKind};
#[cfg(feature = "cli")]
pub(crate) use quote::escape_where;
pub(crate) use quote::{cut, quoted, visible};
pub use source::Position;
pub(crate) use source::Sources;
pub(crate) use span::Span;
