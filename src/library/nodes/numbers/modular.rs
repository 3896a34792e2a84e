//! Products and powers by a modulus, which let a program jump ahead in a linear congruential generator.

use crate::diagnostics::Diagnostic;
use crate::ir::{Intrinsic, Op};
use crate::library::prelude::*;
use parking_lot::Mutex;
use std::sync::Arc;

/// The most bits of an exponent that one table of powers covers.
const MOST_TABLE_BITS: u32 = 13;

fn checked(modulus: u64) -> Result<u64> {
    (modulus > 0).then_some(modulus).ok_or_else(|| Diagnostic::new("the modulus is 0").help("give one of at least 1"))
}

fn product(x: u64, y: u64, modulus: u64) -> u64 {
    (u128::from(x) * u128::from(y) % u128::from(modulus)) as u64
}

fn power(base: u64, exponent: u64, modulus: u64) -> u64 {
    (0..u64::BITS - exponent.leading_zeros()).rev().fold(1 % modulus, |result, bit| {
        let square = product(result, result, modulus);
        if exponent >> bit & 1 == 1 { product(square, base, modulus) } else { square }
    })
}

/// A constant modulus, the product of any two remainders of which fits a u64.
fn small_modulus(b: &Build<'_>, modulus: Wire) -> Option<u64> {
    b.known(modulus)?.as_ref().as_u64().filter(|modulus| (1..=1 << 32).contains(modulus))
}

fn by_primitives() -> Intrinsic {
    Intrinsic::refinable(|b, operands| {
        let modulus = small_modulus(b, operands[2])?;
        let small = |factor: Wire| if b.most(factor) >> 32 == 0 { factor } else { b.rem(factor, modulus) };
        Some(b.rem(b.mul(small(operands[0]), small(operands[1])), modulus))
    })
}

/// Has the power of a constant base be the product of a table's entry for each digit of the exponent.
fn by_tables() -> Intrinsic {
    // Calls that get the very same tables can share their work.
    let tables = Mutex::<foldhash::HashMap<(u64, u64, u32), Arc<[Value]>>>::default();
    Intrinsic::refinable(move |b, operands| {
        let (base, modulus) = (b.known(operands[0])?.as_ref().as_u64()?, small_modulus(b, operands[2])?);
        let (exponent, bits) = (operands[1], b.most(operands[1]).max(1).ilog2() + 1);
        let width = bits.div_ceil(bits.div_ceil(MOST_TABLE_BITS));
        let factor = |shift: u32| {
            let step = power(base, 1 << shift, modulus);
            let powers = std::iter::successors(Some(1 % modulus), |&last| Some(last * step % modulus));
            let make = || powers.take(1 << width).map(Value::from).collect();
            let table = tables.lock().entry((step, modulus, width)).or_insert_with(make).clone();
            b.push(Op::Table(table), &[b.and(b.shr(exponent, u64::from(shift)), (1u64 << width) - 1)], Type::U64)
        };
        (0..bits).step_by(width as usize).map(factor).reduce(|all, next| b.rem(b.mul(all, next), modulus))
    })
}

nodes! {
    #![family("Modular arithmetic", yields_to_any_module)]
    #![topic(Math, 4)]

    /// The remainder of a product, which never overflows: `x × y mod modulus`. A modulus of 0 fails. It is quickest for
    /// a constant modulus of at most 2^32.
    #[example("mul_mod(1 << 62, cycle + 5, 1000)")]
    #[intrinsic(by_primitives())]
    fn mul_mod(x: u64, y: u64, modulus: u64) -> Result<u64> { Ok(product(x, y, checked(modulus)?)) }

    /// The remainder of a power: `base ** exponent mod modulus`. A modulus of 0 fails. For a constant base and a
    /// constant modulus of at most 2^32, it takes one look-up and one product for every 13 bits of the exponent.
    #[example("pow_mod(48271, cycle + 1, 2147483647)")]
    #[intrinsic(by_tables())]
    fn pow_mod(base: u64, exponent: u64, modulus: u64) -> Result<u64> { Ok(power(base, exponent, checked(modulus)?)) }
}
