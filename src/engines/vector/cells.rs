//! Cells that are filled for a whole batch at a time, straight from columns.

use super::kernels::{LANES, Lanes};
use crate::encode::Cells;
use crate::encode::overcopy::append_prefix;
use crate::ir::{AsciiText, Intrinsic, Operand};
use crate::plan::{Plan, SlotId, Step, WriteStep};
use crate::value::View;
use foldhash::HashMap;
use std::sync::Arc;

/// Table entries are padded to this length, so that each copy has a fixed size.
const SHORT: usize = 32;
/// The most columns of text. They do not count towards a row's size limit, so together they must stay small.
const MOST_TEXTS: usize = 64;

/// Where a cell's values come from, by the numbers of columns.
pub(crate) enum Filler {
    Same(u64),
    Bits(usize),
    Optional { bits: usize, present: usize },
    Entries { index: usize, padded: Box<[([u8; SHORT], usize)]> },
    Excerpts { text: Arc<AsciiText>, start: usize, len: usize },
}

/// Removes the cells that can be filled from columns from a plan's row, and gives each with its filler.
pub(crate) fn take_cells(plan: &mut Plan, columns: &HashMap<SlotId, usize>) -> Vec<(usize, Filler)> {
    let mut reads = vec![0u32; plan.slots.len()];
    plan.blocks.iter().flatten().for_each(|step| step.visit_reads(|slot| reads[slot as usize] += 1));
    // A cell that several steps fill must get its values in their order.
    let mut writers = HashMap::<usize, u32>::default();
    for step in plan.blocks.iter().flatten() {
        if let Step::Write(_, WriteStep::Cell { column, .. }) = step {
            *writers.entry(*column).or_default() += 1;
        }
    }
    let row = plan.entries[0].block;
    let (mut taken, mut texts) = (Vec::new(), 0);
    for step in std::mem::take(&mut plan.blocks[row]) {
        let filler = match &step {
            Step::Write(_, WriteStep::Cell { column, .. }) if writers[column] > 1 => None,
            &Step::Write(_, WriteStep::Cell { column, value }) if value.ty.is_scalar() => {
                scalar_filler(plan, value, columns).map(|filler| (column, filler))
            }
            Step::Write(_, WriteStep::Cell { column, value }) if value.present.is_none() => {
                let is_alone = reads[value.slot as usize] == 1 && texts < MOST_TEXTS;
                let last = plan.blocks[row].last().filter(|_| is_alone);
                last.and_then(|last| text_filler(last, value.slot, columns)).map(|filler| {
                    texts += 1;
                    plan.blocks[row].pop();
                    (*column, filler)
                })
            }
            _ => None,
        };
        match filler {
            Some(filler) => taken.push(filler),
            None => plan.blocks[row].push(step),
        }
    }
    taken
}

fn scalar_filler(plan: &Plan, value: Operand, columns: &HashMap<SlotId, usize>) -> Option<Filler> {
    let bits = columns.get(&value.slot).copied();
    match value.present {
        Some(present) => Some(Filler::Optional { bits: bits?, present: *columns.get(&present)? }),
        None => bits.map(Filler::Bits).or(plan.constant(value.slot).map(Filler::Same)),
    }
}

/// The filler that replaces a step which puts a text in `slot`.
fn text_filler(step: &Step, slot: SlotId, columns: &HashMap<SlotId, usize>) -> Option<Filler> {
    match step {
        Step::Lookup { table, index, out, .. } if *out == slot => {
            let pad = |entry: View<'_>| {
                let View::Str(text) = entry else { return None };
                let mut padded = [0; SHORT];
                padded.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
                Some((padded, text.len()))
            };
            let padded = table.iter().map(|entry| pad(entry.view())).collect::<Option<_>>()?;
            Some(Filler::Entries { index: *columns.get(index)?, padded })
        }
        Step::Call(call) if call.out == slot => {
            let Some(Intrinsic::Excerpt(text)) = call.func.intrinsic.clone() else { return None };
            let [start, len] = [0, 1].map(|operand| columns.get(&call.operands[operand].slot).copied());
            Some(Filler::Excerpts { text, start: start?, len: len? })
        }
        _ => None,
    }
}

impl Filler {
    pub fn append(&self, columns: &[Lanes], rows: usize, Cells { words, bytes, absent, codes, .. }: &mut Cells) {
        let column = |number: &usize| &columns[*number].0[..rows];
        match self {
            Filler::Same(bits) => words.resize(words.len() + rows, *bits),
            Filler::Bits(bits) => words.extend_from_slice(column(bits)),
            Filler::Optional { bits, present } => {
                // Without a branch, which could not be predicted: every row is stored, and counted only if it is None.
                let (mut missing, mut count) = ([0; LANES], 0);
                for (row, &flag) in (words.len()..).zip(column(present)) {
                    missing[count] = row;
                    count += usize::from(flag == 0);
                }
                absent.extend_from_slice(&missing[..count]);
                let or_zero = |(&bits, &flag): (&u64, &u64)| if flag == 0 { 0 } else { bits };
                words.extend(column(bits).iter().zip(column(present)).map(or_zero));
            }
            Filler::Entries { index, padded } => {
                let (mut own, mut ends, mut end) = ([0; LANES], [0; LANES], bytes.len());
                bytes.resize(end + rows * SHORT, 0);
                let room = &mut bytes[..];
                for ((code, own_end), &index) in own.iter_mut().zip(&mut ends).zip(column(index)) {
                    *code = index.min(padded.len() as u64 - 1) as u32;
                    let (text, len) = &padded[*code as usize];
                    room[end..][..SHORT].copy_from_slice(text);
                    end += len;
                    *own_end = end as u64;
                }
                bytes.truncate(end);
                codes.extend_from_slice(&own[..rows]);
                words.extend_from_slice(&ends[..rows]);
            }
            Filler::Excerpts { text, start, len } => {
                // As a local, the vector's length stays in a register.
                let (text, mut own, mut ends) = (text.as_bytes(), std::mem::take(bytes), [0; LANES]);
                for ((end, &start), &len) in ends.iter_mut().zip(column(start)).zip(column(len)) {
                    // Only a row that is about to fail can be out of bounds.
                    let rest = text.get(start as usize..).unwrap_or_default();
                    append_prefix(&mut own, rest, rest.len().min(len as usize));
                    *end = own.len() as u64;
                }
                *bytes = own;
                words.extend_from_slice(&ends[..rows]);
            }
        }
    }
}
