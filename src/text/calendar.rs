//! Days and times since 1970 as ISO 8601 text, in the Gregorian calendar.

use super::integer::write_padded;

pub(crate) const DAYS_IN_400_YEARS: u64 = 146_097;
pub(crate) const DAYS_IN_4_YEARS: u64 = 1461;
/// From 1 March of the year 0.
pub(crate) const DAYS_BEFORE_EPOCH: u64 = 719_468;
pub(crate) const DAYS_FROM_MARCH_TO_JANUARY: u64 = 306;

/// A day in units of the last of so many places of a second.
pub(crate) const fn day_units(places: u8) -> i64 {
    86_400 * 10i64.pow(places as u32)
}

/// The month and the day of the month, for a day that is counted from 1 March.
pub(crate) fn month_and_day(day_of_year: u64) -> (u64, u64) {
    // From March on, every five months have 153 days.
    let fifths = day_of_year * 5 + 2;
    ((fifths / 153 + 2) % 12 + 1, fifths % 153 / 5 + 1)
}

/// `YYYY-MM-DD`, after Neri and Schneider. Years start in March, which puts the leap day last, and days are counted in
/// quarters, which makes the mean century and the mean year whole.
pub(crate) fn write_date(out: &mut String, days: i64) {
    let quarters = (days as u64).wrapping_add(DAYS_BEFORE_EPOCH).wrapping_mul(4) | 3;
    let of_century = (quarters % DAYS_IN_400_YEARS) | 3;
    let day_of_year = of_century % DAYS_IN_4_YEARS / 4;
    let year = quarters / DAYS_IN_400_YEARS * 100 + of_century / DAYS_IN_4_YEARS;
    let (month, day) = month_and_day(day_of_year);
    write_padded(out, year + u64::from(day_of_year >= DAYS_FROM_MARCH_TO_JANUARY), 4);
    write_fields(out, [('-', month, 2), ('-', day, 2)]);
}

/// `YYYY-MM-DDTHH:MM:SS.mmmZ`, with so many places.
#[inline]
pub(crate) fn write_timestamp(out: &mut String, units: i64, places: u8) {
    let (day, second) = (day_units(places), 10u64.pow(places.into()));
    write_date(out, units.div_euclid(day));
    let of_day = units.rem_euclid(day) as u64;
    let seconds = of_day / second;
    let fraction = ('.', of_day % second, places.into());
    write_fields(out, [('T', seconds / 3600, 2), (':', seconds / 60 % 60, 2), (':', seconds % 60, 2), fraction]);
    out.push('Z');
}

#[inline]
fn write_fields<const N: usize>(out: &mut String, fields: [(char, u64, usize); N]) {
    for (before, n, width) in fields {
        out.push(before);
        write_padded(out, n, width);
    }
}
