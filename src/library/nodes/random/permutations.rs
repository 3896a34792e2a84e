//! Permutations and PCG.

use crate::comprehension::{GOLDEN_GAMMA, pcg};
use crate::diagnostics::Diagnostic;
use crate::library::prelude::*;

/// Taps that are much wider than the range make a walk take up to 2^64 steps.
const LOG_MOST_SHUFFLE_STEPS: u32 = 26;
/// Up to this size every walk is tried at compile time, so that such taps are refused before any row.
const LARGEST_TRIED: u64 = 1024;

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

/// A walk over the states of a Galois shift register, which stops only at those from 1 to `size`.
struct Shuffle {
    taps: u64,
    size: u64,
}

impl Shuffle {
    fn new(taps: u64, size: u64) -> Result<Shuffle> {
        if size == 0 {
            bail!("the size is 0, which leaves nothing to shuffle"; help "make `size` at least 1");
        }
        let shuffle = Shuffle { taps, size };
        // A step permutes the states that are as wide as the taps, and no others.
        if bit_length(taps) < bit_length(size) {
            return Err(shuffle.refusal("narrow"));
        }
        if size <= LARGEST_TRIED {
            (0..size).try_for_each(|index| shuffle.offset(index).map(drop))?;
        }
        Ok(shuffle)
    }

    fn width(&self) -> u32 {
        bit_length(self.size).max(4)
    }

    fn refusal(&self, fault: &str) -> Diagnostic {
        let (Shuffle { taps, size }, width) = (self, self.width());
        Diagnostic::new(format!("the taps {taps:#x} are too {fault} for a size of {size}"))
            .help(format!("write `permute(index, {size})`, which needs none; or use taps that are {width} bits wide"))
    }

    /// Where the walk from `index` next stops, counted from 0.
    fn offset(&self, index: u64) -> Result<u64> {
        let mut register = index % self.size + 1;
        for _ in 0..1u64 << self.width().min(LOG_MOST_SHUFFLE_STEPS) {
            register = register >> 1 ^ if register & 1 == 1 { self.taps } else { 0 };
            if register <= self.size {
                return Ok(register - 1);
            }
        }
        Err(self.refusal("wide"))
    }
}

nodes! {
    #![family("Permutations and PCG")]
    #![topic(Bits, 4)]

    /// Random bits from any position of a PCG generator. It is output number `position` of PCG RXS-M-XS 64/64, which
    /// starts in the state `seed` and has the increment `2 × stream + 1`. It jumps to any position in at most 64 steps.
    /// Position 0 ignores the stream.
    #[example("pcg(cycle, 42, 7)")]
    #[rules(RANDOM)]
    fn pcg(position: u64, const seed: u64 = 0, const stream: u64 = 0) -> u64 { pcg(seed, stream, position) }

    /// Random bits as from `pcg`, with a stream that need not be a constant.
    #[example("pcg_stream(5, cycle, 42)")]
    #[rules(RANDOM)]
    fn pcg_stream(position: u64, stream: u64, const seed: u64 = 0) -> u64 { pcg(seed, stream, position) }

    /// Each number from 0 to `size − 1` once, in a shuffled order. The permutation is keyed by `seed` and `stream`, and
    /// applied to `index mod size`. `size = 0` is refused.
    ///
    /// Prefer [`permute`](#permute), whose size may vary by row.
    #[example("cycle_walk(cycle, 1000, 42)")]
    fn cycle_walk(index: u64, const size: u64, const seed: u64 = 0, const stream: u64 = 0) -> u64
    where { let network = Feistel::new(size, seed, stream)?; }
    { network.walk(index) }

    /// One step of a Galois shift register: `state >> 1`, exclusive-or `taps` if `state` is odd.
    #[example("lfsr_step(cycle + 1, 0x8e)")]
    fn lfsr_step(state: u64, const taps: u64) using b -> u64 { b.xor(b.shr(state, 1), b.select(b.and(state, 1), taps, 0)) }

    /// Each of `size` numbers once, in the order of a shift register. It applies `lfsr_step` to
    /// `state = (index mod size) + 1` once, and again while `state > size`, and gives `base + state − 1`. That permutes
    /// `base` to `base + size − 1`. With `w` the bit length of `size`, but at least 4, `taps` should be a
    /// maximal-length polynomial of width `w`, such as `0xc` (4), `0x8e` (8), `0x204` (10) or `0x8016` (16). Taps
    /// narrower than `size` are refused, and so are a size of 0 and a `base + size − 1` that overflows. Wider taps fail
    /// on a walk of more than 2^w or 2^26 steps.
    ///
    /// Prefer [`permute`](#permute), which needs no taps.
    #[example("shuffle(cycle, 0x204, 1000)")]
    fn shuffle(index: u64, const taps: u64, const size: u64, const base: u64 = 0) -> Result<u64>
    where {
        let shuffle = Shuffle::new(taps, size)?;
        if base.checked_add(size - 1).is_none() {
            bail!("{size} values from {base} on do not fit in a u64");
        }
    }
    { Ok(base + shuffle.offset(index)?) }
}
