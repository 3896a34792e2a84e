//! Turning one value into output: the encoder and format of a hole, and the buffer that it writes to.

mod buffer;
mod cells;
mod encoder;
mod format;
#[cfg(any(feature = "jit", feature = "arrow"))]
pub(crate) mod overcopy;
mod position;

pub(crate) use buffer::{Buffer, Fixup};
pub(crate) use cells::Cells;
pub(crate) use encoder::{Encoder, Notation};
pub(crate) use format::{Fill, HoleFormat, Radix};
pub(crate) use position::HoleContext;
