//! Sharing the rows of a run among threads, and putting their output back in order.

pub(super) mod pool;
mod queue;
mod units;
mod worker;

pub(crate) use pool::thread_count;
pub(crate) use units::run as run_units;
pub(crate) use worker::{Schedule, Stop, run};
