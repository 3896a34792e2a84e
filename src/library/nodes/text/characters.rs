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
    #![family("Characters", yields_to_modules)]

    /// The `length` characters of `text` from number `start`, counted from 0, or as many as there are. A character is a Unicode
    /// scalar.
    #[example(r#"substring("Größe", cycle * 2, 3)"#)]
    fn substring(text: &str, start: u64, length: u64) -> &str {
        let rest = &text[prefix_len(text, start)..];
        &rest[..prefix_len(rest, length)]
    }

    /// The number of Unicode scalars in `text`.
    #[example(r#"str_len("Größe {cycle * 5}")"#)]
    fn str_len(text: &str) -> u64 { text.chars().count() as u64 }

    /// XXH3-64 of the UTF-8 of `text`. It does not depend on the seed.
    #[example(r#"hash_text("user-{cycle}")"#)]
    #[rules(RANDOM)]
    fn hash_text(text: &str) -> u64 { xxhash_rust::xxh3::xxh3_64(text.as_bytes()) }
}
