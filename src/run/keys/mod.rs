//! Finding the rows of a run, as batches of keys.

mod children;
mod source;
mod stride;

pub(crate) use source::{KeySource, Lineage, Naming, Walker, key_bounds, placed};
