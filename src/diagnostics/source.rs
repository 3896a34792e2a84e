//! Source files, and positions in them.

use super::diagnostic::Diagnostic;
use super::span::Span;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// The most source text that one program may have, module files included.
const MAX_SOURCE_BYTES: usize = 1 << 30;
const BLOCK_BYTES: usize = 1024;

/// A place in a source file. It displays as `FILE:LINE:COLUMN`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    file: String,
    line: usize,
    column: usize,
}

impl Position {
    /// The file's name, as it was given.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> usize {
        self.column
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

struct File {
    name: String,
    text: Arc<str>,
    offset: u32,
    /// The line and column at the start of each block, so that finding a position scans only one block.
    block_starts: OnceLock<Vec<(usize, usize)>>,
}

impl File {
    fn line_and_column(&self, at: usize) -> (usize, usize) {
        let start = |block: usize| self.text.floor_char_boundary(block * BLOCK_BYTES);
        let block_starts = self.block_starts.get_or_init(|| {
            let mut starts = vec![(1, 1)];
            for block in 0..self.text.len() / BLOCK_BYTES {
                starts.push(advance(starts[block], &self.text[start(block)..start(block + 1)]));
            }
            starts
        });
        advance(block_starts[at / BLOCK_BYTES], &self.text[start(at / BLOCK_BYTES)..at])
    }
}

fn advance((line, column): (usize, usize), text: &str) -> (usize, usize) {
    match memchr::memrchr(b'\n', text.as_bytes()) {
        Some(end) => (line + memchr::memchr_iter(b'\n', text.as_bytes()).count(), text[end..].chars().count()),
        None => (line, column + text.chars().count()),
    }
}

/// Every file that a program was compiled from.
#[derive(Default)]
pub(crate) struct Sources {
    files: Vec<File>,
}

impl Sources {
    /// Registers a file and gives the offset of its first byte.
    pub fn add(&mut self, name: &str, text: Arc<str>) -> Result<u32, Diagnostic> {
        // A program's own file is also searched for modules, and a mistake in it has one place.
        if let Some(file) = self.files.first().filter(|file| file.name == name && file.text == text) {
            return Ok(file.offset);
        }
        let offset = self.len();
        if offset + text.len() > MAX_SOURCE_BYTES {
            return Err(Diagnostic::new(format!("`{name}` takes the program past 1 GiB of source")).fatal());
        }
        self.files.push(File { name: name.to_owned(), text, offset: offset as u32, block_starts: OnceLock::new() });
        Ok(offset as u32)
    }

    /// The offset after the last file.
    pub fn len(&self) -> usize {
        // The gap keeps the end of one file apart from the start of the next.
        self.files.last().map_or(0, |file| file.offset as usize + file.text.len() + 1)
    }

    /// The name of the program's file without its folder and extension, or `rows` if it came from none.
    pub fn stem(&self) -> &str {
        let name = self.files.first().map(|file| file.name.as_str()).filter(|name| !name.starts_with('<'));
        name.and_then(|name| std::path::Path::new(name).file_stem()?.to_str()).unwrap_or("rows")
    }

    /// The name, text and offset of each file, the program's own first.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str, u32)> {
        self.files.iter().map(|file| (file.name.as_str(), &*file.text, file.offset))
    }

    /// What is written in a span.
    pub fn text(&self, span: Span) -> &str {
        let file = self.file_of(span);
        file.text.get((span.start - file.offset) as usize..span.end.saturating_sub(file.offset) as usize).unwrap_or("")
    }

    fn file_of(&self, span: Span) -> &File {
        &self.files[self.files.partition_point(|file| file.offset <= span.start) - 1]
    }

    pub fn position(&self, span: Span) -> Position {
        let (file, start) = self.start_of(span);
        let (line, column) = file.line_and_column(start);
        Position { file: file.name.clone(), line, column }
    }

    fn start_of(&self, span: Span) -> (&File, usize) {
        let file = self.file_of(span);
        (file, file.text.floor_char_boundary((span.start - file.offset) as usize))
    }

    /// The line on which a span starts, split there.
    pub(super) fn line_around(&self, span: Span) -> (&str, &str) {
        let (file, start) = self.start_of(span);
        let (before, after) = file.text.split_at(start);
        (&before[before.rfind('\n').map_or(0, |at| at + 1)..], after.lines().next().unwrap_or(""))
    }
}
