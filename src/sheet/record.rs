//! Records and their fields.

use super::lines::{BYTE_ORDER_MARK, LINE_ENDS, Raw, is_blank};
use crate::diagnostics::{Diagnostic, Result};
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

/// What follows the closing quote, given what follows the opening one.
pub(crate) fn after_quoted(mut inside: &str) -> Option<&str> {
    loop {
        let (_, after) = inside.split_once('"')?;
        let Some(still_inside) = after.strip_prefix('"') else { return Some(after) };
        inside = still_inside;
    }
}

/// The fields of a record, unquoted.
#[derive(Default)]
pub(crate) struct Fields {
    /// It may go on past the last field.
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Clone for Fields {
    fn clone(&self) -> Fields {
        Fields { bytes: self.bytes[..self.ends.last().copied().unwrap_or(0)].to_vec(), ends: self.ends.clone() }
    }
}

impl Fields {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// A field with its white space. A record that is too short has an empty one.
    pub fn untrimmed(&self, position: usize) -> &str {
        let Some(&end) = self.ends.get(position) else { return "" };
        let start = position.checked_sub(1).map_or(0, |before| self.ends[before]);
        str::from_utf8(&self.bytes[start..end]).expect("text is cut at ASCII characters")
    }

    pub fn get(&self, position: usize) -> &str {
        self.untrimmed(position).trim()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|position| self.get(position))
    }

    /// The fields that are this name or, failing that, are it but for letter case, or also for spaces and punctuation.
    pub fn positions_of(&self, column: &str) -> Vec<usize> {
        let as_words =
            |name: &str| name.to_lowercase().replace(|c: char| c.is_whitespace() || "_-()（）".contains(c), "");
        let forms: [fn(&str) -> String; 3] = [str::to_owned, str::to_lowercase, as_words];
        let matches = forms.iter().map(|form| {
            let wanted = form(column);
            (0..self.width()).filter(|&position| form(self.get(position)) == wanted).collect()
        });
        matches.into_iter().find(|found: &Vec<_>| !found.is_empty()).unwrap_or_default()
    }

    /// The number of fields up to the last that is not blank.
    pub fn width(&self) -> usize {
        (0..self.len()).rfind(|&position| !is_blank(self.untrimmed(position))).map_or(0, |last| last + 1)
    }
}

/// A reader of one record at a time. It takes the fields one by one, because the library's reader takes a quote
/// after a space for text, and forgives every mistake in quotes.
pub(crate) struct Splitter {
    reader: Reader,
    separator: char,
    pub fields: Fields,
}

impl Splitter {
    pub fn new(separator: u8) -> Splitter {
        let reader = ReaderBuilder::new().delimiter(separator).build();
        Splitter { reader, separator: separator.into(), fields: Fields::default() }
    }

    /// Reads up to `most` fields of the record that `text` starts with. Gives their length as they are written, and
    /// whether their quotes follow RFC 4180.
    pub fn split(&mut self, text: &str, most: usize) -> (usize, bool) {
        let Fields { bytes, ends } = &mut self.fields;
        let (mut at, mut len, mut is_sound, mut is_last) = (0, 0, true, false);
        ends.clear();
        self.reader.reset();
        while !is_last && ends.len() < most {
            let unpadded = text[at..].trim_start_matches(|c| c != self.separator && matches!(c, ' ' | '\t'));
            let is_quoted = unpadded.starts_with('"');
            if is_quoted {
                at = text.len() - unpadded.len();
            }
            let start = at;
            is_last = loop {
                let (result, read, written) = self.reader.read_field(&text.as_bytes()[at..], &mut bytes[len..]);
                (at, len) = (at + read, len + written);
                match result {
                    ReadFieldResult::InputEmpty => {}
                    ReadFieldResult::OutputFull => bytes.resize(2 * len + 64, 0),
                    ReadFieldResult::Field { record_end } => break record_end,
                    ReadFieldResult::End => break true,
                }
            };
            let is_ended = |after: &str| is_blank(after.strip_suffix(self.separator).unwrap_or(after));
            is_sound &= !is_quoted || after_quoted(&text[start + 1..at]).is_some_and(is_ended);
            ends.push(len);
        }
        (text[..at].trim_end_matches(LINE_ENDS).len(), is_sound)
    }

    /// Reads the first record from `at` on that is not blank, and moves `at` past it.
    pub fn next<'a>(&mut self, text: &'a str, at: &mut usize) -> Result<Option<Raw<'a>>> {
        loop {
            let rest = text[*at..].trim_start_matches(['\r', '\n', BYTE_ORDER_MARK]);
            if rest.is_empty() {
                return Ok(None);
            }
            let start = text.len() - rest.len();
            let (len, is_sound) = self.split(rest, usize::MAX);
            *at = start + len;
            let raw = Raw::at(text, start..*at);
            if !is_sound {
                return Err(Diagnostic::new(format!("{raw} has a bad quote")).help(
                    "a quote opens after the separator and closes before the next; inside, write `\"\"` for one",
                ));
            }
            if self.fields.width() > 0 {
                return Ok(Some(raw));
            }
        }
    }
}
