//! Strength reduction for native code: division by a constant becomes multiplication, after Granlund and Montgomery, and
//! products and conversions of small numbers take the instructions that vector units have.

use super::goal::{Goal, OptLevel};
use super::rewriter::{Pass, Rewriter, Rewritten};
use super::simplify::Simplifier;
use crate::ir::{Build, Graph, Op, Prim, Wire};
use crate::value::Type;

pub(super) fn run(graph: &Graph, roots: &[Wire], goal: Goal<'_>) -> Option<Rewritten> {
    let is_slow = |wire| {
        use Prim::*;
        matches!(graph[wire].op, Op::Prim(Mul | MulHigh | Div | Rem | Float | SignedFloat | Saturate | SignedSaturate))
    };
    let has_work = goal.level == OptLevel::Native && graph.wires().any(is_slow);
    has_work.then(|| Rewriter::new(graph, goal, Reduce).finish(roots))
}

struct Reduce;

impl Pass for Reduce {
    fn node(rewriter: &mut Rewriter<'_, Self>, _: Wire, copy: Wire) -> Wire {
        reduced(&mut rewriter.target, copy)
    }
}

/// A cheaper node with the same bits, or else the node itself.
fn reduced(target: &mut Simplifier, wire: Wire) -> Wire {
    let node = &target.graph[wire];
    let Op::Prim(prim) = node.op else { return wire };
    let (ty, x, y) = (node.ty, node.operands[0], node.operands[node.operands.len() - 1]);
    let [most_x, most_y] = [x, y].map(|operand| target.range(operand).bits().1);
    let is_small_float = target.range(x).floats().is_some_and(|(least, most)| least >= 0.0 && most < Prim::TWO_TO_52);
    let cheaper = match (prim, target.known(y)) {
        (Prim::MulHigh, _) if most_y >> 32 == 0 => Build::new(target).scale(x, y),
        (Prim::Mul, _) if (most_x | most_y) >> 32 == 0 => Build::new(target).mul_shift(x, y, 0),
        (Prim::Float | Prim::SignedFloat, _) if most_x >> 52 == 0 => {
            let b = Build::new(target);
            b.float_sub(b.retype(b.or(x, Prim::TWO_TO_52.to_bits()), Type::F64), Prim::TWO_TO_52)
        }
        (Prim::Saturate | Prim::SignedSaturate, _) if is_small_float => {
            let b = Build::new(target);
            b.nearest(b.floor(x))
        }
        (Prim::Rem, Some(ones @ 1..u64::MAX)) if (ones + 1).is_power_of_two() && most_x >> ones.count_ones() < ones => {
            Build::new(target).folded_rem(x, ones, u64::from(ones.count_ones()))
        }
        (Prim::Div, Some(divisor @ 1..)) => quotient(Build::new(target), x, most_x, divisor),
        (Prim::Rem, Some(divisor @ 1..)) => {
            let exact = Build::new(target).div(x, divisor);
            let quotient = reduced(target, exact);
            let b = Build::new(target);
            if divisor >> 32 == 0 { b.leftover(x, quotient, divisor) } else { b.sub(x, b.mul(quotient, divisor)) }
        }
        _ => return wire,
    };
    target.equate(cheaper, wire);
    Build::new(target).retype(cheaper, ty)
}

/// A multiplier below `limit` and a shift for which `n × multiplier >> shift` is `n / divisor` for all `n ≤ highest`.
fn reciprocal(divisor: u64, highest: u64, shifts: std::ops::Range<u32>, limit: u128) -> Option<(u64, u64)> {
    let mut candidates = shifts
        .map(|shift| ((1u128 << shift).div_ceil(divisor.into()), shift))
        .take_while(|&(multiplier, _)| multiplier < limit);
    let is_exact = |&(multiplier, shift): &(u128, u32)| {
        ((multiplier * u128::from(divisor) - (1 << shift)) * u128::from(highest)) >> shift == 0
    };
    candidates.find(is_exact).map(|(multiplier, shift)| (multiplier as u64, shift.into()))
}

/// `n / divisor` for `n ≤ highest`, where `divisor` is no power of two.
fn quotient(b: Build<'_>, n: Wire, highest: u64, divisor: u64) -> Wire {
    if let Some((multiplier, shift)) = reciprocal(divisor, highest, 0..64, 1 << 32).filter(|_| highest >> 32 == 0) {
        b.mul_shift(n, multiplier, shift)
    } else if let Some((multiplier, shift)) = reciprocal(divisor, highest, 64..128, 1 << 64) {
        b.shr(b.mul_high(n, multiplier), shift - 64)
    } else {
        let shift = divisor.ilog2();
        let multiplier = (((2u128 << shift) - u128::from(divisor)) << 64) / u128::from(divisor) + 1;
        b.divide_by(n, multiplier as u64, u64::from(shift))
    }
}
