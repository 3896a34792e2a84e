//! Names and words.
//!
//! The lists in `data/` were written for this project by a model. Adding, removing or moving an entry changes the rows
//! of every program that draws on that list.

use crate::comprehension::splitmix64;
use crate::library::choices::cyclic;
use crate::library::nodes::random::alias_index;
use crate::library::operators::joined;
use crate::library::prelude::*;

use crate::ir::{AsciiText, Func};
use std::sync::{Arc, LazyLock};

/// Given names stand roughly from the most common to the least.
pub(super) const FEMALE_NAMES: &str = include_str!("data/female_names.txt");
pub(super) const MALE_NAMES: &str = include_str!("data/male_names.txt");
pub(super) const FAMILY_NAMES: &str = include_str!("data/family_names.txt");
const STATE_CODES: &str = include_str!("data/state_codes.txt");
/// Each line is a code of two letters, a space and a name.
const COUNTRIES: &str = include_str!("data/countries.txt");
const NATIONALITIES: &str = include_str!("data/nationalities.txt");
pub(super) const LATIN_WORDS: &str = include_str!("data/latin_words.txt");

const FILLER_LEN: usize = 128 << 10;

/// Sentences of 5 to 14 Latin words.
static FILLER: LazyLock<Arc<AsciiText>> = LazyLock::new(|| {
    let words: Vec<_> = LATIN_WORDS.lines().collect();
    let mut draws = 0;
    let mut below = |n: usize| {
        draws += 1;
        (splitmix64(draws) % n as u64) as usize
    };
    let mut text = String::new();
    while text.len() < FILLER_LEN {
        let start = text.len();
        for words_left in (0..5 + below(10)).rev() {
            text.push_str(words[below(words.len())]);
            text.push_str(match words_left {
                0 => ". ",
                _ if below(9) == 0 => ", ",
                _ => " ",
            });
        }
        text[start..=start].make_ascii_uppercase();
    }
    text.truncate(FILLER_LEN);
    AsciiText::new(text.into()).expect("the words are ASCII")
});

/// The number of a name in `list`, where the name of rank `r`, from 0, has the weight `1 / (r + 20)`.
fn ranked_index(b: &Build<'_>, list: &str, x: Wire) -> Result<Wire> {
    let weights: Vec<_> = (0..list.lines().count()).map(|rank| 1.0 / (rank + 20) as f64).collect();
    alias_index(b, &weights, x)
}

fn full_name(b: &Build<'_>, x: Wire) -> Result<Wire> {
    let h = b.xxh3(x);
    // One table for both lists spares a branch that no processor could predict.
    let male = b.add(ranked_index(b, MALE_NAMES, h)?, FEMALE_NAMES.lines().count() as u64);
    let index = b.select(b.and(h, 1), male, ranked_index(b, FEMALE_NAMES, h)?);
    let given = b.table(FEMALE_NAMES.lines().chain(MALE_NAMES.lines()).map(|name| format!("{name} ")), index);
    Ok(joined(b, &[given, cyclic(b, FAMILY_NAMES.lines().collect(), b.xxh3(h))?]))
}

nodes! {
    #![family("Names and words")]
    #![topic(People, 3)]

    /// A female given name, the common ones more often.
    ///
    /// Prefer [`person`](#person), which has more names, several locales, and an email address to match.
    #[example("first_names(hash(cycle))")]
    fn first_names(r: u64) using b -> String { b.table(FEMALE_NAMES.lines(), ranked_index(b, FEMALE_NAMES, r)?) }

    /// A male given name, the common ones more often.
    ///
    /// Prefer [`person`](#person), which has more names, several locales, and an email address to match.
    #[example("first_names_male(hash(cycle))")]
    fn first_names_male(r: u64) using b -> String { b.table(MALE_NAMES.lines(), ranked_index(b, MALE_NAMES, r)?) }

    /// A given name, a space and a family name. It hashes for itself: with `h = xxh3(key)`, the given name is
    /// `first_names(h)` if `h` is even and else `first_names_male(h)`, and `xxh3(h)` chooses the family name.
    ///
    /// Prefer [`person`](#person), which has more names, several locales, and an email address to match.
    #[example("full_names(cycle)")]
    fn full_names(key: u64) using b -> String { full_name(b, key)? }

    /// The postal code of a US state or DC: number `index mod 51`, in alphabetical order.
    #[example("state_codes(hash(cycle))")]
    fn state_codes(index: u64) using b -> String { cyclic(b, STATE_CODES.lines().collect(), index)? }

    /// A country's two-letter code of ISO 3166-1: number `index mod 249`, in alphabetical order.
    #[example("country_codes(hash(cycle))")]
    fn country_codes(index: u64) using b -> String { cyclic(b, COUNTRIES.lines().map(|line| &line[..2]).collect(), index)? }

    /// The short English name, in ASCII, of the country that `country_codes(index)` gives.
    #[example("country_names(hash(cycle))")]
    fn country_names(index: u64) using b -> String { cyclic(b, COUNTRIES.lines().map(|line| &line[3..]).collect(), index)? }

    /// A nationality in English: number `index mod count` of a list. It does not agree with `country_names(index)`.
    #[example("nationalities(hash(cycle))")]
    fn nationalities(index: u64) using b -> String { cyclic(b, NATIONALITIES.lines().collect(), index)? }

    /// Filler text of a length between two bounds. It is `n = min_length + key mod (max_length − min_length + 1)`
    /// characters of a fixed ASCII text of 131072. They start at `xxh3(key) mod (131072 − n + 1)`. Reversed lengths are
    /// refused, and so are those over 131072.
    #[example("hashed_lorem_extract(hash(cycle), 20, 40)")]
    fn hashed_lorem_extract(key: u64, const min_length: u64, const max_length: u64) using b -> String {
        if min_length > max_length {
            bail!("the lengths {min_length} and {max_length} are reversed"; help "put the smaller first");
        }
        if max_length > FILLER_LEN as u64 {
            bail!("the filler text has {FILLER_LEN} characters, not {max_length}"; help "for a longer text, write `words(draw(), n)`");
        }
        let n = b.add(b.rem(key, max_length - min_length + 1), min_length);
        let start = b.rem(b.xxh3(key), b.sub(FILLER_LEN as u64 + 1, n));
        b.call(Func::excerpt(FILLER.clone()), &[start, n])
    }
}
