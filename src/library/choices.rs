//! Choosing among values. Any change to how that is done changes the rows of every node that chooses so.

use super::prelude::*;
use crate::comprehension::{GOLDEN_GAMMA, splitmix64};

/// Value number `index mod n` of `n` values.
pub(super) fn cyclic<T: Into<Value>>(b: &Build<'_>, values: Vec<T>, index: Wire) -> Result<Wire> {
    if values.is_empty() {
        bail!("it needs at least one value to choose from");
    }
    let index = b.rem(index, values.len() as u64);
    Ok(b.table(values, index))
}

/// The most outcomes that 32 bits choose among. Each is then within a thousandth of its fair share.
const MOST_OUTCOMES: u64 = 1 << 22;

/// Many small choices as primitives, from the halves of `r`, `H(r)`, `H(H(r))` and so on. They need only 32-bit
/// products, which every vector unit has.
pub(super) struct SmallChoices<'a, 'b> {
    b: &'a Build<'b>,
    word: Wire,
    is_low_half: bool,
    /// What earlier choices have left of the present half, as a fraction of 2^32.
    fraction: Wire,
    outcomes: u64,
}

impl<'a, 'b> SmallChoices<'a, 'b> {
    pub fn new(b: &'a Build<'b>, r: Wire) -> Self {
        SmallChoices { b, word: r, is_low_half: false, fraction: b.shr(r, 32), outcomes: 1 }
    }

    /// A number below `n`, which is small and not 0.
    pub fn below(&mut self, n: usize) -> Wire {
        let (b, n) = (self.b, n as u64);
        if self.outcomes * n > MOST_OUTCOMES {
            *self = match self.is_low_half {
                true => SmallChoices::new(b, b.hash(self.word)),
                false => {
                    SmallChoices { is_low_half: true, fraction: b.and(self.word, 0xffff_ffff), outcomes: 1, ..*self }
                }
            };
        }
        let product = b.mul(self.fraction, n);
        (self.fraction, self.outcomes) = (b.and(product, 0xffff_ffff), self.outcomes * n);
        b.shr(product, 32)
    }

    /// One of some texts.
    pub fn choose<T: AsRef<str>>(&mut self, texts: impl IntoIterator<Item = T>) -> Wire {
        let texts: Vec<_> = texts.into_iter().collect();
        self.b.table(texts.iter().map(T::as_ref), self.below(texts.len()))
    }
}

/// Choices at run time, for a node that cannot know ahead how many it makes: the SplitMix64 stream that starts at `r`.
pub(super) struct ChoiceStream(pub u64);

impl ChoiceStream {
    #[inline]
    pub fn bits(&mut self) -> u64 {
        let word = splitmix64(self.0);
        self.0 = self.0.wrapping_add(GOLDEN_GAMMA);
        word
    }

    #[inline]
    pub fn below(&mut self, n: usize) -> usize {
        ((u128::from(self.bits()) * n as u128) >> 64) as usize
    }
}
