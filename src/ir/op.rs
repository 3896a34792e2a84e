//! The operations that every program comes down to.

use super::func::Func;
use super::loops::Loop;
use super::primitive::Prim;
use super::write_op::WriteOp;
use crate::value::Value;
use std::sync::Arc;

/// Unless it says otherwise, an operation evaluates its operands from the left, and gives None if any is None.
#[derive(Clone, Debug)]
pub(crate) enum Op {
    Const(Value),
    /// An input, extern or `shared` binding, by its number.
    Input(usize),
    /// A value that a loop gives: its index, an element of its tuple, or what it carries.
    Element,
    Prim(Prim),
    /// The entry that the operand numbers; the last, if that is past the end.
    Table(Arc<[Value]>),
    Call(Arc<Func>),
    /// The second operand if the first, a scalar, is neither zero nor None; else the third. Only that one is evaluated.
    If,
    /// The bool that tells whether the operand is not None.
    Present,
    /// The operand, in a place where it is known not to be None.
    Unwrap,
    /// The operand, which no longer counts as a constant.
    Volatile,
    /// The second operand, once the first was evaluated for its effect.
    After,
    /// The last operand, which is evaluated again only if one of the others, scalars that are never None, has changed.
    Memo,
    /// Runs a loop, and gives the last value of the first thing that it carries. It has no operands of its own.
    Loop(Arc<Loop>),
    /// The last value of the thing with this number that the operand, a `Loop` or a `Memo` of one, carries.
    Final(usize),
    /// A u64 that changes whenever its operand, an `Input` or a `Memo`, may have.
    Version,
    /// The text that a skeleton writes, which is never None. It has no operands of its own.
    Render(Arc<Vec<WriteOp>>),
}
