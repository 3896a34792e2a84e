//! The exact value of a number that is written with a point or an exponent.

use super::exact::MOST_UNITS;
use super::owned::Value;
use super::types::Type;
use super::view::View;
use crate::diagnostics::{Result, bail, quoted};

/// `units / 10^places`
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fraction {
    pub units: i128,
    pub places: u16,
}

/// A constant with more places than this counts as a float.
const MOST_PLACES: u16 = 400;

impl Fraction {
    pub fn whole(units: i128) -> Fraction {
        Fraction { units, places: 0 }
    }

    /// The exact value of a float literal, unless it has too many digits.
    pub fn of_literal(text: &str) -> Option<Fraction> {
        let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let (factor, shift): (i128, i32) = match &text.as_bytes()[number.len()..] {
            [] => (1, 0),
            [prefix, b'i'] => (1 << (10 * (1 + b"KMGTP".iter().position(|known| known == prefix)?)), 0),
            [prefix] => (1, 3 * (b"num KMGTP".iter().position(|known| known == prefix)? as i32 - 3)),
            _ => return None,
        };
        let (digits, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let exponent: i16 = exponent.replace('_', "").parse().ok()?;
        let written_places = digits.split_once('.').map_or(0, |(_, places)| places.matches(char::is_numeric).count());
        let mut digits = digits.chars().filter_map(|c| c.to_digit(10));
        let units = digits.try_fold(0i128, |units, digit| units.checked_mul(10)?.checked_add(digit.into()))?;
        let places = i32::from(i16::try_from(written_places).ok()?) - i32::from(exponent) - shift;
        let units = units.checked_mul(factor)?.checked_mul(10i128.checked_pow((-places).max(0) as u32)?)?;
        Fraction::new(units, places.max(0).try_into().ok()?)
    }

    fn new(units: i128, places: u16) -> Option<Fraction> {
        (places <= MOST_PLACES).then_some(Fraction { units, places })
    }

    pub fn negated(self) -> Option<Fraction> {
        Fraction::new(self.units.checked_neg()?, self.places)
    }

    pub fn plus(self, other: Fraction) -> Option<Fraction> {
        let places = self.places.max(other.places);
        let aligned = |x: Fraction| x.units.checked_mul(10i128.checked_pow((places - x.places).into())?);
        Fraction::new(aligned(self)?.checked_add(aligned(other)?)?, places)
    }

    pub fn times(self, other: Fraction) -> Option<Fraction> {
        Fraction::new(self.units.checked_mul(other.units)?, self.places + other.places)
    }

    /// The nearest float.
    pub fn to_float(self) -> f64 {
        format!("{}e-{}", self.units, self.places).parse().expect("it is written as one")
    }

    /// The decimal with these places, if there is one.
    pub fn to_decimal(self) -> Option<Value> {
        let ty = Type::decimal(self.places.into()).ok()?;
        let units =
            i64::try_from(self.units).ok().filter(|units| ty.bounds().is_some_and(|all| all.contains(units)))?;
        Some(View::Decimal(units, ty.scale()).to_value())
    }
}

/// Reads a decimal, with the places that are written, or with `scale` places if that loses nothing.
pub(crate) fn parse_decimal(text: &str, scale: Option<u8>) -> Result<View<'static>> {
    let unsigned = text.trim().strip_prefix(['-', '+']).unwrap_or(text.trim());
    let (whole, mut places) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if whole.len() + places.len() == 0 || !whole.bytes().chain(places.bytes()).all(|byte| byte.is_ascii_digit()) {
        bail!("{} is not a valid decimal: write it as -1234.50", quoted(text));
    }
    if let Some(scale) = scale {
        places = places.trim_end_matches('0');
        if places.len() > scale.into() {
            bail!("{} has more than {scale} places", quoted(text));
        }
    }
    let scale = scale.map_or(places.len(), usize::from);
    let ty = Type::decimal(scale as u64)?;
    let digits = whole.bytes().chain(places.bytes()).chain(std::iter::repeat_n(b'0', scale - places.len()));
    let mut digits = digits.map(|digit| i64::from(digit - b'0'));
    let units = digits.try_fold(0, |units, digit| (units <= MOST_UNITS / 10).then(|| units * 10 + digit));
    let units = units.ok_or_else(|| ty.exceeded_by(quoted(text)))?;
    Ok(View::Decimal(if text.trim().starts_with('-') { -units } else { units }, scale as u8))
}
