//! Measuring, cutting and hashing text.

/// The bytes that the first `count` characters take, or all of them.
#[inline]
fn prefix_len(text: &str, count: u64) -> usize {
    let count = count.min(text.len() as u64) as usize;
    if text.as_bytes()[..count].is_ascii() {
        return count;
    }
    text.char_indices().nth(count).map_or(text.len(), |(at, _)| at)
}

nodes! {
    /// The `n` characters of `s` from number `from`, counted from 0, or as many as there are. A character is a Unicode
    /// scalar.
    #[example(r#"substring("Größe", cycle * 2, 3)"#)]
    fn substring(s: &str, from: u64, n: u64) -> &str {
        let rest = &s[prefix_len(s, from)..];
        &rest[..prefix_len(rest, n)]
    }

    /// The number of Unicode scalars in `s`.
    #[example(r#"str_len("Größe {cycle * 5}")"#)]
    fn str_len(s: &str) -> u64 { s.chars().count() as u64 }

    /// XXH3-64 of the UTF-8 of `s`. It does not depend on the seed.
    #[example(r#"hash_text("user-{cycle}")"#)]
    fn hash_text(s: &str) -> u64 { xxhash_rust::xxh3::xxh3_64(s.as_bytes()) }
}
