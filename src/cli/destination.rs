//! The file of `--out`, which is replaced only when all of it is written.

use crate::Error;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub(super) enum Destination {
    /// A pipe or a device.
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
            Ok(file) if !file.metadata()?.is_file() || path.starts_with("/dev/fd") || path == "/dev/stderr" => {
                return Ok(Destination::Direct(file));
            }
            Ok(file) => Some(file.metadata()?.permissions()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        // A link stays a link, even one to a file that does not exist yet. Opening it has ruled out a loop.
        let mut target = path.to_owned();
        while let Ok(next) = fs::read_link(&target) {
            target.set_file_name(next);
        }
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

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::io(&format!("write `{}`", path.display()), error)
}
