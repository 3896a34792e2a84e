//! `polydat.Kernel`

use crate::error::raised;
use crate::values;
use polydat::{InputIndex, Type};
use pyo3::prelude::*;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

/// One running copy of a program, for one thread at a time: `kernel[input] = value` sets, and `kernel[output]` pulls.
#[pyclass(mapping, module = "polydat")]
pub struct Kernel {
    /// It is never locked. Python needs `Sync`, and pyo3 already lets only one caller in.
    kernel: Mutex<Box<dyn polydat::Kernel>>,
    types: HashMap<InputIndex, Type>,
}

impl Kernel {
    pub fn new(program: &polydat::Program) -> Kernel {
        let (kernel, mut types) = (program.kernel(), HashMap::new());
        // A traversal's body may repeat a name of the top level, whose own comes first.
        for (index, ty) in program.inputs().filter_map(|(name, ty)| Some((kernel.input_index(name).ok()?, ty))) {
            types.entry(index).or_insert(ty);
        }
        Kernel { kernel: Mutex::new(kernel), types }
    }

    fn inner(&mut self) -> &mut dyn polydat::Kernel {
        &mut **self.kernel.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Kernel {
    fn __setitem__(&mut self, name: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let index = self.inner().input_index(name).map_err(raised)?;
        let ty = self.types[&index];
        let outcome = self.inner().set_input_at(index, values::from_python(name, value, ty)?);
        match outcome {
            Err(_) if ty == Type::Json && value.is_none() => {
                self.inner().set_input_at(index, serde_json::Value::Null.into())
            }
            outcome => outcome,
        }
        .map_err(raised)
    }

    fn __getitem__<'py>(&mut self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        values::to_python(py, self.inner().pull(name).map_err(raised)?)
    }

    /// The pulls so far, and the costly steps that they ran.
    #[getter]
    fn counts<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let counts = self.inner().counts();
        py.import("polydat")?.call_method1("Counts", (counts.pulls, counts.steps))
    }
}
