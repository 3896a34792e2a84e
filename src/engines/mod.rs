//! The three engines, and the choice among them. They see graphs and plans, never syntax.

mod choice;
mod closures;
mod interpreter;
#[cfg(feature = "jit")]
mod jit;
mod kernel;
mod keys;
mod memory;
#[cfg(feature = "jit")]
mod native;
mod planned;
mod traits;
#[cfg(feature = "jit")]
mod vector;

pub(crate) use choice::{Settings, compile_pulls, compile_stream};
pub(crate) use kernel::Interface;
pub use kernel::{Counts, InputIndex, Kernel, OutputIndex};
pub(crate) use keys::{KeyColumn, Keys};
#[cfg(feature = "cli")]
pub(crate) use traits::CallOut;
pub use traits::Engine;
pub(crate) use traits::{Failure, Pulls, RowWriter, Steps, Stream, Summary};
#[cfg(feature = "jit")]
pub(crate) use vector::SimdLevel;
