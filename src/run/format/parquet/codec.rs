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

pub(super) fn compressed(page: &[u8], codec: Codec) -> Result<Bytes> {
    let bytes = match codec {
        Codec::ZSTD(level) => zstd::bulk::compress(page, level.compression_level())?,
        Codec::SNAPPY => snap::raw::Encoder::new().compress_vec(page)?,
        Codec::UNCOMPRESSED => page.to_vec(),
        _ => unreachable!("no other is chosen"),
    };
    Ok(bytes.into_boxed_slice().into())
}
