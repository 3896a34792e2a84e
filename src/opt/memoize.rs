//! For a kernel, the result of each call and tile is reused from one pull to the next, until what it reads has changed.
//!
//! Each becomes an `Op::Memo`, whose keys are numbers that stand for all that it reads. The keys mirror its branches, so
//! what an arm not taken would read is neither evaluated nor compared. As this is part of the graph, every engine skips
//! the same work.

use super::goal::Goal;
use super::rewriter::{Pass, Rewriter, Rewritten};
use crate::encode::HoleFormat;
use crate::ir::{Domain, Effects, Flags, Graph, Op, Scope, Wire, WriteOp, deeper};
use crate::value::Type;

pub(super) fn run(graph: &Graph, roots: &[Wire], goal: Goal<'_>) -> Option<Rewritten> {
    (!goal.is_stream()).then(|| Rewriter::new(graph, goal, Memoize::default()).finish(roots))
}

/// Both maps are by nodes of the target.
#[derive(Default)]
struct Memoize {
    memos: foldhash::HashMap<Wire, Wire>,
    versions: foldhash::HashMap<Wire, Wire>,
}

impl Pass for Memoize {
    fn node(rewriter: &mut Rewriter<'_, Self>, source: Wire, copy: Wire) -> Wire {
        rewriter.memoized(source, copy)
    }
}

/// When a wire is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct When {
    /// A flag of the target without which it is not.
    guard: Option<Wire>,
    /// Whether it surely is, if the guard holds. Under a condition that varies within a loop, that cannot be told ahead.
    surely: bool,
}

/// The keys of one memo, as they are collected.
#[derive(Default)]
struct MemoKeys {
    wires: Vec<Wire>,
    seen: foldhash::HashSet<(Wire, When)>,
    /// Whether the rendering itself could have failed by now. A key that can fail would then change the first error.
    may_have_failed: bool,
    is_impure: bool,
}

impl Rewriter<'_, Memoize> {
    /// The copy of a node, as a memo if that is worth it.
    fn memoized(&mut self, wire: Wire, copy: Wire) -> Wire {
        if let Some(&memo) = self.pass.memos.get(&copy) {
            return memo;
        }
        let (node, always) = (&self.source[wire], When { guard: None, surely: true });
        let (mut keys, mut body) = (MemoKeys::default(), copy);
        match &node.op {
            _ if node.scope != Scope::CYCLE || self.target.graph[copy].constant().is_some() => return copy,
            Op::Render(writes) if node.is_costly() => self.write_keys(writes, always, &mut keys),
            Op::Call(func) if !func.flags.intersects(Flags::IMPURE) => {
                // Comparing numbers is cheaper than any call.
                let is_numeric =
                    node.ty.is_scalar() && node.operands.iter().all(|&operand| self.source[operand].ty.is_scalar());
                // What a memoized result borrowed from could move.
                match (func.flags.contains(Flags::BORROWS), node.ty) {
                    _ if !node.is_costly() && !is_numeric => return copy,
                    (false, _) => {}
                    (true, Type::Str) => {
                        self.target.graph.site.clone_from(&node.site);
                        body = self.build().formatted("", copy, HoleFormat::default());
                    }
                    (true, _) => return copy,
                }
                node.operands.iter().for_each(|&operand| self.add_key(operand, always, &mut keys));
            }
            _ => return copy,
        }
        let memo = if keys.is_impure { copy } else { self.build().memo(keys.wires, body) };
        self.pass.memos.insert(copy, memo);
        memo
    }

    fn write_keys(&mut self, writes: &[WriteOp], when: When, keys: &mut MemoKeys) {
        for write_op in writes {
            match write_op {
                WriteOp::Fixup(fixup) => keys.may_have_failed |= fixup.may_fail(),
                WriteOp::Branch { condition, then, otherwise } => {
                    let arms = self.split(*condition, when, keys);
                    deeper(|| {
                        [then, otherwise].into_iter().zip(arms).for_each(|(arm, when)| self.write_keys(arm, when, keys))
                    });
                }
                WriteOp::Repeat(head, body) => {
                    head.carried.iter().for_each(|carried| self.read(carried.first, when, keys));
                    let when = match &head.domain {
                        Domain::Count(count) => {
                            self.read(*count, when, keys);
                            self.split(*count, when, keys)[0]
                        }
                        Domain::Space { expressions, .. } => {
                            keys.may_have_failed = true;
                            let perhaps = When { surely: false, ..when };
                            expressions.iter().for_each(|&expression| self.read(expression, perhaps, keys));
                            perhaps
                        }
                    };
                    deeper(|| self.write_keys(body, when, keys));
                    head.reads_after().for_each(|next| self.read(next, when, keys));
                }
                leaf => leaf.operands().for_each(|wire| self.read(wire, when, keys)),
            }
        }
    }

    /// Whether a wire can be evaluated ahead of the tile, with no change to the first error or to any effect.
    fn can_be_key(&self, wire: Wire, when: When, keys: &MemoKeys) -> bool {
        let node = &self.source[wire];
        let is_in_order = when.surely && (node.is_total() || !keys.may_have_failed);
        node.scope == Scope::CYCLE && (is_in_order || node.is_speculable() || matches!(node.op, Op::Input(_)))
    }

    /// Reads a condition, and gives when each of its arms is.
    fn split(&mut self, condition: Wire, when: When, keys: &mut MemoKeys) -> [When; 2] {
        if !self.can_be_key(condition, when, keys) {
            self.read(condition, when, keys);
            return [When { surely: false, ..when }; 2];
        }
        let condition = self.copy(condition);
        let b = self.build();
        let flags = [b.branch(condition, 1, 0), b.branch(condition, 0, 1)]
            .map(|flag| when.guard.map_or(flag, |guard| b.branch(guard, flag, 0)));
        keys.wires.push(flags[0]);
        flags.map(|flag| When { guard: Some(flag), ..when })
    }

    /// Adds keys for a wire of the source: its own if it can have one, and else those of all that it may read.
    fn read(&mut self, wire: Wire, when: When, keys: &mut MemoKeys) {
        if !keys.seen.insert((wire, when)) {
            return;
        }
        if self.can_be_key(wire, when, keys) {
            return self.add_key(wire, when, keys);
        }
        let node = &self.source[wire];
        let is_strict = !matches!(node.op, Op::If | Op::Loop(_) | Op::Render(_));
        deeper(|| node.visit_reads(|read| self.read(read, When { surely: when.surely && is_strict, ..when }, keys)));
        keys.may_have_failed |= node.effects.contains(Effects::FAILS);
        keys.is_impure |= matches!(&node.op, Op::Call(func) if func.flags.intersects(Flags::IMPURE));
    }

    fn add_key(&mut self, wire: Wire, when: When, keys: &mut MemoKeys) {
        let value = self.copy(wire);
        let own = if self.target.graph[value].ty.is_scalar() {
            let b = self.build();
            let bits = b.retype(value, Type::U64);
            if b.is_nullable(value) {
                vec![b.retype(b.present(value), Type::U64), b.or_else(bits, b.constant(0u64))]
            } else {
                vec![bits]
            }
        } else {
            vec![self.version(value)]
        };
        let b = self.build();
        keys.wires.extend(own.into_iter().map(|key| when.guard.map_or(key, |guard| b.branch(guard, key, 0))));
    }

    /// The version of a value of the target that is no scalar.
    fn version(&mut self, value: Wire) -> Wire {
        if let Some(&version) = self.pass.versions.get(&value) {
            return version;
        }
        let node = self.target.graph[value].clone();
        // Cheaper signs that it has not changed, and whether it may be held rather than made here.
        let (signs, may_be_held) = match node.op {
            Op::Const(_) => return self.build().constant(0u64),
            Op::Unwrap => return deeper(|| self.version(node.operands[0])),
            Op::Input(_) | Op::Memo => {
                (Some(vec![self.build().push(Op::Version, &[value], Type::U64)]), matches!(node.op, Op::Input(_)))
            }
            Op::Table(_) if !node.nullable => (Some(vec![node.operands[0]]), true),
            Op::If => {
                let [then, otherwise] = [1, 2].map(|arm| deeper(|| self.version(node.operands[arm])));
                let b = self.build();
                (Some(vec![b.branch(node.operands[0], 1, 0), b.branch(node.operands[0], then, otherwise)]), true)
            }
            _ => (None, false),
        };
        let compared = self.build().version(value, may_be_held);
        let version = signs.map_or(compared, |signs| self.build().memo(signs, compared));
        self.pass.versions.insert(value, version);
        version
    }
}
