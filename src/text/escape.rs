//! The ways in which text is kept inside its place in a document.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Escape {
    #[default]
    None,
    /// The inside of a JSON string, as `serde_json` writes it.
    Json,
    /// The same, but with `\u0008` and `\u000c` for `\b` and `\f`, as tiles write it.
    JsonTile,
    /// `'` doubled.
    Apostrophes,
    /// `"` doubled.
    Quotes,
    /// A whole CSV field: put in `"`, with each `"` doubled, if it holds `,`, `"`, LF or CR.
    CsvField,
    Xml,
}

/// For each byte, a bit for each kind of escape that may have to change it.
static SPECIAL: [u8; 256] = {
    let mut table = [0; 256];
    let mut index = 0;
    while index < 256 {
        let byte = index as u8;
        let json = matches!(byte, b'"' | b'\\' | ..0x20) as u8;
        table[index] = json << Escape::Json as u8
            | json << Escape::JsonTile as u8
            | ((byte == b'\'') as u8) << Escape::Apostrophes as u8
            | ((byte == b'"') as u8) << Escape::Quotes as u8
            | (matches!(byte, b',' | b'"' | b'\n' | b'\r') as u8) << Escape::CsvField as u8
            // 0xef starts U+FFFE and U+FFFF.
            | (matches!(byte, b'&' | b'<' | b'>' | b'"' | b'\'' | ..0x20 | 0xef) as u8) << Escape::Xml as u8;
        index += 1;
    }
    table
};

impl Escape {
    /// Whether `text` is sure to be written as it is.
    #[inline]
    pub fn keeps(self, text: &str) -> bool {
        self == Escape::None
            || text.bytes().fold(0, |seen, byte| seen | SPECIAL[usize::from(byte)]) & 1 << self as u8 == 0
    }

    #[inline]
    pub fn write(self, out: &mut String, text: &str) {
        if self.keeps(text) { out.push_str(text) } else { self.rewrite(out, text) }
    }

    /// Escapes what `out` holds from `start` on. `spare` is working space.
    #[inline]
    pub fn apply(self, out: &mut String, start: usize, spare: &mut String) {
        if !self.keeps(&out[start..]) {
            spare.clear();
            spare.push_str(&out[start..]);
            out.truncate(start);
            self.rewrite(out, spare);
        }
    }

    fn rewrite(self, out: &mut String, mut text: &str) {
        if self == Escape::CsvField {
            out.push('"');
            Escape::Quotes.rewrite(out, text);
            return out.push('"');
        }
        while let Some(at) = text.bytes().position(|byte| SPECIAL[usize::from(byte)] & 1 << self as u8 != 0) {
            out.push_str(&text[..at]);
            let mut rest = text[at..].chars();
            self.replace(out, rest.next().expect("a special byte starts a character"));
            text = rest.as_str();
        }
        out.push_str(text);
    }

    fn replace(self, out: &mut String, c: char) {
        use Escape::{Json, JsonTile, Xml};
        out.push_str(match (self, c) {
            (Json | JsonTile, '"') => "\\\"",
            (Json | JsonTile, '\\') => "\\\\",
            (Json | JsonTile, '\n') => "\\n",
            (Json | JsonTile, '\r') => "\\r",
            (Json | JsonTile, '\t') => "\\t",
            (Json, '\u{8}') => "\\b",
            (Json, '\u{c}') => "\\f",
            (Json | JsonTile, _) => {
                out.push_str("\\u00");
                return super::write_hex_bytes(out, &[c as u8], false);
            }
            (Xml, '&') => "&amp;",
            (Xml, '<') => "&lt;",
            (Xml, '>') => "&gt;",
            (Xml, '"') => "&quot;",
            (Xml, '\'') => "&apos;",
            (Xml, '\t') => "&#9;",
            (Xml, '\n') => "&#10;",
            (Xml, '\r') => "&#13;",
            (Xml, ..' ' | '\u{fffe}' | '\u{ffff}') => "\u{fffd}",
            (Xml, _) => return out.push(c),
            _ => return out.extend([c, c]),
        });
    }
}
