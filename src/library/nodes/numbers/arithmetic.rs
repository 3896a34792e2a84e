//! Arithmetic and bits on u64.

use crate::library::operators::{Arithmetic, division_by_zero};
use crate::library::prelude::*;

fn nonzero(divisor: u64) -> Result<u64> {
    if divisor == 0 {
        return Err(division_by_zero("a number"));
    }
    Ok(divisor)
}

/// `⌈x / step⌉`
fn ceiling_quotient(b: &Build<'_>, x: Wire, step: Wire) -> Wire {
    b.add(b.exact(Arithmetic::Div, x, step), b.ne(b.rem(x, step), 0))
}

nodes! {
    #![family("Arithmetic and bits")]
    #![topic(Bits, 3)]

    /// The sum with a constant, which wraps around on overflow.
    ///
    /// Prefer `+`, unless you want the wrapping.
    #[example("add(cycle, 100)")]
    #[rules(WRAPS)]
    fn add(x: u64, const addend: u64) using b -> u64 { b.add(x, addend) }

    /// The product with a constant, which wraps around on overflow.
    ///
    /// Prefer `*`, unless you want the wrapping.
    #[example("mul(cycle, 100)")]
    #[rules(WRAPS)]
    fn mul(x: u64, const factor: u64) using b -> u64 { b.mul(x, factor) }

    /// The quotient. A divisor of 0 is refused.
    ///
    /// Prefer the operator `/`.
    #[example("div(cycle + 9, 5)")]
    fn div(x: u64, const divisor: u64) using b -> u64 { b.div(x, nonzero(divisor)?) }

    /// The remainder. A modulus of 0 is refused.
    ///
    /// Prefer the operator `%`.
    #[example("mod(cycle + 9, 5)")]
    fn mod(x: u64, const modulus: u64) using b -> u64 { b.rem(x, nonzero(modulus)?) }

    /// The quotient, truncated. A divisor of 0 fails.
    ///
    /// Prefer the operator `/`.
    #[example("div_wire(12, cycle + 1)")]
    #[also(u64_div)]
    #[rules(DIVIDES)]
    fn div_wire(x: u64, divisor: u64) using b -> u64 { b.exact(Arithmetic::Div, x, divisor) }

    /// The remainder. A modulus of 0 fails.
    ///
    /// Prefer the operator `%`.
    #[example("mod_wire(7, cycle + 2)")]
    #[also(u64_mod)]
    #[rules(DIVIDES)]
    fn mod_wire(x: u64, modulus: u64) using b -> u64 { b.exact(Arithmetic::Rem, x, modulus) }

    /// The sum, which wraps around on overflow.
    ///
    /// Prefer `+`, unless you want the wrapping.
    #[example("u64_add(cycle, 5)")]
    #[rules(WRAPS)]
    fn u64_add(x: u64, y: u64) using b -> u64 { b.add(x, y) }

    /// The difference, which wraps around below 0.
    ///
    /// Prefer `-`, unless you want the wrapping.
    #[example("u64_sub(cycle, 1)")]
    #[rules(WRAPS)]
    fn u64_sub(x: u64, y: u64) using b -> u64 { b.sub(x, y) }

    /// The product, which wraps around on overflow.
    ///
    /// Prefer `*`, unless you want the wrapping.
    #[example("u64_mul(cycle, 5)")]
    #[rules(WRAPS)]
    fn u64_mul(x: u64, y: u64) using b -> u64 { b.mul(x, y) }

    /// The sum. It fails on overflow, even of random bits.
    #[example("checked_add(18446744073709551610, cycle)")]
    fn checked_add(x: u64, y: u64) using b -> u64 { b.exact(Arithmetic::Add, x, y) }

    /// The difference. It fails if that is negative.
    #[example("checked_sub(10, cycle)")]
    fn checked_sub(x: u64, y: u64) using b -> u64 { b.exact_as(Arithmetic::Sub, x, y, Type::U64) }

    /// The product. It fails on overflow, even of random bits.
    #[example("checked_mul(1 << 60, cycle)")]
    fn checked_mul(x: u64, y: u64) using b -> u64 { b.exact(Arithmetic::Mul, x, y) }

    /// Bitwise and.
    ///
    /// Prefer the operator `&`.
    #[example("u64_and(cycle, 2)")]
    fn u64_and(x: u64, y: u64) using b -> u64 { b.and(x, y) }

    /// Bitwise or.
    ///
    /// Prefer the operator `|`.
    #[example("u64_or(cycle, 2)")]
    fn u64_or(x: u64, y: u64) using b -> u64 { b.or(x, y) }

    /// Bitwise exclusive or.
    ///
    /// Prefer the operator `^`.
    #[example("u64_xor(cycle, 2)")]
    #[rules(WRAPS)]
    fn u64_xor(x: u64, y: u64) using b -> u64 { b.xor(x, y) }

    /// Every bit flipped.
    #[example("u64_not(cycle)")]
    #[rules(WRAPS)]
    fn u64_not(x: u64) using b -> u64 { b.xor(x, u64::MAX) }

    /// `x` shifted left by `n mod 64`.
    ///
    /// Prefer the operator `<<`.
    #[example("u64_shl(1, cycle)")]
    fn u64_shl(x: u64, n: u64) using b -> u64 { b.shl(x, n) }

    /// `x` shifted right by `n mod 64`.
    ///
    /// Prefer the operator `>>`.
    #[example("u64_shr(8, cycle)")]
    fn u64_shr(x: u64, n: u64) using b -> u64 { b.shr(x, n) }

    /// The sum, wrapping; 0 without arguments.
    #[example("sum(cycle, 10, 100)")]
    #[rules(WRAPS)]
    fn sum(values: Many<u64>) using b -> u64 { values.into_iter().reduce(|all, x| b.add(all, x)).unwrap_or_else(|| b.constant(0u64)) }

    /// The product, wrapping; 1 without arguments.
    #[example("product(cycle, 2, 3)")]
    #[rules(WRAPS)]
    fn product(values: Many<u64>) using b -> u64 { values.into_iter().reduce(|all, x| b.mul(all, x)).unwrap_or_else(|| b.constant(1u64)) }

    /// How many steps it takes to reach `x`: `x / step`, rounded up. A step of 0 fails.
    #[example("multiples_at_least(cycle + 9, 5)")]
    fn multiples_at_least(x: u64, step: u64) using b -> u64 { ceiling_quotient(b, x, step) }

    /// `x` rounded up to a multiple of `step`. It fails on overflow, and for a step of 0.
    #[example("ceil_to_multiple(cycle + 9, 5)")]
    fn ceil_to_multiple(x: u64, step: u64) using b -> u64 {
        b.exact(Arithmetic::Mul, ceiling_quotient(b, x, step), step)
    }

    /// `x`, with `y` in its place when it is 0. It keeps no state.
    #[example("set_or_get(cycle, 99)")]
    fn set_or_get(x: u64, y: u64) using b -> u64 { b.select(x, x, y) }

    /// The bits of two numbers in turn. Bit `i` of `x` goes to bit `2i`, and bit `i` of `y` to bit `2i + 1`. The upper
    /// 32 bits of both are dropped.
    #[example("interleave(cycle, 3)")]
    fn interleave(x: u64, y: u64) using b -> u64 { b.or(b.spread(x), b.shl(b.spread(y), 1)) }

    /// The digits of `x` in mixed bases: one output for each radix, least significant first. Take `x mod r`, and go on
    /// with `x / r`. A last radix of 0 gives all that is left. A 0 elsewhere, or no radix, is refused.
    #[example("mixed_radix(cycle + 22, 2, 3, 0)")]
    fn mixed_radix(x: u64, const radixes: Vec<u64>) using b -> Several {
        if radixes.split_last().is_none_or(|(_, others)| others.contains(&0)) {
            bail!("it needs at least one radix, and only the last may be 0");
        }
        let mut rest = x;
        let digit = |&radix: &u64| {
            let digit = if radix == 0 { rest } else { b.rem(rest, radix) };
            rest = b.div(rest, radix);
            digit
        };
        radixes.iter().map(digit).collect::<Vec<_>>()
    }
}
