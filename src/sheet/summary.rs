//! Finding records that are not data: units below the header, and totals below the last row.

use super::layout::{is_number, sample};
use super::lines::Places;
use super::record::{Fields, Splitter};

/// Whether a field is one of the words that programs write for no value.
pub(crate) fn is_missing(field: &str) -> bool {
    ["na", "n/a", "#n/a", "nan", "null", "none", "\\n"].iter().any(|word| word.eq_ignore_ascii_case(field))
}

/// Whether the first row has no number, and a text only above columns of numbers.
pub(crate) fn starts_with_units(text: &str, start: usize, separator: u8) -> bool {
    let sample = sample(text, start, separator);
    let [(_, first), rows @ ..] = &sample[..] else { return false };
    let is_unit = |(position, field): (usize, &str)| {
        let is_text = !field.contains(|c: char| c.is_ascii_digit()) && !is_missing(field);
        field.is_empty() || is_text && rows.iter().all(|(_, row)| is_number(row.get(position)))
    };
    first.len() > 1 && rows.len() > 1 && first.iter().enumerate().all(is_unit)
}

/// Whether the last row is labelled as a total, and one of its numbers is the sum of those above it.
pub(crate) fn ends_in_totals(text: &str, places: &Places, splitter: &mut Splitter) -> bool {
    let Some(count) = places.len().checked_sub(1).filter(|&count| count > 1) else { return false };
    let last = fields(text, places, count, splitter).clone();
    if !is_labelled_total(last.iter()) {
        return false;
    }
    let mut sums = Sums::default();
    (0..count).for_each(|row| sums.add(fields(text, places, row, splitter).iter()));
    sums.has_one_of(last.iter())
}

pub(crate) fn is_labelled_total<'a>(mut fields: impl Iterator<Item = &'a str>) -> bool {
    let label = fields.find(|field| !field.is_empty()).unwrap_or("").trim_end_matches(':');
    ["total", "totals", "grand total", "sum"].iter().any(|word| word.eq_ignore_ascii_case(label))
}

/// The sum of each column.
#[derive(Default)]
pub(crate) struct Sums(Vec<f64>);

impl Sums {
    pub fn add<'a>(&mut self, fields: impl Iterator<Item = &'a str>) {
        for (position, field) in fields.enumerate() {
            self.0.resize(self.0.len().max(position + 1), 0.0);
            self.0[position] += number(field).unwrap_or(0.0);
        }
    }

    /// Whether any field is the sum of its column.
    pub fn has_one_of<'a>(&self, fields: impl Iterator<Item = &'a str>) -> bool {
        let is_sum =
            |(field, sum): (&str, &f64)| number(field).is_some_and(|total| (total - sum).abs() < 1e-9 * total.abs());
        fields.zip(&self.0).any(is_sum)
    }
}

fn number(field: &str) -> Option<f64> {
    if field.contains(',') { field.replace(',', ".").parse().ok() } else { field.parse().ok() }
}

fn fields<'a>(text: &str, places: &Places, row: usize, splitter: &'a mut Splitter) -> &'a Fields {
    splitter.split(&text[places.get(row)], usize::MAX);
    &splitter.fields
}
