//! Ctrl-C, which ends a run on a whole row.

use crate::emit::Watch;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The status by which shells tell of Ctrl-C.
pub(super) const STATUS: u8 = 130;
/// Signals closer than this are one, as when it is sent to a process and then to its group.
const ECHO: Duration = Duration::from_millis(200);

/// Has Ctrl-C end a run that `is_open`, and abort any other. A second one exits at once, for a run that is stuck.
pub(super) fn handle(watch: Arc<Watch>, is_open: bool) {
    let mut first = None;
    // If no handler can be set, Ctrl-C still ends the process.
    let _ = ctrlc::set_handler(move || {
        if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
            std::process::exit(STATUS.into());
        }
        if is_open { watch.end() } else { watch.abort() }
    });
}
