//! Hashes.

use crate::diagnostics::Diagnostic;
use crate::library::nested::uuid_text;

nodes! {
    #![family("Hashing")]
    #![topic(Bits, 1)]

    /// Random bits that depend only on `key`, and not on the seed. It is SplitMix64: with
    /// `a = key + 0x9e3779b97f4a7c15`, `b = (a ^ (a >> 30)) × 0xbf58476d1ce4e5b9` and
    /// `c = (b ^ (b >> 27)) × 0x94d049bb133111eb`, it gives `c ^ (c >> 31)`.
    #[example("hash(cycle)")]
    #[also(splitmix64, scatter)]
    #[rules(RANDOM)]
    fn hash(key: u64) using b -> u64 { b.hash(key) }

    /// Random bits that depend only on `key`, by another hash. It is XXH3-64, with seed 0, of the eight bytes of `key`,
    /// least significant first.
    #[example("xxh3(cycle)")]
    #[also(xxhash3)]
    #[rules(RANDOM)]
    fn xxh3(key: u64) using b -> u64 { b.xxh3(key) }

    /// A number from 0 to `n − 1` that `key` picks: `hash(key) mod n`. `n = 0` is refused.
    ///
    /// Prefer [`below`](#below) with `draw()`, which is independent of other columns and follows the seed.
    #[example("hash_range(cycle, 1000)")]
    fn hash_range(key: u64, const n: u64) using b -> u64 {
        if n == 0 {
            return Err(Diagnostic::new("`n` is 0, so there is nothing to choose from").help("make `n` at least 1"));
        }
        b.rem(b.hash(key), n)
    }

    /// A float between `min` and `max` that `key` picks. It is `min + unit_interval(hash(key)) × (max − min)`.
    ///
    /// Prefer [`between`](#between) with `draw()`, which is independent of other columns and follows the seed.
    #[example("hash_interval(cycle, 10, 20)")]
    fn hash_interval(key: u64, const min: f64, const max: f64) using b -> f64 { b.lerp(b.unit(b.hash(key)), min, max) }

    /// A version 4 UUID in lower case, which `key` picks. Its bytes are the eight of `xxh3(key)` and the eight of
    /// `xxh3(xxh3(key))`, each least significant first, with the version and variant bits set.
    #[example("hashed_uuid(cycle)")]
    fn hashed_uuid(key: u64) using b -> String {
        let first = b.xxh3(key);
        let high = b.or(b.and(b.swap_bytes(first), !0xf000), 0x4000);
        let low = b.or(b.and(b.swap_bytes(b.xxh3(first)), u64::MAX >> 2), 1 << 63);
        uuid_text(b, high, low)
    }
}
