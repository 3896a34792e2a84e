//! What the operators, casts and checks of the language expand to, as methods of `Build`.

mod convert;
mod dates;
mod decimals;
mod documents;
mod durations;
mod floats;
mod integers;
mod rounding;
mod storable;
mod tables;
mod text;
mod version;

pub(crate) use convert::canonical;
pub(crate) use integers::{Arithmetic, division_by_zero};
pub(crate) use rounding::CalculationStep;
pub(crate) use text::joined;
