//! Running a table through a batch encoder, in units whose size is learnt from a sample of the rows.

use super::batcher::{Batch, BatchEncoder, Batcher, Size};
use crate::run::format::table::TableOutput;
use crate::run::keys::{KeyCursor, KeySource};
use crate::run::report::{Report, Stop};
use crate::run::schedule::run_aside;
use std::io;
use std::ops::Range;

/// How many places are looked at, and what is generated at each unless that takes more cycles than `PROBE_CYCLES`.
const PROBES: u64 = 4;
const PROBE: Size = Size { rows: 4096, bytes: 1 << 20 };
const PROBE_CYCLES: u64 = 1 << 14;
/// So that threads share the work even where a filter lets hardly any row pass.
const MAX_UNIT_CYCLES: u64 = 1 << 24;

/// Gives `output` all the chunks in order. With `is_live`, a paced run ends a batch whenever it waits.
pub(crate) fn encode_batches<E: BatchEncoder>(
    table: &TableOutput<'_>,
    encoder: E,
    is_live: bool,
    mut output: impl FnMut(&mut E::Chunk) -> io::Result<()>,
) -> Result<Report, Stop> {
    let batcher = |source: &KeySource| {
        // A sample would be seen by nodes that have state or effects.
        let is_whole =
            table.rows.schedule.is_serial || source.is_nested() || source.places <= 1 && !source.is_ordered();
        let unit = if is_whole { u64::MAX } else { unit_cycles(table, source, E::UNIT) };
        Batcher::new(encoder.clone(), &table.schema, unit, is_live)
    };
    table.rows.encode(batcher, &mut output)
}

/// How many cycles come to about `wanted` where the rows are sparsest.
///
/// A unit that is too large is cut further, but those that are too small would make a file of tiny row groups.
fn unit_cycles(table: &TableOutput<'_>, source: &KeySource, wanted: Size) -> u64 {
    let span = source.places.min(MAX_UNIT_CYCLES);
    let probes = if source.catches_up() { 1 } else { PROBES.min(span) };
    let length = (span / (16 * PROBES)).clamp(1, PROBE_CYCLES);
    let starts = (0..probes).map(|probe| probe * span / probes);
    starts.map(|start| estimate(table, source, start..start + length, wanted)).fold(1, u64::max).min(MAX_UNIT_CYCLES)
}

/// Judges by the first of `places`. A failure is left for the run to meet.
fn estimate(table: &TableOutput<'_>, source: &KeySource, places: Range<u64>, wanted: Size) -> u64 {
    let mut cursor = KeyCursor::new(source);
    let batcher = Batcher::new(SizesOnly, &table.schema, u64::MAX, false);
    let mut cycles = 0;
    let mut seen = Size::default();
    while places.start + cycles < places.end && !seen.reaches(PROBE) {
        let next = (2 * cycles).clamp(1, places.end - places.start);
        // One parent may have any number of children.
        let mut count = |size: &mut Size| {
            seen.add(*size);
            if seen.reaches(wanted) { Err(io::ErrorKind::QuotaExceeded.into()) } else { Ok(()) }
        };
        let more = places.start + cycles..places.start + next;
        if run_aside(&mut cursor, more, batcher.clone(), &table.rows.schedule.control, &mut count).is_err() {
            cycles += 1;
            break;
        }
        cycles = next;
    }
    // The places of an ordered table are its rows.
    let places = if source.is_ordered() { seen.rows.max(1) as u64 } else { cycles };
    let scaled = |wanted: usize, seen: usize| places * wanted as u64 / seen.max(1) as u64;
    scaled(wanted.rows, seen.rows).min(scaled(wanted.bytes, seen.bytes))
}

/// Keeps only the size of each batch.
#[derive(Clone)]
struct SizesOnly;

impl BatchEncoder for SizesOnly {
    type Chunk = Size;
    const UNIT: Size = PROBE;
    const BATCH: Size = PROBE;

    fn encode(&mut self, batch: Option<Batch>, _: bool) -> io::Result<Option<Size>> {
        Ok(batch.map(|batch| batch.size))
    }

    fn bytes(_: &Size) -> usize {
        0
    }
}
