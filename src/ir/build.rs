//! Composing operations, in a form that reads like an expression: `b.rem(b.hash(x), n)`.

use super::func::Func;
use super::loops::Loop;
use super::op::Op;
use super::primitive::{Prim, primitive_methods};
use super::wire::Wire;
use super::write_op::{WriteOp, visit_wires};
use crate::encode::{Encoder, HoleFormat, Notation};
use crate::value::{Type, Value};
use std::cell::RefCell;
use std::sync::Arc;

/// A graph under construction.
pub(crate) trait Builder {
    fn push(&mut self, op: Op, operands: &[Wire], ty: Type) -> Wire;
    fn type_of(&self, wire: Wire) -> Type;
    fn is_nullable(&self, wire: Wire) -> bool;
    fn constant_of(&self, wire: Wire) -> Option<&Value>;

    /// The greatest that the bits of a scalar can be, or the bytes of a text.
    fn most_of(&self, _: Wire) -> u64 {
        u64::MAX
    }

    /// These values, or an equal list that is held already.
    fn shared(&mut self, values: Arc<[Value]>) -> Arc<[Value]> {
        values
    }
}

/// Adds nodes to a graph. It has a method for each primitive, and the library adds those for the language's operators.
pub(crate) struct Build<'a>(RefCell<&'a mut dyn Builder>);

/// An operand: a wire, or a number that becomes a constant.
pub(crate) trait IntoWire {
    fn into_wire(self, b: &Build<'_>) -> Wire;
}

impl IntoWire for Wire {
    fn into_wire(self, _: &Build<'_>) -> Wire {
        self
    }
}

impl IntoWire for u64 {
    fn into_wire(self, b: &Build<'_>) -> Wire {
        b.constant(self)
    }
}

impl IntoWire for f64 {
    fn into_wire(self, b: &Build<'_>) -> Wire {
        b.constant(self)
    }
}

// A few primitives are only ever chosen by their `Prim`.
#[allow(dead_code)]
impl Build<'_> {
    primitive_methods!();
}

impl<'a> Build<'a> {
    pub fn new(builder: &'a mut dyn Builder) -> Build<'a> {
        Build(RefCell::new(builder))
    }

    pub fn push(&self, op: Op, operands: &[Wire], ty: Type) -> Wire {
        self.0.borrow_mut().push(op, operands, ty)
    }

    pub fn type_of(&self, wire: Wire) -> Type {
        self.0.borrow().type_of(wire)
    }

    pub fn is_nullable(&self, wire: Wire) -> bool {
        self.0.borrow().is_nullable(wire)
    }

    /// The value of a wire that is plainly a constant.
    pub fn known(&self, wire: Wire) -> Option<Value> {
        self.0.borrow().constant_of(wire).cloned()
    }

    /// The greatest that a u64 can be, or the bytes of a text, as far as that is known.
    pub fn most(&self, wire: Wire) -> u64 {
        self.0.borrow().most_of(wire)
    }

    pub fn constant(&self, value: impl Into<Value>) -> Wire {
        let value = value.into();
        let ty = value.view().ty().expect("None is made by `none`, which is told its type");
        self.push(Op::Const(value), &[], ty)
    }

    pub fn none(&self, ty: Type) -> Wire {
        self.push(Op::Const(Value::NONE), &[], ty)
    }

    /// The value of a type that stands in where none is needed.
    pub fn zero(&self, ty: Type) -> Wire {
        self.push(Op::Const(Value::zero(ty)), &[], ty)
    }

    pub fn prim(&self, prim: Prim, operands: &[Wire], ty: Type) -> Wire {
        self.push(Op::Prim(prim), operands, ty)
    }

    /// The same bits as another scalar type. For a bool they must be 0 or 1.
    pub fn retype(&self, wire: Wire, ty: Type) -> Wire {
        if self.type_of(wire) == ty { wire } else { self.prim(Prim::Same, &[wire], ty) }
    }

    pub fn call(&self, func: impl Into<Arc<Func>>, operands: &[Wire]) -> Wire {
        let func = func.into();
        let ty = func.result;
        self.push(Op::Call(func), operands, ty)
    }

    /// Entry number `index` of at least one value, all of one type.
    pub fn table(&self, values: impl IntoIterator<Item = impl Into<Value>>, index: Wire) -> Wire {
        let values: Arc<[Value]> = values.into_iter().map(Into::into).collect();
        let ty = values[0].view().ty().expect("a table holds no None");
        let values = self.0.borrow_mut().shared(values);
        self.push(Op::Table(values), &[index], ty)
    }

    /// Evaluates only the arm that `condition` chooses; None chooses the second. The arms have one type.
    pub fn branch(&self, condition: Wire, then: impl IntoWire, otherwise: impl IntoWire) -> Wire {
        let (then, otherwise) = (then.into_wire(self), otherwise.into_wire(self));
        self.push(Op::If, &[condition, then, otherwise], self.type_of(then))
    }

    /// `select` between floats.
    pub fn select_float(&self, condition: Wire, then: impl IntoWire, otherwise: impl IntoWire) -> Wire {
        self.prim(Prim::Select, &[condition, then.into_wire(self), otherwise.into_wire(self)], Type::F64)
    }

    pub fn present(&self, wire: Wire) -> Wire {
        self.push(Op::Present, &[wire], Type::Bool)
    }

    /// `value`, or where that is None, `fallback`, which is evaluated only then.
    pub fn or_else(&self, value: Wire, fallback: Wire) -> Wire {
        self.branch(self.present(value), self.push(Op::Unwrap, &[value], self.type_of(value)), fallback)
    }

    pub fn or_zero(&self, value: Wire) -> Wire {
        if self.is_nullable(value) { self.or_else(value, self.zero(self.type_of(value))) } else { value }
    }

    /// `value`, once `effect` was evaluated. It is None just when `value` is.
    pub fn after(&self, effect: Wire, value: Wire) -> Wire {
        self.push(Op::After, &[effect, value], self.type_of(value))
    }

    /// A wire for `after`, which fails by calling `refuse` with `shown` unless `condition` holds or one of those is None.
    ///
    /// It folds away where the condition is sure to hold, and what comes after it can still be a column pass.
    pub fn require(&self, condition: Wire, refuse: Func, shown: &[Wire]) -> Wire {
        let failure = self.call(refuse, shown);
        self.branch(condition, self.constant(Value::zero(self.type_of(failure))), failure)
    }

    /// `result`, unless any of `operands` is None. If that can happen, all of them are evaluated first.
    pub fn unless_none(&self, operands: &[Wire], result: Wire) -> Wire {
        if !operands.iter().any(|&wire| self.is_nullable(wire)) {
            return result;
        }
        let all = operands.iter().fold(self.constant(1u64), |all, &wire| self.and(all, self.present(wire)));
        self.branch(all, result, self.none(self.type_of(result)))
    }

    /// `value`, which is evaluated again only when one of the keys has changed.
    pub fn memo(&self, mut keys: Vec<Wire>, value: Wire) -> Wire {
        keys.retain(|&key| self.known(key).is_none());
        keys.push(value);
        self.push(Op::Memo, &keys, self.type_of(value))
    }

    /// Runs a loop that carries something, and gives the last value of each thing that it does.
    pub fn fold(&self, head: Loop) -> Vec<Wire> {
        let types: Vec<_> = head.carried.iter().map(|carried| self.type_of(carried.previous)).collect();
        let first = self.push(Op::Loop(Arc::new(head)), &[], types[0]);
        let last =
            |number: usize| if number == 0 { first } else { self.push(Op::Final(number), &[first], types[number]) };
        (0..types.len()).map(last).collect()
    }

    /// The text of a skeleton, whose holes see None.
    pub fn render(&self, writes: Vec<WriteOp>) -> Wire {
        self.push(Op::Render(Arc::new(writes)), &[], Type::Str)
    }

    /// The text of a skeleton, or None if any of its holes is. A tile that holds it writes it in place.
    pub fn text(&self, writes: Vec<WriteOp>) -> Wire {
        let mut holes = Vec::new();
        visit_wires(&writes, |wire| holes.push(wire));
        self.unless_none(&holes, self.render(writes))
    }

    /// `prefix`, then one value in a format.
    pub fn formatted(&self, prefix: &str, value: Wire, format: HoleFormat) -> Wire {
        self.text(vec![WriteOp::Copy(prefix.to_owned()), WriteOp::Hole(value, Encoder::bare(Notation::Shown, format))])
    }

    /// How many elements a range of u64 has. No loop gets to the last of 2^64, which is left out.
    pub fn range_len(&self, from: Wire, to: Wire, inclusive: bool, step: u64) -> Wire {
        let mut span = self.sub(self.max(from, to), from);
        if self.known(from).is_none() {
            // This only tells the range analysis.
            span = self.min(span, to);
        }
        let steps = if step == 1 { span } else { self.div(span, step) };
        match (inclusive, step) {
            (true, _) => self.add(self.min(steps, u64::MAX - 1), self.le(from, to)),
            (false, 1) => steps,
            (false, _) => self.add(steps, self.ne(self.rem(span, step), 0)),
        }
    }

    /// A u64 whose order is that of a scalar. The two zeros of a float are equal, and NaN is greatest.
    pub fn sort_key(&self, x: Wire) -> Wire {
        const SIGN: u64 = 1 << 63;
        match self.type_of(x) {
            Type::U64 | Type::Bool => self.retype(x, Type::U64),
            Type::F64 => {
                let x = self.float_add(x, 0.0);
                let flipped = self.select(self.signed_lt(x, 0), u64::MAX, SIGN);
                self.select(self.float_eq(x, x), self.xor(x, flipped), u64::MAX)
            }
            _ => self.xor(x, SIGN),
        }
    }

    /// `x / 2^64`.
    pub fn unit(&self, x: Wire) -> Wire {
        self.float_mul(self.float(x), 1.0 / u64::MAX as f64)
    }

    /// `from + t × (to − from)`
    pub fn lerp(&self, t: Wire, from: f64, to: f64) -> Wire {
        self.float_add(from, self.float_mul(t, to - from))
    }

    /// `lo` below `lo`, `hi` above `hi`, and else `x`, so NaN stays.
    pub fn clamp_float(&self, x: Wire, lo: f64, hi: f64) -> Wire {
        self.select_float(self.float_lt(x, lo), lo, self.select_float(self.float_lt(hi, x), hi, x))
    }
}
