//! A nest of traversals as a plain stream of keys, which has column passes and runs on all threads.

use super::columns::{assertions_of, condition, default_columns, filter, select};
use super::partitions::take_partitions;
use super::row::{RowLayout, flat_row, whole_graph};
use crate::diagnostics::Result;
use crate::dsl::{Compiled, Traversal};
use crate::ir::budget::MAX_REPETITIONS;
use crate::ir::{Build, Effects, Graph, Wire};
use crate::opt::{Flat, NestLevel, bounds_of, flatten};
use crate::run::keys::{Extent, Lineage, Naming, key_bounds};
use crate::run::options::Request;

/// The most tuples that a plain stream may look at in vain. Only the loops count those against the budget.
const MOST_UNWRITTEN: u64 = 10 * MAX_REPETITIONS;
/// Each level of a plain stream has keys of its own, which every row carries.
const MOST_LEVELS: usize = 8;

/// Each is compiled by itself, from a copy of the whole graph.
const MOST_SIBLINGS: usize = 32;

/// A plain stream for each traversal of the top level, or nothing if any cannot be one.
pub(super) fn flattened(program: &Compiled, request: &Request) -> Result<Option<Vec<RowLayout>>> {
    let siblings = &program.top.traversals;
    // A format that declares its columns does so once for all of them.
    let are_apart = request.format.is_some_and(|format| format.column_type.is_none()) && !request.is_split();
    if siblings.len() > if are_apart { MOST_SIBLINGS } else { 1 } {
        return Ok(None);
    }
    siblings.iter().map(|outermost| nest_as_stream(program, outermost, request)).collect()
}

fn nest_as_stream(program: &Compiled, outermost: &Traversal, request: &Request) -> Result<Option<RowLayout>> {
    let mut graph = whole_graph(program);
    let mut bodies = vec![&program.top, &outermost.body];
    let mut levels = vec![level(outermost, request, &mut graph)];
    while let [traversal] = &bodies[levels.len()].traversals[..] {
        levels.push(level(traversal, request, &mut graph));
        bodies.push(&traversal.body);
    }
    let body = bodies[levels.len()];
    let is_lone = body.traversals.is_empty() && levels.len() <= MOST_LEVELS && program.cursors.is_empty();
    let Some(format) = request.format.filter(|_| is_lone && request.cycles > 0) else { return Ok(None) };
    let mut columns = select(&bodies, request)?.unwrap_or_else(|| default_columns(body, false));
    let mut partitions = take_partitions(&bodies, request, &graph, &mut columns)?;
    let (row, schema, header) = flat_row(program, request, &mut graph, &columns, &assertions_of(&bodies))?;
    let chooser = filter(&bodies, request)?.map(|named| condition(named, &mut graph)).transpose()?;
    let passes = chooser.map(|holds| Build::new(&mut graph).branch(holds, 1, 0));
    let roots: Vec<_> = [row].into_iter().chain(passes).chain(partitions.iter().map(|named| named.wire)).collect();
    let Some(mut flat) = flatten(&graph, &levels, &roots, request.start) else { return Ok(None) };
    let moved = flat.roots.split_off(roots.len() - partitions.len());
    partitions.iter_mut().zip(moved).for_each(|(named, wire)| named.wire = wire);
    if !is_fit(&flat) {
        return Ok(None);
    }
    // As in a nest, a header that belongs to the innermost traversal comes with its first activation.
    let innermost = flat.keys.last().map(|&(activation, _)| activation);
    let lineage = Lineage {
        running_key: flat.running_key(),
        heading_key: innermost.filter(|&key| key > 0 && format.column_type.is_none()),
        naming: Naming::Activations(flat.keys),
        filter: flat.roots.get(1).copied(),
        ..Lineage::of_counts(flat.counts)
    };
    let extent = Extent::Cycles { start: 0, count: flat.first_count, warmup: 0, may_spread: false };
    Ok(Some(RowLayout { graph: flat.graph, row: flat.roots[0], schema, header, partitions, lineage, extent }))
}

fn level<'a>(traversal: &'a Traversal, request: &Request, graph: &mut Graph) -> NestLevel<'a> {
    let are_total = traversal.constants.iter().all(|&constant| graph[constant].is_total());
    let b = Build::new(graph);
    let cycles = (!are_total || b.known(traversal.cycles) != Some(1u64.into())).then(|| {
        let count = b.min(traversal.cycles, request.cycles);
        traversal.constants.iter().rfold(count, |count, &constant| b.after(constant, count))
    });
    NestLevel { head: &traversal.activations, cycle: traversal.cycle, cycles }
}

/// Whether any thread can make any row, and none can be kept from its next row for long.
fn is_fit(flat: &Flat) -> bool {
    let has = |wire: Wire, effects| flat.graph[wire].effects.intersects(effects);
    // Each count and each test of the filter would have a whole budget to itself.
    let is_plain = flat.roots[1..].iter().chain(&flat.counts).all(|&wire| !has(wire, Effects::IMPURE | Effects::LOOPS));
    let (mut bounds, mut tuples) = (vec![(0, flat.first_count - 1)], flat.first_count);
    is_plain
        && !has(flat.roots[0], Effects::IMPURE)
        && flat.counts.iter().all(|&count| {
            let is_running = flat.running_key() == Some(bounds.len());
            let (least, most) = bounds_of(&flat.graph, count, &bounds);
            let is_bounded = least > 0 && !is_running || tuples <= MOST_UNWRITTEN;
            bounds.push(key_bounds(most, is_running));
            tuples = tuples.saturating_mul(most);
            is_bounded
        })
        && (flat.roots.len() == 1 || tuples <= MOST_UNWRITTEN)
}
