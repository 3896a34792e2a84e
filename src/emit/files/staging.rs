//! Files that replace those of their names only when all of them are written.

use super::unwritable;
use crate::Error;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// What was made so far. Unless it is committed, dropping it removes all of that. It holds no file open.
#[derive(Default)]
pub(super) struct Staging {
    /// Each temporary file, and the path that it is to get.
    files: Vec<(TempPath, PathBuf)>,
    /// Outer ones first.
    folders: Vec<PathBuf>,
}

impl Staging {
    /// Makes a folder, and any around it that are missing.
    pub fn folder(&mut self, path: &Path) -> Result<(), Error> {
        let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let missing: Vec<_> = path.ancestors().take_while(is_missing).map(Path::to_owned).collect();
        self.folders.extend(missing.into_iter().rev());
        fs::create_dir_all(path).map_err(|error| Error::io(&format!("make the folder `{}`", path.display()), &error))
    }

    /// A temporary file beside `path`; or if that is a pipe, a device or a file that the caller holds open, itself.
    pub fn file(&mut self, path: &Path) -> Result<File, Error> {
        self.open(path).map_err(|error| unwritable(path, &error))
    }

    fn open(&mut self, path: &Path) -> io::Result<File> {
        let old = match File::options().append(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() || links_from(path).any(|step| is_descriptor(&step)) => {
                return Ok(file);
            }
            Ok(file) => Some(file.metadata()?.permissions()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        // A link stays a link, even one to a file that does not exist yet.
        let target = links_from(path).last().unwrap_or_default();
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Made in this way, a new file gets the usual permissions rather than those of a secret.
        let staged = tempfile::Builder::new().prefix(".polydat-").make_in(folder, |path| File::create_new(path))?;
        let (file, temporary) = staged.into_parts();
        self.files.push((temporary, target));
        if let Some(permissions) = old {
            file.set_permissions(permissions)?;
        }
        Ok(file)
    }

    pub fn commit(mut self) -> Result<(), Error> {
        for (temporary, path) in self.files.drain(..) {
            temporary.persist(&path).map_err(|error| unwritable(&path, &error.error))?;
        }
        self.folders.clear();
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        self.files.clear();
        // One that another shard has written to meanwhile is not empty, and stays.
        self.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

/// The path, and each that its symbolic links lead to. Opening it must have ruled out a loop.
fn links_from(path: &Path) -> impl Iterator<Item = PathBuf> {
    std::iter::successors(Some(path.to_owned()), |link| Some(link.with_file_name(fs::read_link(link).ok()?)))
}

/// Whether the path names an open file, which would lose its name, and all else written to it, if it were replaced.
fn is_descriptor(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder == "/dev/fd" || folder.starts_with("/proc") && folder.ends_with("fd"))
}
