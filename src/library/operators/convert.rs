//! Implicit conversions, casts and conditions.

use super::text::joined;
use crate::encode::{Encoder, HoleFormat, Notation};
use crate::ir::WriteOp;
use crate::library::prelude::*;

impl Build<'_> {
    /// The implicit conversion, if there is one.
    pub fn convert(&self, x: Wire, to: Type) -> Option<Wire> {
        use Type::*;
        let from = self.type_of(x);
        Some(match (from, to) {
            _ if from == to => x,
            (Bool, U64 | I64) => self.retype(x, to),
            (U64, I64) => self.checked_signed(x),
            (I64, U64) => self.checked_unsigned(x),
            (U64 | Bool, F64) => self.float(x),
            (I64, F64) => self.signed_float(x),
            (U64 | I64, Bool) => self.retype(self.ne(x, 0), Bool),
            (F64, Bool) => self.retype(self.float_lt(0.0, self.abs(x)), Bool),
            (U64 | I64 | F64 | Bool | Json | VecI32 | VecI64, Str) => self.to_text(x),
            (_, Str) if from.is_exact() => self.to_text(x),
            (U64 | I64 | F64 | Bool | Str | VecF32 | VecF64 | VecI32 | VecI64, Bytes) => {
                self.call(func!((value: View) into out -> Vec<u8> { write_bytes(out, value) }), &[x])
            }
            (U64 | I64 | Bool | VecI32 | VecI64, Json) => self.to_json(x),
            (_, Json) if from.is_exact() => self.to_json(x),
            _ if from.is_written_as(to) && from.places() < to.places() => self.widened(x, to.places()?),
            // Only zero needs no unit.
            (U64 | I64, Duration { .. }) if self.known(x)?.view().as_integer()? == 0 => self.constant(Value::zero(to)),
            (U64 | I64 | Bool, Decimal { scale }) => self.to_decimal(self.counted(x), scale.into()).ok()?,
            (Decimal { scale: own }, Decimal { scale }) if own < scale => self.to_decimal(x, scale.into()).ok()?,
            (VecI32, VecI64) => self.call(
                func!(Flags::COSTLY, (v: &[i32]) into out -> Vec<i64> { out.extend(v.iter().map(|&n| i64::from(n))) }),
                &[x],
            ),
            (VecI32, VecF32) => self.call(
                func!(Flags::COSTLY, (v: &[i32]) into out -> Vec<f32> { out.extend(v.iter().map(|&n| n as f32)) }),
                &[x],
            ),
            (VecI32 | VecI64 | VecF32, VecF64) => {
                self.call(func!(Flags::COSTLY, (v: View) into out -> Vec<f64> { write_doubles(out, v) }), &[x])
            }
            _ => return None,
        })
    }

    /// What `as` does, if it can.
    pub fn cast(&self, x: Wire, to: Type) -> Option<Wire> {
        use Type::*;
        let from = self.type_of(x);
        Some(match (from, to) {
            (U64, I64) => self.retype(x, to),
            (F64, I64) => self.truncated(x),
            (Str, U64) => self.call(func!((s: &str) -> Result<u64> { parse(s, to) }), &[x]),
            (Str, I64) => self.call(func!((s: &str) -> Result<i64> { parse(s, to) }), &[x]),
            (Str, F64) => self.call(func!((s: &str) -> Result<f64> { parse(s, to) }), &[x]),
            (Str, Bool) => self.call(func!((s: &str) -> Result<bool> { parse_bool(s) }), &[x]),
            (Str, Date | Timestamp | FineTimestamp { .. } | Duration { .. }) => self.read_time(x, to),
            (Str, Decimal { scale }) => self.read_decimal(x, scale),
            (Date, I64) => self.retype(x, to),
            (Timestamp | FineTimestamp { .. } | Duration { .. }, I64) => self.milliseconds(x),
            (U64 | I64, Date) => self.time_of(x, to),
            (U64 | I64, Timestamp | FineTimestamp { .. }) => self.convert(self.time_of(x, Timestamp), to)?,
            (U64 | I64 | Decimal { .. }, Duration { .. }) => self.convert(self.time_of(x, from.as_duration()?), to)?,
            (Date, Timestamp | FineTimestamp { .. }) => self.convert(self.midnight(x), to)?,
            (Timestamp | FineTimestamp { .. }, Date) => self.day_and_time(x).0,
            (Decimal { .. } | Duration { .. }, F64) => self.decimal_as_float(self.seconds(x)),
            (Json, U64 | I64 | F64 | Bool) => self.json_scalar(x, to),
            (Bytes | VecF32 | VecF64, Str) => self.to_text(x),
            (F64 | VecF32 | VecF64, Json) => self.to_json(x),
            _ => return self.convert(x, to),
        })
    }

    /// A scalar that is zero or None just when the condition `x` does not hold. An `ext` is no condition.
    pub fn condition(&self, x: Wire) -> Option<Wire> {
        match self.type_of(x) {
            Type::F64 => Some(self.float_ne(x, 0.0)),
            ty if ty.is_time() => Some(self.present(x)),
            ty if ty.is_scalar() => Some(x),
            ty if ty.is_ext() => None,
            _ => Some(self.call(func!((value: View) -> bool { value.holds() }), &[x])),
        }
    }

    /// A bool as the integer 0 or 1, and any other value as it is.
    pub fn counted(&self, x: Wire) -> Wire {
        if self.type_of(x) == Type::Bool { self.retype(x, Type::U64) } else { x }
    }

    /// A u64 that differs for different values, to key a draw with.
    pub fn as_key(&self, x: Wire) -> Wire {
        match self.type_of(x) {
            Type::F64 => self.call(func!((x: f64) -> u64 { canonical(x).to_bits() }), &[x]),
            ty if ty.is_scalar() => self.retype(x, Type::U64),
            _ => {
                let hash = func!((text: &str) -> u64 { xxhash_rust::xxh3::xxh3_64(text.as_bytes()) });
                self.call(hash, &[joined(self, &[x])])
            }
        }
    }

    fn checked_signed(&self, x: Wire) -> Wire {
        if let Some(n) = self.known(x).and_then(|n| i64::try_from(n.as_ref().as_u64()?).ok()) {
            return self.constant(n);
        }
        let refuse = func!((n: u64) -> Result<i64> {
            bail!("{n} is too large for an i64";
                help "convert the value beside it with `as u64`, or this one with `as f64`")
        });
        self.after(self.require(self.le(x, i64::MAX as u64), refuse, &[x]), self.retype(x, Type::I64))
    }

    /// A float without its fraction, which fails unless an i64 holds that.
    fn truncated(&self, x: Wire) -> Wire {
        let refuse = func!((x: View) -> Result<bool> {
            bail!("{} does not fit an i64", x.shown();
                help "bound it first, as in `clamp(x, -1e18, 1e18)`; `x == x` is false only for NaN")
        });
        let fits = self.and(self.float_le(i64::MIN as f64, x), self.float_lt(x, i64::MAX as f64));
        self.after(self.require(fits, refuse, &[x]), self.signed_saturate(x))
    }

    /// The scalar that a JSON value is, or None for `null`.
    fn json_scalar(&self, x: Wire, to: Type) -> Wire {
        let read = match to {
            Type::U64 => func!((j: &Json) -> Result<u64> { json_bits(j, to) }),
            Type::I64 => func!((j: &Json) -> Result<i64> { json_bits(j, to).map(u64::cast_signed) }),
            Type::F64 => func!((j: &Json) -> Result<f64> { json_bits(j, to).map(f64::from_bits) }),
            _ => func!((j: &Json) -> Result<bool> { json_bits(j, to).map(|bits| bits != 0) }),
        };
        let is_there = self.call(func!((j: &Json) -> bool { !matches!(j, Json::Null) }), &[x]);
        self.branch(is_there, self.call(read, &[x]), self.none(to))
    }

    fn to_text(&self, x: Wire) -> Wire {
        self.text(vec![WriteOp::Hole(x, Encoder::bare(Notation::Plain, HoleFormat::default()))])
    }

    fn to_json(&self, x: Wire) -> Wire {
        self.call(func!(Flags::COSTLY, (value: View) -> Result<Json> { Json::of(value) }), &[x])
    }
}

fn parse<T: std::str::FromStr>(text: &str, ty: Type) -> Result<T> {
    text.trim().parse().or_else(|_| bail!("{} is not a valid {ty}", quoted(text)))
}

fn json_bits(json: &Json, to: Type) -> Result<u64> {
    Ok(match (json, to) {
        (&Json::U64(n), Type::U64) => n,
        (&Json::U64(n), Type::I64) if i64::try_from(n).is_ok() => n,
        (&Json::I64(n), Type::I64) => n as u64,
        (&Json::U64(n), Type::F64) => (n as f64).to_bits(),
        (&Json::I64(n), Type::F64) => (n as f64).to_bits(),
        (&Json::F64(x), Type::F64) => x.to_bits(),
        (&Json::Decimal(units, scale), Type::F64) => crate::value::decimal_as_float(units, scale).to_bits(),
        (&Json::Decimal(n @ 0.., 0), Type::U64) | (&Json::Decimal(n, 0), Type::I64) => n as u64,
        (&Json::Bool(b), Type::Bool) => b.into(),
        // These may be huge, so they are not shown.
        (Json::Array(_), _) => bail!("a JSON array is not a valid {to}"),
        (Json::Object(_), _) => bail!("a JSON object is not a valid {to}"),
        _ => bail!("the JSON value {} is not a valid {to}", quoted(&View::Json(json).shown())),
    })
}

fn parse_bool(text: &str) -> Result<bool> {
    let is = |word: &str, digit| text.trim().eq_ignore_ascii_case(word) || text.trim() == digit;
    if !is("true", "1") && !is("false", "0") {
        bail!("{} is not a valid bool: write true, false, 1 or 0", quoted(text));
    }
    Ok(is("true", "1"))
}

/// Replaces any NaN by one fixed NaN, since processors differ in the bits of those that they make.
pub(crate) fn canonical(x: f64) -> f64 {
    if x.is_nan() { f64::NAN } else { x }
}

fn write_bytes(out: &mut Vec<u8>, value: View<'_>) {
    match value {
        View::Bool(b) => out.push(b.into()),
        View::F64(x) => out.extend(canonical(x).to_le_bytes()),
        View::Str(text) => out.extend(text.as_bytes()),
        View::VecF32(items) => {
            out.extend(items.iter().flat_map(|&x| if x.is_nan() { f32::NAN } else { x }.to_le_bytes()))
        }
        View::VecF64(items) => out.extend(items.iter().flat_map(|&x| canonical(x).to_le_bytes())),
        View::VecI32(items) => out.extend(items.iter().flat_map(|n| n.to_le_bytes())),
        View::VecI64(items) => out.extend(items.iter().flat_map(|n| n.to_le_bytes())),
        integer => out.extend(integer.bits().to_le_bytes()),
    }
}

fn write_doubles(out: &mut Vec<f64>, vector: View<'_>) {
    match vector {
        View::VecF32(items) => out.extend(items.iter().map(|&x| f64::from(x))),
        View::VecI32(items) => out.extend(items.iter().map(|&n| f64::from(n))),
        View::VecI64(items) => out.extend(items.iter().map(|&n| n as f64)),
        _ => unreachable!("only these convert to vec_f64"),
    }
}
