//! Reading and limiting numbers of partitions.

use crate::diagnostics::{Result, bail, quoted};

/// The most partitions in a list, and the most entries in a spec.
const MAX_PARTITIONS: u64 = 1_000_000;

pub(super) fn checked_count(count: u64) -> Result<usize> {
    if count > MAX_PARTITIONS {
        bail!("a list holds at most {MAX_PARTITIONS} partitions");
    }
    Ok(count as usize)
}

pub(super) fn parse_count(text: &str) -> Result<u64> {
    match text.parse() {
        Ok(count @ 1..) => Ok(count),
        _ => bail!("{} is no count of at least 1", quoted(text)),
    }
}
