//! Starting and joining the threads of a run, of which the caller is the first.

use super::queue::{Parcel, Queue};
use std::time::Duration;

/// The rows that a thread wrote, and the time in which it was not waiting.
pub(crate) type Tally = (u64, Duration);

/// The threads to use when at most `wanted` are: `usize::MAX` stands for one on each core.
pub(crate) fn thread_count(wanted: usize) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    if wanted == usize::MAX { cores } else { wanted.clamp(1, cores.max(8)) }
}

/// Runs `lead`, which is given a way to start `others`. It closes the queue after that, and gives each thread's tally.
pub(crate) fn work<P: Parcel + Send, T>(
    queue: &Queue<P>,
    mut others: impl Iterator<Item = impl FnOnce() -> Tally + Send>,
    lead: impl FnOnce(&mut dyn FnMut()) -> (Tally, T),
) -> (Vec<u64>, Vec<Duration>, T) {
    std::thread::scope(|scope| {
        let (closer, mut started) = (Closer { queue, always: true }, Vec::new());
        let (own, outcome) = lead(&mut || {
            // If the system has no more threads to give, fewer do the work.
            started.extend(others.by_ref().map_while(|other| {
                let guarded = move || {
                    let _closer = Closer { queue, always: false };
                    other()
                };
                std::thread::Builder::new().spawn_scoped(scope, guarded).ok()
            }))
        });
        drop(closer);
        let others =
            started.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        let (rows, busy) = [own].into_iter().chain(others).unzip();
        (rows, busy, outcome)
    })
}

/// Closes the queue if its thread panics, or else `always`, so that no other waits for ever.
struct Closer<'a, P: Parcel> {
    queue: &'a Queue<P>,
    always: bool,
}

impl<P: Parcel> Drop for Closer<'_, P> {
    fn drop(&mut self) {
        if self.always || std::thread::panicking() {
            self.queue.close();
        }
    }
}
