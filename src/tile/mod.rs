//! Tiles that a host builds, for [`Compiler::tile`](crate::Compiler::tile).

// Inside the crate: checking a template against its encoding, and compiling it to a skeleton.

mod compact;
mod compile;
mod csv;
mod definition;
mod json;
mod reader;
mod sql;
mod template;
mod xml;

pub(crate) use compact::Compactor;
pub(crate) use compile::compile;
pub use definition::Tile;
pub use template::Encoding;
pub(crate) use template::{Hole, Part};
