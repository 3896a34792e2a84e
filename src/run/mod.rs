//! A run: from a compiled program to stored bytes.
//!
//! ```text
//! layout ─▶ keys ─▶ schedule ─▶ format ─▶ sink
//! ```
//!
//! `layout` makes a table's row one skeleton, `keys` finds its rows, and `schedule` has threads write them in order. A
//! `format` encodes them and knows no file, and a `sink` stores bytes and knows no format. A `Job` puts those together
//! for one table, and a `Run` has a job for each. `split` spreads a table over partitions and files of a size.

mod control;
mod destination;
mod execute;
pub(crate) mod format;
mod inputs;
mod job;
mod keys;
mod layout;
mod options;
mod pace;
mod parts;
mod report;
mod requests;
mod sample;
mod save;
mod schedule;
mod schema;
mod shared;
mod sink;
mod split;

pub(crate) use control::RunControl;
pub(crate) use destination::{Destination, refuse_terminal};
pub(crate) use execute::{Run, TableRun};
pub use format::{Compression, Dialect, Format};
pub(crate) use format::{OutputFormat, Style};
pub(crate) use inputs::ProgramInputs;
#[cfg(test)]
pub(crate) use job::Job;
pub(crate) use keys::prefix_sums;
pub(crate) use options::{Length, Request, RunOptions, Selection};
pub(crate) use parts::Parts;
pub(crate) use report::Report;
pub(crate) use sample::{Certainty, Sampled, Sampler};
#[cfg(feature = "cli")]
pub(crate) use schema::Field;
pub(crate) use schema::Schema;
pub(crate) use shared::shared_values;
pub(crate) use sink::Staging;
