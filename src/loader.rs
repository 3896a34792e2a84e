//! The one door to the outside: module files, data files and environment variables.

use crate::error::{Result, bail};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The largest file that is read. A device such as `/dev/zero` has no end.
const MAX_FILE_BYTES: u64 = 512 << 20;

/// Reads each thing once, and keeps what it read.
#[derive(Default)]
pub(crate) struct Loader {
    /// The folder of the program's file, if it came from one.
    pub home: Option<PathBuf>,
    files: BTreeMap<PathBuf, Arc<str>>,
    variables: BTreeMap<String, Option<String>>,
}

impl Loader {
    /// The text of a file, without its byte-order mark.
    pub fn text(&mut self, path: &Path) -> Result<Arc<str>> {
        if let Some(text) = self.files.get(path) {
            return Ok(text.clone());
        }
        let text = match std::fs::File::open(path) {
            Ok(file) => read_text(file, &path.display().to_string())?,
            Err(error) => bail!("cannot read `{}`: {error}", path.display()),
        };
        self.files.insert(path.to_owned(), text.clone());
        Ok(text)
    }

    /// Has a path read as this text, whatever is there.
    pub fn provide(&mut self, path: &str, text: &str) {
        self.files.insert(path.into(), text.into());
    }

    /// The text of a data file, which is tried in the working directory and then beside the program.
    pub fn data(&mut self, name: &str) -> Result<Arc<str>> {
        let beside = self.home.as_ref().map(|home| home.join(name));
        match beside {
            Some(path) if !Path::new(name).exists() && path.exists() => self.text(&path),
            _ => self.text(Path::new(name)),
        }
    }

    /// The `.polydat` files of a folder, in byte order of their names. A missing folder has none.
    pub fn modules_in(&self, folder: &Path) -> Vec<PathBuf> {
        let listed = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let entries = std::fs::read_dir(listed).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| folder.join(entry.file_name())).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "polydat") && path.is_file());
        paths.sort();
        paths
    }

    /// An environment variable, if it is set.
    pub fn variable(&mut self, name: &str) -> Result<Option<String>> {
        if !self.variables.contains_key(name) {
            let value = match std::env::var(name) {
                Ok(value) => Some(value),
                Err(std::env::VarError::NotPresent) => None,
                Err(std::env::VarError::NotUnicode(_)) => bail!("the environment variable `{name}` is not UTF-8"),
            };
            self.variables.insert(name.to_owned(), value);
        }
        Ok(self.variables[name].clone())
    }
}

/// All the text of a reader, without its byte-order mark.
pub(crate) fn read_text(reader: impl Read, name: &str) -> Result<Arc<str>> {
    let mut bytes = Vec::new();
    if let Err(error) = reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes) {
        bail!("cannot read `{name}`: {error}");
    }
    if bytes.len() as u64 > MAX_FILE_BYTES {
        bail!("`{name}` is larger than {} MiB", MAX_FILE_BYTES >> 20);
    }
    match std::str::from_utf8(&bytes) {
        Ok(text) => Ok(text.strip_prefix('\u{feff}').unwrap_or(text).into()),
        Err(error) => {
            let line = bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count() + 1;
            match (&bytes[..], error.error_len()) {
                ([0xff, 0xfe, ..] | [0xfe, 0xff, ..], _) => bail!("`{name}` is UTF-16, not UTF-8; save it as UTF-8"),
                (_, None) => bail!("`{name}` is not UTF-8: it is cut off within a character (line {line})"),
                _ => {
                    bail!("`{name}` is not UTF-8 (line {line}), but perhaps Latin-1 or Windows-1252; save it as UTF-8")
                }
            }
        }
    }
}
