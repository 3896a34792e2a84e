//! Passes. Each copies what the roots need into a new graph, which removes dead code, and is linear in its size.

mod divide;
mod inline;
mod keep;
mod pack;
mod pack_exact;
mod range;
mod rebuild;
mod simplify;
mod unroll;

use super::Graph;
use crate::value::Wire;
use rebuild::{Inputs, Rebuild, Stage};
use simplify::Simplifier;

/// How a graph is going to be run.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Use {
    /// A host sets inputs and pulls outputs.
    Pull,
    /// Externs keep their starting values, and every input takes a cycle number within these bounds, which is input 0.
    Stream { lowest: u64, highest: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Passes {
    /// Nothing is changed, so that tests have a true reference.
    None,
    /// Folding, sharing, unrolling, and writing text in place.
    Usual,
    /// Those, and then divisions and the digits of numbers are spelt out as primitives, which only native code gains by.
    Native,
}

/// The graph for one use of some roots, and what those are in it.
pub(crate) fn specialise(graph: &Graph, roots: &[Wire], usage: Use, passes: Passes) -> (Graph, Vec<Wire>) {
    let (inputs, cycles) = match usage {
        Use::Pull => (Inputs::Settable, None),
        Use::Stream { lowest, highest } => (Inputs::Streamed, Some((lowest, highest))),
    };
    let first = if passes == Passes::None { Stage::Copy } else { Stage::Unroll };
    let (graph, roots) = Rebuild::run(graph, roots, inputs, first, Simplifier::new(passes.min(Passes::Usual), cycles));
    if passes == Passes::None {
        return (graph, roots);
    }
    // Only now that equal nodes are shared can it be told which texts are read just once.
    let inlined =
        |passes| Rebuild::run(&graph, &roots, Inputs::Settable, Stage::Inline, Simplifier::new(passes, cycles));
    if cycles.is_some() {
        return inlined(passes);
    }
    // Results are kept by the values that they read, before those are spelt out for one engine.
    let (graph, roots) = inlined(Passes::Usual);
    Rebuild::run(&graph, &roots, Inputs::Settable, Stage::Keep, Simplifier::new(passes, None))
}
