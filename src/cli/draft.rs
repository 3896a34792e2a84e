//! `polydat draft`

use super::console::{notify, report};
use super::output::DialectName;
use crate::diagnostics::Error;
use clap::Args;
use std::path::PathBuf;

pub(super) const EXAMPLES: &str = "\
Examples:
  pg_dump --schema-only app | polydat draft - > app.polydat
  polydat draft migrations/*.sql > app.polydat
  polydat draft customers.csv orders.csv > shop.polydat";

#[derive(Args)]
pub(super) struct Draft {
    /// Files of SQL, with `-` for standard input; or samples in CSV, JSON lines or Parquet
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The database that the SQL is for [default: told from the text]
    #[arg(long, value_enum, ignore_case = true)]
    dialect: Option<DialectName>,
}

impl Draft {
    pub fn execute(&self) -> Result<(), Error> {
        let draft = crate::Draft::from_files(&self.files, self.dialect.map(Into::into))?;
        draft.warnings().iter().for_each(notify);
        report(draft.source(), false)
    }
}
