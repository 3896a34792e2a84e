//! The files that a table has in a folder, and what may stand beside them.
//!
//! Readers take every part that they find, so all the parts of a table must be of one run. A marker says which: an
//! empty, hidden file beside the table's folder, named `.TABLE.run-v1-DIGEST`. Readers pass over such a file.

use super::identity::FileId;
use super::staging::Staging;
use crate::diagnostics::{Diagnostic, Error, ErrorKind};
use crate::run::parts::Parts;
use std::io;
use std::path::{Path, PathBuf};

/// It changes with what the digest is taken of.
const MARKER_VERSION: u32 = 1;

pub(crate) struct TableFiles<'a> {
    root: &'a Path,
    /// That of the table, as a part of a path.
    name: String,
    suffix: String,
    parts: Option<Parts>,
    marker: String,
    /// The columns that name its folders, and whether a part has several files, which are then numbered.
    partition_by: &'a [String],
    is_sized: bool,
}

/// Whether a run may write a path, for one of its own parts. It knows that better as it goes.
pub(crate) type Writes<'a> = &'a dyn Fn(u64, &Path) -> bool;

impl<'a> TableFiles<'a> {
    /// `digest` tells the run from others.
    pub fn new(root: &'a Path, name: String, suffix: String, parts: Option<Parts>, digest: u128) -> TableFiles<'a> {
        let marker = format!(".{name}.run-v{MARKER_VERSION}-{digest:032x}");
        TableFiles { root, name, suffix, parts, marker, partition_by: &[], is_sized: false }
    }

    pub fn split(self, partition_by: &'a [String], is_sized: bool) -> TableFiles<'a> {
        TableFiles { partition_by, is_sized, ..self }
    }

    /// The folder that holds the files.
    pub fn folder(&self) -> PathBuf {
        if self.parts.is_some() { self.root.join(&self.name) } else { self.root.to_owned() }
    }

    /// The path of a part that is one file.
    pub fn path(&self, part: u64) -> PathBuf {
        if self.parts.is_some() { self.path_in(Path::new(""), part, 0) } else { self.whole() }
    }

    /// That of one of the files that a part has in a partition.
    pub fn path_in(&self, partition: &Path, part: u64, file: usize) -> PathBuf {
        self.folder().join(partition).join(self.part_name(part, file))
    }

    fn whole(&self) -> PathBuf {
        self.root.join(format!("{}{}", self.name, self.suffix))
    }

    fn part_name(&self, part: u64, file: usize) -> String {
        let file = if self.is_sized { format!("-{file:05}") } else { String::new() };
        format!("part-{part:05}{file}{}", self.suffix)
    }

    /// The number of the part of this run that could have a file of this name in these folders, whichever shard writes it.
    fn part_named(&self, folders: &[String], name: &str) -> Option<u64> {
        let columns = folders.iter().filter_map(|folder| Some(folder.split_once('=')?.0));
        let numbers = name.strip_prefix("part-")?.strip_suffix(&self.suffix)?;
        let (part, file) = numbers.split_once('-').unwrap_or((numbers, "0"));
        let (part, file) = (part.parse().ok()?, file.parse().ok()?);
        let is_own = columns.eq(self.partition_by.iter().map(|column| crate::text::as_file_name(column)))
            && self.part_name(part, file) == name;
        (part < self.parts?.count && is_own).then_some(part)
    }

    /// The files of another run that would stay beside those of this one.
    fn leftovers(&self, markers: &[String], writes: Writes<'_>) -> Result<Vec<Leftover>, Error> {
        let mut found = Vec::new();
        let mut add = |example: &Path, reason: &str, pattern: PathBuf| {
            let (example, table) = (example.display(), &self.name);
            let message = format!("`{example}` would stay beside the new rows of `{table}`, but {reason}");
            found.push(Leftover { message, pattern });
        };
        if self.parts.is_some() && self.whole().is_file() {
            add(&self.whole(), "it holds the whole table", self.whole());
        }
        let folder = self.root.join(&self.name);
        let belongs = self.own_markers(markers).eq([&self.marker]);
        let (mut pending, mut seen) = (vec![Vec::<String>::new()], foldhash::HashSet::default());
        while let Some(folders) = pending.pop() {
            let place = folder.join(PathBuf::from_iter(&folders));
            // Readers follow links, and those may form a loop.
            if !FileId::of_folder(&place).is_some_and(|id| seen.insert(id)) {
                continue;
            }
            for name in names_in(&place, |name| !name.starts_with(['.', '_']))? {
                let path = place.join(&name);
                if name.contains('=') && path.is_dir() {
                    pending.push([&folders[..], &[name]].concat());
                    continue;
                } else if folders.is_empty() && !name.starts_with("part-") {
                    continue;
                }
                let reason = match (self.parts, self.part_named(&folders, &name)) {
                    (Some(parts), Some(part)) if parts.numbers().contains(&part) => match writes(part, &path) {
                        true => continue,
                        false => "this run has no rows for a file of that name",
                    },
                    (Some(_), Some(_)) if belongs => continue,
                    (Some(_), Some(_)) => {
                        "it is not known to be of the same program, inputs, seed, options and release"
                    }
                    (Some(_), None) if folders.is_empty() && self.partition_by.is_empty() && !self.is_sized => {
                        "it is of a run with another number of parts, or in another format"
                    }
                    (Some(_), None) => "it is of a run with other partitions, parts or sizes, or in another format",
                    (None, _) => "this run writes one file, which replaces no part",
                };
                let column = folders.first().and_then(|outermost| outermost.split_once('='));
                add(
                    &path,
                    reason,
                    folder.join(column.map_or("part-*".to_owned(), |(column, _)| format!("{column}=*"))),
                );
                return Ok(found);
            }
        }
        Ok(found)
    }

    /// Has the marker of this run replace any other, with the files.
    pub fn mark(&self, markers: &[String], staging: &Staging) -> Result<(), Error> {
        for other in self.own_markers(markers).filter(|&marker| *marker != self.marker) {
            staging.remove(self.root.join(other));
        }
        if self.parts.is_some() && !markers.contains(&self.marker) {
            staging.file(&self.root.join(&self.marker))?;
        }
        Ok(())
    }

    fn own_markers<'m>(&self, markers: &'m [String]) -> impl Iterator<Item = &'m String> {
        let prefix = format!(".{}.run-v", self.name);
        markers.iter().filter(move |marker| marker.starts_with(&prefix))
    }
}

struct Leftover {
    message: String,
    /// What to remove.
    pattern: PathBuf,
}

/// Refuses a folder in which rows of another run would stay. Gives the markers of all tables, of any version.
pub(crate) fn check_folder(root: &Path, tables: &[TableFiles<'_>], writes: Writes<'_>) -> Result<Vec<String>, Error> {
    let markers = names_in(root, |name| name.starts_with('.') && name.contains(".run-v"))?;
    let mut leftovers = Vec::new();
    for table in tables {
        leftovers.extend(table.leftovers(&markers, writes)?);
    }
    let Some(first) = leftovers.first() else { return Ok(markers) };
    let patterns: Vec<_> = leftovers.iter().map(|leftover| format!("`{}`", leftover.pattern.display())).collect();
    let help = format!("readers would take both; write to another folder, or remove {}", patterns.join(", "));
    Err(Error::new(ErrorKind::Usage, Diagnostic::new(first.message.clone()).help(help)))
}

/// In order. What is no folder has none.
fn names_in(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<String>, Error> {
    let name = |entry: io::Result<std::fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
    let mut names: Vec<_> = match std::fs::read_dir(folder).and_then(|entries| entries.map(name).collect()) {
        Ok(names) => names,
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
        Err(error) => return Err(Error::io(&format!("list `{}`", folder.display()), &error)),
    };
    names.retain(|name| is_wanted(name));
    names.sort();
    Ok(names)
}
