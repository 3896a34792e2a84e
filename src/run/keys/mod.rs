//! Finding the rows of a run, and having an engine write them.
//!
//! A row is named by its *keys*: the cycle, and an index for each opened loop around it. Small streams of their own count
//! the children of a batch of parents, and test the filter, where the count is 1 or 0. The results become batches of
//! keys, so an engine sees a plain stream of rows and runs its column passes.

mod children;
mod consumer;
mod counter;
mod cursor;
mod lineage;
mod nest;
mod source;
mod stride;

pub(crate) use consumer::RowConsumer;
pub(crate) use counter::{Counter, compile_count};
pub(crate) use cursor::KeyCursor;
pub(crate) use lineage::{Extent, Lineage, Naming, key_bounds};
pub(crate) use source::KeySource;
