//! `polydat draft`

use super::console::{notify, report};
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
}

impl Draft {
    pub fn execute(&self) -> Result<(), Error> {
        let drafted = crate::draft::from_files(&self.files, None)?;
        drafted.warnings.iter().for_each(notify);
        report(&drafted.program, false)
    }
}
