//! Lines of a data file, and where they stand.

use crate::diagnostics::{Result, bail, quoted};
use std::ops::Range;

pub(crate) const LINE_ENDS: [char; 2] = ['\r', '\n'];
/// It also occurs in the middle of a file, where two files were joined.
pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';
const MAX_ROWS: usize = 1 << 25;

/// A line or record as it is written, without its ending.
#[derive(Clone, Copy, Default)]
pub(crate) struct Raw<'a> {
    /// All of the file that precedes it.
    pub before: &'a str,
    pub text: &'a str,
}

impl<'a> Raw<'a> {
    pub fn at(file: &'a str, place: Range<usize>) -> Raw<'a> {
        Raw { before: &file[..place.start], text: &file[place] }
    }

    pub fn place(&self) -> Range<usize> {
        self.before.len()..self.before.len() + self.text.len()
    }

    pub fn line(&self) -> usize {
        self.before.matches(LINE_ENDS).count() - self.before.matches("\r\n").count() + 1
    }

    /// Whether it opens or closes a block of code in Markdown, as it does round text that was copied from there.
    pub fn is_fence(&self) -> bool {
        self.text.trim().strip_prefix("```").is_some_and(|language| language.chars().all(char::is_alphanumeric))
    }
}

impl std::fmt::Display for Raw<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {} ({})", self.line(), quoted(self.text))
    }
}

pub(crate) fn is_blank(text: &str) -> bool {
    text.trim_start().is_empty()
}

/// The lines that are not blank. LF, CRLF and CR each end one.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = Raw<'_>> {
    let ends = memchr::memchr2_iter(b'\r', b'\n', text.as_bytes()).chain([text.len()]);
    let lines = ends.scan(0, |start, end| {
        let line = text[std::mem::replace(start, end + 1)..end].trim_start_matches(BYTE_ORDER_MARK);
        Some(Raw::at(text, end - line.len()..end))
    });
    lines.filter(|line| !is_blank(line.text))
}

/// Where each row of a file starts and ends.
#[derive(Default)]
pub(crate) struct Places(Vec<[u32; 2]>);

impl Places {
    pub fn of(places: impl IntoIterator<Item = Range<usize>>) -> Result<Places> {
        let mut all = Places::default();
        places.into_iter().try_for_each(|place| all.push(place))?;
        Ok(all)
    }

    pub fn push(&mut self, place: Range<usize>) -> Result<()> {
        if self.len() == MAX_ROWS {
            bail!("it has more than {MAX_ROWS} rows");
        }
        let (Ok(start), Ok(end)) = (place.start.try_into(), place.end.try_into()) else { bail!("it is too large") };
        self.0.push([start, end]);
        Ok(())
    }

    pub fn pop(&mut self) {
        self.0.pop();
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }

    #[inline]
    pub fn get(&self, row: usize) -> Range<usize> {
        let [start, end] = self.0[row];
        start as usize..end as usize
    }
}
