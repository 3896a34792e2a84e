//! Writing a new file in whole blocks, which the system's cache takes much faster than pieces of any size.

use std::fs::File;
use std::io::{self, IoSlice, Write};

const BLOCK_BYTES: u64 = 128 << 10;
/// The most space that is reserved beyond what was written.
const MOST_AHEAD: u64 = 16 << 20;

/// It holds back what would end within a block, until `finish` or `flush`.
pub(super) struct Blocks<'a> {
    file: &'a File,
    held: Vec<u8>,
    written: u64,
    reserved: u64,
}

impl<'a> Blocks<'a> {
    /// The file is empty.
    pub fn new(file: &'a File) -> Blocks<'a> {
        Blocks { file, held: Vec::new(), written: 0, reserved: 0 }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        // This gives back what was reserved and not used.
        if self.reserved > 0 { self.file.set_len(self.written) } else { Ok(()) }
    }

    /// Writes what is held, and then these bytes.
    fn pass_on(&mut self, bytes: &[u8]) -> io::Result<()> {
        let end = self.written + (self.held.len() + bytes.len()) as u64;
        if end > self.reserved.max(8 * BLOCK_BYTES) {
            self.reserved = end + end.min(MOST_AHEAD);
            reserve(self.file, self.written..self.reserved);
        }
        let mut parts = &mut [IoSlice::new(&self.held), IoSlice::new(bytes)][..];
        while self.written < end {
            let taken = match self.file.write_vectored(parts) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
                taken => taken?,
            };
            IoSlice::advance_slices(&mut parts, taken);
            self.written += taken as u64;
        }
        self.held.clear();
        Ok(())
    }
}

impl Write for Blocks<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let past_last_block = (self.written + (self.held.len() + bytes.len()) as u64) % BLOCK_BYTES;
        let (now, later) = bytes.split_at(bytes.len().saturating_sub(past_last_block as usize));
        if !now.is_empty() {
            self.pass_on(now)?;
        }
        self.held.extend_from_slice(later);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pass_on(&[])
    }
}

/// ext4 otherwise accounts for each page by itself, which is a third of the time. Other file systems may lose by this:
/// btrfs would stop compressing. It is only a hint, so a full disk is left for the write to report.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn reserve(file: &File, range: std::ops::Range<u64>) {
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
    // SAFETY: the file is open, and zeros are a valid `statfs`.
    unsafe {
        let mut system: libc::statfs = std::mem::zeroed();
        if libc::fstatfs(descriptor, &mut system) == 0 && i128::from(system.f_type) == libc::EXT4_SUPER_MAGIC.into() {
            libc::fallocate(
                descriptor,
                libc::FALLOC_FL_KEEP_SIZE,
                range.start as i64,
                (range.end - range.start) as i64,
            );
        }
    }
}

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
fn reserve(_: &File, _: std::ops::Range<u64>) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_pieces_arrive_whole_and_no_space_stays_reserved() {
        let mut random = fastrand::Rng::with_seed(1);
        let bytes = Vec::from_iter(std::iter::repeat_with(|| random.u8(..)).take(3 << 20));
        for most in [1 << 10, BLOCK_BYTES as usize, 1 << 20] {
            let stored = tempfile::NamedTempFile::new().unwrap();
            let (mut blocks, mut rest) = (Blocks::new(stored.as_file()), &bytes[..]);
            while !rest.is_empty() {
                blocks.write_all(rest.split_off(..random.usize(..=most).min(rest.len())).unwrap()).unwrap();
                if random.u8(..8) == 0 {
                    blocks.flush().unwrap();
                }
            }
            blocks.finish().unwrap();
            assert!(std::fs::read(stored.path()).unwrap() == bytes);
            #[cfg(target_os = "linux")]
            assert!(std::os::unix::fs::MetadataExt::blocks(&stored.as_file().metadata().unwrap()) * 512 < 7 << 19);
        }
    }
}
