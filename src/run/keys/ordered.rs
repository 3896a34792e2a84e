//! One thread's way through a feed: its places are the rows in their order.

use super::batch::Batch;
use super::consumer::{RowConsumer, RowCursor, write_rows};
use super::feed::Feed;
use super::merge::Window;
use super::source::KeySource;
use super::stride::Stride;
use super::timeline::Sorted;
use crate::diagnostics::Result;
use crate::encode::Buffer;
use crate::engines::RowWriter;
use crate::ir::{BUFFER_BYTES, RowSink};
use crate::run::control::RunControl;
use std::ops::Range;
use std::sync::Arc;

/// The most rows that are written at a time.
const MOST_ROWS: usize = 2048;

pub(crate) struct OrderedCursor<'a, 'f> {
    feed: &'a Feed<'f>,
    tables: Vec<TableWriter<'a>>,
    /// For several tables: their rows in order, and how many are written at a time.
    merged: Buffer,
    merged_rows: usize,
    /// The window that was written from last, and the row in it that the tables have come to.
    reached: Option<(Arc<Window>, usize)>,
    stride: Stride,
    /// For a run that follows the clock: the first row's sort key, and the second in which it was written.
    origin: Option<(u64, f64)>,
}

struct TableWriter<'a> {
    source: &'a KeySource,
    writer: Box<dyn RowWriter + 'a>,
    /// The first place in the order of its part of the window that is not written yet.
    next: usize,
    keys: Batch,
    texts: RowTexts,
}

impl TableWriter<'_> {
    /// Gathers the keys of its next rows.
    fn take(&mut self, Sorted { rows, order }: &Sorted, count: usize) {
        self.keys.truncate(0);
        self.keys.append(rows.keys(), &order[self.next..][..count]);
        self.next += count;
    }
}

/// The text of some rows, and where each ends.
#[derive(Default)]
struct RowTexts {
    text: String,
    ends: Vec<usize>,
}

impl RowSink for RowTexts {
    fn drain(&mut self, buffer: &mut Buffer) -> Result<()> {
        if self.text.is_empty() {
            std::mem::swap(&mut self.text, &mut buffer.text);
        } else {
            self.text.push_str(&buffer.text);
        }
        buffer.clear();
        Ok(())
    }

    fn end_row(&mut self, buffer: &mut Buffer) -> Result<()> {
        buffer.check_size()?;
        buffer.end_row();
        self.ends.push(self.text.len() + buffer.text.len());
        Ok(())
    }
}

impl RowCursor for OrderedCursor<'_, '_> {
    fn buffer(&mut self) -> &mut Buffer {
        match &mut self.tables[..] {
            [only] => only.writer.buffer(),
            _ => &mut self.merged,
        }
    }

    fn run(&mut self, consumer: &mut dyn RowConsumer, control: &RunControl) -> Result<()> {
        loop {
            let mut unit = consumer.next_unit(self.buffer())?;
            if unit.is_empty() {
                return Ok(());
            }
            while !unit.is_empty() {
                let Some((window, mut rows)) = self.feed.take(unit.clone())? else { return Ok(()) };
                unit.start += rows.len() as u64;
                self.skip_to(&window, rows.clone());
                while !rows.is_empty() {
                    let wanted = rows.start..rows.end.min(rows.start + MOST_ROWS);
                    let due = rows.start..rows.start + self.await_due(&window, wanted, consumer, control)?;
                    rows.start += self.write(&window, due, consumer)?;
                }
            }
        }
    }
}

impl<'a, 'f> OrderedCursor<'a, 'f> {
    pub fn new(sources: &[&'a KeySource], feed: &'a Feed<'f>) -> OrderedCursor<'a, 'f> {
        let table = |&source: &&'a KeySource| TableWriter {
            source,
            writer: source.row.writer(),
            next: 0,
            keys: Batch::new(source.bounds.len()),
            texts: RowTexts::default(),
        };
        let tables = sources.iter().map(table).collect();
        OrderedCursor {
            feed,
            tables,
            merged: Buffer::default(),
            merged_rows: 1,
            reached: None,
            stride: Stride::new(),
            origin: None,
        }
    }

    /// Moves each table on to its first among some rows of a window, which are about to be written.
    fn skip_to(&mut self, window: &Arc<Window>, rows: Range<usize>) {
        let reached = self.reached.replace((window.clone(), rows.end)).filter(|(last, _)| Arc::ptr_eq(last, window));
        if reached.is_none() {
            self.tables.iter_mut().zip(&window.parts).for_each(|(table, &(_, first))| table.next = first);
        }
        let skipped = reached.map_or(0, |(_, row)| row)..rows.start;
        match &mut self.tables[..] {
            [only] => only.next += skipped.len(),
            tables => {
                window.turns[skipped].chunk_by(|a, b| a == b).for_each(|run| tables[run[0] as usize].next += run.len())
            }
        }
    }

    /// Waits until the first of some rows is due, and gives how many are.
    fn await_due(
        &mut self,
        window: &Window,
        rows: Range<usize>,
        consumer: &mut dyn RowConsumer,
        control: &RunControl,
    ) -> Result<usize> {
        let unit = self.tables[0].source.lineage.order.as_ref().and_then(|order| order.seconds);
        let Some((speed, seconds)) = control.speed.zip(unit) else { return Ok(rows.len()) };
        let times = &window.times[rows];
        let (first, began) = *self.origin.get_or_insert_with(|| (times[0], control.elapsed().as_secs_f64()));
        let due = |time: u64| began + (time - first) as f64 * seconds / speed;
        let now = consumer.await_time(self.buffer(), due(times[0]))?;
        Ok(times.partition_point(|&time| due(time) <= now))
    }

    /// Writes the first of some rows of a window, and gives how many.
    fn write(&mut self, window: &Window, rows: Range<usize>, consumer: &mut dyn RowConsumer) -> Result<usize> {
        let [table] = &mut self.tables[..] else {
            let count = consumer.admit(&mut self.merged, rows.len().min(self.merged_rows) as u64)? as usize;
            return self.write_merged(window, &window.turns[rows.start..][..count], consumer).map(|()| count);
        };
        table.take(&window.parts[0].0, rows.len());
        let TableWriter { source, writer, keys, .. } = table;
        let keys = keys.keys();
        let written = self.stride.each_part(keys, |part| write_rows(&mut **writer, part, consumer));
        written.map(|()| rows.len()).map_err(|failure| source.lineage.naming.locate(failure, keys))
    }

    /// Has each table write its rows as one batch, which keeps its column passes, and then takes them in turns.
    fn write_merged(&mut self, window: &Window, turns: &[u32], consumer: &mut dyn RowConsumer) -> Result<()> {
        let count = |table: u32| turns.iter().filter(|&&turn| turn == table).count();
        let mut counts: Vec<_> = (0..self.tables.len() as u32).map(count).collect();
        let mut failures = vec![None; counts.len()];
        for (number, table) in self.tables.iter_mut().enumerate() {
            table.take(&window.parts[number].0, counts[number]);
            let TableWriter { source, writer, keys, texts, .. } = table;
            texts.text.clear();
            texts.ends.clear();
            texts.ends.push(0);
            if counts[number] > 0 {
                let keys = keys.keys();
                failures[number] =
                    writer.write(keys, texts).err().map(|failure| source.lineage.naming.locate(failure, keys));
                texts.drain(writer.buffer())?;
            }
        }

        counts.fill(0);
        let (start, mut outcome) = (self.merged.text.len(), Ok(()));
        for run in turns.chunk_by(|a, b| a == b) {
            let table = run[0] as usize;
            let RowTexts { text, ends } = &self.tables[table].texts;
            let (from, to) = (counts[table], counts[table] + run.len());
            counts[table] = to.min(ends.len() - 1);
            self.merged.text.push_str(&text[ends[from]..ends[counts[table]]]);
            if counts[table] < to {
                outcome = Err(failures[table].take().expect("only a failure leaves a row out"));
                break;
            }
        }
        self.merged.end_row();
        let is_small = self.merged.text.len() - start < BUFFER_BYTES / 2;
        self.merged_rows = if is_small { (2 * self.merged_rows).min(MOST_ROWS) } else { self.merged_rows * 3 / 4 + 1 };
        consumer.wrote(&mut self.merged, counts.iter().sum::<usize>() as u64)?;
        outcome?;
        if self.merged.text.len() >= BUFFER_BYTES { consumer.drain(&mut self.merged) } else { Ok(()) }
    }
}
