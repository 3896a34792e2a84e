//! Arithmetic, conversions, decimals and vectors.

mod arithmetic;
mod conversion;
mod decimals;
mod extremes;
mod math;
mod modular;
mod places;
mod round_numbers;
mod vectors;
