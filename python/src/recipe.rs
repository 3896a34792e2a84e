//! What a program is compiled from, which is also what it is pickled as.

use crate::error::{chosen, raised, usage};
use crate::values;
use polydat::{Compiler, Engine, Snapshot, Type, Value};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};
use std::collections::BTreeMap;
use std::ffi::OsString;

/// The form of a pickle. A release that changes it must still read the earlier ones.
const PICKLE_VERSION: u32 = 1;

const ENGINES: [(&str, Engine); 4] = [
    ("auto", Engine::Auto),
    ("interpreter", Engine::Interpreter),
    ("closures", Engine::Closures),
    ("native", Engine::Native),
];

/// As a `dict` it is plain data. Its paths are strings for that reason.
#[derive(FromPyObject, IntoPyObjectRef)]
#[pyo3(from_item_all)]
pub struct Recipe {
    /// The program's file, or else its text.
    pub path: Option<OsString>,
    pub source: String,
    pub seed: Option<u64>,
    pub engine: String,
    pub strict: bool,
    pub libraries: Vec<OsString>,
}

/// A recipe, and what came of it.
pub struct Made {
    pub recipe: Recipe,
    pub params: Vec<(String, Value)>,
    pub program: polydat::Program,
}

impl Recipe {
    /// Compiles the program, from the snapshot alone if there is one.
    pub fn make(
        self,
        py: Python<'_>,
        params: Option<&Bound<'_, PyMapping>>,
        snapshot: Option<Snapshot>,
    ) -> PyResult<Made> {
        let mut compiler = Compiler::new().engine(chosen("engine", &self.engine, &ENGINES)?).strict(self.strict);
        compiler = self.libraries.iter().fold(compiler, Compiler::library);
        compiler = self.seed.into_iter().fold(compiler, Compiler::seed);
        compiler = snapshot.into_iter().fold(compiler, Compiler::snapshot);
        let compile = |params: &[(String, Value)]| {
            let compiler = params.iter().fold(compiler.clone(), |all, (name, value)| all.assign(name, value.clone()));
            py.detach(|| match &self.path {
                Some(path) => compiler.compile_file(path),
                None => compiler.compile(&self.source),
            })
        };

        let given: Vec<(String, Bound<'_, PyAny>)> = params.map_or(Ok(Vec::new()), |all| all.items()?.extract())?;
        let (lists, others): (Vec<_>, Vec<_>) = given.into_iter().partition(|(_, value)| values::is_list(value));
        let mut params = Vec::new();
        for (name, value) in others {
            params.push((name.clone(), values::untyped(&name, &value)?));
        }
        // Only the program knows whether a list is JSON or a vector, so it is compiled without them first.
        let draft = if lists.is_empty() { None } else { compile(&params).ok() };
        for (name, value) in lists {
            let declared = draft.iter().flat_map(polydat::Program::inputs).find(|(known, _)| *known == name);
            let value = values::from_python(&name, &value, declared.map_or(Type::Json, |(_, ty)| ty))?;
            params.push((name, value));
        }
        let program = compile(&params).map_err(raised)?;
        Ok(Made { recipe: self, params, program })
    }
}

impl Made {
    pub fn to_state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (state, params, snapshot) = ((&self.recipe).into_pyobject(py)?, PyDict::new(py), self.program.snapshot());
        for (name, value) in &self.params {
            params.set_item(name, values::to_python(py, value.as_ref())?)?;
        }
        let files: BTreeMap<_, _> = snapshot.files.iter().map(|(path, text)| (path.as_os_str(), &**text)).collect();
        state.set_item("version", PICKLE_VERSION)?;
        state.set_item("params", params)?;
        state.set_item("files", files)?;
        state.set_item("variables", &snapshot.variables)?;
        state.set_item("temp_dir", &snapshot.temp_dir)?;
        state.set_item("now", snapshot.now)?;
        Ok(state)
    }

    pub fn from_state(state: &Bound<'_, PyAny>) -> PyResult<Made> {
        let version: u32 = state.get_item("version")?.extract()?;
        if version != PICKLE_VERSION {
            return Err(usage(format!(
                "this pickle is of version {version}, and polydat {} reads version {PICKLE_VERSION}; \
                 install the release that made it",
                polydat::VERSION
            )));
        }
        let files: BTreeMap<OsString, String> = state.get_item("files")?.extract()?;
        let mut snapshot = Snapshot::default();
        snapshot.files = files.into_iter().map(|(path, text)| (path.into(), text.into())).collect();
        snapshot.variables = state.get_item("variables")?.extract()?;
        snapshot.temp_dir = state.get_item("temp_dir")?.extract()?;
        snapshot.now = state.call_method1("get", ("now",))?.extract()?;
        state.extract::<Recipe>()?.make(state.py(), Some(state.get_item("params")?.cast()?), Some(snapshot))
    }
}
