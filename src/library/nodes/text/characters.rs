//! Measuring, cutting and hashing text.

use crate::ir::{AsciiText, Func, Intrinsic};
use parking_lot::Mutex;
use std::sync::Arc;

/// A constant text that is not ASCII notes where every so many characters start.
const STRIDE: u64 = 64;

/// The bytes that the first `count` characters take, or all of them.
#[inline]
fn prefix_len(text: &str, count: u64) -> usize {
    let count = count.min(text.len() as u64) as usize;
    if text.as_bytes()[..count].is_ascii() {
        return count;
    }
    text.char_indices().nth(count).map_or(text.len(), |(at, _)| at)
}

fn cut(text: &str, start: u64, length: u64) -> &str {
    let rest = &text[prefix_len(text, start)..];
    &rest[..prefix_len(rest, length)]
}

/// The function of a start and a length within a constant text, and the characters of that.
fn cutter(text: Arc<String>) -> (Arc<Func>, u64) {
    if let Some(ascii) = AsciiText::new(text.clone()) {
        return (Func::excerpt(ascii).into(), text.len() as u64);
    }
    let starts = text.char_indices().map(|(at, _)| at).chain([text.len()]).step_by(STRIDE as usize);
    let (starts, count) = (Vec::from_iter(starts), text.chars().count() as u64);
    let func = func!((start: u64, length: u64) -> &str {
        cut(&text[starts[(start / STRIDE) as usize]..], start % STRIDE, length)
    });
    (func.into(), count)
}

/// Has `substring` of a constant text take the same time from any start.
fn of_constant_text() -> Intrinsic {
    // By the address of the text, which the function keeps alive.
    let cutters = Mutex::<foldhash::HashMap<usize, (Arc<Func>, u64)>>::default();
    Intrinsic::refinable(move |b, operands| {
        let text = b.known(operands[0])?.shared_text()?.clone();
        let (func, count) = cutters.lock().entry(Arc::as_ptr(&text).addr()).or_insert_with(|| cutter(text)).clone();
        let start = b.min(operands[1], count);
        Some(b.call(func, &[start, b.min(operands[2], b.sub(count, start))]))
    })
}

nodes! {
    #![family("Characters", yields_to_modules)]
    #![topic(Text, 4)]

    /// The `length` characters of `text` from number `start`, counted from 0, or as many as there are. A character is a Unicode
    /// scalar. In a constant text, of any size, the time does not grow with `start`.
    #[example(r#"substring("Größe", cycle * 2, 3)"#)]
    #[intrinsic(of_constant_text())]
    fn substring(text: &str, start: u64, length: u64) -> &str { cut(text, start, length) }

    /// The number of characters in `text`, which are Unicode scalars.
    #[example(r#"str_len("Größe {cycle * 5}")"#)]
    fn str_len(text: &str) -> u64 { text.chars().count() as u64 }

    /// Random bits that depend only on `text`: XXH3-64 of its UTF-8. It does not depend on the seed.
    #[example(r#"hash_text("user-{cycle}")"#)]
    #[rules(RANDOM)]
    fn hash_text(text: &str) -> u64 { xxhash_rust::xxh3::xxh3_64(text.as_bytes()) }
}
