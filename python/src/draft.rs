//! `polydat.draft`

use crate::error::{chosen, raised, usage, warn};
use crate::rows::DIALECTS;
use polydat::Draft;
use pyo3::prelude::*;
use std::path::PathBuf;

/// Gives the source of a program that fills a database's tables, or whose rows look like those of some files.
///
/// `files` are SQL, or samples in CSV, JSON lines or Parquet. `sql` is the text of a schema, in their place.
#[pyfunction]
#[pyo3(signature = (*files, sql=None, dialect=None))]
pub fn draft(py: Python<'_>, files: Vec<PathBuf>, sql: Option<&str>, dialect: Option<&str>) -> PyResult<String> {
    let dialect = dialect.map(|name| chosen("dialect", name, &DIALECTS)).transpose()?;
    let draft = match (sql, files.is_empty()) {
        (Some(sql), true) => py.detach(|| Draft::from_schema(sql, dialect)),
        (None, false) => py.detach(|| Draft::from_files(&files, dialect)),
        _ => return Err(usage("give either the paths of files or `sql=`".to_owned())),
    };
    let draft = draft.map_err(raised)?;
    draft.warnings().iter().try_for_each(|warning| warn(py, warning))?;
    Ok(draft.source().to_owned())
}
