//! Drafting a program from a database's schema, or from samples of data.

#![allow(dead_code)]

mod sample;
mod text;

use crate::diagnostics::Error;
use crate::run::Dialect;
use std::path::PathBuf;
use text::ProgramText;

/// The text of a program, and what could not be put in it.
pub(crate) struct Drafted {
    pub program: String,
    pub warnings: Vec<String>,
}

impl From<(ProgramText, Vec<String>)> for Drafted {
    fn from((program, warnings): (ProgramText, Vec<String>)) -> Drafted {
        Drafted { program: program.to_string(), warnings }
    }
}

pub(crate) fn from_files(paths: &[PathBuf], _dialect: Option<Dialect>) -> Result<Drafted, Error> {
    if paths.iter().any(|path| sample::is_sample(path)) {
        return sample::draft(paths).map(Drafted::from);
    }
    Err(Error::usage("no file is a schema or a sample"))
}
