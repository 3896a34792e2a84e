//! The rows of one or more timelines as one sequence of windows.

use super::source::KeySource;
use super::timeline::{Sorted, Timeline};
use crate::diagnostics::Result;
use crate::run::control::RunControl;
use std::sync::Arc;

/// About the most rows in a window that has turns or times.
const MOST_MERGED: usize = 1 << 16;

/// Consecutive rows of the sequence.
pub(super) struct Window {
    pub len: usize,
    /// For each table, some rows and the first place in their order that belongs here.
    pub parts: Vec<(Arc<Sorted>, usize)>,
    /// For several tables, or a run that follows the clock: the table of each row, and its last sort key.
    pub turns: Vec<u32>,
    pub times: Vec<u64>,
}

/// A row's first sort key and its last, which may be the same.
type SortKey = (u64, u64);

/// One table's side of a merge.
struct Strand<'a> {
    timeline: Timeline<'a>,
    /// How many sort keys end its rows.
    words: usize,
    /// The rows that it gave last, of which so many were taken. There are none once it has ended.
    sorted: Option<Arc<Sorted>>,
    taken: usize,
}

impl Strand<'_> {
    /// Those of the rows that are not taken.
    #[inline]
    fn sort_keys(&self) -> Option<impl Iterator<Item = SortKey>> {
        let Sorted { rows, order } = self.sorted.as_deref().filter(|sorted| self.taken < sorted.order.len())?;
        let [first, last] = [self.words, 1].map(|back| &rows.columns[rows.columns.len() - back].words[..]);
        Some(order[self.taken..].iter().map(|&row| (first[row as usize], last[row as usize])))
    }

    #[inline]
    fn head(&self) -> Option<SortKey> {
        self.sort_keys()?.next()
    }
}

pub(super) struct Merge<'a> {
    strands: Vec<Strand<'a>>,
    needs_times: bool,
}

impl<'a> Merge<'a> {
    pub fn new(sources: &[&'a KeySource], control: &'a RunControl) -> Merge<'a> {
        let strand = |&source: &&'a KeySource| Strand {
            timeline: Timeline::new(source, control),
            words: source.sort.as_ref().map_or(0, |(words, _)| *words),
            sorted: Some(Arc::default()),
            taken: 0,
        };
        Merge { strands: sources.iter().map(strand).collect(), needs_times: control.speed.is_some() }
    }

    /// It ends where the rows that one of the tables gave last do, if not before. Ties go to the earlier table.
    pub fn next_window(&mut self) -> Result<Option<Window>> {
        for strand in self.strands.iter_mut().filter(|strand| strand.sorted.is_some() && strand.head().is_none()) {
            (strand.sorted, strand.taken) = (strand.timeline.next_rows()?.map(Arc::new), 0);
        }
        let parts = self.strands.iter().map(|strand| (strand.sorted.clone().unwrap_or_default(), strand.taken));
        let mut window = Window { len: 0, parts: parts.collect(), turns: Vec::new(), times: Vec::new() };
        match &mut self.strands[..] {
            [only] if !self.needs_times => {
                only.taken = window.parts[0].0.order.len();
                window.len = only.taken;
            }
            strands => take_turns(strands, &mut window),
        }
        Ok((window.len > 0).then_some(window))
    }
}

fn take_turns(strands: &mut [Strand<'_>], Window { len, turns, times, .. }: &mut Window) {
    let earliest =
        |heads: &[Option<SortKey>]| heads.iter().zip(0..).filter_map(|(&head, table)| Some((head?, table))).min();
    let mut heads: Vec<_> = strands.iter().map(Strand::head).collect();
    let mut next = earliest(&heads);
    while let Some((_, table)) = next.filter(|_| *len < MOST_MERGED) {
        heads[table as usize] = None;
        let (rival, strand) = (earliest(&heads), &mut strands[table as usize]);
        let keys = strand.sort_keys().expect("it has a head").take(MOST_MERGED);
        times.extend(keys.take_while(|&key| rival.is_none_or(|rival| (key, table) < rival)).map(|(_, time)| time));
        strand.taken += times.len() - std::mem::replace(len, times.len());
        turns.resize(*len, table);
        heads[table as usize] = strand.head();
        next = heads[table as usize].and_then(|_| earliest(&heads));
    }
}
