//! Dates and timestamps. Their bits are signed counts of days, and of the last place of a second, since 1970.

use crate::library::prelude::*;
use crate::text::{DAYS_BEFORE_EPOCH, day_units};

/// How many units of the last of `to` places there are in one of `from` places.
pub(super) fn ratio(from: u8, to: u8) -> u64 {
    10u64.pow((to - from).into())
}

impl Build<'_> {
    /// The places of a timestamp or a duration.
    pub fn places_of(&self, x: Wire) -> u8 {
        self.type_of(x).places().expect("the front end made it a timestamp or a duration")
    }

    /// A date or timestamp, later or earlier by a duration, or by an integer of days or milliseconds. A date takes only
    /// the integer.
    pub fn shifted(&self, time: Wire, steps: Wire, is_earlier: bool) -> Wire {
        let of_steps = self.type_of(steps).places().unwrap_or(3);
        let Some(places) = self.type_of(time).places().map(|own| own.max(of_steps)) else {
            return self.stepped(time, steps, 1, is_earlier);
        };
        self.stepped(self.widened(time, places), steps, ratio(of_steps, places), is_earlier)
    }

    /// A date or timestamp, later or earlier by `steps × size` of its own units.
    pub fn stepped(&self, time: Wire, steps: Wire, size: u64, is_earlier: bool) -> Wire {
        let ty = self.type_of(time);
        let operator = if is_earlier { " - " } else { " + " };
        let apply = |units| if is_earlier { self.sub(time, units) } else { self.add(time, units) };
        if ty.places() == Some(9) {
            // The range takes nearly all 64 bits, so a sum that wraps may land in it, but on the wrong side of `time`.
            let bits = apply(self.mul(steps, size));
            let goes_back = self.xor(self.is_negative(steps), u64::from(is_earlier));
            let is_on_its_side = self.select(goes_back, self.signed_le(bits, time), self.signed_le(time, bits));
            let is_exact = self.and(self.le(self.unsigned(steps), u64::MAX / size), is_on_its_side);
            return self.bounded(bits, ty, Some(is_exact), operator, &[time, steps]);
        }
        let units = match self.type_of(steps) {
            _ if size > 1 => self.saturated(steps, size, 1 << 62),
            // An i64 that makes the sum wrap leaves it far out of range, but a u64 could pass for a small negative one.
            Type::U64 => self.min(steps, 1 << 62),
            _ => steps,
        };
        self.bounded(apply(units), ty, None, operator, &[time, steps])
    }

    /// A date, timestamp or duration from its own bits.
    pub fn time_of(&self, n: Wire, ty: Type) -> Wire {
        self.bounded(if self.type_of(n) == Type::U64 { self.min(n, 1 << 62) } else { n }, ty, None, "", &[n])
    }

    /// The bits of a timestamp or a duration at no fewer places. Beyond the range of those, they stay beyond it.
    fn at_places(&self, x: Wire, places: u8) -> Wire {
        match ratio(self.places_of(x), places) {
            1 => x,
            factor => self.saturated(x, factor, i64::MAX as u64),
        }
    }

    /// A timestamp or a duration with no fewer places than it has.
    pub fn widened(&self, x: Wire, places: u8) -> Wire {
        let ty = if self.type_of(x).is_duration() { Type::Duration { places } } else { Type::timestamp(places) };
        if self.type_of(x) == ty {
            return x;
        }
        let known = self.known(x).filter(|known| !known.view().is_none());
        let units =
            known.and_then(|known| (known.view().bits() as i64).checked_mul(ratio(self.places_of(x), places) as i64));
        match units.filter(|units| ty.bounds().is_some_and(|bounds| bounds.contains(units))) {
            Some(units) => self.constant(Value::scalar(ty, units as u64)),
            None => self.bounded(self.at_places(x, places), ty, None, "", &[x]),
        }
    }

    /// Two timestamps or two durations as bits that compare as signed numbers.
    pub fn at_common_places(&self, x: Wire, y: Wire) -> [Wire; 2] {
        let places = self.places_of(x).max(self.places_of(y));
        [x, y].map(|wire| self.at_places(wire, places))
    }

    /// The milliseconds from one timestamp to another: an i64, or a decimal if either is finer.
    pub fn time_between(&self, later: Wire, earlier: Wire) -> Wire {
        let places = self.places_of(later).max(self.places_of(earlier));
        let [x, y] = [later, earlier].map(|time| self.widened(time, places));
        let (bits, ty) = (self.sub(x, y), Type::Decimal { scale: places - 3 });
        if places < 9 {
            return self.retype(bits, if places == 3 { Type::I64 } else { ty });
        }
        let refuse = func!((x: View, y: View) -> Result<bool> {
            bail!("{} - {} does not fit a decimal of 18 digits, which hold 31 years of nanoseconds", x.shown(), y.shown();
                help "for whole milliseconds, write `(a as i64) - (b as i64)`")
        });
        let has_its_sign = self.eq(self.signed_lt(x, y), self.signed_lt(bits, 0));
        let check = self.require(self.and(self.is_within(bits, ty), has_its_sign), refuse, &[x, y]);
        self.after(check, self.retype(bits, ty))
    }

    pub fn midnight(&self, date: Wire) -> Wire {
        self.retype(self.mul(date, day_units(3) as u64), Type::Timestamp)
    }

    /// A timestamp in whole units of `size`, which divides a day, rounded down; and what is left.
    pub fn divided(&self, timestamp: Wire, size: u64) -> (Wire, Wire) {
        let (ty, day) = (self.type_of(timestamp), day_units(self.places_of(timestamp)) as u64);
        // Counting from before the first timestamp makes the division unsigned.
        let origin = match ty.bounds() {
            Some(bounds) if ty != Type::Timestamp => bounds.start().unsigned_abs(),
            _ => DAYS_BEFORE_EPOCH * day,
        };
        let since_origin = self.add(timestamp, origin);
        (self.sub(self.div(since_origin, size), origin / size), self.rem(since_origin, size))
    }

    /// The date of a timestamp, and its units since midnight.
    pub fn day_and_time(&self, timestamp: Wire) -> (Wire, Wire) {
        let (days, time) = self.divided(timestamp, day_units(self.places_of(timestamp)) as u64);
        (self.retype(days, Type::Date), time)
    }

    /// The whole milliseconds of a timestamp, rounded down, or of a duration, rounded toward zero.
    pub fn milliseconds(&self, x: Wire) -> Wire {
        let bits = match ratio(3, self.places_of(x)) {
            1 => x,
            size if self.type_of(x).is_timestamp() => self.divided(x, size).0,
            size => self.negated_if(self.is_negative(x), self.div(self.magnitude(x), size)),
        };
        self.retype(bits, Type::I64)
    }

    /// `ty`, but a timestamp or a duration gets the places of `x`, or those that it is written with if it is a literal.
    pub fn with_places_of(&self, ty: Type, x: Wire) -> Type {
        let own = self.type_of(x);
        match self.known(x).as_ref().and_then(|text| text.as_ref().as_str()) {
            Some(text) => ty.with_places_in(text),
            None if ty.is_timestamp() && own.is_timestamp() => own,
            None => own.as_duration().filter(|_| ty.is_duration()).unwrap_or(ty),
        }
    }

    /// Reads a date, timestamp or duration. A literal gives a constant, unless it is wrong: then it fails only where it is
    /// needed.
    pub fn read_time(&self, text: Wire, ty: Type) -> Wire {
        let known = self.known(text);
        if let Some(Ok(time)) = known.as_ref().and_then(|text| text.as_ref().as_str()).map(|text| ty.read_time(text)) {
            return self.constant(time.to_value());
        }
        self.retype(self.call(func!((s: &str) -> Result<u64> { ty.read_time(s).map(View::bits) }), &[text]), ty)
    }
}
