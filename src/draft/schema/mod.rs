//! From the DDL of a database to a program that fills it.
//!
//! `statements` cuts the text, `read` parses what shapes tables, and `catalog` and `changes` apply that to the `model`.
//! `resolve` turns each check into `limits` on columns. `plan` and `sizes` lay the rows out, and `write` gives the text.

mod catalog;
mod changes;
mod condition;
mod hints;
mod kind;
mod limits;
mod model;
mod pattern;
mod plan;
mod read;
mod resolve;
mod sizes;
mod statements;
mod values;
mod write;

use super::text::ProgramText;
use crate::diagnostics::{Diagnostic, Error, ErrorKind, Sources};
use crate::run::Dialect;

/// A schema that is short of its tables may have a warning for each.
const MOST_WARNINGS: usize = 200;

/// The program for the schema that some files make, in their order, and the warnings.
pub(super) fn draft(sources: &Sources, dialect: Option<Dialect>) -> Result<(ProgramText, Vec<String>), Error> {
    let files = Vec::from_iter(sources.files().map(|(_, text, offset)| (text, offset)));
    let dialect = dialect.or_else(|| statements::dialect_of(files.iter().map(|&(text, _)| text)));
    let schema = read::read(files.into_iter(), dialect.unwrap_or(Dialect::Postgres));
    let mut schema = schema.map_err(|error| sources.error(ErrorKind::Compile, &error))?;
    if dialect.is_none() {
        schema.notes.push(
            "Nothing in the schema tells its database. If that is not PostgreSQL, draft again with --dialect."
                .to_owned(),
        );
    }
    if schema.live().next().is_none() {
        let help = "a schema is SQL with `CREATE TABLE`, and a sample is a file that ends in .csv, .jsonl or .parquet";
        return Err(Error::new(ErrorKind::Compile, Diagnostic::new("there is no table to fill").help(help)));
    }
    let mut warnings =
        Vec::from_iter(schema.warnings.iter().take(MOST_WARNINGS).map(|warning| sources.draw("warning", warning)));
    let more = schema.warnings.len() - warnings.len();
    warnings.extend((more > 0).then(|| format!("warning: {more} more are left out")));
    Ok((write::program(&schema), warnings))
}
