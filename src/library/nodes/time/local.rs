//! Between instants and what the clocks of a zone show. Only the zone's offset is a call, so UTC is all primitives.

use super::zones::Zone;
use crate::diagnostics::Diagnostic;
use crate::library::prelude::*;
use crate::text::{DAYS_BEFORE_EPOCH, day_units};

/// So many days from 1970, and one more, still fit an i64 as nanoseconds.
const NANOSECOND_DAYS: u64 = 106_700;

/// The number of the zone that a wire names, or nothing for UTC. A wrong constant is refused.
pub(super) fn zone_number(b: &Build<'_>, name: Wire) -> Result<Option<Wire>> {
    Ok(match b.known(name).as_ref().and_then(|name| name.as_ref().as_str()) {
        Some("UTC") => None,
        Some(name) => Some(b.constant(Zone::named(name)?.0)),
        None => Some(b.call(func!((name: &str) -> Result<u64> { Ok(Zone::named(name)?.0) }), &[name])),
    })
}

/// The days since Monday.
pub(super) fn since_monday(b: &Build<'_>, date: Wire) -> Wire {
    // 1 March of the year 0 was a Wednesday.
    b.rem(b.add(date, DAYS_BEFORE_EPOCH + 2), 7)
}

/// `bits` as a date or timestamp, if they are in its range and `is_exact` holds. The error shows `source`.
fn within_years(b: &Build<'_>, bits: Wire, ty: Type, is_exact: Wire, source: Wire) -> Wire {
    let refuse = func!((source: View, _bits: u64) -> Result<bool> {
        let error = ty.exceeded_by(format_args!("the result for {}", source.shown()));
        Err(if error.advice().is_some() { error } else { error.help("keep the time further from those ends") })
    });
    let bits = b.retype(bits, Type::U64);
    b.after(b.require(b.and(b.is_within(bits, ty), is_exact), refuse, &[source, bits]), b.retype(bits, ty))
}

/// A date or timestamp as the clocks of a zone show it. A date is the same day in every zone.
pub(super) struct Local<'a, 'b> {
    pub b: &'a Build<'b>,
    pub source: Wire,
    pub zone: Option<Wire>,
    pub date: Wire,
    /// Since midnight, in units of the last of `places` of a second.
    pub time: Wire,
    pub places: u8,
    /// The seconds that the clocks are ahead of UTC, for a timestamp in a zone.
    offset: Option<Wire>,
}

impl<'a, 'b> Local<'a, 'b> {
    pub fn new(b: &'a Build<'b>, source: Wire, zone: Wire) -> Result<Self> {
        let (date, time) = match b.type_of(source) {
            ty if ty.is_timestamp() => b.day_and_time(source),
            // Not a constant, so that the time of day is None when the date is.
            Type::Date => (source, b.and(source, 0)),
            other => {
                let refusal =
                    Diagnostic::new(format!("the time must be a date or a timestamp, but is of type {other}"));
                return Err(refusal.help("`as timestamp` reads a text, or a number of milliseconds since 1970"));
            }
        };
        let (zone, places) = (zone_number(b, zone)?, b.type_of(source).places().unwrap_or(3));
        let mut local = Local { b, source, zone, date, time, places, offset: None };
        match zone {
            Some(zone) if local.is_timestamp() => {
                let offset_at = func!((seconds: i64, zone: u64) -> i64 { Zone(zone).offset_at(seconds) });
                let offset = b.call(offset_at, &[local.seconds(date, time), zone]);
                let day = day_units(places) as u64;
                let since_yesterday = b.add(b.add(time, day), b.mul(offset, local.second()));
                let days = b.add(b.sub(date, 1), b.div(since_yesterday, day));
                local.date = within_years(b, days, Type::Date, b.constant(1u64), source);
                (local.time, local.offset) = (b.rem(since_yesterday, day), Some(offset));
            }
            // A zone that is wrong or None counts for a date too.
            Some(zone) => {
                local.time = b.add(time, b.and(zone, 0));
                local.date = b.retype(b.add(date, local.time), Type::Date);
            }
            None => {}
        }
        Ok(local)
    }

    fn is_timestamp(&self) -> bool {
        self.b.type_of(self.source).is_timestamp()
    }

    /// The units of `time` in a second.
    pub fn second(&self) -> u64 {
        10u64.pow(self.places.into())
    }

    /// The whole seconds since 1970 of a day and a time on it.
    fn seconds(&self, days: Wire, time: Wire) -> Wire {
        let b = self.b;
        b.retype(b.add(b.mul(days, 86_400), b.div(time, self.second())), Type::I64)
    }

    /// The instant, in whole seconds since 1970. That of a date is the start of its day.
    pub fn instant(&self) -> Wire {
        let (b, local) = (self.b, self.seconds(self.date, self.time));
        let offset = self.offset.or_else(|| Some(self.offset_of_start(local, self.zone?)));
        offset.map_or(local, |offset| b.retype(b.sub(local, offset), Type::I64))
    }

    fn offset_of_start(&self, local: Wire, zone: Wire) -> Wire {
        self.b.call(func!((local: i64, zone: u64) -> i64 { Zone(zone).offset_of_start(local) }), &[local, zone])
    }

    /// A value of the source's type on a day, which may be up to ten million from 1970. In a zone, `offset_of` is given
    /// the local seconds and the zone.
    fn rebuilt(&self, days: Wire, time: Wire, offset_of: impl FnOnce(Wire, Wire) -> Wire) -> Wire {
        let (b, ty) = (self.b, self.b.type_of(self.source));
        if !self.is_timestamp() {
            return within_years(b, days, ty, b.constant(1u64), self.source);
        }
        let mut bits = b.add(b.mul(days, day_units(self.places) as u64), time);
        if let Some(zone) = self.zone {
            bits = b.sub(bits, b.mul(offset_of(self.seconds(days, time), zone), self.second()));
        }
        let is_exact = if self.places == 9 { b.le(b.magnitude(days), NANOSECOND_DAYS) } else { b.constant(1u64) };
        within_years(b, bits, ty, is_exact, self.source)
    }

    /// The same time of day on another day.
    pub fn moved_to(&self, days: Wire) -> Wire {
        let b = self.b;
        self.rebuilt(days, self.time, |local, zone| {
            let offset = b.call(func!((local: i64, zone: u64) -> i64 { Zone(zone).offset_of(local) }), &[local, zone]);
            // A time that stays on its day stays itself, even in the second of two repeated hours.
            self.offset.map_or(offset, |own| b.select(b.eq(days, self.date), own, offset))
        })
    }

    /// The first instant of a day.
    pub fn start_of(&self, days: Wire) -> Wire {
        self.rebuilt(days, self.b.constant(0u64), |local, zone| self.offset_of_start(local, zone))
    }

    /// The first instant of the hour. An hour that is repeated counts as two.
    pub fn start_of_hour(&self) -> Wire {
        let (b, hour) = (self.b, 3600 * self.second());
        self.rebuilt(self.date, b.mul(b.div(self.time, hour), hour), |local, zone| {
            let offset = func!((local: i64, zone: u64, own: i64) -> i64 {
                if Zone(zone).offset_at(local - own) == own { own } else { Zone(zone).offset_of_start(local) }
            });
            b.call(offset, &[local, zone, self.offset.expect("a timestamp in a zone has one")])
        })
    }
}

/// Reads a timestamp of type `ty`. Without an offset of its own, it is a local time of the zone.
fn read_local(text: &str, zone: Zone, ty: Type) -> Result<u64> {
    let units = ty.read_time(text)?.bits() as i64;
    if text.trim()["2024-01-31".len()..].contains(['Z', 'z', '+', '-']) {
        return Ok(units as u64);
    }
    let second = 10i64.pow(ty.places().expect("it is a timestamp").into());
    match units - zone.offset_of(units.div_euclid(second)) * second {
        instant if ty.bounds().is_some_and(|bounds| bounds.contains(&instant)) => Ok(instant as u64),
        _ => Err(ty.exceeded_by(format_args!("in UTC, {}", quoted(text)))),
    }
}

/// `timestamp(text, zone)`. As with `Build::read_time`, a literal that is right gives a constant.
pub(super) fn read_timestamp(b: &Build<'_>, text: Wire, zone: Wire) -> Result<Wire> {
    let ty = b.with_places_of(Type::Timestamp, text);
    let Some(zone) = zone_number(b, zone)? else { return Ok(b.read_time(text, ty)) };
    let known = || {
        let (text, zone) = (b.known(text)?, b.known(zone)?);
        read_local(text.as_ref().as_str()?, Zone(zone.view().bits()), ty).ok()
    };
    let read = func!((text: &str, zone: u64) -> Result<u64> { read_local(text, Zone(zone), ty) });
    Ok(match known() {
        Some(bits) => b.constant(Value::scalar(ty, bits)),
        None => b.retype(b.call(read, &[text, zone]), ty),
    })
}
