//! One thread's way through the rows of a source, in the order of their keys.

use super::children::{BATCH, Children};
use super::consumer::{RowConsumer, RowCursor, write_rows};
use super::counter::Counter;
use super::nest::write_nest;
use super::source::{KeySource, Numbering};
use super::stored::StoredReader;
use super::stride::Stride;
use super::walker::{NO_PARENT, Take, Walker};
use crate::diagnostics::{Result, bail};
use crate::encode::Buffer;
use crate::engines::{Failure, Keys, RowWriter};
use crate::run::control::RunControl;
use std::ops::Range;

/// The most places between two reports of progress.
const PROGRESS_STEP: usize = 1 << 14;

pub(crate) struct KeyCursor<'a> {
    source: &'a KeySource,
    /// It is there if the cycles have further keys.
    roots: Option<Walker<'a>>,
    stages: Vec<Stage<'a>>,
    writer: Box<dyn RowWriter + 'a>,
    stride: Stride,
    /// The cycles that the running key has been counted through.
    counted: u64,
    reader: StoredReader,
}

/// Turns a batch of rows into those that they become: their children, or those that pass the filter.
struct Stage<'a> {
    counter: Counter<'a>,
    lister: Lister<'a>,
    stride: Stride,
}

enum Lister<'a> {
    /// For whole families whose rows have no key but their index.
    Plain(Children),
    Walking(Box<Walker<'a>>),
}

impl RowCursor for KeyCursor<'_> {
    fn buffer(&mut self) -> &mut Buffer {
        self.writer.buffer()
    }

    fn run(&mut self, consumer: &mut dyn RowConsumer, control: &RunControl) -> Result<()> {
        if let Numbering::Nested { cycle } = self.source.numbering {
            return write_nest(&mut *self.writer, cycle, consumer);
        }
        loop {
            let unit = consumer.next_unit(self.buffer())?;
            if unit.is_empty() {
                return Ok(());
            }
            for start in unit.clone().step_by(PROGRESS_STEP) {
                let places = start..start.saturating_add(PROGRESS_STEP as u64).min(unit.end);
                control.advance(self.walk(places, consumer, control)?, 0);
            }
        }
    }
}

impl<'a> KeyCursor<'a> {
    pub fn new(source: &'a KeySource) -> KeyCursor<'a> {
        let naming = &source.lineage.naming;
        let stage = |stream, lister| Stage { counter: Counter::new(stream, 1), lister, stride: Stride::new() };
        let mut stages = Vec::new();
        for (number, level) in source.levels.iter().enumerate().skip(1) {
            let is_cut = number == 1 && matches!(source.numbering, Numbering::Children { .. });
            let lister = match level.is_plain() && !is_cut {
                true => Lister::Plain(Children::new(level.width, source.lineage.running_key == Some(number))),
                false => Lister::Walking(Box::new(Walker::new(level, naming))),
            };
            stages.extend(level.count.as_deref().map(|count| stage(count, lister)));
        }
        stages.extend(
            source
                .filter
                .as_deref()
                .map(|filter| stage(filter, Lister::Plain(Children::new(source.bounds.len(), false)))),
        );
        let roots = (!source.levels[0].is_plain()).then(|| Walker::new(&source.levels[0], naming));
        let (writer, reader) = (source.row.writer(), StoredReader::default());
        KeyCursor { source, roots, stages, writer, stride: Stride::new(), counted: 0, reader }
    }

    /// Writes the rows of some places, and gives how many cycles that completes.
    fn walk(&mut self, places: Range<u64>, consumer: &mut dyn RowConsumer, control: &RunControl) -> Result<u64> {
        let KeyCursor { source, roots, stages, writer, stride, counted, reader } = self;
        let walk = Descent { source, control };
        let count = places.end - places.start;
        if let Some(key) = source.lineage.running_key {
            let first = std::mem::replace(counted, places.end);
            walk.descend(&mut stages[..key], Keys::Cycles { first, count: places.start - first }, &mut |_| Ok(()))?;
        }
        let mut write = |keys: Keys<'_>| {
            let written = stride.each_part(keys, |part| write_rows(&mut **writer, part, consumer));
            written.map_err(|failure| source.lineage.naming.locate(failure, keys))
        };
        let (start, ends) = match &source.numbering {
            Numbering::Children { start, ends } => (start, ends),
            Numbering::Stored(stored) => return reader.each_batch(stored, places, &mut write).map(|()| 0),
            Numbering::Cycles { start } | Numbering::Nested { cycle: start } => {
                let first = start.wrapping_add(places.start);
                return walk
                    .cycles(roots, first, count, &mut |keys| walk.descend(stages, keys, &mut write))
                    .map(|()| count);
            }
        };
        let [Stage { lister: Lister::Walking(walker), .. }, rest @ ..] = &mut stages[..] else {
            unreachable!("a walker cuts families")
        };
        let family_of = |child| ends.partition_point(|&end| end <= child);
        let mut next = places.start;
        while next < places.end {
            let family = family_of(next);
            let before = family.checked_sub(1).map_or(0, |before| ends[before]);
            let end = ends[family].min(places.end);
            walk.cycles(roots, start + family as u64, 1, &mut |parent| {
                walker.seek(parent, next - before..end - before, control)?;
                walker.each_row(control, &mut |keys| walk.descend(rest, keys, &mut write))
            })?;
            next = end;
        }
        Ok((family_of(next) - if places.start == 0 { 0 } else { family_of(places.start) }) as u64)
    }

    /// Whether the rows have a header: not if that depends on a key which no cycle gets as far as before the run ends.
    pub fn has_header(source: &KeySource, control: &RunControl) -> bool {
        let Some(key) = source.lineage.heading_key else { return true };
        let count =
            if let Numbering::Children { ends, .. } = &source.numbering { ends.len() as u64 } else { source.places };
        let mut is_reached = false;
        let mut cursor = KeyCursor::new(source);
        let mut note = |_: Keys<'_>| {
            is_reached = true;
            bail!("one is enough")
        };
        let mut batches = Keys::Cycles { first: 0, count }.chunks(BATCH);
        _ = batches.try_for_each(|(_, cycles)| {
            Descent { source, control }.descend(&mut cursor.stages[..key], cycles, &mut note)
        });
        is_reached
    }
}

#[derive(Clone, Copy)]
struct Descent<'a> {
    source: &'a KeySource,
    control: &'a RunControl,
}

impl Descent<'_> {
    /// Gives `take` the keys of some cycles.
    fn cycles(self, roots: &mut Option<Walker<'_>>, first: u64, count: u64, take: Take<'_>) -> Result<()> {
        let Some(walker) = roots else { return take(Keys::Cycles { first, count }) };
        walker.seek(NO_PARENT, first..first + count, self.control)?;
        walker.each_row(self.control, take)
    }

    /// Takes some rows through the stages, and gives `last` the batches of rows that they become.
    fn descend(self, stages: &mut [Stage<'_>], parents: Keys<'_>, last: Take<'_>) -> Result<()> {
        let Some((Stage { counter, lister, stride }, rest)) = stages.split_first_mut() else { return last(parents) };
        let mut take = |keys: Keys<'_>| self.descend(rest, keys, last);
        for (_, parents) in parents.chunks(BATCH) {
            counter.column(0).clear();
            let counted = stride.each_part(parents, |part| {
                self.control.check_goes_on().map_err(|cause| Failure { row: 0, cause })?;
                counter.append(part)
            });
            let good = counted.as_ref().map_or_else(|failure| failure.row, |()| parents.rows());
            lister.list(parents, &counter.column(0)[..good as usize], self.control, &mut take)?;
            if let Err(failure) = counted {
                return lister.flush(&mut take).and(Err(self.source.lineage.naming.locate(failure, parents)));
            }
        }
        lister.flush(&mut take)
    }
}

impl Lister<'_> {
    /// Gives `take` so many rows for each parent. It may hold back the last of them.
    fn list(&mut self, parents: Keys<'_>, counts: &[u64], control: &RunControl, take: Take<'_>) -> Result<()> {
        match self {
            Lister::Plain(children) => children.list(parents, counts, take),
            Lister::Walking(walker) => {
                walker.families.truncate(0);
                walker.open(parents, counts);
                walker.each_row(control, take)
            }
        }
    }

    fn flush(&mut self, take: Take<'_>) -> Result<()> {
        if let Lister::Plain(children) = self { children.flush(take) } else { Ok(()) }
    }
}
