//! Compressing the pages that are written here, as the `parquet` crate does its own.

use crate::run::format::Compression;
use bytes::Bytes;
use parquet::basic::{Compression as Codec, ZstdLevel};
use parquet::errors::Result;

/// That of Spark, DuckDB and Polars.
const ZSTD_LEVEL: i32 = 3;

pub(super) fn chosen(compression: Option<Compression>) -> Codec {
    match compression.unwrap_or_default() {
        Compression::Zstd => Codec::ZSTD(ZstdLevel::try_new(ZSTD_LEVEL).expect("zstd has this level")),
        Compression::Snappy => Codec::SNAPPY,
        Compression::None => Codec::UNCOMPRESSED,
    }
}

pub(super) struct Compressor {
    pub codec: Codec,
    snappy: snap::raw::Encoder,
    /// Snappy wants room for the worst case, which is zeroed only once.
    room: Vec<u8>,
}

impl Compressor {
    pub fn new(codec: Codec) -> Compressor {
        Compressor { codec, snappy: snap::raw::Encoder::new(), room: Vec::new() }
    }

    pub fn compress(&mut self, page: &[u8]) -> Result<Bytes> {
        Ok(match self.codec {
            Codec::ZSTD(level) => zstd::bulk::compress(page, level.compression_level())?.into_boxed_slice().into(),
            Codec::SNAPPY => {
                self.room.resize(self.room.len().max(snap::raw::max_compress_len(page.len())), 0);
                let len = self.snappy.compress(page, &mut self.room)?;
                Bytes::copy_from_slice(&self.room[..len])
            }
            Codec::UNCOMPRESSED => Bytes::copy_from_slice(page),
            _ => unreachable!("no other is chosen"),
        })
    }
}
