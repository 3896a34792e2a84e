//! The expression for a column that is no foreign key: any value within its limits, or one for each number.

use super::hints::{self, Text, Words};
use super::kind::Kind;
use super::limits::{Range, overlap};
use super::model::{Column, Table};
use super::pattern::Pattern;
use crate::draft::text::{name, string};

/// No table comes near so many rows.
const UNBOUNDED: u128 = 1 << 60;
/// The digits of a row's number that a text leaves room for, if it can.
const ROW_DIGITS: u32 = 10;

/// How many different values a column can count through.
pub(super) fn capacity(table: &Table, column: usize) -> u128 {
    Values { table, column: &table.columns[column], row: "" }.counted("").1
}

pub(super) struct Values<'a> {
    pub table: &'a Table,
    pub column: &'a Column,
    /// The number of the row.
    pub row: &'a str,
}

impl Values<'_> {
    /// A value that differs for each `number` from 0, and how many there are.
    pub fn counted(&self, number: &str) -> (String, u128) {
        let (kind, limits) = (&self.column.kind, &self.column.limits);
        let (value, count) = match kind {
            _ if let Some(values) = self.listed() => {
                (format!("[{}][{number}]", values.join(", ")), values.len() as u128)
            }
            _ if kind.is_counted() => self.stepped(number),
            Kind::Bool => (format!("{number} == 0"), 2),
            Kind::Uuid => ("hashed_uuid(draw())".to_owned(), UNBOUNDED),
            Kind::Json => (format!("record(id: {number} + 1)"), UNBOUNDED),
            Kind::Text(..) if limits.is_json => (format!("record(id: {number} + 1) as str"), 1 << 30),
            Kind::Array(item) => {
                let (value, count) = self.of_item(item, |values| values.counted(number));
                (format!("[{value}]"), count)
            }
            Kind::Bytes(_) => {
                let len = self.byte_len();
                let digits = self.unique_match(number, &format!("\"[0-9a-f]{{{}}}\"", 2 * len));
                (format!("from_hex({digits})"), 256u128.saturating_pow(len))
            }
            _ => self.distinct_text(number),
        };
        (value, count.min(UNBOUNDED))
    }

    pub fn any(&self) -> String {
        let (kind, limits) = (&self.column.kind, &self.column.limits);
        match kind {
            _ if !limits.follows.is_empty() => self.following(),
            Kind::Array(item) => {
                let value = self.of_item(item, |values| (values.any(), 0)).0;
                format!("[{value}, {value}]")
            }
            _ if let Some(values) = self.listed() => one_of(values),
            _ if kind.is_counted() => {
                one_of(self.usual_ranges().into_iter().map(|range| self.between(range)).collect())
            }
            Kind::Bool => format!("flip(draw(), {})", hints::share(&self.column.name, true)),
            Kind::Uuid => "hashed_uuid(draw())".to_owned(),
            Kind::Json => "record(note: words(draw(), 1))".to_owned(),
            Kind::Text(..) if limits.is_json => "record(n: below(draw(), 10)) as str".to_owned(),
            Kind::Bytes(_) => format!("bytes_from_hash(draw(), {})", self.byte_len()),
            _ => self.any_text(),
        }
    }

    /// One value, which is the same for all columns of its kind unless their limits differ.
    pub fn pinned(&self) -> String {
        match &self.column.kind {
            _ if let Some(values) = self.listed() => values[0].clone(),
            kind if kind.is_counted() => kind.literal(self.counting_range().0),
            Kind::Bool => "true".to_owned(),
            Kind::Uuid => string("00000000-0000-4000-8000-000000000001"),
            Kind::Bytes(_) => format!("bytes_from_hash(hash(1), {})", self.byte_len()),
            _ if let Some(pattern) = self.pattern() => format!("from_regex(hash(1), {})", string_of(&pattern)),
            _ => string(&"1".repeat(self.column.limits.lengths.0.max(1) as usize)),
        }
    }

    /// None, of the column's type if its binding declares none.
    pub fn none(&self) -> &'static str {
        match &self.column.kind {
            kind if kind.declared().is_some() && !matches!(kind, Kind::Array(_)) => "null",
            Kind::Bool => "null as bool",
            Kind::Date => "null as date",
            Kind::Bytes(_) => "null as bytes",
            _ => "null as str",
        }
    }

    fn of_item(&self, item: &Kind, value: impl Fn(&Values<'_>) -> (String, u128)) -> (String, u128) {
        let mut column = Column { kind: item.clone(), ..self.column.clone() };
        if *item == Kind::Json {
            (column.kind, column.limits.is_json) = (Kind::Text(None, false), true);
        }
        value(&Values { column: &column, ..*self })
    }

    fn listed(&self) -> Option<Vec<String>> {
        let literal = |value: &String| if self.column.kind == Kind::Bool { value.clone() } else { string(value) };
        let values = self.column.limits.values.as_ref().filter(|_| !matches!(self.column.kind, Kind::Array(_)));
        values.map(|values| values.iter().map(literal).collect())
    }

    fn byte_len(&self) -> u32 {
        let (least, most) = self.column.limits.lengths;
        16.max(least).min(most).max(1)
    }

    /// What its name suggests, moved into its limits. Partitions are all filled.
    fn usual_ranges(&self) -> Vec<Range> {
        let (limits, (least, most)) = (&self.column.limits, hints::window(&self.column.name, &self.column.kind));
        let (first, last, width) = (limits.ranges[0], limits.ranges[limits.ranges.len() - 1], most - least);
        // Listed values and narrow ranges are meant to be used whole.
        let is_narrow = limits.ranges.iter().map(|range| range.1 - range.0).sum::<i128>() <= width.min(1000);
        if limits.covers_ranges || is_narrow {
            let is_open = |(from, to): Range| to - from > 100 * width;
            let from = if is_open(first) { least.min(first.1 - width).max(first.0) } else { first.0 };
            let to = if is_open(last) { most.max(last.0.max(from) + width).min(last.1) } else { last.1 };
            return overlap(&limits.ranges, &[(from, to)]);
        }
        let nearest = match limits.ranges.iter().find(|range| range.1 > least) {
            Some(&(from, _)) if from >= most => (from, from + width),
            Some(_) => (least, most),
            None => (last.1 - width, last.1),
        };
        overlap(&limits.ranges, &[nearest])
    }

    fn between(&self, (least, most): Range) -> String {
        let [from, to] = [least, most].map(|bound| self.column.kind.literal(bound));
        match self.column.kind {
            _ if least == most => from,
            Kind::Float(_) => format!("round(between(draw(), {from}, {to}), 2)"),
            _ => format!("between(draw(), {from}, {to})"),
        }
    }

    /// The widest range, from 1 or from its usual start if that leaves most of it.
    fn counting_range(&self) -> Range {
        let (kind, limits) = (&self.column.kind, &self.column.limits);
        let (least, most) =
            limits.ranges.iter().copied().max_by_key(|&(least, most)| (most > 0, most - least)).unwrap_or((0, 0));
        let start =
            if kind.is_number() { 10i128.pow(kind.places().into()) } else { hints::window(&self.column.name, kind).0 };
        let has_room = start >= least && most - start >= ((most - least) / 3).min(100_000_000);
        (if has_room && !matches!(kind, Kind::Time(_)) { start } else { least.max(most - (1 << 62)) }, most)
    }

    fn stepped(&self, number: &str) -> (String, u128) {
        let (kind, (least, most)) = (&self.column.kind, self.counting_range());
        if self.column.limits.covers_ranges {
            let (least, most) =
                self.usual_ranges().into_iter().max_by_key(|range| range.1 - range.0).unwrap_or((least, most));
            return (
                self.offset(least, &format!("permute({number}, {})", most - least + 1)),
                (most - least + 1) as u128,
            );
        }
        let step = match kind {
            Kind::Float(_) | Kind::Decimal(_) if most - least > 10i128.pow(u32::from(kind.places()) + 2) => {
                10i128.pow(kind.places().into())
            }
            _ => 1,
        };
        let count = ((most - least) / step + 1).min(if *kind == Kind::Float("f32") { 100_000 } else { i128::MAX });
        let value = if step > 1 && least % step == 0 {
            format!("{number} + {}", least / step)
        } else {
            self.offset(least, number)
        };
        (value, count as u128)
    }

    /// So many units above a constant.
    fn offset(&self, least: i128, units: &str) -> String {
        let (kind, start) = (&self.column.kind, self.column.kind.literal(least));
        match kind {
            Kind::Integer(_) if least == 0 => units.to_owned(),
            Kind::Integer(_) => format!("{units} + {start}"),
            Kind::Timestamp { .. } | Kind::Time(_) => format!("{start} + {units} * 1s"),
            _ if kind.places() > 0 => format!("{start} + {units} * {}", kind.literal(1)),
            _ => format!("{start} + {units}"),
        }
    }

    /// A little after the columns that it follows.
    fn following(&self) -> String {
        let (kind, limits) = (&self.column.kind, &self.column.limits);
        let earlier = |&(column, _): &(usize, Option<i128>)| match (&self.table.columns[column], kind) {
            (Column { kind: Kind::Date, name: own, .. }, Kind::Timestamp { .. }) => {
                format!("{} as timestamp", name(own))
            }
            (Column { kind: Kind::Timestamp { .. }, name: own, .. }, Kind::Date) => format!("{} as date", name(own)),
            (own, _) => name(&own.name),
        };
        if let Some(same) = limits.follows.iter().find(|(_, gap)| gap.is_none()) {
            return earlier(same);
        }
        let bases = Vec::from_iter(limits.follows.iter().map(earlier));
        let base = if let [only] = &bases[..] { only.clone() } else { format!("max({})", bases.join(", ")) };
        let gap = match kind {
            Kind::Date => "between(draw(), 1, 30)".to_owned(),
            Kind::Timestamp { .. } => "between(draw(), 1h, 30d)".to_owned(),
            Kind::Time(_) => "between(draw(), 10min, 4h)".to_owned(),
            _ => {
                let (least, most) = hints::window(&self.column.name, kind);
                self.between((10i128.pow(kind.places().into()).min((most - least) / 4).max(1), (most - least).max(2)))
            }
        };
        let (least, most) = limits.ranges.last().copied().unwrap_or((0, 0));
        let usual = hints::window(&self.column.name, kind);
        let is_limited =
            |&(column, _): &(usize, _)| self.table.columns[column].limits.covers_ranges || self.table.is_keyed(column);
        let is_ample = least <= usual.0.min(0)
            && most >= usual.1 + 4 * (usual.1 - usual.0)
            && (kind.is_time() || most > 1 << 30 && !limits.follows.iter().any(is_limited));
        match is_ample {
            true => format!("{base} + {gap}"),
            false => format!("clamp({base} + {gap}, {}, {})", kind.literal(least), kind.literal(most.min(1 << 59))),
        }
    }

    fn pattern(&self) -> Option<Pattern> {
        Pattern::within(self.column.limits.pattern.as_ref()?, self.column.limits.lengths)
    }

    /// The suggested texts that meet its pattern and are long enough.
    fn suggested(&self) -> impl Iterator<Item = Text> {
        let limits = &self.column.limits;
        let regex = limits.pattern.as_ref().map(|pattern| regex::Regex::new(pattern).ok());
        let is_met = move |text: &Text| match &regex {
            Some(regex) => {
                !text.examples.is_empty()
                    && text.examples.iter().all(|own| regex.as_ref().is_some_and(|regex| regex.is_match(own)))
            }
            None => {
                !limits.excluded.iter().any(|excluded| !excluded.is_empty() && text.value.contains(&string(excluded)))
            }
        };
        hints::texts(&self.column.name, self.table)
            .into_iter()
            .filter(move |text| text.lengths.0 >= limits.lengths.0 && is_met(text))
    }

    /// A suggested text, with its holes filled.
    fn filled(&self, text: Text, number: &str) -> String {
        // A second column of one sort, such as `backup_email`, is of another person.
        let is_alike = |other: &&Column| hints::texts(&other.name, self.table)[0].value == text.value;
        let is_first = !text.value.contains("PERSON")
            || self.table.columns.iter().find(is_alike).is_none_or(|first| first.name == self.column.name);
        let label =
            string(&if is_first && text.value.contains("PERSON") { self.table.name.to_string() } else { self.label() });
        let value = text.value.replace("PERSON", "person(ROW, LABEL)").replace("ROW", number).replace("LABEL", &label);
        self.column.limits.case.map_or(value.clone(), |case| format!("{case}({value})"))
    }

    fn any_text(&self) -> String {
        let (least, most) = self.column.limits.lengths;
        let longest = |text: &Text| text.lengths.1 + if text.distinct == Some(u128::MAX) { ROW_DIGITS } else { 0 };
        let texts = Vec::from_iter(self.suggested().filter(|text| text.distinct.is_none_or(|count| count >= 200)));
        // A text that the name suggests may lose its last letters now and then, but a code or an address may not.
        let may_be_cut =
            |text: &Text| text.distinct.is_none() && text.examples.is_empty() && text.lengths.0 < text.lengths.1;
        let fitting =
            texts.iter().find(|text| longest(text) <= most || may_be_cut(text) && 3 * text.lengths.1 <= 4 * most);
        let is_code = matches!(self.column.kind, Kind::Text(_, true))
            && fitting.is_some_and(|text| text.value.starts_with("words"));
        match (fitting.filter(|_| !is_code || Words::of(&self.column.name).has("name")), self.pattern()) {
            (Some(text), _) if longest(text) <= most => self.filled(*text, self.row),
            (Some(text), _) => format!("substring({}, 0, {most})", self.filled(*text, self.row)),
            (None, Some(pattern)) => format!("from_regex(draw(), {})", string_of(&pattern)),
            (None, None) => format!("from_regex(draw(), \"{}{{{}}}\")", self.letters(), least.max(most.min(24))),
        }
    }

    fn distinct_text(&self, number: &str) -> (String, u128) {
        let (least, most) = self.column.limits.lengths;
        let capacity = |text: &Text| match (text.distinct?, most.checked_sub(text.lengths.1)?) {
            (u128::MAX, room) if text.value.contains("ROW") && !text.value.contains("unique_match") => {
                (room >= 6).then(|| 10u128.pow(room.min(20)) - 1)
            }
            (count, _) => Some(count),
        };
        let is_fixed = matches!(self.column.kind, Kind::Text(_, true));
        let mut texts = self.suggested().filter(|text| !is_fixed || !text.value.starts_with("words"));
        match (texts.find_map(|text| Some((text, capacity(&text)?))), self.pattern()) {
            (Some((text, count)), _) => (self.filled(text, number), count),
            (None, Some(pattern)) => (self.unique_match(number, &string_of(&pattern)), pattern.count),
            (None, None) => {
                let len = least.max(most.min(12));
                (self.unique_match(number, &format!("\"{}{{{len}}}\"", self.letters())), 26u128.saturating_pow(len))
            }
        }
    }

    fn unique_match(&self, number: &str, pattern: &str) -> String {
        format!("unique_match({number}, {pattern}, {})", string(&self.label()))
    }

    /// What sets its values apart from those of any other column.
    fn label(&self) -> String {
        format!("{}.{}", self.table.name, self.column.name)
    }

    fn letters(&self) -> &'static str {
        if self.column.limits.case == Some("str_lower") { "[a-z]" } else { "[A-Z]" }
    }
}

/// A pattern as a constant argument, which is never interpolated, so that its counts can stay as they are.
fn string_of(pattern: &Pattern) -> String {
    static COUNT: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"\\u\{7b\}([\d,]+\})").expect("it is valid"));
    let literal = string(&pattern.text);
    if pattern.text.contains("\\u") { literal } else { COUNT.replace_all(&literal, "{$1").into_owned() }
}

fn one_of(values: Vec<String>) -> String {
    if let [only] = &values[..] { only.clone() } else { format!("choose(draw(), {})", values.join(", ")) }
}
