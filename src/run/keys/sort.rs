//! A stable radix sort of rows by several columns.

const DIGIT_BITS: u32 = 11;
/// Below this, clearing the counts would cost more than comparing.
const FEWEST_FOR_RADIX: usize = 200;

/// It keeps its memory from one sort to the next.
#[derive(Default)]
pub(super) struct Sorter {
    entries: Vec<(u64, u32)>,
    spare: Vec<(u64, u32)>,
}

impl Sorter {
    /// The order of the rows by the first column, and of ties by the next ones. Rows that are equal in all keep theirs.
    pub fn sort(&mut self, columns: &[&[u64]]) -> Vec<u32> {
        self.entries.clear();
        self.entries.extend((0..columns[0].len() as u32).map(|row| (0, row)));
        // Only the bits that vary count, so several columns mostly fit in one key.
        let mut bits = 0;
        for column in columns.iter().rev() {
            let values = column.iter().copied();
            let (least, most) = values.fold((u64::MAX, 0), |(least, most), value| (value.min(least), value.max(most)));
            let Some(own) = most.saturating_sub(least).checked_ilog2().map(|log| log + 1) else { continue };
            if bits + own > u64::BITS {
                self.sort_by_keys(std::mem::take(&mut bits));
                self.entries.iter_mut().for_each(|(key, _)| *key = 0);
            }
            self.entries.iter_mut().for_each(|(key, row)| *key |= (column[*row as usize] - least) << bits);
            bits += own;
        }
        self.sort_by_keys(bits);
        self.entries.iter().map(|&(_, row)| row).collect()
    }

    fn sort_by_keys(&mut self, bits: u32) {
        if self.entries.len() < FEWEST_FOR_RADIX || self.entries.is_sorted_by_key(|&(key, _)| key) {
            return self.entries.sort_by_key(|&(key, _)| key);
        }
        self.spare.resize(self.entries.len(), (0, 0));
        let width = bits.div_ceil(bits.div_ceil(DIGIT_BITS));
        let mask = (1 << width) - 1;
        for shift in (0..bits).step_by(width as usize) {
            let digit = |key: u64| (key >> shift) as usize & mask & ((1 << DIGIT_BITS) - 1);
            let mut places = [0u32; 1 << DIGIT_BITS];
            self.entries.iter().for_each(|&(key, _)| places[digit(key)] += 1);
            let mut sum = 0;
            places[..=mask].iter_mut().for_each(|place| sum += std::mem::replace(place, sum));
            for &entry in &self.entries {
                let place = &mut places[digit(entry.0)];
                self.spare[*place as usize] = entry;
                *place += 1;
            }
            std::mem::swap(&mut self.entries, &mut self.spare);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Sorter;

    #[test]
    fn agrees_with_a_stable_sort() {
        let (mut random, mut sorter) = (fastrand::Rng::with_seed(1), Sorter::default());
        for _ in 0..200 {
            let len = random.usize(..1000);
            let mut column = || {
                let (base, spread) = (random.u64(..), random.u32(..64));
                let values: Vec<_> = (0..random.usize(1..40)).map(|_| base ^ random.u64(..) >> spread).collect();
                (0..len).map(|_| *random.choice(&values).unwrap()).collect::<Vec<_>>()
            };
            let columns = [column(), column(), column()];
            let mut wanted: Vec<_> = (0..len as u32).collect();
            wanted.sort_by_key(|&row| columns.each_ref().map(|column| column[row as usize]));
            assert_eq!(sorter.sort(&columns.each_ref().map(Vec::as_slice)), wanted);
        }
    }
}
