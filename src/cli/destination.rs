//! The file of `--out`, which is replaced only when all of it is written.

use crate::Error;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub(super) enum Destination {
    /// A pipe, a device or a file that the caller holds open.
    Direct(File),
    /// A temporary file, which is removed unless it is committed, and the path that it then gets.
    Staged(NamedTempFile, PathBuf),
}

impl Destination {
    pub fn open(path: &Path) -> Result<Destination, Error> {
        Destination::try_open(path).map_err(|error| unwritable(path, &error))
    }

    fn try_open(path: &Path) -> io::Result<Destination> {
        let old = match File::options().append(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() || links_from(path).any(|step| is_descriptor(&step)) => {
                return Ok(Destination::Direct(file));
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
        if let Some(permissions) = old {
            staged.as_file().set_permissions(permissions)?;
        }
        Ok(Destination::Staged(staged, target))
    }

    pub fn file(&mut self) -> &mut File {
        match self {
            Destination::Direct(file) => file,
            Destination::Staged(staged, _) => staged.as_file_mut(),
        }
    }

    pub fn commit(self) -> Result<(), Error> {
        match self {
            Destination::Direct(_) => Ok(()),
            Destination::Staged(staged, path) => {
                staged.persist(&path).map(drop).map_err(|error| unwritable(&path, &error.error))
            }
        }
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

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::io(&format!("write `{}`", path.display()), error)
}
