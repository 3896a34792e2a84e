//! Telling whether two paths lead to one file.

use std::fs::Metadata;
use std::path::Path;

/// What is the same for every path of a file: through links, `..`, another mount or another letter case.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct FileId(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] std::path::PathBuf);

impl FileId {
    /// That of a regular file.
    pub fn of(path: &Path) -> Option<FileId> {
        FileId::of_kind(path, Metadata::is_file)
    }

    pub fn of_folder(path: &Path) -> Option<FileId> {
        FileId::of_kind(path, Metadata::is_dir)
    }

    #[cfg(unix)]
    fn of_kind(path: &Path, is_kind: fn(&Metadata) -> bool) -> Option<FileId> {
        use std::os::unix::fs::MetadataExt;
        let metadata = path.metadata().ok().filter(is_kind)?;
        Some(FileId((metadata.dev(), metadata.ino())))
    }

    #[cfg(not(unix))]
    fn of_kind(path: &Path, is_kind: fn(&Metadata) -> bool) -> Option<FileId> {
        path.metadata().ok().filter(is_kind)?;
        path.canonicalize().ok().map(FileId)
    }
}
