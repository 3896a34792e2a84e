//! Permutations and PCG.

use super::prelude::*;
use crate::space::GOLDEN_GAMMA;
use crate::space::pcg;

/// Taps that are much wider than the range make a walk take up to 2^64 steps.
const MOST_SHUFFLE_STEPS: u64 = 1 << 26;

fn bit_length(n: u64) -> u32 {
    u64::BITS - n.leading_zeros()
}

/// A Feistel network over the least even number of bits that hold `0..size`.
struct Feistel {
    size: u64,
    half_bits: u32,
    keys: [u64; 6],
}

impl Feistel {
    fn new(size: u64, seed: u64, stream: u64) -> Result<Feistel> {
        if size == 0 {
            bail!("the size is 0, which leaves nothing to permute");
        }
        let keys = std::array::from_fn(|round| pcg(seed, stream, 1_000_000_000 + round as u64));
        Ok(Feistel { size, half_bits: bit_length(size - 1).div_ceil(2), keys })
    }

    fn pass(&self, value: u64) -> u64 {
        let mask = (1 << self.half_bits) - 1;
        let (mut left, mut right) = (value >> self.half_bits, value & mask);
        for key in self.keys {
            let keyed = right.wrapping_mul(GOLDEN_GAMMA).wrapping_add(key);
            let mixed = (keyed ^ keyed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
            (left, right) = (right, left ^ ((mixed ^ mixed >> 32) & mask));
        }
        left << self.half_bits | right
    }

    /// A pass is a permutation, so the walk comes back below the size.
    fn walk(&self, x: u64) -> u64 {
        let mut value = self.pass(x % self.size);
        while value >= self.size {
            value = self.pass(value);
        }
        value
    }
}

/// Where the register's walk from `x` next enters `1..=size`, counted from 0; and 0 if it dies or gives up.
fn shuffled_offset(x: u64, taps: u64, size: u64) -> Result<u64> {
    let Some(start) = x.checked_rem(size) else { return Ok(0) };
    let patience = 1u64 << bit_length(size).clamp(4, 63);
    let (mut register, mut steps_left) = (start + 1, patience.min(MOST_SHUFFLE_STEPS));
    while steps_left > 0 {
        register = register >> 1 ^ if register & 1 == 1 { taps } else { 0 };
        if register <= size {
            return Ok(register.saturating_sub(1));
        }
        steps_left -= 1;
    }
    if patience > MOST_SHUFFLE_STEPS {
        bail!("the taps {taps:#x} are too wide for a size of {size}: {x} needs more than {MOST_SHUFFLE_STEPS} steps");
    }
    Ok(0)
}

nodes! {
    /// Output number `position` of PCG RXS-M-XS 64/64, which starts in the state `seed` and has the increment
    /// `2 × stream + 1`. It jumps to any position in at most 64 steps.
    /// Position 0 ignores the stream.
    #[example("pcg(cycle, 42, 7)")]
    #[rules(RANDOM)]
    fn pcg(position: u64, const seed: u64 = 0, const stream: u64 = 0) -> u64 { pcg(seed, stream, position) }

    /// As `pcg`, with the stream on a wire.
    #[example("pcg_stream(5, cycle, 42)")]
    #[rules(RANDOM)]
    fn pcg_stream(position: u64, stream: u64, const seed: u64 = 0) -> u64 { pcg(seed, stream, position) }

    /// A permutation of 0 to `size − 1`, keyed by `seed` and `stream`, applied to `index mod size`. `size = 0` is refused.
    #[example("cycle_walk(cycle, 1000, 42)")]
    fn cycle_walk(index: u64, const size: u64, const seed: u64 = 0, const stream: u64 = 0) -> u64
    where { let network = Feistel::new(size, seed, stream)?; }
    { network.walk(index) }

    /// One step of a Galois shift register: `state >> 1`, exclusive-or `taps` if `state` is odd.
    #[example("lfsr_step(cycle + 1, 0x8e)")]
    fn lfsr_step(state: u64, const taps: u64) using b -> u64 { b.xor(b.shr(state, 1), b.select(b.and(state, 1), taps, 0)) }

    /// Applies `lfsr_step` to `state = (index mod size) + 1` once, and again while `state > size`, and gives `base + state − 1`.
    /// With `w` the bit length of `size`, but at least 4, this permutes `base` to `base + size − 1` when `taps` is a
    /// maximal-length polynomial of width `w`, such as `0xc` (4), `0x8e` (8), `0x204` (10) or `0x8016` (16).
    /// It gives `base` when `size` is 0, `state` becomes 0, or 2^w steps are not enough. It fails on a walk of more than 2^26
    /// steps, which takes taps far wider than `w`. It is refused when `base + size − 1` overflows.
    #[example("shuffle(cycle, 0x204, 1000)")]
    fn shuffle(index: u64, const taps: u64 = 0, const size: u64 = 0, const base: u64 = 0) -> Result<u64>
    where {
        if base.checked_add(size.saturating_sub(1)).is_none() {
            bail!("{size} values from {base} on do not fit in a u64");
        }
    }
    { Ok(base + shuffled_offset(index, taps, size)?) }
}
