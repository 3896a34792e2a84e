//! What stands around and between JSON lines to make them one array.

use std::io::{self, Write};

/// Takes whole JSON lines, and writes them as the items of an array, a line each.
pub(crate) struct JsonArray<'a> {
    out: &'a mut dyn Write,
    is_empty: bool,
    joined: Vec<u8>,
}

impl<'a> JsonArray<'a> {
    pub fn new(out: &'a mut dyn Write) -> JsonArray<'a> {
        JsonArray { out, is_empty: true, joined: Vec::new() }
    }

    /// Closes the array. A run that fails leaves it open, so that no reader takes it for complete.
    pub fn finish(self) -> io::Result<()> {
        self.out.write_all(if self.is_empty { b"[]\n" } else { b"\n]\n" })?;
        self.out.flush()
    }
}

impl Write for JsonArray<'_> {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        self.joined.clear();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', lines) {
            self.joined.extend_from_slice(if self.is_empty { b"[\n" } else { b",\n" });
            self.joined.extend_from_slice(&lines[start..end]);
            self.is_empty = false;
            start = end + 1;
        }
        debug_assert_eq!(start, lines.len(), "rows come whole");
        self.out.write_all(&self.joined).map(|()| lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
