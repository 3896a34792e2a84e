//! A run of rows, as a host asks for one.

use super::program::Program;
#[cfg(feature = "arrow")]
use super::record_batches::RecordBatches;
use crate::diagnostics::{Error, ErrorKind};
use crate::run::{Compression, Destination, Dialect, Format, Length, OutputFormat, Parts, Run, RunControl, RunOptions};
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A run of rows. The bytes never depend on the engine or the number of threads.
///
/// ```
/// let mut csv = Vec::new();
/// polydat::compile("id := cycle + 1  name := \"user {id}\"")?.rows().range(0..2).write(polydat::Format::Csv, &mut csv)?;
/// assert_eq!(csv, b"id,name\n1,user 1\n2,user 2\n");
/// # Ok::<(), polydat::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "nothing happens until the rows are written"]
pub struct Rows {
    program: Program,
    options: RunOptions,
}

impl Program {
    /// Rows to write, as `polydat run` does: by default all tables, or else the outputs of cycles 0 to 9.
    pub fn rows(&self) -> Rows {
        Rows { program: self.clone(), options: RunOptions::default() }
    }
}

impl Rows {
    /// The cycles, or the rows of each root table, whose children follow them. Cutting short a table that another
    /// written one looks up is refused.
    ///
    /// In a program with traversals, the start is the top level's one cycle, and the length caps the cycles
    /// of each activation.
    pub fn range(mut self, cycles: Range<u64>) -> Rows {
        self.options.request.start = cycles.start;
        self.options.length = Length::Cycles(cycles.end.saturating_sub(cycles.start));
        self
    }

    /// Only this table. Without it all are written, which needs [`Format::Sql`] or a folder if there are several.
    pub fn table(mut self, name: &str) -> Rows {
        self.options.tables = vec![name.to_owned()];
        self
    }

    /// Only the rows in which this wire holds, as the condition of an `if` would.
    pub fn filter(mut self, wire: &str) -> Rows {
        self.options.request.filter = Some(wire.to_owned());
        self
    }

    /// The most threads to use: by default, one on each core.
    pub fn threads(mut self, threads: usize) -> Rows {
        self.options.request.threads = threads;
        self
    }

    /// The wires of a row, in order. They may be inputs and externs too.
    pub fn outputs<S: Into<String>>(mut self, names: impl IntoIterator<Item = S>) -> Rows {
        self.options.request.selection = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Selects one wire, usually a tile, for [`Format::Text`].
    pub fn tile(self, name: &str) -> Rows {
        self.outputs([name])
    }

    /// Only part `index` of `count`, from 0. Of `R` cycles it starts at number `⌊index × R / count⌋`, so the parts' rows
    /// in order are those of the whole run.
    pub fn shard(mut self, index: u64, count: u64) -> Rows {
        self.options.parts = Some(Parts { count, only: Some(index) });
        self
    }

    /// Whether [`Format::Csv`] starts with the names of the columns, as it does by default.
    pub fn header(mut self, header: bool) -> Rows {
        self.options.request.style.omits_header = !header;
        self
    }

    /// What stands for None in [`Format::Csv`]. A value that has the same text is quoted.
    pub fn null(mut self, text: &str) -> Rows {
        self.options.request.style.null = Some(text.to_owned());
        self
    }

    /// Whether [`Format::Csv`] puts `'` before a string that a spreadsheet would take for a formula.
    pub fn spreadsheet(mut self, spreadsheet: bool) -> Rows {
        self.options.request.style.spreadsheet = spreadsheet;
        self
    }

    /// The database that [`Format::Sql`] is written for: by default, PostgreSQL.
    pub fn dialect(mut self, dialect: Dialect) -> Rows {
        self.options.request.style.dialect = dialect;
        self
    }

    /// Whether [`Format::Sql`] creates nothing, and fills the tables that the database has. Any other format is then refused.
    pub fn data_only(mut self, data_only: bool) -> Rows {
        self.options.request.style.data_only = data_only;
        self
    }

    /// How a Parquet file is compressed: by default, with Snappy. Any other format is then refused.
    pub fn compression(mut self, compression: Compression) -> Rows {
        self.options.request.style.compression = Some(compression);
        self
    }

    /// Has [`save`](Rows::save) write Hive's folders for these wires, such as `TABLE/year=2024/month=1/`, and leave them
    /// out of the files. Among several tables, each is partitioned by those that are its columns.
    pub fn partition_by<S: Into<String>>(mut self, names: impl IntoIterator<Item = S>) -> Rows {
        self.options.request.partition_by = names.into_iter().map(Into::into).collect();
        self
    }

    /// Has [`save`](Rows::save) write a folder, in which each file ends within a tenth of so many bytes.
    pub fn file_size(mut self, bytes: u64) -> Rows {
        self.options.request.file_size = Some(bytes);
        self
    }

    /// Lets another thread stop the run by setting `flag`. It then fails after a whole row, with the
    /// [`Interrupted`](std::io::ErrorKind::Interrupted) kind of [`ErrorKind::Io`](crate::ErrorKind::Io), and replaces no file.
    pub fn cancel_on(mut self, flag: Arc<AtomicBool>) -> Rows {
        self.options.request.control = Arc::new(RunControl::cancelled_by(Some(flag)));
        self
    }

    /// Writes the rows in order, in large pieces, and flushes. After a failure, all earlier rows were written, whole.
    pub fn write(&self, format: Format, mut out: impl Write) -> Result<(), Error> {
        self.prepare(format.spec())?.write(&mut out).map(drop)
    }

    /// Writes a file or a folder, as `polydat run --out` does. The extension chooses the format and the compression, as
    /// in `orders.csv.gz`; `.json` is one array. No file is replaced until all are complete, and none that the program
    /// reads. A folder that would then hold parts of two runs is refused.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let destination = Destination::new(path.as_ref(), None).map_err(|error| Error::new(ErrorKind::Usage, error))?;
        self.prepare(destination.format)?.save(&destination, self.program.made_from(), &Default::default()).map(drop)
    }

    /// The rows as an Arrow [`RecordBatchReader`](arrow_array::RecordBatchReader), which knows its schema before any row
    /// is generated. A program of several tables needs [`table`](Rows::table). It needs the `arrow` feature.
    #[cfg(feature = "arrow")]
    pub fn record_batches(&self) -> Result<RecordBatches, Error> {
        RecordBatches::new(self.program.clone(), self.options.clone())
    }

    fn prepare(&self, format: &'static OutputFormat) -> Result<Run<'_>, Error> {
        let mut options = self.options.clone();
        options.request.format = Some(format);
        self.program.prepare(&options)
    }
}
