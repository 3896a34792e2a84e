//! Releasing rows at a rate. Row `n` of a run is due `n / rate` seconds after the first, so delays never add up.

use parking_lot::Mutex;
use std::time::Duration;

/// Rows are released at most this often, so that a high rate does not cost a write for each.
pub(super) const SHORTEST_WAIT: f64 = 0.001;
/// A wait looks this often whether the run was ended.
const LONGEST_NAP: f64 = 0.05;

pub(crate) struct Pace {
    pub per_second: f64,
    state: Mutex<Allowance>,
}

#[derive(Default)]
struct Allowance {
    /// How many rows were released, and how many of those were taken.
    due: u64,
    taken: u64,
    /// The second before which no more are released.
    not_before: f64,
}

impl Pace {
    pub fn new(per_second: f64) -> Pace {
        Pace { per_second, state: Mutex::default() }
    }

    /// Takes up to `wanted` of the rows that were released.
    pub fn take(&self, wanted: u64) -> u64 {
        let mut state = self.state.lock();
        let rows = wanted.min(state.due - state.taken);
        state.taken += rows;
        rows
    }

    /// Waits until more rows are due, and releases them. Gives false if the run ends first, when it has no `running_time`.
    pub fn wait(&self, running_time: impl Fn() -> Option<Duration>) -> bool {
        let mut state = self.state.lock();
        let next = (state.due as f64 / self.per_second).max(state.not_before);
        let Some(now) = sleep_until(next, running_time) else { return false };
        state.due = ((now * self.per_second) as u64).max(state.due).saturating_add(1);
        state.not_before = now + SHORTEST_WAIT;
        true
    }
}

/// Waits for a second of the run, and gives the time then. Gives nothing if the run ends first.
pub(super) fn sleep_until(second: f64, running_time: impl Fn() -> Option<Duration>) -> Option<f64> {
    loop {
        let now = running_time()?.as_secs_f64();
        if now >= second {
            return Some(now);
        }
        std::thread::sleep(Duration::from_secs_f64((second - now).min(LONGEST_NAP)));
    }
}
