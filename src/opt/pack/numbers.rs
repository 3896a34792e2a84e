//! The digits of a number as primitives, packed eight to a word, so that writing them is a store and an addition.

use super::state::Pack;
use crate::encode::{Encoder, Radix};
use crate::ir::{Scope, Wire, WriteOp, push_text};
use crate::opt::rewriter::Rewriter;
use crate::value::{Type, View};

const E8: u64 = 100_000_000;
/// A number below this is looked up in a list of texts, which takes 8 KiB and saves three passes.
const LISTED: u64 = 1000;
/// The most holes whose digits are computed a row at a time in native code, which costs compile time.
const ROW_WISE_LIMIT: usize = 400;
/// The same for column passes.
const COLUMN_WISE_LIMIT: usize = 2000;

impl Rewriter<'_, Pack> {
    /// Appends a hole that shows a number as words.
    pub(super) fn pack_number(&mut self, value: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) -> bool {
        let node = &self.target.graph[value];
        let (ty, format) = (node.ty, encoder.format);
        let in_columns = self.target.is_stream && node.is_speculable() && node.scope == Scope::CYCLE;
        let in_columns = in_columns && self.pass.column_wise < COLUMN_WISE_LIMIT;
        let range = self.target.range(value);
        let magnitude = if ty == Type::I64 { range.magnitude() } else { range.bits().1 };
        let is_wide = ty.is_integer() && magnitude >= E8 * E8 && format.radix == Radix::Decimal;
        let covered = match (ty, format.places) {
            (Type::F64, Some(..8)) => format.width == 0,
            (Type::U64 | Type::I64, None) => {
                let pads_digits = format.pads_with_digits() && format.width <= 24 && ty == Type::U64;
                (format.width == 0 || pads_digits) && !matches!(format.radix, Radix::Binary | Radix::Octal)
            }
            _ => ty.is_exact() && format.width == 0,
        };
        let repays = in_columns || (!is_wide || ty == Type::U64) && self.pass.row_wise < ROW_WISE_LIMIT;
        if !covered || !repays || encoder.guards_dash || node.nullable {
            return false;
        }
        if ty.is_integer() && self.target.range(value).bits().1 < LISTED && format.width <= 3 {
            let texts = || (0..LISTED).filter_map(|n| encoder.encoded(View::U64(n)).ok()).collect();
            out.push(WriteOp::Pick {
                index: value,
                texts: self.pass.small_numbers.entry(*encoder).or_insert_with(texts).clone(),
            });
            return true;
        }
        *(if in_columns { &mut self.pass.column_wise } else { &mut self.pass.row_wise }) += 1;
        match format.places {
            _ if ty.is_exact() => self.pack_exact(value, encoder, out),
            Some(places) => self.fixed(value, places.into(), encoder, out),
            // A row at a time, a branch that is nearly always taken is cheaper than a third word.
            None if is_wide && !in_columns => {
                let b = self.build();
                let (condition, narrow, mut then) = (b.lt(value, E8 * E8), b.min(value, E8 * E8 - 1), Vec::new());
                self.pack(narrow, encoder, &mut then);
                out.push(WriteOp::Branch { condition, then, otherwise: vec![WriteOp::Hole(value, *encoder)] });
            }
            None => {
                push_text(out, encoder.quotes[0]);
                let magnitude = self.integer_sign(value, out);
                self.digits(magnitude, u64::from(format.width).max(1), format.radix, out);
                push_text(out, encoder.quotes[1]);
            }
        }
        true
    }

    /// Writes the sign of an integer, and gives its magnitude.
    pub(super) fn integer_sign(&mut self, n: Wire, out: &mut Vec<WriteOp>) -> Wire {
        if self.target.graph[n].ty == Type::U64 || self.target.range(n).bits().1 >> 63 == 0 {
            return n;
        }
        let negative = self.minus(n, out);
        let most = self.target.range(n).magnitude();
        let b = self.build();
        b.min(b.select(negative, b.sub(0, n), n), most)
    }

    /// Writes `-` if the top bit is set, and gives that bit.
    fn minus(&mut self, x: Wire, out: &mut Vec<WriteOp>) -> Wire {
        let b = self.build();
        let len = b.shr(x, 63);
        out.push(WriteOp::Word { bits: b.constant(u64::from(b'-')), len });
        len
    }

    /// Writes `n` with at least `width` digits. With a width of 0, zero is no digit at all.
    fn digits(&mut self, n: Wire, width: u64, radix: Radix, out: &mut Vec<WriteOp>) {
        let base: u64 = if radix == Radix::Decimal { 10 } else { 16 };
        let (group, (_, highest)) = (base.pow(8), self.target.range(n).bits());
        let upper = (highest >= group || width > 8).then(|| self.build().div(n, group));
        if let Some(upper) = upper {
            self.digits(upper, width.saturating_sub(8), radix, out);
        }
        let lower = self.build().rem(n, group);
        let (characters, mut len) = self.eight(lower, width.min(8), radix);
        let b = self.build();
        if let Some(upper) = upper.filter(|_| width < 8) {
            len = b.select(upper, 8, len);
        }
        out.push(WriteOp::Word { bits: b.tail(characters, len), len });
    }

    /// The eight digits of `n`, and how many of them to show.
    fn eight(&mut self, n: Wire, width: u64, radix: Radix) -> (Wire, Wire) {
        let (lowest, highest) = self.target.range(n).bits();
        let count = |n: u64| {
            n.checked_ilog(if radix == Radix::Decimal { 10 } else { 16 }).map_or(0, |log| u64::from(log) + 1).max(width)
        };
        let b = self.build();
        let characters = match radix {
            Radix::Decimal => b.digits(n),
            _ => b.hex_digits(n, u64::from(if radix == Radix::Hex { b'a' } else { b'A' })),
        };
        let len = match width {
            _ if count(lowest) == count(highest) => b.constant(count(highest)),
            0 => b.select(n, b.digit_count(characters), 0),
            _ => b.max(b.digit_count(characters), width),
        };
        (characters, len)
    }

    /// Writes a float with `places` decimals.
    ///
    /// Scaling it rounds, but never past a half, which is a float too. So the scaled value rounds as the exact one does
    /// unless it lands on a half. Then, and when it is too large or not finite, the general writer runs.
    fn fixed(&mut self, x: Wire, places: u64, encoder: &Encoder, out: &mut Vec<WriteOp>) {
        let unit = 10u64.pow(places as u32);
        let limit = E8 * unit - 1;
        let mut then = Vec::new();
        push_text(&mut then, encoder.quotes[0]);
        let mut magnitude = x;
        if !self.target.range(x).floats().is_some_and(|(lowest, _)| lowest.is_sign_positive()) {
            self.minus(x, &mut then);
            magnitude = self.build().abs(x);
        }
        let b = self.build();
        let scaled = b.float_mul(magnitude, unit as f64);
        let (condition, n) = (b.rounds_surely(scaled, limit as f64), b.min(b.nearest(scaled), limit));

        self.with_point(n, places, &mut then);
        push_text(&mut then, encoder.quotes[1]);
        out.push(WriteOp::Branch { condition, then, otherwise: vec![WriteOp::Hole(x, *encoder)] });
    }

    /// Writes `n` with a point before its last `places` digits.
    pub(super) fn with_point(&mut self, n: Wire, places: u64, out: &mut Vec<WriteOp>) {
        if places == 0 {
            return self.digits(n, 1, Radix::Decimal, out);
        }
        if self.target.range(n).bits().1 >= E8 || places >= 8 {
            let unit = 10u64.pow(places as u32);
            let (whole, fraction) = (self.build().div(n, unit), self.build().rem(n, unit));
            self.digits(whole, 1, Radix::Decimal, out);
            push_text(out, ".");
            return self.digits(fraction, places, Radix::Decimal, out);
        }
        let (characters, len) = self.eight(n, places + 1, Radix::Decimal);
        let b = self.build();
        out.push(WriteOp::Word { bits: b.tail(characters, len), len: b.sub(len, places) });
        push_text(out, ".");
        out.push(WriteOp::Word { bits: b.shr(characters, 64 - 8 * places), len: b.constant(places) });
    }
}
