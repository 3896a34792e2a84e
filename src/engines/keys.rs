//! The keys that identify the rows of a stream.

use crate::ir::Slot;
use crate::value::Value;
use std::ops::Range;

/// One key of many rows: the bits of scalars, or else values that are no scalars.
#[derive(Clone, Default)]
pub(crate) struct KeyColumn {
    pub words: Vec<u64>,
    pub values: Vec<Value>,
}

impl From<Vec<u64>> for KeyColumn {
    fn from(words: Vec<u64>) -> KeyColumn {
        KeyColumn { words, values: Vec::new() }
    }
}

/// The keys of some rows. Key 0 is the cycle. A child table's rows also have their index among their parent's children,
/// for each table below the root. After each index come the values that the rows of its table carry.
#[derive(Clone, Copy)]
pub(crate) enum Keys<'a> {
    /// Cycles in order, which may wrap.
    Cycles { first: u64, count: u64 },
    /// A range of rows in some columns, one column for each key.
    Listed { columns: &'a [KeyColumn], first: usize, count: usize },
}

impl<'a> Keys<'a> {
    pub fn rows(self) -> u64 {
        match self {
            Keys::Cycles { count, .. } => count,
            Keys::Listed { count, .. } => count as u64,
        }
    }

    /// How many keys each row has.
    pub fn depth(self) -> usize {
        match self {
            Keys::Cycles { .. } => 1,
            Keys::Listed { columns, .. } => columns.len(),
        }
    }

    #[inline]
    pub fn get(self, key: usize, row: u64) -> u64 {
        match self {
            Keys::Cycles { first, .. } => first.wrapping_add(row),
            Keys::Listed { columns, first, .. } => columns[key].words[first + row as usize],
        }
    }

    /// The key of a row, if it is no scalar.
    #[inline]
    pub fn value(self, key: usize, row: u64) -> Option<&'a Value> {
        match self {
            Keys::Cycles { .. } => None,
            Keys::Listed { columns, first, .. } => columns[key].values.get(first + row as usize),
        }
    }

    /// The key of a row, whatever its type.
    #[inline]
    pub(super) fn slot(self, key: usize, row: u64) -> Slot {
        self.value(key, row).map_or_else(|| Slot::scalar(self.get(key, row)), |value| Slot::of(value.view()))
    }

    pub fn part(self, rows: Range<u64>) -> Keys<'a> {
        let count = rows.end - rows.start;
        match self {
            Keys::Cycles { first, .. } => Keys::Cycles { first: first.wrapping_add(rows.start), count },
            Keys::Listed { columns, first, .. } => {
                Keys::Listed { columns, first: first + rows.start as usize, count: count as usize }
            }
        }
    }

    /// Parts of at most `size` rows, each with the position of its first row.
    pub fn chunks(self, size: usize) -> impl Iterator<Item = (u64, Keys<'a>)> {
        let part = move |start: u64| (start, self.part(start..start.saturating_add(size as u64).min(self.rows())));
        (0..self.rows()).step_by(size).map(part)
    }

    /// Puts one scalar key of each of these rows in `out`.
    pub fn gather(self, key: usize, rows: &[u16], out: &mut [u64]) {
        let pairs = out.iter_mut().zip(rows);
        match self {
            Keys::Cycles { first, .. } => pairs.for_each(|(out, &row)| *out = first.wrapping_add(row.into())),
            Keys::Listed { columns, first, .. } => {
                let words = &columns[key].words[first..];
                pairs.for_each(|(out, &row)| *out = words[usize::from(row)]);
            }
        }
    }

    /// Puts one scalar key of each row at the start of `out`.
    #[inline]
    pub fn copy(self, key: usize, out: &mut [u64]) {
        match self {
            Keys::Cycles { first, .. } => (0..).zip(out).for_each(|(row, out)| *out = first.wrapping_add(row)),
            Keys::Listed { columns, first, count } => {
                out[..count].copy_from_slice(&columns[key].words[first..][..count])
            }
        }
    }
}
