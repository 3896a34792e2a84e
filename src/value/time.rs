//! Reading dates, timestamps and durations from text. Nothing is rounded away.

use super::exact::Date;
use super::fraction::Fraction;
use super::types::Type;
use super::view::View;
use crate::diagnostics::{Diagnostic, Result, bail, quoted};
use crate::text::day_units;

/// The suffixes of a duration, each with its nanoseconds and the least places that it gives.
const UNITS: [(&str, i128, u8); 7] = [
    ("ns", 1, 9),
    ("us", 1000, 6),
    ("ms", 1_000_000, 3),
    ("s", 1_000_000_000, 3),
    ("min", 60_000_000_000, 3),
    ("h", 3_600_000_000_000, 3),
    ("d", 86_400_000_000_000, 3),
];

pub(crate) fn is_duration_unit(suffix: &str) -> bool {
    UNITS.iter().any(|(unit, ..)| *unit == suffix)
}

/// The nanoseconds in a unit of the last place.
fn unit(places: u8) -> i128 {
    10i128.pow((9 - places).into())
}

/// The fewest places that hold so many nanoseconds.
fn least_places(nanoseconds: i128) -> u8 {
    [3, 6].into_iter().find(|&places| nanoseconds % unit(places) == 0).unwrap_or(9)
}

/// The timestamp or duration of type `ty` that `text` was read as.
fn fitted(text: &str, nanoseconds: i128, ty: Type) -> Result<View<'static>> {
    let (places, needed) = (ty.places().expect("both have places"), least_places(nanoseconds));
    if needed > places {
        let zero = if needed == 6 { "0us" } else { "0ns" };
        bail!("{} is finer than a {ty} of {places} places", quoted(text);
            help "computed text is read to 3 places, and an extern has those of its default: add `+ {zero}` to that");
    }
    let units = i64::try_from(nanoseconds / unit(places)).ok();
    let units = units.filter(|units| ty.bounds().is_some_and(|bounds| bounds.contains(units)));
    units.map(|units| View::scalar(ty, units as u64)).ok_or_else(|| ty.exceeded_by(quoted(text)))
}

impl Date {
    pub fn parse(text: &str) -> Result<Date> {
        match read_time(text.trim()).filter(|_| text.trim().len() == 10) {
            Some(nanoseconds) => Ok(Date((nanoseconds / i128::from(day_units(9))) as i64)),
            None => bail!("{} is not a valid date: write it as 2024-01-31, in the years 1 to 9999", quoted(text)),
        }
    }
}

impl Type {
    /// Reads a value of this type, which is a date, timestamp or duration.
    pub(crate) fn read_time(self, text: &str) -> Result<View<'static>> {
        let nanoseconds = match self {
            Type::Date => return Date::parse(text).map(View::Date),
            Type::Duration { .. } => read_duration(text)?.0,
            _ => read_time(text.trim()).ok_or_else(|| {
                let form = "write it as 2024-01-31T09:30:00.000Z, in the years 1 to 9999";
                Diagnostic::new(format!("{} is not a valid timestamp: {form}", quoted(text)))
            })?,
        };
        fitted(text, nanoseconds, self)
    }

    /// This type, but a timestamp or a duration gets the places that `text` is written with, if it is one.
    pub(crate) fn with_places_in(self, text: &str) -> Type {
        if self.is_duration() {
            return read_duration(text).map_or(self, |(_, places)| Type::Duration { places });
        }
        // Zeros after the milliseconds do not make a timestamp finer.
        if !self.is_timestamp() || read_time(text.trim()).is_none_or(|nanoseconds| least_places(nanoseconds) == 3) {
            return self;
        }
        let fraction = text.split(['.', ',']).nth(1).unwrap_or("");
        Type::timestamp(if fraction.bytes().take_while(u8::is_ascii_digit).count() > 6 { 9 } else { 6 })
    }
}

/// Nanoseconds since 1970. A leap second and a named zone are refused.
fn read_time(text: &str) -> Option<i128> {
    use jiff::civil::{DateTime, Time};
    let is_extended = matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', ..]);
    let pieces = jiff::fmt::temporal::Pieces::parse(text).ok().filter(|_| is_extended)?;
    let time = pieces.time().unwrap_or(Time::MIN);
    let is_leap = time.second() == 59 && text[11..].replace(':', "").get(4..6) == Some("60");
    if is_leap || text.contains('[') {
        return None;
    }
    let local = pieces.date().to_datetime(time).duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0));
    let offset = pieces.to_numeric_offset().map_or(0, |offset| offset.seconds());
    let nanoseconds = local.as_nanos() - i128::from(offset) * unit(0);
    Type::Timestamp.bounds()?.contains(&(nanoseconds.div_euclid(unit(3)) as i64)).then_some(nanoseconds)
}

/// The nanoseconds and the places of a duration that is spelt as a literal, perhaps with a sign.
fn read_duration(text: &str) -> Result<(i128, u8)> {
    let unsigned = text.trim().strip_prefix(['-', '+']).unwrap_or(text.trim());
    let number = unsigned.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let is_number = number.starts_with(|c: char| c.is_ascii_digit()) && number.replace('_', "").parse::<f64>().is_ok();
    let Some(&(_, each, places)) = UNITS.iter().find(|(unit, ..)| is_number && *unit == &unsigned[number.len()..])
    else {
        bail!("{} is not a valid duration", quoted(text);
            help "write a number and one of the units ns, us, ms, s, min, h and d, as in `90s` or `1.5h`");
    };
    let Some(exact) = Fraction::of_literal(number).and_then(|count| count.times(Fraction::whole(each))) else {
        bail!("{} has too many digits for a duration", quoted(text); help "a duration has at most 18");
    };
    let divisor = 10i128.checked_pow(exact.places.into()).filter(|divisor| exact.units % divisor == 0);
    let Some(nanoseconds) = divisor.map(|divisor| exact.units / divisor) else {
        bail!("{} is no whole number of nanoseconds", quoted(text); help "a duration has at most 9 places of a second");
    };
    let sign = if text.trim().starts_with('-') { -1 } else { 1 };
    Ok((sign * nanoseconds, places.max(least_places(nanoseconds))))
}
