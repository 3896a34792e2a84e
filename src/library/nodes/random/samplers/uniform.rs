//! The uniform numbers that samplers start from.

use crate::comprehension::splitmix64;

/// The probability of one value of `r`: 2^−64.
pub(super) const STEP: f64 = 1.0 / u64::MAX as f64;
/// Ends a rejection loop should `H` have a short cycle. No try is rejected with a probability above ½.
pub(super) const MOST_TRIES: u32 = 128;

/// `r`, `H(r)`, `H(H(r))`, …
pub(super) struct HashChain(pub u64);

impl HashChain {
    pub fn bits(&mut self) -> u64 {
        let drawn = self.0;
        self.0 = splitmix64(drawn);
        drawn
    }

    /// A number above 0, and at most 1.
    pub fn unit(&mut self) -> f64 {
        (self.bits() as f64 + 0.5) * STEP
    }
}

/// `⌊bits × n / 2^64⌋`
pub(super) fn scaled(bits: u64, n: u64) -> u64 {
    crate::ir::Prim::MulHigh.apply([bits, n, 0])
}
