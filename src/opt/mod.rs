//! Passes. Each copies what the roots need into a new graph, which removes dead code, and is linear in its size.

mod divide;
mod excerpt;
mod flatten;
mod inline;
mod json_text;
mod memoize;
mod pack;
mod pack_exact;
mod parents;
mod range;
mod rewriter;
mod simplify;
mod unroll;

use crate::ir::Graph;
use crate::ir::Wire;
pub(crate) use flatten::{Flat, NestLevel, flatten};
use rewriter::{Inputs, Rewriter, Stage};
use simplify::Simplifier;

/// How a graph is going to be run.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Usage<'a> {
    /// A host sets inputs and pulls outputs.
    Pull,
    /// Externs keep their starting values. The inputs are the keys of a row, each within these bounds.
    Stream(&'a [(u64, u64)]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum OptLevel {
    /// Nothing is changed, so that tests have a true reference.
    None,
    /// Folding, sharing, unrolling, and writing text in place.
    Usual,
    /// Those, and then divisions and the digits of numbers are spelt out as primitives, which only native code gains by.
    Native,
}

/// The graph for one use of some roots, and what those are in it.
pub(crate) fn specialise(graph: &Graph, roots: &[Wire], usage: Usage<'_>, passes: OptLevel) -> (Graph, Vec<Wire>) {
    let (inputs, keys) = match usage {
        Usage::Pull => (Inputs::Settable, &[][..]),
        Usage::Stream(keys) => (Inputs::Streamed, keys),
    };
    let first = if passes == OptLevel::None { Stage::Copy } else { Stage::Unroll };
    let (graph, roots) = unroll::run(graph, roots, inputs, first, passes.min(OptLevel::Usual), keys);
    if passes == OptLevel::None {
        return (graph, roots);
    }
    // Only now that equal nodes are shared can it be told which texts are read just once.
    let inlined =
        |passes| Rewriter::run(&graph, &roots, Inputs::Settable, Stage::Inline, Simplifier::new(passes, keys));
    if !keys.is_empty() {
        return inlined(passes);
    }
    // Results are kept by the values that they read, before those are spelt out for one engine.
    let (graph, roots) = inlined(OptLevel::Usual);
    Rewriter::run(&graph, &roots, Inputs::Settable, Stage::Keep, Simplifier::new(passes, keys))
}

/// The least and greatest that an integer can be in a stream, as far as that is known.
pub(crate) fn bounds_of(graph: &Graph, wire: Wire, keys: &[(u64, u64)]) -> (u64, u64) {
    let mut walk =
        Rewriter::new(graph, &[wire], Inputs::Streamed, Stage::Unroll, Simplifier::new(OptLevel::Usual, keys));
    let copy = walk.copy(wire);
    walk.target.range(copy).bits()
}
