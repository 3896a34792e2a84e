//! The two forms of the report.

use super::profile::{Profile, TableProfile};
use crate::cli::text::{NAME, TextTable, counted, grouped, heading, printable, styled};
use crate::cli::withheld;
use crate::diagnostics::cut;
use crate::run::{Certainty, Sampled};
use crate::value::{Type, Value, View};
use serde_json::json;

/// The characters of the longest bar.
const BAR: u64 = 30;

fn size(bytes: f64, is_open: bool, format: &str) -> String {
    const UNITS: [&str; 7] = ["bytes", "kB", "MB", "GB", "TB", "PB", "EB"];
    let power = (1..UNITS.len()).take_while(|&power| bytes >= 999.5 * libm::pow(1000.0, power as f64 - 1.0)).count();
    let amount = bytes / libm::pow(1000.0, power as f64);
    let places = usize::from(power > 0 && amount < 99.95);
    format!("{} {amount:.places$} {} as {format}", if is_open { "over" } else { "about" }, UNITS[power])
}

fn rows(count: u128, certainty: Certainty) -> String {
    ["", "about ", "over "][certainty as usize].to_owned() + &counted(count, "row")
}

pub(super) fn text(table: &TableProfile, format: &str) -> String {
    let Sampled { rows: count, certainty, seen, .. } = table.sampled;
    let sample = match certainty {
        Certainty::Exact if u128::from(seen) == count => "all sampled".to_owned(),
        Certainty::AtLeast => format!("{} of the first of them sampled", grouped(seen)),
        _ => format!("{} sampled", grouped(seen)),
    };
    let mut text = heading(format!("== {} ==", printable(&table.name)));
    text += &format!("{}, {}; {sample}\n", rows(count, certainty), size(table.bytes(), table.is_open(), format));
    text.extend(table.columns.iter().map(|profile| column(profile, seen)));
    text
}

pub(super) fn total(all: &[TableProfile], format: &str) -> String {
    let is_any = |certainty: &Certainty| all.iter().any(|one| one.sampled.certainty == *certainty);
    let certainty = [Certainty::AtLeast, Certainty::Estimated].into_iter().find(is_any).unwrap_or_default();
    let count = all.iter().map(|one| one.sampled.rows).fold(0, u128::saturating_add);
    let size = size(all.iter().map(TableProfile::bytes).sum(), certainty == Certainty::AtLeast, format);
    format!("\n{}{}, {size}\n", heading("== in all =="), rows(count, certainty))
}

/// A float is rounded to six digits, unless it takes more to tell the column's ends apart.
fn shown(value: &Value, profile: &Profile) -> String {
    let rounded = |x: f64| format!("{x:.5e}").parse().ok().filter(|x: &f64| x.is_finite()).unwrap_or(x);
    match (value.view(), profile.quantiles.as_ref().map(|quantiles| (quantiles[0].view(), quantiles[4].view()))) {
        (View::F64(x), Some((View::F64(least), View::F64(most)))) if most - least > most.abs() * 1e-3 => {
            View::F64(rounded(x)).shown()
        }
        (View::Str(text), _) if profile.ty == Type::Str => format!("\"{}\"", printable(&cut(text, 40))),
        (View::Str(text), _) => printable(&cut(text, 40)),
        (view, _) => view.shown(),
    }
}

fn column(profile: &Profile, seen: u64) -> String {
    let share = |count: u64| format!("{:.1}%", 100.0 * count as f64 / seen as f64);
    let about = if profile.is_distinct_exact { "" } else { "about " };
    let mut facts =
        vec![printable(&cut(&profile.type_name, 100)), format!("{about}{} distinct", grouped(profile.distinct))];
    let counts = [(profile.nulls, "null"), (profile.not_finite, "not finite")];
    for (count, what) in counts.into_iter().filter(|&(count, _)| count > 0) {
        facts.push(format!("{} {what} ({})", grouped(count), share(count)));
    }
    facts.extend(profile.is_withheld.then(|| withheld::NOTE.to_owned()));
    let mut text =
        format!("\n{}: {}\n", styled(&std::io::stdout(), NAME, printable(&cut(&profile.name, 100))), facts.join(", "));

    let is_all_listed = profile.commonest.len() as u64 == profile.distinct;
    let has_quartiles = !is_all_listed || profile.ty.is_scalar() && profile.distinct > 2;
    if let Some((least, most)) = profile.text_range.as_ref().filter(|_| !is_all_listed) {
        let [least, most] = [least, most].map(|text| shown(&text.as_str().into(), profile));
        text += &format!("  min {least}  max {most}\n");
    }
    if let Some(quantiles) = profile.quantiles.as_ref().filter(|_| has_quartiles) {
        let [least, first, median, third, most] = quantiles.each_ref().map(|value| shown(value, profile));
        let label = if profile.ty.is_scalar() { "" } else { "bytes: " };
        text += &match least == most {
            true => format!("  {label}{least}\n"),
            false => format!("  {label}min {least}  25% {first}  50% {median}  75% {third}  max {most}\n"),
        };
    }
    let (bars, mark) =
        if profile.histogram.is_empty() { (&profile.commonest, "") } else { (&profile.histogram, "≥") };
    let longest = bars.iter().map(|(_, count)| *count).max().unwrap_or(1).max(1);
    let row =
        |(value, count): &(Value, u64)| [mark.to_owned(), shown(value, profile), share(*count), bar(*count, longest)];
    text + &TextTable::new([false, profile.ty.is_scalar(), true]).table("  ", bars.iter().map(row))
}

/// A count above 0 gets at least an eighth of a character.
fn bar(count: u64, longest: u64) -> String {
    let eighths = ((count as f64 / longest as f64 * (8 * BAR) as f64).round() as usize).max(usize::from(count > 0));
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

pub(super) fn json(all: &[TableProfile], format: &str) -> serde_json::Value {
    let number = |count: u128| u64::try_from(count).map_or(json!(count as f64), |count| json!(count));
    let table = |table: &TableProfile| {
        json!({
            "name": table.name,
            "rows": number(table.sampled.rows),
            "rows_are": (["exact", "estimated", "at_least"][table.sampled.certainty as usize]),
            "sampled": table.sampled.seen,
            "bytes": number(table.bytes().round() as u128),
            "columns": table.columns.iter().map(column_json).collect::<Vec<_>>(),
        })
    };
    let bytes = number(all.iter().map(|one| one.bytes().round()).sum::<f64>() as u128);
    json!({"format": format, "bytes": bytes, "tables": all.iter().map(table).collect::<Vec<_>>()})
}

fn column_json(profile: &Profile) -> serde_json::Value {
    let value = |value: &Value| {
        let mut text = String::new();
        value.view().write_json(&mut text);
        serde_json::from_str::<serde_json::Value>(&text).expect("it was written as JSON")
    };
    let bars = |bars: &[(Value, u64)], key: &str| -> Vec<_> {
        bars.iter().map(|(at, count)| json!({key: value(at), "count": count})).collect()
    };
    let quantiles: Option<Vec<_>> = profile.quantiles.as_ref().map(|quantiles| quantiles.iter().map(value).collect());
    let (values, lengths) = if profile.ty.is_scalar() { (quantiles, None) } else { (None, quantiles) };
    let ends = values.as_ref().map(|quantiles| (quantiles[0].clone(), quantiles[4].clone()));
    let (least, most) = ends.or(profile.text_range.as_ref().map(|(least, most)| (json!(least), json!(most)))).unzip();
    json!({
        "name": profile.name,
        "type": profile.type_name,
        "nulls": profile.nulls,
        "not_finite": profile.not_finite,
        "distinct": profile.distinct,
        "exact": profile.is_distinct_exact && profile.are_quantiles_exact,
        "min": least,
        "quartiles": values.as_ref().map(|quantiles| &quantiles[1..4]),
        "max": most,
        "lengths": lengths,
        "histogram": bars(&profile.histogram, "from"),
        "commonest": bars(&profile.commonest, "value"),
    })
}
