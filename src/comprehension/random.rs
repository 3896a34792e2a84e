//! The random numbers behind orders, which the library shares.

use super::context::Quota;
use crate::diagnostics::Result;

const MULTIPLIER: u64 = 6_364_136_223_846_793_005;

/// Number `position` of a stream of PCG RXS-M-XS 64/64.
pub(crate) fn pcg(seed: u64, stream: u64, mut position: u64) -> u64 {
    let (mut state, mut multiplier, mut increment) = (seed, MULTIPLIER, stream << 1 | 1);
    while position != 0 {
        if position & 1 == 1 {
            state = state.wrapping_mul(multiplier).wrapping_add(increment);
        }
        increment = increment.wrapping_mul(multiplier.wrapping_add(1));
        multiplier = multiplier.wrapping_mul(multiplier);
        position >>= 1;
    }
    let word = (state ^ state >> ((state >> 59) + 5)).wrapping_mul(12_605_985_483_714_917_081);
    word ^ word >> 43
}

/// 2^64 over the golden ratio: the step of SplitMix64.
pub(crate) const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// SplitMix64.
#[inline(always)]
pub(crate) fn splitmix64(x: u64) -> u64 {
    let a = x.wrapping_add(GOLDEN_GAMMA);
    let b = (a ^ a >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let c = (b ^ b >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    c ^ c >> 31
}

/// Stream 0 of a seed, from its start.
pub(super) struct Random(pub u64);

impl Random {
    fn draw(&mut self) -> u64 {
        let drawn = pcg(self.0, 0, 0);
        self.0 = self.0.wrapping_mul(MULTIPLIER).wrapping_add(1);
        drawn
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        let least = bound.wrapping_neg() % bound;
        loop {
            let drawn = self.draw();
            if drawn >= least {
                return drawn % bound;
            }
        }
    }

    /// A number in [0, 1), times 2^53.
    pub fn unit_steps(&mut self) -> u64 {
        self.draw() >> 11
    }

    /// The index in `0..=last` that a step of a Fisher-Yates shuffle swaps with `last`.
    fn pick(&mut self, last: u64) -> u64 {
        if last == 0 { 0 } else { self.below(last + 1) }
    }

    /// The first `count` draws without replacement from `0..total`, in reverse.
    pub fn deal_reversed(&mut self, count: u64, total: u64, quota: &mut Quota) -> Result<Vec<u32>> {
        let mut cards: Vec<_> = (0..quota.take(total, size_of::<u32>())? as u32).collect();
        for last in (total - count..total).rev() {
            cards.swap(self.pick(last) as usize, last as usize);
        }
        cards.drain(..(total - count) as usize);
        Ok(cards)
    }

    /// The same draws in order, storing only the entries that the shuffle moved.
    pub fn deal_few(mut self, count: u64, total: u64, quota: &mut Quota) -> Result<impl Iterator<Item = u64> + use<>> {
        quota.take(count, Random::MOVED_BYTES)?;
        let mut moved = foldhash::HashMap::default();
        Ok((total - count..total).rev().map(move |last| {
            let place = self.pick(last);
            let replacement = moved.get(&last).copied().unwrap_or(last);
            moved.insert(place, replacement).unwrap_or(place)
        }))
    }

    /// A pair in a hash map, which is at worst half empty.
    pub const MOVED_BYTES: usize = 32;
}
