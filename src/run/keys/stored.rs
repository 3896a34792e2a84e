//! Lists of keys that are put aside, so that their rows can be written later and in another order.
//!
//! A list is cut into blocks, in which a key is its difference from the row before: a few bytes a row. The blocks of all
//! lists go to one nameless file, once they are too many for memory.

use super::batch::Batch;
use crate::diagnostics::{Diagnostic, Result};
use crate::engines::Keys;
use crate::value::{Value, View};
use parking_lot::Mutex;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use tempfile::SpooledTempFile;

/// Each list holds its last block in memory.
const BLOCK_BYTES: usize = 4000;
const SPOOLED_BYTES: usize = 32 << 20;
/// For the values that have no stored form, each of which counts for its allocation too.
const MOST_KEPT_BYTES: usize = 256 << 20;
const KEPT_OVERHEAD: usize = 64;

/// What a key that is no scalar starts with. Its length follows, or its place among the kept values.
const TEXT: u64 = 0;
const BYTES: u64 = 1;
const KEPT: u64 = 2;

pub(crate) struct KeyStore {
    file: Mutex<SpooledTempFile>,
    len: u64,
    /// For each key of a row.
    is_scalar: Vec<bool>,
    kept: Vec<Value>,
    kept_bytes: usize,
}

#[derive(Default)]
pub(crate) struct KeyList {
    pub rows: u64,
    /// The row after each block, and its place in the file.
    blocks: Vec<(u64, Range<u64>)>,
    /// The block that is being filled, and its last row.
    open: Vec<u8>,
    last: Vec<u64>,
}

impl KeyStore {
    /// Its file is made in `folder`, since the system's own may be in memory.
    pub fn new(is_scalar: Vec<bool>, folder: &Path) -> KeyStore {
        let file = Mutex::new(tempfile::spooled_tempfile_in(SPOOLED_BYTES, folder));
        KeyStore { file, len: 0, is_scalar, kept: Vec::new(), kept_bytes: 0 }
    }

    /// Appends one of some rows to a list.
    #[inline]
    pub fn push(&mut self, list: &mut KeyList, keys: &Batch, row: usize) -> io::Result<()> {
        list.last.resize(keys.columns.len(), 0);
        for (column, last) in keys.columns.iter().zip(&mut list.last) {
            match column.words.get(row) {
                Some(&word) => {
                    let step = word.wrapping_sub(std::mem::replace(last, word)).cast_signed();
                    write_number(&mut list.open, (step << 1 ^ step >> 63).cast_unsigned());
                }
                None => self.write_value(&mut list.open, &column.values[row]),
            }
        }
        list.rows += 1;
        if list.open.len() >= BLOCK_BYTES { self.end_block(list) } else { Ok(()) }
    }

    fn write_value(&mut self, out: &mut Vec<u8>, value: &Value) {
        let (kind, number, bytes) = match value.view() {
            View::Str(text) => (TEXT, text.len(), text.as_bytes()),
            View::Bytes(bytes) => (BYTES, bytes.len(), bytes),
            other => {
                self.kept.push(value.clone());
                self.kept_bytes += other.size() + KEPT_OVERHEAD;
                (KEPT, self.kept.len() - 1, &[][..])
            }
        };
        write_number(out, kind);
        write_number(out, number as u64);
        out.extend_from_slice(bytes);
    }

    /// Fails once the values that must stay in memory are too many.
    pub fn check_kept(&self) -> Result<()> {
        if self.kept_bytes <= MOST_KEPT_BYTES {
            return Ok(());
        }
        let most = MOST_KEPT_BYTES >> 20;
        let message = format!("to split the rows among files, over {most} MiB of what `prev` carries would be held");
        Err(Diagnostic::new(message).help("carry only numbers, times, text and bytes, or take fewer rows with --parts"))
    }

    /// Stores the rows that a list still holds. Only then can they be read.
    pub fn end_block(&mut self, list: &mut KeyList) -> io::Result<()> {
        let block = std::mem::take(&mut list.open);
        self.file.get_mut().write_all(&block)?;
        let start = self.len;
        self.len += block.len() as u64;
        list.blocks.push((list.rows, start..self.len));
        list.last.clear();
        Ok(())
    }

    fn read(&self, place: Range<u64>, rows: &mut Batch) -> io::Result<()> {
        let mut block = vec![0; (place.end - place.start) as usize];
        {
            let mut file = self.file.lock();
            file.seek(SeekFrom::Start(place.start))?;
            file.read_exact(&mut block)?;
        }
        rows.columns.resize_with(self.is_scalar.len(), Default::default);
        rows.truncate(0);
        let mut rest = &block[..];
        while !rest.is_empty() {
            for (column, &is_scalar) in rows.columns.iter_mut().zip(&self.is_scalar) {
                let number = read_number(&mut rest);
                if is_scalar {
                    let step = number >> 1 ^ (number & 1).wrapping_neg();
                    column.words.push(column.words.last().map_or(step, |last| last.wrapping_add(step)));
                } else {
                    column.values.push(self.read_value(number, &mut rest));
                }
            }
            rows.len += 1;
        }
        Ok(())
    }

    fn read_value(&self, kind: u64, rest: &mut &[u8]) -> Value {
        let number = read_number(rest) as usize;
        if kind == KEPT {
            return self.kept[number].clone();
        }
        let bytes = rest.split_off(..number).expect("a block has whole rows").to_vec();
        if kind == TEXT { String::from_utf8(bytes).expect("it was text").into() } else { bytes.into() }
    }
}

/// Seven bits in each byte, of which the highest says that more follow.
#[inline]
fn write_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline]
fn read_number(rest: &mut &[u8]) -> u64 {
    let (mut number, mut shift) = (0, 0);
    while let Some(&byte) = rest.split_off_first() {
        number |= u64::from(byte & 0x7f) << shift;
        shift += 7;
        if byte < 0x80 {
            break;
        }
    }
    number
}

/// Consecutive rows of a list that is complete.
pub(crate) struct StoredRows {
    pub store: Arc<KeyStore>,
    pub list: Arc<KeyList>,
    pub rows: Range<u64>,
}

/// One thread's way through stored rows. It keeps the block that it read last.
#[derive(Default)]
pub(super) struct StoredReader {
    block: Option<usize>,
    keys: Batch,
}

impl StoredReader {
    /// Gives `take` the keys at some places, which count from the first of the rows.
    pub fn each_batch(
        &mut self,
        StoredRows { store, list, rows }: &StoredRows,
        places: Range<u64>,
        take: &mut dyn FnMut(Keys<'_>) -> Result<()>,
    ) -> Result<()> {
        let (mut next, end) = (rows.start + places.start, rows.start + places.end);
        while next < end {
            let number = list.blocks.partition_point(|&(after, _)| after <= next);
            let (after, place) = list.blocks[number].clone();
            if self.block.take() != Some(number) {
                let read = store.read(place, &mut self.keys);
                read.map_err(|error| Diagnostic::new(format!("cannot read a temporary file: {error}")))?;
            }
            self.block = Some(number);
            let (first, stop) = (after - self.keys.len as u64, after.min(end));
            take(self.keys.keys().part(next - first..stop - first))?;
            next = stop;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engines::KeyColumn;

    #[test]
    fn keys_come_back_from_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let word = |row: u64| [0, u64::MAX, 1 << 63, row][row as usize / 2 % 4];
        let value = |row: u64| match row % 3 {
            0 => Value::from(format!("é{row}").repeat(500)),
            1 => vec![row as u8; 5000].into(),
            _ => vec![row as i64].into(),
        };
        let values = KeyColumn { words: Vec::new(), values: (0..15_000).map(value).collect() };
        let keys = Batch { columns: vec![Vec::from_iter((0..15_000).map(word)).into(), values], len: 15_000 };
        let (mut store, mut lists) = (KeyStore::new(vec![true, false], folder.path()), <[KeyList; 2]>::default());
        (0..keys.len).for_each(|row| store.push(&mut lists[row % 2], &keys, row).unwrap());
        let [_, mut odd] = lists;
        store.end_block(&mut odd).unwrap();
        assert!(store.file.get_mut().is_rolled());

        let stored = StoredRows { store: Arc::new(store), list: Arc::new(odd), rows: 100..7500 };
        let mut read = Vec::new();
        let mut take = |keys: Keys<'_>| {
            read.extend((0..keys.rows()).map(|row| (keys.get(0, row), keys.value(1, row).unwrap().clone())));
            Ok(())
        };
        assert!(StoredReader::default().each_batch(&stored, 1..7400, &mut take).is_ok());
        assert!(read.into_iter().eq((101..7500).map(|row| (word(2 * row + 1), value(2 * row + 1)))));
    }
}
