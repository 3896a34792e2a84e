//! `to_decimal` of a whole calculation, whose true result is rounded once.
//!
//! Primitives give the result wherever it is sure to be right. The other rows call a function that works it out in
//! fractions of any size.

use super::integers::{Arithmetic, division_by_zero};
use crate::diagnostics::Diagnostic;
use crate::ir::Op;
use crate::library::prelude::*;
use crate::value::Fraction;
use num_bigint::{BigInt, Sign};
use std::sync::Arc;

/// Every number on the way stays below this magnitude, so that a sum of two cannot overflow.
const LIMIT: u64 = 1 << 61;
/// A float this near to a tie, relative to its size, may be on the wrong side of it through rounding errors.
const TIE_MARGIN: f64 = 1.0 / (1u64 << 40) as f64;

/// A step of a calculation in postfix order.
#[derive(Clone, Copy)]
pub(crate) enum CalculationStep {
    Number(Fraction),
    /// An integer, decimal or f64, by its place among the operands.
    Operand(usize),
    Apply(Arithmetic),
}

/// Evaluates a calculation over values of any type.
fn evaluate<T>(
    steps: &[CalculationStep],
    number: impl Fn(Fraction) -> T,
    operand: impl Fn(usize) -> Result<T>,
    apply: impl Fn(Arithmetic, T, T) -> Result<T>,
) -> Result<T> {
    let mut stack = Vec::new();
    for &step in steps {
        let value = match step {
            CalculationStep::Apply(operation) => {
                let (y, x) = stack.pop().zip(stack.pop()).expect("an operation comes after its operands");
                apply(operation, x, y)?
            }
            CalculationStep::Number(fraction) => number(fraction),
            CalculationStep::Operand(place) => operand(place)?,
        };
        stack.push(value);
    }
    Ok(stack.pop().expect("a calculation has a result"))
}

/// A numerator and a denominator.
type BigRatio = (BigInt, BigInt);

fn scaled(units: impl Into<BigInt>, exponent: i32) -> BigRatio {
    let power = BigInt::from(10).pow(exponent.unsigned_abs());
    if exponent < 0 { (units.into(), power) } else { (units.into() * power, 1.into()) }
}

/// A float counts as the digits that it is shown with, so that a rate of 1.075 in an extern is just that.
fn ratio_of(value: View<'_>) -> Result<BigRatio> {
    Ok(match value {
        View::Decimal(units, scale) => scaled(units, -i32::from(scale)),
        View::F64(x) if !x.is_finite() => bail!("{} cannot be made a decimal", value.shown()),
        View::F64(x) => {
            let text = format!("{x:e}");
            let (digits, exponent) = text.split_once('e').expect("it was written with one");
            let places = digits.split_once('.').map_or(0, |(_, places)| places.len() as i32);
            let units: i64 = digits.replace('.', "").parse().expect("a float has at most 17 digits");
            scaled(units, exponent.parse::<i32>().expect("it is a number") - places)
        }
        integer => scaled(integer.as_integer().expect("an operand is a number"), 0),
    })
}

/// The units of the true result at a scale.
fn true_units(steps: &[CalculationStep], operands: Many<View>, ty: Type, scale: u8) -> Result<i64> {
    let operands: Vec<_> = operands.collect();
    let number = |Fraction { units, places }| scaled(units, -i32::from(places));
    let operand = |place: usize| ratio_of(operands[place]);
    let (numerator, denominator) = evaluate(steps, number, operand, |operation, (a, b), (c, d)| match operation {
        Arithmetic::Add => Ok((a * &d + c * &b, b * d)),
        Arithmetic::Sub => Ok((a * &d - c * &b, b * d)),
        Arithmetic::Mul => Ok((a * c, b * d)),
        _ if c.sign() == Sign::NoSign => Err(division_by_zero("a number")),
        _ => Ok((a * d, b * c)),
    })?;
    let doubled = numerator.magnitude() * 10u64.pow(scale.into()) * 2u8;
    let magnitude = (doubled + denominator.magnitude()) / (denominator.magnitude() * 2u8);
    let units = BigInt::from_biguint(numerator.sign() * denominator.sign(), magnitude);
    let fits = |units: &i64| ty.bounds().is_some_and(|bounds| bounds.contains(units));
    i64::try_from(units).ok().filter(fits).ok_or_else(|| {
        let operands: Vec<_> = operands.iter().map(|operand| operand.shown()).collect();
        let from = if operands.is_empty() { String::new() } else { format!(" from {}", operands.join(", ")) };
        let error = ty.exceeded_by(format_args!("the result{from}"));
        if ty.is_decimal() { error.help("round it to fewer places, or keep it an f64") } else { error }
    })
}

/// `numerator / denominator / 10^places`, in i64 wires.
#[derive(Clone, Copy)]
struct Scaled {
    numerator: Wire,
    denominator: Wire,
    places: i32,
}

/// A calculation in 64-bit integers, and the test that none of them has overflowed.
struct Integers<'a, 'b> {
    b: &'a Build<'b>,
    is_sure: std::cell::Cell<Wire>,
}

impl Integers<'_, '_> {
    fn require(&self, holds: Wire) {
        self.is_sure.set(self.b.and(self.is_sure.get(), holds));
    }

    fn checked(&self, x: Wire) -> Wire {
        self.require(self.b.is_below(x, LIMIT));
        self.b.retype(x, Type::I64)
    }

    fn constant(&self, n: Option<i128>) -> Wire {
        self.checked(self.b.constant(n.and_then(|n| i64::try_from(n).ok()).unwrap_or(i64::MAX)))
    }

    fn product(&self, x: Wire, y: Wire) -> Wire {
        self.require(self.b.is_product_below(x, y, LIMIT));
        self.b.retype(self.b.mul(x, y), Type::I64)
    }

    /// `x × 10^places`, or `x` itself if `places` is negative.
    fn shifted(&self, x: Wire, places: i32) -> Wire {
        if places <= 0 { x } else { self.product(x, self.constant(10i128.checked_pow(places as u32))) }
    }

    fn apply(&self, operation: Arithmetic, x: Scaled, y: Scaled) -> Scaled {
        let (numerator, other, places) = match operation {
            Arithmetic::Add | Arithmetic::Sub => {
                let left = self.product(self.shifted(x.numerator, y.places - x.places), y.denominator);
                let right = self.product(self.shifted(y.numerator, x.places - y.places), x.denominator);
                let sum = if operation == Arithmetic::Add { self.b.add(left, right) } else { self.b.sub(left, right) };
                (self.checked(self.b.retype(sum, Type::I64)), y.denominator, x.places.max(y.places))
            }
            Arithmetic::Mul => (self.product(x.numerator, y.numerator), y.denominator, x.places + y.places),
            _ => {
                self.require(self.b.ne(y.numerator, 0));
                (self.product(x.numerator, y.denominator), y.numerator, x.places - y.places)
            }
        };
        Scaled { numerator, denominator: self.product(x.denominator, other), places }
    }

    fn units(&self, steps: &[CalculationStep], operands: &[Wire], scale: u8) -> Result<Wire> {
        let b = self.b;
        let leaf = |numerator, places| Scaled { numerator, denominator: b.constant(1i64), places };
        let number = |Fraction { units, places }| leaf(self.constant(Some(units)), places.into());
        let operand = |place: usize| Ok(leaf(self.checked(operands[place]), b.type_of(operands[place]).scale().into()));
        let result = evaluate(steps, number, operand, |operation, x, y| Ok(self.apply(operation, x, y)))?;
        let numerator = self.shifted(result.numerator, i32::from(scale) - result.places);
        let denominator = self.shifted(result.denominator, result.places - i32::from(scale));
        let divisor = b.magnitude(denominator);
        let magnitude = b.div(b.add(b.magnitude(numerator), b.shr(divisor, 1)), divisor);
        Ok(b.negated_if(b.xor(b.is_negative(numerator), b.is_negative(denominator)), magnitude))
    }
}

impl Build<'_> {
    /// An f64 that fails in every row where neither factor is None.
    pub fn refused_product(&self, refusal: Diagnostic, x: Wire, y: Wire) -> Wire {
        self.call(func!((_x: View, _y: View) -> Result<f64> { Err(refusal.clone()) }), &[x, y])
    }

    /// The result of a calculation in floats.
    fn estimate(&self, steps: &[CalculationStep], operands: &[Wire]) -> Result<Wire> {
        let number = |fraction: Fraction| self.constant(fraction.to_float());
        let operand = |place: usize| Ok(self.cast(operands[place], Type::F64).expect("it is a number"));
        evaluate(steps, number, operand, |operation, x, y| {
            Ok(match operation {
                Arithmetic::Add => self.float_add(x, y),
                Arithmetic::Sub => self.float_sub(x, y),
                Arithmetic::Mul => self.float_mul(x, y),
                // A zero divisor must spoil the estimate even if it is divided by in turn.
                _ => self.select_float(self.float_eq(y, 0.0), f64::NAN, self.float_div(x, y)),
            })
        })
    }

    /// The true result of a calculation at a scale.
    pub fn rounded(&self, steps: Vec<CalculationStep>, operands: &[Wire], scale: u64) -> Result<Wire> {
        self.rounded_as(steps, operands, Type::decimal(scale)?, scale as u8)
    }

    /// The same as a decimal or a duration, which has `scale` places.
    pub(super) fn rounded_as(
        &self,
        steps: Vec<CalculationStep>,
        operands: &[Wire],
        ty: Type,
        scale: u8,
    ) -> Result<Wire> {
        let steps = Arc::<[CalculationStep]>::from(steps);
        // Without None among them, the tests can fold away.
        let unwrap = |x: Wire| if self.is_nullable(x) { self.push(Op::Unwrap, &[x], self.type_of(x)) } else { x };
        let present: Vec<_> = operands.iter().copied().map(unwrap).collect();
        let has_float = operands.iter().any(|&x| self.type_of(x) == Type::F64);
        let (quick, is_sure) = match has_float.then(|| self.estimate(&steps, &present)).transpose()? {
            Some(x) => {
                let size = self.float_mul(self.abs(x), 10u64.pow(scale.into()) as f64);
                let from_tie = self.abs(self.float_sub(self.float_sub(size, self.floor(size)), 0.5));
                let units = self.negated_if(self.float_lt(x, 0.0), self.saturate(self.round(size)));
                (units, self.float_lt(self.float_mul(size, TIE_MARGIN), from_tie))
            }
            None => {
                let integers = Integers { b: self, is_sure: self.constant(1u64).into() };
                (integers.units(&steps, &present, scale)?, integers.is_sure.get())
            }
        };
        // This call cannot fail, so that the result can still be a column pass. The check after it gives the reason.
        let own = steps.clone();
        let slow = func!((operands: Many<View>) -> u64 {
            true_units(&own, operands, ty, scale).unwrap_or(i64::MAX) as u64
        });
        let refuse = func!((operands: Many<View>) -> Result<i64> { true_units(&steps, operands, ty, scale) });
        let units = self.branch(is_sure, quick, self.call(slow, &present));
        let check = self.require(self.is_within(units, ty), refuse, &present);
        Ok(self.unless_none(operands, self.after(check, self.retype(units, ty))))
    }
}
