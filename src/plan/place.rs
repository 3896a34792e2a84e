//! Deciding where each node is computed, so that it runs at most once, and only when it is needed.
//!
//! The places form a tree: the arms of a branch and the body of a loop lie within the place that holds it. A node is
//! computed at its first read if all other reads lie within that place. A cheap, total one may move up to where they
//! all do. Any other gets a region of its own, which runs once behind a flag.

use crate::ir::{Domain, Effects, Flags, Graph, Loop, Node, Op, Scope, Wire, WriteOp, deeper};

pub(super) type Place = usize;

pub(super) const ROOT: Place = 0;

/// About as many primitives as it takes to check a flag and to clear it.
const COST_OF_KEEPING: u16 = 8;
/// The most primitives that native code computes again rather than keeps.
const COST_OF_RECOMPUTING: u16 = 48;

#[derive(Clone, Copy, Default)]
pub(super) struct Home {
    /// The place that all reads lie within.
    pub within: Place,
    /// The node's own region, if it has one.
    pub region: Option<Place>,
    /// The first of the places that the node opens. They are numbered in the order of its reads.
    pub first_inner: Place,
}

struct Spot {
    parent: Place,
    /// An ancestor, chosen so that any other is a logarithmic number of steps away.
    jump: Place,
    depth: u32,
    scope: Scope,
    /// The place that holds the innermost loop.
    outside: Place,
}

#[derive(Clone, Copy)]
struct Reads {
    within: Place,
    /// Whether one is in `within` itself.
    direct: bool,
    first: Option<Place>,
}

struct Placer<'a> {
    graph: &'a Graph,
    spots: Vec<Spot>,
    /// For each node, the one that reads it first in the order of evaluation.
    first_reader: Vec<Option<Wire>>,
    reads: Vec<Option<Reads>>,
}

/// How a plan treats the results that are computed at its root.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Retention {
    /// None outlives the call.
    Nothing,
    /// Each is a region, kept until an input that it reads changes.
    Everything,
    /// So it is, but a little arithmetic is done again wherever it is read. In native code that beats checking a flag.
    AllButArithmetic,
}

impl Retention {
    /// Whether a node has no home, and is computed in each place that reads it.
    pub(super) fn recomputes(self, node: &Node) -> bool {
        let is_arithmetic = node.is_speculable() && node.scope == Scope::CYCLE && !node.operands.is_empty();
        self == Retention::AllButArithmetic && is_arithmetic && node.cost <= COST_OF_RECOMPUTING
    }
}

/// Each node's home, and each place's parent.
pub(super) fn place(graph: &Graph, roots: &[Wire], retention: Retention) -> (Vec<Home>, Vec<Place>) {
    let keeps = retention != Retention::Nothing;
    let root = Spot { parent: ROOT, jump: ROOT, depth: 0, scope: Scope::CYCLE, outside: ROOT };
    let mut placer =
        Placer { graph, spots: vec![root], first_reader: first_readers(graph, roots), reads: vec![None; graph.len()] };
    roots.iter().for_each(|&root| placer.read(root, root, ROOT));
    let mut homes = vec![Home::default(); graph.len()];
    for wire in graph.wires().rev() {
        let (node, Some(reads)) = (&graph[wire], placer.reads[wire.index()]) else { continue };
        if matches!(node.op, Op::Const(_) | Op::Input(_) | Op::Element) || retention.recomputes(node) {
            continue;
        }
        // An impure step keeps its result for the whole cycle, even if the pull that needed it then fails.
        let is_impure = matches!(&node.op, Op::Call(func) if func.flags.intersects(Flags::IMPURE));
        // So does what is not trivial and reads fewer inputs than its reader, for as long as those stand still.
        let is_steadier = placer.first_reader[wire.index()].is_some_and(|reader| graph[reader].inputs != node.inputs)
            && (!node.is_speculable() || node.cost > COST_OF_KEEPING);
        // The interpreter keeps every loop, and one that ran again here would spend what it does not.
        let is_loop = node.effects.contains(Effects::LOOPS)
            && matches!(node.op, Op::Loop(_) | Op::Render(_))
            && placer.first_reader[wire.index()].is_some_and(|reader| !matches!(graph[reader].op, Op::Memo));
        let is_kept = keeps && node.scope == Scope::CYCLE && (is_impure || is_steadier || is_loop);
        let mut within = if is_kept { ROOT } else { reads.within };
        while placer.spots[within].scope != node.scope {
            assert!(within != ROOT, "a node is read only inside the loop that it varies with");
            within = placer.spots[within].outside;
        }
        // A pull counts its steps, and one that ran early would be counted though the pull failed before its turn.
        let is_needed_anyway = !keeps && node.is_total() && reads.direct && within == reads.within;
        let is_inline =
            (reads.first == Some(within) || node.is_speculable() || is_needed_anyway) && !(keeps && within == ROOT);
        let region = (!is_inline).then(|| placer.open(within, None));
        homes[wire.index()] = Home { within, region, first_inner: placer.spots.len() };
        placer.read_operands(wire, region.unwrap_or(within));
    }
    (homes, placer.spots.iter().map(|spot| spot.parent).collect())
}

/// A root that nothing reads before its own turn counts as its own first reader.
fn first_readers(graph: &Graph, roots: &[Wire]) -> Vec<Option<Wire>> {
    let mut readers = vec![None; graph.len()];
    let mut pending: Vec<_> = roots.iter().rev().map(|&root| (root, root)).collect();
    while let Some((wire, reader)) = pending.pop() {
        if readers[wire.index()].is_none() {
            readers[wire.index()] = Some(reader);
            let start = pending.len();
            graph[wire].visit_reads(|read| pending.push((read, wire)));
            pending[start..].reverse();
        }
    }
    readers
}

impl Placer<'_> {
    /// A new place within `parent`, which is the body of a loop if it has a scope of its own.
    fn open(&mut self, parent: Place, scope: Option<Scope>) -> Place {
        let above = &self.spots[parent];
        let far = &self.spots[above.jump];
        let jump = if above.depth - far.depth == far.depth - self.spots[far.jump].depth { far.jump } else { parent };
        let outside = if scope.is_some() { parent } else { above.outside };
        self.spots.push(Spot { parent, jump, depth: above.depth + 1, scope: scope.unwrap_or(above.scope), outside });
        self.spots.len() - 1
    }

    fn common(&self, mut a: Place, mut b: Place) -> Place {
        while a != b {
            let (x, y) = (&self.spots[a], &self.spots[b]);
            let climb =
                |spot: &Spot, depth: u32| if self.spots[spot.jump].depth >= depth { spot.jump } else { spot.parent };
            match x.depth.cmp(&y.depth) {
                std::cmp::Ordering::Greater => a = climb(x, y.depth),
                std::cmp::Ordering::Less => b = climb(y, x.depth),
                std::cmp::Ordering::Equal => {
                    (a, b) = if x.jump == y.jump { (x.parent, y.parent) } else { (x.jump, y.jump) }
                }
            }
        }
        a
    }

    fn read(&mut self, wire: Wire, reader: Wire, at: Place) {
        let known = self.reads[wire.index()].unwrap_or(Reads { within: at, direct: true, first: None });
        let within = self.common(known.within, at);
        let direct = within == at || known.direct && within == known.within;
        let first = known.first.or((self.first_reader[wire.index()] == Some(reader)).then_some(at));
        self.reads[wire.index()] = Some(Reads { within, direct, first });
    }

    fn read_operands(&mut self, reader: Wire, at: Place) {
        let node = &self.graph[reader];
        match &node.op {
            Op::Loop(head) => return self.read_loop(head, &[], reader, at),
            Op::Render(writes) => return self.read_writes(writes, reader, at),
            _ => {}
        }
        for (position, &operand) in node.operands.iter().enumerate() {
            let is_lazy = match node.op {
                Op::If => position > 0,
                Op::Memo => position + 1 == node.operands.len(),
                _ => false,
            };
            let place = if is_lazy { self.open(at, None) } else { at };
            self.read(operand, reader, place);
        }
    }

    fn read_writes(&mut self, writes: &[WriteOp], reader: Wire, at: Place) {
        for write_op in writes {
            if let WriteOp::Repeat(head, body) = write_op {
                self.read_loop(head, body, reader, at);
                continue;
            }
            write_op.operands().for_each(|wire| self.read(wire, reader, at));
            for body in write_op.bodies() {
                let place = self.open(at, None);
                deeper(|| self.read_writes(body, reader, place));
            }
        }
    }

    fn read_loop(&mut self, head: &Loop, body: &[WriteOp], reader: Wire, at: Place) {
        head.carried.iter().for_each(|carried| self.read(carried.first, reader, at));
        let mut inside = self.open(at, Some(self.graph[head.index].scope));
        match &head.domain {
            Domain::Count(count) => self.read(*count, reader, at),
            // The expressions and the body lie side by side, within a place for what they share.
            Domain::Space { expressions, .. } => {
                for &expression in expressions {
                    let place = self.open(inside, None);
                    self.read(expression, reader, place);
                }
                inside = self.open(inside, None);
            }
        }
        deeper(|| self.read_writes(body, reader, inside));
        head.reads_after().for_each(|next| self.read(next, reader, inside));
    }
}
