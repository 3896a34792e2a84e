//! Arithmetic and bits on u64.

use super::prelude::*;

fn nonzero(divisor: u64) -> Result<u64> {
    if divisor == 0 {
        bail!("the divisor is 0");
    }
    Ok(divisor)
}

/// `result`, or a failure if `d` is 0.
fn unless_zero(b: &Build<'_>, x: Wire, d: Wire, result: Wire) -> Wire {
    let refuse = func!(Traits::empty(), (x: u64, _d: u64) -> Result<u64> { bail!("cannot divide {x} by 0") });
    b.after(x, b.branch(d, result, b.call(refuse, &[x, d])))
}

/// `⌈x / m⌉`, and 0 when `m` is.
fn ceiling_quotient(b: &Build<'_>, x: Wire, m: Wire) -> Wire {
    b.add(b.div(x, m), b.ne(b.rem(x, m), 0))
}

nodes! {
    /// `x + k`, wrapping.
    #[example("add(cycle, 100)")]
    fn add(x: u64, const k: u64) using b -> u64 { b.add(x, k) }

    /// `x × k`, wrapping.
    #[example("mul(cycle, 100)")]
    fn mul(x: u64, const k: u64) using b -> u64 { b.mul(x, k) }

    /// The quotient. `k = 0` is refused.
    #[example("div(cycle + 9, 5)")]
    fn div(x: u64, const k: u64) using b -> u64 { b.div(x, nonzero(k)?) }

    /// The remainder. `k = 0` is refused.
    #[example("mod(cycle + 9, 5)")]
    fn mod(x: u64, const k: u64) using b -> u64 { b.rem(x, nonzero(k)?) }

    /// The quotient. `d = 0` fails.
    #[example("div_wire(12, cycle + 1)")]
    fn div_wire(x: u64, d: u64) using b -> u64 { unless_zero(b, x, d, b.div(x, d)) }

    /// The remainder. `d = 0` fails.
    #[example("mod_wire(7, cycle + 2)")]
    fn mod_wire(x: u64, d: u64) using b -> u64 { unless_zero(b, x, d, b.rem(x, d)) }

    /// `x + y`, wrapping.
    #[example("u64_add(cycle, 5)")]
    fn u64_add(x: u64, y: u64) using b -> u64 { b.add(x, y) }

    /// `x − y`, wrapping.
    #[example("u64_sub(cycle, 1)")]
    fn u64_sub(x: u64, y: u64) using b -> u64 { b.sub(x, y) }

    /// `x × y`, wrapping.
    #[example("u64_mul(cycle, 5)")]
    fn u64_mul(x: u64, y: u64) using b -> u64 { b.mul(x, y) }

    /// The quotient, and 0 when `y` is 0.
    #[example("u64_div(7, cycle)")]
    fn u64_div(x: u64, y: u64) using b -> u64 { b.div(x, y) }

    /// The remainder, and 0 when `y` is 0.
    #[example("u64_mod(7, cycle)")]
    fn u64_mod(x: u64, y: u64) using b -> u64 { b.rem(x, y) }

    /// The sum if it fits, else 0.
    #[example("checked_add(18446744073709551614, cycle)")]
    fn checked_add(x: u64, y: u64) using b -> u64 {
        let sum = b.add(x, y);
        b.select(b.lt(sum, x), 0, sum)
    }

    /// The difference if it is not negative, else 0.
    #[example("checked_sub(1, cycle)")]
    fn checked_sub(x: u64, y: u64) using b -> u64 { b.sub(b.max(x, y), y) }

    /// The product if it fits, else 0.
    #[example("checked_mul(1 << 63, cycle)")]
    fn checked_mul(x: u64, y: u64) using b -> u64 { b.select(b.mul_high(x, y), 0, b.mul(x, y)) }

    /// Bitwise and.
    #[example("u64_and(cycle, 2)")]
    fn u64_and(x: u64, y: u64) using b -> u64 { b.and(x, y) }

    /// Bitwise or.
    #[example("u64_or(cycle, 2)")]
    fn u64_or(x: u64, y: u64) using b -> u64 { b.or(x, y) }

    /// Bitwise exclusive or.
    #[example("u64_xor(cycle, 2)")]
    fn u64_xor(x: u64, y: u64) using b -> u64 { b.xor(x, y) }

    /// Every bit flipped.
    #[example("u64_not(cycle)")]
    fn u64_not(x: u64) using b -> u64 { b.xor(x, u64::MAX) }

    /// `x` shifted left by `n mod 64`.
    #[example("u64_shl(1, cycle)")]
    fn u64_shl(x: u64, n: u64) using b -> u64 { b.shl(x, n) }

    /// `x` shifted right by `n mod 64`.
    #[example("u64_shr(8, cycle)")]
    fn u64_shr(x: u64, n: u64) using b -> u64 { b.shr(x, n) }

    /// The sum, wrapping; 0 without arguments.
    #[example("sum(cycle, 10, 100)")]
    fn sum(x: Many<u64>) using b -> u64 { x.into_iter().reduce(|all, x| b.add(all, x)).unwrap_or_else(|| b.constant(0u64)) }

    /// The product, wrapping; 1 without arguments.
    #[example("product(cycle, 2, 3)")]
    fn product(x: Many<u64>) using b -> u64 { x.into_iter().reduce(|all, x| b.mul(all, x)).unwrap_or_else(|| b.constant(1u64)) }

    /// The least; 2^64 − 1 without arguments.
    #[example("min(cycle, 1)")]
    fn min(x: Many<u64>) using b -> u64 { x.into_iter().reduce(|all, x| b.min(all, x)).unwrap_or_else(|| b.constant(u64::MAX)) }

    /// The greatest; 0 without arguments.
    #[example("max(cycle, 1)")]
    fn max(x: Many<u64>) using b -> u64 { x.into_iter().reduce(|all, x| b.max(all, x)).unwrap_or_else(|| b.constant(0u64)) }

    /// `min(max(x, lo), hi)`. `lo > hi` is refused.
    #[example("clamp(cycle * 10, 5, 15)")]
    fn clamp(x: u64, const lo: u64, const hi: u64) using b -> u64 {
        if lo > hi {
            bail!("the lower bound {lo} is above the upper bound {hi}");
        }
        b.min(b.max(x, lo), hi)
    }

    /// `⌈x / m⌉`, and 0 when `m` is 0.
    #[example("multiples_at_least(cycle + 9, 5)")]
    fn multiples_at_least(x: u64, m: u64) using b -> u64 { ceiling_quotient(b, x, m) }

    /// `⌈x / m⌉ × m`, or 2^64 − 1 if that overflows; `x` when `m` is 0.
    #[example("ceil_to_multiple(cycle + 9, 5)")]
    fn ceil_to_multiple(x: u64, m: u64) using b -> u64 {
        let count = ceiling_quotient(b, x, m);
        b.select(b.mul_high(count, m), u64::MAX, b.select(m, b.mul(count, m), x))
    }

    /// `y` when `x` is 0, else `x`. It keeps no state.
    #[example("set_or_get(cycle, 99)")]
    fn set_or_get(x: u64, y: u64) using b -> u64 { b.select(x, x, y) }

    /// Bit `i` of `x` goes to bit `2i`, and bit `i` of `y` to bit `2i + 1`. The upper 32 bits of both are dropped.
    #[example("interleave(cycle, 3)")]
    fn interleave(x: u64, y: u64) using b -> u64 { b.or(b.spread(x), b.shl(b.spread(y), 1)) }

    /// One output for each radix, least significant first: take `x mod r`, and go on with `x / r`.
    /// A last radix of 0 gives all that is left. A 0 elsewhere, or no radix, is refused.
    #[example("mixed_radix(cycle + 22, 2, 3, 0)")]
    fn mixed_radix(x: u64, const r: Vec<u64>) using b -> Several {
        if r.split_last().is_none_or(|(_, others)| others.contains(&0)) {
            bail!("it needs at least one radix, and only the last may be 0");
        }
        let mut rest = x;
        let digit = |&radix: &u64| {
            let digit = if radix == 0 { rest } else { b.rem(rest, radix) };
            rest = b.div(rest, radix);
            digit
        };
        r.iter().map(digit).collect::<Vec<_>>()
    }
}
