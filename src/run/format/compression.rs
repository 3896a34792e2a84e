//! How Parquet's pages are compressed.

/// How the pages of a Parquet file are compressed. Text is compressed by the name of its file instead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// Zstandard at level 3, for smaller files.
    Zstd,
    /// Snappy, which is quick.
    #[default]
    Snappy,
    /// Not at all.
    None,
}
