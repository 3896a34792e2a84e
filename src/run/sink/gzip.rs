//! gzip on many threads. The text is cut at fixed offsets into blocks, which are deflated apart and joined into one
//! member, since some readers stop after the first member.

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use std::collections::VecDeque;
use std::io::{self, Write};
use std::thread::JoinHandle;

const BLOCK_BYTES: usize = 1 << 20;
/// As in RFC 1952: deflate, with no name or time, from an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

struct Block {
    deflated: Vec<u8>,
    crc: Crc,
}

impl Block {
    fn new(text: &[u8], is_last: bool) -> io::Result<Block> {
        let mut crc = Crc::new();
        crc.update(text);
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(text)?;
        // A flush ends on a whole byte, and leaves the stream open for the next block.
        if is_last {
            encoder.try_finish()?
        } else {
            encoder.flush()?
        }
        Ok(Block { deflated: std::mem::take(encoder.get_mut()), crc })
    }
}

pub(super) struct Gzip<W> {
    out: W,
    threads: usize,
    /// The text of the last block.
    text: Vec<u8>,
    /// A thread for each block under way, oldest first. Starting one costs little beside deflating a block.
    blocks: VecDeque<JoinHandle<io::Result<Block>>>,
    crc: Crc,
}

impl<W: Write> Gzip<W> {
    pub fn new(mut out: W, threads: usize) -> io::Result<Gzip<W>> {
        out.write_all(&HEADER)?;
        Ok(Gzip { out, threads, text: Vec::new(), blocks: VecDeque::new(), crc: Crc::new() })
    }

    fn start_block(&mut self) -> io::Result<()> {
        let text = std::mem::replace(&mut self.text, Vec::with_capacity(BLOCK_BYTES));
        if self.threads == 1 {
            return self.append(&Block::new(&text, false)?);
        }
        self.blocks.push_back(std::thread::Builder::new().spawn(move || Block::new(&text, false))?);
        self.append_oldest(self.threads)
    }

    /// Writes the oldest blocks, until at most `left` are under way.
    fn append_oldest(&mut self, left: usize) -> io::Result<()> {
        while self.blocks.len() > left
            && let Some(thread) = self.blocks.pop_front()
        {
            self.append(&thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)?;
        }
        Ok(())
    }

    fn append(&mut self, block: &Block) -> io::Result<()> {
        self.crc.combine(&block.crc);
        self.out.write_all(&block.deflated)
    }

    pub fn finish(mut self) -> io::Result<()> {
        let last = Block::new(&self.text, true)?;
        self.append_oldest(0)?;
        self.append(&last)?;
        self.out.write_all(&[self.crc.sum().to_le_bytes(), self.crc.amount().to_le_bytes()].concat())
    }
}

impl<W: Write> Write for Gzip<W> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        if self.text.len() == BLOCK_BYTES && !text.is_empty() {
            self.start_block()?;
        }
        let taken = text.len().min(BLOCK_BYTES - self.text.len());
        self.text.extend_from_slice(&text[..taken]);
        Ok(taken)
    }

    /// It cuts no block, or the bytes would depend on when it was called.
    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
