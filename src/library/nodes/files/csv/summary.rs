//! Finding records that are not data: units below the header, and totals below the last row.

use super::layout::{is_number, sample};
use super::record::{Fields, Splitter};
use crate::library::nodes::files::lines::Places;

/// Whether the first row has no number, and a text only above columns of numbers.
pub(super) fn starts_with_units(text: &str, places: &Places, separator: u8) -> bool {
    let Some(last) = places.len().checked_sub(1) else { return false };
    let sample = sample(&text[..places.get(last).end], places.get(0).start, separator);
    let [(_, first), rows @ ..] = &sample[..] else { return false };
    let is_missing =
        |field: &str| ["na", "n/a", "#n/a", "nan", "null", "none", "\\n"].contains(&&*field.to_lowercase());
    let is_unit = |(position, field): (usize, &str)| {
        let is_text = !field.contains(|c: char| c.is_ascii_digit()) && !is_missing(field);
        field.is_empty() || is_text && rows.iter().all(|(_, row)| is_number(row.get(position)))
    };
    first.len() > 1 && rows.len() > 1 && first.iter().enumerate().all(is_unit)
}

/// Whether the last row is labelled as a total, and one of its numbers is the sum of those above it.
pub(super) fn ends_in_totals(text: &str, places: &Places, splitter: &mut Splitter) -> bool {
    let Some(count) = places.len().checked_sub(1).filter(|&count| count > 1) else { return false };
    let last = fields(text, places, count, splitter).clone();
    let label = last.iter().find(|field| !field.is_empty()).unwrap_or("").trim_end_matches(':').to_lowercase();
    if !["total", "totals", "grand total", "sum"].contains(&&*label) {
        return false;
    }
    let number = |field: &str| field.replace(',', ".").parse::<f64>().ok();
    let mut sums = vec![0.0; last.len()];
    for row in 0..count {
        let values = fields(text, places, row, splitter).iter().map(number);
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value.unwrap_or(0.0));
    }
    let is_sum =
        |(field, sum): (&str, f64)| number(field).is_some_and(|total| (total - sum).abs() < 1e-9 * total.abs());
    last.iter().zip(sums).any(is_sum)
}

fn fields<'a>(text: &str, places: &Places, row: usize, splitter: &'a mut Splitter) -> &'a Fields {
    splitter.split(&text[places.get(row)], usize::MAX);
    &splitter.fields
}
