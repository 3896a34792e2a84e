//! A tile as a host gives it, not yet parsed.

use super::template::Encoding;
use crate::diagnostics::Result;
use crate::value::{Json, View};
use std::sync::Arc;

/// A template, for [`Compiler::tile`](crate::Compiler::tile). Its holes read the program's wires, and it becomes an
/// output. It is checked when the program is compiled, and errors point into its own text, as the file `<tile NAME>`.
///
/// ```
/// use polydat::tile::{Encoding, Tile};
///
/// let insert = Tile::new("insert", Encoding::Sql, "insert into t values (<<name>>)").delimiters("<<", ">>");
/// let doc = Tile::structural("doc", serde_json::json!({"ns": ["#for n in 1..3", "${n}"]})).sigil("#").strict(true);
/// let inner = Tile::new("inner", Encoding::Json, "by ${name}").instring(true);
/// let mut kernel = polydat::Compiler::new().tile(insert).tile(doc).tile(inner).compile(r#"name := "O'Hara""#)?.kernel();
/// assert_eq!(kernel.pull("insert")?.as_str(), Some("insert into t values ('O''Hara')"));
/// assert_eq!(kernel.pull("doc")?.as_str(), Some(r#"{"ns": [1,2]}"#));
/// assert_eq!(kernel.pull("inner")?.as_str(), Some("by O'Hara"));
/// # Ok::<(), polydat::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a tile does nothing until it is given to a compiler"]
pub struct Tile {
    pub(crate) name: String,
    pub(crate) encoding: Encoding,
    /// An error if a structural template exceeds the limits of a value.
    pub(crate) text: Result<Arc<str>>,
    pub(crate) is_structural: bool,
    pub(crate) delimiters: Option<(String, String)>,
    pub(crate) sigil: Option<String>,
    pub(crate) strict: bool,
    pub(crate) in_string: bool,
    pub(crate) compact: bool,
}

impl Tile {
    /// A tile from template text, which is taken as it is: no escape is read, and no indentation removed.
    pub fn new(name: &str, encoding: Encoding, template: &str) -> Tile {
        Tile {
            name: name.to_owned(),
            encoding,
            text: Ok(template.into()),
            is_structural: false,
            delimiters: None,
            sigil: None,
            strict: false,
            in_string: false,
            compact: false,
        }
    }

    /// A JSON tile from a document whose strings hold the holes and directives, as for `polytile_json`.
    pub fn structural(name: &str, template: serde_json::Value) -> Tile {
        let text = Json::try_from(template).map(|json| View::Json(&json).shown().into());
        Tile { text, is_structural: true, ..Tile::new(name, Encoding::Json, "") }
    }

    /// The marks around a hole, in place of the compiler's defaults.
    pub fn delimiters(mut self, open: &str, close: &str) -> Tile {
        self.delimiters = Some((open.to_owned(), close.to_owned()));
        self
    }

    /// The prefix of directives, in place of the compiler's default.
    pub fn sigil(mut self, sigil: &str) -> Tile {
        self.sigil = Some(sigil.to_owned());
        self
    }

    /// Refuses a hole whose value is not of the type that it declares.
    pub fn strict(mut self, strict: bool) -> Tile {
        self.strict = strict;
        self
    }

    /// Says that the template starts inside a string of its encoding.
    pub fn instring(mut self, in_string: bool) -> Tile {
        self.in_string = in_string;
        self
    }

    /// Drops the white space outside the strings of a JSON template. It is refused for the other encodings.
    pub fn compact(mut self, compact: bool) -> Tile {
        self.compact = compact;
        self
    }
}
