//! The lowering of each primitive. A test compares it with the primitive's formula. None may trap, whatever the bits.

use super::lower::Lowering;
use crate::comprehension::GOLDEN_GAMMA;
use crate::ir::Prim;
use crate::plan::SlotId;
use crate::text::ZEROS;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I8X16, I32, I32X4, I64, I64X2};
use cranelift_codegen::ir::{Endianness, InstBuilder, MemFlagsData, Type, Value};

/// An SSA value, or a constant that becomes one.
trait IntoValue: Copy {
    fn value(self, lowering: &mut Lowering<'_>) -> Value;
}

impl IntoValue for Value {
    fn value(self, _: &mut Lowering<'_>) -> Value {
        self
    }
}

impl IntoValue for u64 {
    fn value(self, lowering: &mut Lowering<'_>) -> Value {
        lowering.int(self)
    }
}

impl IntoValue for f64 {
    fn value(self, lowering: &mut Lowering<'_>) -> Value {
        lowering.b.ins().f64const(self)
    }
}

/// Instructions as nested calls: `op!(self, iadd(imul(x, 3), 1))`.
macro_rules! op {
    ($this:ident, $instruction:ident($($arguments:tt)*)) => { op!(@arguments $this, $instruction, [], [], $($arguments)*,) };
    ($this:ident, $operand:expr) => { IntoValue::value($operand, $this) };
    (@arguments $this:ident, $instruction:ident, [$($done:tt)*], [$($last:tt)+], , $($rest:tt)*) => {{
        let argument = op!($this, $($last)+);
        op!(@arguments $this, $instruction, [$($done)* argument], [], $($rest)*)
    }};
    (@arguments $this:ident, $instruction:ident, $done:tt, [$($last:tt)*], $next:tt $($rest:tt)*) => {
        op!(@arguments $this, $instruction, $done, [$($last)* $next], $($rest)*)
    };
    (@arguments $this:ident, $instruction:ident, [$($done:tt)*], [],) => { $this.b.ins().$instruction($($done),*) };
}

const LOW: u64 = 0xffff_ffff;

impl Lowering<'_> {
    pub(super) fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        if self.b.func.dfg.value_type(value) == ty {
            value
        } else {
            self.b.ins().bitcast(ty, MemFlagsData::new(), value)
        }
    }

    pub(super) fn primitive(&mut self, prim: Prim, operands: [SlotId; 3]) -> Value {
        use Prim::*;
        let on_floats = matches!(prim, FloatAdd | FloatSub | FloatMul | FloatMulAdd | FloatDiv)
            || matches!(prim, FloatEq | FloatNe | FloatLt | FloatLe | Abs | Sqrt | Floor | Ceil | Round)
            || matches!(prim, Saturate | SignedSaturate | Nearest | RoundsSurely);
        let mut values = Vec::new();
        for &slot in &operands[..prim.arity()] {
            let value = self.value(slot);
            values.push(self.bitcast(if on_floats { F64 } else { I64 }, value));
        }
        let [x, y, z] = [0, 1, 2].map(|index| values[index.min(values.len() - 1)]);
        match prim {
            Same => x,
            Add => op!(self, iadd(x, y)),
            Sub => op!(self, isub(x, y)),
            Mul => op!(self, imul(x, y)),
            Div => op!(self, select(y, udiv(x, umax(y, 1)), 0)),
            Rem => op!(self, urem(x, umax(y, 1))),
            Magnitude => op!(self, iabs(x)),
            MulHigh => op!(self, umulhi(x, y)),
            And => op!(self, band(x, y)),
            Or => op!(self, bor(x, y)),
            Xor => op!(self, bxor(x, y)),
            Shl => op!(self, ishl(x, y)),
            Shr => op!(self, ushr(x, y)),
            Min => op!(self, umin(x, y)),
            Max => op!(self, umax(x, y)),
            SignedMin => op!(self, smin(x, y)),
            SignedMax => op!(self, smax(x, y)),
            Eq => self.compare(IntCC::Equal, x, y),
            Ne => self.compare(IntCC::NotEqual, x, y),
            Lt => self.compare(IntCC::UnsignedLessThan, x, y),
            Le => self.compare(IntCC::UnsignedLessThanOrEqual, x, y),
            SignedLt => self.compare(IntCC::SignedLessThan, x, y),
            SignedLe => self.compare(IntCC::SignedLessThanOrEqual, x, y),
            Select => op!(self, select(x, y, z)),
            Hash => {
                let a = op!(self, iadd(x, GOLDEN_GAMMA));
                let b = op!(self, imul(bxor(a, ushr(a, 30)), 0xbf58_476d_1ce4_e5b9));
                let c = op!(self, imul(bxor(b, ushr(b, 27)), 0x94d0_49bb_1331_11eb));
                op!(self, bxor(c, ushr(c, 31)))
            }
            Xxh3 => {
                const PRIME: u64 = 0x9fb2_1c65_1e98_df25;
                let a = op!(self, bxor(rotl(x, 32), 0xc73a_b174_c5ec_d5a2));
                let b = op!(self, imul(bxor(a, bxor(rotl(a, 49), rotl(a, 24))), PRIME));
                let c = op!(self, imul(bxor(b, iadd(ushr(b, 35), 8)), PRIME));
                op!(self, bxor(c, ushr(c, 28)))
            }
            Spread => {
                let low = op!(self, band(x, LOW));
                Prim::SPREAD_STEPS
                    .into_iter()
                    .fold(low, |x, (shift, mask)| op!(self, band(bor(x, ishl(x, u64::from(shift))), mask)))
            }
            SwapBytes => op!(self, bswap(x)),
            FloatAdd => op!(self, fadd(x, y)),
            FloatSub => op!(self, fsub(x, y)),
            FloatMul => op!(self, fmul(x, y)),
            FloatMulAdd => op!(self, fadd(fmul(x, y), z)),
            FloatDiv => op!(self, fdiv(x, y)),
            FloatEq => self.compare_floats(FloatCC::Equal, x, y),
            FloatNe => self.compare_floats(FloatCC::NotEqual, x, y),
            FloatLt => self.compare_floats(FloatCC::LessThan, x, y),
            FloatLe => self.compare_floats(FloatCC::LessThanOrEqual, x, y),
            Abs => op!(self, fabs(x)),
            Sqrt => op!(self, sqrt(x)),
            Floor => op!(self, floor(x)),
            Ceil => op!(self, ceil(x)),
            Round => op!(self, trunc(fadd(x, fcopysign(Prim::BELOW_HALF, x)))),
            Float => {
                // Cranelift's own conversion branches on the top bit, which for a hash is a coin toss.
                let halves = [op!(self, ushr(x, 32)), op!(self, band(x, LOW))];
                let [high, low] = halves.map(|half| self.b.ins().fcvt_from_sint(F64, half));
                op!(self, fadd(fmul(high, 4_294_967_296.0), low))
            }
            SignedFloat => self.b.ins().fcvt_from_sint(F64, x),
            Saturate => self.b.ins().fcvt_to_uint_sat(I64, x),
            SignedSaturate => self.b.ins().fcvt_to_sint_sat(I64, x),
            MulShift => op!(self, ushr(imul(band(x, LOW), band(y, LOW)), z)),
            Scale => op!(self, umulhi(x, band(y, LOW))),
            DivideBy => {
                let high = op!(self, umulhi(x, y));
                op!(self, ushr(iadd(ushr(isub(x, high), 1), high), z))
            }
            Leftover => op!(self, band(isub(x, imul(y, z)), LOW)),
            FoldedRem => {
                let sum = op!(self, iadd(band(x, y), ushr(x, z)));
                op!(self, umin(sum, isub(sum, y)))
            }
            Digits => self.digits(x),
            HexDigits => self.hex_digits(x, y, self.shared.plan.constant(operands[1])),
            DigitCount => op!(self, isub(8, ushr(ctz(bor(bxor(x, ZEROS), 1 << 56)), 3))),
            Tail => op!(self, ushr(x, ineg(ishl(y, 3)))),
            Nearest => {
                let shifted = op!(self, fadd(x, Prim::TWO_TO_52));
                let bits = self.bitcast(I64, shifted);
                op!(self, band(bits, (1 << 52) - 1))
            }
            RoundsSurely => {
                let distance = op!(self, fabs(fsub(x, fsub(fadd(x, Prim::TWO_TO_52), Prim::TWO_TO_52))));
                let half = op!(self, 0.5);
                let fits = self.compare_floats(FloatCC::LessThan, x, y);
                let is_clear = self.compare_floats(FloatCC::NotEqual, distance, half);
                op!(self, band(fits, is_clear))
            }
        }
    }

    fn compare(&mut self, condition: IntCC, x: Value, y: Value) -> Value {
        let holds = self.b.ins().icmp(condition, x, y);
        self.b.ins().uextend(I64, holds)
    }

    fn compare_floats(&mut self, condition: FloatCC, x: Value, y: Value) -> Value {
        let holds = self.b.ins().fcmp(condition, x, y);
        self.b.ins().uextend(I64, holds)
    }

    /// With 64-bit multiplications, both halves of the word are split at once.
    fn digits(&mut self, n: Value) -> Value {
        let first = op!(self, ushr(imul(n, 109_951_163), 40));
        let fours = op!(self, bor(first, ishl(isub(n, imul(first, 10_000)), 32)));
        let hundreds = op!(self, band(ushr(imul(fours, 10_486), 20), 0x7f_0000_007f));
        let pairs = op!(self, isub(ishl(fours, 16), imul(hundreds, 100 * 65_536 - 1)));
        let tens = op!(self, band(ushr(imul(pairs, 103), 10), 0x000f_000f_000f_000f));
        op!(self, bor(isub(ishl(pairs, 8), imul(tens, 10 * 256 - 1)), ZEROS))
    }

    /// A byte for each nibble, in a vector register, where that is one shuffle.
    fn hex_digits(&mut self, n: Value, ten: Value, known_ten: Option<u64>) -> Value {
        let lanes = MemFlagsData::new().with_endianness(Endianness::Little);
        let low = self.b.ins().ireduce(I32, n);
        let low = op!(self, bswap(low));
        let words = self.b.ins().scalar_to_vector(I32X4, low);
        let [high, low] = [op!(self, ushr(words, 4)), words].map(|words| self.b.ins().bitcast(I8X16, lanes, words));
        let interleaved: Vec<u8> = (0..8).flat_map(|lane| [lane, lane + 16]).collect();
        let interleaved = self.b.func.dfg.immediates.push(interleaved.into());
        let nibbles = self.b.ins().shuffle(high, low, interleaved);
        let [mask, nine, zero] = [15, 9, b'0'].map(|byte| self.bytes([byte; 16]));
        let gap = match known_ten {
            Some(ten) => self.bytes([(ten as u8).wrapping_sub(b'9' + 1) & 0x7f; 16]),
            None => {
                let gap = op!(self, band(isub(ten, u64::from(b'9') + 1), 0x7f));
                let gap = self.b.ins().ireduce(I8, gap);
                self.b.ins().splat(I8X16, gap)
            }
        };
        let nibbles = op!(self, band(nibbles, mask));
        let letters = self.b.ins().icmp(IntCC::SignedGreaterThan, nibbles, nine);
        let characters = op!(self, iadd(iadd(nibbles, zero), band(letters, gap)));
        let halves = self.b.ins().bitcast(I64X2, lanes, characters);
        self.b.ins().extractlane(halves, 0)
    }

    pub(super) fn bytes(&mut self, bytes: [u8; 16]) -> Value {
        let constant = self.b.func.dfg.constants.insert(bytes.as_slice().into());
        self.b.ins().vconst(I8X16, constant)
    }
}
