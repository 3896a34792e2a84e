//! The standard normal and exponential quantiles of `(r + ½) / 2^64`.
//!
//! A float near 1 has only 53 bits, so each tail is measured from its own end, where all 64 bits of `r` count.

use super::uniform::STEP;
use crate::library::prelude::*;

/// No normal quantile is this far from 0.
pub(super) const NORMAL_BOUND: f64 = 9.2;
/// No exponential quantile is this large.
pub(super) const EXPONENTIAL_BOUND: f64 = 45.1;

const SIGN: u64 = 1 << 63;

/// A numerator and a denominator of Wichura's algorithm AS 241, highest power first.
type Coefficients = [[f64; 8]; 2];

/// In `0.425² − q²`, where `q` is the probability less ½.
const CENTRE: Coefficients = [
    [
        2509.0809287301227,
        33430.57558358813,
        67265.7709270087,
        45921.95393154987,
        13731.69376550946,
        1971.5909503065513,
        133.14166789178438,
        3.3871328727963665,
    ],
    [
        5226.495278852854,
        28729.085735721943,
        39307.89580009271,
        21213.794301586597,
        5394.196021424751,
        687.1870074920579,
        42.31333070160091,
        1.0,
    ],
];
/// In `√−ln p − 1.6`, until the root is 5.
const NEAR_TAIL: Coefficients = [
    [
        0.0007745450142783414,
        0.022723844989269184,
        0.2417807251774506,
        1.2704582524523684,
        3.6478483247632045,
        5.769497221460691,
        4.630337846156546,
        1.4234371107496835,
    ],
    [
        1.0507500716444169e-09,
        0.0005475938084995345,
        0.015198666563616457,
        0.14810397642748008,
        0.6897673349851,
        1.6763848301838038,
        2.053191626637759,
        1.0,
    ],
];
/// In `√−ln p − 5`.
const FAR_TAIL: Coefficients = [
    [
        2.0103343992922881e-07,
        2.7115555687434876e-05,
        0.0012426609473880784,
        0.026532189526576124,
        0.29656057182850487,
        1.7848265399172913,
        5.463784911164114,
        6.657904643501103,
    ],
    [
        2.0442631033899397e-15,
        1.421511758316446e-07,
        1.8463183175100548e-05,
        0.0007868691311456133,
        0.014875361290850615,
        0.1369298809227358,
        0.599832206555888,
        1.0,
    ],
];

/// `(count + ½) / 2^64`
fn midpoint(b: &Build<'_>, count: Wire) -> Wire {
    b.float_mul(b.float_add(b.signed_float(count), 0.5), STEP)
}

/// The probability between `r` and the nearer end.
fn tail(b: &Build<'_>, r: Wire) -> Wire {
    midpoint(b, b.min(r, b.xor(r, u64::MAX)))
}

/// How far from 0 the normal tail of probability `p ≤ 0.075` starts.
fn normal_tail(p: f64) -> f64 {
    let root = (-libm::log(p)).sqrt();
    let (ratio, x) = if root <= 5.0 { (&NEAR_TAIL, root - 1.6) } else { (&FAR_TAIL, root - 5.0) };
    quotient(ratio, x)
}

fn quotient(ratio: &Coefficients, x: f64) -> f64 {
    let [above, below] = ratio.map(|terms| terms[1..].iter().fold(terms[0], |sum, term| sum * x + term));
    above / below
}

/// The same for any `p` above 0 and up to ½.
#[inline]
pub(super) fn beyond_normal(p: f64) -> f64 {
    let q = 0.5 - p;
    if q <= 0.425 { q * quotient(&CENTRE, 0.180625 - q * q) } else { normal_tail(p) }
}

/// The middle 85% are primitives, and only the tails a call.
pub(super) fn standard_normal(b: &Build<'_>, r: Wire) -> Wire {
    let q = midpoint(b, b.xor(r, SIGN));
    let x = b.float_sub(0.180625, b.float_mul(q, q));
    let [above, below] = CENTRE.map(|terms| b.polynomial(&terms, x));
    let outer = func!((p: f64, q: f64) -> f64 { normal_tail(p).copysign(q) });
    b.branch(b.float_le(0.0, x), b.float_div(b.float_mul(above, q), below), b.call(outer, &[tail(b, r), q]))
}

/// `−ln(1 − u)`, by one logarithm and no branch.
pub(super) fn standard_exponential(b: &Build<'_>, r: Wire) -> Wire {
    let is_low = b.lt(r, SIGN);
    let tail = tail(b, r);
    let rest = b.select_float(is_low, b.float_sub(1.0, tail), tail);
    // Corrects for the rounding of `1 − u`, to first order.
    let lost = b.select_float(is_low, b.float_sub(tail, b.float_sub(1.0, rest)), 0.0);
    b.float_sub(lost, b.ln(rest))
}
