//! `polydat.Program`, and the functions that make one.

use crate::kernel::Kernel;
use crate::recipe::{Made, Recipe};
use crate::rows::{Choice, Rows};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyMapping, PyTuple};
use std::path::PathBuf;

/// Compiles source text. `params` assigns externs, and `libraries` are folders of modules.
#[pyfunction]
#[pyo3(signature = (source, *, params=None, seed=None, engine="auto", strict=false, libraries=None))]
pub fn compile(
    py: Python<'_>,
    source: String,
    params: Option<&Bound<'_, PyMapping>>,
    seed: Option<u64>,
    engine: &str,
    strict: bool,
    libraries: Option<Vec<PathBuf>>,
) -> PyResult<Program> {
    let libraries = libraries.into_iter().flatten().map(Into::into).collect();
    Program::new(py, Recipe { path: None, source, seed, engine: engine.to_owned(), strict, libraries }, params)
}

/// Compiles a file, with the options of `compile`. Modules and data files are also looked for beside it.
#[pyfunction]
#[pyo3(signature = (path, *, params=None, seed=None, engine="auto", strict=false, libraries=None))]
pub fn load(
    py: Python<'_>,
    path: PathBuf,
    params: Option<&Bound<'_, PyMapping>>,
    seed: Option<u64>,
    engine: &str,
    strict: bool,
    libraries: Option<Vec<PathBuf>>,
) -> PyResult<Program> {
    let (path, libraries) = (Some(path.into()), libraries.into_iter().flatten().map(Into::into).collect());
    Program::new(py, Recipe { path, source: String::new(), seed, engine: engine.to_owned(), strict, libraries }, params)
}

/// What a pickle calls, so it keeps its name and its place.
#[pyfunction]
pub fn restore(state: &Bound<'_, PyAny>) -> PyResult<Program> {
    Made::from_state(state).map(Program)
}

/// A compiled program. It never changes, and may be shared among threads and pickled.
#[pyclass(frozen, module = "polydat")]
pub struct Program(Made);

impl Program {
    fn new(py: Python<'_>, recipe: Recipe, params: Option<&Bound<'_, PyMapping>>) -> PyResult<Program> {
        let made = recipe.make(py, params, None)?;
        for warning in made.program.warnings() {
            crate::error::warn(py, &warning)?;
        }
        Ok(Program(made))
    }

    pub fn compiled(&self) -> &polydat::Program {
        &self.0.program
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        self.0.recipe.path.as_ref().map_or("<source>".to_owned(), |path| path.display().to_string())
    }
}

#[pymethods]
impl Program {
    /// The rows of a table, or the cycles of a program that has none.
    ///
    /// `start` and `count` narrow the rows of the root table (by default all) or the cycles (by default ten).
    /// `shard=(i, n)` keeps part `i` of `n` of those, and `threads` is by default one for each core.
    #[pyo3(signature = (table=None, *, start=0, count=None, outputs=None, shard=None, threads=None))]
    fn rows(
        program: Bound<'_, Self>,
        table: Option<String>,
        start: u64,
        count: Option<u64>,
        outputs: Option<Vec<String>>,
        shard: Option<(u64, u64)>,
        threads: Option<usize>,
    ) -> PyResult<Rows> {
        Rows::new(program, Choice { table, start, count, outputs, shard, threads })
    }

    /// A new kernel, whose inputs start at zero.
    fn kernel(&self, py: Python<'_>) -> Kernel {
        py.detach(|| Kernel::new(self.compiled()))
    }

    /// The type of each input, extern and `shared` binding, by name.
    #[getter]
    fn inputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        types(py, self.compiled().inputs())
    }

    /// The type of each output of the top level, by name.
    #[getter]
    fn outputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        types(py, self.compiled().outputs())
    }

    /// The tables by name, in the order of the source.
    #[getter]
    fn tables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (package, tables) = (py.import("polydat")?, PyDict::new(py));
        for table in self.compiled().tables() {
            let columns = types(py, table.columns().map(|column| (column.name, column.type_name)))?;
            let described = package.call_method1("Table", (table.parent(), table.row_count(), columns))?;
            tables.set_item(table.name(), described)?;
        }
        Ok(tables)
    }

    /// Whether it calls no node such as `counter` or `random_range`, and so gives the same rows every time.
    #[getter]
    fn deterministic(&self) -> bool {
        self.compiled().is_deterministic()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (py.import("polydat._native")?.getattr("restore")?, (self.0.to_state(py)?,)).into_pyobject(py)
    }

    fn __repr__(&self) -> String {
        format!("<polydat.Program of {}>", self.name())
    }
}

fn types<'py, 'a>(
    py: Python<'py>,
    wires: impl Iterator<Item = (&'a str, impl ToString)>,
) -> PyResult<Bound<'py, PyDict>> {
    wires.map(|(name, ty)| (name, ty.to_string())).into_py_dict(py)
}
