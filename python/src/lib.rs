//! The module `polydat._native`: a thin layer over the library's public API. Its types are in `polydat/_native.pyi`.
#![warn(clippy::undocumented_unsafe_blocks)]

mod draft;
mod error;
mod kernel;
mod program;
mod recipe;
mod rows;
mod signals;
mod stream;
mod values;

use pyo3::prelude::*;
use std::ffi::OsString;
use std::io::Write;

/// Runs the command line, the program's name first, and gives the exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| {
        let status = polydat::cli_main(arguments);
        // Rust does this when its own `main` returns.
        let _ = std::io::stdout().flush();
        status
    })
}

#[pymodule(module = "polydat")]
mod _native {
    #[pymodule_export]
    use crate::{
        draft::draft,
        kernel::Kernel,
        main,
        program::{Program, compile, load, restore},
        rows::Rows,
    };

    #[pymodule_export]
    const VERSION: &str = polydat::VERSION;
}
