//! Drafting a program whose rows look like those of some files.
//!
//! `read/` goes through each file once, and `profile/` sums it up in bounded memory. `links` finds the keys between
//! the files, and `write/` makes the program. A value reaches `write/` only through `Frequent::common`, which holds
//! back the rare ones, or as a number that is rounded there.

mod links;
mod names;
mod profile;
mod read;
mod write;

use super::text::ProgramText;
use crate::diagnostics::{Error, quoted};
use profile::Table;
use read::FileName;
use std::path::{Path, PathBuf};

/// How many rows must have a value for it to be copied.
const COMMON: u64 = 20;

pub(super) fn is_sample(path: &Path) -> bool {
    FileName::of(path).is_some()
}

/// The program, and warnings.
pub(super) fn draft(paths: &[PathBuf]) -> Result<(ProgramText, Vec<String>), Error> {
    let (mut tables, mut warnings) = (Vec::<Table>::new(), Vec::new());
    for path in paths {
        let shown = quoted(&path.display().to_string());
        let Some(file) = FileName::of(path) else {
            return Err(Error::usage(format!(
                "{shown} is no sample: those end in .csv, .tsv, .jsonl, .json or .parquet"
            )));
        };
        if tables.iter().any(|table| table.name.to_lowercase() == file.table.to_lowercase()) {
            let name = quoted(&file.table);
            return Err(Error::usage(format!("{shown} would be a second table named {name}: rename one of the files")));
        }
        tables.push(file.read(path, &mut warnings)?);
    }
    let program = write::program(&tables, &links::find(&tables), &mut warnings);
    Ok((program, warnings))
}
