//! Programs that are written from a schema or from samples.

use super::Compiler;
use crate::diagnostics::Error;
use crate::draft::{self, Drafted};
use crate::engines::Engine;
use crate::run::Dialect;
use std::path::{Path, PathBuf};

/// The source of a program that fills a database's tables, or whose rows look like those of some files.
///
/// ```
/// let draft = polydat::Draft::from_schema("CREATE TABLE users (id serial PRIMARY KEY, email text UNIQUE)", None)?;
/// assert_eq!(polydat::compile(draft.source())?.tables().count(), 1);
/// # Ok::<(), polydat::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Draft {
    source: String,
    warnings: Vec<String>,
}

impl Draft {
    /// Reads files of SQL in their order, with `-` for standard input, or samples in CSV, JSON lines or Parquet.
    /// Without a dialect, the text tells it.
    pub fn from_files(paths: &[impl AsRef<Path>], dialect: Option<Dialect>) -> Result<Draft, Error> {
        let paths: Vec<PathBuf> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        draft::from_files(&paths, dialect).map(Draft::checked)
    }

    /// Reads the text of a schema.
    pub fn from_schema(sql: &str, dialect: Option<Dialect>) -> Result<Draft, Error> {
        draft::from_schema(sql, dialect).map(Draft::checked)
    }

    /// The program.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// What the program does not meet or leaves out, each as it is printed.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// A program that needs an edit is still of use, but the user must hear of that at once.
    fn checked((source, mut warnings): Drafted) -> Draft {
        if let Err(error) = Compiler::new().engine(Engine::Interpreter).compile(&source) {
            let error = error.to_string();
            warnings.push(format!("warning: the draft needs an edit: {}", error.trim_start_matches("error: ")));
        }
        Draft { source, warnings }
    }
}
