//! One thread's way through the rows of a source.

use super::children::{BATCH, Children};
use super::consumer::RowConsumer;
use super::counter::Counter;
use super::nest::write_nest;
use super::source::{KeySource, Numbering};
use super::stride::Stride;
use crate::diagnostics::{Diagnostic, Result, bail};
use crate::encode::Buffer;
use crate::engines::{Failure, Keys, RowWriter};
use crate::run::control::RunControl;
use std::ops::Range;

/// The most places between two reports of progress.
const PROGRESS_STEP: usize = 1 << 14;

pub(crate) struct KeyCursor<'a> {
    source: &'a KeySource,
    stages: Vec<Stage<'a>>,
    writer: Box<dyn RowWriter + 'a>,
    stride: Stride,
    /// The cycles that the running key has been counted through.
    counted: u64,
}

/// Turns a batch of rows into those that they become: their children, or those that pass the filter.
struct Stage<'a> {
    counter: Counter<'a>,
    children: Children,
    stride: Stride,
}

impl<'a> KeyCursor<'a> {
    pub fn new(source: &'a KeySource) -> KeyCursor<'a> {
        let mut depth = 1;
        let stages = source.stages.iter().map(|(stream, adds_key)| {
            depth += usize::from(*adds_key);
            let is_running = *adds_key && source.lineage.running_key == Some(depth - 1);
            Stage {
                counter: Counter::new(&**stream),
                children: Children::new(depth, is_running),
                stride: Stride::new(),
            }
        });
        KeyCursor { source, stages: stages.collect(), writer: source.row.writer(), stride: Stride::new(), counted: 0 }
    }

    pub fn buffer(&mut self) -> &mut Buffer {
        self.writer.buffer()
    }

    /// Writes the rows of each unit that the consumer gives, in order. After a failure it was told of all earlier rows.
    /// This also fails if the run is ended meanwhile.
    pub fn run(&mut self, consumer: &mut dyn RowConsumer, control: &RunControl) -> Result<()> {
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

    /// Writes the rows of some places, and gives how many cycles that completes.
    fn walk(&mut self, places: Range<u64>, consumer: &mut dyn RowConsumer, control: &RunControl) -> Result<u64> {
        let KeyCursor { source, stages, writer, stride, counted } = self;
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
            Numbering::Cycles { start } | Numbering::Nested { cycle: start } => {
                let cycles = Keys::Cycles { first: start.wrapping_add(places.start), count };
                return walk.descend(stages, cycles, &mut write).map(|()| count);
            }
        };
        let (first, rest) = stages.split_first_mut().expect("children have a stage");
        let keys = &mut first.children.keys;
        let family_of = |child| ends.partition_point(|&end| end <= child);
        let mut next = places.start;
        while next < places.end {
            let family = family_of(next);
            let index = next - family.checked_sub(1).map_or(0, |before| ends[before]);
            let len = (ends[family].min(places.end) - next).min(BATCH as u64);
            keys[0][..len as usize].fill(start + family as u64);
            Keys::Cycles { first: index, count: len }.copy(0, &mut keys[1][..len as usize]);
            walk.descend(rest, Keys::Listed { columns: keys, first: 0, count: len as usize }, &mut write)?;
            next += len;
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

/// Has the engine write some rows, as fast as the consumer admits them.
fn write_rows(writer: &mut dyn RowWriter, keys: Keys<'_>, consumer: &mut dyn RowConsumer) -> Result<(), Failure> {
    let mut done = 0;
    while done < keys.rows() {
        let at = |row| move |cause| Failure { row, cause };
        let count = consumer.admit(writer.buffer(), keys.rows() - done).map_err(at(done))?;
        let written = writer.write(keys.part(done..done + count), consumer);
        let noted = consumer.wrote(writer.buffer(), written.as_ref().map_or_else(|failure| failure.row, |()| count));
        written.map_err(|failure| at(done + failure.row)(failure.cause))?;
        noted.map_err(at(done))?;
        done += count;
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Descent<'a> {
    source: &'a KeySource,
    control: &'a RunControl,
}

impl Descent<'_> {
    /// Takes some rows through the stages, and gives `last` the batches of rows that they become.
    fn descend(
        self,
        stages: &mut [Stage<'_>],
        parents: Keys<'_>,
        last: &mut dyn FnMut(Keys<'_>) -> Result<()>,
    ) -> Result<()> {
        let Some((Stage { counter, children, stride }, rest)) = stages.split_first_mut() else { return last(parents) };
        let mut hand_down = |children: &mut Children| match std::mem::take(&mut children.len) {
            0 => Ok(()),
            count => self.descend(rest, Keys::Listed { columns: &children.keys, first: 0, count }, last),
        };
        for (_, parents) in parents.chunks(BATCH) {
            counter.counts().clear();
            let counted = stride.each_part(parents, |part| match self.control.is_over() {
                true => Err(Failure { row: 0, cause: Diagnostic::new("the run has ended") }),
                false => counter.count(part),
            });
            let good = counted.as_ref().map_or_else(|failure| failure.row, |()| parents.rows());
            children.list(parents, &counter.counts()[..good as usize], &mut hand_down)?;
            if let Err(failure) = counted {
                return hand_down(children).and(Err(self.source.lineage.naming.locate(failure, parents)));
            }
        }
        hand_down(children)
    }
}
