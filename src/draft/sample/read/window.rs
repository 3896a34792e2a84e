//! The part of a text file that is in memory.

use super::unreadable;
use crate::diagnostics::{Result, bail};
use encoding_rs::{Decoder, DecoderResult, UTF_8};
use std::io::Read;

const CHUNK: usize = 2 << 20;
const MOST_ROW_BYTES: usize = 16 << 20;

pub(super) struct Window {
    reader: Box<dyn Read>,
    decoder: Decoder,
    text: String,
    at: usize,
    /// The line ends that were dropped from the start of `text`.
    lines_before: usize,
    /// Whether `rest` reaches the end of the file.
    pub is_last: bool,
}

fn line_ends(text: &str) -> usize {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\r', b'\n', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n")).count()
}

impl Window {
    /// UTF-8, or UTF-16 if a byte-order mark says so.
    pub fn new(reader: Box<dyn Read>) -> Result<Window> {
        let decoder = UTF_8.new_decoder();
        let mut window = Window { reader, decoder, text: String::new(), at: 0, lines_before: 0, is_last: false };
        window.grow()?;
        Ok(window)
    }

    pub fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    pub fn advance(&mut self, bytes: usize) {
        self.at += bytes;
    }

    /// The line on which `rest` starts.
    pub fn line(&self) -> usize {
        self.lines_before + line_ends(&self.text[..self.at]) + 1
    }

    /// Passes over such characters, and gives the next.
    pub fn skip(&mut self, is_skipped: impl Fn(char) -> bool) -> Result<Option<char>> {
        loop {
            self.at = self.text.len() - self.rest().trim_start_matches(&is_skipped).len();
            if !self.rest().is_empty() || self.is_last {
                return Ok(self.rest().chars().next());
            }
            self.grow()?;
        }
    }

    /// Makes `rest` longer, or finds that it is the last.
    pub fn grow(&mut self) -> Result<()> {
        if self.rest().len() > MOST_ROW_BYTES {
            bail!("the row on line {} is longer than {} MiB", self.line(), MOST_ROW_BYTES >> 20; help "a quote or a bracket may be left open");
        }
        // A CR stays, since an LF may follow.
        let dropped = self.at - usize::from(self.text[..self.at].ends_with('\r'));
        self.lines_before += line_ends(&self.text[..dropped]);
        self.text.drain(..dropped);
        self.at -= dropped;
        let mut bytes = Vec::new();
        self.reader.by_ref().take(CHUNK as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        self.is_last = bytes.len() < CHUNK;
        self.text.reserve(3 * bytes.len() + 16);
        let (result, _) = self.decoder.decode_to_string_without_replacement(&bytes, &mut self.text, self.is_last);
        let zero = self.rest().find('\0').filter(|&zero| self.lines_before == 0 && zero < 4);
        if result != DecoderResult::InputEmpty || zero.is_some() {
            self.at = zero.map_or(self.text.len(), |zero| self.at + zero);
            bail!("line {} is not {} text", self.line(), self.decoder.encoding().name(); help "save it as UTF-8");
        }
        Ok(())
    }
}
