//! Between bytes and the protocol's positions, which count lines and UTF-16 code units from 0.

use serde_json::{Value, json};
use std::ops::Range;
use std::sync::Arc;

pub(super) struct Lines {
    pub text: Arc<str>,
    starts: Vec<usize>,
}

impl Lines {
    /// The text is as the compiler has it, so it has no CRLF.
    pub fn new(text: Arc<str>) -> Lines {
        let starts = [0].into_iter().chain(text.match_indices(['\n', '\r']).map(|(at, _)| at + 1)).collect();
        Lines { text, starts }
    }

    /// A position past the end of its line, or of the text, is at that end.
    pub fn offset(&self, position: &Value) -> Option<usize> {
        let (line, mut units) = (position["line"].as_u64()?, position["character"].as_u64()?);
        let Some(&start) = self.starts.get(line as usize) else { return Some(self.text.len()) };
        let is_there = |c: char| {
            matches!(c, '\n' | '\r') || units.checked_sub(c.len_utf16() as u64).map(|left| units = left).is_none()
        };
        Some(self.text[start..].find(is_there).map_or(self.text.len(), |at| start + at))
    }

    pub fn range(&self, bytes: Range<usize>) -> Value {
        json!({"start": self.position(bytes.start), "end": self.position(bytes.end)})
    }

    fn position(&self, at: usize) -> Value {
        let at = self.text.floor_char_boundary(at);
        let line = self.starts.partition_point(|&start| start <= at) - 1;
        json!({"line": line, "character": self.text[self.starts[line]..at].encode_utf16().count()})
    }
}
