//! The ranges of dates, timestamps, durations and decimals.

use super::types::Type;
use crate::diagnostics::{Diagnostic, Result, bail};
use crate::text::day_units;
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
/// The whole years whose nanoseconds fit an i64: 1678 to 2261.
const NANOSECOND_DAYS: RangeInclusive<i64> = -106_650..=106_650;

impl Type {
    /// The least and the greatest bits of a date, timestamp, duration or decimal, as signed numbers.
    pub(crate) fn bounds(self) -> Option<RangeInclusive<i64>> {
        match self {
            Type::Date => Some(DAYS),
            Type::Timestamp | Type::FineTimestamp { .. } => {
                let places = self.places()?;
                let (days, day) = (if places == 9 { NANOSECOND_DAYS } else { DAYS }, day_units(places));
                Some(days.start() * day..=(days.end() + 1) * day - 1)
            }
            Type::Decimal { .. } | Type::Duration { .. } => Some(-MOST_UNITS..=MOST_UNITS),
            _ => None,
        }
    }

    /// How long it is from one date or timestamp to the next.
    pub(crate) fn seconds_in_step(self) -> Option<f64> {
        self.is_time().then(|| self.places().map_or(86_400.0, |places| 1.0 / 10u64.pow(places.into()) as f64))
    }

    pub(crate) fn decimal(scale: u64) -> Result<Type> {
        if scale > MAX_SCALE.into() {
            bail!("a decimal has at most {MAX_SCALE} places, but this would have {scale}");
        }
        Ok(Type::Decimal { scale: scale as u8 })
    }

    /// The error for a value outside `bounds`.
    pub(crate) fn exceeded_by(self, what: impl std::fmt::Display) -> Diagnostic {
        match self {
            Type::Decimal { scale } => {
                Diagnostic::new(format!("{what} does not fit a decimal of 18 digits, {scale} of them places"))
            }
            Type::Duration { places } => {
                let most = ["31 million years", "31,000 years", "31 years"][usize::from(places / 3 - 1)];
                Diagnostic::new(format!("{what} is no duration of {places} places"))
                    .help(format!("such a duration is finite, and reaches about {most} either way"))
            }
            Type::FineTimestamp { places: 9 } => {
                Diagnostic::new(format!("{what} is no timestamp of the years 1678 to 2261"))
                    .help("nine places cover only those; with `us` in place of `ns`, the years are 1 to 9999")
            }
            _ => Diagnostic::new(format!("{what} is no {self} of the years 1 to 9999")),
        }
    }
}

/// The nearest float, or for more than 15 digits perhaps its neighbour.
pub(crate) fn decimal_as_float(units: i64, scale: u8) -> f64 {
    units as f64 / 10u64.pow(scale.into()) as f64
}
