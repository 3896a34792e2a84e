//! Writing a run to a file or a folder.

mod compress;
mod staging;
mod target;

pub(crate) use target::Target;

use super::order::{Parts, Run};
use super::{Format, Report};
use crate::error::{Diagnostic, Error, ErrorKind};
use compress::Compressor;
use staging::Staging;
use std::io::{self, Write};
use std::path::Path;

impl Run<'_> {
    /// Writes the files. None replaces an older one until all are complete.
    pub fn save(&self, target: &Target) -> Result<Report, Error> {
        let mut staging = Staging::default();
        let is_one_script = target.names_format && target.format == Format::Sql;
        let has_parts = self.parts.is_some_and(|parts| parts.only.is_none());
        let report = if has_parts || target.ends_in_slash() || self.tables.len() > 1 && !is_one_script {
            self.save_folder(target, &mut staging)?
        } else if target.path.is_dir() {
            let error = Diagnostic::new(format!("cannot write `{}`: it is a directory", target.path.display()));
            return Err(Error::new(ErrorKind::Usage, error.help("end it in `/` to write a file inside it")));
        } else {
            self.save_file(target, &target.path, &mut staging, |out| self.write_tables(out))?
        };
        staging.commit().map(|()| report)
    }

    fn save_folder(&self, target: &Target, staging: &mut Staging) -> Result<Report, Error> {
        let (suffix, mut report, mut names) = (target.suffix(), Report::default(), foldhash::HashMap::default());
        for name in self.tables.iter().map(|table| table.name()) {
            if let Some(other) = names.insert(name.to_ascii_lowercase(), name) {
                let message = format!("`{other}` and `{name}` differ only in case, so some systems give them one file");
                return Err(Error::usage(message));
            }
            self.parts.map_or(Ok(()), |parts| refuse_stale(&target.path.join(name), parts, &suffix))?;
        }
        for table in &self.tables {
            let folder = if self.parts.is_some() { target.path.join(table.name()) } else { target.path.clone() };
            staging.folder(&folder)?;
            for part in self.parts.unwrap_or(Parts::WHOLE).numbers() {
                let stem = if self.parts.is_some() { format!("part-{part:05}") } else { table.name().to_owned() };
                let path = folder.join(stem + &suffix);
                report.add(self.save_file(target, &path, staging, |out| self.write_part(table, part, out))?);
            }
        }
        Ok(report)
    }

    fn save_file(
        &self,
        target: &Target,
        path: &Path,
        staging: &mut Staging,
        write: impl FnOnce(&mut dyn Write) -> Result<Report, Error>,
    ) -> Result<Report, Error> {
        let file = staging.file(path)?;
        super::refuse_terminal(target.format, &file)?;
        let mut out = self.watch.counted(file);
        let written = match target.codec {
            None => write(&mut out),
            Some(codec) => {
                let mut compressor = Compressor::new(out, codec, self.threads);
                let written = write(&mut compressor);
                // Even after a failure, since a pipe is owed the earlier rows.
                let finished = compressor.finish().map_err(|error| super::unwritten(&error));
                written.and_then(|report| finished.map(|()| report))
            }
        };
        written.map_err(|error| match error.kind() {
            ErrorKind::Io(_) => {
                Error::new(error.kind(), Diagnostic::new(format!("`{}`: {}", path.display(), error.message())))
            }
            _ => error,
        })
    }
}

/// Refuses a folder that holds parts of a run that had more of them, since readers take every file that they find.
fn refuse_stale(folder: &Path, parts: Parts, suffix: &str) -> Result<(), Error> {
    let number = |name: &str| name.strip_prefix("part-")?.strip_suffix(suffix)?.parse::<u64>().ok();
    let names = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let Some(name) = names.filter(|name| name.to_str().and_then(number) >= Some(parts.count)).min() else {
        return Ok(());
    };
    let (path, count) = (folder.join(name), parts.count);
    let error = Diagnostic::new(format!("`{}` is left from a run of more than {count} parts", path.display()));
    Err(Error::new(ErrorKind::Usage, error.help("its rows would mix with the new ones; remove the old parts first")))
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::io(&format!("write `{}`", path.display()), error)
}
