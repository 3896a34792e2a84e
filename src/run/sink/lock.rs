//! Having the runs that share a folder take turns to look at it and to rename their files.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// The lock is on a file of its own, since network file systems lock only what is open for writing.
const NAME: &str = ".polydat-lock";

/// It is held until it is dropped, which removes its file.
pub(super) struct FolderLock {
    path: PathBuf,
    _file: File,
}

impl FolderLock {
    /// Waits for the lock.
    pub fn take(folder: &Path) -> io::Result<FolderLock> {
        let path = folder.join(NAME);
        loop {
            let file = File::options().append(true).create(true).open(&path)?;
            // A file system without locks must still be of use, so there a run goes on without one.
            if file.lock().is_err() || !was_removed(&file, &path)? {
                return Ok(FolderLock { path, _file: file });
            }
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        // Elsewhere, a run that waits could not tell that its file is gone.
        if cfg!(unix) {
            _ = fs::remove_file(&self.path);
        }
    }
}

/// Whether the last holder has removed the file, so that its lock keeps out no one.
#[cfg(unix)]
fn was_removed(file: &File, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    let own = file.metadata()?.ino();
    Ok(!path.metadata().is_ok_and(|present| present.ino() == own))
}

#[cfg(not(unix))]
fn was_removed(_: &File, _: &Path) -> io::Result<bool> {
    Ok(false)
}
