//! Hashes.

use super::prelude::*;
use crate::tile::{Encoder, Format, Notation, Piece, Radix};

/// The usual text of the UUID whose first and last eight bytes, read as big-endian numbers, are `high` and `low`.
pub(super) fn uuid_text(b: &Build<'_>, high: Wire, low: Wire) -> Wire {
    let groups = [
        ("", high, 32, 8),
        ("-", high, 16, 4),
        ("-", high, 0, 4),
        ("-", low, 48, 4),
        ("-", low, 32, 4),
        ("", low, 0, 8),
    ];
    let pieces = groups.into_iter().flat_map(|(before, half, shift, digits)| {
        let group = b.and(b.shr(half, shift), (1 << (4 * digits)) - 1);
        [
            Piece::Copy(before.to_owned()),
            Piece::Hole(group, Encoder::bare(Notation::Shown, Format::zero_padded(digits, Radix::Hex))),
        ]
    });
    b.text(pieces.collect())
}

nodes! {
    /// `H(x)`, which is SplitMix64.
    #[example("hash(cycle)")]
    #[also(splitmix64, scatter)]
    fn hash(x: u64) using b -> u64 { b.hash(x) }

    /// `X(x)`, which is XXH3-64 of the eight bytes of `x`.
    #[example("xxh3(cycle)")]
    #[also(xxhash3)]
    fn xxh3(x: u64) using b -> u64 { b.xxh3(x) }

    /// `H(x) mod n`, and 0 when `n` is 0.
    #[example("hash_range(cycle, 1000)")]
    fn hash_range(x: u64, const n: u64) using b -> u64 { b.rem(b.hash(x), n) }

    /// `lo + U(H(x)) × (hi − lo)`.
    #[example("hash_interval(cycle, 10, 20)")]
    fn hash_interval(x: u64, const lo: f64, const hi: f64) using b -> f64 { b.lerp(b.unit(b.hash(x)), lo, hi) }

    /// A version 4 UUID in lower case: the bytes `le(X(x)) le(X(X(x)))`, with the version and variant bits set.
    #[example("hashed_uuid(cycle)")]
    fn hashed_uuid(x: u64) using b -> String {
        let first = b.xxh3(x);
        let high = b.or(b.and(b.swap_bytes(first), !0xf000), 0x4000);
        let low = b.or(b.and(b.swap_bytes(b.xxh3(first)), u64::MAX >> 2), 1 << 63);
        uuid_text(b, high, low)
    }
}
