//! Arithmetic, conversions, decimals and vectors.

mod arithmetic;
mod conversion;
mod decimals;
mod extremes;
mod math;
mod round_numbers;
mod vectors;
