//! Storing bytes: compressing them, and replacing files all at once. Nothing here knows a format.

mod blocks;
mod file;
mod folder;
mod gzip;
mod identity;
mod lock;
mod replace;
mod staging;
mod zstandard;

pub(crate) use file::{Codec, FileSink};
pub(crate) use folder::{TableFiles, check_folder};
pub(crate) use identity::FileId;
pub(crate) use staging::Staging;
