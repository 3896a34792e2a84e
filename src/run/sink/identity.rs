//! Telling whether two paths lead to one file.

use std::path::Path;

/// What is the same for every path of a file: through links, `..`, another mount or another letter case.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct FileId(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] std::path::PathBuf);

impl FileId {
    /// That of a regular file.
    #[cfg(unix)]
    pub fn of(path: &Path) -> Option<FileId> {
        use std::os::unix::fs::MetadataExt;
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        Some(FileId((metadata.dev(), metadata.ino())))
    }

    #[cfg(not(unix))]
    pub fn of(path: &Path) -> Option<FileId> {
        path.canonicalize().ok().filter(|path| path.is_file()).map(FileId)
    }
}
