//! The pages of a column of text or bytes. The `parquet` crate's own writer takes several times as long for each value.

use super::codec::compressed;
use super::text_values::{Dictionary, TextBounds, TextColumn};
use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_buffer::BooleanBufferBuilder;
use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

/// A page ends with the batch that brings it to either of these.
const PAGE_ROWS: usize = 20_000;
const PAGE_BYTES: usize = 256 << 10;
/// Once the dictionary is this large, the later pages are plain.
const DICTIONARY_BYTES: usize = 1 << 20;

pub(super) struct TextChunk {
    column: ColumnDescPtr,
    codec: Compression,
    /// That of the open page.
    encoding: Encoding,
    dictionary: Option<Dictionary>,
    bounds: TextBounds,
    /// The open page: which rows have a value, and the values, as numbers in the dictionary or else plain.
    present: BooleanBufferBuilder,
    numbers: Vec<u32>,
    values: Vec<u8>,
    pages: Vec<CompressedPage>,
    rows: u64,
    nulls: u64,
}

impl TextChunk {
    pub fn new(column: ColumnDescPtr, has_dictionary: bool, codec: Compression) -> TextChunk {
        let (encoding, dictionary) = match has_dictionary {
            true => (Encoding::RLE_DICTIONARY, Some(Dictionary::default())),
            false => (Encoding::PLAIN, None),
        };
        let (bounds, numbers, values, pages) = Default::default();
        let present = BooleanBufferBuilder::new(0);
        TextChunk { column, codec, encoding, dictionary, bounds, present, numbers, values, pages, rows: 0, nulls: 0 }
    }

    pub fn write(&mut self, array: &dyn Array) -> Result<()> {
        let (offsets, all) = match array.as_string_opt::<i32>() {
            Some(texts) => (texts.value_offsets(), texts.value_data()),
            None => (array.as_binary::<i32>().value_offsets(), array.as_binary::<i32>().value_data()),
        };
        let text = |row: usize| TextColumn::within(all, offsets[row] as usize..offsets[row + 1] as usize);
        match array.nulls() {
            Some(nulls) => {
                self.present.append_buffer(nulls.inner());
                self.take(nulls.valid_indices().map(text));
            }
            None => {
                self.present.append_n(array.len(), true);
                self.take((0..array.len()).map(text));
            }
        }
        (self.rows, self.nulls) = (self.rows + array.len() as u64, self.nulls + array.null_count() as u64);
        if self.open_dictionary().is_some_and(|dictionary| dictionary.page.len() >= DICTIONARY_BYTES) {
            self.end_page()?;
            self.encoding = Encoding::PLAIN;
        } else if self.present.len() >= PAGE_ROWS || self.values.len() >= PAGE_BYTES {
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
                text.write(&mut self.values);
            }),
        }
    }

    fn end_page(&mut self) -> Result<()> {
        if let Some(dictionary) = self.open_dictionary() {
            let width = dictionary.len().max(2).next_power_of_two().ilog2();
            self.values.push(width as u8);
            write_packed(&mut self.values, &self.numbers, width);
        }
        let present = self.present.finish();
        if self.column.max_def_level() > 0 {
            // Arrow's bitmap is the levels, packed in one bit each.
            let mut levels = Vec::new();
            write_run_header(&mut levels, present.len());
            levels.extend_from_slice(present.values());
            self.values.splice(..0, (levels.len() as u32).to_le_bytes().into_iter().chain(levels));
        }
        let page = Page::DataPage {
            buf: compressed(&self.values, self.codec)?,
            num_values: present.len() as u32,
            encoding: self.encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        self.pages.push(CompressedPage::new(page, self.values.len()));
        self.numbers.clear();
        self.values.clear();
        Ok(())
    }

    /// The bytes of the chunk, and what the footer says of it.
    pub fn close(mut self) -> Result<(Bytes, ColumnCloseResult)> {
        if !self.present.is_empty() {
            self.end_page()?;
        }
        let mut encodings = vec![Encoding::PLAIN, Encoding::RLE];
        if let Some(dictionary) = &self.dictionary {
            let (buf, num_values) = (compressed(&dictionary.page, self.codec)?, dictionary.len());
            let page = Page::DictionaryPage { buf, num_values, encoding: Encoding::PLAIN, is_sorted: false };
            self.pages.insert(0, CompressedPage::new(page, dictionary.page.len()));
            encodings.push(Encoding::RLE_DICTIONARY);
        }
        let room = self.pages.iter().map(|page| page.compressed_size() + 32).sum();
        let mut out = TrackedWrite::new(Vec::with_capacity(room));
        let mut writer = SerializedPageWriter::new(&mut out);
        let written: Vec<_> = self.pages.into_iter().map(|page| writer.write_page(page)).collect::<Result<_>>()?;
        let bytes = out.into_inner()?;
        let metadata = ColumnChunkMetaData::builder(self.column)
            .set_compression(self.codec)
            .set_encodings(encodings)
            .set_num_values(self.rows as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(written.iter().map(|page| page.uncompressed_size as i64).sum())
            .set_dictionary_page_offset(self.dictionary.is_some().then_some(0))
            .set_data_page_offset(written[usize::from(self.dictionary.is_some())].offset as i64)
            .set_statistics(self.bounds.statistics(self.nulls))
            .build()?;
        let (bytes_written, rows_written) = (bytes.len() as u64, self.rows);
        let (bloom_filter, column_index, offset_index) = (None, None, None);
        let close =
            ColumnCloseResult { bytes_written, rows_written, metadata, bloom_filter, column_index, offset_index };
        Ok((bytes.into(), close))
    }
}

/// Starts a bit-packed run, which is filled up to a multiple of eight values.
fn write_run_header(out: &mut Vec<u8>, values: usize) {
    let mut header = values.div_ceil(8) << 1 | 1;
    while header >= 0x80 {
        out.push(header as u8 | 0x80);
        header >>= 7;
    }
    out.push(header as u8);
}

/// Appends numbers of `width` bits as one run.
fn write_packed(out: &mut Vec<u8>, numbers: &[u32], width: u32) {
    write_run_header(out, numbers.len());
    let (end, mut waiting, mut bits) = (out.len() + numbers.len().div_ceil(8) * width as usize, 0u64, 0);
    for &number in numbers {
        (waiting, bits) = (waiting | u64::from(number) << bits, bits + width);
        if bits >= 32 {
            out.extend_from_slice(&(waiting as u32).to_le_bytes());
            (waiting, bits) = (waiting >> 32, bits - 32);
        }
    }
    out.extend_from_slice(&waiting.to_le_bytes());
    out.resize(end, 0);
}
