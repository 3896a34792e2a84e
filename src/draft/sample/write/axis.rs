//! Rounding and spelling the numbers and times of one column.

use crate::draft::sample::profile::DAY;
use crate::draft::text;
use crate::text::{write_date, write_timestamp};
use jiff::civil::{DateTime, date};

/// The seconds from 1970 to the start of the year 1, and to the last second of 9999.
const YEARS: (f64, f64) = (-62_135_596_800.0, 253_402_300_799.0);

/// Times are measured in seconds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Axis {
    Integer,
    Decimal(u8),
    Float,
    Date,
    /// With the places of a second.
    Timestamp(u8),
    /// The time since midnight.
    Clock,
}

/// The least of 1, 2, 5, 10, 20… and their tenths that is at least `x`.
pub(super) fn nice(x: f64) -> f64 {
    let power = libm::pow(10.0, libm::floor(libm::log10(x)));
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|&step| step >= x).unwrap_or(10.0 * power)
}

/// `x` with so many significant digits.
pub(super) fn significant(x: f64, digits: usize) -> f64 {
    format!("{x:.*e}", digits - 1).parse().expect("a float reads back")
}

/// A parameter or a weight.
pub(super) fn figure(x: f64, digits: usize) -> String {
    let x = significant(x, digits) + 0.0;
    if x == 0.0 || (1e-6..1e15).contains(&x.abs()) { x.to_string() } else { format!("{x:e}") }
}

/// A count to two digits.
pub(super) fn about(count: u64) -> u64 {
    significant(count as f64, 2) as u64
}

fn to_multiple(x: f64, step: f64, is_up: bool) -> f64 {
    // Division leaves 0.3 / 0.1 just below 3.
    let steps = significant(x / step, 14);
    significant(if is_up { steps.ceil() } else { steps.floor() } * step, 14)
}

impl Axis {
    /// From one value to the next, where that matters.
    pub fn unit(self) -> f64 {
        match self {
            Axis::Integer | Axis::Clock => 1.0,
            Axis::Decimal(places) => libm::pow(10.0, -f64::from(places)),
            Axis::Date => DAY,
            Axis::Float | Axis::Timestamp(_) => 0.0,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Axis::Integer | Axis::Decimal(_) | Axis::Float)
    }

    /// What a program can hold.
    pub fn limits(self) -> (f64, f64) {
        match self {
            Axis::Integer => (-9.2e18, 9.2e18),
            Axis::Decimal(_) => (-9e17 * self.unit(), 9e17 * self.unit()),
            Axis::Float => (-1e300, 1e300),
            Axis::Date => (YEARS.0, YEARS.1 + 1.0 - DAY),
            Axis::Timestamp(9) => (-9.2e9, 9.2e9),
            Axis::Timestamp(_) => YEARS,
            Axis::Clock => (0.0, DAY - 1.0),
        }
    }

    /// A round value near `x`, in steps of about `width`. A number of one significant digit is round too.
    pub fn round(self, x: f64, width: f64, is_up: bool) -> f64 {
        if self.is_number() {
            if x == 0.0 {
                return x;
            }
            let digit = to_multiple(x, libm::pow(10.0, libm::floor(libm::log10(x.abs()))).max(1e-300), is_up);
            let width = width.max(5.0 * self.unit()).max(x.abs() * 1e-9).max(1e-300);
            let stepped = if width.is_finite() { to_multiple(x, nice(width), is_up) } else { digit };
            return if is_up { digit.min(stepped) } else { digit.max(stepped) };
        }
        match () {
            () if self == Axis::Clock => to_multiple(x, if width < 1200.0 { 900.0 } else { 3600.0 }, is_up),
            () if width > 150.0 * DAY => to_months(x, 12, is_up),
            () if width > 7.0 * DAY || self == Axis::Date => to_months(x, 1, is_up),
            () if width > 7200.0 => to_multiple(x, DAY, is_up),
            () => to_multiple(x, if width > 300.0 { 3600.0 } else { 300.0 }, is_up),
        }
    }

    pub fn literal(self, x: f64) -> String {
        let (mut time, x) = (String::new(), x + 0.0);
        match self {
            Axis::Integer if x >= 1e4 => text::count(x as u64),
            Axis::Integer => format!("{x:.0}"),
            Axis::Decimal(places) => format!("decimal(\"{x:.*}\")", usize::from(places)),
            Axis::Float => format!("{x:?}"),
            Axis::Date => {
                write_date(&mut time, (x / DAY).floor() as i64);
                format!("date(\"{time}\")")
            }
            Axis::Timestamp(places) => {
                write_timestamp(&mut time, (x * 1000.0).round() as i64, 3);
                let time =
                    [".000Z", ":00", "T00:00"].iter().fold(&*time, |time, end| time.strip_suffix(end).unwrap_or(time));
                let finer = ["", "", " + 0us", " + 0ns"][usize::from(places / 3)];
                format!("timestamp(\"{}\"){finer}", time.replace('T', " "))
            }
            Axis::Clock => duration(x),
        }
    }
}

/// In the largest unit that it is a whole number of.
pub(super) fn duration(seconds: f64) -> String {
    let units = [(DAY, "d"), (3600.0, "h"), (60.0, "min"), (1.0, "s")];
    match units.into_iter().find(|(unit, _)| seconds % unit == 0.0 && (seconds > 0.0 || *unit == 1.0)) {
        Some((unit, name)) => format!("{}{name}", seconds / unit),
        None => format!("{:.0}ms", seconds * 1000.0),
    }
}

/// To the start of a month whose number is a multiple of `step`.
fn to_months(x: f64, step: i32, is_up: bool) -> f64 {
    let epoch = DateTime::from(date(1970, 1, 1));
    let time = epoch.saturating_add(jiff::SignedDuration::from_secs(x.floor() as i64));
    let start = |month: i32| match jiff::civil::Date::new((month / 12) as i16, (month % 12 + 1) as i8, 1) {
        Ok(day) => DateTime::from(day).duration_since(epoch).as_secs() as f64,
        Err(_) => YEARS.1 + 1.0,
    };
    let month = (i32::from(time.year()) * 12 + i32::from(time.month()) - 1) / step * step;
    if is_up && start(month) < x { start(month + step) } else { start(month) }
}
