//! Escaping for JSON, CSV, SQL and XML.

/// The line at which PostgreSQL stops reading.
pub(crate) const END_OF_DATA: &str = "\\.";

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
    /// `'` and backslash doubled, for the inside of `E'…'`.
    Backslashes,
    /// `"` doubled.
    Quotes,
    /// A whole CSV field: put in `"`, with each `"` doubled, if it holds `,`, `"`, LF or CR, or is `END_OF_DATA`.
    CsvField,
    /// The same, but the empty text is quoted too, to tell it from None.
    CsvValue,
    Xml,
    /// The inside of a CDATA section, which is ended and begun again wherever the text could end it, and around CR.
    Cdata,
    /// A field of PostgreSQL's `COPY`: backslash, tab, LF and CR after a backslash.
    Copy,
    /// The inside of a quoted item of a PostgreSQL array: `"` and backslash after a backslash.
    ArrayItem,
    /// The inside of a string literal. `'` is doubled, and since the shells of these databases drop or act on control
    /// characters, the stretch from the first to the last of them (but tab and LF) is spliced in as hex.
    Sqlite,
    DuckDb,
    /// The inside of a string literal: `'` and backslash doubled, and what the client would act on after a backslash.
    MySql,
}

/// For each byte, a bit for each kind of escape that may have to change it.
static SPECIAL: [u16; 256] = {
    let mut table = [0; 256];
    let mut index = 0;
    while index < 256 {
        let byte = index as u8;
        let json = matches!(byte, b'"' | b'\\' | ..0x20) as u16;
        let literal = (byte == b'\'' || is_unsafe_control(byte)) as u16;
        let csv = matches!(byte, b',' | b'"' | b'\n' | b'\r') as u16;
        table[index] = json << Escape::Json as u8
            | json << Escape::JsonTile as u8
            | ((byte == b'\'') as u16) << Escape::Apostrophes as u8
            | (matches!(byte, b'\'' | b'\\') as u16) << Escape::Backslashes as u8
            | ((byte == b'"') as u16) << Escape::Quotes as u8
            | csv << Escape::CsvField as u8 | csv << Escape::CsvValue as u8
            // 0xef starts U+FFFE and U+FFFF.
            | (matches!(byte, b'&' | b'<' | b'>' | b'"' | b'\'' | ..0x20 | 0xef) as u16) << Escape::Xml as u8
            | ((matches!(byte, b']' | 0xef) || is_unsafe_control(byte)) as u16) << Escape::Cdata as u8
            | (matches!(byte, b'\\' | b'\t' | b'\n' | b'\r') as u16) << Escape::Copy as u8
            | (matches!(byte, b'"' | b'\\') as u16) << Escape::ArrayItem as u8
            | (matches!(byte, b'\'' | b'\\' | b'\n' | b'\r' | 0 | 0x1a) as u16) << Escape::MySql as u8
            | literal << Escape::Sqlite as u8
            | literal << Escape::DuckDb as u8;
        index += 1;
    }
    table
};

const fn is_unsafe_control(byte: u8) -> bool {
    byte < 0x20 && byte != b'\t' && byte != b'\n'
}

/// The length of a prefix without a byte that `may_be_special`. It tests sixteen at a time.
#[inline(always)]
fn clean_prefix(bytes: &[u8], may_be_special: impl Fn(u8) -> bool) -> usize {
    let Some(last) = bytes.len().checked_sub(16) else { return 0 };
    let mut start = 0;
    loop {
        let chunk: [u8; 16] = *bytes[start..].first_chunk().expect("it starts no later than the last");
        let mut marks = [0; 16];
        for at in 0..16 {
            marks[at] = if may_be_special(chunk[at]) { 0xff } else { 0 };
        }
        let marks = u128::from_le_bytes(marks);
        if marks != 0 || start == last {
            return start + marks.trailing_zeros() as usize / 8;
        }
        start = (start + 16).min(last);
    }
}

impl Escape {
    /// Whether a text may be escaped in pieces. It may not where CSV quotes enclose the whole, where SQL splices
    /// would nest too deeply, or in CDATA, where a `]` depends on what follows.
    pub fn is_piecewise(self) -> bool {
        !self.is_csv() && !matches!(self, Escape::Cdata | Escape::Sqlite | Escape::DuckDb)
    }

    #[inline]
    pub fn is_csv(self) -> bool {
        matches!(self, Escape::CsvField | Escape::CsvValue)
    }

    /// Whether `text` is sure to be written as it is.
    #[inline]
    pub fn keeps(self, text: &str) -> bool {
        let is_reserved = || self.is_csv() && text == END_OF_DATA || self == Escape::CsvValue && text.is_empty();
        self.keeps_characters(text) && (text.len() > END_OF_DATA.len() || !is_reserved())
    }

    /// Whether no character of `text` calls for a change.
    #[inline]
    pub fn keeps_characters(self, text: &str) -> bool {
        self == Escape::None || self.first_special(text.as_bytes()).is_none()
    }

    /// Where the first byte is that may have to change.
    #[inline]
    fn first_special(self, bytes: &[u8]) -> Option<usize> {
        let is_special = |byte: &u8| SPECIAL[usize::from(*byte)] & 1 << self as u8 != 0;
        let clean = match self {
            Escape::Json | Escape::JsonTile | Escape::ArrayItem => {
                clean_prefix(bytes, |byte| (byte == b'"') | (byte == b'\\') | (byte < 0x20))
            }
            Escape::CsvField | Escape::CsvValue => {
                clean_prefix(bytes, |byte| (byte == b'"') | (byte == b',') | (byte <= b'\r'))
            }
            Escape::Quotes => clean_prefix(bytes, |byte| byte == b'"'),
            Escape::Xml | Escape::Cdata => 0,
            _ => clean_prefix(bytes, |byte| (byte == b'\'') | (byte == b'\\') | (byte < 0x20)),
        };
        bytes[clean..].iter().position(is_special).map(|at| clean + at)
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
        if self.is_csv() {
            out.push('"');
            Escape::Quotes.rewrite(out, text);
            return out.push('"');
        }
        if matches!(self, Escape::Sqlite | Escape::DuckDb)
            && let (Some(first), Some(last)) =
                (text.bytes().position(is_unsafe_control), text.bytes().rposition(is_unsafe_control))
        {
            let [open, close] =
                if self == Escape::Sqlite { ["'||CAST(X'", "' AS TEXT)||'"] } else { ["'||decode(unhex('", "'))||'"] };
            self.rewrite(out, &text[..first]);
            out.push_str(open);
            super::integer::write_hex_bytes(out, &text.as_bytes()[first..=last], false);
            out.push_str(close);
            text = &text[last + 1..];
        }
        while let Some(at) = self.first_special(text.as_bytes()) {
            out.push_str(&text[..at]);
            let mut rest = text[at..].chars();
            let c = rest.next().expect("a special byte starts a character");
            text = rest.as_str();
            self.replace(out, c, text);
        }
        out.push_str(text);
    }

    fn replace(self, out: &mut String, c: char, rest: &str) {
        use Escape::{ArrayItem, Cdata, Copy, Json, JsonTile, MySql, Xml};
        out.push_str(match (self, c) {
            (Json | JsonTile | ArrayItem, '"') => "\\\"",
            (Json | JsonTile | Copy | ArrayItem, '\\') => "\\\\",
            (Json | JsonTile | Copy | MySql, '\n') => "\\n",
            (Json | JsonTile | Copy | MySql, '\r') => "\\r",
            (Json | JsonTile | Copy, '\t') => "\\t",
            (MySql, '\0') => "\\0",
            (MySql, '\u{1a}') => "\\Z",
            (Json, '\u{8}') => "\\b",
            (Json, '\u{c}') => "\\f",
            (Json | JsonTile, _) => {
                out.push_str("\\u00");
                return super::integer::write_hex_bytes(out, &[c as u8], false);
            }
            (Xml, '&') => "&amp;",
            (Xml, '<') => "&lt;",
            (Xml, '>') => "&gt;",
            (Xml, '"') => "&quot;",
            (Xml, '\'') => "&apos;",
            (Xml, '\t') => "&#9;",
            (Xml, '\n') => "&#10;",
            (Xml, '\r') => "&#13;",
            (Cdata, ']') if rest.is_empty() || rest.starts_with('>') => "]]]><![CDATA[",
            (Cdata, '\r') => "]]>&#13;<![CDATA[",
            (Xml | Cdata, ..' ' | '\u{fffe}' | '\u{ffff}') => "\u{fffd}",
            (Xml | Cdata, _) => return out.push(c),
            _ => return out.extend([c, c]),
        });
    }
}
