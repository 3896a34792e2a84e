//! The intermediate representation: a graph of typed operations, with its builder, printer, verifier and plain evaluator.

mod ascii;
pub(crate) mod budget;
mod build;
mod evaluate;
mod func;
mod graph;
mod loops;
mod op;
mod primitive;
mod print;
mod sink;
mod slot;
mod subgraph;
mod verify;
mod wire;
mod write_op;

pub(crate) use ascii::AsciiText;
pub(crate) use build::{Build, Builder};
pub(crate) use evaluate::{Evaluator, compute};
pub(crate) use func::{Flags, Func, Intrinsic, Lent, Returned, Scratch, Working};
pub(crate) use graph::{Effects, Graph, Input, Node, Scope, deeper};
pub(crate) use loops::{Carried, Domain, Loop};
pub(crate) use op::Op;
pub(crate) use primitive::{Formula, Prim, Visitor};
pub(crate) use print::print;
pub(crate) use sink::{BUFFER_BYTES, NoSink, RowSink};
pub(crate) use slot::{Arg, Args, Many, Operand, Slot, Typed};
pub(crate) use verify::verify;
pub(crate) use wire::Wire;
pub(crate) use write_op::{WriteOp, any_write, push_text, visit_wires, visit_writes};
