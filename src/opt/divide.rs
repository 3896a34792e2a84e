//! Division by a constant as a multiplication, after Granlund and Montgomery.

use super::simplify::Simplifier;
use crate::ir::Build;
use crate::ir::Wire;

/// A multiplier below `limit` and a shift for which `n × multiplier >> shift` is `n / divisor` for all `n ≤ highest`.
fn reciprocal(divisor: u64, highest: u64, shifts: std::ops::Range<u32>, limit: u128) -> Option<(u64, u64)> {
    let mut candidates = shifts
        .map(|shift| ((1u128 << shift).div_ceil(divisor.into()), shift))
        .take_while(|&(multiplier, _)| multiplier < limit);
    let is_exact = |&(multiplier, shift): &(u128, u32)| {
        ((multiplier * u128::from(divisor) - (1 << shift)) * u128::from(highest)) >> shift == 0
    };
    candidates.find(is_exact).map(|(multiplier, shift)| (multiplier as u64, shift.into()))
}

impl Simplifier {
    /// `divisor` is no power of two.
    pub(super) fn quotient(&mut self, n: Wire, divisor: u64) -> Wire {
        let (_, highest) = self.range(n).bits();
        let b = Build::new(self);
        if let Some((multiplier, shift)) = reciprocal(divisor, highest, 0..64, 1 << 32).filter(|_| highest >> 32 == 0) {
            b.mul_shift(n, multiplier, shift)
        } else if let Some((multiplier, shift)) = reciprocal(divisor, highest, 64..128, 1 << 64) {
            b.shr(b.mul_high(n, multiplier), shift - 64)
        } else {
            let shift = divisor.ilog2();
            let multiplier = (((2u128 << shift) - u128::from(divisor)) << 64) / u128::from(divisor) + 1;
            b.divide_by(n, multiplier as u64, u64::from(shift))
        }
    }

    pub(super) fn remainder(&mut self, n: Wire, divisor: u64) -> Wire {
        let b = Build::new(self);
        let quotient = b.div(n, divisor);
        if divisor >> 32 == 0 { b.leftover(n, quotient, divisor) } else { b.sub(n, b.mul(quotient, divisor)) }
    }
}
