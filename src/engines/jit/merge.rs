//! Joining static text to the text of a `Pick` beside it, which then take one store.

use crate::plan::{Plan, Step, WriteStep};
use foldhash::HashMap;
use std::sync::Arc;

/// The most bytes by which the tables of one plan may grow, so that they stay in the cache.
const BUDGET: usize = 16 << 10;
/// The longest text of an entry that is joined.
const MOST_BYTES: usize = 31;

fn table_bytes(texts: &[String], added: usize) -> Option<usize> {
    let longest = texts.iter().map(String::len).max()? + added;
    (longest <= MOST_BYTES).then(|| texts.len() * (longest + 1).next_power_of_two().max(8))
}

pub(crate) fn merge_writes(plan: &mut Plan) {
    let mut uses = HashMap::<usize, u32>::default();
    for step in plan.blocks.iter().flatten() {
        if let Step::Write(_, WriteStep::Pick { texts, .. }) = step {
            *uses.entry(texts.as_ptr().addr()).or_default() += 1;
        }
    }
    let mut room = BUDGET;
    let mut joined = |before: &str, texts: &Arc<[String]>, after: &str| {
        let is_shared = uses.get(&texts.as_ptr().addr()).is_some_and(|&count| count > 1);
        let freed = if is_shared { 0 } else { table_bytes(texts, 0)? };
        room = room.checked_sub(table_bytes(texts, before.len() + after.len())? - freed)?;
        Some(texts.iter().map(|text| format!("{before}{text}{after}")).collect())
    };
    for block in &mut plan.blocks {
        block.dedup_by(|next, last| {
            let (Step::Write(buffer, first), Step::Write(other, second)) = (last, next) else { return false };
            let pick = match (&*first, &*second) {
                _ if buffer != other => None,
                (WriteStep::Copy(text), WriteStep::Pick { index, texts }) => joined(text, texts, "").zip(Some(*index)),
                (WriteStep::Pick { index, texts }, WriteStep::Copy(text)) => joined("", texts, text).zip(Some(*index)),
                _ => None,
            };
            pick.map(|(texts, index)| *first = WriteStep::Pick { index, texts }).is_some()
        });
    }
}
