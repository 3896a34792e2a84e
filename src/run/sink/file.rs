//! Filling one file, through a codec if it has one.

use super::blocks::Blocks;
use super::gzip::Gzip;
use super::staging::{OpenFile, Staging};
use super::zstandard::Zstandard;
use crate::diagnostics::{Diagnostic, Error, ErrorKind};
use crate::run::control::RunControl;
use crate::run::report::unwritten;
use std::cell::Cell;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

/// Each holds some text, its result and the codec's tables: a few MiB.
const MAX_CODEC_THREADS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Codec {
    Gzip,
    Zstd,
}

impl Codec {
    pub const ALL: [Codec; 2] = [Codec::Gzip, Codec::Zstd];

    pub fn extension(self) -> &'static str {
        match self {
            Codec::Gzip => "gz",
            Codec::Zstd => "zst",
        }
    }
}

pub(crate) struct FileSink<'a> {
    path: &'a Path,
    opened: OpenFile,
    control: &'a RunControl,
    /// How many more bytes it may take, or nothing once it was offered too many.
    room: Cell<Option<u64>>,
}

impl<'a> FileSink<'a> {
    pub fn open(path: &'a Path, staging: &Staging, control: &'a RunControl) -> Result<FileSink<'a>, Error> {
        // A named pipe opens only once it has a reader.
        let opened = control.wait_for_reader(|| staging.file(path))?;
        Ok(FileSink { path, opened, control, room: Cell::new(Some(u64::MAX)) })
    }

    pub fn file(&self) -> &File {
        &self.opened.file
    }

    /// Stores what `write` writes. An I/O error names the file.
    pub fn fill<T>(
        &self,
        codec: Option<Codec>,
        threads: usize,
        write: impl FnOnce(&mut dyn Write) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.compress(codec, threads.min(MAX_CODEC_THREADS), write).map_err(|error| self.named(error))
    }

    /// The same in place of all that the file holds. Gives its size, or gives up once that is more than `most`.
    pub fn refill(
        &self,
        most: u64,
        codec: Option<Codec>,
        threads: usize,
        write: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
    ) -> Result<Option<u64>, Error> {
        self.file().set_len(0).and_then(|()| self.file().rewind()).map_err(|error| self.named(unwritten(error)))?;
        self.room.set(Some(most));
        let outcome = self.fill(codec, threads, write);
        self.room.get().map(|room| outcome.map(|()| most - room)).transpose()
    }

    fn named(&self, error: Error) -> Error {
        match error.kind() {
            kind @ ErrorKind::Io(_) => {
                Error::new(kind, Diagnostic::new(format!("`{}`: {}", self.path.display(), error.message())))
            }
            _ => error,
        }
    }

    fn compress<T>(
        &self,
        codec: Option<Codec>,
        threads: usize,
        write: impl FnOnce(&mut dyn Write) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let OpenFile { ref file, is_temporary, replaces } = self.opened;
        let mut out = self.control.counted(Bounded { out: file, room: &self.room }, !is_temporary);
        // A codec is finished even after a failure, since a pipe is owed the earlier rows.
        let (written, finished) = match codec {
            None if is_temporary => {
                let mut blocks = Blocks::new(file);
                let written = write(&mut self.control.counted(Bounded { out: &mut blocks, room: &self.room }, false));
                (written, blocks.finish())
            }
            None => (write(&mut out), Ok(())),
            Some(Codec::Gzip) => {
                let mut gzip = Gzip::new(out, threads).map_err(unwritten)?;
                (write(&mut gzip), gzip.finish())
            }
            Some(Codec::Zstd) => {
                let mut zstandard = Zstandard::new(out, is_temporary.then_some(file), threads).map_err(unwritten)?;
                (write(&mut zstandard), zstandard.finish())
            }
        };
        let outcome = written?;
        finished.map_err(unwritten)?;
        // Or a loss of power could leave neither the old rows nor the new ones.
        if replaces {
            file.sync_all().map_err(unwritten)?;
        }
        Ok(outcome)
    }
}

struct Bounded<'a, W> {
    out: W,
    room: &'a Cell<Option<u64>>,
}

impl<W: Write> Write for Bounded<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.out.write(bytes)?;
        self.room.set(self.room.get().and_then(|room| room.checked_sub(taken as u64)));
        self.room.get().map(|_| taken).ok_or_else(|| io::ErrorKind::FileTooLarge.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
