//! Listing the keys of the rows that some parents become, in batches.

use super::walker::Take;
use crate::diagnostics::Result;
use crate::engines::{KeyColumn, Keys};

/// The rows whose keys are found at a time.
pub(super) const BATCH: usize = 1024;
/// Up to this many children are listed without a loop, whose end no processor could predict.
const FEW: usize = 8;

pub(crate) struct Children {
    /// A column for each key of the parents, and perhaps one for the children's own, and how many rows those hold.
    keys: Vec<KeyColumn>,
    len: usize,
    /// For each row, its parent's place and its own key.
    places: Box<[u16; BATCH + FEW]>,
    own: Box<[u64; BATCH + FEW]>,
    /// The next own key, if that counts on from one parent to the next.
    running: Option<u64>,
}

impl Children {
    pub fn new(depth: usize, is_running: bool) -> Children {
        let (places, own) = (Box::new([0; _]), Box::new([0; _]));
        Children { keys: vec![vec![0; BATCH].into(); depth], len: 0, places, own, running: is_running.then_some(0) }
    }

    /// Appends so many children for each of at most `BATCH` parents, and gives `take` each batch that is full.
    pub fn list(&mut self, parents: Keys<'_>, counts: &[u64], take: Take<'_>) -> Result<()> {
        let mut len = self.len;
        for (place, &count) in (0..).zip(counts) {
            let mut next = self.running.as_mut().map_or(0, |next| std::mem::replace(next, *next + count));
            let end = next + count;
            loop {
                self.places[len..len + FEW].fill(place);
                Keys::Cycles { first: next, count }.copy(0, &mut self.own[len..len + FEW]);
                let listed = (end - next).min(FEW.min(BATCH - len) as u64);
                (len, next) = (len + listed as usize, next + listed);
                if len == BATCH {
                    self.gather(parents, std::mem::take(&mut len));
                    self.flush(take)?;
                }
                if next == end {
                    break;
                }
            }
        }
        self.gather(parents, len);
        Ok(())
    }

    /// Gives `take` the rows that are listed.
    pub fn flush(&mut self, take: Take<'_>) -> Result<()> {
        match std::mem::take(&mut self.len) {
            0 => Ok(()),
            count => take(Keys::Listed { columns: &self.keys, first: 0, count }),
        }
    }

    /// Fills the columns up to `len`.
    fn gather(&mut self, parents: Keys<'_>, len: usize) {
        let new = std::mem::replace(&mut self.len, len)..len;
        let first = self.places[new.start];
        let are_only_children = self.places[new.clone()].iter().zip(first..).all(|(&place, next)| place == next);
        for (key, column) in self.keys.iter_mut().enumerate() {
            let (words, places) = (&mut column.words[new.clone()], &self.places[new.clone()]);
            if key == parents.depth() {
                words.copy_from_slice(&self.own[new.clone()]);
            } else if parents.value(key, 0).is_none() && are_only_children && !new.is_empty() {
                parents.part(first.into()..u64::from(first) + new.len() as u64).copy(key, words);
            } else if parents.value(key, 0).is_none() {
                parents.gather(key, places, words);
            } else {
                column.values.truncate(new.start);
                column.values.extend(places.iter().filter_map(|&place| parents.value(key, place.into())).cloned());
            }
        }
    }
}
