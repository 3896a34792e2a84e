//! Running all the rows of a job through a format's encoder.

use super::encoder::ChunkEncoder;
use super::pool::run_pool;
use super::queue::Queue;
use super::worker::{ChunkOutput, Worker, Workload};
use crate::diagnostics::Diagnostic;
use crate::run::control::RunControl;
use crate::run::keys::{Feed, KeyCursor, KeySource, OrderedCursor, RowCursor};
use crate::run::report::{Report, Stop, timed};
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Schedule {
    pub threads: usize,
    /// The most places in a unit that adapts to the rows.
    pub most_cycles: u64,
    /// Whether the rows must be made once each, and in order.
    pub is_serial: bool,
    pub control: Arc<RunControl>,
}

/// Compiles the same cycles for the next partition of a cursor, when its turn comes.
pub(crate) type LaterPass<'a> = Box<dyn Fn() -> KeySource + 'a>;

/// The rows of a job, ready to be encoded.
pub(crate) struct ScheduledRows<'a> {
    pub source: KeySource,
    /// Further ordered tables, whose rows go among those of the first.
    pub merged: Vec<KeySource>,
    /// That a cursor has no slice is a failure of the run, not of the program.
    pub later: Result<Vec<LaterPass<'a>>, Diagnostic>,
    pub schedule: Schedule,
}

impl ScheduledRows<'_> {
    /// Those of one source, in one pass.
    pub fn of(source: KeySource, schedule: Schedule) -> Self {
        ScheduledRows { source, merged: Vec::new(), later: Ok(Vec::new()), schedule }
    }

    pub fn has_later_passes(&self) -> bool {
        self.later.as_ref().is_ok_and(|later| !later.is_empty())
    }

    pub fn is_one_row(&self) -> bool {
        self.source.is_one_row() && self.merged.is_empty() && !self.has_later_passes()
    }

    pub fn has_header(&self) -> bool {
        self.later.is_ok() && KeyCursor::has_header(&self.source, &self.schedule.control)
    }

    /// Gives `output` all the chunks, in order and on this thread. `encoder_for` is asked once for each pass, and every
    /// thread gets a copy. After a failure, the chunks held all earlier rows.
    pub fn encode<E: ChunkEncoder + Clone>(
        &self,
        encoder_for: impl Fn(&KeySource) -> E,
        output: ChunkOutput<'_, E::Chunk>,
    ) -> Result<Report, Stop> {
        let control = &*self.schedule.control;
        let later = self.later.as_ref().map_err(|failure| Stop::Failed(failure.clone()))?;
        let mut report = self.pass(&self.source, true, &encoder_for, output)?;
        for compile in later.iter().take_while(|_| !control.is_over()) {
            report.add(self.pass(&compile(), false, &encoder_for, output)?);
        }
        control.check_not_aborted()?;
        Ok(report)
    }

    fn pass<E: ChunkEncoder + Clone>(
        &self,
        source: &KeySource,
        warms_up: bool,
        encoder_for: impl Fn(&KeySource) -> E,
        output: ChunkOutput<'_, E::Chunk>,
    ) -> Result<Report, Stop> {
        let control = &*self.schedule.control;
        let mut cursor = KeyCursor::new(source);
        let (encoder, sampling) = timed(|| encoder_for(source));
        if warms_up && source.warmup > 0 {
            run_aside(&mut cursor, 0..source.warmup, encoder.clone(), control, &mut |_| Ok(()))?;
        }
        let report = if source.is_ordered() {
            let sources: Vec<_> = [source].into_iter().chain(&self.merged).collect();
            Feed::with(&sources, control, self.schedule.threads > 1, |feed| {
                let new_cursor = || OrderedCursor::new(&sources, feed);
                self.share(u64::MAX, new_cursor(), new_cursor, encoder, output)
            })
        } else {
            self.share(source.places, cursor, || KeyCursor::new(source), encoder, output)
        };
        report.map(|report| Report { wall: report.wall + sampling, ..report })
    }

    /// Shares the places before `end` among the threads, of which this one has `cursor`.
    fn share<E: ChunkEncoder + Clone, C: RowCursor>(
        &self,
        end: u64,
        mut cursor: C,
        new_cursor: impl Fn() -> C + Sync,
        encoder: E,
        output: ChunkOutput<'_, E::Chunk>,
    ) -> Result<Report, Stop> {
        let Schedule { threads, most_cycles, ref control, .. } = self.schedule;
        let units = end.div_ceil(encoder.fixed_unit().unwrap_or(1).max(1));
        let threads = units.clamp(1, threads as u64) as usize;
        let work = &Workload { queue: Queue::new(threads, 0, E::CREDIT_BYTES), end, threads, most_cycles, control };
        let copies: Vec<_> = (1..threads).map(|thread| (thread, encoder.clone())).collect();
        let new_cursor = &new_cursor;
        let others = copies
            .into_iter()
            .map(|(thread, encoder)| move || Worker::new(work, thread, encoder).work(&mut new_cursor()));
        let lead =
            |start_others: &mut dyn FnMut()| Worker::new(work, 0, encoder).lead(&mut cursor, output, start_others);
        let ((busy, outcome), wall) = timed(|| run_pool(&work.queue, others, lead));
        outcome.map(|rows| Report { rows, wall, busy })
    }
}

/// Runs some places on this thread, unpaced and uncounted, until they are done or `output` fails.
pub(crate) fn run_aside<E: ChunkEncoder>(
    cursor: &mut KeyCursor<'_>,
    places: Range<u64>,
    encoder: E,
    control: &RunControl,
    output: ChunkOutput<'_, E::Chunk>,
) -> Result<(), Stop> {
    let queue = Queue::new(1, places.start, E::CREDIT_BYTES);
    let work = Workload { queue, end: places.end, threads: 1, most_cycles: u64::MAX, control: &control.aside() };
    Worker::new(&work, 0, encoder).lead(cursor, output, &mut || ()).1.map(drop)
}
