//! The repetitions that one row, or one pull, may take. Every engine counts the same ones.
//!
//! A counted loop spends them all on entry, unless it has an `until`, and a loop over a space one for each tuple and each expression that it
//! evaluates. A traversal is a stream: it spends one at a time, and each of its rows starts a new budget. What an
//! `Op::Memo` holds has a budget of its own, so that it makes no difference which row computed it.

use crate::diagnostics::{Diagnostic, Result, Site};
use std::sync::Arc;

pub(crate) const MAX_REPETITIONS: u64 = 10_000_000;

/// The same for a value that is computed once for all rows.
const MAX_SHARED_REPETITIONS: u64 = 1_000_000_000;
/// Such a value starts with having spent less than nothing.
pub(crate) const SHARED_START: u64 = MAX_REPETITIONS.wrapping_sub(MAX_SHARED_REPETITIONS);

/// What is spent after `count` more repetitions of the loop at `site`.
#[inline]
pub(crate) fn spend(spent: u64, count: u64, site: &Option<Arc<Site>>) -> Result<u64> {
    if count > MAX_REPETITIONS.wrapping_sub(spent) { Err(overspent(site)) } else { Ok(spent.wrapping_add(count)) }
}

#[cold]
pub(crate) fn overspent(site: &Option<Arc<Site>>) -> Diagnostic {
    let error = Diagnostic::new(format!("one row may take at most {MAX_REPETITIONS} repetitions of loops"));
    Site::blame(site, error.help("narrow the ranges, or spread the work over the rows of a traversal or a child table"))
}

/// The failure of a value that all rows share, with the limit that such a value has.
pub(crate) fn of_shared(failure: Diagnostic, site: &Option<Arc<Site>>) -> Diagnostic {
    if !failure.message().contains(overspent(&None).message()) {
        return failure;
    }
    let message = format!("a value that all rows share may take at most {MAX_SHARED_REPETITIONS} repetitions of loops");
    Site::blame(site, Diagnostic::new(message).help("give the table fewer rows"))
}
