//! Zstandard, as one frame that tells its size, since one-shot readers take only the first frame and need that size.

use std::fs::File;
use std::io::{self, Seek, Write};
use zstd::stream::raw::{CParameter, Encoder};
use zstd::stream::zio::Writer;

/// What one of zstd's threads takes at a time. The bytes depend on this, and not on the number of threads.
const JOB_BYTES: usize = 2 << 20;
/// As in RFC 8878: the magic number, the descriptor of the header, and that of the window. The size may follow.
const HEADER_BYTES: usize = 6;
const DESCRIPTOR: usize = 4;
const HAS_SIZE_OF_EIGHT_BYTES: u8 = 0b1100_0000;

pub(super) struct Zstandard<'a, W: Write> {
    stream: Writer<FrameWriter<W>, Encoder<'static>>,
    /// The file under the output, unless that is a pipe or the like, in which one cannot go back to tell the size.
    file: Option<&'a File>,
    /// The text so far, while that is short enough to be compressed at once.
    held: Option<Vec<u8>>,
    size: u64,
}

/// Notes the header of the frame that passes through it.
struct FrameWriter<W> {
    out: W,
    header: Vec<u8>,
}

impl<'a, W: Write> Zstandard<'a, W> {
    pub fn new(out: W, file: Option<&'a File>, threads: usize) -> io::Result<Self> {
        let mut encoder = Encoder::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
        encoder.set_parameter(CParameter::ChecksumFlag(true))?;
        encoder.set_parameter(CParameter::NbWorkers(threads as u32))?;
        encoder.set_parameter(CParameter::JobSize(JOB_BYTES as u32))?;
        let stream = Writer::new(FrameWriter { out, header: Vec::new() }, encoder);
        Ok(Zstandard { stream, file, held: Some(Vec::new()), size: 0 })
    }

    fn out(&mut self) -> &mut W {
        &mut self.stream.writer_mut().out
    }

    pub fn finish(mut self) -> io::Result<()> {
        if let Some(text) = self.held.take() {
            let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
            compressor.include_checksum(true)?;
            return self.out().write_all(&compressor.compress(&text)?);
        }
        // Without this, whether a full last job also ends the frame would depend on how busy the threads are.
        self.stream.flush()?;
        self.stream.finish()?;
        let Some(mut file) = self.file else { return Ok(()) };
        let header = &mut self.stream.writer_mut().header;
        header[DESCRIPTOR] |= HAS_SIZE_OF_EIGHT_BYTES;
        header.extend(self.size.to_le_bytes());
        file.rewind()?;
        file.write_all(header)
    }
}

impl<W: Write> Write for Zstandard<'_, W> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.size += text.len() as u64;
        if let Some(held) = self.held.take_if(|held| held.len() + text.len() > JOB_BYTES) {
            if self.file.is_some() {
                // The header grows by this much when it gets the size.
                self.out().write_all(&[0; size_of::<u64>()])?;
            }
            self.stream.write_all(&held)?;
        }
        match &mut self.held {
            Some(held) => held.extend_from_slice(text),
            None => self.stream.write_all(text)?,
        }
        Ok(text.len())
    }

    /// It cuts no job, or the bytes would depend on when it was called.
    fn flush(&mut self) -> io::Result<()> {
        self.out().flush()
    }
}

impl<W: Write> Write for FrameWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.out.write(bytes)?;
        let missing = HEADER_BYTES - self.header.len();
        self.header.extend_from_slice(&bytes[..taken.min(missing)]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
