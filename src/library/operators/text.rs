//! Joining values as text, and compacting JSON text.

use crate::diagnostics::Diagnostic;
use crate::encode::{Encoder, HoleFormat, Notation};
use crate::ir::WriteOp;
use crate::library::prelude::*;
use crate::tile::Compactor;

fn read_utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| {
        Diagnostic::new("these bytes are not UTF-8, so they cannot be joined as text")
            .help("write them as `to_hex(…)` or `to_base64(…)`")
    })
}

/// `str_concat`, which is also what `+` does to strings.
pub(crate) fn joined(b: &Build<'_>, values: &[Wire]) -> Wire {
    let hole = |&value: &Wire| {
        let read = || func!((bytes: &[u8]) -> Result<&str> { read_utf8(bytes) });
        let value = if b.type_of(value) == Type::Bytes { b.call(read(), &[value]) } else { value };
        WriteOp::Hole(value, Encoder::bare(Notation::Plain, HoleFormat::default()))
    };
    b.text(values.iter().map(hole).collect())
}

impl Build<'_> {
    /// JSON text without white space outside its strings. It fails for invalid JSON, which only a raw hole can write.
    pub fn compact_json(&self, text: Wire) -> Wire {
        self.call(func!((text: &str) into out -> Result<String> { write_compact(out, text) }), &[text])
    }
}

fn write_compact(out: &mut String, text: &str) -> Result<()> {
    if let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(text) {
        bail!("a raw hole makes {}, which is not valid JSON: {error}", quoted(text);
            help "remove the hole's `!`, or to get a string, bind the tile `as str`");
    }
    let mut compactor = Compactor::default();
    out.extend(text.chars().filter(|&c| compactor.keeps(c)));
    Ok(())
}
