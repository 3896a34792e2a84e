//! A column of text or bytes. The `parquet` crate's own writer takes several times as long for each value.

use super::packing::write_entries;
use super::pages::{DICTIONARY_BYTES, Pages, UNSEEN};
use super::text_values::{Dictionary, TextBounds, TextColumn};
use arrow_array::Array;
use arrow_array::cast::AsArray;
use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;

pub(super) struct TextChunk {
    pages: Pages,
    /// That of the open page, and its values if they are numbers in the dictionary.
    encoding: Encoding,
    numbers: Vec<u32>,
    dictionary: Option<Dictionary>,
    /// The number in the dictionary of each code that has come up.
    of_code: Vec<u32>,
    bounds: TextBounds,
}

impl TextChunk {
    pub fn new(pages: Pages, encoding: Encoding) -> TextChunk {
        let dictionary = (encoding == Encoding::RLE_DICTIONARY).then(Dictionary::default);
        TextChunk {
            pages,
            encoding,
            numbers: Vec::new(),
            dictionary,
            of_code: Vec::new(),
            bounds: TextBounds::default(),
        }
    }

    /// `codes` are those of the column's cells, if it has any.
    pub fn write(&mut self, array: &dyn Array, codes: &[u32]) -> Result<()> {
        let (offsets, all) = (array.as_binary::<i32>().value_offsets(), array.as_binary::<i32>().value_data());
        let text = |row: usize| TextColumn::within(all, offsets[row] as usize..offsets[row + 1] as usize);
        self.pages.add_rows(array);
        match (array.nulls(), self.dictionary.as_mut().filter(|_| self.encoding != Encoding::PLAIN)) {
            (Some(nulls), _) => self.take(nulls.valid_indices().map(text)),
            (None, Some(dictionary)) if let Some(&most) = codes.iter().max() => {
                self.of_code.resize(self.of_code.len().max(most as usize + 1), UNSEEN);
                let known = self.numbers.len();
                self.numbers.extend(codes.iter().map(|&code| self.of_code[code as usize]));
                if self.numbers[known..].contains(&UNSEEN) {
                    for (row, number) in self.numbers[known..].iter_mut().enumerate().filter(|(_, own)| **own == UNSEEN)
                    {
                        *number = dictionary.number(text(row), &mut self.bounds);
                        self.of_code[codes[row] as usize] = *number;
                    }
                }
            }
            (None, _) => self.take((0..array.len()).map(text)),
        }
        if self.open_dictionary().is_some_and(|dictionary| dictionary.page.len() >= DICTIONARY_BYTES) {
            self.end_page()?;
            self.encoding = Encoding::PLAIN;
        } else if self.pages.is_full() {
            self.end_page()?;
        }
        Ok(())
    }

    fn open_dictionary(&self) -> Option<&Dictionary> {
        self.dictionary.as_ref().filter(|_| self.encoding != Encoding::PLAIN)
    }

    fn take<'a>(&mut self, texts: impl Iterator<Item = TextColumn<'a>>) {
        match self.dictionary.as_mut().filter(|_| self.encoding != Encoding::PLAIN) {
            Some(dictionary) => self.numbers.extend(texts.map(|text| dictionary.number(text, &mut self.bounds))),
            None => texts.for_each(|text| {
                self.bounds.take(text);
                text.write(&mut self.pages.values);
            }),
        }
    }

    fn end_page(&mut self) -> Result<()> {
        if let Some(len) = self.open_dictionary().map(Dictionary::len) {
            write_entries(&mut self.pages.values, &self.numbers, len);
        }
        self.numbers.clear();
        self.pages.end_page(self.encoding)
    }

    pub fn close(mut self) -> Result<(Bytes, ColumnCloseResult)> {
        if self.pages.has_open_rows() {
            self.end_page()?;
        }
        let statistics = self.bounds.statistics(self.pages.nulls);
        self.pages.close(self.dictionary.as_ref().map(|own| (&own.page[..], own.len())), statistics)
    }
}
