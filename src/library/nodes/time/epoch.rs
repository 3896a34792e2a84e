//! Date and time, from milliseconds since 1970-01-01 UTC.

use crate::encode::{HoleFormat, Radix};
use crate::library::prelude::*;
use crate::library::text_builder::TextBuilder;
use crate::text::{DAYS_BEFORE_EPOCH, DAYS_FROM_MARCH_TO_JANUARY, DAYS_IN_4_YEARS, DAYS_IN_400_YEARS};

fn divide(b: &Build<'_>, n: Wire, divisor: u64) -> (Wire, Wire) {
    (b.div(n, divisor), b.rem(n, divisor))
}

impl Build<'_> {
    /// The year of a day since 1970, and the day's number from 1 March. `text::write_date` tells how.
    pub fn year_and_day(&self, days: Wire) -> (Wire, Wire) {
        let quarters = self.add(self.mul(self.add(days, DAYS_BEFORE_EPOCH), 4), 3);
        let (century, quarters) = divide(self, quarters, DAYS_IN_400_YEARS);
        let (year_of_century, quarters) = divide(self, self.or(quarters, 3), DAYS_IN_4_YEARS);
        let day_of_year = self.shr(quarters, 2);
        let in_next_year = self.le(DAYS_FROM_MARCH_TO_JANUARY, day_of_year);
        (self.add(self.add(self.mul(century, 100), year_of_century), in_next_year), day_of_year)
    }
}

/// The year, month and day of a day since 1970.
pub(super) fn civil_date(b: &Build<'_>, days: Wire) -> [Wire; 3] {
    let (year, day_of_year) = b.year_and_day(days);
    // From March on, every five months have 153 days.
    let (month, fifths) = divide(b, b.add(b.mul(day_of_year, 5), 3 * 153 + 2), 153);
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
    let append = |text: TextBuilder, (component, (digits, after))| {
        text.formatted(component, HoleFormat::zero_padded(digits, Radix::Decimal)).text(after)
    };
    components(b, time).into_iter().zip(fields).fold(TextBuilder::default(), append).finish(b, time)
}

nodes! {
    #![family("Milliseconds since 1970")]
    #![topic(Older, 4)]

    /// A time in milliseconds that advances by `factor` for each step of `x`: `x × factor`, wrapping.
    ///
    /// Prefer a [`timestamp`](#timestamp), to which `+` adds milliseconds, or [`arrival`](#arrival) for a stream of
    /// events.
    #[example("epoch_scale(cycle, 60000)")]
    #[rules(WRAPS)]
    fn epoch_scale(x: u64, const factor: u64 = 1) using b -> u64 { b.mul(x, factor) }

    /// The time `x` milliseconds after `base`: `x + base`, wrapping.
    ///
    /// Prefer a [`timestamp`](#timestamp), to which `+` adds milliseconds, or [`arrival`](#arrival) for a stream of
    /// events.
    #[example("epoch_offset(cycle, 1700000000000)")]
    #[rules(WRAPS)]
    fn epoch_offset(x: u64, const base: u64 = 0) using b -> u64 { b.add(x, base) }

    /// The text of the time `millis` milliseconds after 1970-01-01 UTC. It is `YYYY-MM-DDTHH:MM:SS.mmmZ`, in the
    /// Gregorian calendar without leap seconds. A year past 9999 takes more digits.
    ///
    /// Prefer `millis as timestamp`, which gives a [`timestamp`](#timestamp) rather than text.
    #[example("to_timestamp(1700000000000 + cycle * 90500)")]
    fn to_timestamp(millis: u64) using b -> String { timestamp(b, millis) }

    /// The parts of a time, as seven u64 outputs. They are the fields of `to_timestamp(millis)`: year, month (from 1),
    /// day (from 1), hour, minute, second and millisecond.
    ///
    /// Prefer [`year`](#year), [`month`](#month), [`day`](#day) and [`hour`](#hour) of a timestamp, or
    /// [`format_time`](#format_time).
    #[example("date_components(cycle * 40000000000)")]
    #[outputs(year, month, day, hour, minute, second, millisecond)]
    fn date_components(millis: u64) using b -> Several { components(b, millis).to_vec() }
}
