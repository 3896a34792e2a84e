//! The delimiters of a template.

use crate::diagnostics::{Diagnostic, Result};

/// The strings that mark a template's holes and directives.
#[derive(Clone, Debug)]
pub(crate) struct Delimiters {
    pub open: String,
    pub close: String,
    pub sigil: String,
}

impl Default for Delimiters {
    fn default() -> Delimiters {
        Delimiters { open: "${".to_owned(), close: "}".to_owned(), sigil: "@".to_owned() }
    }
}

impl Delimiters {
    pub fn check(&self) -> Result<()> {
        if [&self.open, &self.close, &self.sigil].iter().any(|mark| mark.is_empty()) {
            return Err(Diagnostic::new("a delimiter or sigil cannot be empty"));
        }
        Ok(())
    }
}
