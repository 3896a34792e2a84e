//! Starting and joining the threads of a run, of which the caller is the first.

use super::queue::Queue;
use std::time::Duration;

/// The threads to use when at most `wanted` are: `usize::MAX` stands for one on each core.
pub(crate) fn thread_count(wanted: usize) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    if wanted == usize::MAX { cores } else { wanted.clamp(1, cores.max(8)) }
}

/// Runs `lead`, which is given a way to start `others`, and then closes the queue. Gives each thread's busy time.
pub(super) fn run_pool<C: Send, T>(
    queue: &Queue<C>,
    mut others: impl Iterator<Item = impl FnOnce() -> Duration + Send>,
    lead: impl FnOnce(&mut dyn FnMut()) -> (Duration, T),
) -> (Vec<Duration>, T) {
    std::thread::scope(|scope| {
        let closer = Closer { queue, always: true };
        let mut started = Vec::new();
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
        ([own].into_iter().chain(others).collect(), outcome)
    })
}

/// Closes the queue if its thread panics, or else `always`, so that no other waits for ever.
struct Closer<'a, C> {
    queue: &'a Queue<C>,
    always: bool,
}

impl<C> Drop for Closer<'_, C> {
    fn drop(&mut self) {
        if self.always || std::thread::panicking() {
            self.queue.close();
        }
    }
}
