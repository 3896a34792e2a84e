//! The operations that every program comes down to.

use super::func::Func;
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
    /// An element of a loop, or its index.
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
    /// A loop that computes a scalar. Its operands, none of which is ever None, are the number of repetitions, the first
    /// value, two `Element`s of the loop (its index and the value so far), and the next value.
    Fold,
    /// A u64 that changes whenever its operand, an `Input` or a `Memo`, may have.
    Version,
    /// `tile_render`: the text of a skeleton. It has no operands but those in its write ops, and is never None.
    Render(Arc<Vec<WriteOp>>),
}
