//! The text being rendered, and the fixups that can only be made while rendering.

use crate::diagnostics::{Diagnostic, Result, Site, Span, bail, quoted};
use crate::text::{Escape, fits_xml_name, is_json_number};
use crate::value::{MAX_VALUE_BYTES, View};
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Buffer {
    pub text: String,
    /// Where the present row starts. It is 0 unless the buffer collects the rows of a stream.
    pub row: usize,
    /// No fixup looks further back than this.
    pub mark: usize,
    /// The columns of `WriteOp::Cell`, which their consumer creates and clears.
    pub cells: Vec<super::cells::Cells>,
    /// How many bytes a row may have beyond the usual limit.
    pub allowance: usize,
    /// The bytes of text and vectors in the cells of the present row.
    cell_bytes: usize,
    pub(super) spare: String,
    /// The white space that a fixup last skipped. Without it, a long run of dropped commas takes quadratic time.
    blank: Range<usize>,
    /// The tile or string that is being rendered.
    site: Option<Arc<Site>>,
}

/// A step that depends on what was written before it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fixup {
    Mark,
    /// Writes a JSON comma, unless it would follow `[`, `{` or another.
    Comma,
    /// Takes back a JSON comma that only white space follows.
    TrimComma,
    /// Quotes the CSV field since the mark, if it needs that.
    QuoteField,
    /// Quotes the CSV field since the mark if it is this text.
    QuoteIfEqual(Arc<str>),
    /// Puts `'` before the text since the mark, if a spreadsheet would take that for a formula.
    Defuse,
    /// Fails unless the text since the mark is a JSON number.
    CheckNumber {
        tile: Arc<str>,
        span: Span,
    },
    /// Fails unless the text since the mark can be part of an XML name, the first if it `starts` one.
    CheckName {
        starts: bool,
        span: Span,
    },
}

impl Fixup {
    pub fn may_fail(&self) -> bool {
        matches!(self, Fixup::CheckNumber { .. } | Fixup::CheckName { .. })
    }
}

impl Buffer {
    pub fn new(site: Option<Arc<Site>>) -> Buffer {
        Buffer { site, ..Buffer::default() }
    }

    pub fn end_row(&mut self) {
        (self.row, self.cell_bytes) = (self.text.len(), 0);
    }

    /// Writes a `WriteOp::Cell` that is no scalar.
    #[inline]
    pub fn push_cell(&mut self, column: usize, value: View<'_>) -> Result<()> {
        if let Some(values) = &mut self.cells[column].values {
            values.push(value.to_value());
            return Ok(());
        }
        self.cell_bytes += value.size();
        if self.cell_bytes > MAX_VALUE_BYTES {
            return Err(self.too_large());
        }
        self.cells[column].push_sized(value);
        Ok(())
    }

    /// Writes a `WriteOp::Word`.
    pub fn push_word(&mut self, bits: u64, len: u64) {
        self.text.extend(bits.to_le_bytes().into_iter().take(len as usize).map(char::from));
    }

    /// Writes a `WriteOp::Excerpt`.
    pub fn push_excerpt(&mut self, text: &str, start: u64, len: u64) {
        self.text.push_str(&text[start as usize..][..len as usize]);
    }

    pub fn clear(&mut self) {
        self.text.clear();
        (self.row, self.mark, self.blank, self.cell_bytes) = (0, 0, 0..0, 0);
    }

    #[inline]
    pub fn check_size(&self) -> Result<()> {
        if self.text.len() - self.row > MAX_VALUE_BYTES + self.allowance { Err(self.too_large()) } else { Ok(()) }
    }

    #[cold]
    fn too_large(&self) -> Diagnostic {
        let holder = if self.allowance > 0 { "a value that all rows share" } else { "one value or row" };
        let most = (MAX_VALUE_BYTES + self.allowance) >> 20;
        let message = format!("the text grows past {most} MiB, the most that {holder} may hold");
        Site::blame(&self.site, Diagnostic::new(message))
    }

    pub fn apply(&mut self, fixup: &Fixup) -> Result<()> {
        match fixup {
            Fixup::Mark => self.mark = self.text.len(),
            Fixup::Comma => {
                if !matches!(self.last_non_blank(), Some((_, b'[' | b'{' | b','))) {
                    self.text.push(',');
                }
            }
            Fixup::TrimComma => {
                if let Some((at, b',')) = self.last_non_blank() {
                    self.text.remove(at);
                    self.blank = 0..0;
                }
            }
            Fixup::QuoteField => Escape::CsvField.apply(&mut self.text, self.mark, &mut self.spare),
            Fixup::QuoteIfEqual(null) => {
                if self.text[self.mark..] == **null {
                    self.text.insert(self.mark, '"');
                    self.text.push('"');
                }
            }
            Fixup::Defuse => {
                if self.text[self.mark..].starts_with(['=', '+', '-', '@', '\t', '\r']) {
                    self.text.insert(self.mark, '\'');
                }
            }
            Fixup::CheckNumber { tile, span } => {
                let number = self.text[self.mark..].trim_matches(' ');
                if !is_json_number(number) {
                    bail!(*span => "tile `{tile}`: the parts of a number make {}, which is no JSON number", quoted(number));
                }
            }
            &Fixup::CheckName { starts, span } => {
                let text = &self.text[self.mark..];
                if !fits_xml_name(text, starts) {
                    let help = "put it in a quoted attribute, or if it is markup, make the hole raw with `!`";
                    let error = Diagnostic::new(format!("{} cannot stand here in an XML name", quoted(text)));
                    return Err(error.at(span).help(help));
                }
            }
        }
        Ok(())
    }

    /// The last byte since the mark that is not white space, with its place.
    fn last_non_blank(&mut self) -> Option<(usize, u8)> {
        let bytes = self.text.as_bytes();
        let mut end = bytes.len();
        while end > self.mark && bytes[end - 1].is_ascii_whitespace() {
            end = if self.blank.contains(&(end - 1)) { self.blank.start } else { end - 1 };
        }
        self.blank = end..bytes.len();
        (end > self.mark).then(|| (end - 1, bytes[end - 1]))
    }
}
