//! x

mod arrays;
mod batches;
mod encoder;
mod ipc;
mod probe;
mod schema;

pub(crate) use batches::{Reach, Shape, Size};
pub(crate) use encoder::Encoder;
pub(crate) use ipc::Batches;
pub(crate) use probe::unit_cycles;
pub(crate) use schema::row;
