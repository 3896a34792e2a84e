//! The range of a number. A range that is too narrow gives wrong bytes, so every rule errs on the wide side.

use crate::ir::Prim;
use crate::value::{Type, View};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Range {
    /// The least and greatest bits, as unsigned numbers.
    Bits(u64, u64),
    /// The bounds of a signed number that may be negative and may not. Any other has `Bits`.
    Signed(i64, i64),
    /// Finite bounds, so never NaN. `-0.0` counts as below `0.0`.
    Float(f64, f64),
}

impl Range {
    pub const ANY: Range = Range::Bits(0, u64::MAX);
    const FLAG: Range = Range::Bits(0, 1);

    /// What is left of a range by what holds for every value of a type.
    ///
    /// Bits that break a type's bounds are computed only before the check that refuses them, and are never used.
    pub fn within(self, ty: Type) -> Range {
        let Some(bounds) = ty.bounds() else {
            return if ty == Type::Bool && self == Range::ANY { Range::FLAG } else { self };
        };
        let (lo, hi) = self.signed();
        let (lo, hi) = (lo.max(*bounds.start()), hi.min(*bounds.end()));
        if lo <= hi { Range::of_signed(lo, hi) } else { self }
    }

    fn of_signed(lo: i64, hi: i64) -> Range {
        match (lo, hi) {
            (i64::MIN, i64::MAX) => Range::ANY,
            (..0, 0..) => Range::Signed(lo, hi),
            _ => Range::Bits(lo as u64, hi as u64),
        }
    }

    /// The least and greatest bits, as signed numbers.
    pub fn signed(self) -> (i64, i64) {
        match self {
            Range::Signed(lo, hi) => (lo, hi),
            Range::Bits(lo, hi) if (lo ^ hi) >> 63 == 0 => (lo as i64, hi as i64),
            _ => (i64::MIN, i64::MAX),
        }
    }

    /// The greatest magnitude, as a signed number.
    pub fn magnitude(self) -> u64 {
        let (lo, hi) = self.signed();
        lo.unsigned_abs().max(hi.unsigned_abs())
    }

    pub fn of_value(value: View<'_>) -> Range {
        match value {
            View::F64(x) => Range::spanning([x]),
            _ if value.ty().is_some_and(Type::is_scalar) => Range::Bits(value.bits(), value.bits()),
            _ => Range::ANY,
        }
    }

    pub fn bits(self) -> (u64, u64) {
        if let Range::Bits(lo, hi) = self { (lo, hi) } else { (0, u64::MAX) }
    }

    pub fn floats(self) -> Option<(f64, f64)> {
        if let Range::Float(lo, hi) = self { Some((lo, hi)) } else { None }
    }

    pub fn union(self, other: Range) -> Range {
        match (self, other) {
            (Range::Bits(a, b), Range::Bits(c, d)) if (a ^ c | b ^ d) >> 63 == 0 => Range::Bits(a.min(c), b.max(d)),
            (Range::Float(a, b), Range::Float(c, d)) => Range::spanning([a, b, c, d]),
            _ => Range::of_signed(self.signed().0.min(other.signed().0), self.signed().1.max(other.signed().1)),
        }
    }

    fn spanning<const N: usize>(mut points: [f64; N]) -> Range {
        points.sort_by(f64::total_cmp);
        if points.iter().all(|x| x.is_finite()) { Range::Float(points[0], points[N - 1]) } else { Range::ANY }
    }

    fn flag(always: bool, never: bool) -> Range {
        Range::Bits(always.into(), (!never).into())
    }

    /// The range of a primitive's result.
    pub fn of_prim(prim: Prim, [x, y, z]: [Range; 3]) -> Range {
        let ((a, b), (c, d)) = (x.bits(), y.bits());
        let ((e, f), (g, h)) = (x.signed(), y.signed());
        let checked = |lo: Option<u64>, hi: Option<u64>| lo.zip(hi).map(|(lo, hi)| Range::Bits(lo, hi));
        let signed = |operation: fn(i64, i64) -> Option<i64>| {
            let mut corners = [(e, g), (e, h), (f, g), (f, h)].map(|(x, y)| operation(x, y));
            corners.sort();
            corners[0].zip(corners[3]).map_or(Range::ANY, |(lo, hi)| Range::of_signed(lo, hi))
        };
        let ones = |n: u64| u64::MAX.checked_shr(n.leading_zeros()).unwrap_or(0);
        // For an operation that rises or falls with each operand, the corners hold the extremes.
        let corners = |(a, b): (f64, f64), (c, d): (f64, f64)| {
            Range::spanning(
                [(a, c), (a, d), (b, c), (b, d)]
                    .map(|(x, y)| f64::from_bits(prim.apply([x.to_bits(), y.to_bits(), 0]))),
            )
        };
        let rising =
            |(lo, hi): (f64, f64)| Range::Bits(prim.apply([lo.to_bits(), 0, 0]), prim.apply([hi.to_bits(), 0, 0]));
        match (prim, x.floats(), y.floats()) {
            (Prim::Same, ..) => x,
            (Prim::Select, ..) if a > 0 => y,
            (Prim::Select, ..) if b == 0 => z,
            (Prim::Select, ..) => y.union(z),
            (Prim::Add, ..) => checked(a.checked_add(c), b.checked_add(d)).unwrap_or_else(|| signed(i64::checked_add)),
            (Prim::Sub, ..) => checked(a.checked_sub(d), b.checked_sub(c)).unwrap_or_else(|| signed(i64::checked_sub)),
            (Prim::Mul, ..) => checked(a.checked_mul(c), b.checked_mul(d)).unwrap_or_else(|| signed(i64::checked_mul)),
            (Prim::MulHigh, ..) => Range::Bits(prim.apply([a, c, 0]), prim.apply([b, d, 0])),
            (Prim::Scale, ..) if d >> 32 == 0 => Range::Bits(prim.apply([a, c, 0]), prim.apply([b, d, 0])),
            (Prim::Div, ..) if c > 0 => Range::Bits(a / d, b / c),
            (Prim::Div, ..) => Range::Bits(0, b),
            (Prim::Rem, ..) if c == d && c > 0 && a / c == b / c => Range::Bits(a % c, b % c),
            (Prim::Rem, ..) => Range::Bits(0, b.min(d.saturating_sub(1))),
            (Prim::And, ..) if b <= 1 && d <= 1 => Range::Bits(a & c, b & d),
            (Prim::And, ..) => Range::Bits(0, b.min(d)),
            (Prim::Or, ..) => Range::Bits(a.max(c), ones(b | d)),
            (Prim::Xor, ..) if a == b && c == d => Range::Bits(a ^ c, a ^ c),
            (Prim::Xor, ..) => Range::Bits(0, ones(b | d)),
            (Prim::Shl, ..) if d < 64 => checked(a.checked_mul(1 << c), b.checked_mul(1 << d)).unwrap_or(Range::ANY),
            (Prim::Shr, ..) if d < 64 => Range::Bits(a >> d, b >> c),
            (Prim::Shr, ..) => Range::Bits(0, b),
            (Prim::Min, ..) => Range::Bits(a.min(c), b.min(d)),
            (Prim::Max, ..) => Range::Bits(a.max(c), b.max(d)),
            (Prim::SignedMin, ..) => Range::of_signed(e.min(g), f.min(h)),
            (Prim::SignedMax, ..) => Range::of_signed(e.max(g), f.max(h)),
            (Prim::Magnitude, ..) => Range::Bits(0.clamp(e, f).unsigned_abs(), e.unsigned_abs().max(f.unsigned_abs())),
            (Prim::Eq, ..) => Range::flag(false, b < c || d < a),
            (Prim::Ne, ..) => Range::flag(b < c || d < a, false),
            (Prim::Lt, ..) => Range::flag(b < c, a >= d),
            (Prim::Le, ..) => Range::flag(b <= c, a > d),
            (Prim::SignedLt, ..) => Range::flag(f < g, e >= h),
            (Prim::SignedLe, ..) => Range::flag(f <= g, e > h),
            (Prim::FloatLt, Some(x), Some(y)) => Range::flag(x.1 < y.0, x.0 >= y.1),
            (Prim::FloatLe, Some(x), Some(y)) => Range::flag(x.1 <= y.0, x.0 > y.1),
            (Prim::FloatNe, Some(x), Some(y)) => Range::flag(x.1 < y.0 || y.1 < x.0, false),
            (Prim::RoundsSurely, ..) => Range::FLAG,
            (Prim::FloatEq | Prim::FloatNe | Prim::FloatLt | Prim::FloatLe, ..) => Range::FLAG,
            (Prim::DigitCount, ..) => Range::Bits(1, 8),
            (Prim::Float, ..) => Range::Float(a as f64, b as f64),
            (Prim::SignedFloat, ..) => Range::Float(e as f64, f as f64),
            (Prim::FloatAdd | Prim::FloatSub | Prim::FloatMul, Some(x), Some(y)) => corners(x, y),
            (Prim::FloatDiv, Some(x), Some(y)) if y.0 > 0.0 || y.1 < 0.0 => corners(x, y),
            (Prim::Sqrt | Prim::Floor | Prim::Ceil | Prim::Round, Some(x), _) => corners(x, x),
            (Prim::Abs, Some((lo, hi)), _) => Range::Float(lo.max(-hi).max(0.0).abs(), lo.abs().max(hi.abs())),
            (Prim::Saturate, Some(x), _) => rising(x),
            (Prim::Nearest, Some(x), _) if x.0 >= 0.0 && x.1 < Prim::TWO_TO_52 / 2.0 => rising(x),
            _ => Range::ANY,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three numbers in order, as bits, and the range that the outer two span.
    fn sample(random: &mut fastrand::Rng) -> (u64, Range) {
        if random.u8(..3) == 0 {
            let shift = random.u32(0..64);
            let mut points = [(); 3].map(|()| random.i64(..) >> random.u32(shift..64));
            points.sort();
            return (points[1] as u64, Range::of_signed(points[0], points[2]));
        }
        if random.bool() {
            let shift = random.u32(0..64);
            let mut points = [(); 3].map(|()| random.u64(..) >> random.u32(shift..64));
            points.sort();
            return (points[1], Range::Bits(points[0], points[2]));
        }
        let scales = [0.0, -0.0, 1e-320, -1e-320, 1.0, -1.0, 3.0, 1e3, -1e3, 1e19, 1e308, -1e308];
        let mut points = [(); 3].map(|()| random.f64() * random.choice(scales).unwrap());
        points.sort_by(f64::total_cmp);
        (points[1].to_bits(), Range::Float(points[0], points[2]))
    }

    #[test]
    fn every_result_lies_in_its_range() {
        let mut random = fastrand::Rng::with_seed(1);
        for &prim in Prim::ALL {
            for _ in 0..5000 {
                let operands = [(); 3].map(|()| sample(&mut random));
                let result = prim.apply(operands.map(|(bits, _)| bits));
                let x = f64::from_bits(result);
                let inside = match Range::of_prim(prim, operands.map(|(_, range)| range)) {
                    Range::Bits(lo, hi) => (lo..=hi).contains(&result),
                    Range::Signed(lo, hi) => (lo..=hi).contains(&(result as i64)),
                    Range::Float(lo, hi) => lo.total_cmp(&x).is_le() && x.total_cmp(&hi).is_le(),
                };
                assert!(inside, "{prim:?} of {operands:?} gives {result}");
            }
        }
    }
}
