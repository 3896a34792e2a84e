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
    /// For each table, its rows.
    pub parts: Vec<Batch>,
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
    rows: Option<Batch>,
    taken: usize,
}

impl Strand<'_> {
    /// The first and the last sort key of its next row.
    #[inline]
    fn head(&self) -> Option<(u64, u64)> {
        let columns = &self.rows.as_ref()?.columns;
        Some((columns[columns.len() - self.words].words[self.taken], columns[columns.len() - 1].words[self.taken]))
    }
}

/// Merges rows until those that one of the tables gave last are used up. Ties go to the earlier table.
fn next_window(strands: &mut [Strand<'_>]) -> Result<Option<Window>> {
    if let [only] = strands {
        let window = |rows: Batch| {
            let times = rows.columns[rows.columns.len() - 1].words.clone();
            Window { parts: vec![rows], turns: Vec::new(), times }
        };
        return Ok(only.timeline.next_rows()?.map(window));
    }
    for strand in strands.iter_mut().filter(|strand| strand.rows.as_ref().is_some_and(|rows| rows.len == strand.taken))
    {
        (strand.rows, strand.taken) = (strand.timeline.next_rows()?, 0);
    }
    let starts: Vec<_> = strands.iter().map(|strand| strand.taken).collect();
    let mut heads: Vec<_> = strands.iter().map(Strand::head).collect();
    let (mut turns, mut times) = (Vec::new(), Vec::new());
    while let Some(((_, time), table)) = heads.iter().zip(0..).filter_map(|(&head, table)| Some((head?, table))).min() {
        turns.push(table);
        times.push(time);
        let strand = &mut strands[table as usize];
        strand.taken += 1;
        if strand.rows.as_ref().is_some_and(|rows| rows.len == strand.taken) {
            break;
        }
        heads[table as usize] = strand.head();
    }
    let part = |(strand, start): (&Strand<'_>, usize)| {
        let Some(rows) = &strand.rows else { return Batch::default() };
        let mut part = Batch { len: strand.taken - start, ..Batch::new(rows.columns.len() - strand.words) };
        part.columns.iter_mut().zip(&rows.columns).for_each(|(to, from)| to.extend(from, start..strand.taken));
        part
    };
    Ok((!turns.is_empty()).then(|| Window { parts: strands.iter().zip(starts).map(part).collect(), turns, times }))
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
                rows: Some(Batch::default()),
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
