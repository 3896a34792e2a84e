//! Sharing the rows of a run among threads, and putting their output back in order, in bounded memory.
//!
//! Each thread claims the next unit of rows, has its encoder turn them into chunks, and queues those. The calling thread
//! also writes the chunks that are due, before anything else: so it renders less as the output gets slower.

mod encoder;
mod pool;
mod queue;
mod rows;
mod worker;

pub(crate) use encoder::ChunkEncoder;
pub(crate) use pool::thread_count;
pub(crate) use rows::{LaterPass, Schedule, ScheduledRows, run_aside};
