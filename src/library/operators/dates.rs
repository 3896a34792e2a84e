//! Dates and timestamps. Their bits are signed counts of days and of milliseconds since 1970.

use crate::library::prelude::*;
use crate::text::{DAY_MILLISECONDS, DAYS_BEFORE_EPOCH};
use crate::value::{Date, Timestamp};

impl Build<'_> {
    /// A date or timestamp, so many days or milliseconds later or earlier.
    pub fn shifted(&self, time: Wire, steps: Wire, is_earlier: bool) -> Wire {
        // An i64 that makes the sum wrap leaves it far out of range, but a u64 could pass for a small negative one.
        let within = if self.type_of(steps) == Type::U64 { self.min(steps, 1 << 62) } else { steps };
        let (bits, operator) =
            if is_earlier { (self.sub(time, within), " - ") } else { (self.add(time, within), " + ") };
        self.bounded(bits, self.type_of(time), None, operator, &[time, steps])
    }

    /// A date or timestamp from its number.
    pub fn time_of(&self, n: Wire, ty: Type) -> Wire {
        self.bounded(if self.type_of(n) == Type::U64 { self.min(n, 1 << 62) } else { n }, ty, None, "", &[n])
    }

    pub fn midnight(&self, date: Wire) -> Wire {
        self.retype(self.mul(date, DAY_MILLISECONDS as u64), Type::Timestamp)
    }

    /// The date of a timestamp, and the milliseconds since its midnight.
    pub fn day_and_time(&self, timestamp: Wire) -> (Wire, Wire) {
        let since_origin = self.add(timestamp, DAYS_BEFORE_EPOCH * DAY_MILLISECONDS as u64);
        let days = self.sub(self.div(since_origin, DAY_MILLISECONDS as u64), DAYS_BEFORE_EPOCH);
        (self.retype(days, Type::Date), self.rem(since_origin, DAY_MILLISECONDS as u64))
    }

    /// Reads a date or timestamp. A literal gives a constant, unless it is wrong: then it fails only where it is needed.
    pub fn read_time(&self, text: Wire, ty: Type) -> Wire {
        let parse = |text: &str| {
            if ty == Type::Date {
                Date::parse(text).map(View::Date)
            } else {
                Timestamp::parse(text).map(View::Timestamp)
            }
        };
        if let Some(Ok(time)) = self.known(text).as_ref().and_then(|text| text.as_ref().as_str()).map(parse) {
            return self.constant(time.to_value());
        }
        let read = match ty {
            Type::Date => func!((s: &str) -> Result<Date> { Date::parse(s) }),
            _ => func!((s: &str) -> Result<Timestamp> { Timestamp::parse(s) }),
        };
        self.call(read, &[text])
    }
}
