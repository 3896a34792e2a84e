//! The pages of a column that is encoded here rather than by the `parquet` crate, and the chunk that they make.

use super::codec::Compressor;
use arrow_array::Array;
use arrow_buffer::BooleanBufferBuilder;
use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

/// A page ends with the batch that brings it to either of these.
const PAGE_ROWS: usize = 20_000;
const PAGE_BYTES: usize = 256 << 10;
/// Once a dictionary is this large, the later pages are plain.
pub(super) const DICTIONARY_BYTES: usize = 1 << 20;
/// Stands for the number of a value that is not in the dictionary yet.
pub(super) const UNSEEN: u32 = u32::MAX;

pub(super) struct Pages {
    pub column: ColumnDescPtr,
    compressor: Compressor,
    /// The open page: which rows have a value, and the values.
    present: BooleanBufferBuilder,
    pub values: Vec<u8>,
    /// Those that are complete.
    pages: Vec<CompressedPage>,
    rows: u64,
    pub nulls: u64,
}

impl Pages {
    pub fn new(column: ColumnDescPtr, codec: Compression) -> Pages {
        let (present, compressor) = (BooleanBufferBuilder::new(0), Compressor::new(codec));
        Pages { column, compressor, present, values: Vec::new(), pages: Vec::new(), rows: 0, nulls: 0 }
    }

    /// Adds rows to the open page, but not their values.
    pub fn add_rows(&mut self, array: &dyn Array) {
        match array.nulls() {
            Some(nulls) => self.present.append_buffer(nulls.inner()),
            None => self.present.append_n(array.len(), true),
        }
        (self.rows, self.nulls) = (self.rows + array.len() as u64, self.nulls + array.null_count() as u64);
    }

    pub fn has_open_rows(&self) -> bool {
        !self.present.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.present.len() >= PAGE_ROWS || self.values.len() >= PAGE_BYTES
    }

    pub fn end_page(&mut self, encoding: Encoding) -> Result<()> {
        let present = self.present.finish();
        if self.column.max_def_level() > 0 {
            // Arrow's bitmap is the levels, packed in one bit each.
            let mut levels = Vec::new();
            super::packing::write_run_header(&mut levels, present.len());
            levels.extend_from_slice(present.values());
            self.values.splice(..0, (levels.len() as u32).to_le_bytes().into_iter().chain(levels));
        }
        let page = Page::DataPage {
            buf: self.compressor.compress(&self.values)?,
            num_values: present.len() as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        self.pages.push(CompressedPage::new(page, self.values.len()));
        self.values.clear();
        Ok(())
    }

    /// The bytes of the chunk, and what the footer says of it. A dictionary is its plain values, and their number.
    pub fn close(
        mut self,
        dictionary: Option<(&[u8], u32)>,
        statistics: Statistics,
    ) -> Result<(Bytes, ColumnCloseResult)> {
        if let Some((values, num_values)) = dictionary {
            let buf = self.compressor.compress(values)?;
            let page = Page::DictionaryPage { buf, num_values, encoding: Encoding::PLAIN, is_sorted: false };
            self.pages.insert(0, CompressedPage::new(page, values.len()));
        }
        let encodings = self.pages.iter().map(CompressedPage::encoding).chain([Encoding::RLE]).collect();
        let room = self.pages.iter().map(|page| page.compressed_size() + 32).sum();
        let mut out = TrackedWrite::new(Vec::with_capacity(room));
        let mut writer = SerializedPageWriter::new(&mut out);
        let written: Vec<_> = self.pages.into_iter().map(|page| writer.write_page(page)).collect::<Result<_>>()?;
        let bytes = out.into_inner()?;
        let metadata = ColumnChunkMetaData::builder(self.column)
            .set_compression(self.compressor.codec)
            .set_encodings(encodings)
            .set_num_values(self.rows as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(written.iter().map(|page| page.uncompressed_size as i64).sum())
            .set_dictionary_page_offset(dictionary.is_some().then_some(0))
            .set_data_page_offset(written[usize::from(dictionary.is_some())].offset as i64)
            .set_statistics(statistics)
            .build()?;
        let (bytes_written, rows_written) = (bytes.len() as u64, self.rows);
        let (bloom_filter, column_index, offset_index) = (None, None, None);
        let close =
            ColumnCloseResult { bytes_written, rows_written, metadata, bloom_filter, column_index, offset_index };
        Ok((bytes.into(), close))
    }
}
