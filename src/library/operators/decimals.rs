//! Decimals. Their bits are a count of the last place's units, and all arithmetic on them is primitives and a check.

use crate::encode::HoleFormat;
use crate::library::prelude::*;
use crate::value::parse_decimal;

/// An operand of a greater magnitude counts as this, which leaves every result either exact or out of range.
pub(super) const SATURATED: u64 = 2_000_000_000_000_000_000;

fn scale_of(b: &Build<'_>, x: Wire) -> u8 {
    b.type_of(x).scale()
}

impl Build<'_> {
    /// Whether `bits` are those of a date, timestamp, duration or decimal.
    pub fn is_within(&self, bits: Wire, ty: Type) -> Wire {
        let (least, greatest) = ty.bounds().expect("only such types are bounded").into_inner();
        self.le(self.sub(bits, least as u64), greatest.abs_diff(least))
    }

    /// `bits` as such a type. Unless they are in its range, and `is_exact` holds, it fails with
    /// `operands` joined by `operator`.
    pub fn bounded(
        &self,
        bits: Wire,
        ty: Type,
        is_exact: Option<Wire>,
        operator: &'static str,
        operands: &[Wire],
    ) -> Wire {
        let fits = self.is_within(bits, ty);
        let refuse = func!((operands: Many<View>) -> Result<bool> {
            let shown = |x: View<'_>| x.shown() + if matches!(x, View::Duration(..)) { "s" } else { "" };
            Err(ty.exceeded_by(operands.map(shown).collect::<Vec<_>>().join(operator)))
        });
        let check = self.require(is_exact.map_or(fits, |is_exact| self.and(fits, is_exact)), refuse, operands);
        self.after(check, self.retype(bits, ty))
    }

    /// An integer or decimal in the units of a scale that is not below its own, saturated.
    fn units(&self, x: Wire, scale: u8) -> Wire {
        let factor = 10u64.pow((scale - scale_of(self, x)).into());
        if factor == 1 && self.type_of(x).is_decimal() { x } else { self.saturated(x, factor, SATURATED) }
    }

    /// The bits of `x` times `factor`, but of a magnitude of at most `limit`.
    pub fn saturated(&self, x: Wire, factor: u64, limit: u64) -> Wire {
        let most = limit / factor;
        let within = match self.type_of(x) {
            Type::U64 => self.min(x, most),
            _ => self.signed_max(self.signed_min(x, most), most.wrapping_neg()),
        };
        self.mul(within, factor)
    }

    /// Two integers or decimals as bits that compare and add as signed numbers, and the decimal whose units they are.
    pub fn aligned(&self, x: Wire, y: Wire) -> (Wire, Wire, Type) {
        let scale = scale_of(self, x).max(scale_of(self, y));
        (self.units(x, scale), self.units(y, scale), Type::Decimal { scale })
    }

    pub fn decimal_sum(&self, x: Wire, y: Wire, subtracts: bool) -> Wire {
        let (left, right, ty) = self.aligned(x, y);
        let (bits, operator) = if subtracts { (self.sub(left, right), " - ") } else { (self.add(left, right), " + ") };
        // At most one operand is saturated, since the other has the scale already.
        self.bounded(bits, ty, None, operator, &[x, y])
    }

    pub fn decimal_product(&self, x: Wire, y: Wire) -> Result<Wire> {
        let ty = Type::decimal((scale_of(self, x) + scale_of(self, y)).into())?;
        let [left, right] = [x, y].map(|factor| self.units(factor, scale_of(self, factor)));
        let estimate = self.abs(self.float_mul(self.signed_float(left), self.signed_float(right)));
        Ok(self.bounded(self.mul(left, right), ty, Some(self.float_lt(estimate, SATURATED as f64)), " * ", &[x, y]))
    }

    pub fn decimal_as_float(&self, x: Wire) -> Wire {
        self.float_div(self.signed_float(x), 10u64.pow(scale_of(self, x).into()) as f64)
    }

    /// An integer, float, decimal or the seconds of a duration at a scale. Halves go away from zero.
    pub fn to_decimal(&self, x: Wire, scale: u64) -> Result<Wire> {
        let x = self.seconds(x);
        let from = self.type_of(x);
        let ty = Type::decimal(scale)?;
        Ok(match from {
            _ if from == ty => x,
            Type::F64 => {
                let (units, is_finite) = self.nearest_units(self.abs(x), 10u64.pow(scale as u32) as f64);
                self.bounded(self.negated_if(self.float_lt(x, 0.0), units), ty, Some(is_finite), "", &[x])
            }
            Type::Decimal { scale: own } if u64::from(own) > scale => {
                let unit = 10u64.pow(u32::from(own) - scale as u32);
                let is_negative = self.signed_lt(x, 0);
                self.retype(self.negated_if(is_negative, self.div(self.add(self.magnitude(x), unit / 2), unit)), ty)
            }
            Type::U64 | Type::I64 | Type::Decimal { .. } => {
                self.bounded(self.units(x, scale as u8), ty, None, "", &[x])
            }
            _ => bail!("a {from} cannot be made a decimal: it takes an integer, an f64 or a decimal"),
        })
    }

    /// A value and what is left of its format, once a decimal or a duration is rounded to the format's places.
    pub fn with_places(&self, value: Wire, format: HoleFormat) -> Result<(Wire, HoleFormat)> {
        match format.places.filter(|_| self.type_of(value).is_fixed_point()) {
            Some(places) => Ok((self.to_decimal(value, places.into())?, HoleFormat { places: None, ..format })),
            None => Ok((value, format)),
        }
    }

    /// The integer nearest to the exact product of `x ≥ 0` and a power of ten, and whether that is small enough to hold.
    fn nearest_units(&self, x: Wire, unit: f64) -> (Wire, Wire) {
        // The unit has at most 21 significant bits, so its products with the two parts of `x` are exact.
        let high = self.retype(self.and(x, u64::MAX << 21), Type::F64);
        let product = self.float_mul(x, unit);
        let error = self.float_sub(self.float_mul(high, unit), product);
        let error = self.float_add(error, self.float_mul(self.float_sub(x, high), unit));
        let whole = self.floor(product);
        let beyond_half = self.float_add(self.float_sub(self.float_sub(product, whole), 0.5), error);
        let whole = self.saturate(whole);
        let units = self.add(self.add(whole, 1), self.signed_saturate(self.floor(beyond_half)));
        // The error is at most 128, and saying so tells the optimiser the range.
        (self.min(units, self.add(whole, 129)), self.float_lt(product, SATURATED as f64))
    }

    /// What `as` makes of a text, where the scale is known.
    pub fn read_decimal(&self, text: Wire, scale: u8) -> Wire {
        let read = func!((s: &str) -> Result<u64> { parse_decimal(s, Some(scale)).map(View::bits) });
        self.retype(self.call(read, &[text]), Type::Decimal { scale })
    }
}
