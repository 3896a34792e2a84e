//! Columns of text: categories, codes, and made-up people, places and prose.

use super::axis::{Axis, about};
use super::body::{Body, Column};
use super::choice::Choice;
use super::numbers::offset;
use super::shape::counts;
use crate::draft::sample::names::{self, Topic};
use crate::draft::sample::profile::{Form, Pattern, Values};
use crate::draft::text;

/// The most categories where they are all that there is, and where rare texts stand beside them.
const MOST_CATEGORIES: usize = 300;
const MOST_BESIDE_RARE: usize = 40;
const MOST_PATTERNS: usize = 6;
/// A pattern with so many texts never runs out.
const PLENTY: f64 = 1e13;
/// The mean length of a word of `words`, with its space.
const WORD_LENGTH: f64 = 6.5;

/// A pattern stands as it is written, so its braces need no escape.
pub(super) fn regex(pattern: &Pattern) -> String {
    text::string(&pattern.regex).replace("\\u{7b}", "{")
}

/// The commonest patterns, if they are those of most values, and else one for the letters and digits of all.
pub(super) fn patterns(values: &Values) -> (Vec<(Pattern, u64)>, bool) {
    let (mut common, mut count) = (values.patterns.common(), values.patterns.count);
    // A pattern of one text is a category, and no guide to the rare ones.
    common.retain(|(pattern, own)| {
        count -= if pattern.texts == 1.0 { *own } else { 0 };
        pattern.texts > 1.0
    });
    common.truncate(MOST_PATTERNS);
    let are_usual = common.iter().map(|(_, count)| count).sum::<u64>() * 10 >= count * 7 && !common.is_empty();
    (if are_usual { common } else { vec![(values.patterns.any.pattern(), 1)] }, are_usual)
}

/// How many values there are to choose from, if `count` choices gave `distinct` different ones.
fn pool_size(distinct: u64, count: u64) -> u64 {
    let seen = |size: f64| size * -libm::expm1(-(count as f64) / size);
    let sizes = std::iter::successors(Some(distinct as f64), |size| Some(size * 1.02));
    about(sizes.take(200).find(|&size| seen(size) >= 0.99 * distinct as f64).unwrap_or(count as f64) as u64).max(1)
}

/// What a made-up text is chosen by.
enum Source {
    /// A draw for each row.
    Fresh,
    /// This number, so that equal numbers give equal texts.
    Pool(String),
    /// The row's number, so that all differ.
    Unique,
}

impl Body<'_, '_> {
    pub(super) fn text(&mut self, column: &mut Column<'_>) -> String {
        let (values, mut choice) = (column.values, Choice::default());
        let topic = names::topic(column.name, &self.owner);
        // However common a person's address is, it is never copied.
        let mut common = values.frequent.common();
        common.retain(|(text, _)| !text.split_whitespace().any(|word| Form::of(word) == Some(Form::Email)));
        let covered = |common: &[(&str, u64)]| common.iter().map(|(_, count)| count).sum::<u64>();
        common.truncate(MOST_CATEGORIES);
        let is_person = matches!(topic, Some(Topic::Person(_) | Topic::FullName)) && values.distinct.estimate() > 20;
        let is_listed = covered(&common) * 100 >= values.count * 98 && !is_person;
        if !is_listed {
            common.retain(|&(_, count)| {
                count * 200 >= values.count && !is_person && values.form().is_none_or(|form| form != Form::Uuid)
            });
            common.truncate(MOST_BESIDE_RARE);
        }
        common.iter().for_each(|&(value, count)| choice.add(text::string(value), count as f64));
        if !is_listed {
            let rest = values.count - covered(&common);
            let source = self.source(column, topic, common.len() as u64, rest);
            column.is_unique = matches!(source, Source::Unique);
            choice.add(self.made_up(column, topic, &source), rest as f64);
        }
        choice.expression()
    }

    /// For the `rest` of the values, beside those that are `listed`.
    fn source(&self, column: &Column<'_>, topic: Option<Topic>, listed: u64, rest: u64) -> Source {
        let values = column.values;
        let is_identity = matches!(values.form(), Some(Form::Email | Form::Uuid));
        // Prose and people's names all differ by chance.
        let is_prose = values.phrases * 2 > values.count && values.lengths.max > 60.0;
        let is_telling = values.count >= 20 && topic.is_none_or(|topic| topic == Topic::Product) && !is_prose;
        if column.may_be_unique && listed == 0 && (column.is_key || is_telling || is_identity) {
            return Source::Unique;
        }
        let distinct = values.distinct.estimate().saturating_sub(listed).max(1);
        let (size, is_key) = (pool_size(distinct, rest), names::is_key(column.name) || is_identity);
        let repeats = distinct * 10 < rest * if is_key { 9 } else { 5 };
        let fills_pattern =
            patterns(values).0.iter().map(|(pattern, _)| pattern.texts).sum::<f64>() < 2.0 * size as f64;
        if !repeats || fills_pattern || matches!(topic, Some(Topic::Person(_) | Topic::Address(_))) {
            return Source::Fresh;
        }
        let grows = if is_key && self.sees_scale() { " * scale" } else { "" };
        Source::Pool(format!("below(draw(), {}{grows})", text::count(size)))
    }

    fn made_up(&self, column: &Column<'_>, topic: Option<Topic>, source: &Source) -> String {
        let (values, label, row) = (column.values, self.label(column.name), self.row());
        let bits = match source {
            Source::Pool(number) => format!("draw({number}, {label})"),
            _ => "draw()".to_owned(),
        };
        // A suffix keeps apart what could repeat.
        let numbered = |value: String, mark: char| match source {
            Source::Unique => format!("{value} + \"{mark}{{{row}}}\""),
            _ => value,
        };
        let (patterns, are_usual) = patterns(values);
        let has_digits = patterns[0].0.regex.contains("-9]");
        let is_prose = values.phrases * 2 > values.count && !(are_usual && has_digits) || values.lengths.max > 128.0;
        match (values.form(), topic.filter(|topic| !has_digits || !are_usual || *topic == Topic::Address("street"))) {
            (Some(Form::Email), _) => match source {
                Source::Pool(number) => format!("person({number}, {label}).email"),
                _ => format!("{}.email", self.person(column.name)),
            },
            (Some(Form::Uuid), _) => format!("hashed_uuid({bits})"),
            (Some(Form::Url), _) => numbered(format!("url({bits})"), '/'),
            (Some(Form::UserAgent), _) => numbered(format!("user_agent({bits})"), ' '),
            (Some(Form::Ipv6), _) => format!("ipv6({bits})"),
            (Some(Form::Ipv4), _) if column.is_unique => {
                let regex = "1?[1-9][0-9]([.]1?[1-9][0-9]){3}".to_owned();
                self.unique_codes(vec![(Pattern { regex, texts: 1e9 }, 1)], &label)
            }
            (Some(Form::Ipv4), _) => format!("ipv4({bits})"),
            (_, Some(Topic::Person(part))) => numbered(format!("{}.{part}", self.person(column.name)), ' '),
            (_, Some(Topic::FullName)) if !matches!(source, Source::Pool(_)) => {
                numbered(format!("{0}.first + \" \" + {0}.last", self.person(column.name)), ' ')
            }
            (_, Some(Topic::FullName)) => format!("full_names({bits})"),
            (_, Some(Topic::Address(part))) => numbered(format!("address({bits}).{part}"), ' '),
            (_, Some(Topic::Company)) => numbered(format!("company({bits})"), ' '),
            (_, Some(Topic::Product)) => numbered(format!("product_name({bits})"), ' '),
            (_, Some(Topic::Country)) if values.lengths.max > 3.0 => numbered(format!("country_names({bits})"), ' '),
            (_, Some(Topic::Country)) if values.lengths.max == 2.0 && !column.is_unique => {
                format!("country_codes({bits})")
            }
            _ if is_prose => {
                let words = values.lengths.sorted().into_iter().map(|length| (length / WORD_LENGTH).round().max(1.0));
                let words: Vec<_> = words.collect();
                let count = match source {
                    Source::Pool(_) => about(words[words.len() / 2] as u64).to_string(),
                    _ => counts(words, 0.0, 100_000).0,
                };
                numbered(format!("words({bits}, {count})"), ' ')
            }
            _ if column.is_unique => self.serial(values).unwrap_or_else(|| self.unique_codes(patterns, &label)),
            _ => {
                let mut choice = Choice::default();
                for (pattern, count) in &patterns {
                    choice.add(format!("from_regex({bits}, {})", regex(pattern)), *count as f64);
                }
                choice.expression()
            }
        }
    }

    /// Codes that count up, as `INV-0001`.
    fn serial(&self, values: &Values) -> Option<String> {
        let (serials, stems) = (&values.serials, values.stems.common());
        let &(stem, count) = stems.first()?;
        if count < values.distinct.total || !serials.is_rising() || serials.max - serials.min > 2.0 * count as f64 {
            return None;
        }
        let is_round = serials.min < 10.0 || about(serials.min as u64 - 1) == serials.min as u64 - 1;
        let start = if is_round { serials.min } else { Axis::Integer.round(serials.min, count as f64, false) };
        let first = if self.rows().is_some() { start } else { (start - 1.0).max(0.0) };
        let number = format!("zero_pad_u64({}, {})", offset(self.row(), first), values.serial_width.min(100));
        Some(if stem.is_empty() { number } else { format!("{} + {number}", text::string(stem)) })
    }

    /// Where a pattern runs out, the row's number follows, after a mark that keeps it from matching another.
    fn unique_codes(&self, patterns: Vec<(Pattern, u64)>, label: &str) -> String {
        let is_free = |mark: &char| patterns.iter().all(|(pattern, _)| !pattern.regex.contains(*mark));
        let mark = if patterns.len() == 1 { Some('-') } else { "_~#@!".chars().find(is_free) };
        let (row, mut choice) = (self.row(), Choice::default());
        for (pattern, count) in &patterns[..if mark.is_some() { patterns.len() } else { 1 }] {
            let (regex, mark) = (regex(pattern), mark.unwrap_or('-'));
            let value = if pattern.texts >= PLENTY {
                format!("unique_match({row}, {regex}, {label})")
            } else {
                let texts = text::count(Axis::Integer.round(pattern.texts, pattern.texts / 100.0, false) as u64);
                format!(
                    "unique_match({row} % {texts}, {regex}, {label})\n        + if {row} < {texts} {{ \"\" }} else {{ \"{mark}{{{row}}}\" }}"
                )
            };
            choice.add(value, *count as f64);
        }
        choice.expression()
    }
}
