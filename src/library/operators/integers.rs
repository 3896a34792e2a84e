//! Exact arithmetic on integers, which gives the true result or fails.
//!
//! The value is always wrapping primitives. A quick overflow test goes with it, which folds away where the ranges
//! allow. Only a row that fails the test calls the exact check.

use crate::diagnostics::Diagnostic;
use crate::library::prelude::*;

/// No sum or difference of two numbers below this magnitude overflows.
const SMALL: u64 = 1 << 62;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
}

impl Arithmetic {
    fn symbol(self) -> char {
        ['+', '-', '*', '/', '%'][self as usize]
    }

    /// The true result, if the divisor is not 0 and an i128 holds it.
    pub fn apply(self, x: i128, y: i128) -> Option<i128> {
        match self {
            Arithmetic::Add => x.checked_add(y),
            Arithmetic::Sub => x.checked_sub(y),
            Arithmetic::Mul => x.checked_mul(y),
            Arithmetic::Div => x.checked_div(y),
            Arithmetic::Rem => x.checked_rem(y),
        }
    }

    /// The result as a value of an integer type.
    fn checked(self, x: i128, y: i128, ty: Type) -> Result<Value> {
        if y == 0 && matches!(self, Arithmetic::Div | Arithmetic::Rem) {
            return Err(division_by_zero(x));
        }
        self.apply(x, y).and_then(|result| value_of(result, ty)).ok_or_else(|| {
            let error = overflow(format_args!("{x} {} {y}", self.symbol()), ty);
            let node = match self {
                Arithmetic::Add => "u64_add",
                Arithmetic::Sub => "u64_sub",
                Arithmetic::Mul => "u64_mul",
                Arithmetic::Div | Arithmetic::Rem => return error.help("convert an operand with `as f64`"),
            };
            let operands = if x < 0 || y < 0 { ", which takes no negative number" } else { "" };
            error.help(format!("convert an operand with `as f64`, or wrap around with `{node}(a, b)`{operands}"))
        })
    }
}

pub(crate) fn division_by_zero(dividend: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("cannot divide {dividend} by zero"))
        .help("test the divisor first, as in `if d == 0 { null } else { n / d }`")
}

fn overflow(calculation: impl std::fmt::Display, ty: Type) -> Diagnostic {
    Diagnostic::new(format!("{calculation} overflows: it does not fit the type {ty}"))
}

fn value_of(n: i128, ty: Type) -> Option<Value> {
    if ty == Type::U64 { u64::try_from(n).ok().map(Value::from) } else { i64::try_from(n).ok().map(Value::from) }
}

fn wide(integer: View<'_>) -> i128 {
    integer.as_integer().expect("the front end made it an integer")
}

fn power(base: i128, exponent: i128, ty: Type, wraps: bool) -> Result<u64> {
    let use_floats = "for a float, make the base one, as in `2.0 ** n`";
    if exponent < 0 {
        return Err(Diagnostic::new(format!("{base} ** {exponent} is no integer")).help(use_floats));
    }
    if wraps {
        let step = |result: u64, bit: u32| {
            result.wrapping_mul(result).wrapping_mul(if exponent >> bit & 1 == 1 { base as u64 } else { 1 })
        };
        return Ok((0..u64::BITS).rev().fold(1, step));
    }
    // From here on only 0, 1 and -1 have a power that fits, and that depends on the parity alone.
    let reduced = exponent.min(128 + exponent % 2) as u32;
    let result = base.checked_pow(reduced).and_then(|result| value_of(result, ty));
    let result = result.ok_or_else(|| overflow(format_args!("{base} ** {exponent}"), ty).help(use_floats))?;
    Ok(result.view().bits())
}

impl Build<'_> {
    fn known_integer(&self, x: Wire) -> Option<i128> {
        self.known(x)?.view().as_integer()
    }

    /// An operator on two integers. A difference, and any result with an i64 operand, is an i64.
    pub fn exact(&self, operation: Arithmetic, x: Wire, y: Wire) -> Wire {
        let is_signed = operation == Arithmetic::Sub || [x, y].iter().any(|&wire| self.type_of(wire) == Type::I64);
        self.exact_as(operation, x, y, if is_signed { Type::I64 } else { Type::U64 })
    }

    /// The same with a result of this type. It can be a u64 only if both operands are.
    pub fn exact_as(&self, operation: Arithmetic, x: Wire, y: Wire, ty: Type) -> Wire {
        use Arithmetic::*;
        let known = self.known_integer(x).zip(self.known_integer(y));
        if let Some(Ok(result)) = known.map(|(x, y)| operation.checked(x, y, ty)) {
            return self.constant(result);
        }
        let (bits, is_safe) = match (operation, ty) {
            (Add, Type::U64) => (self.add(x, y), self.le(x, self.sub(u64::MAX, y))),
            (Sub, Type::U64) => (self.sub(x, y), self.le(y, x)),
            (Mul, Type::U64) => (self.mul(x, y), self.product_fits(x, y)),
            (Div | Rem, Type::U64) => {
                let bits = if operation == Div { self.div(x, y) } else { self.rem(x, y) };
                if self.known_integer(y).is_some_and(|divisor| divisor != 0) {
                    return bits;
                }
                (bits, y)
            }
            (Add, _) => (self.add(x, y), self.and(self.is_below(x, SMALL), self.is_below(y, SMALL))),
            (Sub, _) => (self.sub(x, y), self.and(self.is_below(x, SMALL), self.is_below(y, SMALL))),
            (Mul, _) => (self.mul(x, y), self.is_product_below(x, y, SMALL)),
            (Div, _) => {
                let quotient = self.div(self.unsigned(x), self.unsigned(y));
                let bits = self.negated_if(self.xor(self.is_negative(x), self.is_negative(y)), quotient);
                (bits, self.and(self.ne(y, 0), self.le(quotient, i64::MAX as u64)))
            }
            (Rem, _) => (self.negated_if(self.is_negative(x), self.rem(self.unsigned(x), self.unsigned(y))), y),
        };
        let decide = func!((x: View, y: View) -> Result<bool> {
            operation.checked(wide(x), wide(y), ty).map(|_| true)
        });
        let checked = self.after(self.require(is_safe, decide, &[x, y]), self.retype(bits, ty));
        // These tests read `y` first, but operands are evaluated from the left.
        if matches!((operation, ty), (Div | Rem, _) | (Sub, Type::U64)) { self.after(x, checked) } else { checked }
    }

    /// `**` on integers, which has the type of its base.
    pub fn integer_power(&self, base: Wire, exponent: Wire, wraps: bool) -> Wire {
        let ty = self.type_of(base);
        let raise = func!((x: View, y: View) -> Result<u64> { power(wide(x), wide(y), ty, wraps) });
        let known = self.known_integer(base).zip(self.known_integer(exponent));
        match known.map(|(x, y)| power(x, y, ty, wraps)) {
            Some(Ok(bits)) => self.constant(Value::scalar(ty, bits)),
            _ => self.retype(self.call(raise, &[base, exponent]), ty),
        }
    }

    /// An i64 as a u64, which fails if it is negative.
    pub fn checked_unsigned(&self, x: Wire) -> Wire {
        if let Some(n) = self.known_integer(x).and_then(|n| value_of(n, Type::U64)) {
            return self.constant(n);
        }
        let refuse = func!((n: i64) -> Result<bool> {
            bail!("{n} is negative, and a u64 cannot be";
                help "test for that with `if`, or raise it to 0 with `max(x, 0)`")
        });
        // The maximum only tells the optimiser the range.
        self.after(self.require(self.signed_le(0, x), refuse, &[x]), self.retype(self.signed_max(x, 0), Type::U64))
    }

    /// Whether the product of two u64 fits a u64.
    fn product_fits(&self, x: Wire, y: Wire) -> Wire {
        let most = |factor| self.known_integer(factor).map(|factor| u64::MAX / (factor as u64).max(1));
        match (most(x), most(y)) {
            (_, Some(most)) => self.le(x, most),
            (Some(most), _) => self.le(y, most),
            _ => self.eq(self.mul_high(x, y), 0),
        }
    }

    /// Whether the magnitude of an integer or of a decimal's units is below a limit.
    pub fn is_below(&self, x: Wire, limit: u64) -> Wire {
        self.lt(self.unsigned(x), limit)
    }

    /// The same for a product, as far as floats can tell.
    pub fn is_product_below(&self, x: Wire, y: Wire, limit: u64) -> Wire {
        let [x, y] = [x, y].map(|factor| self.float(self.unsigned(factor)));
        self.float_lt(self.float_mul(x, y), limit as f64)
    }

    /// The magnitude of an integer or of a decimal's units.
    pub fn unsigned(&self, x: Wire) -> Wire {
        if self.type_of(x) == Type::U64 { x } else { self.magnitude(x) }
    }

    pub fn is_negative(&self, x: Wire) -> Wire {
        if self.type_of(x) == Type::U64 { self.constant(0u64) } else { self.signed_lt(x, 0) }
    }

    pub fn negated_if(&self, is_negative: Wire, magnitude: Wire) -> Wire {
        self.select(is_negative, self.sub(0, magnitude), magnitude)
    }
}
