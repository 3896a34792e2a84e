//! The options that say where the rows go, and in what form.

use super::values;
use super::values::Emit;
use crate::diagnostics::{Error, ErrorKind};
use crate::run::format::{CSV, SQL, TSV};
use crate::run::{Compression, Destination, Dialect, OutputFormat, Parts, Style};
use clap::{Args, ValueEnum};
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct Output {
    #[arg(long, value_name = "FORMAT", value_parser = values::emit)]
    #[arg(help = format!("The format: {} or tile:NAME [default: csv; on a terminal, a table]", OutputFormat::names("")))]
    emit: Option<Emit>,
    /// A file, whose extension tells the format (a further .gz or .zst compresses), or a folder for several
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Cut the rows into N parts, a file each
    #[arg(long, value_name = "N", value_parser = values::parts, requires = "out")]
    parts: Option<Parts>,
    /// Write only part I of N, from 0
    #[arg(long, value_name = "I/N", value_parser = values::shard)]
    shard: Option<Parts>,
    /// Write Hive's folders, such as year=2024/month=1/, for these columns
    #[arg(long, value_name = "A,B", value_parser = values::columns, requires = "out")]
    pub partition_by: Vec<String>,
    /// Start a new file near this size, such as 256MB
    #[arg(long, value_name = "SIZE", value_parser = values::size, requires = "out")]
    pub file_size: Option<u64>,
    /// For parquet: how it is compressed [default: snappy]
    #[arg(long, value_enum, value_name = "CODEC", ignore_case = true)]
    compression: Option<CompressionName>,
    /// For csv: leave out the line of names
    #[arg(long)]
    no_header: bool,
    /// For csv: what stands for None; a value that has the same text is quoted
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Option<String>,
    /// For csv: put ' before a string that a spreadsheet would take for a formula
    #[arg(long)]
    spreadsheet: bool,
    /// For sql: the database [default: postgres]
    #[arg(long, value_enum, ignore_case = true)]
    dialect: Option<DialectName>,
    /// For sql: create nothing, and fill the tables that the database has
    #[arg(long)]
    data_only: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum DialectName {
    #[value(alias = "postgresql")]
    Postgres,
    #[value(alias = "mariadb")]
    Mysql,
    Sqlite,
    Duckdb,
}

impl From<DialectName> for Dialect {
    fn from(name: DialectName) -> Dialect {
        match name {
            DialectName::Postgres => Dialect::Postgres,
            DialectName::Mysql => Dialect::MySql,
            DialectName::Sqlite => Dialect::Sqlite,
            DialectName::Duckdb => Dialect::DuckDb,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum CompressionName {
    Zstd,
    Snappy,
    None,
}

impl Output {
    /// The files to write, unless the rows go to stdout.
    pub fn destination(&self) -> Result<Option<Destination>, Error> {
        let path = self.out.as_deref().filter(|path| !matches!(path.to_str(), Some("-" | "/dev/stdout")));
        if path.is_none() && self.parts.is_some() && self.shard.is_none() {
            return Err(Error::usage("--parts writes a file for each part, so --out must name a folder"));
        }
        let Some(path) = path else { return Ok(None) };
        let refused = |error| Error::new(ErrorKind::Usage, error);
        let destination = Destination::new(path, self.format()).map_err(refused)?;
        if self.emit.as_ref().is_some_and(|emit| !emit.is_any_json) {
            destination.check_holds_lines().map_err(refused)?;
        }
        Ok(Some(destination))
    }

    /// The format that `--emit` names.
    pub fn format(&self) -> Option<&'static OutputFormat> {
        self.emit.as_ref().map(|emit| emit.format)
    }

    pub fn tile(&self) -> Option<&str> {
        self.emit.as_ref()?.tile.as_deref()
    }

    pub fn parts(&self) -> Result<Option<Parts>, Error> {
        match (self.parts, self.shard) {
            (Some(parts), Some(shard)) if parts.count != shard.count => {
                Err(Error::usage(format!("--parts asks for {} parts, but --shard for {}", parts.count, shard.count)))
            }
            (parts, shard) => Ok(shard.or(parts)),
        }
    }

    /// The options of the format. One that belongs to another format is refused, since it would do nothing.
    pub fn style(&self, format: Option<&'static OutputFormat>) -> Result<Style, Error> {
        let options = [
            (self.no_header && format != Some(&TSV), "--no-header", &CSV),
            (self.null.is_some(), "--null", &CSV),
            (self.spreadsheet, "--spreadsheet", &CSV),
            (self.dialect.is_some(), "--dialect", &SQL),
            (self.data_only, "--data-only", &SQL),
        ];
        if let Some((_, option, owner)) =
            options.iter().find(|(is_given, _, owner)| *is_given && format != Some(*owner))
        {
            return Err(Error::usage(format!("{option} is only for --emit {}", owner.name)));
        }
        let dialect = self.dialect.map(Dialect::from).unwrap_or_default();
        let compression = self.compression.map(|name| match name {
            CompressionName::Zstd => Compression::Zstd,
            CompressionName::Snappy => Compression::Snappy,
            CompressionName::None => Compression::None,
        });
        Ok(Style {
            omits_header: self.no_header,
            null: self.null.clone(),
            spreadsheet: self.spreadsheet,
            dialect,
            data_only: self.data_only,
            compression,
            ..Style::default()
        })
    }
}
