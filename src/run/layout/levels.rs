//! Opening the loops of a table and of its ancestors: which keys a row has, and the graphs that compute them.
//!
//! What a table carries is computed apart from its rows, by a walk that does nothing else. The rows get the results as
//! keys, so they depend on nothing but those, keep their column passes, and can be written in any order.

use crate::ir::{Build, Carried, Domain, Effects, Graph, Input, Intrinsic, Loop, Op, Scope, Wire, WriteOp};
use crate::opt::bounds_of;
use crate::run::keys::{CarriedKey, ENDED, Level, PAUSED, Walk};
use crate::value::Type;
use foldhash::HashSet;
use std::sync::Arc;

/// A walk pauses once the values that are no scalars come to so many bytes.
const PAUSE_BYTES: u64 = 1 << 20;

/// What the rows of one table need of its loop.
struct Needs {
    /// With only what has to be carried.
    head: Loop,
    keys: Vec<(Wire, CarriedKey)>,
    /// The values that are computed once for each row, for all that descends from it.
    computed: Vec<Wire>,
}

/// The graph in which the loops are keys, and a level for each loop. `roots` are all that the rows read.
/// With `shares`, the root's prefix sums are keys too, so that a running number is a column pass.
pub(super) fn open_levels(closed: &Graph, heads: &[Loop], mut roots: Vec<Wire>, shares: bool) -> (Graph, Vec<Level>) {
    let mut needs = Vec::new();
    for (number, head) in heads.iter().enumerate().rev() {
        let own = needs_of(closed, head, &roots, shares && number == 0 && heads.len() > 1);
        roots.extend(own.head.reads_before().chain(own.head.reads_after()));
        needs.push(own);
    }
    let (mut keys, mut unread, mut levels) = (Vec::new(), Vec::new(), Vec::new());
    for (Needs { head, keys: carried_keys, computed }, whole) in needs.into_iter().rev().zip(heads) {
        let Domain::Count(count) = head.domain else { unreachable!("a table is a counted loop") };
        let has_walk = !head.carried.is_empty() || head.until.is_some();
        let walk = has_walk.then(|| Arc::new(walk(closed, &head, &carried_keys, &keys, &unread)));
        unread.extend(
            whole
                .carried
                .iter()
                .map(|carried| carried.previous)
                .filter(|&wire| carried_keys.iter().all(|key| key.0 != wire)),
        );
        keys.extend([head.index].into_iter().chain(carried_keys.iter().map(|&(wire, _)| wire)));
        let computing =
            (!computed.is_empty()).then(|| Arc::new((closed.opened_to_keys(&keys, &unread), computed.clone())));
        keys.extend(computed);
        levels.push(Level { count: (!levels.is_empty()).then_some(count), walk, computed: computing, floor: None });
    }
    (closed.opened_to_keys(&keys, &unread), levels)
}

fn needs_of(graph: &Graph, head: &Loop, roots: &[Wire], is_root_above: bool) -> Needs {
    let scope = graph[head.index].scope;
    let mut read = reach_within(graph, roots.iter().copied().chain(head.until), &HashSet::default());
    let mut carried = Vec::<Carried>::new();
    let mut unneeded = head.carried.clone();
    while let needed @ [_, ..] = &unneeded.extract_if(.., |one| read.contains(&one.previous)).collect::<Vec<_>>()[..] {
        let further = reach_within(graph, needed.iter().map(|one| one.next), &read);
        read.extend(further);
        carried.extend(needed);
    }
    // In the order in which they are computed, which fixes the first error.
    carried.sort_by_key(|one| one.next);

    // A row takes what the walk has computed for it, rather than compute that again.
    let is_own = |wire: Wire| graph[wire].scope == scope && !matches!(graph[wire].op, Op::Element);
    let mut given: HashSet<_> = carried.iter().map(|one| one.next).filter(|&next| is_own(next)).collect();
    let read = reach_within(graph, roots.iter().copied(), &given);
    let mut keys = Vec::new();
    for (number, one) in carried.iter().enumerate() {
        keys.extend(read.contains(&one.previous).then_some((one.previous, CarriedKey::Previous(number))));
        keys.extend(
            (read.contains(&one.next) && given.remove(&one.next)).then_some((one.next, CarriedKey::Next(number))),
        );
    }
    let is_prefix_sum = |wire: Wire| match &graph[wire].op {
        Op::Call(func) => matches!(func.intrinsic, Some(Intrinsic::PrefixSum)) && graph[wire].operands[0] == head.index,
        _ => false,
    };
    let mut computed: Vec<_> = read.into_iter().filter(|&wire| is_root_above && is_prefix_sum(wire)).collect();
    computed.sort();
    Needs { head: Loop { carried, ..head.clone() }, keys, computed }
}

/// The nodes that some roots need, without looking behind those in `ends`.
fn reach_within(graph: &Graph, roots: impl IntoIterator<Item = Wire>, ends: &HashSet<Wire>) -> HashSet<Wire> {
    let (mut pending, mut seen) = (Vec::from_iter(roots), HashSet::default());
    while let Some(wire) = pending.pop() {
        if seen.insert(wire) && !ends.contains(&wire) {
            graph[wire].visit_reads(|read| pending.push(read));
        }
    }
    seen
}

/// `above` are the keys of the parent, and `unread` the other elements of the loops around.
fn walk(closed: &Graph, head: &Loop, keys: &[(Wire, CarriedKey)], above: &[Wire], unread: &[Wire]) -> Walk {
    let mut graph = closed.opened_to_keys(above, unread);
    let types: Vec<_> = head.carried.iter().map(|carried| graph[carried.previous].ty).collect();
    let inputs = [Type::U64; 2].iter().chain(&types).zip(above.len()..);
    let inputs: Vec<_> = inputs.map(|(&ty, key)| graph.add_input(Input::typed_key(key, ty))).collect();
    graph.own_values = inputs.len() - 1;
    let mut carried: Vec<_> =
        head.carried.iter().zip(&inputs[2..]).map(|(&carried, &first)| Carried { first, ..carried }).collect();
    let mut cells: Vec<_> = carried.iter().map(|carried| carried.next).collect();
    // A walk starts anywhere in its family, so the row's index is carried too.
    let [step, bytes] = [(); 2].map(|()| graph.add_element(head.index, Type::U64));
    let b = Build::new(&mut graph);
    carried.push(Carried { previous: head.index, first: inputs[0], next: b.add(head.index, 1) });

    let sizes = cells.iter().filter(|&&next| !b.type_of(next).is_scalar()).map(|&next| b.size_of(next));
    let total = sizes.reduce(|sum, size| b.add(sum, size)).map(|size| b.add(bytes, size));
    carried.extend(total.map(|next| Carried { previous: bytes, first: b.constant(0u64), next }));
    let flags = [head.until.map(|ends| b.mul(ends, ENDED)), total.map(|total| b.mul(b.lt(PAUSE_BYTES, total), PAUSED))];
    let until = flags.into_iter().flatten().reduce(|all, flag| b.or(all, flag));
    cells.extend(until);

    let mut body: Vec<_> = cells.iter().enumerate().map(|(column, &value)| WriteOp::Cell { column, value }).collect();
    if cells.iter().any(|&cell| graph[cell].effects.contains(Effects::LOOPS)) {
        // Each row then has a budget of its own, however the family is cut.
        body.push(WriteOp::Row { heading: None, body: Vec::new() });
    }
    let repeat = Loop { index: step, domain: Domain::Count(inputs[1]), carried, until };
    graph.scope = Scope::CYCLE;
    let row = Build::new(&mut graph).render(vec![WriteOp::Repeat(Box::new(repeat), body)]);
    let bounds = key_bounds(closed, head, keys, above, unread);
    let step = types.iter().all(|ty| ty.is_scalar()).then(|| one_step(closed, head, above, unread));
    Walk {
        graph,
        row,
        step,
        types,
        has_flags: until.is_some(),
        keys: keys.iter().map(|&(_, key)| key).collect(),
        bounds,
    }
}

/// The skeleton of `Walk::step`.
fn one_step(closed: &Graph, head: &Loop, above: &[Wire], unread: &[Wire]) -> (Graph, Wire) {
    // The key after the index is the number of rows, which nothing reads here.
    let previous = head.carried.iter().map(|carried| carried.previous);
    let mut given: Vec<_> = above.iter().copied().chain([head.index; 2]).chain(previous).zip(0..).collect();
    given.remove(above.len() + 1);
    given.extend(unread.iter().map(|&wire| (wire, usize::MAX)));
    let mut graph = closed.opened(given.into_iter().map(|(wire, key)| (wire, Input::typed_key(key, closed[wire].ty))));
    // Each row is of another family, so nothing is worth keeping for the next.
    graph.own_values = above.len() + 1 + head.carried.len();
    let cells = head.reads_after().enumerate().map(|(column, value)| WriteOp::Cell { column, value });
    let row = Build::new(&mut graph).render(cells.collect());
    (graph, row)
}

/// What each carried key can be, whatever the row before has handed on.
fn key_bounds(
    closed: &Graph,
    head: &Loop,
    keys: &[(Wire, CarriedKey)],
    above: &[Wire],
    unread: &[Wire],
) -> Vec<(u64, u64)> {
    let given: Vec<_> = above.iter().copied().chain(head.elements()).collect();
    let (graph, any) = (closed.opened_to_keys(&given, unread), vec![(0, u64::MAX); given.len()]);
    let bounds = |&(_, key): &(Wire, CarriedKey)| match key {
        CarriedKey::Next(state) => bounds_of(&graph, head.carried[state].next, &any),
        CarriedKey::Previous(state) => (0, bounds_of(&graph, head.carried[state].next, &any).1),
    };
    keys.iter().map(bounds).collect()
}
