//! gzip and zstd on many threads. The text is cut at fixed offsets into members, which readers take as one stream.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::thread::JoinHandle;

const MEMBER_BYTES: usize = 1 << 20;
/// Each holds a member, its result and the codec's tables: about 3 MiB.
const MAX_THREADS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Codec {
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

    fn member(self, text: &[u8]) -> io::Result<Vec<u8>> {
        match self {
            Codec::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
                encoder.write_all(text).and_then(|()| encoder.finish())
            }
            Codec::Zstd => {
                let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
                compressor.include_checksum(true).and_then(|()| compressor.compress(text))
            }
        }
    }
}

pub(super) struct Compressor<W> {
    out: W,
    codec: Codec,
    threads: usize,
    /// The text of the last member. It is empty only if no text has come, so an empty file gets one member.
    text: Vec<u8>,
    /// A thread for each member under way, oldest first. Starting one costs little beside compressing a member.
    members: VecDeque<JoinHandle<io::Result<Vec<u8>>>>,
}

impl<W: Write> Compressor<W> {
    pub fn new(out: W, codec: Codec, threads: usize) -> Compressor<W> {
        Compressor { out, codec, threads: threads.min(MAX_THREADS), text: Vec::new(), members: VecDeque::new() }
    }

    fn start_member(&mut self) -> io::Result<()> {
        let (codec, text) = (self.codec, std::mem::replace(&mut self.text, Vec::with_capacity(MEMBER_BYTES)));
        if self.threads == 1 {
            return self.out.write_all(&codec.member(&text)?);
        }
        self.members.push_back(std::thread::Builder::new().spawn(move || codec.member(&text))?);
        self.write_members(self.threads)
    }

    /// Writes the oldest members, until at most `left` are under way.
    fn write_members(&mut self, left: usize) -> io::Result<()> {
        for member in self.members.drain(..self.members.len().saturating_sub(left)) {
            self.out.write_all(&member.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        let last = self.codec.member(&self.text)?;
        self.write_members(0)?;
        self.out.write_all(&last)
    }
}

impl<W: Write> Write for Compressor<W> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        if self.text.len() == MEMBER_BYTES && !text.is_empty() {
            self.start_member()?;
        }
        let taken = text.len().min(MEMBER_BYTES - self.text.len());
        self.text.extend_from_slice(&text[..taken]);
        Ok(taken)
    }

    /// It cuts no member, or the bytes would depend on when it was called.
    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
