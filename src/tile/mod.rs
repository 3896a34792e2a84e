//! Tiles that a host builds, for [`Compiler::tile`](crate::Compiler::tile).

// Inside the crate: the skeleton that every text is rendered from, the encoders of its holes, and each encoding's checks.

mod compact;
mod csv;
mod definition;
mod json;
mod sql;
mod template;
mod xml;

pub(crate) use compact::Compactor;
pub use definition::Tile;
pub(crate) use sql::{GRASPING_OPERATORS, OPERATORS};
pub use template::Encoding;
pub(crate) use template::{Hole, Part, compile};
