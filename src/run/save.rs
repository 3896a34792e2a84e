//! Writing a run to a file or a folder.

use super::destination::{Destination, refuse_terminal};
use super::execute::{Run, TableRun};
use super::format::TEXT;
use super::inputs::{ProgramInputs, run_digest};
use super::parts::Parts;
use super::report::{Report, unwritten};
use super::schedule::thread_count;
use super::sink::{FileSink, Staging, TableFiles, check_folder};
use super::split::SplitFiles;
use crate::diagnostics::{Diagnostic, Error, ErrorKind};
use crate::text::as_file_name;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;

impl<'a> Run<'a> {
    /// Writes the files. None replaces an older one until all are complete.
    pub fn save(&self, to: &Destination, inputs: &ProgramInputs, staging: &Staging) -> Result<Report, Error> {
        self.check_look_ups()?;
        let has_parts = self.parts.is_some_and(|parts| parts.only.is_none());
        let holds_all = to.holds_tables() || self.can_merge() && to.has_extension();
        let is_folder = has_parts || self.is_split() || to.ends_in_slash() || self.tables.len() > 1 && !holds_all;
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
        if to.format == &TEXT && to.names_json() && !self.tables[0].first.is_one_row() {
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
        // Where one table is split, each has a folder of its own.
        let parts = self.parts.or(self.is_split().then_some(Parts::WHOLE));
        let program = parts.map_or(0, |_| inputs.digest(self.program));
        let tables = self.tables.iter().map(|table| {
            let suffix = to.suffix(&table.first.output.schema);
            let (whole, digest) = (&table.whole, run_digest(program, &table.whole, parts, &suffix));
            let name = whole.table.map_or_else(|| table.name().to_owned(), |_| as_file_name(table.name()));
            let files = TableFiles::new(root, name, suffix, parts, digest);
            files.split(&whole.partition_by, whole.file_size.is_some())
        });
        let tables: Vec<_> = tables.collect();
        // A path such as `new/../words.csv` leads to its file only once its folders are there.
        tables.iter().try_for_each(|files| staging.folder(&files.folder()))?;
        let numbers = parts.unwrap_or(Parts::WHOLE).numbers();
        let unsplit = self.tables.iter().zip(&tables).filter(|(table, _)| !table.whole.is_split());
        let mut paths: Vec<_> = unsplit.flat_map(|(_, files)| numbers.clone().map(|part| files.path(part))).collect();
        inputs.protect(self.program, paths.iter().map(PathBuf::as_path))?;
        staging.locked(root, || check_folder(root, &tables, &|_, _| true))?;

        let mut report = Report::default();
        for (table, files) in self.tables.iter().zip(&tables) {
            if table.whole.is_split() {
                let known = paths.len();
                report.add(self.save_split(table, to, files, staging, &mut paths).map_err(as_incomplete)?);
                inputs.protect(self.program, paths[known..].iter().map(PathBuf::as_path))?;
                continue;
            }
            for part in numbers.clone() {
                let write = |out: &mut dyn Write| self.with_part(table, part, |job| self.write_jobs([job], out));
                report.add(self.save_file(to, &files.path(part), staging, write).map_err(as_incomplete)?);
            }
        }
        let paths: foldhash::HashSet<_> = paths.into_iter().collect();
        staging.locked(root, || {
            // Another run may have come first.
            let markers = check_folder(root, &tables, &|_, path| paths.contains(path))?;
            tables.iter().try_for_each(|files| files.mark(&markers, staging))?;
            self.commit(staging).map(|()| report)
        })
    }

    /// Writes a table whose rows decide which files it has, and adds those to `paths`.
    fn save_split(
        &self,
        table: &TableRun<'a>,
        to: &Destination,
        names: &TableFiles<'_>,
        staging: &Staging,
        paths: &mut Vec<PathBuf>,
    ) -> Result<Report, Error> {
        let (parts, sources) = (self.parts.unwrap_or(Parts::WHOLE), &self.program.sources);
        let (count, mut report) = (&AtomicUsize::new(0), Report::default());
        for part in parts.numbers() {
            self.with_part(table, part, |job| {
                let finder = job.finder.as_ref().expect("its request is split");
                let mut found = finder.find(&names.folder()).map_err(|stop| stop.into_error(sources))?;
                report.add(std::mem::take(&mut found.report));
                if part == parts.numbers().start {
                    // An old partition that would stay is better found now than after all the writing.
                    let folders: foldhash::HashSet<_> = found.folders().map(|own| names.folder().join(own)).collect();
                    let writes =
                        |of: u64, path: &Path| of != part || path.parent().is_some_and(|own| folders.contains(own));
                    staging.locked(&to.path, || check_folder(&to.path, std::slice::from_ref(names), &writes))?;
                }
                let request = &table.whole.part(parts, part);
                let (files, written) =
                    SplitFiles { request, part, to, names, staging, sources, count }.write(&job.output, &found)?;
                paths.extend(files);
                report.add(written);
                Ok(())
            })?;
        }
        Ok(report)
    }

    fn commit(&self, staging: &Staging) -> Result<(), Error> {
        self.request().control.check_not_aborted().map_err(unwritten)?;
        staging.commit()
    }

    fn check_names(&self) -> Result<(), Error> {
        let mut names = foldhash::HashMap::default();
        for name in self.tables.iter().map(|table| table.name()) {
            if let Some(other) = names.insert(name.to_lowercase(), name) {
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
