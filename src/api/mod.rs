//! The public face: what a host compiles a program with, and runs it by.

mod activations;
mod compiler;
mod draft;
#[cfg(any(test, feature = "cli"))]
pub(crate) mod examples;
mod program;
#[cfg(feature = "arrow")]
mod record_batches;
#[cfg(test)]
mod reference;
mod rows;
mod tables;

pub use activations::Activations;
pub use compiler::{Compiler, compile};
pub use draft::Draft;
pub use program::Program;
#[cfg(feature = "arrow")]
pub use record_batches::RecordBatches;
pub use rows::Rows;
pub use tables::{Column, Table};
