//! The keys of many rows, by columns.

use crate::engines::{KeyColumn, Keys};
use std::iter::repeat_n;
use std::ops::Range;

#[derive(Clone, Default)]
pub(crate) struct Batch {
    pub columns: Vec<KeyColumn>,
    pub len: usize,
}

impl Batch {
    pub fn new(width: usize) -> Batch {
        Batch { columns: vec![KeyColumn::default(); width], len: 0 }
    }

    pub fn keys(&self) -> Keys<'_> {
        self.first_keys(self.columns.len(), 0..self.len)
    }

    /// The first so many keys of some rows.
    pub fn first_keys(&self, width: usize, rows: Range<usize>) -> Keys<'_> {
        Keys::Listed { columns: &self.columns[..width], first: rows.start, count: rows.len() }
    }

    pub fn truncate(&mut self, len: usize) {
        for column in &mut self.columns {
            column.words.truncate(len);
            column.values.truncate(len);
        }
        self.len = self.len.min(len);
    }

    /// Appends the keys of some rows to the first columns. The caller fills any others.
    pub fn append(&mut self, from: Keys<'_>, rows: &[u32]) {
        match from {
            Keys::Cycles { .. } => self.columns[0].words.extend(rows.iter().map(|&row| from.get(0, row.into()))),
            Keys::Listed { columns, first, .. } => {
                for (to, from) in self.columns.iter_mut().zip(columns) {
                    to.gather(from, rows.iter().map(|&row| first + row as usize));
                }
            }
        }
        self.len += rows.len();
    }

    /// Leaves only these rows, in this order. `spare` has the same width, and lends its memory.
    pub fn select(&mut self, rows: &[u32], spare: &mut Batch) {
        spare.truncate(0);
        spare.append(self.keys(), rows);
        std::mem::swap(self, spare);
        spare.truncate(0);
    }
}

impl KeyColumn {
    #[inline]
    pub(super) fn gather(&mut self, from: &KeyColumn, rows: impl Iterator<Item = usize>) {
        match from.values.is_empty() {
            true => {
                let words = &from.words[..];
                self.words.extend(rows.map(|row| words[row]))
            }
            false => self.values.extend(rows.map(|row| from.values[row].clone())),
        }
    }

    #[inline]
    pub(super) fn extend(&mut self, from: &KeyColumn, rows: Range<usize>) {
        match from.values.is_empty() {
            true => self.words.extend_from_slice(&from.words[rows]),
            false => self.values.extend_from_slice(&from.values[rows]),
        }
    }

    #[inline]
    pub(super) fn repeat(&mut self, from: &KeyColumn, row: usize, times: usize) {
        match from.values.get(row) {
            None => self.words.extend(repeat_n(from.words[row], times)),
            Some(value) => self.values.extend(repeat_n(value.clone(), times)),
        }
    }

    #[inline]
    pub(super) fn set(&mut self, row: usize, from: &KeyColumn, from_row: usize) {
        match from.values.get(from_row) {
            None => self.words[row] = from.words[from_row],
            Some(value) => self.values[row].clone_from(value),
        }
    }
}
