//! Files that replace those of their names only when all of them are written.

use super::lock::FolderLock;
use super::replace;
use super::replace::{Change, temporary_beside, unwritable};
use crate::diagnostics::Error;
use parking_lot::Mutex;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

/// What one run has made so far. It is shared with the thread that answers signals, and holds no output file open.
#[derive(Default)]
pub(crate) struct Staging(Mutex<Staged>);

#[derive(Default)]
struct Staged {
    removals: Vec<Change>,
    files: Vec<Change>,
    lock: Option<FolderLock>,
    /// Outer ones first.
    folders: Vec<PathBuf>,
    is_committed: bool,
}

/// A file that is being written.
pub(crate) struct OpenFile {
    pub file: File,
    /// If not, it is a pipe, a device or a file that the caller holds open.
    pub is_temporary: bool,
    pub replaces: bool,
}

impl Staging {
    /// Does the work, and then removes all that it has not committed.
    pub fn scope<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Discard<'a>(&'a Staging);
        impl Drop for Discard<'_> {
            fn drop(&mut self) {
                self.0.0.lock().discard();
            }
        }
        let _discard = Discard(self);
        work()
    }

    /// Waits for a commit that is under way, or else removes all. No file is made while `exit` runs, which is told
    /// whether the files were committed.
    pub fn abandon(&self, exit: impl FnOnce(bool)) {
        let mut state = self.0.lock();
        state.discard();
        exit(state.is_committed)
    }

    /// Makes a folder, and any around it that are missing.
    pub fn folder(&self, path: &Path) -> Result<(), Error> {
        let mut state = self.0.lock();
        let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let missing: Vec<_> = path.ancestors().take_while(is_missing).map(Path::to_owned).collect();
        state.folders.extend(missing.into_iter().rev());
        fs::create_dir_all(path).map_err(|error| Error::io(&format!("make the folder `{}`", path.display()), &error))
    }

    /// Does the work while no other run may rename files into the folder.
    pub fn locked<T>(&self, folder: &Path, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let lock = FolderLock::take(folder).map_err(|error| unwritable(folder, &error))?;
        self.0.lock().lock = Some(lock);
        let outcome = work();
        self.0.lock().lock = None;
        outcome
    }

    /// A temporary file beside `path`; or if that is a pipe, a device or a file that the caller holds open, itself.
    pub fn file(&self, path: &Path) -> Result<OpenFile, Error> {
        self.open(path).map_err(|error| unwritable(path, &error))
    }

    fn open(&self, path: &Path) -> io::Result<OpenFile> {
        let old = match File::options().append(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() || links_from(path).any(|step| is_descriptor(&step)) => {
                return Ok(OpenFile { file, is_temporary: false, replaces: false });
            }
            Ok(file) => Some(file.metadata()?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        // A link stays a link, even one to a file that does not exist yet.
        let path = links_from(path).last().unwrap_or_default();
        let mut state = self.0.lock();
        // Made in this way, a new file gets the usual permissions rather than those of a secret.
        let (file, temporary) = temporary_beside(&path, |path| File::create_new(path))?;
        state.files.push(Change { new: Some(temporary), path });
        if let Some(old) = &old {
            keep_owner(&file, old);
            file.set_permissions(old.permissions())?;
        }
        Ok(OpenFile { file, is_temporary: true, replaces: old.is_some() })
    }

    /// Has the commit remove a file, before it renames any.
    pub(super) fn remove(&self, path: PathBuf) {
        self.0.lock().removals.push(Change { new: None, path });
    }

    pub fn commit(&self) -> Result<(), Error> {
        let state = &mut *self.0.lock();
        replace::apply(state.removals.drain(..).chain(state.files.drain(..)).collect())?;
        state.folders.clear();
        state.is_committed = true;
        Ok(())
    }
}

impl Staged {
    fn discard(&mut self) {
        self.files.clear();
        self.lock = None;
        // One that another shard has written to meanwhile is not empty, and stays.
        self.folders.drain(..).rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

/// Most users may give a file to a group of theirs, but not to another user.
#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) {}

/// The path, and each that its symbolic links lead to. Opening it must have ruled out a loop.
fn links_from(path: &Path) -> impl Iterator<Item = PathBuf> {
    std::iter::successors(Some(path.to_owned()), |link| Some(link.with_file_name(fs::read_link(link).ok()?)))
}

/// Whether the path names an open file, which would lose its name, and all else written to it, if it were replaced.
fn is_descriptor(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder == "/dev/fd" || folder.starts_with("/proc") && folder.ends_with("fd"))
}
