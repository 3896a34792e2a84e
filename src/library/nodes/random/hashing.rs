//! Hashes.

use crate::diagnostics::Diagnostic;
use crate::library::nested::uuid_text;

nodes! {
    #![family("Hashing")]

    /// Random bits: `H(key)`, which is SplitMix64.
    #[example("hash(cycle)")]
    #[also(splitmix64, scatter)]
    #[rules(RANDOM)]
    fn hash(key: u64) using b -> u64 { b.hash(key) }

    /// Random bits: `X(key)`, which is XXH3-64 of its eight bytes.
    #[example("xxh3(cycle)")]
    #[also(xxhash3)]
    #[rules(RANDOM)]
    fn xxh3(key: u64) using b -> u64 { b.xxh3(key) }

    /// `H(key) mod n`. `n = 0` is refused.
    #[example("hash_range(cycle, 1000)")]
    fn hash_range(key: u64, const n: u64) using b -> u64 {
        if n == 0 {
            return Err(Diagnostic::new("`n` is 0, so there is nothing to choose from").help("make `n` at least 1"));
        }
        b.rem(b.hash(key), n)
    }

    /// `min + U(H(key)) × (max − min)`.
    #[example("hash_interval(cycle, 10, 20)")]
    fn hash_interval(key: u64, const min: f64, const max: f64) using b -> f64 { b.lerp(b.unit(b.hash(key)), min, max) }

    /// A version 4 UUID in lower case: the bytes `le(X(key)) le(X(X(key)))`, with the version and variant bits set.
    #[example("hashed_uuid(cycle)")]
    fn hashed_uuid(key: u64) using b -> String {
        let first = b.xxh3(key);
        let high = b.or(b.and(b.swap_bytes(first), !0xf000), 0x4000);
        let low = b.or(b.and(b.swap_bytes(b.xxh3(first)), u64::MAX >> 2), 1 << 63);
        uuid_text(b, high, low)
    }
}
