//! Durations. Their bits are those of their seconds as a decimal, and all arithmetic on them is primitives and a check.

use super::decimals::SATURATED;
use super::integers::{Arithmetic, division_by_zero};
use super::rounding::CalculationStep;
use crate::library::prelude::*;

impl Build<'_> {
    /// A duration as a decimal of seconds, and any other value as it is.
    pub fn seconds(&self, x: Wire) -> Wire {
        match self.type_of(x) {
            Type::Duration { places } => self.retype(x, Type::Decimal { scale: places }),
            _ => x,
        }
    }

    /// Two durations at the larger of their places.
    fn alike(&self, x: Wire, y: Wire) -> [Wire; 2] {
        let places = self.places_of(x).max(self.places_of(y));
        [x, y].map(|duration| self.widened(duration, places))
    }

    pub fn duration_sum(&self, x: Wire, y: Wire, subtracts: bool) -> Wire {
        let (left, right, decimal) = self.aligned(self.seconds(x), self.seconds(y));
        let (bits, operator) = if subtracts { (self.sub(left, right), " - ") } else { (self.add(left, right), " + ") };
        self.bounded(bits, Type::Duration { places: decimal.scale() }, None, operator, &[x, y])
    }

    /// A duration times an integer, float or decimal. Halves go away from zero.
    pub fn duration_product(&self, x: Wire, factor: Wire) -> Result<Wire> {
        let (bits, is_exact) = match self.type_of(factor) {
            Type::F64 => self.nearest_integer(self.float_mul(self.signed_float(x), factor)),
            Type::Decimal { .. } => return self.by_decimal(Arithmetic::Mul, x, factor),
            _ => (self.mul(x, factor), self.is_product_below(x, factor, SATURATED)),
        };
        Ok(self.bounded(bits, self.type_of(x), Some(is_exact), " * ", &[x, factor]))
    }

    /// A duration over an integer, float or decimal. Halves go away from zero.
    pub fn duration_quotient(&self, x: Wire, divisor: Wire) -> Result<Wire> {
        let ty = self.type_of(x);
        let quotient = match self.type_of(divisor) {
            Type::F64 => {
                let (bits, is_exact) = self.nearest_integer(self.float_div(self.signed_float(x), divisor));
                self.bounded(bits, ty, Some(is_exact), " / ", &[x, divisor])
            }
            Type::Decimal { .. } => self.by_decimal(Arithmetic::Div, x, divisor)?,
            _ => {
                let size = self.unsigned(divisor);
                let magnitude = self.div(self.add(self.magnitude(x), self.shr(size, 1)), size);
                self.retype(self.negated_if(self.xor(self.is_negative(x), self.is_negative(divisor)), magnitude), ty)
            }
        };
        Ok(self.unless_divisor_is_zero(x, divisor, quotient))
    }

    /// One duration over another, as a float.
    pub fn duration_ratio(&self, x: Wire, y: Wire) -> Wire {
        let places = self.places_of(x).max(self.places_of(y));
        let units =
            |wire| self.float_mul(self.signed_float(wire), super::dates::ratio(self.places_of(wire), places) as f64);
        self.unless_divisor_is_zero(x, y, self.float_div(units(x), units(y)))
    }

    /// What is left of one duration by whole multiples of another. It has the sign of the first.
    pub fn duration_remainder(&self, x: Wire, y: Wire) -> Wire {
        let [x, y] = self.alike(x, y);
        let bits = self.negated_if(self.is_negative(x), self.rem(self.magnitude(x), self.magnitude(y)));
        self.unless_divisor_is_zero(x, y, self.retype(bits, self.type_of(x)))
    }

    /// The bits of the integer nearest to `x`, and whether an i64 holds that.
    fn nearest_integer(&self, x: Wire) -> (Wire, Wire) {
        (self.signed_saturate(self.round(x)), self.float_lt(self.abs(x), SATURATED as f64))
    }

    fn by_decimal(&self, operation: Arithmetic, x: Wire, y: Wire) -> Result<Wire> {
        let steps = vec![CalculationStep::Operand(0), CalculationStep::Operand(1), CalculationStep::Apply(operation)];
        self.rounded_as(steps, &[self.seconds(x), y], self.type_of(x), self.places_of(x))
    }

    fn unless_divisor_is_zero(&self, x: Wire, y: Wire, result: Wire) -> Wire {
        let is_fine = if self.type_of(y) == Type::F64 { self.float_ne(y, 0.0) } else { self.ne(y, 0) };
        let refuse =
            func!((x: View, _y: View) -> Result<bool> { Err(division_by_zero(format_args!("{}s", x.shown()))) });
        self.after(x, self.after(self.require(is_fine, refuse, &[x, y]), result))
    }
}
