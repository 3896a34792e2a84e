//! A summary of the scalars of one column.

use super::patterns::Patterns;
use super::scalar::{Form, Scalar, formats_of, read_formatted};
use super::sketch::{Distinct, Frequent, RowCount, Spread};

/// While a column has no text, patterns are only taken from so many of its values.
const PATTERNS_OF_NUMBERS: u64 = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Bool,
    Number,
    Time,
    /// A time in another format than ISO 8601.
    Formatted,
    Clock,
    Text,
}

pub(crate) struct Values {
    capacity: usize,
    pub count: u64,
    pub seen: RowCount,
    /// Those that the file marks as text.
    pub quoted: u64,
    /// Words such as `N/A`, which are None beside numbers, and text beside text.
    pub missing: u64,
    pub frequent: Frequent,
    pub distinct: Distinct,
    /// The hash and measure of the value in the row `seen.last`.
    pub last: (u64, Option<f64>),

    /// How many are false, and true.
    pub bools: [u64; 2],
    pub numbers: Spread,
    /// The most places of a number, unless one has an exponent.
    pub places: Option<u8>,
    pub times: Spread,
    /// The most places of a second, unless all are dates.
    pub time_places: Option<u8>,
    pub has_zone: bool,
    pub clocks: Spread,
    /// Each format that reads all the texts so far.
    pub formats: Vec<(String, Spread)>,

    texts: u64,
    /// Whether a text is digits that are no number, as `02134`.
    has_codes: bool,
    pub forms: [u64; Form::ALL.len()],
    /// The texts that hold a space and more letters than anything else.
    pub phrases: u64,
    pub lengths: Spread,
    pub patterns: Patterns,
    /// Of texts that end in digits, what stands before those, their number, and their least width.
    pub stems: Frequent,
    pub serials: Spread,
    pub serial_width: usize,
}

impl Values {
    pub fn new(capacity: usize) -> Values {
        let spread = || Spread::new(capacity);
        Values {
            capacity,
            count: 0,
            seen: RowCount::default(),
            quoted: 0,
            missing: 0,
            frequent: Frequent::new(capacity / 8),
            distinct: Distinct::new(capacity),
            last: (0, None),
            bools: [0; 2],
            numbers: spread(),
            places: Some(0),
            times: spread(),
            time_places: None,
            has_zone: false,
            clocks: spread(),
            formats: Vec::new(),
            texts: 0,
            has_codes: false,
            forms: [0; Form::ALL.len()],
            phrases: 0,
            lengths: Spread::new(capacity / 8),
            patterns: Patterns::new((capacity / 256).max(3)),
            stems: Frequent::new(2),
            serials: Spread::new(0),
            serial_width: usize::MAX,
        }
    }

    pub fn add(&mut self, text: &str, is_quoted: bool, row: u64) {
        let scalar = Scalar::read(text);
        self.count += 1;
        self.seen.add(row);
        self.quoted += u64::from(is_quoted);
        self.frequent.add(text, row);
        // Where a column of keys has gaps, pandas writes them as floats.
        let hash = xxhash_rust::xxh3::xxh3_64(text.strip_suffix(".0").unwrap_or(text).as_bytes());
        self.last = (hash, scalar.measure());
        match scalar {
            Scalar::Missing => return self.missing += 1,
            Scalar::Bool(value) => self.bools[usize::from(value)] += 1,
            Scalar::Number { value, places } => {
                self.numbers.add(value);
                self.places = self.places.zip(places).map(|(most, own)| most.max(own));
            }
            Scalar::Time { seconds, places, has_zone } => {
                self.times.add(seconds);
                self.time_places = self.time_places.max(places);
                self.has_zone |= has_zone;
            }
            Scalar::Clock(seconds) => self.clocks.add(seconds),
            Scalar::Text => self.add_text(text),
        }
        self.distinct.add(hash);
        self.lengths.add(text.chars().count() as f64);
        if self.texts > 0 || self.count <= PATTERNS_OF_NUMBERS {
            self.patterns.add(text, row);
            let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
            if let Ok(serial) = text[stem.len()..].parse::<u32>() {
                self.stems.add(stem, row);
                self.serials.add(serial.into());
                self.serial_width = self.serial_width.min(text.len() - stem.len());
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        if self.texts == 0 {
            self.formats = formats_of(text).into_iter().map(|format| (format, Spread::new(self.capacity))).collect();
        }
        self.texts += 1;
        self.formats.retain_mut(|(format, times)| read_formatted(text, format).map(|time| times.add(time)).is_some());
        self.has_codes |= text.bytes().all(|byte| byte.is_ascii_digit());
        if let Some(form) = Form::of(text) {
            self.forms[form as usize] += 1;
        }
        let letters = text.chars().filter(|c| c.is_alphabetic()).map(char::len_utf8).sum::<usize>();
        self.phrases += u64::from(text.contains(' ') && letters * 2 > text.len());
    }

    /// What nearly all are, and how many are.
    pub fn kind(&self) -> (Kind, u64) {
        let counts = [
            (Kind::Bool, self.bools[0] + self.bools[1]),
            (Kind::Number, if self.has_codes { 0 } else { self.numbers.count }),
            (Kind::Time, self.times.count),
            (Kind::Clock, self.clocks.count),
            (Kind::Formatted, self.formats.first().map_or(0, |(_, times)| times.count)),
        ];
        let is_usual = |&(_, count): &(Kind, u64)| count > 0 && count * 100 >= (self.count - self.missing) * 98;
        counts.into_iter().find(is_usual).unwrap_or((Kind::Text, self.count))
    }

    pub fn form(&self) -> Option<Form> {
        Form::ALL.into_iter().find(|&form| self.forms[form as usize] * 2 > self.count - self.missing)
    }

    pub fn is_integer(&self) -> bool {
        self.kind().0 == Kind::Number && self.places == Some(0)
    }

    /// Whether no value was seen twice.
    pub fn all_differ(&self) -> bool {
        let is_repeated = |(text, _): &(&str, u64)| Scalar::read(text) != Scalar::Missing;
        self.distinct.total > 0 && !self.distinct.has_repeats && !self.frequent.common().iter().any(is_repeated)
    }
}
