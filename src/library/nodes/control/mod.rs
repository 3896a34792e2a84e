//! Selection, assertions, the context of a run, and partitions.

mod assertions;
mod context;
mod partitions;
mod selection;
