//! Arrow. An engine fills cells, which are cut into batches, which each thread encodes. Parquet starts from the same.
//!
//! The bytes depend on where the rows are cut, so no cut may know the engine or the number of threads.

mod arrays;
mod batcher;
mod ipc;
mod row;
mod schema;
mod tally;
mod units;

pub(super) use batcher::{Batch, BatchEncoder, Size};
pub(super) use ipc::ARROW;
pub(crate) use ipc::{ARROW_STREAM, each_batch};
pub(super) use row::COLUMNAR;
pub(crate) use schema::arrow_schema;
pub(super) use schema::{EXTENSION, JSON, UUID};
pub(super) use units::encode_batches;
