//! The second pass, which writes the files of each partition.

use super::finder::{Found, Partition};
use super::sizing::Sizer;
use crate::diagnostics::{Diagnostic, Error, ErrorKind, Sources};
use crate::run::destination::{Destination, refuse_terminal};
use crate::run::format::TableOutput;
use crate::run::keys::{KeySource, StoredRows};
use crate::run::options::Request;
use crate::run::report::{Report, timed};
use crate::run::schedule::{Schedule, ScheduledRows};
use crate::run::schema::Schema;
use crate::run::sink::{FileId, FileSink, Staging, TableFiles};
use parking_lot::Mutex;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// For one table. So the numbers in their names have five digits.
const MOST_FILES: usize = 100_000;

/// Where and how one part of a table is written.
pub(crate) struct SplitFiles<'a> {
    pub request: &'a Request,
    pub part: u64,
    pub to: &'a Destination,
    pub names: &'a TableFiles<'a>,
    pub staging: &'a Staging,
    pub sources: &'a Sources,
    /// How many files the table has so far, in all its parts.
    pub count: &'a AtomicUsize,
}

/// What the threads share.
struct Writer<'a> {
    files: &'a SplitFiles<'a>,
    found: &'a Found,
    /// Those of all partitions.
    rows: u64,
    schema: &'a Schema,
    header: &'a str,
    source: &'a KeySource,
    schedule: &'a Schedule,
}

/// How far a partition is written.
struct Progress<'a> {
    partition: &'a Partition,
    rows: u64,
    paths: Vec<PathBuf>,
    sizer: Option<Sizer>,
}

impl Progress<'_> {
    fn is_done(&self) -> bool {
        self.rows == self.partition.keys.rows && !self.paths.is_empty()
    }
}

impl SplitFiles<'_> {
    /// Writes the rows that were found, as `output` has them. Gives the paths of the files.
    pub fn write(&self, output: &TableOutput<'_>, found: &Found) -> Result<(Vec<PathBuf>, Report), Error> {
        self.make_folders(found)?;
        let TableOutput { schema, header, rows: ScheduledRows { source, schedule, .. } } = output;
        let rows = found.partitions.iter().map(|partition| partition.keys.rows).sum();
        let writer = Writer { files: self, found, rows, schema, header, source, schedule };
        let start = |partition| Progress { partition, rows: 0, paths: Vec::new(), sizer: None };
        let mut all: Vec<_> = found.partitions.iter().map(start).collect();
        let (report, wall) = timed(|| {
            let mut report = writer.learn_size(&mut all)?;
            report.add(writer.write_all(&mut all)?);
            Ok::<_, Error>(report)
        });
        Ok((all.into_iter().flat_map(|progress| progress.paths).collect(), Report { wall, ..report? }))
    }

    fn make_folders(&self, found: &Found) -> Result<(), Error> {
        let mut seen = foldhash::HashMap::default();
        for folder in found.folders().map(|folder| self.names.folder().join(folder)) {
            self.staging.folder(&folder)?;
            // The files of one would replace those of the other.
            if let Some(other) = FileId::of_folder(&folder).and_then(|id| seen.insert(id, folder.clone())) {
                let message = format!("`{}` and `{}` are one folder here", other.display(), folder.display());
                let help = "if this file system ignores case, write the values in one case; else remove the link";
                return Err(Error::new(ErrorKind::Usage, Diagnostic::new(message).help(help)));
            }
        }
        Ok(())
    }

    fn count_file(&self) -> Result<(), Error> {
        if self.count.fetch_add(1, Relaxed) < MOST_FILES {
            return Ok(());
        }
        let error = Diagnostic::new(format!("a table would have more than {MOST_FILES} files"));
        Err(Error::new(ErrorKind::Usage, error.help("raise --file-size, or have fewer partitions or parts")))
    }
}

impl Writer<'_> {
    /// Writes the first file of the largest partition, from which all others guess how many rows fill one.
    fn learn_size(&self, all: &mut [Progress<'_>]) -> Result<Report, Error> {
        let largest = all.iter_mut().max_by_key(|progress| progress.partition.keys.rows);
        let Some((size, largest)) = self.files.request.file_size.zip(largest) else { return Ok(Report::default()) };
        largest.sizer = Some(Sizer::new(size));
        let report = self.write_next(largest, self.schedule.threads)?;
        let sizer = largest.sizer;
        all.iter_mut().for_each(|progress| progress.sizer = sizer);
        Ok(report)
    }

    /// A partition gets the share of the threads that it has of the rows, and at least one.
    fn threads_for(&self, partition: &Partition) -> usize {
        let share = partition.keys.rows as f64 / self.rows.max(1) as f64;
        ((share * self.schedule.threads as f64).round() as usize).max(1)
    }

    /// Writes several partitions at a time. They are begun in order, and the failure of the earliest is reported.
    fn write_all(&self, all: &mut [Progress<'_>]) -> Result<Report, Error> {
        let lent: usize = all.iter().map(|progress| self.threads_for(progress.partition) - 1).sum();
        let workers = self.schedule.threads.saturating_sub(lent).min(all.len());
        let (waiting, has_failed) = (Mutex::new(all.iter_mut().enumerate()), AtomicBool::new(false));
        let next = || if has_failed.load(Relaxed) { None } else { waiting.lock().next() };
        let work = || {
            let mut report = Report::default();
            while let Some((number, progress)) = next() {
                while !progress.is_done() {
                    let written = self.write_next(progress, self.threads_for(progress.partition));
                    report.add(
                        written.inspect_err(|_| has_failed.store(true, Relaxed)).map_err(|error| (number, error))?,
                    );
                }
            }
            Ok(report)
        };
        let mut outcomes: Vec<Result<Report, (usize, Error)>> = std::thread::scope(|scope| {
            // If the system has no more threads to give, fewer do the work.
            let others: Vec<_> =
                (1..workers).map_while(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
            let own = work();
            let others =
                others.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            others.chain([own]).collect()
        });
        outcomes.sort_by_key(|outcome| outcome.as_ref().err().map(|&(number, _)| number));
        let mut total = Report::default();
        for outcome in outcomes {
            let report = outcome.map_err(|(_, error)| error)?;
            total.rows += report.rows;
            total.busy.extend(report.busy);
        }
        Ok(total)
    }

    /// Writes the next file of a partition.
    fn write_next(&self, progress: &mut Progress<'_>, threads: usize) -> Result<Report, Error> {
        let &SplitFiles { request, part, to, names, staging, sources, .. } = self.files;
        self.files.count_file()?;
        let Partition { folder, keys } = progress.partition;
        let path = names.path_in(folder, part, progress.paths.len());
        let sink = FileSink::open(&path, staging, &request.control)?;
        refuse_terminal(to.format, sink.file())?;
        let (first, left) = (progress.rows, keys.rows - progress.rows);
        // A file may be written twice, so its rows count only once it is complete.
        let schedule = Schedule { threads, control: Arc::new(request.control.aside()), ..self.schedule.clone() };
        let write = |count: u64, out: &mut dyn Write| {
            let stored = StoredRows { store: self.found.store.clone(), list: keys.clone(), rows: first..first + count };
            let rows = ScheduledRows::of(self.source.of_stored(stored), schedule.clone());
            let table = TableOutput { schema: self.schema.clone(), header: self.header.to_owned(), rows };
            (to.format.write)(&[&table], &request.style, out).map_err(|stop| stop.into_error(sources))
        };
        let mut report = Report::default();
        report.rows = match &mut progress.sizer {
            None => {
                sink.fill(to.codec, threads, |out| write(left, out)).map(|written| report.add(written)).map(|()| left)
            }
            Some(sizer) => sizer.fill(left, |count, most| {
                sink.refill(most, to.codec, threads, |out| write(count, out).map(|written| report.add(written)))
            }),
        }?;
        let cycles = u128::from(request.cycles) * u128::from(report.rows) / u128::from(self.rows.max(1));
        request.control.advance(cycles as u64, report.rows);
        progress.rows += report.rows;
        progress.paths.push(path);
        Ok(report)
    }
}
