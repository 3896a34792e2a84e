//! A run of rows, as a host asks for one.

use super::program::Program;
use crate::diagnostics::Error;
use crate::run::{Dialect, Format, Length, Parts, Run, RunControl, RunOptions};
use std::io::Write;
use std::ops::Range;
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
    order: RunOptions,
}

impl Rows {
    pub(crate) fn new(program: Program) -> Rows {
        Rows { program, order: RunOptions::default() }
    }

    /// The cycles, or the rows of each root table, whose children follow them. Cutting short a table that another
    /// written one looks up is refused.
    ///
    /// In a program with traversals, the start is the top level's one cycle, and the length caps the cycles
    /// of each activation.
    pub fn range(mut self, cycles: Range<u64>) -> Rows {
        self.order.request.start = cycles.start;
        self.order.length = Length::Cycles(cycles.end.saturating_sub(cycles.start));
        self
    }

    /// Only this table. Without it all are written, which needs [`Format::Sql`] or a folder if there are several.
    pub fn table(mut self, name: &str) -> Rows {
        self.order.tables = vec![name.to_owned()];
        self
    }

    /// Only the rows in which this wire holds, as the condition of an `if` would.
    pub fn filter(mut self, wire: &str) -> Rows {
        self.order.request.filter = Some(wire.to_owned());
        self
    }

    /// The most threads to use: by default, one on each core.
    pub fn threads(mut self, threads: usize) -> Rows {
        self.order.request.threads = threads;
        self
    }

    /// The wires of a row, in order. They may be inputs and externs too.
    pub fn outputs<S: Into<String>>(mut self, names: impl IntoIterator<Item = S>) -> Rows {
        self.order.request.selection = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Selects one wire, usually a tile, for [`Format::Text`].
    pub fn tile(self, name: &str) -> Rows {
        self.outputs([name])
    }

    /// Only part `index` of `count`, from 0. Of `R` cycles it starts at number `⌊index × R / count⌋`, so the parts' rows
    /// in order are those of the whole run.
    pub fn shard(mut self, index: u64, count: u64) -> Rows {
        self.order.parts = Some(Parts { count, only: Some(index) });
        self
    }

    /// Whether [`Format::Csv`] starts with the names of the columns, as it does by default.
    pub fn header(mut self, header: bool) -> Rows {
        self.order.request.style.omits_header = !header;
        self
    }

    /// What stands for None in [`Format::Csv`]. A value that has the same text is quoted.
    pub fn null(mut self, text: &str) -> Rows {
        self.order.request.style.null = Some(text.to_owned());
        self
    }

    /// Whether [`Format::Csv`] puts `'` before a string that a spreadsheet would take for a formula.
    pub fn spreadsheet(mut self, spreadsheet: bool) -> Rows {
        self.order.request.style.spreadsheet = spreadsheet;
        self
    }

    /// The database that [`Format::Sql`] is written for: by default, PostgreSQL.
    pub fn dialect(mut self, dialect: Dialect) -> Rows {
        self.order.request.style.dialect = dialect;
        self
    }

    /// Lets another thread stop the run by setting `flag`. It then fails after a whole row, with the
    /// [`Interrupted`](std::io::ErrorKind::Interrupted) kind of [`ErrorKind::Io`](crate::ErrorKind::Io), and replaces no file.
    pub fn cancel_on(mut self, flag: Arc<AtomicBool>) -> Rows {
        self.order.request.control = Arc::new(RunControl::cancelled_by(Some(flag)));
        self
    }

    /// Writes the rows in order, in large pieces, and flushes. After a failure, all earlier rows were written, whole.
    pub fn write(&self, format: Format, mut out: impl Write) -> Result<(), Error> {
        self.prepare(format)?.write(&mut out).map(drop)
    }

    /// Writes a file or a folder, as `polydat run --out` does. The extension chooses the format and the compression, as
    /// in `orders.csv.gz`; `.json` is one array. No file is replaced until all are complete, and none that the program
    /// reads. A folder that would then hold parts of two runs is refused. It needs the `cli` feature.
    #[cfg(feature = "cli")]
    pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<(), Error> {
        let target = crate::run::Destination::new(path.as_ref(), None);
        let target = target.map_err(|error| Error::new(crate::ErrorKind::Usage, error))?;
        let mut rows = self.clone();
        rows.order.request.is_json_array = target.is_json_array();
        rows.prepare(target.format)?.save(&target, self.program.origin(), &Default::default()).map(drop)
    }

    /// The rows as an Arrow [`RecordBatchReader`](arrow_array::RecordBatchReader), which knows its schema before any row
    /// is generated. A program of several tables needs [`table`](Rows::table). It needs the `arrow` feature.
    #[cfg(feature = "arrow")]
    pub fn record_batches(&self) -> Result<crate::RecordBatches, Error> {
        self.program.record_batches(self.order.clone())
    }

    fn prepare(&self, format: Format) -> Result<Run<'_>, Error> {
        let mut order = self.order.clone();
        order.request.format = Some(format);
        self.program.prepare(&order)
    }
}
