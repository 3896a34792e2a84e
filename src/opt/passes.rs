//! The passes, in the order in which they run.

use super::goal::{Goal, OptLevel, Usage};
use super::rewriter::{Plain, Rewriter, Rewritten};
use super::{inline, json_text, memoize, pack, parents, pick, reduce, split, unroll};
use crate::ir::{Graph, Wire, print, verify};

/// Gives a new graph and its roots, or nothing if it has no work to do.
type PassFn = fn(&Graph, &[Wire], Goal<'_>) -> Option<Rewritten>;

pub(crate) struct NamedPass {
    pub name: &'static str,
    run: PassFn,
}

pub(crate) const PASSES: &[NamedPass] = &[
    NamedPass { name: "unroll", run: unroll::run },
    NamedPass { name: "json-text", run: json_text::run },
    NamedPass { name: "split", run: split::run },
    NamedPass { name: "pick", run: pick::run },
    // Before inlining, since a text whose holes are encoded can be escaped at compile time.
    NamedPass { name: "pack", run: pack::run_on_stream },
    NamedPass { name: "inline", run: inline::run },
    NamedPass { name: "parents", run: parents::run },
    NamedPass { name: "memoize", run: memoize::run },
    // After memoizing, so that every engine skips the same work.
    NamedPass { name: "pack-pulls", run: pack::run_on_pulls },
    // Last, since no range can be told from what it makes.
    NamedPass { name: "reduce", run: reduce::run },
];

/// The graph for one use of some roots, and what those are in it.
pub(crate) fn specialise(graph: &Graph, roots: &[Wire], usage: Usage<'_>, level: OptLevel) -> Rewritten {
    run_passes(graph, roots, usage, level, PASSES)
}

/// The same with only some of the passes. With none, the graph is copied, and a stream's inputs become its keys.
pub(crate) fn run_passes(
    graph: &Graph,
    roots: &[Wire],
    usage: Usage<'_>,
    level: OptLevel,
    passes: &[NamedPass],
) -> Rewritten {
    check("the front end", graph, roots);
    let mut latest: Option<Rewritten> = None;
    for pass in passes.iter().filter(|_| level != OptLevel::None) {
        let (graph, roots) = latest.as_ref().map_or((graph, roots), |(graph, roots)| (graph, roots));
        if let Some((graph, roots)) = (pass.run)(graph, roots, Goal { usage, level }) {
            check(pass.name, &graph, &roots);
            latest = Some((graph, roots));
        }
    }
    latest.unwrap_or_else(|| Rewriter::new(graph, Goal { usage, level: OptLevel::None }, Plain).finish(roots))
}

fn check(maker: &str, graph: &Graph, roots: &[Wire]) {
    if cfg!(debug_assertions)
        && let Err((wire, rule)) = verify(graph, roots)
    {
        panic!("after {maker}, this breaks the rule that {rule}:\n{}", print(graph, &[wire], false));
    }
}

/// The least and greatest that an integer can be in a stream, as far as that is known.
pub(crate) fn bounds_of(graph: &Graph, wire: Wire, keys: &[(u64, u64)]) -> (u64, u64) {
    let mut rewriter = Rewriter::new(graph, Goal { usage: Usage::Stream(keys), level: OptLevel::Usual }, Plain);
    let copy = rewriter.copy(wire);
    rewriter.target.range(copy).bits()
}
