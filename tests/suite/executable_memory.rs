//! The closures stand in where the system forbids executable memory.

use crate::sandbox::Sandbox;
use polydat::Engine;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;

/// What systemd's `MemoryDenyWriteExecute` does.
fn forbid() -> io::Result<()> {
    let (refuse, unused) = (libc::c_ulong::from(libc::PR_MDWE_REFUSE_EXEC_GAIN), 0 as libc::c_ulong);
    // SAFETY: this option takes only numbers.
    match unsafe { libc::prctl(libc::PR_SET_MDWE, refuse, unused, unused, unused) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[test]
fn rows_are_the_same_without_executable_memory() {
    let sandbox = Sandbox::new("input cycle: u64  id := hash(cycle) % 1000  name := \"user {id}\"");
    let arguments = "run case.polydat --emit csv --cycles 10000";
    let wanted = sandbox.run(arguments, Engine::Interpreter).stdout;
    assert_eq!(wanted.lines().count(), 10_001);
    for engine in crate::engines().chain([Engine::Auto]) {
        let mut command = sandbox.command(arguments, engine);
        // SAFETY: the child makes only a system call before it starts the program.
        let output = match unsafe { command.pre_exec(forbid) }.output() {
            Err(error) if error.raw_os_error() == Some(libc::EINVAL) => {
                // The harness would swallow `eprintln!`.
                return io::stderr().write_all(b"LEFT OUT: forbidding executable memory needs Linux 6.3\n").unwrap();
            }
            output => output.unwrap(),
        };
        assert!(output.status.success(), "{engine}: {}", String::from_utf8_lossy(&output.stderr));
        assert!(output.stdout == wanted.as_bytes(), "{engine}");
    }
}
