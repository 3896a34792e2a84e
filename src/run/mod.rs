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

pub(crate) use control::Watch;
pub(crate) use destination::Target;
pub(crate) use execute::{Length, Order, Parts, Run, TableRun};
pub(crate) use format::{Batches, Style};
pub use format::{Dialect, Format};
pub(crate) use inputs::Origin;
pub(crate) use job::Job;
pub(crate) use job::{Report, Request, refuse_terminal};
pub(crate) use layout::Selection;
pub(crate) use sample::{Certainty, Sampled, Sampler};
pub(crate) use sink::Staging;
