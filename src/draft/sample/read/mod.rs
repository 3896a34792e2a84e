//! Going through a file once, row by row.

mod csv;
mod json;
#[cfg(feature = "arrow")]
mod parquet;
mod window;

use super::profile::Table;
use crate::diagnostics::{Diagnostic, Error, ErrorKind, Result, bail, quoted};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use window::Window;

#[derive(Clone, Copy)]
enum Format {
    Csv,
    Tsv,
    Json,
    Parquet,
}

#[derive(Clone, Copy)]
enum Packing {
    Plain,
    Gzip,
    Zstandard,
}

/// What a file's name tells.
pub(super) struct FileName {
    pub table: String,
    format: Format,
    packing: Packing,
}

impl FileName {
    pub fn of(path: &Path) -> Option<FileName> {
        let name = path.file_name()?.to_string_lossy();
        let (stem, extension) = name.rsplit_once('.')?;
        let (packing, (stem, extension)) = match &*extension.to_lowercase() {
            "gz" => (Packing::Gzip, stem.rsplit_once('.')?),
            "zst" => (Packing::Zstandard, stem.rsplit_once('.')?),
            _ => (Packing::Plain, (stem, extension)),
        };
        let format = match (&*extension.to_lowercase(), packing) {
            ("csv", _) => Format::Csv,
            ("tsv", _) => Format::Tsv,
            ("jsonl" | "ndjson" | "json", _) => Format::Json,
            ("parquet", Packing::Plain) => Format::Parquet,
            _ => return None,
        };
        // A dot would make the rest a table within a schema.
        let table = stem.trim().replace(|c: char| c == '.' || c.is_control(), "_");
        Some(FileName { table: if table.is_empty() { "sample".to_owned() } else { table }, format, packing })
    }

    pub fn read(&self, path: &Path, warnings: &mut Vec<String>) -> Result<Table, Error> {
        let shown = quoted(&path.display().to_string());
        let file = File::open(path).map_err(|error| Error::io(&format!("read {shown}"), &error))?;
        let mut table = Table::new(&self.table);
        self.fill(&mut table, file, warnings).map_err(|error| {
            let mut named = Diagnostic::new(format!("cannot draft from {shown}: {}", error.message()));
            if let Some(help) = error.advice() {
                named = named.help(help);
            }
            Error::new(ErrorKind::Compile, named)
        })?;
        Ok(table)
    }

    fn fill(&self, table: &mut Table, file: File, warnings: &mut Vec<String>) -> Result<()> {
        match self.format {
            Format::Csv => csv::read(self.window(file)?, None, table, warnings)?,
            Format::Tsv => csv::read(self.window(file)?, Some(b'\t'), table, warnings)?,
            Format::Json => json::read(self.window(file)?, table)?,
            #[cfg(feature = "arrow")]
            Format::Parquet => parquet::read(file, table)?,
            #[cfg(not(feature = "arrow"))]
            Format::Parquet => bail!("Parquet needs a build with the feature `arrow`"),
        }
        if table.rows == 0 {
            bail!("it has no rows");
        }
        if table.columns().next().is_none() {
            bail!("its rows share no member, and a rare name is not copied"; help "each row must be an object, on a line of its own or in one array that is the whole file");
        }
        Ok(())
    }

    fn window(&self, file: File) -> Result<Window> {
        let reader: Box<dyn Read> = match self.packing {
            Packing::Plain => Box::new(file),
            Packing::Gzip => Box::new(flate2::read::MultiGzDecoder::new(file)),
            Packing::Zstandard => Box::new(zstd::Decoder::new(file).map_err(unreadable)?),
        };
        Window::new(reader)
    }
}

fn unreadable(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(error.to_string())
}
