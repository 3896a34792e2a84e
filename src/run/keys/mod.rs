//! Finding the rows of a run, and having an engine write them.
//!
//! A row is named by its *keys*: the cycle, and an index for each opened loop around it. Small streams of their own count
//! the children of a batch of parents, and test the filter, where the count is 1 or 0. The results become batches of
//! keys, so an engine sees a plain stream of rows and runs its column passes.
//!
//! A `Walker` adds the values that rows carry as further keys, and a `Timeline` puts keys in the order of a column.
//! A `KeyStore` puts keys aside, to write their rows a file at a time.

mod batch;
mod children;
mod consumer;
mod counter;
mod cursor;
mod feed;
mod lineage;
mod merge;
mod nest;
mod ordered;
mod prefix;
mod sort;
mod source;
mod stored;
mod stride;
mod tier;
mod timeline;
mod walker;

pub(crate) use batch::Batch;
pub(crate) use consumer::{RowConsumer, RowCursor};
pub(crate) use counter::{Counter, compile_counts};
pub(crate) use cursor::KeyCursor;
pub(crate) use feed::Feed;
pub(crate) use lineage::{CarriedKey, ENDED, Extent, Level, Lineage, Naming, Ordering, PAUSED, Walk, key_bounds};
pub(crate) use ordered::OrderedCursor;
pub(crate) use prefix::prefix_sums;
pub(crate) use source::KeySource;
pub(crate) use stored::{KeyList, KeyStore, StoredRows};
