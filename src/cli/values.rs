//! How the values of options are written.

use crate::run::format::TEXT;
use crate::run::{OutputFormat, Parts};
use crate::text::{backticked_len, without_backticks};
use std::time::Duration;

/// A format, and for `tile:NAME` the wire.
#[derive(Clone)]
pub(super) struct Emit {
    pub format: &'static OutputFormat,
    pub tile: Option<String>,
    /// Whether it is `json`, which leaves it to the name of a file whether that holds lines or an array.
    pub is_any_json: bool,
}

pub(super) fn emit(text: &str) -> Result<Emit, String> {
    let is_any_json = text.eq_ignore_ascii_case("json");
    match text.split_once(':') {
        Some((kind, name)) if kind.eq_ignore_ascii_case("tile") => {
            Ok(Emit { format: &TEXT, tile: Some(name.to_owned()), is_any_json: false })
        }
        _ => OutputFormat::named(text)
            .map(|format| Emit { format, tile: None, is_any_json })
            .ok_or_else(|| format!("the formats are {} and tile:NAME", OutputFormat::names(""))),
    }
}

pub(super) fn count(text: &str) -> Result<u64, &'static str> {
    crate::dsl::count(text).ok_or("a count is a whole number below 2^64, such as 500, 1_000 or 10M")
}

pub(super) fn positive(text: &str) -> Result<u64, &'static str> {
    Some(count(text)?).filter(|&count| count > 0).ok_or("it must be at least 1")
}

/// A count that is only an upper bound, so that no number is too large for it.
pub(super) fn capped(text: &str) -> Result<u64, &'static str> {
    let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    count(text).or_else(|error| if is_number { Ok(u64::MAX) } else { Err(error) })
}

/// Bytes, in units of a thousand or, with an `i`, of 1,024.
pub(super) fn size(text: &str) -> Result<u64, &'static str> {
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let unit = unit.to_ascii_uppercase().replace('I', "i");
    let unit = crate::dsl::count(&format!("1{}", unit.strip_suffix('B').unwrap_or(&unit)));
    let bytes = amount(number.trim_end()).zip(unit).map(|(number, unit)| (number * unit as f64).round() as u64);
    bytes.ok_or("a size is written like 500KB, 256MB, 1.5GB or 128MiB")
}

/// Names with commas between them. One that holds a comma, or has a space at an end, is in backticks.
pub(super) fn names(mut list: &str) -> Vec<String> {
    let mut names = Vec::new();
    loop {
        list = list.trim_start();
        let quoted = backticked_len(list.as_bytes()).unwrap_or(0);
        let end = list[quoted..].find(',').map_or(list.len(), |at| quoted + at);
        names.push(without_backticks(list[..end].trim_end()).into_owned());
        let Some(rest) = list.get(end + 1..) else { return names };
        list = rest;
    }
}

/// A list for `names`, in which none is missing.
pub(super) fn columns(list: &str) -> Result<String, &'static str> {
    if names(list).iter().any(String::is_empty) { Err("columns are named like `year,month`") } else { Ok(list.into()) }
}

pub(super) fn parts(text: &str) -> Result<Parts, &'static str> {
    Some(Parts { count: count(text)?, only: None }).filter(|parts| parts.count > 0).ok_or("there is at least one part")
}

pub(super) fn shard(text: &str) -> Result<Parts, &'static str> {
    let (only, count) = text.split_once('/').ok_or("a shard is written I/N, such as 0/4")?;
    let (only, count) = (self::count(only)?, self::count(count)?);
    if only < count { Ok(Parts { count, only: Some(only) }) } else { Err("I counts from 0, so it must be less than N") }
}

/// Rows a second.
pub(super) fn speed(text: &str) -> Result<f64, &'static str> {
    amount(text).filter(|speed| speed.is_normal()).ok_or("a speed is above zero, and written like 1, 0.5 or 60")
}

pub(super) fn rate(text: &str) -> Result<f64, &'static str> {
    let (rows, unit) = text.split_once('/').unwrap_or((text, "s"));
    let rate = amount(rows).zip(seconds(unit)).map(|(rows, seconds)| rows / seconds);
    rate.filter(|rate| rate.is_normal()).ok_or("a rate is above zero, and written like 0.5, 20K or 90/min")
}

pub(super) fn duration(text: &str) -> Result<Duration, &'static str> {
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let duration = amount(number).zip(seconds(unit)).and_then(|(n, unit)| Duration::try_from_secs_f64(n * unit).ok());
    duration.ok_or("a duration is written like 500ms, 30s, 5min or 2h")
}

/// A number that is not negative.
fn amount(text: &str) -> Option<f64> {
    crate::dsl::count(text).map(|n| n as f64).or_else(|| text.parse().ok()).filter(|x: &f64| *x >= 0.0)
}

fn seconds(unit: &str) -> Option<f64> {
    let units = [("ms", 0.001), ("s", 1.0), ("min", 60.0), ("h", 3600.0), ("d", 86400.0)];
    units.into_iter().find(|(name, _)| *name == unit).map(|(_, seconds)| seconds)
}
