//! The rows of a table in the order of a column.
//!
//! It works in rounds. Each advances the families that lag, at every level, and sorts the rows that they give among those
//! that wait. A row is released once no open family can give an earlier one, which the family's floor tells. Without
//! floors, that is when all rows are there. Ties go by the rows' indices, so the order does not depend on the rounds.

use super::batch::Batch;
use super::children::BATCH;
use super::counter::Counter;
use super::lineage::MOST_HELD;
use super::source::{KeySource, LevelStreams};
use super::walker::{NO_PARENT, Segment, Walker};
use crate::diagnostics::{Diagnostic, Result};
use crate::engines::Keys;
use crate::run::control::RunControl;
use std::iter::repeat_n;

/// The rows of a round, unless many more wait, and the most that are handed on at a time.
/// The crate's own tests have many rounds in few rows.
const WINDOW: usize = if cfg!(test) { 16 } else { 8192 };

/// The open families of one table of the lineage.
struct Tier<'a> {
    walker: Walker<'a>,
    /// Counts the rows under each parent.
    counter: Option<Counter<'a>>,
    prober: Option<Counter<'a>>,
    /// For each family, what none of its further rows, nor any under them, comes before.
    floors: Vec<u64>,
    /// The families that the round has yet to advance.
    due: Vec<u32>,
    spare: Batch,
}

pub(super) struct Timeline<'a> {
    source: &'a KeySource,
    control: &'a RunControl,
    tiers: Vec<Tier<'a>>,
    filter: Option<Counter<'a>>,
    sorter: Counter<'a>,
    /// The rows that wait: their keys, and then their sort keys.
    waiting: Batch,
    spare: Batch,
    /// The columns that order them: the sort keys, and then the indices.
    ranking: Vec<usize>,
    /// The waiting rows in order. The first `released` may be handed on, and `handed` of those were.
    sorted: Vec<u32>,
    released: usize,
    handed: usize,
    /// The rank of the last row that was released.
    last: Vec<u64>,
    is_started: bool,
}

impl<'a> Timeline<'a> {
    pub fn new(source: &'a KeySource, control: &'a RunControl) -> Timeline<'a> {
        let (words, sorter) = source.sort.as_ref().expect("the table is ordered");
        let tier = |level: &'a LevelStreams| {
            let walker = Walker::new(level, &source.lineage.naming);
            Tier {
                spare: Batch::new(walker.families.columns.len()),
                walker,
                counter: level.count.as_ref().map(|stream| Counter::new(&**stream, 1)),
                prober: level.floor.as_ref().map(|stream| Counter::new(&**stream, 1)),
                floors: Vec::new(),
                due: Vec::new(),
            }
        };
        let width = source.bounds.len();
        Timeline {
            source,
            control,
            tiers: source.levels.iter().map(tier).collect(),
            filter: source.filter.as_ref().map(|stream| Counter::new(&**stream, 1)),
            sorter: Counter::new(&**sorter, *words),
            waiting: Batch::new(width + words),
            spare: Batch::new(width + words),
            ranking: (width..width + words).chain(source.levels.iter().map(|level| level.above)).collect(),
            sorted: Vec::new(),
            released: 0,
            handed: 0,
            last: Vec::new(),
            is_started: false,
        }
    }

    /// The next rows, with their sort keys after their own, unless all were given.
    pub fn next_rows(&mut self) -> Result<Option<Batch>> {
        if !std::mem::replace(&mut self.is_started, true) {
            self.tiers[0].walker.seek(NO_PARENT, self.source.cycles(), self.control)?;
            self.tiers[0].floors.push(0);
        }
        while self.handed == self.released {
            self.waiting.select(&self.sorted[self.released..], &mut self.spare);
            (self.released, self.handed) = (0, 0);
            self.sorted.clear();
            self.close_finished();
            if self.waiting.len == 0 && self.open_families() == 0 {
                return Ok(None);
            }
            self.gather()?;
            self.release()?;
        }
        let rows = self.handed..self.released.min(self.handed + WINDOW);
        self.handed = rows.end;
        let mut batch = Batch::new(self.waiting.columns.len());
        batch.append(self.waiting.keys(), &self.sorted[rows]);
        Ok(Some(batch))
    }

    fn open_families(&self) -> usize {
        self.tiers.iter().map(|tier| tier.floors.len()).sum()
    }

    fn close_finished(&mut self) {
        for Tier { walker, floors, spare, .. } in &mut self.tiers {
            let open: Vec<_> = (0..floors.len() as u32).filter(|&family| walker.left(family as usize) > 0).collect();
            if open.len() < floors.len() {
                walker.families.select(&open, spare);
                *floors = open.iter().map(|&family| floors[family as usize]).collect();
            }
        }
    }

    /// Where a waiting row stands. Two rows of a table differ in it unless None is among their sort keys.
    fn rank(&self, row: u32) -> impl Iterator<Item = u64> {
        let indices = &self.ranking[self.ranking.len() - self.tiers.len()..];
        self.ranking[..1].iter().chain(indices).map(move |&column| self.waiting.columns[column].words[row as usize])
    }

    /// What the ranks of a family's further rows, and of those under them, are not below.
    fn position(&self, tier: usize, family: usize) -> impl Iterator<Item = u64> {
        let Tier { walker, floors, .. } = &self.tiers[tier];
        let indices =
            self.source.levels[..=tier].iter().map(move |level| walker.families.columns[level.above].words[family]);
        [floors[family]].into_iter().chain(indices)
    }

    /// Advances the families that have not passed the waiting row whose turn comes in about a window.
    fn gather(&mut self) -> Result<()> {
        let has_floors = self.tiers.iter().any(|tier| tier.prober.is_some());
        // Each round looks at all that is held, so it must give enough rows to pay for that.
        let wanted = WINDOW.max((self.waiting.len + self.open_families()) / 4);
        let horizon: Option<Vec<_>> = (wanted < self.waiting.len).then(|| self.rank(wanted as u32).collect());
        let is_due = |this: &Self, tier: usize, family: u32| {
            let Tier { walker, floors, .. } = &this.tiers[tier];
            let is_behind = |horizon: &Vec<u64>| match floors[family as usize] {
                floor if floor != horizon[0] => floor < horizon[0],
                _ => this.position(tier, family as usize).le(horizon.iter().copied()),
            };
            walker.left(family as usize) > 0 && horizon.as_ref().is_none_or(is_behind)
        };
        self.tiers.iter_mut().for_each(|tier| tier.due = (0..tier.floors.len() as u32).collect());
        let mut made = 0;
        while (made < wanted || !has_floors) && self.tiers.iter().any(|tier| !tier.due.is_empty()) {
            for tier in 0..self.tiers.len() {
                let mut due = std::mem::take(&mut self.tiers[tier].due);
                due.retain(|&family| is_due(self, tier, family));
                let steps = (wanted / due.len().max(1)).clamp(1, BATCH);
                for chosen in due.chunks(2 * BATCH / steps) {
                    self.control.check_goes_on()?;
                    made += self.advance(tier, chosen, steps as u64)?;
                    if (self.waiting.len + self.open_families()) as u64 > MOST_HELD {
                        return Err(self.source.lineage.too_many_to_sort());
                    }
                }
                self.tiers[tier].due = due;
            }
            if !has_floors {
                self.tiers.iter_mut().for_each(|tier| tier.forget_if_finished());
            }
        }
        Ok(())
    }

    /// Gives how many rows the families gave.
    fn advance(&mut self, tier: usize, chosen: &[u32], steps: u64) -> Result<usize> {
        let naming = &self.source.lineage.naming;
        let (Tier { walker, prober, floors, .. }, below) = self.tiers[tier..].split_first_mut().expect("it is a tier");
        walker.rows.truncate(0);
        walker.advance(chosen, steps, false)?;
        let rows = walker.rows.keys();
        let count = |counter: &mut Counter<'_>, keys: Keys<'_>| {
            counter.count(keys).map_err(|failure| naming.locate(failure, keys))
        };
        if tier == 0 {
            self.control.advance(rows.rows(), 0);
        }
        let probed = prober.as_mut().map(|prober| count(prober, rows).map(|()| &*prober.column(0))).transpose()?;
        let (mut row_floors, mut at) = (Vec::new(), 0);
        for &Segment { family, len } in &walker.segments {
            let floor = &mut floors[family];
            match probed {
                _ if below.is_empty() => {}
                Some(probed) => row_floors.extend(probed[at..at + len].iter().map(|&own| own.max(*floor))),
                None => row_floors.extend(repeat_n(*floor, len)),
            }
            at += len;
            *floor = probed.map_or(*floor, |probed| probed[at - 1].max(*floor));
        }

        if let Some(Tier { walker, counter: Some(counter), floors, due, .. }) = below.first_mut() {
            count(counter, rows)?;
            let opened = walker.open(rows, counter.column(0));
            due.extend(floors.len() as u32..(floors.len() + opened.len()) as u32);
            floors.extend(opened.iter().map(|&parent| row_floors[parent as usize]));
            return Ok(at);
        }
        let (first, width) = (self.waiting.len, rows.depth());
        if let Some(filter) = &mut self.filter {
            count(filter, rows)?;
            let passed = (0..).zip(filter.column(0).iter()).filter(|&(_, &passes)| passes != 0);
            self.waiting.append(rows, &passed.map(|(row, _)| row).collect::<Vec<_>>());
        } else {
            self.waiting.columns.iter_mut().zip(&walker.rows.columns).for_each(|(to, from)| to.extend(from, 0..at));
            self.waiting.len += at;
        }
        count(&mut self.sorter, self.waiting.first_keys(width, first..self.waiting.len))?;
        for (number, column) in self.waiting.columns[width..].iter_mut().enumerate() {
            column.words.extend_from_slice(self.sorter.column(number));
        }
        Ok(at)
    }

    /// Sorts the waiting rows, and finds those that no open family can come before.
    fn release(&mut self) -> Result<()> {
        let columns: Vec<_> = self.ranking.iter().map(|&column| &self.waiting.columns[column].words[..]).collect();
        let mut entries: Vec<_> = (0..self.waiting.len as u32).map(|row| (0, row)).collect();
        sort_by_columns(&mut entries, &columns);
        self.sorted.extend(entries.into_iter().map(|(_, row)| row));

        let mut lowest: Option<Vec<u64>> = None;
        for (number, Tier { walker, floors, .. }) in self.tiers.iter().enumerate() {
            for (family, &floor) in floors.iter().enumerate() {
                let is_lower =
                    |lowest: &Vec<u64>| floor <= lowest[0] && self.position(number, family).lt(lowest.iter().copied());
                if walker.left(family) > 0 && lowest.as_ref().is_none_or(is_lower) {
                    lowest = Some(self.position(number, family).collect());
                }
            }
        }
        let is_safe = |&row: &u32| lowest.as_ref().is_none_or(|lowest| self.rank(row).lt(lowest.iter().copied()));
        self.released = self.sorted.partition_point(is_safe);

        let whole_rank = |row: u32| columns.iter().map(move |column| column[row as usize]);
        if let &[first, ..] = &self.sorted[..self.released] {
            if whole_rank(first).lt(self.last.iter().copied()) {
                return Err(self.fell());
            }
            self.last = whole_rank(self.sorted[self.released - 1]).collect();
        }
        Ok(())
    }

    /// A proof that a column rises does not see NaN, nor a u64 that `as i64` makes negative.
    fn fell(&self) -> Diagnostic {
        let order = self.source.lineage.order.as_ref().expect("the table is ordered");
        let message =
            format!("`{}` fell below a row that was written already, though it is computed so as to rise", order.name);
        Diagnostic::new(message).at(order.span).help("keep it from being NaN, and from wrapping in a cast")
    }
}

impl Tier<'_> {
    /// Without floors a round lasts to the end, so the families that are done must go meanwhile.
    fn forget_if_finished(&mut self) {
        if self.due.iter().all(|&family| self.walker.left(family as usize) == 0) {
            self.walker.families.truncate(0);
            self.floors.clear();
            self.due.clear();
        }
    }
}

/// Sorts rows by one column, and the ties by the next ones. It is stable, which is fast for rows that are nearly in order.
fn sort_by_columns(entries: &mut [(u64, u32)], columns: &[&[u64]]) {
    let Some((column, others)) = columns.split_first() else { return };
    entries.iter_mut().for_each(|(key, row)| *key = column[*row as usize]);
    entries.sort_by_key(|&(key, _)| key);
    for ties in entries.chunk_by_mut(|a, b| a.0 == b.0).filter(|ties| ties.len() > 1) {
        sort_by_columns(ties, others);
    }
}
