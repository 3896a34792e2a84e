//! Storing bytes: compressing them, and replacing files all at once. Nothing here knows a format.

mod folder;
mod gzip;
mod identity;
mod lock;
mod replace;
mod staging;
mod zstandard;

pub(crate) use folder::{TableFiles, check};
pub(crate) use gzip::Gzip;
pub(crate) use identity::FileId;
pub(crate) use staging::{OpenFile, Staging};
pub(crate) use zstandard::Zstandard;
