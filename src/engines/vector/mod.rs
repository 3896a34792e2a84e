//! Column passes: the steps that cannot fail, run over many rows at a time.

mod cells;
mod hoist;
mod kernels;
mod passes;
mod prefetch;

pub(crate) use kernels::{LANES, Lanes, SimdLevel};
pub(crate) use passes::ColumnPasses;
