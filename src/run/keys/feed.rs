//! The rows of one or more ordered tables as one sequence, from which the threads of a run take their units.

use super::batch::Batch;
use super::source::KeySource;
use super::timeline::Timeline;
use crate::diagnostics::Result;
use crate::run::control::RunControl;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;

/// Consecutive rows of the sequence.
pub(super) struct Window {
    /// For each table, a batch and the first of its rows that belongs here.
    pub parts: Vec<(Arc<Batch>, usize)>,
    /// If there are several, the table of each row.
    pub turns: Vec<u32>,
    /// Each row's last sort key.
    pub times: Vec<u64>,
}

/// One table's side of a merge.
struct Strand<'a> {
    timeline: Timeline<'a>,
    /// How many sort keys end its rows.
    words: usize,
    /// The rows that it gave last, of which so many were taken. There are none once it has ended.
    rows: Option<Arc<Batch>>,
    taken: usize,
}

/// A row's first sort key and its last, which may be the same.
type SortKey = (u64, u64);

impl Strand<'_> {
    /// Those of the rows that are not taken.
    #[inline]
    fn sort_keys(&self) -> Option<[&[u64]; 2]> {
        let columns = &self.rows.as_ref()?.columns;
        Some([self.words, 1].map(|back| &columns[columns.len() - back].words[self.taken..]))
    }

    #[inline]
    fn head(&self) -> Option<SortKey> {
        self.sort_keys().map(|[first, last]| (first[0], last[0]))
    }
}

/// Merges rows until those that one of the tables gave last are used up. Ties go to the earlier table.
fn next_window(strands: &mut [Strand<'_>]) -> Result<Option<Window>> {
    if let [only] = strands {
        let window = |rows: Batch| {
            let times = rows.columns[rows.columns.len() - 1].words.clone();
            Window { parts: vec![(Arc::new(rows), 0)], turns: Vec::new(), times }
        };
        return Ok(only.timeline.next_rows()?.map(window));
    }
    for strand in strands.iter_mut().filter(|strand| strand.rows.as_ref().is_some_and(|rows| rows.len == strand.taken))
    {
        (strand.rows, strand.taken) = (strand.timeline.next_rows()?.map(Arc::new), 0);
    }
    let parts = strands.iter().map(|strand| (strand.rows.clone().unwrap_or_default(), strand.taken)).collect();
    let mut heads: Vec<_> = strands.iter().map(Strand::head).collect();
    let (mut turns, mut times) = (Vec::new(), Vec::new());
    let earliest =
        |heads: &[Option<SortKey>]| heads.iter().zip(0..).filter_map(|(&head, table)| Some((head?, table))).min();
    while let Some((_, table)) = earliest(&heads) {
        heads[table as usize] = None;
        let (rival, strand) = (earliest(&heads), &mut strands[table as usize]);
        let [first, last] = strand.sort_keys().expect("it has a head");
        let is_ahead = |&(&first, &last): &(&u64, &u64)| rival.is_none_or(|rival| ((first, last), table) < rival);
        let (count, left) = (first.iter().zip(last).take_while(is_ahead).count(), last.len());
        times.extend_from_slice(&last[..count]);
        turns.resize(times.len(), table);
        strand.taken += count;
        if count == left {
            break;
        }
        heads[table as usize] = strand.head();
    }
    Ok((!turns.is_empty()).then_some(Window { parts, turns, times }))
}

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
        let strand = |source| {
            let timeline = Timeline::new(source, control);
            Strand {
                timeline,
                words: source.sort.as_ref().map_or(0, |(words, _)| *words),
                rows: Some(Arc::default()),
                taken: 0,
            }
        };
        let mut strands: Vec<_> = sources.iter().copied().map(strand).collect();
        let windows = Mutex::new(std::iter::from_fn(move || next_window(&mut strands).transpose()));
        let with = |windows: Windows<'_>| {
            work(&Feed(Mutex::new(Backlog { windows, held: VecDeque::new(), end: 0, outcome: None })))
        };
        std::thread::scope(|scope| {
            let (sender, receiver) = sync_channel(2);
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
                    let len = window.times.len();
                    backlog.held.push_back((backlog.end, Arc::new(window), len));
                    backlog.end += len as u64;
                }
                ended => backlog.outcome = Some(ended.map(drop)),
            }
        }
        let number = backlog.held.partition_point(|&(first, ..)| first <= places.start) - 1;
        let (first, window, left) = &mut backlog.held[number];
        let rows = (places.start - *first) as usize..(places.end - *first).min(window.times.len() as u64) as usize;
        *left -= rows.len();
        let window = window.clone();
        backlog.held.retain(|&(.., left)| left > 0);
        Ok(Some((window, rows)))
    }
}
