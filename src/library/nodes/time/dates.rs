//! Reading dates and timestamps.

use crate::library::prelude::*;
use crate::value::{Date, Timestamp};

nodes! {
    #![family("Dates and timestamps", yields_to_modules)]
    #![topic(Time, 1)]

    /// A day of the years 1 to 9999, written `2024-01-31`.
    #[example(r#"date("2024-02-28") + cycle"#)]
    #[rules(PARSES_TIME)]
    fn date(text: &str) using b -> Date { b.read_time(text, Type::Date) }

    /// An instant of the years 1 to 9999, written `2024-01-31T09:30:00.000Z`. The time, its seconds or their fraction
    /// may be left out, a space may stand for `T`, and an offset such as `+02:00` for `Z`. Without either it is a
    /// local time of [`zone`](calendar.md#time-zones). A literal that is finer than a millisecond has 6 or 9 places, and
    /// any other text has 3.
    #[example(r#"timestamp("2024-01-31 09:30+02:00") + cycle * 1500"#)]
    #[rules(PARSES_TIME)]
    fn timestamp(text: &str, zone: String = "UTC") using b -> Timestamp { super::local::read_timestamp(b, text, zone)? }
}
