//! The optimiser. Each pass is a function from a graph to a graph, and `passes.rs` lists them in order.
//!
//! A pass copies what the roots need into a new graph, through `rewriter.rs`, which drops dead code, and `simplify.rs`,
//! which folds constants and shares equal nodes. So a pass says only what it does differently, and takes linear time.

mod axes;
mod flatten;
mod goal;
mod inline;
mod json_text;
mod lengths;
mod memoize;
mod pack;
mod parents;
mod passes;
mod pick;
mod range;
mod reduce;
mod rewriter;
mod simplify;
mod split;
mod tabulate;
mod unroll;

pub(crate) use flatten::{Flat, NestLevel, flatten};
pub(crate) use goal::{OptLevel, Usage};
pub(crate) use passes::{NamedPass, PASSES, bounds_of, run_passes, specialise};
pub(crate) use unroll::most_repetitions;
