//! A builder that folds constants, applies identities and shares equal nodes as they are pushed.

use super::goal::{Goal, OptLevel};
use super::range::Range;
use crate::diagnostics::Site;
use crate::ir::{Build, Builder, Flags, Graph, Intrinsic, Op, Prim, Scratch, Wire, compute};
use crate::value::{Type, Value};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The most bytes that folding may add to a program.
pub(super) const FOLDING_BUDGET: usize = 64 << 20;
/// The most primitives that are computed in vain so as to save a branch.
const SPECULATION_LIMIT: u16 = 200;
/// The same among those that nothing else is sure to need.
const MOST_ADDED: u16 = 48;
/// The most entries that a choice among constants gets by merging.
pub(super) const MERGED_TABLE_LIMIT: usize = 64;

pub(super) struct Simplifier {
    pub graph: Graph,
    pub level: OptLevel,
    pub is_stream: bool,
    pub folds_calls: bool,
    ranges: Vec<Range>,
    shared: foldhash::HashMap<(OpKey, SmallVec<[Wire; 3]>, Type), Wire>,
    pub folded_bytes: usize,
    pub tabulated: usize,
}

/// What makes two operations the same one.
#[derive(PartialEq, Eq, Hash)]
enum OpKey {
    Const(Value),
    Prim(Prim),
    Table(Arc<[Value]>),
    /// By its address.
    LargeTable(usize),
    /// A call that can fail is shared only within its site, so that the right one is blamed.
    Call(usize, Option<Arc<Site>>),
    Plain(std::mem::Discriminant<Op>),
}

impl Simplifier {
    pub fn new(goal: Goal<'_>, folds_calls: bool) -> Simplifier {
        Simplifier {
            graph: Graph::default(),
            level: goal.level,
            is_stream: goal.is_stream(),
            folds_calls,
            ranges: Vec::new(),
            shared: Default::default(),
            folded_bytes: 0,
            tabulated: 0,
        }
    }

    pub fn range(&self, wire: Wire) -> Range {
        self.ranges.get(wire.index()).copied().unwrap_or(Range::ANY)
    }

    /// Records what else is known of a node's bits.
    pub fn narrow(&mut self, wire: Wire, (lo, hi): (u64, u64)) {
        self.catch_up();
        let (known_lo, known_hi) = self.range(wire).bits();
        self.ranges[wire.index()] = Range::Bits(lo.max(known_lo), hi.min(known_hi));
    }

    /// Records that a node has the same value as another.
    pub fn equate(&mut self, wire: Wire, other: Wire) {
        match self.range(other) {
            floats @ Range::Float(..) => self.ranges[wire.index()] = floats,
            range => self.narrow(wire, range.bits()),
        }
    }

    /// The bits of a scalar constant.
    pub fn known(&self, wire: Wire) -> Option<u64> {
        let node = &self.graph[wire];
        node.constant().filter(|_| node.ty.is_scalar() && !node.nullable).map(|value| value.view().bits())
    }

    /// Notes ranges for the nodes that were added to the graph directly.
    fn catch_up(&mut self) {
        for wire in (self.ranges.len() as u32..self.graph.len() as u32).map(Wire) {
            let node = &self.graph[wire];
            let operand = |index: usize| node.operands.get(index).map_or(Range::ANY, |&wire| self.range(wire));
            let range = match &node.op {
                Op::Const(value) => Range::of_value(value.view()),
                Op::Table(values) => {
                    values.iter().map(|value| Range::of_value(value.view())).reduce(Range::union).unwrap_or(Range::ANY)
                }
                Op::Prim(prim) => Range::of_prim(*prim, [0, 1, 2].map(operand)),
                // A range says nothing of the rows where a value is None.
                Op::If if self.is_none(node.operands[1]) => operand(2),
                Op::If if self.is_none(node.operands[2]) => operand(1),
                Op::If => operand(1).union(operand(2)),
                Op::Unwrap => operand(0),
                Op::After | Op::Memo => operand(node.operands.len() - 1),
                _ => Range::ANY,
            };
            self.ranges.push(range.within(node.ty));
        }
    }

    fn is_none(&self, wire: Wire) -> bool {
        self.graph[wire].constant().is_some_and(|value| value.view().is_none())
    }

    /// Whether a node can be left out of a result that is None whenever an operand is.
    fn is_droppable(&self, wire: Wire) -> bool {
        self.graph[wire].is_total() && !self.graph[wire].nullable
    }

    fn fold(&mut self, op: &Op, operands: &[Wire], ty: Type) -> Option<Wire> {
        let is_held = matches!(op, Op::Call(func) if matches!(func.intrinsic, Some(Intrinsic::Held(_))));
        let foldable = match op {
            Op::Call(_) if !self.folds_calls => false,
            // For a host, a costly step waits until a pull needs it.
            Op::Call(func) if func.flags.contains(Flags::COSTLY) && !self.is_stream => false,
            Op::Call(func) => !func.flags.intersects(Flags::IMPURE) && (is_held || self.folded_bytes < FOLDING_BUDGET),
            _ => matches!(op, Op::Prim(_) | Op::Table(_) | Op::Present),
        };
        let values = operands.iter().map(|&wire| self.graph[wire].constant().filter(|_| foldable).cloned());
        let values: SmallVec<[Value; 3]> = values.collect::<Option<_>>().filter(|_| foldable)?;
        // A failure is left for the cycle that needs the value, if there is one.
        let value = compute(op, &values, ty, &mut Scratch::default()).ok()?;
        self.folded_bytes += if is_held { 0 } else { value.view().size() };
        Some(self.push(Op::Const(value), &[], ty))
    }

    fn rewrite(&mut self, op: &Op, operands: &[Wire], ty: Type) -> Option<Wire> {
        let first = *operands.first()?;
        match op {
            Op::Volatile => Some(first),
            Op::Unwrap if !self.graph[first].nullable => Some(first),
            Op::After if self.graph[first].is_total() => Some(operands[1]),
            Op::After => self.effect_of(first).map(|effect| Build::new(self).after(effect, operands[1])),
            Op::Present if !self.graph[first].nullable => {
                let b = Build::new(self);
                Some(b.after(first, b.constant(true)))
            }
            Op::Present => self.presence(first),
            Op::Call(func)
                if let Some(Intrinsic::Refinable(refine)) = &func.intrinsic
                    && let Some(refined) = self.folds_calls.then(|| refine(&Build::new(self), operands)).flatten() =>
            {
                Some(refined)
            }
            Op::Call(func)
                if self.folds_calls && self.is_stream && !func.flags.intersects(Flags::IMPURE | Flags::COSTLY) =>
            {
                self.tabulate(op, operands)
            }
            Op::If => self.branchless(first, operands[1], operands[2], ty),
            Op::Prim(prim) => (self.identity(*prim, operands, ty).map(|wire| Build::new(self).retype(wire, ty)))
                .or_else(|| self.tabulate_scalar(op, operands, ty)),
            Op::Table(values) if self.is_own_index(values, first) => Some(first),
            Op::Table(_) => self.tabulate_scalar(op, operands, ty),
            _ => None,
        }
    }

    /// The only part of some primitives that can fail or has an effect, if there is just one.
    fn effect_of(&self, wire: Wire) -> Option<Wire> {
        let below = |&wire: &Wire| {
            let node = &self.graph[wire];
            let mut effects = node.operands.iter().copied().filter(|&operand| !self.graph[operand].is_total());
            let first = effects.next()?;
            let is_plain = matches!(node.op, Op::Prim(_) | Op::After) && node.cost < SPECULATION_LIMIT;
            (is_plain && effects.all(|other| other == first)).then_some(first)
        };
        std::iter::successors(below(&wire), below).last()
    }

    /// Whether `if c { x } else { null }` has a value, told from `c` without computing `x`.
    fn presence(&mut self, wire: Wire) -> Option<Wire> {
        let node = &self.graph[wire];
        let (Op::If, &[condition, then, otherwise]) = (&node.op, &node.operands[..]) else { return None };
        let [then, otherwise] = [then, otherwise]
            .map(|arm| if self.is_none(arm) { Some(false) } else { self.is_droppable(arm).then_some(true) });
        let b = Build::new(self);
        Some(b.branch(condition, b.constant(then?), b.constant(otherwise?)))
    }

    /// A cheaper way to the same bits.
    fn identity(&mut self, prim: Prim, operands: &[Wire], ty: Type) -> Option<Wire> {
        use Prim::*;
        let ranges = [0, 1, 2].map(|index| operands.get(index).map_or(Range::ANY, |&wire| self.range(wire)));
        let (result_lo, result_hi) = Range::of_prim(prim, ranges).bits();
        if result_lo == result_hi && operands.iter().all(|&wire| self.is_droppable(wire)) {
            return Some(self.push(Op::Const(Value::scalar(ty, result_lo)), &[], ty));
        }
        if prim == Magnitude && ranges[0].signed().0 >= 0 {
            return Some(operands[0]);
        }
        let (x, y, (lo, hi)) = (operands[0], *operands.get(1)?, ranges[0].bits());
        let commutes = matches!(prim, Add | Mul | MulHigh | And | Or | Xor | Min | Max | Eq | Ne | FloatAdd | FloatMul);
        if commutes && self.known(x).is_some() && self.graph[y].constant().is_none() {
            return Some(self.push(Op::Prim(prim), &[y, x], ty));
        }
        if prim == Min && hi <= ranges[1].bits().0 && self.is_droppable(y) {
            return Some(x);
        }
        if prim == Select {
            let (kept, dropped) = if lo > 0 { (y, operands[2]) } else { (operands[2], y) };
            if (lo > 0 || hi == 0) && self.is_droppable(x) && self.is_droppable(dropped) {
                return Some(kept);
            }
            let is_flag = (self.known(y), self.known(operands[2])) == (Some(1), Some(0));
            return is_flag.then(|| Build::new(self).ne(x, 0));
        }
        Some(match (prim, self.known(y)?) {
            (Add | Sub | Or | Xor | Shl | Shr, 0) | (Mul | Div, 1) => x,
            (Ne, 0) if hi <= 1 => x,
            (And, mask) if hi <= mask && mask & mask.wrapping_add(1) == 0 => x,
            (Rem, k) if hi < k => x,
            (Max, k) if lo >= k => x,
            (SignedMin, k) if ranges[0].signed().1 <= k as i64 => x,
            (SignedMax, k) if ranges[0].signed().0 >= k as i64 => x,
            (Tail, count) => Build::new(self).shr(x, count.wrapping_mul(8).wrapping_neg() & 63),
            (Mul, k) if k.is_power_of_two() => Build::new(self).shl(x, u64::from(k.ilog2())),
            (Div, k) if k.is_power_of_two() => Build::new(self).shr(x, u64::from(k.ilog2())),
            (Rem, k) if k.is_power_of_two() => Build::new(self).and(x, k - 1),
            _ => return None,
        })
    }

    /// An `if` whose arms are cheap, as a selection or as a table of constants.
    fn branchless(&mut self, condition: Wire, then: Wire, otherwise: Wire, ty: Type) -> Option<Wire> {
        if let Some(holds) = self.decided(condition) {
            return Some(if holds { then } else { otherwise });
        }
        let (lo, hi) = self.range(condition).bits();
        if then == otherwise || !self.graph[condition].nullable && (lo > 0 || hi == 0) {
            return Some(Build::new(self).after(condition, if lo > 0 { then } else { otherwise }));
        }
        let arms = [then, otherwise].map(|arm| &self.graph[arm]);
        let is_cheap =
            || arms.iter().all(|arm| arm.cost <= SPECULATION_LIMIT) || self.adds_little(condition, then, otherwise);
        if self.graph[condition].nullable || !arms.iter().all(|arm| arm.is_speculable()) || !is_cheap() {
            return None;
        }
        if ty.is_scalar() {
            return Some(self.push(Op::Prim(Prim::Select), &[condition, then, otherwise], ty));
        }
        let ((mut values, then), (others, otherwise)) = (self.as_table(then)?, self.as_table(otherwise)?);
        let offset = values.len() as u64;
        values.extend(others);
        let b = Build::new(self);
        Some(b.table(values, b.select(condition, then, b.add(otherwise, offset))))
    }

    /// Whether two arms have few nodes beyond those that are computed either way.
    fn adds_little(&self, condition: Wire, then: Wire, otherwise: Wire) -> bool {
        const BOTH: u8 = 3;
        // From the last node back, with the arms that read each.
        let mut pending = BTreeMap::new();
        for (wire, readers) in [(condition, BOTH), (then, 1), (otherwise, 2)] {
            *pending.entry(wire).or_insert(0) |= readers;
        }
        let mut added = 0;
        for _ in 0..SPECULATION_LIMIT {
            let is_open = pending.values().any(|&readers| readers != BOTH);
            let Some((wire, readers)) = pending.pop_last().filter(|_| is_open) else { return added <= MOST_ADDED };
            added += u16::from(readers != BOTH);
            for &operand in self.graph[wire].operands.iter().filter(|&&own| self.graph[own].constant().is_none()) {
                *pending.entry(operand).or_insert(0) |= readers;
            }
        }
        false
    }

    /// Whether a condition holds, if that is sure and it need not be evaluated.
    pub fn decided(&self, condition: Wire) -> Option<bool> {
        let (lo, hi) = self.range(condition).bits();
        match self.graph[condition].constant() {
            Some(value) => Some(value.view().bits() != 0),
            None => {
                (self.level != OptLevel::None && self.is_droppable(condition) && (lo > 0 || hi == 0)).then_some(lo > 0)
            }
        }
    }

    /// The few values that a wire can have, and the index of the one that it has.
    fn as_table(&mut self, wire: Wire) -> Option<(Vec<Value>, Wire)> {
        let node = self.graph[wire].clone();
        let b = Build::new(self);
        match node.op {
            Op::Const(value) => Some((vec![value], b.constant(0u64))),
            Op::Table(values) if values.len() < MERGED_TABLE_LIMIT => {
                Some((values.to_vec(), b.min(node.operands[0], values.len() as u64 - 1)))
            }
            _ => None,
        }
    }

    fn key(&self, op: &Op) -> Option<OpKey> {
        Some(match op {
            Op::Const(value) if value.view().size() < 4096 => OpKey::Const(value.clone()),
            Op::Prim(prim) => OpKey::Prim(*prim),
            Op::Table(values) if values.len() < MERGED_TABLE_LIMIT => OpKey::Table(values.clone()),
            Op::Table(values) => OpKey::LargeTable(values.as_ptr().addr()),
            Op::Call(func) if !func.flags.intersects(Flags::IMPURE) => OpKey::Call(
                Arc::as_ptr(func).addr(),
                self.graph.site.clone().filter(|_| func.flags.contains(Flags::FAILS)),
            ),
            Op::If | Op::Present | Op::Unwrap | Op::After => OpKey::Plain(std::mem::discriminant(op)),
            _ => return None,
        })
    }
}

impl Builder for Simplifier {
    fn push(&mut self, op: Op, operands: &[Wire], ty: Type) -> Wire {
        if self.level == OptLevel::None {
            return self.graph.push(op, operands, ty);
        }
        self.catch_up();
        if let Some(wire) = self.fold(&op, operands, ty).or_else(|| self.rewrite(&op, operands, ty)) {
            return wire;
        }
        let wire = match self.key(&op) {
            Some(key) => {
                *self.shared.entry((key, operands.into(), ty)).or_insert_with(|| self.graph.push(op, operands, ty))
            }
            None => self.graph.push(op, operands, ty),
        };
        self.catch_up();
        wire
    }

    fn most_of(&self, wire: Wire) -> u64 {
        if self.graph[wire].ty == Type::Str { self.most_bytes(wire, &mut 0) } else { self.range(wire).bits().1 }
    }

    fn type_of(&self, wire: Wire) -> Type {
        self.graph.type_of(wire)
    }

    fn is_nullable(&self, wire: Wire) -> bool {
        self.graph.is_nullable(wire)
    }

    fn constant_of(&self, wire: Wire) -> Option<&Value> {
        self.graph.constant_of(wire)
    }
}
