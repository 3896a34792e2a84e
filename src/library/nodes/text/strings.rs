//! Strings.

use crate::comprehension::splitmix64;
use crate::encode::Encoder;
use crate::ir::WriteOp;
use crate::library::choices::cyclic;
use crate::library::prelude::*;
use std::ops::{Range, RangeInclusive};

/// What the node `xxh3` gives.
#[inline]
pub(crate) fn xxh3(x: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&x.to_le_bytes())
}

/// The length of a window, unless it is more than the `size` of what it is cut from.
pub(super) fn window_len(length: u64, size: u64) -> Result<usize> {
    if length > size {
        bail!("`length` is {length}, which is more than the `size` of {size}"; help "raise `size`, or lower `length`");
    }
    checked_len(length, 1)
}

/// The `len` positions from `x mod (size − len + 1)`.
#[inline]
pub(super) fn window(x: u64, size: usize, len: usize) -> Range<usize> {
    let start = (x % (size - len + 1) as u64) as usize;
    start..start + len
}

/// The most characters that one argument may stand for. Three characters can name a million.
const MAX_CHARSET_LEN: usize = 1 << 22;
/// The longest text, and the largest set, for which each character is a hole of a skeleton.
const SHORT_TEXT: usize = 250;
const SMALL_SET: usize = 128;

fn char_ranges(set: &str) -> impl Iterator<Item = RangeInclusive<char>> {
    let mut rest = set.chars();
    std::iter::from_fn(move || {
        let first = rest.next()?;
        let mut ahead = rest.clone();
        let (Some('-'), Some(last)) = (ahead.next(), ahead.next()) else { return Some(first..=first) };
        rest = ahead;
        Some(first..=last)
    })
}

fn check_charset_len<'a>(argument: &str, sets: impl IntoIterator<Item = &'a str>) -> Result<()> {
    if sets.into_iter().flat_map(char_ranges).flatten().nth(MAX_CHARSET_LEN).is_some() {
        bail!("{} stands for more than {MAX_CHARSET_LEN} characters", quoted(argument));
    }
    Ok(())
}

/// The characters of a set, as the entry of `char_buf` describes it. It is never empty.
pub(crate) struct Charset {
    chars: Vec<char>,
    /// The most bytes that one of them takes.
    widest: usize,
}

impl Charset {
    pub fn parse(set: &str) -> Result<Charset> {
        check_charset_len(set, [set])?;
        if set.is_empty() {
            bail!("the set of characters is empty"; help "name some, as in `\"a-z0-9\"`");
        }
        if let Some((first, last)) = char_ranges(set).find(RangeInclusive::is_empty).map(RangeInclusive::into_inner) {
            bail!("the range `{first}-{last}` in {} runs backwards", quoted(set);
                help "write `{last}-{first}`, or put a `-` that stands for itself last");
        }
        let chars: Vec<_> = char_ranges(set).flatten().collect();
        Ok(Charset { widest: chars.iter().max().map_or(1, |c| c.len_utf8()), chars })
    }

    /// `n` as a length, unless that many of its characters could be too large a value.
    pub fn checked_len(&self, n: u64) -> Result<usize> {
        checked_len(n, self.widest)
    }

    /// Character number `x mod count`.
    #[inline]
    pub fn cyclic(&self, x: u64) -> char {
        self.chars[(x % self.chars.len() as u64) as usize]
    }

    /// A hole that shows character number `x mod count`.
    fn hole(&self, b: &Build<'_>, x: Wire) -> WriteOp {
        let index = b.rem(x, self.chars.len() as u64);
        WriteOp::Hole(b.table(self.chars.iter().map(char::to_string), index), Encoder::default())
    }

    /// `n` characters, chosen by a chain of hashes. Those of a short text are column passes, and written in place.
    fn hashed(self, b: &Build<'_>, mut x: Wire, n: Wire) -> Wire {
        let short = b.known(n).and_then(|n| n.as_ref().as_u64()).filter(|&n| n <= SHORT_TEXT as u64);
        if let Some(n) = short.filter(|_| self.chars.len() <= SMALL_SET) {
            let first = WriteOp::Demand(x);
            let holes = (0..n).map(|_| {
                x = b.xxh3(x);
                self.hole(b, x)
            });
            return b.text([first].into_iter().chain(holes).collect());
        }
        let write = func!(Flags::COSTLY, (x: u64, n: u64) into out -> Result<String> {
            let hashes = std::iter::successors(Some(xxh3(x)), |&h| Some(xxh3(h)));
            out.extend(hashes.take(self.checked_len(n)?).map(|h| self.cyclic(h)));
            Ok(())
        });
        b.call(write, &[x, n])
    }
}

struct Combinations {
    places: Vec<Charset>,
    /// Whether there are more combinations than a u64 can count.
    overflows: bool,
}

impl Combinations {
    fn parse(pattern: &str) -> Result<Combinations> {
        check_charset_len(pattern, pattern.split(';'))?;
        let places =
            pattern.split(';').filter(|set| !set.is_empty()).map(Charset::parse).collect::<Result<Vec<_>>>()?;
        let count = places.iter().try_fold(1u64, |count, set| count.checked_mul(set.chars.len() as u64));
        Ok(Combinations { places, overflows: count.is_none() })
    }

    /// A short pattern is a skeleton, which a tile writes in place.
    fn build(self, b: &Build<'_>, x: Wire) -> Wire {
        if self.places.len() > SHORT_TEXT || self.places.iter().any(|set| set.chars.len() > SMALL_SET) {
            return b.call(func!((x: u64) into out -> String { self.write(out, x) }), &[x]);
        }
        let mut rest = if self.overflows { b.select(b.eq(x, u64::MAX), 0, x) } else { x };
        let writes = self.places.into_iter().map(|set| {
            let hole = set.hole(b, rest);
            rest = b.div(rest, set.chars.len() as u64);
            hole
        });
        b.text([WriteOp::Demand(x)].into_iter().chain(writes).collect())
    }

    fn write(&self, out: &mut String, x: u64) {
        let mut rest = if self.overflows && x == u64::MAX { 0 } else { x };
        for set in &self.places {
            out.push(set.cyclic(rest));
            rest /= set.chars.len() as u64;
        }
    }
}

/// A text that can be cut by characters in constant time.
struct CharImage {
    text: String,
    len: usize,
    /// Where each character starts, and where the last one ends. ASCII needs none.
    offsets: Option<Vec<u32>>,
}

impl CharImage {
    fn new(set: &str, size: u64, seed: u64) -> Result<CharImage> {
        let chars = Charset::parse(set)?;
        let len = chars.checked_len(size)?;
        let text: String = (0..size).map(|k| chars.cyclic(splitmix64(seed.wrapping_add(k)))).collect();
        let offsets = (!text.is_ascii())
            .then(|| text.char_indices().map(|(at, _)| at).chain([text.len()]).map(|at| at as u32).collect());
        Ok(CharImage { text, len, offsets })
    }

    fn extract(&self, x: u64, n: usize) -> &str {
        let chars = window(x, self.len, n);
        match &self.offsets {
            Some(offsets) => &self.text[offsets[chars.start] as usize..offsets[chars.end] as usize],
            None => &self.text[chars],
        }
    }
}

#[rustfmt::skip]
const BELOW_TWENTY: [&str; 20] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
];
const TENS_FROM_TWENTY: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const SCALES: [(u64, &str); 7] = [
    (10u64.pow(18), " quintillion"),
    (10u64.pow(15), " quadrillion"),
    (10u64.pow(12), " trillion"),
    (10u64.pow(9), " billion"),
    (10u64.pow(6), " million"),
    (1000, " thousand"),
    (100, " hundred"),
];

fn write_in_words(out: &mut String, n: u64) {
    let (rest, joint) = if let Some(&(unit, name)) = SCALES.iter().find(|&&(unit, _)| n >= unit) {
        write_in_words(out, n / unit);
        out.push_str(name);
        (n % unit, ' ')
    } else if n >= 20 {
        out.push_str(TENS_FROM_TWENTY[n as usize / 10 - 2]);
        (n % 10, '-')
    } else {
        return out.push_str(BELOW_TWENTY[n as usize]);
    };
    if rest > 0 {
        out.push(joint);
        write_in_words(out, rest);
    }
}

nodes! {
    #![family("Strings")]
    #![topic(Text, 7)]

    /// Lower case, by the full Unicode mapping.
    #[example(r#"str_lower("Größe {cycle}")"#)]
    fn str_lower(text: &str) into out -> String {
        if text.is_ascii() {
            out.push_str(text);
            out.make_ascii_lowercase();
        } else {
            out.push_str(&text.to_lowercase());
        }
    }

    /// Upper case, by the full Unicode mapping: `ß` becomes `SS`.
    #[example(r#"str_upper("Größe {cycle}")"#)]
    fn str_upper(text: &str) into out -> String {
        if text.is_ascii() {
            out.push_str(text);
            out.make_ascii_uppercase();
        } else {
            out.extend(text.chars().flat_map(char::to_uppercase));
        }
    }

    /// Every combination of some characters in turn. It has one character for each piece of `pattern`, which is split
    /// at `;`. From the left, a piece gives character `index mod n` of its `n`, which are read as by `char_buf`, and
    /// passes on `index / n`, so the first changes fastest. Empty pieces are skipped. If there are 2^64 combinations or
    /// more, 2^64 − 1 gives the same as 0.
    ///
    /// For unique codes in a random order, prefer [`unique_match`](#unique_match).
    #[example(r#"combinations(cycle, "A-Z;-;0-9;0-9")"#)]
    fn combinations(index: u64, const pattern: String) using b -> String { Combinations::parse(&pattern)?.build(b, index) }

    /// A text of `length` characters of the set `charset`, which `key` picks. In the set, three characters in the form
    /// `a-b` stand for `a` to `b`, and repeats stay: `"a-c_-"` is `a b c _ -`. They are chosen by `xxh3(key)`,
    /// `xxh3(xxh3(key))` and so on, each modulo the size of the set.
    #[example(r#"char_buf(cycle, "a-f0-9", 12)"#)]
    fn char_buf(key: u64, const charset: String, length: u64) using b -> String { Charset::parse(&charset)?.hashed(b, key, length) }

    /// A stretch of a fixed random text. It is the `length` characters from `offset mod (size − length + 1)` of a text
    /// of `size` characters. Character `k` of that text is chosen from `charset` by `hash(seed + k)` modulo the size of
    /// the set, which is read as by `char_buf`. `length > size` is refused.
    #[example(r#"char_image_extract(hash(cycle), "a-z ", 4096, 16)"#)]
    fn char_image_extract(offset: u64, const charset: String, const size: u64, const length: u64, const seed: u64 = 0) -> &str
    where { let (image, length) = (CharImage::new(&charset, size, seed)?, window_len(length, size)?); }
    { image.extract(offset, length) }

    /// A line of `text`: number `index mod count` among those that are not empty. There must be one. It does not hash.
    #[example(r#"hashed_line_to_string(cycle, "oak\nash\nelm")"#)]
    fn hashed_line_to_string(index: u64, const text: String) using b -> String {
        let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
        if lines.is_empty() {
            bail!("the text {} has no line that is not empty", quoted(&text));
        }
        cyclic(b, lines, index)?
    }

    /// The number in lower-case English, on the short scale, without "and" or commas.
    #[example("number_to_words(cycle + 2000341)")]
    #[flags(COSTLY)]
    fn number_to_words(x: u64) into out -> String { write_in_words(out, x) }
}
