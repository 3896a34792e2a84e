//! Hashes, draws, samplers and permutations.

mod distributions;
mod draws;
mod hashing;
mod logarithm;
mod noise;
mod permutations;
mod probability;
mod samplers;
mod weighted;

pub(crate) use samplers::{Rule, place};
pub(crate) use weighted::{WeightedIndex, alias_index, checked_total};
