//! The library's errors as `polydat.Error`, and its warnings.

use polydat::ErrorKind;
use pyo3::prelude::*;

pyo3::import_exception!(polydat, Error);

pub fn raised(error: polydat::Error) -> PyErr {
    let kind = match error.kind() {
        ErrorKind::Compile => "compile",
        ErrorKind::Usage => "usage",
        ErrorKind::Io(_) => "io",
        _ => "runtime",
    };
    let position = error.position().map(|at| (at.file().to_owned(), at.line(), at.column()));
    Error::new_err((error.message().to_owned(), kind, position, error.to_string()))
}

pub fn warn(py: Python<'_>, warning: &str) -> PyResult<()> {
    let category = py.import("polydat")?.getattr("CompileWarning")?;
    py.import("warnings")?.call_method1("warn", (warning.trim_start_matches("warning: "), category)).map(drop)
}

pub fn usage(message: String) -> PyErr {
    Error::new_err((message,))
}

/// The value that an option's `name` stands for.
pub fn chosen<T: Copy>(option: &str, name: &str, known: &[(&str, T)]) -> PyResult<T> {
    known.iter().find(|(known, _)| *known == name).map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = known.iter().map(|&(name, _)| name).collect();
        usage(format!("unknown {option} {name:?}; choose one of {}", names.join(", ")))
    })
}
