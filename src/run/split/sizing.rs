//! Finding how many rows make a file of a size.
//!
//! Only the finished file tells its size, whatever the format and the compression. So the count is guessed from the file
//! before, and a file that misses is written again. No guess depends on the engine or the threads.

use crate::diagnostics::Error;

/// A file may miss its size by one part in so many.
const TOLERANCE: u64 = 10;
/// A file is given up once it is so many times too large.
const EXCESS: u64 = 4;
/// A few rows say little about many, so a guess is at most so many times the last.
const GROWTH: u64 = 64;
/// Counts are scaled so many times. If that does not find one, the rows are uneven, and the range is halved instead.
const SCALINGS: u32 = 5;

#[derive(Clone, Copy)]
pub(super) struct Sizer {
    size: u64,
    guess: u64,
}

impl Sizer {
    pub fn new(size: u64) -> Sizer {
        Sizer { size, guess: 256 }
    }

    /// Fills a file with some of the `left` rows, and gives how many. `write` takes a count and a most of bytes, starts
    /// the file anew, and gives its size unless that is more.
    pub fn fill(
        &mut self,
        left: u64,
        mut write: impl FnMut(u64, u64) -> Result<Option<u64>, Error>,
    ) -> Result<u64, Error> {
        let (size, slack) = (self.size, self.size / TOLERANCE);
        // The most rows that are known to be too few, and the fewest that are too many.
        let (mut few, mut many) = (0, None);
        // A small rest is better in this file than in one of its own.
        let mut count = if left - left / (2 * TOLERANCE) <= self.guess { left } else { self.guess };
        for tries in 1.. {
            let is_settled = few == count && many == Some(count + 1);
            let bytes = write(count, if count <= 1 { u64::MAX } else { size.saturating_mul(EXCESS) })?;
            let scaled = |bytes: u64| (u128::from(count) * u128::from(size) / u128::from(bytes.max(1))).try_into();
            let fitting = bytes.map_or(count / EXCESS, |bytes| scaled(bytes).unwrap_or(u64::MAX));
            self.guess = fitting.min(count.saturating_mul(GROWTH)).max(1);
            match bytes {
                _ if is_settled => break,
                Some(bytes) if bytes < size - slack && count < left => few = count,
                Some(bytes) if bytes <= size.saturating_add(slack) || count <= 1 => break,
                _ => many = Some(count),
            }
            count = match many {
                Some(many) if many == few + 1 => few,
                Some(many) if tries > SCALINGS => few.midpoint(many),
                Some(many) => self.guess.clamp(few + 1, many - 1),
                None if tries > SCALINGS => self.guess.max(count.saturating_mul(2)).min(left),
                None => self.guess.clamp(few + 1, left),
            };
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The size of each file, and how many bytes were written to find them.
    fn cut(rows: &[u64], size: u64) -> (Vec<u64>, u64) {
        let (mut sizer, mut rest, mut files, mut spent) = (Sizer::new(size), rows, Vec::new(), 0);
        while !rest.is_empty() {
            let mut last = (0, 0);
            let count = sizer.fill(rest.len() as u64, |count, most| {
                last = (count, rest[..count as usize].iter().sum());
                spent += last.1.min(most);
                Ok(Some(last.1).filter(|&bytes| bytes <= most))
            });
            assert!(count.unwrap() == last.0 && last.0 > 0);
            files.push(last.1);
            rest = &rest[last.0 as usize..];
        }
        (files, spent)
    }

    #[test]
    fn even_rows_are_written_about_once() {
        let (files, spent) = cut(&vec![100; 1_000_000], 10_000_000);
        assert_eq!(files, [10_000_000; 10]);
        assert!(spent < 105_000_000);
    }

    #[test]
    fn a_file_misses_only_where_the_next_row_would_not_fit() {
        let mut random = fastrand::Rng::with_seed(1);
        for size in [1000, 30_000, 1_000_000] {
            let rows: Vec<u64> =
                (0..20_000).map(|row| if row % 999 < 9 { 1 << random.u32(..18) } else { row / 90 + 1 }).collect();
            let mut rest = &rows[..];
            for file in cut(&rows, size).0 {
                let count = (1..).find(|&count| rest[..count].iter().sum::<u64>() == file).unwrap();
                rest = &rest[count..];
                assert!(file <= size + size / 10 || count == 1);
                assert!(file >= size - size / 10 || rest.first().is_none_or(|next| file + next > size + size / 10));
            }
        }
    }
}
