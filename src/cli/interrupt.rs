//! Ctrl-C, SIGTERM and SIGHUP, which end a run on a whole row and leave no temporary file.

use crate::run::{RunControl, Staging};
use signal_hook::consts::signal;
use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// The conventional exit status after Ctrl-C.
pub(super) const STATUS: u8 = 130;
const SIGNALS: &[c_int] = &[
    signal::SIGINT,
    signal::SIGTERM,
    #[cfg(unix)]
    signal::SIGHUP,
];
/// Signals closer than this count as one, as when one is sent to a process and then to its group.
const DEBOUNCE: Duration = Duration::from_millis(200);
/// How long a run may be stuck after a signal.
const GRACE: Duration = Duration::from_millis(700);
const POLL: Duration = Duration::from_millis(10);

/// On a signal, ends an unlimited (`is_open`) run and aborts any other. Exits on a second one, or if the run is stuck.
pub(super) fn handle(control: Arc<RunControl>, staging: Arc<Staging>, is_open: bool) {
    let received = Arc::<AtomicBool>::default();
    let flag = received.clone();
    let handler = move || {
        while !received.load(Relaxed) {
            sleep(POLL);
        }
        if is_open {
            control.end()
        } else {
            control.abort()
        }
        sleep(DEBOUNCE);
        received.store(false, Relaxed);
        wait_until_stuck(&control, &received, is_open);
        staging.abandon(|is_committed| std::process::exit(if is_committed { 0 } else { STATUS.into() }))
    };
    // Without a thread or a handler, a signal still ends the process.
    if std::thread::Builder::new().spawn(handler).is_ok() {
        for &signal in SIGNALS.iter().filter(|&&signal| !is_ignored(signal)) {
            _ = signal_hook::flag::register(signal, flag.clone());
        }
    }
}

/// An unlimited run may take any time to complete its output, unless it stays blocked on its reader.
fn wait_until_stuck(control: &RunControl, received: &AtomicBool, is_open: bool) {
    let mut deadline = Instant::now() + GRACE - DEBOUNCE;
    let mut last_wait = control.present_wait();
    while Instant::now() < deadline && !received.load(Relaxed) {
        sleep(POLL);
        let wait = control.present_wait();
        if is_open && (wait.is_none() || wait != last_wait) {
            deadline = Instant::now() + GRACE;
        }
        last_wait = wait;
    }
}

/// Whether the parent process has the signal ignored, as `nohup` does.
#[cfg(unix)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_: c_int) -> bool {
    false
}
