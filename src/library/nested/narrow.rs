//! Fitting a value to its declared type. Only an f32 and the places of a second are rounded: all else must fit as it is.

use crate::diagnostics::Diagnostic;
use crate::ir::{Func, Graph, Intrinsic};
use crate::library::prelude::*;
use crate::text::day_units;
use crate::value::ColumnType;

const SIGN: u64 = 1 << 63;

impl Graph {
    /// A value as one of a declared type that is no list. It fails where it does not fit.
    pub(super) fn fitted(&mut self, value: Wire, from: &ColumnType, to: &ColumnType) -> Result<Wire> {
        let wants_text = matches!(to, ColumnType::Text(_) | ColumnType::Plain(Type::Str));
        let fitted = match (to, self[value].ty) {
            (ColumnType::Document, _) | (ColumnType::Json(_), Type::Json) => Some(value),
            (ColumnType::Plain(vector), _) if from.is_nested() => self.as_vector(value, from, *vector),
            _ if from.is_nested() => None,
            (ColumnType::Uuid, Type::Str | Type::Bytes) => Some(self.as_uuid(value)),
            (ColumnType::Json(_), Type::Str) => {
                let parse = func!(Flags::COSTLY, (text: &str) -> Result<Json> { Json::parse(text) });
                Some(Build::new(self).call(parse, &[value]))
            }
            _ if wants_text || matches!(to, ColumnType::Json(_)) => {
                let written = self.as_written(value, from);
                let written = self.plain_text(written);
                Build::new(self).fit(written, to)
            }
            _ => Build::new(self).fit(value, to),
        };
        fitted.ok_or_else(|| {
            let help = match (self[value].ty, to.value_type()) {
                _ if from.is_nested() => "declare it as `json`, or declare its parts before they are put in it".into(),
                (_, Type::Str) if *to == ColumnType::Uuid => "make one with `hashed_uuid(draw())`".into(),
                (Type::Bytes, Type::Str) => "write it as `to_hex(…)` or `to_base64(…)`".into(),
                (_, Type::Duration { .. }) => "a time is made from a timestamp, a duration or text as \"09:30\"".into(),
                (_, wide) => format!("convert it first, as with `as {wide}`"),
            };
            Diagnostic::new(format!("a value of type {from} cannot be declared {to}")).help(help)
        })
    }
}

/// What fails with the value that does not fit a type.
fn refusal(to: &ColumnType, help: String) -> Func {
    let to = to.clone();
    func!((value: View) -> Result<bool> {
        let shown = if let View::Str(text) = value { quoted(text).to_string() } else { value.shown() };
        Err(Diagnostic::new(format!("{shown} does not fit its declared type, {to}")).help(help.clone()))
    })
}

impl Build<'_> {
    fn fit(&self, value: Wire, to: &ColumnType) -> Option<Wire> {
        let (x, ty) = (self.counted(value), to.value_type());
        let from = self.type_of(x);
        let is_number = from.is_number() || from.is_decimal();
        Some(match *to {
            ColumnType::Decimal { scale, .. } if from == Type::Str => self.within(self.read_decimal(x, scale), to),
            _ if to.range().is_some() => is_number.then(|| self.within(x, to))?,
            ColumnType::F32 => is_number.then(|| self.cast(x, Type::F64).map(|x| self.nearest_f32(x)))??,
            ColumnType::Plain(Type::F64) => is_number.then(|| self.exact_float(x))??,
            ColumnType::Text(most) => {
                let text = self.convert(value, Type::Str)?;
                let most = most as usize;
                let fits = func!((text: &str) -> bool { text.len() <= most || text.chars().count() <= most });
                let fits = fits.intrinsic(Some(Intrinsic::refinable(move |b, operands| {
                    let is_sure = b.most(operands[0]) <= most as u64 && !b.is_nullable(operands[0]);
                    is_sure.then(|| b.after(operands[0], b.constant(true)))
                })));
                let help = format!("declare a greater length, or cut it with `substring(x, 0, {most})`");
                self.after(self.require(self.call(fits, &[text]), refusal(to, help), &[text]), text)
            }
            ColumnType::Timestamp { places, .. } => {
                let time = match from {
                    // Computed text is read finely enough to be rounded, and within all the years if that can be.
                    Type::Str if self.known(x).is_none() => self.read_time(x, Type::timestamp(places.max(6))),
                    Type::Str => self.read_time(x, self.with_places_of(Type::Timestamp, x)),
                    Type::Date => self.midnight(x),
                    _ => from.is_timestamp().then_some(x)?,
                };
                self.rounded_timestamp(time, places)
            }
            ColumnType::Time { places } => {
                let since_midnight = match from {
                    Type::Str => self.read_clock(x),
                    Type::Duration { places: own } => {
                        let refuse = refusal(to, "a time of day is a duration from 0s to below 24h".to_owned());
                        self.after(self.require(self.lt(x, day_units(own) as u64), refuse, &[x]), x)
                    }
                    _ if from.is_timestamp() => {
                        self.retype(self.day_and_time(x).1, Type::Duration { places: self.places_of(x) })
                    }
                    _ => return None,
                };
                self.time_of_day(since_midnight, places)
            }
            ColumnType::Json(_) => self.cast(value, ty)?,
            ColumnType::Plain(Type::Bool) => (self.type_of(value) == Type::Bool).then_some(value)?,
            ColumnType::Plain(_) if from == Type::Str && ty.is_exact() => self.cast(x, ty)?,
            ColumnType::Plain(_) => self.convert(value, ty)?,
            _ => return None,
        })
    }

    /// A number as an integer or a decimal that has a range.
    fn within(&self, x: Wire, to: &ColumnType) -> Wire {
        let (ty, (least, most)) = (to.value_type(), to.range().expect("it has one").into_inner());
        let (units, is_exact) = self.exact_units(x, ty.scale());
        let is_within = match self.type_of(units) {
            Type::U64 => self.le(units, most as u64),
            _ => {
                let most = most.min(i64::MAX.into());
                self.and(self.signed_le(least as u64, units), self.signed_le(units, most as u64))
            }
        };
        let shown = |units: i128| match ty {
            Type::Decimal { scale } => View::Decimal(units as i64, scale).shown(),
            _ => units.to_string(),
        };
        let mut help = format!("it holds {} to {}", shown(least), shown(most));
        if self.type_of(x) == Type::F64 || self.type_of(x).scale() > ty.scale() {
            help += &format!(", and nothing is rounded unless you say so, as with `to_decimal(x, {})`", ty.scale());
        }
        self.after(self.require(self.and(is_exact, is_within), refusal(to, help), &[x]), self.retype(units, ty))
    }

    /// A number in units of a scale, as a u64 only if it is one, and whether that is just its value.
    fn exact_units(&self, x: Wire, scale: u8) -> (Wire, Wire) {
        let (from, unit) = (self.type_of(x), |places: u8| 10u64.pow(places.into()));
        let (bits, is_exact) = match from {
            Type::F64 => {
                let units = self.round(self.float_mul(x, unit(scale) as f64));
                let is_same = self.float_eq(self.float_div(units, unit(scale) as f64), x);
                (self.signed_saturate(units), self.and(is_same, self.float_lt(self.abs(units), SIGN as f64)))
            }
            _ if from.scale() == scale => return (x, self.constant(1u64)),
            // Saturated, it is beyond any decimal.
            _ if from.scale() < scale => (self.saturated(x, unit(scale - from.scale()), 1 << 62), self.constant(1u64)),
            _ => {
                let (magnitude, size) = (self.magnitude(x), unit(from.scale() - scale));
                (self.negated_if(self.is_negative(x), self.div(magnitude, size)), self.eq(self.rem(magnitude, size), 0))
            }
        };
        (self.retype(bits, Type::I64), is_exact)
    }

    /// A number as an f64. An integer fails unless that holds it exactly.
    fn exact_float(&self, x: Wire) -> Option<Wire> {
        if !self.type_of(x).is_integer() {
            return self.cast(x, Type::F64);
        }
        let size = self.unsigned(x);
        let is_exact = func!((size: u64) -> bool { (size as f64) as u128 == u128::from(size) });
        let fits = self.branch(self.le(size, 1 << 53), self.constant(true), self.call(is_exact, &[size]));
        let refuse = refusal(&ColumnType::Plain(Type::F64), "to round it, write `as f64`".to_owned());
        Some(self.after(self.require(fits, refuse, &[x]), self.convert(x, Type::F64)?))
    }

    /// `x as f32 as f64` in primitives, so that it can be a column pass. It fails where that would make it infinite.
    fn nearest_f32(&self, x: Wire) -> Wire {
        const DROPPED: u64 = 29;
        let magnitude = self.abs(x);
        let bits = self.retype(magnitude, Type::U64);
        let half_to_even = self.add(self.and(self.shr(bits, DROPPED), 1), (1 << (DROPPED - 1)) - 1);
        let normal = self.and(self.add(bits, half_to_even), u64::MAX << DROPPED);
        // Beside this, the last place of an f64 is that of a subnormal f32.
        let lifted = f64::from(f32::from_bits(1)) * (1u64 << 52) as f64;
        let subnormal = self.retype(self.float_sub(self.float_add(magnitude, lifted), lifted), Type::U64);
        let rounded = self.select(self.float_lt(magnitude, f64::from(f32::MIN_POSITIVE)), subnormal, normal);
        let is_finite = self.float_lt(magnitude, f64::INFINITY);
        let fits = self.or(self.le(rounded, f64::from(f32::MAX).to_bits()), self.xor(is_finite, 1));
        let signed = self.retype(self.or(rounded, self.and(self.retype(x, Type::U64), SIGN)), Type::F64);
        let refuse = refusal(&ColumnType::F32, format!("it holds up to {:e}; declare it `f64`", f32::MAX));
        self.after(self.require(fits, refuse, &[x]), self.select_float(is_finite, signed, x))
    }

    /// A timestamp at so many places. A half goes to the later one.
    fn rounded_timestamp(&self, time: Wire, places: u8) -> Wire {
        let (own, held) = (self.places_of(time), places.max(3));
        if own <= places {
            return self.widened(time, places);
        }
        let size = 10u64.pow((own - places).into());
        let (whole, rest) = self.divided(time, size);
        let units = self.mul(self.add(whole, self.le(size / 2, rest)), 10u64.pow((held - places).into()));
        self.bounded(units, Type::timestamp(held), None, "", &[time])
    }

    /// A duration of less than a day at so many places. What rounds up to 24:00 is midnight.
    pub(super) fn time_of_day(&self, since_midnight: Wire, places: u8) -> Wire {
        let (own, held) = (self.places_of(since_midnight), places.max(3));
        let size = 10u64.pow(own.saturating_sub(places).into());
        let whole = self.div(self.add(since_midnight, size / 2), size);
        let units = self.mul(whole, 10u64.pow((held - own.min(places)).into()));
        self.retype(self.rem(units, day_units(held) as u64), Type::Duration { places: held })
    }

    /// The duration since midnight of a text such as `09:30`.
    pub(super) fn read_clock(&self, text: Wire) -> Wire {
        let read = func!((text: &str) -> Result<u64> {
            let is_plain = text.trim().bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte));
            let is_leap = text.split(':').nth(2).is_some_and(|seconds| seconds.starts_with("60"));
            match text.trim().parse::<jiff::civil::Time>() {
                Ok(time) if is_plain && !is_leap => Ok(time.duration_since(jiff::civil::Time::MIN).as_nanos() as u64),
                _ => bail!("{} is not a valid time of day", quoted(text); help "write it as 09:30 or 09:30:00.250"),
            }
        });
        self.retype(self.call(read, &[text]), Type::Duration { places: 9 })
    }
}
