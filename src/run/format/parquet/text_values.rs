//! The dictionary and the bounds of a column of text or bytes.
//!
//! Values are known by their first bytes, taken without a branch on the length, which no processor could predict.

use crate::encode::overcopy::append_prefix;
use foldhash::HashMap;
use parquet::data_type::ByteArray;
use parquet::file::statistics::{Statistics, ValueStatistics};
use std::ops::Range;

const HEAD: usize = 32;
/// Longer bounds are cut, since the footer waits in memory.
const BOUND_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct TextColumn<'a> {
    bytes: &'a [u8],
    /// The same with all that follows.
    onward: &'a [u8],
    /// The first bytes, with zeros after them.
    head: [u8; HEAD],
}

impl<'a> TextColumn<'a> {
    #[inline]
    pub fn within(all: &'a [u8], range: Range<usize>) -> TextColumn<'a> {
        const MASKS: &[u8] = [[0xff; HEAD], [0; HEAD]].as_flattened();
        let (mut head, len) = ([0; HEAD], range.len().min(HEAD));
        match all[range.start..].first_chunk::<HEAD>() {
            Some(ahead) => {
                let mask = &MASKS[HEAD - len..][..HEAD];
                head = std::array::from_fn(|at| ahead[at] & mask[at]);
            }
            None => head[..len].copy_from_slice(&all[range.start..][..len]),
        }
        TextColumn { onward: &all[range.start..], bytes: &all[range], head }
    }

    /// Appends it in the encoding `PLAIN`.
    #[inline]
    pub fn write(self, out: &mut Vec<u8>) {
        out.extend_from_slice(&(self.bytes.len() as u32).to_le_bytes());
        append_prefix(out, self.onward, self.bytes.len());
    }
}

#[derive(Default)]
pub(super) struct Dictionary {
    /// The number of each value that fits its head, and of each other.
    short: HashMap<(u128, u128, u8), u32>,
    long: HashMap<Box<[u8]>, u32>,
    pub page: Vec<u8>,
}

impl Dictionary {
    pub fn len(&self) -> u32 {
        (self.short.len() + self.long.len()) as u32
    }

    /// The number of a value. One that is new is added, and taken into the bounds.
    #[inline]
    pub fn number(&mut self, text: TextColumn<'_>, bounds: &mut TextBounds) -> u32 {
        let [first, second] = [0, 1].map(|half| u128::from_ne_bytes(text.head.as_chunks().0[half]));
        let key = (text.bytes.len() <= HEAD).then_some((first, second, text.bytes.len() as u8));
        if let Some(&number) = key.map_or_else(|| self.long.get(text.bytes), |key| self.short.get(&key)) {
            return number;
        }
        let number = self.len();
        match key {
            Some(key) => self.short.insert(key, number),
            None => self.long.insert(text.bytes.into(), number),
        };
        text.write(&mut self.page);
        bounds.take(text);
        number
    }
}

/// The least and the greatest value so far.
#[derive(Default)]
pub(super) struct TextBounds(Option<[Bound; 2]>);

/// A value, after a number that sorts as its first bytes do. One byte past `BOUND_BYTES` tells that it was longer.
type Bound = (u128, Vec<u8>);

impl TextBounds {
    #[inline]
    pub fn take(&mut self, text: TextColumn<'_>) {
        let key = u128::from_be_bytes(text.head.as_chunks().0[0]);
        if self.0.as_ref().is_none_or(|[least, most]| key <= least.0 || key >= most.0) {
            self.widen(text);
        }
    }

    #[inline(never)]
    fn widen(&mut self, TextColumn { bytes, head, .. }: TextColumn<'_>) {
        let new = (u128::from_be_bytes(head.as_chunks().0[0]), &bytes[..bytes.len().min(BOUND_BYTES + 1)]);
        let [least, most] = self.0.get_or_insert_with(|| [(); 2].map(|()| (new.0, new.1.to_vec())));
        let bound = match new {
            _ if new < (least.0, &least.1) => least,
            _ if new > (most.0, &most.1) => most,
            _ => return,
        };
        bound.0 = new.0;
        new.1.clone_into(&mut bound.1);
    }

    /// A bound that is cut stays UTF-8 if it was. The greatest is then raised, and without a way to do so none is given.
    pub fn statistics(self, nulls: u64) -> Statistics {
        let are_exact = self.0.as_ref().map_or([false; 2], |both| both.each_ref().map(|(_, x)| x.len() <= BOUND_BYTES));
        let cut = |[(_, mut least), (_, mut most)]: [Bound; 2]| {
            if !are_exact[0] {
                least.truncate(least.iter().rposition(|byte| byte & 0xc0 != 0x80).unwrap_or(0));
            }
            if !are_exact[1] {
                let last = most[..BOUND_BYTES].iter().rposition(|&byte| byte < 0x7f)?;
                most.truncate(last + 1);
                most[last] += 1;
            }
            Some((ByteArray::from(least), ByteArray::from(most)))
        };
        let (least, most) = self.0.and_then(cut).unzip();
        let is_known = least.is_some();
        let statistics = ValueStatistics::new(least, most, None, Some(nulls), false);
        statistics.with_min_is_exact(is_known && are_exact[0]).with_max_is_exact(is_known && are_exact[1]).into()
    }
}
