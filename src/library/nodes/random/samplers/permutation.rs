//! Keyed permutations of any range, one element at a time.

use super::uniform::scaled;
use crate::comprehension::splitmix64;
use crate::ir::{Func, Intrinsic};
use std::sync::Arc;

/// Up to here the halves of a Feistel network are too narrow to mix well, and a true shuffle is about as quick.
const LARGEST_SHUFFLE: u64 = 32;
/// Up to here they need twice the rounds.
const LARGEST_NARROW: u64 = 1 << 12;

/// Where the permutation of `0..n` that `key` chooses takes `i`; 0 for an `i` outside it.
pub(crate) fn place(i: u64, n: u64, key: u64) -> u64 {
    match n {
        _ if i >= n => 0,
        ..=LARGEST_SHUFFLE => shuffled(i, n, key),
        _ => enciphered(i, n, key),
    }
}

/// The random function of one round, for an `x` of up to 32 bits.
fn noise(key: u64, round: u64, x: u64) -> u64 {
    splitmix64(key ^ (round << 32 | x))
}

/// Follows one card through a Fisher–Yates shuffle, whose step `j` swaps place `j` with one up to it.
fn shuffled(i: u64, n: u64, key: u64) -> u64 {
    let partner = |step| scaled(noise(key, step, 0), step + 1);
    (i + 1..n).fold(partner(i), |place, step| if partner(step) == place { step } else { place })
}

/// The bits of a column, the rows, and the double rounds of the network for `n`.
fn network(n: u64) -> (u32, u64, u64) {
    let bits = (n - 1).ilog2().div_ceil(2);
    (bits, ((n - 1) >> bits) + 1, if n <= LARGEST_NARROW { 6 } else { 3 })
}

/// A Feistel network on a grid that is nearly square and has less than a row to spare, so one pass nearly always does.
fn enciphered(i: u64, n: u64, key: u64) -> u64 {
    let (bits, rows, double_rounds) = network(n);
    let (mut row, mut column) = (i >> bits, i & ((1 << bits) - 1));
    // A pass permutes the grid, so passes lead back below `n`.
    loop {
        for round in 0..double_rounds {
            row += scaled(noise(key, 2 * round, column), rows);
            row = row.min(row.wrapping_sub(rows));
            column ^= noise(key, 2 * round + 1, row) >> (64 - bits);
        }
        let value = row << bits | column;
        if value < n {
            return value;
        }
    }
}

/// `place` as a function. For a constant `n`, it is a table if that is short, or else its first pass is primitives.
pub(super) fn place_func() -> Func {
    let plain = || func!((i: u64, n: u64, key: u64) -> u64 { place(i, n, key) });
    let further = Arc::new(plain());
    plain().intrinsic(Some(Intrinsic::refinable(move |b, operands| {
        let known = |operand: usize| b.known(operands[operand])?.as_ref().as_u64();
        let (i, n, key) = (operands[0], known(1)?, operands[2]);
        if let Some(key) = known(2).filter(|_| n <= LARGEST_NARROW) {
            return Some(b.table((0..=n).map(|i| place(i, n, key)), i));
        }
        let (bits, rows, double_rounds) = (n > LARGEST_SHUFFLE).then(|| network(n))?;
        let (bits, within) = (u64::from(bits), b.min(i, n - 1));
        let noise = |round: u64, x| b.hash(b.xor(x, b.xor(key, round << 32)));
        let (mut row, mut column) = (b.shr(within, bits), b.and(within, (1u64 << bits) - 1));
        for round in 0..double_rounds {
            row = b.add(row, b.mul_high(noise(2 * round, column), rows));
            row = b.min(row, b.sub(row, rows));
            column = b.xor(column, b.shr(noise(2 * round + 1, row), 64 - bits));
        }
        let value = b.or(b.shl(row, bits), column);
        let is_done = b.and(b.lt(value, n), b.lt(i, n));
        Some(b.branch(is_done, value, b.call(further.clone(), operands)))
    })))
}
