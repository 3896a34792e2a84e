//! Renaming many files into place, all of them or none.

use crate::diagnostics::{Diagnostic, Error};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// A temporary file and the path that it is to get, or no file for a path that is to go.
pub(super) struct Change {
    pub new: Option<TempPath>,
    pub path: PathBuf,
}

/// Makes the changes in order. If one fails, the earlier ones are undone.
pub(super) fn apply(changes: Vec<Change>) -> Result<(), Error> {
    let mut made = Vec::new();
    let mut changes = changes.into_iter().peekable();
    while let Some(Change { new, path }) = changes.next() {
        // Nothing can fail after the last rename, so that one needs no way back.
        let is_last = changes.peek().is_none() && new.is_some();
        let backup = if is_last { Ok(None) } else { back_up(&path) };
        let outcome = backup.and_then(|backup| {
            let outcome = match new {
                Some(new) => new.persist(&path).map_err(|refusal| refusal.error),
                None => remove(&path),
            };
            if outcome.is_ok() || backup.is_some() {
                made.push((backup, path.clone()));
            }
            outcome
        });
        if let Err(error) = outcome {
            return Err(undo(made, unwritable(&path, &error)));
        }
    }
    Ok(())
}

/// A name in the folder of `path` that `make` has given to a file.
pub(super) fn temporary_beside<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    Ok(tempfile::Builder::new().prefix(".polydat-").rand_bytes(12).make_in(folder, make)?.into_parts())
}

/// Gives the old file, if there is one, a second name. Where there are no hard links, that is its only one.
fn back_up(path: &Path) -> io::Result<Option<TempPath>> {
    match path.symlink_metadata() {
        Ok(old) if old.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(_) => {
            let keep = |backup: &Path| fs::hard_link(path, backup).or_else(|_| fs::rename(path, backup));
            temporary_beside(path, keep).map(|((), backup)| Some(backup))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Puts the old files back. One that cannot be is kept under its temporary name, which the error then tells.
fn undo(made: Vec<(Option<TempPath>, PathBuf)>, cause: Error) -> Error {
    let mut left = Vec::new();
    for (backup, path) in made.into_iter().rev() {
        match backup {
            Some(mut backup) if fs::rename(&backup, &path).is_err() => {
                left.push(format!("rename `{}` to `{}`", backup.display(), path.display()));
                backup.disable_cleanup(true);
            }
            None if remove(&path).is_err() => left.push(format!("remove `{}`", path.display())),
            _ => {}
        }
    }
    let help = match left.is_empty() {
        true => "the old files are as they were; make way for this one, and run again".to_owned(),
        false => format!("not all old files could be put back: {}", left.join("; ")),
    };
    Error::new(cause.kind(), Diagnostic::new(cause.message()).help(help))
}

pub(super) fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::io(&format!("write `{}`", path.display()), error)
}
