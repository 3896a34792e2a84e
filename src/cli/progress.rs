//! The progress bar of a long run.

use crate::run::RunControl;
use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressStyle};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

const DELAY: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(200);

/// What ends a run, if that is known.
#[derive(Clone, Copy)]
pub(super) enum Finish {
    Cycles(u64),
    Time(Duration),
    Unknown,
}

/// Does the work, and draws a bar on stderr once it has taken a second. The bar is gone when it returns.
pub(super) fn shown<T>(control: &RunControl, goal: Finish, work: impl FnOnce() -> T) -> T {
    let (working, finished) = channel::<()>();
    let goes_on = move |wait| finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
    std::thread::scope(|scope| {
        scope.spawn(move || draw(control, goal, goes_on));
        let _working = working;
        work()
    })
}

fn draw(control: &RunControl, goal: Finish, goes_on: impl Fn(Duration) -> bool) {
    let started = Instant::now();
    if !goes_on(DELAY) {
        return;
    }
    let template = if let Finish::Unknown = goal { "{spinner} {msg}" } else { "{wide_bar} {percent:>3}%  {msg}" };
    let bar = ProgressBar::new(1000).with_style(ProgressStyle::with_template(template).expect("it is well formed"));
    loop {
        let [cycles, rows, bytes] = control.counts();
        let seconds = started.elapsed().as_secs_f64();
        let share = match goal {
            Finish::Cycles(all) => cycles as f64 / all.max(1) as f64,
            Finish::Time(all) => seconds / all.as_secs_f64(),
            Finish::Unknown => 0.0,
        };
        let left = Duration::try_from_secs_f64(seconds / share.min(1.0) - seconds)
            .map_or(String::new(), |left| format!(", {:#} left", indicatif::HumanDuration(left)));
        let rate = HumanCount((rows as f64 / seconds).round() as u64);
        bar.set_position((share * 1000.0) as u64);
        bar.set_message(format!("{} rows, {}, {rate} rows/s{left}", HumanCount(rows), HumanBytes(bytes)));
        bar.tick();
        if !goes_on(REFRESH) {
            return bar.finish_and_clear();
        }
    }
}
