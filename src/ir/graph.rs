//! The graph: nodes in one list, each with what is known of it and of all that it reads.

use super::build::{Build, Builder};
use super::func::Flags;
use super::loops::Loop;
use super::op::Op;
use super::wire::Wire;
use super::write_op::{WriteOp, any_write, visit_wires, visit_writes};
use crate::diagnostics::Site;
use crate::value::{Type, Value};
use smallvec::SmallVec;
use std::sync::Arc;

/// Nodes in an order in which each comes after all that it reads.
#[derive(Clone)]
pub(crate) struct Graph {
    pub(super) nodes: Vec<Node>,
    /// Each scope's parent and depth.
    pub(super) scopes: Vec<(Scope, u32)>,
    pub inputs: Vec<Input>,
    /// In a stream, how many keys follow the row's own index. They hold values that the row carries.
    pub own_values: usize,
    /// In a stream, how much of its budget each row starts with having spent.
    pub spent_at_first: u64,
    /// One copy of each list of constants, since every call of a node such as `person` makes the same.
    lists: foldhash::HashSet<Arc<[Value]>>,
    /// The compact form of each document that has needed one.
    pub compacted: foldhash::HashMap<Wire, Wire>,
    /// The call or tile that is blamed if a node that is pushed next fails.
    pub site: Option<Arc<Site>>,
    /// The loop in which the next nodes are written. An impure one runs once for each repetition of it.
    pub scope: Scope,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub operands: SmallVec<[Wire; 3]>,
    pub ty: Type,
    pub nullable: bool,
    /// Whether it is the text of a JSON tile. This is read before the passes, which do not keep it.
    pub is_document: bool,
    pub effects: Effects,
    /// The innermost loop that the value varies with.
    pub scope: Scope,
    /// The least depth of a loop whose element is read, here or further up.
    pub outermost: u32,
    /// Bit `i mod 64` for each input `i` that is read, here or further up.
    pub inputs: u64,
    /// How many operations it takes, with shared ones counted each time. A skeleton counts as none.
    pub cost: u16,
    pub site: Option<Arc<Site>>,
}

bitflags::bitflags! {
    /// What evaluating a node may depend on or do, counting all that it reads.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Effects: u8 {
        /// It varies with the row.
        const INPUT = 1;
        const EXTERN = 2;
        const VOLATILE = 4;
        const NONDETERMINISTIC = 8;
        const ORDERED = 16;
        const FAILS = 32;
        /// It is more than primitives over values that are never None.
        const HEAVY = 64;
        /// It holds a loop, which spends from the budget of a row.
        const LOOPS = 128;
    }
}

impl Effects {
    pub const IMPURE: Effects = Effects::NONDETERMINISTIC.union(Effects::ORDERED);
    /// Those of any loop, since any can be the one that overspends.
    const OF_A_LOOP: Effects = Effects::HEAVY.union(Effects::FAILS).union(Effects::LOOPS);

    fn of_call(flags: Flags) -> Effects {
        let mut effects = Effects::HEAVY;
        effects.set(Effects::FAILS, flags.contains(Flags::FAILS));
        effects.set(Effects::NONDETERMINISTIC, flags.contains(Flags::NONDETERMINISTIC));
        effects.set(Effects::ORDERED, flags.contains(Flags::ORDERED));
        effects
    }
}

impl Node {
    /// Whether it is pure and cannot fail, so that it may be dropped or moved.
    pub fn is_total(&self) -> bool {
        !self.effects.intersects(Effects::IMPURE | Effects::FAILS)
    }

    /// Whether it is total and cheap, so that it may be evaluated where it is not needed.
    pub fn is_speculable(&self) -> bool {
        !self.effects.contains(Effects::HEAVY)
    }

    /// Whether it is a tile or a slow call, which a kernel counts and memoizes.
    pub fn is_costly(&self) -> bool {
        match &self.op {
            Op::Call(func) => func.flags.contains(Flags::COSTLY),
            _ => self.site.as_ref().is_some_and(|site| site.is_tile),
        }
    }

    pub fn constant(&self) -> Option<&Value> {
        if let Op::Const(value) = &self.op { Some(value) } else { None }
    }

    /// Visits each wire that the node reads, from the left.
    pub fn visit_reads(&self, mut visit: impl FnMut(Wire)) {
        match &self.op {
            Op::Loop(head) => head.reads_before().chain(head.reads_after()).for_each(visit),
            Op::Render(writes) => visit_wires(writes, visit),
            _ => self.operands.iter().for_each(|&wire| visit(wire)),
        }
    }

    /// Visits each loop that the node runs itself.
    pub fn visit_loops<'a>(&'a self, mut visit: impl FnMut(&'a Loop)) {
        match &self.op {
            Op::Loop(head) => visit(head),
            Op::Render(writes) => visit_writes(writes, &mut |write_op| {
                if let WriteOp::Repeat(head, _) = write_op {
                    visit(head);
                }
            }),
            _ => {}
        }
    }
}

/// The whole of a cycle, or the body of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scope(pub(super) u32);

impl Scope {
    pub const CYCLE: Scope = Scope(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Something whose value comes from outside.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub name: String,
    pub ty: Type,
    /// An extern's starting value. An input that takes the cycle number has none.
    pub start: Option<Value>,
    pub nullable: bool,
    /// Which of a row's keys it takes in a stream, if it has no starting value. Key 0 is the cycle.
    pub key: usize,
}

impl Input {
    /// The nameless u64 that takes one of a row's keys.
    pub fn key(key: usize) -> Input {
        Input::typed_key(key, Type::U64)
    }

    /// The same for a key that holds a value of any type. Being nameless, it is not converted.
    pub fn typed_key(key: usize, ty: Type) -> Input {
        Input { name: String::new(), ty, start: None, nullable: false, key }
    }

    pub fn is_key(&self) -> bool {
        self.name.is_empty() && self.start.is_none()
    }

    /// One that a host sets in place of a node.
    pub fn replacing(node: &Node, name: String) -> Input {
        Input { name, ty: node.ty, start: None, nullable: node.nullable, key: 0 }
    }
}

/// Runs a step of a recursion that is as deep as the program is long, on a stack that grows as needed.
#[inline]
pub(crate) fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, step)
}

impl Default for Graph {
    fn default() -> Graph {
        Graph {
            nodes: Vec::new(),
            scopes: vec![(Scope::CYCLE, 0)],
            inputs: Vec::new(),
            own_values: 0,
            spent_at_first: 0,
            lists: Default::default(),
            compacted: Default::default(),
            site: None,
            scope: Scope::CYCLE,
        }
    }
}

impl std::ops::Index<Wire> for Graph {
    type Output = Node;

    fn index(&self, wire: Wire) -> &Node {
        &self.nodes[wire.index()]
    }
}

impl Graph {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn scope_count(&self) -> usize {
        self.scopes.len()
    }

    pub fn wires(&self) -> impl DoubleEndedIterator<Item = Wire> + use<> {
        (0..self.nodes.len() as u32).map(Wire)
    }

    pub fn add_input(&mut self, input: Input) -> Wire {
        let ty = input.ty;
        self.inputs.push(input);
        self.push(Op::Input(self.inputs.len() - 1), &[], ty)
    }

    /// Makes a scope inside the present one and moves into it. Gives the loop's index, whose site is the loop's.
    pub fn enter_loop(&mut self) -> Wire {
        self.scopes.push((self.scope, self.depth(self.scope) + 1));
        self.scope = Scope(self.scopes.len() as u32 - 1);
        self.push(Op::Element, &[], Type::U64)
    }

    /// Makes the scope of a table's rows within another, without entering it. Gives its index, which varies with the row.
    pub fn add_rows(&mut self, within: Scope) -> Wire {
        let outer = std::mem::replace(&mut self.scope, within);
        let index = self.enter_loop();
        self.nodes[index.index()].effects |= Effects::INPUT;
        self.scope = outer;
        index
    }

    /// A further value that the loop with this index gives.
    pub fn add_element(&mut self, index: Wire, ty: Type) -> Wire {
        let Node { scope, effects, .. } = self[index];
        let outer = std::mem::replace(&mut self.scope, scope);
        let element = self.push(Op::Element, &[], ty);
        self.nodes[element.index()].effects |= effects;
        self.scope = outer;
        element
    }

    /// The head of an `Op::Loop`, which may be memoized.
    pub fn head_of(&self, wire: Wire) -> Option<&Loop> {
        match &self[wire].op {
            Op::Loop(head) => Some(head),
            Op::Memo => self.head_of(*self[wire].operands.last()?),
            _ => None,
        }
    }

    pub fn leave_loop(&mut self) {
        self.scope = self.parent(self.scope);
    }

    /// Notes that a text which was just pushed is a document.
    pub fn mark_document(&mut self, text: Wire) {
        self.nodes[text.index()].is_document = true;
    }

    /// Whether every value that a node can pass on is a document or None.
    fn passes_document(&self, node: &Node) -> bool {
        let values = match node.op {
            Op::If | Op::After => &node.operands[1..],
            Op::Unwrap | Op::Volatile => &node.operands[..],
            _ => return false,
        };
        let is_none = |value: Wire| self[value].constant().is_some_and(|constant| constant.view().is_none());
        let mut texts = values.iter().filter(|&&value| !is_none(value)).peekable();
        texts.peek().is_some() && texts.all(|&value| self[value].is_document)
    }

    /// The same value, as a plain string rather than a document.
    pub fn plain_text(&mut self, value: Wire) -> Wire {
        if !self[value].is_document {
            return value;
        }
        let b = Build::new(self);
        let text = b.after(b.constant(true), value);
        self.nodes[text.index()].is_document = false;
        text
    }

    pub fn parent(&self, scope: Scope) -> Scope {
        self.scopes[scope.index()].0
    }

    pub fn depth(&self, scope: Scope) -> u32 {
        self.scopes[scope.index()].1
    }

    /// Whether any hole shows a node that passes the test.
    pub fn shows(&self, test: impl Fn(&Node) -> bool) -> bool {
        let passes = |write_op: &WriteOp| matches!(write_op, WriteOp::Hole(wire, _) if test(&self[*wire]));
        self.nodes.iter().any(|node| matches!(&node.op, Op::Render(writes) if any_write(writes, passes)))
    }

    /// For each node, how often the roots and the nodes that they need read it.
    pub fn uses(&self, roots: &[Wire]) -> Vec<u32> {
        let mut uses = vec![0; self.len()];
        roots.iter().for_each(|root| uses[root.index()] += 1);
        for wire in self.wires().rev() {
            if uses[wire.index()] > 0 {
                self[wire].visit_reads(|read| uses[read.index()] += 1);
            }
        }
        uses
    }

    /// The nodes that some roots need, at a cost that does not grow with the rest of the graph.
    pub fn reach(&self, roots: impl IntoIterator<Item = Wire>) -> foldhash::HashSet<Wire> {
        let (mut pending, mut seen): (Vec<_>, foldhash::HashSet<_>) = (roots.into_iter().collect(), Default::default());
        while let Some(wire) = pending.pop() {
            if seen.insert(wire) {
                self[wire].visit_reads(|read| pending.push(read));
            }
        }
        seen
    }

    /// The deeper of two scopes, of which one lies within the other.
    pub fn inner(&self, a: Scope, b: Scope) -> Scope {
        if self.depth(a) >= self.depth(b) { a } else { b }
    }

    /// Gives a new node what follows from the nodes that it reads.
    fn inherit(&self, node: &mut Node) {
        let Node { mut effects, mut scope, mut outermost, mut inputs, mut cost, .. } = *node;
        node.visit_reads(|wire| {
            let read = &self[wire];
            effects |= read.effects;
            scope = self.inner(scope, read.scope);
            outermost = outermost.min(read.outermost);
            inputs |= read.inputs;
            cost = cost.max(1).saturating_add(read.cost);
        });
        (node.effects, node.scope, node.outermost, node.inputs) = (effects, scope, outermost, inputs);
        node.cost = if matches!(node.op, Op::Render(_)) { 0 } else { cost };
    }

    /// Adds what follows from its own operation.
    fn describe(&self, node: &mut Node) {
        let any_nullable = |wires: &[Wire]| wires.iter().any(|&wire| self[wire].nullable);
        node.nullable = match &node.op {
            Op::Const(value) => value.view().is_none(),
            Op::Input(index) => self.inputs[*index].nullable,
            Op::Call(func) if func.flags.contains(Flags::SEES_NONE) => false,
            Op::Prim(_) | Op::Table(_) | Op::Call(_) | Op::Memo | Op::Volatile => any_nullable(&node.operands),
            Op::If | Op::After => any_nullable(&node.operands[1..]),
            Op::Element | Op::Present | Op::Unwrap | Op::Version | Op::Loop(_) | Op::Final(_) | Op::Render(_) => false,
        };
        if node.nullable {
            node.effects |= Effects::HEAVY;
        }
        if matches!(node.op, Op::Element | Op::Call(_) | Op::Render(_)) {
            node.site.clone_from(&self.site);
        }
        match &node.op {
            Op::Const(_) | Op::Prim(_) | Op::Table(_) | Op::Final(_) => {}
            Op::Input(index) => {
                node.effects |= if self.inputs[*index].start.is_some() { Effects::EXTERN } else { Effects::INPUT };
                node.inputs = 1 << (index % 64);
            }
            Op::Element => (node.scope, node.outermost) = (self.scope, self.depth(self.scope)),
            Op::Call(func) => {
                node.effects |= Effects::of_call(func.flags);
                if func.flags.intersects(Flags::IMPURE) {
                    node.scope = self.inner(node.scope, self.scope);
                }
            }
            Op::If | Op::After | Op::Memo | Op::Present | Op::Unwrap | Op::Version => node.effects |= Effects::HEAVY,
            Op::Volatile => node.effects |= Effects::VOLATILE,
            Op::Loop(head) => {
                node.effects |= Effects::OF_A_LOOP;
                node.scope = self.parent(self[head.index].scope);
                node.outermost = node.outermost.min(self[head.index].outermost);
            }
            Op::Render(writes) => {
                let (scope, effects) = self.survey(writes);
                node.effects |= effects;
                node.scope = scope;
            }
        }
    }

    /// The innermost scope outside a skeleton that it varies with, and the effects of rendering it.
    fn survey(&self, writes: &[WriteOp]) -> (Scope, Effects) {
        let (mut own, mut effects) = (foldhash::HashSet::default(), Effects::HEAVY);
        visit_writes(writes, &mut |write_op| match write_op {
            WriteOp::Repeat(head, _) => {
                own.insert(self[head.index].scope);
                effects |= Effects::OF_A_LOOP;
            }
            WriteOp::Fixup(fix) if fix.may_fail() => effects |= Effects::FAILS,
            _ => {}
        });
        let mut innermost = Scope::CYCLE;
        visit_wires(writes, |wire| {
            let mut scope = self[wire].scope;
            while own.contains(&scope) {
                scope = self.parent(scope);
            }
            innermost = self.inner(innermost, scope);
        });
        (innermost, effects)
    }
}

impl Builder for Graph {
    fn push(&mut self, op: Op, operands: &[Wire], ty: Type) -> Wire {
        let mut node = Node {
            op,
            operands: operands.into(),
            ty,
            nullable: false,
            is_document: false,
            effects: Effects::empty(),
            scope: Scope::CYCLE,
            outermost: u32::MAX,
            inputs: 0,
            cost: 0,
            site: None,
        };
        self.inherit(&mut node);
        self.describe(&mut node);
        node.is_document = ty == Type::Str && self.passes_document(&node);
        self.nodes.push(node);
        Wire(self.nodes.len() as u32 - 1)
    }

    fn shared(&mut self, values: Arc<[Value]>) -> Arc<[Value]> {
        self.lists.get(&values).cloned().unwrap_or_else(|| {
            self.lists.insert(values.clone());
            values
        })
    }

    fn type_of(&self, wire: Wire) -> Type {
        self[wire].ty
    }

    fn is_nullable(&self, wire: Wire) -> bool {
        self[wire].nullable
    }

    fn constant_of(&self, wire: Wire) -> Option<&Value> {
        self[wire].constant()
    }
}
