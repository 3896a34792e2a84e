//! Date and time, from milliseconds since 1970-01-01 UTC.

use super::prelude::*;
use crate::tile::{Encoder, Format, Notation, Piece, Radix};

const DAYS_IN_400_YEARS: u64 = 146_097;
const DAYS_IN_4_YEARS: u64 = 1461;
/// From 1 March of the year 0.
const DAYS_BEFORE_EPOCH: u64 = 719_468;
const DAYS_FROM_MARCH_TO_JANUARY: u64 = 306;

fn divide(b: &Build<'_>, n: Wire, divisor: u64) -> (Wire, Wire) {
    (b.div(n, divisor), b.rem(n, divisor))
}

/// Year, month and day, after Neri and Schneider. Years start in March, which puts the leap day last, and days are
/// counted in quarters, which makes the mean century and the mean year whole.
fn civil_date(b: &Build<'_>, days: Wire) -> [Wire; 3] {
    let quarters = b.add(b.mul(days, 4), 4 * DAYS_BEFORE_EPOCH + 3);
    let (century, quarters) = divide(b, quarters, DAYS_IN_400_YEARS);
    let (year_of_century, quarters) = divide(b, b.or(quarters, 3), DAYS_IN_4_YEARS);
    let day_of_year = b.shr(quarters, 2);
    // From March on, every five months have 153 days.
    let (month, fifths) = divide(b, b.add(b.mul(day_of_year, 5), 3 * 153 + 2), 153);
    let in_next_year = b.le(DAYS_FROM_MARCH_TO_JANUARY, day_of_year);
    let year = b.add(b.add(b.mul(century, 100), year_of_century), in_next_year);
    // With March as 3, January is 13. A remainder shows the optimiser that a month has two digits.
    [year, b.add(b.rem(b.add(month, 11), 12), 1), b.add(b.div(fifths, 5), 1)]
}

fn components(b: &Build<'_>, time: Wire) -> [Wire; 7] {
    let (days, of_day) = divide(b, time, 86_400_000);
    let [year, month, day] = civil_date(b, days);
    let (seconds, millisecond) = divide(b, of_day, 1000);
    let (minutes, second) = divide(b, seconds, 60);
    let (hour, minute) = divide(b, minutes, 60);
    [year, month, day, hour, minute, second, millisecond]
}

fn timestamp(b: &Build<'_>, time: Wire) -> Wire {
    let fields = [(4, "-"), (2, "-"), (2, "T"), (2, ":"), (2, ":"), (2, "."), (3, "Z")];
    let pieces = components(b, time).into_iter().zip(fields).flat_map(|(component, (digits, after))| {
        let encoder = Encoder::bare(Notation::Shown, Format::zero_padded(digits, Radix::Decimal));
        [Piece::Hole(component, encoder), Piece::Copy(after.to_owned())]
    });
    b.text(pieces.collect())
}

nodes! {
    /// `x × k`, wrapping: a time that advances by `k` milliseconds for each step of `x`.
    #[example("epoch_scale(cycle, 60000)")]
    fn epoch_scale(x: u64, const k: u64 = 1) using b -> u64 { b.mul(x, k) }

    /// `x + k`, wrapping: the time `x` milliseconds after `k`.
    #[example("epoch_offset(cycle, 1700000000000)")]
    fn epoch_offset(x: u64, const k: u64 = 0) using b -> u64 { b.add(x, k) }

    /// `YYYY-MM-DDTHH:MM:SS.mmmZ` for `t` milliseconds since 1970-01-01 UTC, in the Gregorian calendar without leap
    /// seconds. A year past 9999 takes more digits.
    #[example("to_timestamp(1700000000000 + cycle * 90500)")]
    fn to_timestamp(t: u64) using b -> String { timestamp(b, t) }

    /// Seven u64 outputs, the fields of `to_timestamp(t)`: year, month (from 1), day (from 1), hour, minute, second
    /// and millisecond.
    #[example("date_components(cycle * 40000000000)")]
    fn date_components(t: u64) using b -> Several { components(b, t).to_vec() }
}
