//! `polydat.Rows`

use crate::error::{chosen, raised, usage};
use crate::program::Program;
use crate::signals;
use crate::stream::Stream;
use arrow_array::RecordBatchReader;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_schema::ffi::FFI_ArrowSchema;
use polydat::{Compression, Dialect};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;

pub const DIALECTS: [(&str, Dialect); 4] = [
    ("postgres", Dialect::Postgres),
    ("mysql", Dialect::MySql),
    ("sqlite", Dialect::Sqlite),
    ("duckdb", Dialect::DuckDb),
];
const COMPRESSIONS: [(&str, Compression); 3] =
    [("zstd", Compression::Zstd), ("snappy", Compression::Snappy), ("none", Compression::None)];
/// As for `polydat run`.
const USUAL_CYCLES: u64 = 10;

#[derive(FromPyObject)]
enum Names {
    #[pyo3(annotation = "str")]
    One(String),
    #[pyo3(annotation = "Sequence[str]")]
    Several(Vec<String>),
}

/// The arguments of `Program.rows`.
#[derive(IntoPyObjectRef)]
pub struct Choice {
    pub table: Option<String>,
    pub start: u64,
    pub count: Option<u64>,
    pub outputs: Option<Vec<String>>,
    pub shard: Option<(u64, u64)>,
    pub threads: Option<usize>,
}

impl Choice {
    fn rows_of(&self, program: &polydat::Program) -> PyResult<polydat::Rows> {
        let end = match program.tables().next() {
            Some(_) => self.start.saturating_add(self.count.unwrap_or(u64::MAX)),
            None => (self.start.checked_add(self.count.unwrap_or(USUAL_CYCLES)))
                .ok_or_else(|| usage("start + count must be less than 2^64".to_owned()))?,
        };
        let mut rows = program.rows().range(self.start..end);
        if let Some(table) = &self.table {
            rows = rows.table(table);
        }
        if let Some(outputs) = &self.outputs {
            rows = rows.outputs(outputs);
        }
        if let Some((index, count)) = self.shard {
            rows = rows.shard(index, count);
        }
        if let Some(threads) = self.threads {
            rows = rows.threads(threads);
        }
        Ok(rows)
    }
}

/// Rows that DuckDB, Polars, pyarrow and any other reader of Arrow streams take directly.
///
/// It holds none of them: each reading generates them anew, in bounded memory.
#[pyclass(frozen, module = "polydat")]
pub struct Rows {
    rows: polydat::Rows,
    program: Py<Program>,
    choice: Choice,
}

impl Rows {
    pub fn new(program: Bound<'_, Program>, choice: Choice) -> PyResult<Rows> {
        let compiled = program.get().compiled();
        let rows = choice.rows_of(compiled)?;
        // A wrong name is told here, before a reader can wrap the error. Some rows fit files, though, and no one schema.
        if compiled.traversals() == 0 && (choice.table.is_some() || compiled.tables().count() < 2) {
            program.py().detach(|| rows.record_batches()).map_err(raised)?;
        }
        Ok(Rows { rows, program: program.unbind(), choice })
    }
}

#[pymethods]
impl Rows {
    /// Writes a file or a folder, as `polydat run --out` does. The extension chooses the format and the compression.
    ///
    /// `header`, `null` and `spreadsheet` are for CSV, `dialect` and `data_only` for SQL, and `compression` for Parquet.
    /// `partition_by` names the columns of Hive's folders, and `file_size` the bytes near which a file ends.
    #[pyo3(signature = (
        path, *, header=true, null=None, spreadsheet=false, dialect="postgres", data_only=false, compression=None,
        partition_by=None, file_size=None
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn write(
        &self,
        py: Python<'_>,
        path: PathBuf,
        header: bool,
        null: Option<&str>,
        spreadsheet: bool,
        dialect: &str,
        data_only: bool,
        compression: Option<&str>,
        partition_by: Option<Names>,
        file_size: Option<u64>,
    ) -> PyResult<()> {
        let cancel = Arc::<AtomicBool>::default();
        let mut rows = self.rows.clone().cancel_on(cancel.clone()).header(header).spreadsheet(spreadsheet);
        rows = rows.dialect(chosen("dialect", dialect, &DIALECTS)?).data_only(data_only);
        if let Some(text) = null {
            rows = rows.null(text);
        }
        if let Some(name) = compression {
            rows = rows.compression(chosen("compression", name, &COMPRESSIONS)?);
        }
        rows = match partition_by {
            Some(Names::One(name)) => rows.partition_by([name]),
            Some(Names::Several(names)) => rows.partition_by(names),
            None => rows,
        };
        if let Some(bytes) = file_size {
            rows = rows.file_size(bytes);
        }
        // The thread holds the sender until it ends.
        let (sender, mut ended) = channel::<()>();
        let writer = std::thread::Builder::new().spawn(move || {
            let _sender = sender;
            rows.save(path)
        })?;
        if let Err(interruption) = signals::receive(py, &mut ended) {
            cancel.store(true, Ordering::Relaxed);
            // It removes its temporary files, unless a second Ctrl-C will not wait for that.
            signals::receive(py, &mut ended)?;
            return Err(interruption);
        }
        writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(raised)
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let schema = py.detach(|| self.rows.record_batches()).map_err(raised)?.schema();
        let schema = FFI_ArrowSchema::try_from(&*schema).map_err(|error| usage(error.to_string()))?;
        PyCapsule::new_with_value(py, schema, c"arrow_schema")
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface lets a producer keep to its own schema, and leaves casts to the reader.
        drop(requested_schema);
        let stream = Stream::open(py, &self.rows)?;
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(stream)), c"arrow_array_stream")
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (&Py<Program>,))> {
        let choice = (&self.choice).into_pyobject(py)?;
        Ok((py.import("operator")?.call_method("methodcaller", ("rows",), Some(&choice))?, (&self.program,)))
    }

    fn __repr__(&self) -> String {
        let table = self.choice.table.as_ref().map_or(String::new(), |table| format!("{table} in "));
        format!("<polydat.Rows of {table}{}>", self.program.get().name())
    }
}
