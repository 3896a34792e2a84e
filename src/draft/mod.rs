//! Drafting a program from a database's schema, or from samples of data.

mod sample;
mod schema;
mod text;

use crate::diagnostics::{Error, ErrorKind, Sources, quoted};
use crate::loader::read_text;
use crate::run::Dialect;
use std::path::{Path, PathBuf};
use text::ProgramText;

/// The text of a program, and warnings about what could not be put in it.
pub(crate) type Drafted = (String, Vec<String>);

pub(crate) fn from_files(paths: &[PathBuf], dialect: Option<Dialect>) -> Result<Drafted, Error> {
    if paths.iter().any(|path| sample::is_sample(path)) {
        return match dialect {
            Some(_) => Err(Error::usage("a dialect is only for a schema, and these files are samples")),
            None => sample::draft(paths).map(printed),
        };
    }
    let mut sources = Sources::default();
    for path in paths.iter().filter(|path| paths.len() == 1 || !undoes_a_migration(path)) {
        let name = if path == "-" { "<stdin>".to_owned() } else { path.display().to_string() };
        let text = match std::fs::File::open(path) {
            _ if path == "-" => read_text(std::io::stdin().lock(), &name),
            Ok(file) => read_text(file, &name),
            Err(error) => return Err(Error::io(&format!("read {}", quoted(&name)), &error)),
        };
        text.and_then(|text| sources.add(&name, text)).map_err(|error| Error::new(ErrorKind::Compile, error))?;
    }
    schema::draft(&sources, dialect).map(printed)
}

pub(crate) fn from_schema(sql: &str, dialect: Option<Dialect>) -> Result<Drafted, Error> {
    let mut sources = Sources::default();
    sources
        .add("<schema>", sql.trim_start_matches('\u{feff}').into())
        .map_err(|error| Error::new(ErrorKind::Compile, error))?;
    schema::draft(&sources, dialect).map(printed)
}

fn printed((program, warnings): (ProgramText, Vec<String>)) -> Drafted {
    // One that does not parse is still of use, and gets a warning later.
    let text = program.to_string();
    (crate::dsl::laid_out("<draft>", &text).unwrap_or(text), warnings)
}

/// Such files lie among the others, where `migrations/*.sql` finds them.
fn undoes_a_migration(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem == "down" || stem.ends_with(".down") || stem.ends_with(".rollback")
}
