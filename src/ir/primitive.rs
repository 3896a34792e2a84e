//! Primitives: cheap functions of up to three 64-bit words that cannot fail.
//!
//! Each formula is written once, here. The evaluator, the closures and the column passes all run it, and native code
//! has a lowering that is tested against it. Any bits are fine as operands, so a primitive may run speculatively.

use crate::comprehension::splitmix64;
use crate::text::{digit_count, eight_digits, eight_hex_digits};
use crate::value::Type;

/// A primitive as a type, so that code which is generic over it has its formula inlined.
pub(crate) trait Formula: 'static {
    const ARITY: usize;

    fn apply(operands: [u64; 3]) -> u64;
}

pub(crate) trait Visitor {
    type Output;

    fn visit<F: Formula>(self) -> Self::Output;
}

trait Word: Copy {
    const TYPE: Type;

    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! words {
    ($($ty:ty: $name:ident, $of:expr, $bits:expr;)*) => {$(
        impl Word for $ty {
            const TYPE: Type = Type::$name;

            #[inline(always)]
            fn of(bits: u64) -> $ty { $of(bits) }

            #[inline(always)]
            fn bits(self) -> u64 { $bits(self) }
        }
    )*};
}

words! {
    u64: U64, u64::from, u64::from;
    i64: I64, u64::cast_signed, i64::cast_unsigned;
    f64: F64, f64::from_bits, f64::to_bits;
}

macro_rules! primitives {
    ($($(#[$doc:meta])* $name:ident $method:ident($($operand:ident: $ty:ty),*) -> $result:ty $body:block)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Prim { $($(#[$doc])* $name),* }

        mod formulas {
            use super::*;
            $(
                pub struct $name;

                impl Formula for $name {
                    const ARITY: usize = [$(stringify!($operand)),*].len();

                    #[inline(always)]
                    fn apply([$($operand,)* ..]: [u64; 3]) -> u64 {
                        $(let $operand = <$ty>::of($operand);)*
                        <$result>::bits($body)
                    }
                }
            )*
        }

        impl Prim {
            #[cfg(test)]
            pub const ALL: &[Prim] = &[$(Prim::$name),*];

            #[inline(always)]
            pub fn apply(self, operands: [u64; 3]) -> u64 {
                match self { $(Prim::$name => formulas::$name::apply(operands)),* }
            }

            pub fn name(self) -> &'static str {
                match self { $(Prim::$name => stringify!($method)),* }
            }

            pub fn result(self) -> Type {
                match self { $(Prim::$name => <$result>::TYPE),* }
            }

            pub fn arity(self) -> usize {
                match self { $(Prim::$name => formulas::$name::ARITY),* }
            }

            pub fn visit<V: Visitor>(self, visitor: V) -> V::Output {
                match self { $(Prim::$name => visitor.visit::<formulas::$name>()),* }
            }
        }

        /// A method of `Build` for each primitive.
        macro_rules! primitive_methods {
            () => {$(
                $(#[$doc])*
                pub fn $method(&self, $($operand: impl IntoWire),*) -> Wire {
                    self.prim(Prim::$name, &[$($operand.into_wire(self)),*], Prim::$name.result())
                }
            )*};
        }
        pub(super) use primitive_methods;
    };
}

primitives! {
    /// The same bits, perhaps under another type.
    Same same(a: u64) -> u64 { a }
    Add add(a: u64, b: u64) -> u64 { a.wrapping_add(b) }
    Sub sub(a: u64, b: u64) -> u64 { a.wrapping_sub(b) }
    Mul mul(a: u64, b: u64) -> u64 { a.wrapping_mul(b) }
    /// 0 when `b` is.
    Div div(a: u64, b: u64) -> u64 { a.checked_div(b).unwrap_or(0) }
    /// 0 when `b` is.
    Rem rem(a: u64, b: u64) -> u64 { a.checked_rem(b).unwrap_or(0) }
    Magnitude magnitude(a: i64) -> u64 { a.unsigned_abs() }
    /// The upper 64 bits of the product.
    MulHigh mul_high(a: u64, b: u64) -> u64 { ((u128::from(a) * u128::from(b)) >> 64) as u64 }
    And and(a: u64, b: u64) -> u64 { a & b }
    Or or(a: u64, b: u64) -> u64 { a | b }
    Xor xor(a: u64, b: u64) -> u64 { a ^ b }
    Shl shl(a: u64, b: u64) -> u64 { a << (b & 63) }
    Shr shr(a: u64, b: u64) -> u64 { a >> (b & 63) }
    Min min(a: u64, b: u64) -> u64 { a.min(b) }
    Max max(a: u64, b: u64) -> u64 { a.max(b) }
    SignedMin signed_min(a: i64, b: i64) -> i64 { a.min(b) }
    SignedMax signed_max(a: i64, b: i64) -> i64 { a.max(b) }
    Eq eq(a: u64, b: u64) -> u64 { u64::from(a == b) }
    Ne ne(a: u64, b: u64) -> u64 { u64::from(a != b) }
    Lt lt(a: u64, b: u64) -> u64 { u64::from(a < b) }
    Le le(a: u64, b: u64) -> u64 { u64::from(a <= b) }
    SignedLt signed_lt(a: i64, b: i64) -> u64 { u64::from(a < b) }
    SignedLe signed_le(a: i64, b: i64) -> u64 { u64::from(a <= b) }
    /// Unlike `Op::If`, it evaluates all three.
    Select select(condition: u64, then: u64, otherwise: u64) -> u64 { if condition != 0 { then } else { otherwise } }

    /// SplitMix64.
    Hash hash(x: u64) -> u64 { splitmix64(x) }
    /// XXH3-64 of the eight bytes.
    Xxh3 xxh3(x: u64) -> u64 { xxhash_rust::xxh3::xxh3_64(&x.to_le_bytes()) }
    /// Bit `i` of the low 32 moves to bit `2i`.
    Spread spread(x: u64) -> u64 {
        Prim::SPREAD_STEPS.into_iter().fold(low(x), |x, (shift, mask)| (x | x << shift) & mask)
    }
    SwapBytes swap_bytes(x: u64) -> u64 { x.swap_bytes() }

    FloatAdd float_add(a: f64, b: f64) -> f64 { a + b }
    FloatSub float_sub(a: f64, b: f64) -> f64 { a - b }
    FloatMul float_mul(a: f64, b: f64) -> f64 { a * b }
    /// `a × b + c`, rounded twice.
    FloatMulAdd float_mul_add(a: f64, b: f64, c: f64) -> f64 { a * b + c }
    /// By IEEE, unlike the operator `/`.
    FloatDiv float_div(a: f64, b: f64) -> f64 { a / b }
    FloatEq float_eq(a: f64, b: f64) -> u64 { u64::from(a == b) }
    FloatNe float_ne(a: f64, b: f64) -> u64 { u64::from(a != b) }
    FloatLt float_lt(a: f64, b: f64) -> u64 { u64::from(a < b) }
    FloatLe float_le(a: f64, b: f64) -> u64 { u64::from(a <= b) }
    Abs abs(x: f64) -> f64 { x.abs() }
    Sqrt sqrt(x: f64) -> f64 { x.sqrt() }
    Floor floor(x: f64) -> f64 { x.floor() }
    Ceil ceil(x: f64) -> f64 { x.ceil() }
    /// Halves go away from zero.
    Round round(x: f64) -> f64 { (x + Prim::BELOW_HALF.copysign(x)).trunc() }
    Float float(n: u64) -> f64 { n as f64 }
    SignedFloat signed_float(n: i64) -> f64 { n as f64 }
    /// Truncates and saturates, and NaN gives 0.
    Saturate saturate(x: f64) -> u64 { x as u64 }
    SignedSaturate signed_saturate(x: f64) -> i64 { x as i64 }

    /// The product of two 32-bit numbers, shifted down.
    MulShift mul_shift(a: u64, b: u64, shift: u64) -> u64 { (low(a) * low(b)) >> (shift & 63) }
    /// `MulHigh` by a 32-bit number, in the multiplications that vector units have.
    Scale scale(a: u64, b: u64) -> u64 { ((a >> 32) * low(b) + ((low(a) * low(b)) >> 32)) >> 32 }
    /// A quotient, by a multiplier that has a 65th bit.
    DivideBy divide_by(n: u64, multiplier: u64, shift: u64) -> u64 {
        let high = MulHigh::apply([n, multiplier, 0]);
        (((n - high) >> 1) + high) >> (shift & 63)
    }
    /// `n − quotient × divisor`, where that fits 32 bits.
    Leftover leftover(n: u64, quotient: u64, divisor: u64) -> u64 { low(n.wrapping_sub(low(quotient) * low(divisor))) }
    /// The remainder by a `modulus` of `2^bits − 1`, of a number below `modulus × 2^bits`.
    FoldedRem folded_rem(n: u64, modulus: u64, bits: u64) -> u64 {
        let sum = (n & modulus).wrapping_add(n >> (bits & 63));
        sum.min(sum.wrapping_sub(modulus))
    }
    /// The eight digits of a number below 10^8.
    Digits digits(n: u64) -> u64 { eight_digits(n) }
    HexDigits hex_digits(n: u64, ten: u64) -> u64 { eight_hex_digits(n, ten) }
    DigitCount digit_count(digits: u64) -> u64 { digit_count(digits) }
    /// The last `count` characters of eight.
    Tail tail(characters: u64, count: u64) -> u64 { characters >> (count.wrapping_mul(8).wrapping_neg() & 63) }
    /// The nearest integer to `0 ≤ x < 2^52`, ties to even.
    Nearest nearest(x: f64) -> u64 { (x + Prim::TWO_TO_52).to_bits() & ((1 << 52) - 1) }
    /// Whether `0 ≤ x < limit ≤ 2^52`, and `x` is not halfway between two integers.
    RoundsSurely rounds_surely(x: f64, limit: f64) -> u64 {
        u64::from((x < limit) & ((x - ((x + Prim::TWO_TO_52) - Prim::TWO_TO_52)).abs() != 0.5))
    }
}

impl Prim {
    pub const SPREAD_STEPS: [(u32, u64); 5] = [
        (16, 0x0000_ffff_0000_ffff),
        (8, 0x00ff_00ff_00ff_00ff),
        (4, 0x0f0f_0f0f_0f0f_0f0f),
        (2, 0x3333_3333_3333_3333),
        (1, 0x5555_5555_5555_5555),
    ];
    /// Adding this to a small float leaves its nearest integer in the low bits.
    pub const TWO_TO_52: f64 = (1u64 << 52) as f64;
    pub const BELOW_HALF: f64 = 0.5f64.next_down();
}

#[inline(always)]
fn low(x: u64) -> u64 {
    x & 0xffff_ffff
}
