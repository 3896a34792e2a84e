//! The rows of one or more ordered tables as one sequence, from which the threads of a run take their units.

use super::merge::{Merge, Window};
use super::source::KeySource;
use crate::diagnostics::Result;
use crate::run::control::RunControl;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;

type Windows<'a> = &'a mut (dyn Iterator<Item = Result<Window>> + Send);

pub(crate) struct Feed<'a>(Mutex<Backlog<'a>>);

struct Backlog<'a> {
    windows: Windows<'a>,
    /// The windows that have rows left to take: each with the place of its first, and how many those are.
    held: VecDeque<(u64, Arc<Window>, usize)>,
    /// The place after the last of them, and how the sequence ends there, once it does.
    end: u64,
    outcome: Option<Result<()>>,
}

impl Feed<'_> {
    /// Does `work` with the feed of these tables. With `ahead`, a thread of its own finds the rows meanwhile.
    pub fn with<T>(sources: &[&KeySource], control: &RunControl, ahead: bool, work: impl FnOnce(&Feed<'_>) -> T) -> T {
        let mut merge = Merge::new(sources, control);
        let windows = Mutex::new(std::iter::from_fn(move || merge.next_window().transpose()));
        let with = |windows: Windows<'_>| {
            work(&Feed(Mutex::new(Backlog { windows, held: VecDeque::new(), end: 0, outcome: None })))
        };
        std::thread::scope(|scope| {
            let (sender, receiver) = sync_channel(1);
            let windows = &windows;
            let produce = move || {
                // It stops after a failure, and once nothing takes its windows.
                windows.lock().by_ref().all(|window| (window.is_ok(), sender.send(window).is_ok()) == (true, true))
            };
            match ahead && std::thread::Builder::new().spawn_scoped(scope, produce).is_ok() {
                true => with(&mut receiver.into_iter()),
                false => with(&mut std::iter::from_fn(|| windows.lock().next())),
            }
        })
    }

    /// The window that holds the first of some places, and those of them that it has. There is none past the end.
    /// Each place is taken once.
    pub(super) fn take(&self, places: Range<u64>) -> Result<Option<(Arc<Window>, Range<usize>)>> {
        let backlog = &mut *self.0.lock();
        while backlog.end <= places.start {
            if let Some(outcome) = &backlog.outcome {
                return outcome.clone().map(|()| None);
            }
            match backlog.windows.next().transpose() {
                Ok(Some(window)) => {
                    let len = window.len;
                    backlog.held.push_back((backlog.end, Arc::new(window), len));
                    backlog.end += len as u64;
                }
                ended => backlog.outcome = Some(ended.map(drop)),
            }
        }
        let number = backlog.held.partition_point(|&(first, ..)| first <= places.start) - 1;
        let (first, window, left) = &mut backlog.held[number];
        let rows = (places.start - *first) as usize..(places.end - *first).min(window.len as u64) as usize;
        *left -= rows.len();
        let window = window.clone();
        backlog.held.retain(|&(.., left)| left > 0);
        Ok(Some((window, rows)))
    }
}
