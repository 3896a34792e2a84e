//! What a format declares, and finding one by its name.

use super::lines::write_lines;
use super::style::Style;
use super::table::TableOutput;
use crate::diagnostics::Result;
use crate::ir::{Graph, WriteOp};
use crate::run::report::{Report, Stop};
use crate::run::schema::{Field, Schema};
use std::io::Write;

/// A format. With `inventory::submit!(&THE_FORMAT)`, `--emit` and the extension of a file can name it.
pub(crate) struct OutputFormat {
    /// Its name, which is also the extension of its files.
    pub name: &'static str,
    /// Its other names, and further extensions that are no names.
    pub aliases: &'static [&'static str],
    pub extensions: &'static [&'static str],
    pub is_binary: bool,
    /// Whether one stream can hold several tables.
    pub holds_tables: bool,
    /// Whether one stream can hold the rows of several ordered tables, in their common order.
    pub merges_tables: bool,
    /// The form of it that standard output gets, if that is another.
    pub on_stdout: Option<&'static OutputFormat>,
    /// Appends the skeleton of a row, with its line end, or refuses the schema. That has at least one field.
    pub row: fn(&mut Graph, &Schema, &Style, &mut Vec<WriteOp>) -> Result<()>,
    /// The text before the first row.
    pub header: fn(&Schema, &Style) -> String,
    /// How a column is declared, if the format has one schema for all rows. Traversals must then agree on those.
    pub column_type: Option<fn(&Schema, &Field, &Style) -> String>,
    /// Writes the header, the rows and whatever stands around them. Unless it `holds_tables` it gets one table,
    /// or without a `column_type`, one for each traversal.
    pub write: fn(&[&TableOutput<'_>], &Style, &mut dyn Write) -> Result<Report, Stop>,
}

inventory::collect!(&'static OutputFormat);

impl OutputFormat {
    /// The defaults: text that is written as it comes, after its header.
    pub const LINES: OutputFormat = OutputFormat {
        name: "",
        aliases: &[],
        extensions: &[],
        is_binary: false,
        holds_tables: false,
        merges_tables: false,
        on_stdout: None,
        row: |_, _, _, _| Ok(()),
        header: |_, _| String::new(),
        column_type: None,
        write: write_lines,
    };

    /// Those that can be named, in the order of their names.
    pub fn all() -> Vec<&'static OutputFormat> {
        let mut formats: Vec<_> = inventory::iter::<&OutputFormat>().copied().collect();
        formats.sort_by_key(|format| format.name);
        formats
    }

    pub fn named(name: &str) -> Option<&'static OutputFormat> {
        let name = name.to_ascii_lowercase();
        OutputFormat::all().into_iter().find(|format| format.name == name || format.aliases.contains(&&*name))
    }

    pub fn of_extension(extension: &str) -> Option<&'static OutputFormat> {
        let other = || OutputFormat::all().into_iter().find(|format| format.extensions.contains(&extension));
        OutputFormat::named(extension).or_else(other)
    }

    /// The names of all, each after a prefix, for a message.
    pub fn names(prefix: &str) -> String {
        OutputFormat::all().iter().map(|format| format!("{prefix}{}", format.name)).collect::<Vec<_>>().join(", ")
    }
}

impl PartialEq for OutputFormat {
    fn eq(&self, other: &OutputFormat) -> bool {
        std::ptr::eq(self, other)
    }
}
