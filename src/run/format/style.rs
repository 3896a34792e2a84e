//! The options of the formats.

use super::compression::Compression;
use super::sql::Dialect;

#[derive(Clone, Default)]
pub(crate) struct Style {
    pub omits_header: bool,
    /// What stands for None in CSV.
    pub null: Option<String>,
    /// Whether CSV keeps a spreadsheet from taking a string for a formula.
    pub spreadsheet: bool,
    pub dialect: Dialect,
    /// Whether SQL fills tables that are there already.
    pub data_only: bool,
    pub compression: Option<Compression>,
    /// Whether other files hold rows of the same table.
    pub is_part: bool,
    /// Whether the rows go among those of other tables.
    pub is_merged: bool,
}
