//! Tiles that a host builds, for [`Compiler::tile`](crate::Compiler::tile).

// Inside the crate: the skeleton that every text is rendered from, the encoders of its holes, and each encoding's checks.

mod cells;
mod compact;
mod csv;
mod definition;
mod encoder;
mod format;
mod json;
mod page;
mod position;
mod skeleton;
mod sql;
mod template;
mod xml;

pub(crate) use cells::Cells;
pub(crate) use compact::Compactor;
pub use definition::Tile;
pub(crate) use encoder::{Encoder, Notation};
pub(crate) use format::{Fill, Format, Radix};
pub(crate) use page::{Fix, Page};
pub(crate) use position::Position;
pub(crate) use skeleton::{Loop, Over, Piece, push_text, visit_pieces, visit_wires};
pub use template::Encoding;
pub(crate) use template::{Hole, Part, compile};
