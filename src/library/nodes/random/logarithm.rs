//! The logarithm and the exponential as primitives, so that samplers run as column passes.
//!
//! Both reduce their argument and apply the minimax polynomials of Sun's fdlibm. They are good to a unit in the last place.

use crate::ir::Prim;
use crate::library::prelude::*;

/// `ln 2`, in a part whose products with exponents are exact, and the rest.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
const LOG_TERMS: [f64; 7] = [
    0.147_981_986_051_165_86,
    0.153_138_376_992_093_73,
    0.181_835_721_616_180_5,
    0.222_221_984_321_497_84,
    0.285_714_287_436_623_9,
    0.399_999_999_994_094_2,
    0.666_666_666_666_673_5,
];
const EXP_TERMS: [f64; 5] = [
    4.138_136_797_057_238_5e-8,
    -1.653_390_220_546_525_2e-6,
    6.613_756_321_437_934e-5,
    -0.002_777_777_777_701_559_3,
    0.166_666_666_666_666_02,
];

impl Build<'_> {
    /// The polynomial that has these terms, highest power first.
    pub(super) fn polynomial(&self, terms: &[f64], x: Wire) -> Wire {
        terms[1..].iter().fold(self.constant(terms[0]), |sum, &term| self.float_mul_add(sum, x, term))
    }

    /// `ln x`, for a finite `x` from the least normal float on.
    pub(super) fn ln(&self, x: Wire) -> Wire {
        // `x` is `2^k (1 + f)`, with `1 + f` within √2 of 1.
        let root = std::f64::consts::FRAC_1_SQRT_2.to_bits();
        let shifted = self.add(x, 1f64.to_bits() - root);
        let k = self.retype(self.or(self.shr(shifted, 52), Prim::TWO_TO_52.to_bits()), Type::F64);
        let k = self.float_sub(k, Prim::TWO_TO_52 + 1023.0);
        let f = self.float_sub(self.retype(self.add(self.and(shifted, (1 << 52) - 1), root), Type::F64), 1.0);
        let s = self.float_div(f, self.float_add(f, 2.0));
        let z = self.float_mul(s, s);
        let half_square = self.float_mul(self.float_mul(f, 0.5), f);
        let rest = self.float_mul_add(
            s,
            self.float_mul_add(z, self.polynomial(&LOG_TERMS, z), half_square),
            self.float_mul(k, LN_2[1]),
        );
        self.float_mul_add(k, LN_2[0], self.float_add(self.float_sub(rest, half_square), f))
    }

    /// `ln(1 + x)`, for `x > −1`.
    pub(super) fn ln_1p(&self, x: Wire) -> Wire {
        // The second term corrects for the rounding of the sum, to first order.
        let sum = self.float_add(x, 1.0);
        self.float_add(self.ln(sum), self.float_div(self.float_sub(x, self.float_sub(sum, 1.0)), sum))
    }

    /// `e^x`, for `x ≤ 709`. Below the least normal float it is 0.
    pub(super) fn exp(&self, x: Wire) -> Wire {
        // `x` is `k ln 2 + r`, and adding this leaves the integer `k` in a float's low bits.
        const ROUNDER: f64 = 1.5 * Prim::TWO_TO_52;
        let rounded = self.float_mul_add(x, std::f64::consts::LOG2_E, ROUNDER);
        let k = self.float_sub(rounded, ROUNDER);
        let (high, low) = (self.float_mul_add(k, -LN_2[0], x), self.float_mul(k, LN_2[1]));
        let r = self.float_sub(high, low);
        let square = self.float_mul(r, r);
        let c = self.float_sub(r, self.float_mul(square, self.polynomial(&EXP_TERMS, square)));
        let quotient = self.float_div(self.float_mul(r, c), self.float_sub(2.0, c));
        let near_one = self.float_add(self.float_add(self.float_sub(quotient, low), high), 1.0);
        let scaled = self.add(near_one, self.shl(rounded, 52));
        self.retype(self.select(self.float_lt(x, -708.0), 0, scaled), Type::F64)
    }
}

#[test]
fn both_are_good_to_the_last_place() {
    use crate::ir::{Evaluator, Graph};
    let apply = |function: fn(&Build<'_>, Wire) -> Wire, x: f64| {
        let mut graph = Graph::default();
        let b = Build::new(&mut graph);
        let wire = function(&b, b.constant(x));
        Evaluator::default().value(&graph, wire).unwrap().view().bits()
    };
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let any = f64::from_bits(random.u64(1 << 52..0x7ff << 52));
        let small = (random.f64() - 0.5) * 0.5f64.powi(random.i32(0..70));
        assert!(apply(|b, x| b.ln(x), any).abs_diff(libm::log(any).to_bits()) <= 1, "{any}");
        assert!(apply(|b, x| b.ln(x), 1.0 + small).abs_diff(libm::log(1.0 + small).to_bits()) <= 1, "{small}");
        assert!(apply(|b, x| b.ln_1p(x), small).abs_diff(libm::log1p(small).to_bits()) <= 2, "{small}");
        for x in [small, random.f64() * 1417.0 - 708.0] {
            assert!(apply(|b, x| b.exp(x), x).abs_diff(libm::exp(x).to_bits()) <= 1, "{x}");
        }
    }
}
