//! Compiling the steps of a plan to machine code with Cranelift.

mod coverage;
mod functions;
mod lower;
mod machine;
mod merge;
mod pinned;
mod primitives;
mod runtime;
mod staging;
mod write;

pub(crate) use coverage::steps;
pub(crate) use functions::Functions;
pub(crate) use machine::Machine;
pub(super) use merge::merge_writes;
pub(crate) use runtime::{NO_BUFFER, NativeFn, ROOM, SharedSlots};
pub(super) use staging::{Stage, reserve_stages};
