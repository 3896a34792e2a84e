//! Months, weeks and workdays, as primitives on the days since 1970.

use super::epoch::civil_date;
use super::local::{Local, since_monday};
use crate::diagnostics::Diagnostic;
use crate::library::prelude::*;
use crate::text::{DAYS_BEFORE_EPOCH, DAYS_IN_400_YEARS, day_units};

const PERIODS: [&str; 6] = ["hour", "day", "week", "month", "quarter", "year"];

// A longer step counts as one of these, which leaves every date out of range and keeps the arithmetic exact.
const MOST_MONTHS: u64 = 25 * 400 * 12;
const MOST_WORKDAYS: u64 = 3_000_000;

/// `n + most`, with `n` held to `most` either way, which can be divided as an unsigned number.
fn raised(b: &Build<'_>, n: Wire, most: u64) -> Wire {
    b.add(b.signed_max(b.signed_min(n, most), most.wrapping_neg()), most)
}

/// The months of a date since the year 0, and the days since the first of its month.
fn months_and_days(b: &Build<'_>, date: Wire) -> (Wire, Wire) {
    let [year, month, day] = civil_date(b, date);
    (b.sub(b.add(b.mul(year, 12), month), 1), b.sub(day, 1))
}

/// The first day of a month since the year 0, counted from 1 March of that year.
fn first_day(b: &Build<'_>, months: Wire) -> Wire {
    // Years that start in March have the leap day last.
    let since_march = b.sub(b.max(months, 2), 2);
    let (year, month) = (b.div(since_march, 12), b.rem(since_march, 12));
    let century = b.div(year, 100);
    let leap_days = b.add(b.sub(b.shr(year, 2), century), b.shr(century, 2));
    b.add(b.add(b.mul(year, 365), leap_days), b.div(b.add(b.mul(month, 153), 2), 5))
}

fn add_months(local: &Local, n: Wire) -> Wire {
    let b = local.b;
    let (months, days) = months_and_days(b, local.date);
    let months = b.add(months, raised(b, n, MOST_MONTHS));
    let last = b.sub(first_day(b, b.add(months, 1)), 1);
    let day = b.min(b.add(first_day(b, months), days), last);
    // The calendar repeats every 400 years, so raising the months added a fixed number of days.
    local.moved_to(b.sub(day, DAYS_BEFORE_EPOCH + MOST_MONTHS / (400 * 12) * DAYS_IN_400_YEARS))
}

fn months_between(from: &Local, to: &Local) -> Wire {
    let (b, day) = (from.b, day_units(9) as u64);
    let parts = |local: &Local| {
        let (months, days) = months_and_days(b, local.date);
        [months, days, b.mul(local.time, 1_000_000_000 / local.second())]
    };
    let (from, to) = (parts(from), parts(to));
    // Up to an earlier time, this is not positive.
    let whole = |[months, days, time]: [Wire; 3], [end_months, end_days, end_time]: [Wire; 3]| {
        let last = b.sub(b.sub(first_day(b, b.add(end_months, 1)), first_day(b, end_months)), 1);
        let falls_short = b.lt(b.add(b.mul(end_days, day), end_time), b.add(b.mul(b.min(days, last), day), time));
        b.sub(b.sub(end_months, months), falls_short)
    };
    b.retype(b.sub(b.signed_max(whole(from, to), 0), b.signed_max(whole(to, from), 0)), Type::I64)
}

fn add_workdays(local: &Local, n: Wire) -> Wire {
    let b = local.b;
    let weekday = since_monday(b, local.date);
    // A weekend counts as its Friday on the way forward, and as the next Monday on the way back.
    let workdays = b.add(b.min(weekday, b.add(b.signed_lt(n, 0), 4)), raised(b, n, MOST_WORKDAYS));
    let days = b.sub(b.add(b.mul(b.div(workdays, 5), 7), b.rem(workdays, 5)), MOST_WORKDAYS / 5 * 7);
    local.moved_to(b.add(local.date, b.select(n, b.sub(days, weekday), 0)))
}

fn start_of_period(local: &Local, period: &str) -> Result<Wire> {
    let (b, date) = (local.b, local.date);
    let first_of = |length: u64| {
        let months = b.mul(b.div(months_and_days(b, date).0, length), length);
        b.sub(first_day(b, months), DAYS_BEFORE_EPOCH)
    };
    Ok(local.start_of(match period {
        "hour" => return Ok(local.start_of_hour()),
        "day" => date,
        "week" => b.sub(date, since_monday(b, date)),
        "month" => b.sub(date, months_and_days(b, date).1),
        "quarter" => first_of(3),
        "year" => first_of(12),
        _ => {
            let error = Diagnostic::new(format!("{} is no period", quoted(period)));
            return Err(error.help(format!("the periods are {}", PERIODS.join(", "))).suggest(period, PERIODS));
        }
    }))
}

nodes! {
    #![family("The calendar", yields_to_any_module)]
    #![topic(Time, 2)]

    /// The year of a date, or of a timestamp in `zone`. [The calendar](calendar.md) describes zones.
    #[example(r#"year(timestamp("2024-12-31 22:30") + cycle * 1h, zone: "Europe/Berlin")"#)]
    fn year(time: View, zone: String = "UTC") using b -> u64 { civil_date(b, Local::new(b, time, zone)?.date)[0] }

    /// The month, from 1 to 12, of a date, or of a timestamp in `zone`.
    #[example(r#"month(date("2024-02-28") + cycle)"#)]
    fn month(time: View, zone: String = "UTC") using b -> u64 { civil_date(b, Local::new(b, time, zone)?.date)[1] }

    /// The day of the month, from 1 to 31, of a date, or of a timestamp in `zone`.
    #[example(r#"day(date("2024-02-28") + cycle)"#)]
    fn day(time: View, zone: String = "UTC") using b -> u64 { civil_date(b, Local::new(b, time, zone)?.date)[2] }

    /// The day of the week of a date, or of a timestamp in `zone`. Monday is 1, and Sunday 7.
    #[example(r#"weekday(date("2024-01-06") + cycle)"#)]
    fn weekday(time: View, zone: String = "UTC") using b -> u64 {
        b.add(since_monday(b, Local::new(b, time, zone)?.date), 1)
    }

    /// The hour, from 0 to 23, of a timestamp in `zone`. A date counts as its midnight.
    #[example(r#"hour(timestamp("2024-03-31 00:30") + cycle * 1h, zone: "Europe/Berlin")"#)]
    fn hour(time: View, zone: String = "UTC") using b -> u64 {
        let local = Local::new(b, time, zone)?;
        b.div(local.time, 3600 * local.second())
    }

    /// A date or timestamp `n` months later, or earlier if `n` is negative. A day that the month lacks becomes its last.
    /// A timestamp keeps its time of day in `zone`. It fails outside the years of its type.
    #[example(r#"add_months(date("2024-01-31"), cycle)"#)]
    fn add_months(time: View, n: i64, zone: String = "UTC") using b -> Any { add_months(&Local::new(b, time, zone)?, n) }

    /// The whole months from one date or timestamp to another, which are negative if `to` is the earlier. A month is
    /// complete where [`add_months`](#add_months) ends it, by the clocks of `zone`. Divided by 12, it is an age.
    #[example(r#"months_between(date("2024-01-31"), date("2024-02-28") + cycle)"#)]
    fn months_between(from: View, to: View, zone: String = "UTC") using b -> i64 {
        months_between(&Local::new(b, from, zone)?, &Local::new(b, to, zone)?)
    }

    /// A date or timestamp `n` working days later. It is the `n`th day from Monday to Friday after `time`, or before it
    /// if `n` is negative. With 0 it stays as it is, on a weekend too. It knows no holidays. A timestamp keeps its time
    /// of day in `zone`. It fails outside the years of its type.
    #[example(r#"add_workdays(date("2024-01-04"), cycle)"#)]
    fn add_workdays(time: View, n: i64, zone: String = "UTC") using b -> Any {
        add_workdays(&Local::new(b, time, zone)?, n)
    }

    /// The start of the `"hour"`, `"day"`, `"week"`, `"month"`, `"quarter"` or `"year"` that a date or timestamp lies
    /// in, with the same type. A week starts on Monday. For a timestamp it is the period's first instant in `zone`.
    #[example(r#"start_of_period(date("2024-08-15") + cycle * 60, "quarter")"#)]
    fn start_of_period(time: View, const period: String, zone: String = "UTC") using b -> Any {
        start_of_period(&Local::new(b, time, zone)?, &period)?
    }
}
