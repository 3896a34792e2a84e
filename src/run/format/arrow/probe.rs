//! Learning from a few rows how many cycles fill a row group or a batch.

use super::batches::{Reach, Shape, Size};
use crate::run::control::RunControl;
use crate::run::job::Job;
use crate::run::keys::KeySource;
use std::ops::Range;

/// How many places are looked at, and what is generated at each unless that takes more cycles than `PROBE_CYCLES`.
const PROBES: u64 = 4;
const PROBE: Size = Size { rows: 4096, bytes: 1 << 20 };
const PROBE_CYCLES: u64 = 1 << 14;
/// So that threads share the work even where a filter lets hardly any row pass.
const MAX_UNIT_CYCLES: u64 = 1 << 24;

/// How many cycles come to about `wanted` where the rows are sparsest.
///
/// A unit that is too large is cut further, but those that are too small would make a file of tiny row groups.
pub(crate) fn unit_cycles(job: &Job<'_>, source: &KeySource, wanted: Size) -> u64 {
    let (shape, span) = (Shape::new(job, PROBE), job.schedule.cycles.min(MAX_UNIT_CYCLES));
    let (probes, length) = (PROBES.min(span), (span / (16 * PROBES)).clamp(1, PROBE_CYCLES));
    let control = job.schedule.control.aside();
    let starts = (0..probes).map(|probe| probe * span / probes);
    starts
        .map(|start| estimate(&shape, source, start..start + length, wanted, &control))
        .fold(1, u64::max)
        .min(MAX_UNIT_CYCLES)
}

/// Judges by the first of `place`. A failure is left for the run to meet.
fn estimate(shape: &Shape, source: &KeySource, place: Range<u64>, wanted: Size, control: &RunControl) -> u64 {
    let mut walker = source.walker();
    let (mut cycles, mut seen) = (0, Size::default());
    while place.start + cycles < place.end && !seen.reaches(PROBE) {
        let next = (2 * cycles).clamp(1, place.end - place.start);
        // One parent may have any number of children.
        let reach = shape.cut(&mut walker, place.start + cycles..place.start + next, control, &mut |_, size| {
            seen.add(size);
            !seen.reaches(wanted)
        });
        if !matches!(reach, Ok(Reach::All)) {
            cycles += 1;
            break;
        }
        cycles = next;
    }
    let scaled = |wanted: usize, seen: usize| cycles * wanted as u64 / seen.max(1) as u64;
    scaled(wanted.rows, seen.rows).min(scaled(wanted.bytes, seen.bytes))
}
