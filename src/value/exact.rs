//! Dates, timestamps and decimals: their ranges, and reading the first two from text.

use super::types::Type;
use crate::diagnostics::{Diagnostic, Result, bail, quoted};
use crate::text::DAY_MILLISECONDS;
use std::ops::RangeInclusive;

/// Days since 1970-01-01.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Date(pub i64);

/// Milliseconds since 1970-01-01T00:00Z.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timestamp(pub i64);

const MAX_SCALE: u8 = 9;
pub(super) const MOST_UNITS: i64 = 999_999_999_999_999_999;
const DAYS: RangeInclusive<i64> = -719_162..=2_932_896;

impl Type {
    /// The least and the greatest bits of a date, timestamp or decimal, as signed numbers.
    pub(crate) fn bounds(self) -> Option<RangeInclusive<i64>> {
        match self {
            Type::Date => Some(DAYS),
            Type::Timestamp => Some(DAYS.start() * DAY_MILLISECONDS..=(DAYS.end() + 1) * DAY_MILLISECONDS - 1),
            Type::Decimal { .. } => Some(-MOST_UNITS..=MOST_UNITS),
            _ => None,
        }
    }

    /// How long it is from one date or timestamp to the next.
    pub(crate) fn seconds_in_step(self) -> Option<f64> {
        self.is_time().then(|| if self == Type::Date { 86_400.0 } else { 0.001 })
    }

    pub(crate) fn decimal(scale: u64) -> Result<Type> {
        if scale > MAX_SCALE.into() {
            bail!("a decimal has at most {MAX_SCALE} places, but this would have {scale}");
        }
        Ok(Type::Decimal { scale: scale as u8 })
    }

    /// The error for a value outside `bounds`.
    pub(crate) fn exceeded_by(self, what: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(match self {
            Type::Decimal { scale } => format!("{what} does not fit a decimal of 18 digits, {scale} of them places"),
            _ => format!("{what} is no {self} of the years 1 to 9999"),
        })
    }
}

impl Date {
    pub fn parse(text: &str) -> Result<Date> {
        match read_time(text.trim()).filter(|_| text.trim().len() == 10) {
            Some(milliseconds) => Ok(Date(milliseconds / DAY_MILLISECONDS)),
            None => bail!("{} is not a valid date: write it as 2024-01-31, in the years 1 to 9999", quoted(text)),
        }
    }
}

impl Timestamp {
    pub fn parse(text: &str) -> Result<Timestamp> {
        read_time(text.trim()).map(Timestamp).ok_or_else(|| {
            let form = "write it as 2024-01-31T09:30:00.000Z, to the millisecond, in the years 1 to 9999";
            Diagnostic::new(format!("{} is not a valid timestamp: {form}", quoted(text)))
        })
    }
}

/// Nothing is rounded away: a leap second, a finer fraction and a named zone are refused.
fn read_time(text: &str) -> Option<i64> {
    use jiff::civil::{DateTime, Time};
    let is_extended = matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', ..]);
    let pieces = jiff::fmt::temporal::Pieces::parse(text).ok().filter(|_| is_extended)?;
    let time = pieces.time().unwrap_or(Time::MIN);
    let is_leap = time.second() == 59 && text[11..].replace(':', "").get(4..6) == Some("60");
    if is_leap || time.subsec_nanosecond() % 1_000_000 != 0 || text.contains('[') {
        return None;
    }
    let local = pieces.date().to_datetime(time).duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0));
    let offset = pieces.to_numeric_offset().map_or(0, |offset| offset.seconds());
    Some(local.as_millis() as i64 - i64::from(offset) * 1000)
        .filter(|time| Type::Timestamp.bounds().is_some_and(|bounds| bounds.contains(time)))
}

/// The nearest float, or for more than 15 digits perhaps its neighbour.
pub(crate) fn decimal_as_float(units: i64, scale: u8) -> f64 {
    units as f64 / 10u64.pow(scale.into()) as f64
}
