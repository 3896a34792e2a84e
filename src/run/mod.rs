//! x

mod control;
mod destination;
mod execute;
mod format;
mod inputs;
mod inspect;
mod job;
mod keys;
mod layout;
mod pace;
mod requests;
mod sample;
mod save;
mod schedule;
mod sink;

pub(crate) use control::RunControl;
pub(crate) use destination::Destination;
pub(crate) use execute::{Length, Parts, Run, RunOptions, TableRun};
pub(crate) use format::{Batches, Style};
pub use format::{Dialect, Format};
pub(crate) use inputs::ProgramInputs;
#[cfg(test)]
pub(crate) use job::Job;
pub(crate) use job::{Report, Request, refuse_terminal};
pub(crate) use layout::Selection;
pub(crate) use sample::{Certainty, Sampled, Sampler};
pub(crate) use sink::Staging;
