//! The name that Hive gives to the folder of a value.

use crate::diagnostics::{Diagnostic, Result, quoted};
use std::fmt::Write;

const NONE: &str = "__HIVE_DEFAULT_PARTITION__";
/// These and the control characters of ASCII, as in Hive's `FileUtils.escapePathName`.
const ESCAPED: &str = "\"#%'*/:=?[\\]^{";
/// The longest name that the usual file systems take.
const MOST_BYTES: usize = 255;

/// It starts with the column and has no separator, so no value leads anywhere but into the folder that it is put in.
pub(super) fn folder_name(column: &str, value: Option<&str>) -> Result<String> {
    let mut name = crate::text::as_file_name(column) + "=";
    let Some(text) = value else { return Ok(name + NONE) };
    if text.is_empty() || text == NONE {
        let error = Diagnostic::new(format!("`{column}` is {text:?}, which readers of folders cannot tell from None"));
        let help = format!("give such rows another text, or None, as in `if x == {text:?} {{ null }} else {{ x }}`");
        return Err(error.help(help));
    }
    // DuckDB takes this for None too, but only if it has no escape.
    let looks_absent = text.eq_ignore_ascii_case("null");
    for (place, c) in text.chars().enumerate().take(MOST_BYTES) {
        if c.is_ascii_control() || ESCAPED.contains(c) || looks_absent && place == 0 {
            _ = write!(name, "%{:02X}", c as u8);
        } else {
            name.push(c);
        }
    }
    if name.len() > MOST_BYTES {
        let message = format!("the folder of `{column}` for {} would have a name of over 255 bytes", quoted(text));
        return Err(Diagnostic::new(message).help("partition by something shorter, such as a part or a hash of it"));
    }
    Ok(name)
}
