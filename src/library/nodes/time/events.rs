//! The times of events, and texts that are made of a time.

use super::local::zone_number;
use super::week::Week;
use crate::library::nested::uuid_text;
use crate::library::nodes::random::Rule;
use crate::library::prelude::*;
use crate::value::Timestamp;

fn arrival(b: &Build<'_>, [i, start, per_second]: [Wire; 3], key: u64, week: Option<Week>, zone: Option<Wire>) -> Wire {
    let jitter = b.below_one(b.draw(i, key));
    let second = 10u64.pow(b.places_of(start).into()) as f64;
    // Every step rounds monotonically, and `f(i) + jitter` never rounds past `f(i + 1)`.
    let evenly = b.float_div(b.float_mul(b.float_add(b.float(i), jitter), second), per_second);
    let rate = Rule::Positive.check(b, "per_second", per_second);
    let elapsed = match (week, zone) {
        (None, None) => b.saturate(evenly),
        // The zone changes nothing, unless it is wrong or None.
        (None, Some(zone)) => b.add(b.saturate(evenly), b.and(zone, 0)),
        (Some(week), None) => week.stretched(b, start, evenly),
        (Some(week), Some(zone)) => week.stretched_in(b, zone, start, evenly),
    };
    b.after(rate, b.stepped(start, elapsed, 1, false))
}

fn uuid_v7(b: &Build<'_>, r: Wire, t: Wire) -> Wire {
    let refuse = func!((t: View) -> Result<bool> {
        bail!("a version 7 UUID cannot hold {}, which is before 1970", t.shown())
    });
    let milliseconds = b.after(b.require(b.signed_le(0, t), refuse, &[t]), b.milliseconds(t));
    let high = b.or(b.shl(milliseconds, 16), b.or(b.shr(b.hash(r), 52), 0x7000));
    uuid_text(b, high, b.or(b.shr(r, 2), 1 << 63))
}

nodes! {
    #![family("Events and their times", yields_to_modules)]
    #![topic(Time, 3)]

    /// The time of event `i` in a stream of `per_second` events a second. It never falls as `i` rises. It fails unless
    /// the rate is finite and above 0, and past the year 9999. A rate that varies with `i` is refused. Each label `L`
    /// gives other times, from the stream `arrival:L`. A finer `start` gives times with as many places.
    ///
    /// `by_hour` is a list of 24 weights for the hours of the day in `zone`, and `by_weekday` one of 7 from Monday. An
    /// hour's share of the events is then the product of its two weights, and `per_second` is the mean over a week. An
    /// hour that the clocks skip has no events, and one that they repeat has its share twice.
    ///
    /// Without weights, the time is `(i + u) × 1000 / per_second` milliseconds after `start`, computed in floats and
    /// rounded down, where `u` is `(draw(i, "arrival") >> 11) / 2^53`.
    #[example(r#"arrival(cycle, timestamp("2024-01-31 09:30"), 2.5)"#)]
    #[rules(SERIES, RISES)]
    fn arrival(
        i: u64, start: Timestamp, per_second: f64,
        const label: String = "", const by_hour: String = "", const by_weekday: String = "", zone: String = "UTC"
    ) using b -> Timestamp
    where setup { let week = Week::new(&by_hour, &by_weekday)?; }
    { arrival(b, [i, start, per_second], setup.series_key("arrival", &label), week, zone_number(b, zone)?) }

    /// A version 7 UUID in lower case, for the time `t`. It holds the milliseconds of `t`, the top 12 bits of `hash(r)`
    /// and the top 62 of `r`, with the version and variant between them. Those of different times sort as the times do.
    /// It fails before 1970.
    #[example(r#"uuid_v7(hash(cycle), timestamp("2024-01-31 09:30") + cycle)"#)]
    fn uuid_v7(r: u64, t: Timestamp) using b -> String { uuid_v7(b, r, t) }

    /// A date or timestamp by `strftime` directives, in English and in [`zone`](calendar.md#time-zones). A date counts as its
    /// midnight there. Any other directive is refused, and so is a format of over 1,000 bytes.
    ///
    /// | Directives | Give |
    /// | --- | --- |
    /// | `%Y` `%y` `%C` `%q` | `2024`, `24`, the century `20`, the quarter `1` |
    /// | `%m` `%B` `%b` `%h` | `01`, `January`, `Jan`, `Jan` |
    /// | `%d` `%e` `%j` | `05`, the same padded with a space, the day of the year `005` |
    /// | `%A` `%a` `%u` `%w` | `Sunday`, `Sun`, its number from Monday as 1, and from Sunday as 0 |
    /// | `%G` `%g` `%V` `%U` `%W` | the ISO week's year and number; the week from the first Sunday, and the first Monday |
    /// | `%H` `%k` `%I` `%l` `%p` `%P` | the hour of 24, and of 12, each padded with a zero or a space; `AM`, `am` |
    /// | `%M` `%S` `%s` | minute, second, and whole seconds since 1970, rounded down |
    /// | `%3f` `%6f` `%N` `%f` `%.f` | the second's fraction in 3, 6, 9 or the fewest digits; the same after a point, or nothing for 0 |
    /// | `%z` `%:z` `%Z` `%%` `%n` `%t` | `+0100`, `+01:00`, `CET`, `%`, LF, tab |
    /// | `%F` `%D` `%x` | `%Y-%m-%d`; `%m/%d/%y` for the other two |
    /// | `%T` `%X` `%R` `%r` `%c` | `%H:%M:%S` twice, `%H:%M`, `%I:%M:%S %p`, `%a %b %e %H:%M:%S %Y` |
    ///
    /// Except in the last two rows and `%Z`, a flag and a width may follow the `%`. `-` drops a number's padding, `_` and
    /// `0` pad it with spaces and zeros, and `^` gives a name in upper case.
    #[example(r#"format_time(timestamp("2024-01-31 09:30") + cycle * 40000000, "%a %-d %b %Y, %I:%M %p")"#)]
    fn format_time(time: View, const format: String, zone: String = "UTC") using b -> String {
        super::strftime::format_time(b, time, &format, zone)?
    }
}
