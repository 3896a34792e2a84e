//! Coins and even choices.

use super::samplers::Rule;
use super::weighted::first_failing;
use crate::comprehension::{GOLDEN_GAMMA, splitmix64};
use crate::library::choices::cyclic;
use crate::library::prelude::*;

const TWO_TO_64: f64 = u64::MAX as f64;
const LARGEST_BLOCK: u64 = 65536;

/// `U(H(x)) < p`. As `U` never falls, the hash can be compared as an integer.
fn toss(b: &Build<'_>, x: Wire, p: f64) -> Result<Wire> {
    let p = Rule::Fraction.kept("p", p)?;
    Ok(b.lt(b.hash(x), first_failing(u64::MAX, |hash| hash as f64 / TWO_TO_64 < p)))
}

/// How many members of the aligned block of `x` have a smaller key than it has.
fn rank_in_block(x: u64, size: u64) -> u64 {
    let block = (x / size).wrapping_mul(0x517c_c1b7_2722_0a95);
    let key = |member: u64| splitmix64(block ^ member.wrapping_mul(GOLDEN_GAMMA));
    let own = key(x % size);
    (0..size).filter(|&member| key(member) < own).count() as u64
}

nodes! {
    #![family("Probability")]
    #![topic(Older, 2)]

    /// 0 or 1, each as likely: the lowest bit of `hash(key)`.
    ///
    /// Prefer [`flip`](#flip) with `draw()`, which is independent of other columns and follows the seed.
    #[example("fair_coin(cycle)")]
    fn fair_coin(key: u64) using b -> u64 { b.and(b.hash(key), 1) }

    /// 1 with probability `p`, else 0. It is 1 if `unit_interval(hash(key)) < p`. `p` outside [0, 1] is refused.
    ///
    /// Prefer [`flip`](#flip) with `draw()`, which is independent of other columns and follows the seed.
    #[example("unfair_coin(cycle, 0.7)")]
    fn unfair_coin(key: u64, const p: f64) using b -> u64 { toss(b, key, p)? }

    /// As `unfair_coin`, but in place of 1 it gives the bit pattern of 1.0, which is 4607182418800017408.
    ///
    /// Prefer [`flip`](#flip) with `draw()`, which is independent of other columns and follows the seed.
    #[example("chance(cycle, 0.7)")]
    fn chance(key: u64, const p: f64) using b -> u64 { b.select(toss(b, key, p)?, 1f64.to_bits(), 0) }

    /// True with probability `p`. That is when `r` is below `p × 2^64`, rounded down and at most 2^64 − 1. `p` outside
    /// [0, 1] is refused.
    ///
    /// Prefer [`flip`](#flip), whose probability may vary by row.
    #[example("coin_flip(hash(cycle), 0.7)")]
    fn coin_flip(r: u64, const p: f64 = 0.5) using b -> bool {
        b.retype(b.lt(r, (Rule::Fraction.kept("p", p)? * TWO_TO_64) as u64), Type::Bool)
    }

    /// 1 for exactly `n` inputs of each aligned block of `m`, and 0 for the others. A call computes `m` hashes.
    /// It is refused unless `n ≤ m` and `1 ≤ m ≤ 65536`.
    #[example("n_of(cycle, 1, 3)")]
    #[flags(COSTLY)]
    fn n_of(index: u64, const n: u64, const m: u64) -> u64
    where {
        if n > m || !(1..=LARGEST_BLOCK).contains(&m) {
            bail!("it cannot choose {n} of {m}: it needs n <= m, and m from 1 to {LARGEST_BLOCK}");
        }
    }
    { (rank_in_block(index, m) < n).into() }

    /// One of the given texts, which `key` picks: number `hash(key) mod n` of the `n`, from 0.
    ///
    /// Prefer [`choose`](#choose) with `draw()`, which is independent of other columns and follows the seed.
    #[example(r#"one_of(cycle, "red", "green", "blue")"#)]
    fn one_of(key: u64, const values: Vec<String>) using b -> String { cyclic(b, values, b.hash(key))? }

    /// A mix of two floats that are held as bits. It reads `x` and `y` as the bit patterns of floats, and gives the
    /// pattern of `x × (1 − t) + y × t`. That of a NaN is always `0x7ff8000000000000`. `t` outside [0, 1] is refused.
    #[example("blend(chance(cycle, 0.7), 0, 0.25)")]
    fn blend(x: u64, y: u64, const t: f64) using b -> u64 {
        let t = Rule::Fraction.kept("t", t)?;
        let mixed = b.float_add(b.float_mul(b.retype(x, Type::F64), 1.0 - t), b.float_mul(b.retype(y, Type::F64), t));
        b.select(b.float_eq(mixed, mixed), b.retype(mixed, Type::U64), f64::NAN.to_bits())
    }
}
