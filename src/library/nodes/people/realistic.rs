//! People, addresses, companies, products and filler.
//!
//! The rarer names come from the crate `fake` (see `NOTICE`), and the other lists are model-written. Adding,
//! removing or moving an entry changes the rows of every program that draws on that list.

use super::locales::in_locale;
use super::words::{FAMILY_NAMES, FEMALE_NAMES, LATIN_WORDS, MALE_NAMES};
use crate::encode::{HoleFormat, Radix};
use crate::library::choices::{ChoiceStream, SmallChoices};
use crate::library::prelude::*;
use crate::library::text_builder::TextBuilder;
use crate::text::Short;

pub(super) const RARER_GIVEN_NAMES: &str = include_str!("data/rarer_given_names.txt");
pub(super) const RARER_FAMILY_NAMES: &str = include_str!("data/rarer_family_names.txt");
/// Each line is a state, the first three digits of a ZIP code, an area code and a name: `NY 100 212 New York`.
const CITIES: &str = include_str!("data/cities.txt");
const STREET_NAMES: &str = include_str!("data/street_names.txt");
const TRADES: &str = include_str!("data/trades.txt");
const PRODUCT_QUALITIES: &str = include_str!("data/product_qualities.txt");
const PRODUCTS: &str = include_str!("data/products.txt");

/// Reserved by RFC 2606.
pub(super) const EXAMPLE_DOMAINS: [&str; 3] = ["example.com", "example.net", "example.org"];

// A repeated entry is chosen more often. None has a comma, so that a CSV field can be written in place.
const EMAIL_JOINTS: [&str; 4] = [".", ".", "_", ""];
const STREET_KINDS: [&str; 12] =
    [" St", " St", " St", " Ave", " Ave", " Rd", " Dr", " Ln", " Blvd", " Ct", " Pl", " Way"];
const LEGAL_FORMS: [&str; 8] = ["", " Inc.", " Inc.", " LLC", " LLC", " Ltd.", " Co.", " Group"];

#[rustfmt::skip]
const AWKWARD_TEXTS: &[&str] = &[
    // Empty and padded.
    "", " ", "   ", " leading", "trailing ", "  both  ", "\t", "tab\tinside", "\u{a0}no-break\u{a0}", "\u{3000}",
    // Quotes and backslashes.
    "\"", "\"\"", "'", "''", "O'Brien", "say \"hi\"", "\"quoted\"", "it's \"both\"", "`ticks`", "“curly” ‘quotes’",
    "\\", "\\\\", "C:\\new\\table", "ends in \\", "\\\"", "\\'", "\\n", "\\u0041",
    // Separators and line ends.
    ",", "a,b", "a, \"b\",c", "a;b|c", "\n", "\r", "\r\n", "two\nlines", "two\r\nlines", "last line\n", "a\n\nb",
    "a\n\\.\nb", "a\u{85}b\u{2028}c\u{2029}d",
    // Texts that pass for something else.
    "null", "NULL", "\\N", "\\.", "None", "NaN", "N/A", "true", "0", "007", "-0", "1e3", "1,000.50", "2024-02-30",
    "18446744073709551616", "=1+1", "+1", "@name", "# hash", "-- dashes", "/* stars */", "100%_", "%s {0} ${x} $1 ?",
    "{\"a\": [1]}", "<b>bold</b>", "&amp; &", "]]>",
    // Controls and what cannot be seen.
    "\u{1}", "back\u{8}space", "form\u{c}feed", "\u{1a}", "\u{1f}\u{7f}", "\u{feff}marked", "zero\u{200b}width",
    "soft\u{ad}hyphen", "\u{200f}marked", "\u{fffd}",
    // Other scripts, and letters that change in length with their case or normal form.
    "caf\u{e9}", "cafe\u{301}", "Straße", "İstanbul ılık", "ǅ ﬁ ſ", "Nguyễn", "Ελληνικός", "Привет, мир", "שלום עולם",
    "مرحبا بالعالم", "नमस्ते", "สวัสดี", "你好，世界", "こんにちは", "안녕하세요", "Ｆｕｌｌ", "𠮷野家", "𝒳",
    // Emoji.
    "😀", "👍🏽", "👩\u{200d}👩\u{200d}👧", "🇳🇿", "❤\u{fe0f}", "\"🎉\",\n\\é",
];

/// A list of names, common ones first, and an index into it, which is of a common name three times in four.
pub(super) fn name(
    b: &Build<'_>,
    choices: &mut SmallChoices,
    common: &[&'static str],
    rarer: &'static str,
) -> (Vec<&'static str>, Wire) {
    let mut names: Vec<_> = common.iter().flat_map(|list| list.lines()).collect();
    let common_count = names.len();
    names.extend(rarer.lines());
    let rare = b.add(choices.below(names.len() - common_count), common_count as u64);
    (names, b.select(choices.below(4), choices.below(common_count), rare))
}

/// The address of person `i`, from a list of given names and one of family names, each with an index into it.
pub(super) fn email(b: &Build<'_>, choices: &mut SmallChoices, names: [&(Vec<&str>, Wire); 2], i: Wire) -> Wire {
    let spelt = |line: &&str| {
        let ascii = line.split_once('|').map_or(*line, |(_, ascii)| ascii);
        ascii.replace(['\'', ' ', '-'], "").to_ascii_lowercase()
    };
    let [given, family] = names.map(|(lines, index)| b.table(lines.iter().map(spelt), *index));
    // No name has a digit, so each `i` has its own address.
    TextBuilder::default()
        .show(given)
        .show(choices.choose(EMAIL_JOINTS))
        .show(family)
        .show(i)
        .show(choices.choose(EXAMPLE_DOMAINS.map(|domain| format!("@{domain}"))))
        .finish(b, i)
}

/// A number that is kept for fiction.
fn phone(b: &Build<'_>, choices: &mut SmallChoices, area_code: Wire) -> Wire {
    let start = TextBuilder::default().show(area_code).text("-555-01");
    start.formatted(choices.below(100), HoleFormat::zero_padded(2, Radix::Decimal)).finish(b, area_code)
}

fn person(b: &Build<'_>, i: Wire, key: u64) -> Vec<Wire> {
    let mut choices = SmallChoices::new(b, b.draw(i, key));
    let given = name(b, &mut choices, &[FEMALE_NAMES, MALE_NAMES], RARER_GIVEN_NAMES);
    let family = name(b, &mut choices, &[FAMILY_NAMES], RARER_FAMILY_NAMES);
    let email = email(b, &mut choices, [&given, &family], i);
    let area_code = choices.choose(CITIES.lines().map(|line| &line[7..10]));
    vec![b.table(given.0, given.1), b.table(family.0, family.1), email, phone(b, &mut choices, area_code)]
}

fn address(b: &Build<'_>, r: Wire) -> Vec<Wire> {
    let mut choices = SmallChoices::new(b, r);
    let city = choices.below(CITIES.lines().count());
    let column = |part: fn(&str) -> &str| b.table(CITIES.lines().map(part), city);
    let postal_code = TextBuilder::default()
        .show(column(|line| &line[3..6]))
        .formatted(b.add(choices.below(99), 1), HoleFormat::zero_padded(2, Radix::Decimal));
    let street = TextBuilder::default()
        .show(b.add(choices.below(9999), 1))
        .text(" ")
        .show(choices.choose(STREET_NAMES.lines()))
        .show(choices.choose(STREET_KINDS));
    let phone = phone(b, &mut choices, column(|line| &line[7..10]));
    vec![street.finish(b, r), column(|line| &line[11..]), column(|line| &line[..2]), postal_code.finish(b, r), phone]
}

fn company(b: &Build<'_>, r: Wire) -> Wire {
    let mut choices = SmallChoices::new(b, r);
    let founder = choices.choose(FAMILY_NAMES.lines().chain(RARER_FAMILY_NAMES.lines()));
    // One table for trades and partners spares a branch that no processor could predict.
    let (trades, partners) = (TRADES.lines().count(), FAMILY_NAMES.lines().count());
    let index = b.select(choices.below(4), choices.below(trades), b.add(choices.below(partners), trades as u64));
    let seconds = TRADES.lines().map(str::to_owned).chain(FAMILY_NAMES.lines().map(|name| format!("& {name}")));
    TextBuilder::default()
        .show(founder)
        .text(" ")
        .show(b.table(seconds, index))
        .show(choices.choose(LEGAL_FORMS))
        .finish(b, r)
}

nodes! {
    #![family("Realistic text", yields_to_modules)]
    #![topic(People, 1)]

    /// A person's given name, family name, email address and phone number. These four texts are those of person number
    /// `i` under the seed. There are over 3,000 given and 700 family names, the common ones more often, and a few hold
    /// a `'`. The email address is both names and `i`, at a domain reserved for examples, so it differs for every `i`.
    /// The phone number has a US area code, and lies in 555-0100 to 555-0199, which are kept for fiction. Each label
    /// gives other people.
    ///
    /// That is for `en_US`. The other [locales](everyday.md#locales) are `en_GB`, `de_DE`, `fr_FR`, `pt_BR`, `ja_JP`
    /// and `zh_CN`. Their names are in their own script, their email addresses in ASCII, and their phones mobile ones.
    #[example("person(cycle)")]
    #[rules(SERIES)]
    #[outputs(first, last, email, phone)]
    fn person(i: u64, const label: String = "", locale: String = "en_US") using b -> Several
    where setup { let key = setup.series_key("person", &label); }
    { in_locale(b, locale, |locale| locale.map_or_else(|| person(b, i, key), |locale| locale.person(b, i, key)))? }

    /// An address, as five texts: street, city, region, postal code and phone number. In `en_US` the city is one of
    /// 128, with its own state, its own first three digits of the code, and its own area code. The street and the other
    /// digits are made up. The same holds in the other [locales](everyday.md#locales).
    #[example("address(hash(cycle))")]
    #[outputs(street, city, region, postal_code, phone)]
    fn address(r: u64, locale: String = "en_US") using b -> Several {
        in_locale(b, locale, |locale| locale.map_or_else(|| address(b, r), |locale| locale.address(b, r)))?
    }

    /// The name of a company: a family name, a trade or a partner's name, and mostly a legal form.
    #[example("company(hash(cycle))")]
    fn company(r: u64) using b -> String { company(b, r) }

    /// One of 8,000 names of household goods: a quality, a material and a thing that can be made of it.
    #[example("product_name(hash(cycle))")]
    fn product_name(r: u64) using b -> String {
        let mut choices = SmallChoices::new(b, r);
        let quality = choices.choose(PRODUCT_QUALITIES.lines());
        TextBuilder::default().show(quality).text(" ").show(choices.choose(PRODUCTS.lines())).finish(b, r)
    }

    /// `n` Latin words in lower case, with a space between each two. A larger `n` only adds words at the end.
    #[example("words(hash(cycle), 4)")]
    #[flags(COSTLY)]
    fn words(r: u64, n: u64) into out -> Result<String>
    where {
        let words: Vec<_> = LATIN_WORDS.lines().map(|word| Short::new(&format!("{word} "))).collect();
        let widest = LATIN_WORDS.lines().fold(0, |widest, word| widest.max(word.len() + 1));
    }
    {
        let mut stream = ChoiceStream(r);
        for _ in 0..checked_len(n, widest)? {
            words[stream.below(words.len())].append_to(out);
        }
        out.pop();
        Ok(())
    }

    /// One of about a hundred texts that trip up careless readers: quotes, backslashes, commas, line ends, empty and
    /// padded text, look-alikes of null and of numbers, control characters, other scripts and emoji. None holds U+0000.
    #[example("awkward_text(hash(cycle))")]
    fn awkward_text(r: u64) using b -> String { SmallChoices::new(b, r).choose(AWKWARD_TEXTS) }
}
