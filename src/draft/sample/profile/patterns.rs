//! The patterns of codes: words of letters and digits, and the marks between them.

use super::sketch::{Frequent, RowCount};
use indexmap::IndexMap;

const MOST_WORDS: usize = 12;
const MOST_CHARACTERS: usize = 128;
/// The most spellings of a word that a pattern lists.
const MOST_CHOICES: usize = 12;
/// Stands for a word in an outline.
const WORD: char = 'w';

/// Sets of characters, as bits.
const ZERO: u8 = 1;
const DIGIT: u8 = 2;
const HEX_LOWER: u8 = 4;
const LOWER: u8 = 8;
const HEX_UPPER: u8 = 16;
const UPPER: u8 = 32;

fn class_of(c: char) -> u8 {
    match c {
        '0' => ZERO,
        '1'..='9' => DIGIT,
        'a'..='f' => HEX_LOWER,
        'A'..='F' => HEX_UPPER,
        _ if c.is_uppercase() => UPPER,
        _ if c.is_alphanumeric() => LOWER,
        _ => 0,
    }
}

/// A regular expression, with at least how many texts match it.
pub(crate) struct Pattern {
    pub regex: String,
    pub texts: f64,
}

impl Pattern {
    fn then(mut self, next: Pattern) -> Pattern {
        self.regex += &next.regex;
        self.texts *= next.texts;
        self
    }

    fn literal(text: &str) -> Pattern {
        let escape = |c: char| match c {
            // A brace could pass for a placeholder.
            '{' | '}' => format!("\\x{:x}", u32::from(c)),
            '.' | '+' | '*' | '?' | '(' | ')' | '|' | '$' => format!("[{c}]"),
            '\\' | '[' | ']' | '^' => format!("\\{c}"),
            _ => c.to_string(),
        };
        Pattern { regex: text.chars().map(escape).collect(), texts: 1.0 }
    }

    /// The common spellings, if they are few and nearly all that there are.
    fn choice(spellings: &Frequent, count: u64) -> Option<Pattern> {
        let common = spellings.common();
        let covered: u64 = common.iter().map(|(_, count)| count).sum();
        let mut words: Vec<_> = common.iter().map(|&(word, _)| word).collect();
        words.sort_unstable();
        let regex = if words.len() == 1 { words[0].to_owned() } else { format!("({})", words.join("|")) };
        (words.len() <= MOST_CHOICES && covered * 100 >= count * 95)
            .then_some(Pattern { regex, texts: words.len() as f64 })
    }

    fn repeated((class, size): &(String, u32), least: usize, most: usize) -> Pattern {
        let regex = match (least, most) {
            (_, 0) => String::new(),
            (1, 1) => class.clone(),
            _ if least == most => format!("{class}{{{most}}}"),
            _ => format!("{class}{{{least},{most}}}"),
        };
        Pattern { regex, texts: f64::from(*size).powi(most as i32) }
    }
}

/// The lengths of some words, and the characters at each place.
#[derive(Default)]
pub(crate) struct Run {
    least: usize,
    classes: Vec<u8>,
    count: u64,
}

impl Run {
    pub fn add(&mut self, word: &str) {
        let mut len = 0;
        for c in word.chars().take(MOST_CHARACTERS) {
            self.classes.resize(self.classes.len().max(len + 1), 0);
            self.classes[len] |= class_of(c);
            len += 1;
        }
        self.least = if self.count == 0 { len } else { self.least.min(len) };
        self.count += 1;
    }

    fn all(&self) -> u8 {
        self.classes.iter().fold(0, |all, class| all | class)
    }

    /// A class and its size. It is always a wide one, which tells nothing of any one word.
    fn class(&self, bits: u8, is_first: bool) -> (String, u32) {
        let is_hex = self.all() & (LOWER | UPPER) == 0 && self.all() & DIGIT != 0 && self.classes.len() > 5;
        let digits = if is_first && bits == DIGIT { ("1-9", 9) } else { ("0-9", 10) };
        let (upper, lower) = if is_hex { (("A-F", 6), ("a-f", 6)) } else { (("A-Z", 26), ("a-z", 26)) };
        let bits = if bits == 0 { LOWER } else { bits };
        let sets = [(ZERO | DIGIT, digits), (HEX_UPPER | UPPER, upper), (HEX_LOWER | LOWER, lower)];
        let sets = sets.iter().filter(|(set, _)| bits & set != 0).map(|(_, range)| range);
        (format!("[{}]", sets.clone().map(|range| range.0).collect::<String>()), sets.map(|range| range.1).sum())
    }

    pub fn pattern(&self) -> Pattern {
        let (least, most) = (self.least.max(1), self.classes.len().max(1));
        let classes: Vec<_> = self.classes.iter().enumerate().map(|(at, &bits)| self.class(bits, at == 0)).collect();
        let stretches: Vec<_> = classes.chunk_by(|a, b| a == b).collect();
        if least == most && (1..=4).contains(&stretches.len()) {
            let parts = stretches.iter().map(|stretch| Pattern::repeated(&stretch[0], stretch.len(), stretch.len()));
            return parts.fold(Pattern::literal(""), Pattern::then);
        }
        let rest = self.class(self.classes.iter().skip(1).fold(0, |all, class| all | class), false);
        match classes.first() {
            Some(first) if *first != rest && least < most => {
                Pattern::repeated(first, 1, 1).then(Pattern::repeated(&rest, least - 1, most - 1))
            }
            _ => Pattern::repeated(&self.class(self.all(), false), least, most),
        }
    }
}

/// The words at one place of an outline.
struct Word {
    spellings: Frequent,
    whole: Run,
    /// The letters that it starts with, as in `INV0042`, and what follows them.
    starts: Frequent,
    ends: Run,
}

impl Word {
    fn new() -> Word {
        let few = || Frequent::new(2 * MOST_CHOICES);
        Word { spellings: few(), whole: Run::default(), starts: few(), ends: Run::default() }
    }

    fn add(&mut self, word: &str, row: u64) {
        self.spellings.add(word, row);
        self.whole.add(word);
        let end = word.trim_start_matches(char::is_alphabetic);
        if !end.is_empty() && end.len() < word.len() {
            self.starts.add(&word[..word.len() - end.len()], row);
            self.ends.add(end);
        }
    }

    fn pattern(&self) -> Pattern {
        let started = || {
            let start = Pattern::choice(&self.starts, self.whole.count)?;
            (self.ends.all() & !(ZERO | DIGIT) == 0).then(|| start.then(self.ends.pattern()))
        };
        Pattern::choice(&self.spellings, self.whole.count).or_else(started).unwrap_or_else(|| self.whole.pattern())
    }
}

struct Outline {
    seen: RowCount,
    count: u64,
    words: Vec<Word>,
}

/// Texts by their outline, which is `w-w` for `AB-12`. No text matches the patterns of two.
pub(crate) struct Patterns {
    capacity: usize,
    outlines: IndexMap<String, Outline>,
    pub count: u64,
    /// All texts, with their marks passed over.
    pub any: Run,
}

impl Patterns {
    pub fn new(capacity: usize) -> Patterns {
        Patterns { capacity, outlines: IndexMap::new(), count: 0, any: Run::default() }
    }

    pub fn add(&mut self, text: &str, row: u64) {
        self.count += 1;
        self.any.add(text);
        if text.len() > MOST_CHARACTERS {
            return;
        }
        let words = || text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let mut key = String::new();
        for c in text.chars() {
            match c.is_alphanumeric() {
                true if key.ends_with(WORD) => {}
                true => key.push(WORD),
                false => key.push(c),
            }
        }
        if !self.outlines.contains_key(&key) {
            if self.outlines.len() == self.capacity && self.count.is_multiple_of(256) {
                self.outlines.retain(|_, outline| outline.count * 200 > self.count);
            }
            if self.outlines.len() == self.capacity || words().count() > MOST_WORDS {
                return;
            }
        }
        let new = || Outline { seen: RowCount::default(), count: 0, words: words().map(|_| Word::new()).collect() };
        let outline = self.outlines.entry(key).or_insert_with(new);
        outline.seen.add(row);
        outline.count += 1;
        outline.words.iter_mut().zip(words()).for_each(|(place, word)| place.add(word, row));
    }

    /// The patterns that may be copied, with their counts, from the commonest down.
    pub fn common(&self) -> Vec<(Pattern, u64)> {
        let common = self.outlines.iter().filter(|(_, outline)| outline.seen.is_common()).map(|(key, outline)| {
            let mut words = outline.words.iter().map(Word::pattern);
            let part = |c: char| if c == WORD { words.next() } else { Some(Pattern::literal(&c.to_string())) };
            (key.chars().filter_map(part).fold(Pattern::literal(""), Pattern::then), outline.count)
        });
        let mut common: Vec<_> = common.collect();
        common.sort_by_key(|(_, count)| !count);
        common
    }
}
