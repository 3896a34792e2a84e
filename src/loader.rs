//! All outside input of a compile: module files, data files, environment variables and the clock.

use crate::diagnostics::{Result, bail};
use foldhash::HashMap;
use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The largest file that is read. A device such as `/dev/zero` has no end.
pub(crate) const MAX_FILE_BYTES: u64 = 512 << 20;

/// All that a compilation read from outside. Given to [`Compiler::snapshot`](crate::Compiler::snapshot), it stands in
/// for the outside, so that the same program can be compiled on a machine that has none of it.
///
/// ```
/// let mut snapshot = polydat::Snapshot::default();
/// snapshot.files.insert("shop/main.polydat".into(), r#"city := file_line_at(cycle, "cities.txt")"#.into());
/// snapshot.files.insert("shop/cities.txt".into(), "Oslo".into());
/// let program = polydat::Compiler::new().snapshot(snapshot.clone()).compile_file("shop/main.polydat")?;
/// assert_eq!(program.kernel().pull("city")?.as_str(), Some("Oslo"));
/// assert_eq!(program.snapshot(), &snapshot);
/// # Ok::<(), polydat::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snapshot {
    /// The text of the program's file, of its data files, and of each file that it takes a module from, by the
    /// path that it was opened with. A folder's listing is those that are in it.
    pub files: BTreeMap<PathBuf, Arc<str>>,
    /// The environment variables that were asked for and were set.
    pub variables: BTreeMap<String, String>,
    /// What `tmp_dir()` gave, if it was called.
    pub temp_dir: Option<String>,
    /// The nanoseconds since 1970-01-01T00:00Z that `now` stood for, if it was assigned.
    pub now: Option<i64>,
}

/// Reads each thing once, and keeps what it read.
#[derive(Default)]
pub(crate) struct Loader {
    /// The folder of the program's file, if it came from one.
    pub home: Option<PathBuf>,
    pub read: Snapshot,
    /// Whether pipes and devices are refused, since reading one may never end.
    pub only_files: bool,
    /// Whether only `read` may be used, and not the file system or the environment.
    is_closed: bool,
    /// By real path, so that two names of one file share its text.
    opened: HashMap<PathBuf, Arc<str>>,
    /// The parsed form of each data file, by the address of its text.
    data: HashMap<(usize, TypeId), Box<dyn Any + Send>>,
}

impl Loader {
    /// A loader of the snapshot if there is one, and else of the outside.
    pub fn new(snapshot: Option<Snapshot>) -> Loader {
        Loader { is_closed: snapshot.is_some(), read: snapshot.unwrap_or_default(), ..Loader::default() }
    }

    /// The text of a file, without its byte-order mark.
    pub fn text(&mut self, path: &Path) -> Result<Arc<str>> {
        let text = self.peek(path)?;
        self.read.files.insert(path.to_owned(), text.clone());
        Ok(text)
    }

    /// The text of a file that the program may turn out not to use, which therefore stays out of the snapshot.
    pub fn peek(&mut self, path: &Path) -> Result<Arc<str>> {
        if let Some(text) = self.read.files.get(path) {
            return Ok(text.clone());
        }
        if self.is_closed {
            bail!("cannot read `{}`: the snapshot does not hold it", path.display());
        }
        if self.only_files && path.metadata().is_ok_and(|found| !found.is_file()) {
            bail!("cannot read `{}` while editing: it is no regular file", path.display());
        }
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if let Some(text) = self.opened.get(&real) {
            return Ok(text.clone());
        }
        let text = match std::fs::File::open(path) {
            Ok(file) => read_text(file, &path.display().to_string())?,
            Err(error) => bail!("cannot read `{}`: {error}", path.display()),
        };
        self.opened.insert(real, text.clone());
        Ok(text)
    }

    /// Overrides the contents of a path.
    pub fn provide(&mut self, path: &str, text: &str) {
        self.read.files.insert(path.into(), text.into());
    }

    /// A data file, parsed once by `open`. It is looked for in the working directory, then beside the program.
    pub fn data<T: Any + Send>(&mut self, name: &str, open: impl FnOnce(Arc<str>) -> T) -> Result<&mut T> {
        let beside = self.home.as_ref().map(|home| home.join(name));
        let text = match beside {
            Some(path) if !self.exists(Path::new(name)) && self.exists(&path) => self.text(&path)?,
            _ => self.text(Path::new(name))?,
        };
        let made = self.data.entry((text.as_ptr().addr(), TypeId::of::<T>())).or_insert_with(|| Box::new(open(text)));
        Ok(made.downcast_mut().expect("its type is part of its key"))
    }

    fn exists(&self, path: &Path) -> bool {
        if self.is_closed { self.read.files.contains_key(path) } else { path.exists() }
    }

    /// The `.polydat` files of a folder, in byte order of their names. A missing folder has none.
    pub fn modules_in(&self, folder: &Path) -> Vec<PathBuf> {
        let is_module = |path: &Path| path.extension().is_some_and(|extension| extension == "polydat");
        if self.is_closed {
            // A search stops at its first match, so the files that the snapshot lacks make no difference.
            let paths = self.read.files.keys().filter(|path| path.parent() == Some(folder));
            return paths.filter(|path| is_module(path)).cloned().collect();
        }
        let listed = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let entries = std::fs::read_dir(listed).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| folder.join(entry.file_name())).collect();
        paths.retain(|path| is_module(path) && path.is_file());
        paths.sort();
        paths
    }

    pub fn variable(&mut self, name: &str) -> Result<Option<String>> {
        if !self.is_closed && !self.read.variables.contains_key(name) {
            match std::env::var(name) {
                Ok(value) => _ = self.read.variables.insert(name.to_owned(), value),
                Err(std::env::VarError::NotPresent) => {}
                Err(std::env::VarError::NotUnicode(_)) => bail!("the environment variable `{name}` is not UTF-8"),
            }
        }
        Ok(self.read.variables.get(name).cloned())
    }

    pub fn temp_dir(&mut self) -> Result<String> {
        if self.is_closed && self.read.temp_dir.is_none() {
            bail!("the snapshot does not hold the folder for temporary files");
        }
        Ok(self.read.temp_dir.get_or_insert_with(|| std::env::temp_dir().to_string_lossy().into_owned()).clone())
    }

    /// The clock, in nanoseconds since 1970.
    pub fn now(&mut self) -> Result<i64> {
        if let Some(now) = self.read.now {
            return Ok(now);
        }
        if self.is_closed {
            bail!("the snapshot does not hold the time that `now` stands for"; help "assign the time itself");
        }
        let elapsed = std::time::UNIX_EPOCH.elapsed().ok().and_then(|elapsed| elapsed.as_nanos().try_into().ok());
        let Some(now) = elapsed else {
            bail!("the clock is outside the years 1970 to 2261"; help "assign the time itself");
        };
        Ok(*self.read.now.insert(now))
    }
}

/// All the text of a reader: UTF-8, or UTF-16 if a byte-order mark says so. The mark is dropped.
pub(crate) fn read_text(reader: impl Read, name: &str) -> Result<Arc<str>> {
    let mut bytes = Vec::new();
    if let Err(error) = reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes) {
        bail!("cannot read `{name}`: {error}");
    }
    if bytes.len() as u64 > MAX_FILE_BYTES {
        bail!("`{name}` is larger than {} MiB", MAX_FILE_BYTES >> 20);
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (Cow::Borrowed(text), _, false) => Ok(text.into()),
        (Cow::Owned(text), _, false) => {
            // No more than two copies are held at a time.
            drop(bytes);
            Ok(text.into())
        }
        (text, encoding, true) => {
            let (before, after) = text.split_once(char::REPLACEMENT_CHARACTER).unwrap_or((&text, ""));
            let line = before.matches(['\r', '\n']).count() - before.matches("\r\n").count() + 1;
            let cause = match str::from_utf8(&bytes) {
                _ if encoding != encoding_rs::UTF_8 => "though its byte-order mark says so",
                Err(error) if error.error_len().is_none() => "but cut off within a character",
                _ if before.contains('\0') || after.contains('\0') => "but perhaps UTF-16 without a byte-order mark",
                _ => "but perhaps Latin-1 or Windows-1252",
            };
            bail!("`{name}` is not {} (line {line}), {cause}", encoding.name(); help "save it as UTF-8")
        }
    }
}
