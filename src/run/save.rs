//! Writing a run to a file or a folder.

use super::destination::{Destination, refuse_terminal};
use super::execute::Run;
use super::format::TEXT;
use super::inputs::{ProgramInputs, run_digest};
use super::report::{Report, unwritten};
use super::schedule::thread_count;
use super::sink::{FileSink, Staging, TableFiles, check_folder};
use crate::diagnostics::{Diagnostic, Error, ErrorKind};
use std::io::{self, Write};
use std::path::Path;

impl Run<'_> {
    /// Writes the files. None replaces an older one until all are complete.
    pub fn save(&self, to: &Destination, inputs: &ProgramInputs, staging: &Staging) -> Result<Report, Error> {
        self.check_look_ups()?;
        let has_parts = self.parts.is_some_and(|parts| parts.only.is_none());
        let holds_all = to.holds_tables() || self.can_merge() && to.has_extension();
        let is_folder = has_parts || to.ends_in_slash() || self.tables.len() > 1 && !holds_all;
        staging.scope(|| {
            if is_folder { self.save_folder(to, inputs, staging) } else { self.save_single(to, inputs, staging) }
        })
    }

    fn save_single(&self, to: &Destination, inputs: &ProgramInputs, staging: &Staging) -> Result<Report, Error> {
        let path = &to.path;
        let refusal = |message, help| Err(Error::new(ErrorKind::Usage, Diagnostic::new(message).help(help)));
        if path.is_dir() {
            let message = format!("cannot write `{}`: it is a directory", path.display());
            return refusal(message, "end it in `/` to write a file inside it");
        }
        if to.format == &TEXT && to.names_json() && !self.tables[0].first.output.rows.is_one_row() {
            let message =
                format!("`{}` is named as one JSON value, but a tile is written for each row", path.display());
            return refusal(message, "end it in `.jsonl` or `.txt`, or write one row with --cycles 1");
        }
        inputs.protect(self.program, [path.as_path()])?;
        let report = self.save_file(to, path, staging, |out| self.write_tables(out))?;
        self.commit(staging).map(|()| report)
    }

    fn save_folder(&self, to: &Destination, inputs: &ProgramInputs, staging: &Staging) -> Result<Report, Error> {
        self.check_not_live()?;
        self.check_names()?;
        let root = &to.path;
        let program = self.parts.map_or(0, |_| inputs.digest(self.program));
        let tables = self.tables.iter().map(|table| {
            let digest = run_digest(program, &table.whole, self.parts, &to.suffix());
            TableFiles::new(root, table.name(), to.suffix(), self.parts, digest)
        });
        let tables: Vec<_> = tables.collect();
        // A path such as `new/../words.csv` leads to its file only once its folders are there.
        tables.iter().try_for_each(|files| staging.folder(&files.folder()))?;
        let paths: Vec<_> = tables.iter().flat_map(TableFiles::paths).collect();
        inputs.protect(self.program, paths.iter().map(|(_, path)| path.as_path()))?;
        staging.locked(root, || check_folder(root, &tables))?;

        let mut report = Report::default();
        for (table, files) in self.tables.iter().zip(&tables) {
            for (part, path) in files.paths() {
                let written = self.save_file(to, &path, staging, |out| self.write_part(table, part, out));
                report.add(written.map_err(as_incomplete)?);
            }
        }
        staging.locked(root, || {
            // Another run may have come first.
            let markers = check_folder(root, &tables)?;
            tables.iter().try_for_each(|files| files.mark(&markers, staging))?;
            self.commit(staging).map(|()| report)
        })
    }

    fn commit(&self, staging: &Staging) -> Result<(), Error> {
        self.request().control.check_not_aborted().map_err(unwritten)?;
        staging.commit()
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
        to: &Destination,
        path: &Path,
        staging: &Staging,
        write: impl FnOnce(&mut dyn Write) -> Result<Report, Error>,
    ) -> Result<Report, Error> {
        let request = self.request();
        let sink = FileSink::open(path, staging, &request.control)?;
        refuse_terminal(to.format, sink.file())?;
        sink.fill(to.codec, thread_count(request.threads), write)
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
