//! Writing a run to a file or a folder.

use super::destination::{Codec, Destination};
use super::execute::Run;
use super::format::Format;
use super::inputs::ProgramInputs;
use super::job::{Report, unwritten};
use super::sink::{Gzip, OpenFile, Staging, TableFiles, Zstandard};
use crate::diagnostics::{Diagnostic, Error, ErrorKind};

use std::io::{self, Write};
use std::path::Path;

/// Each holds some text, its result and the codec's tables: a few MiB.
const MAX_CODEC_THREADS: usize = 16;

impl Run<'_> {
    /// Writes the files. None replaces an older one until all are complete.
    pub fn save(&self, target: &Destination, origin: &ProgramInputs, staging: &Staging) -> Result<Report, Error> {
        self.check_look_ups()?;
        let has_parts = self.parts.is_some_and(|parts| parts.only.is_none());
        let is_folder = has_parts || target.ends_in_slash() || self.tables.len() > 1 && !target.is_script();
        staging.scope(|| match is_folder {
            true => self.save_folder(target, origin, staging),
            false => self.save_single(target, origin, staging),
        })
    }

    fn save_single(&self, target: &Destination, origin: &ProgramInputs, staging: &Staging) -> Result<Report, Error> {
        let path = &target.path;
        let refusal = |message, help| Err(Error::new(ErrorKind::Usage, Diagnostic::new(message).help(help)));
        if path.is_dir() {
            let message = format!("cannot write `{}`: it is a directory", path.display());
            return refusal(message, "end it in `/` to write a file inside it");
        }
        if target.format == Format::Text && target.names_json() && !self.tables[0].is_one_row() {
            let message =
                format!("`{}` is named as one JSON value, but a tile is written for each row", path.display());
            return refusal(message, "end it in `.jsonl` or `.txt`, or write one row with --cycles 1");
        }
        origin.protect(self.program, [path.as_path()])?;
        let report = self.save_file(target, path, staging, |out| self.write_tables(out))?;
        self.check_not_aborted()?;
        staging.commit().map(|()| report)
    }

    fn save_folder(&self, target: &Destination, origin: &ProgramInputs, staging: &Staging) -> Result<Report, Error> {
        self.check_names()?;
        let root = &target.path;
        let digest = self.parts.map_or(0, |_| origin.digest(self.program));
        let tables: Vec<_> =
            self.tables.iter().map(|table| TableFiles::new(target, table, self.parts, digest)).collect();
        let check = || super::sink::check(root, &tables);
        // A path such as `new/../words.csv` leads to its file only once its folders are there.
        tables.iter().try_for_each(|files| staging.folder(&files.folder()))?;
        let paths: Vec<_> = tables.iter().flat_map(TableFiles::paths).collect();
        origin.protect(self.program, paths.iter().map(|(_, path)| path.as_path()))?;
        staging.locked(root, check)?;

        let mut report = Report::default();
        for (table, files) in self.tables.iter().zip(&tables) {
            for (part, path) in files.paths() {
                let written = self.save_file(target, &path, staging, |out| self.write_part(table, part, out));
                report.add(written.map_err(as_incomplete)?);
            }
        }
        staging.locked(root, || {
            // Another run may have come first.
            let markers = check()?;
            tables.iter().try_for_each(|files| files.mark(&markers, staging))?;
            self.check_not_aborted()?;
            staging.commit().map(|()| report)
        })
    }

    fn check_names(&self) -> Result<(), Error> {
        let mut names = foldhash::HashMap::default();
        for name in self.tables.iter().map(|table| table.name()) {
            if let Some(other) = names.insert(name.to_ascii_lowercase(), name) {
                let message = format!("`{other}` and `{name}` differ only in case, so some systems give them one file");
                return Err(Error::usage(message));
            }
        }
        Ok(())
    }

    fn save_file(
        &self,
        target: &Destination,
        path: &Path,
        staging: &Staging,
        write: impl FnOnce(&mut dyn Write) -> Result<Report, Error>,
    ) -> Result<Report, Error> {
        // A named pipe opens only once it has a reader.
        let opened = self.control.wait_for_reader(|| staging.file(path))?;
        super::job::refuse_terminal(target.format, &opened.file)?;
        self.fill(&opened, target.codec, write).map_err(|error| match error.kind() {
            ErrorKind::Io(_) => {
                Error::new(error.kind(), Diagnostic::new(format!("`{}`: {}", path.display(), error.message())))
            }
            _ => error,
        })
    }

    fn fill(
        &self,
        opened: &OpenFile,
        codec: Option<Codec>,
        write: impl FnOnce(&mut dyn Write) -> Result<Report, Error>,
    ) -> Result<Report, Error> {
        let unwritten = |error| unwritten(&error);
        let mut out = self.control.counted(&opened.file, !opened.is_temporary);
        let threads = self.threads.min(MAX_CODEC_THREADS);
        // A codec is finished even after a failure, since a pipe is owed the earlier rows.
        let (written, finished) = match codec {
            None => (write(&mut out), Ok(())),
            Some(Codec::Gzip) => {
                let mut gzip = Gzip::new(out, threads).map_err(unwritten)?;
                (write(&mut gzip), gzip.finish())
            }
            Some(Codec::Zstd) => {
                let seekable = opened.is_temporary.then_some(&opened.file);
                let mut zstandard = Zstandard::new(out, seekable, threads).map_err(unwritten)?;
                (write(&mut zstandard), zstandard.finish())
            }
        };
        let report = written?;
        finished.map_err(unwritten)?;
        // Or a loss of power could leave neither the old rows nor the new ones.
        if opened.replaces {
            opened.file.sync_all().map_err(unwritten)?;
        }
        Ok(report)
    }
}

/// A closed pipe ends a run of one stream in silence, but here it would leave the other files unwritten.
fn as_incomplete(error: Error) -> Error {
    if error.kind() != ErrorKind::Io(io::ErrorKind::BrokenPipe) {
        return error;
    }
    let diagnostic = Diagnostic::new(format!("{}, so no file of the folder is replaced", error.message()));
    let help = "have its reader take all the rows, or leave its table out with --table";
    Error::new(ErrorKind::Io(io::ErrorKind::WriteZero), diagnostic.help(help))
}

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::io(&format!("write `{}`", path.display()), error)
}
