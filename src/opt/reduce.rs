//! Strength reduction for native code: division by a constant becomes multiplication, after Granlund and Montgomery, and
//! products of small numbers take the 32-bit multiplications that vector units have.

use super::goal::{Goal, OptLevel};
use super::rewriter::{Pass, Rewriter, Rewritten};
use super::simplify::Simplifier;
use crate::ir::{Build, Graph, Op, Prim, Wire};

pub(super) fn run(graph: &Graph, roots: &[Wire], goal: Goal<'_>) -> Option<Rewritten> {
    let is_slow = |wire| matches!(graph[wire].op, Op::Prim(Prim::Mul | Prim::MulHigh | Prim::Div | Prim::Rem));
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
    let (&Op::Prim(prim), &[x, y]) = (&node.op, &node.operands[..]) else { return wire };
    let ty = node.ty;
    let [most_x, most_y] = [x, y].map(|operand| target.range(operand).bits().1);
    let cheaper = match (prim, target.known(y)) {
        (Prim::MulHigh, _) if most_y >> 32 == 0 => Build::new(target).scale(x, y),
        (Prim::Mul, Some(factor)) if (most_x | factor) >> 32 == 0 => Build::new(target).mul_shift(x, factor, 0),
        (Prim::Div, Some(divisor @ 1..)) => quotient(Build::new(target), x, most_x, divisor),
        (Prim::Rem, Some(divisor @ 1..)) => {
            let exact = Build::new(target).div(x, divisor);
            let quotient = reduced(target, exact);
            let b = Build::new(target);
            if divisor >> 32 == 0 { b.leftover(x, quotient, divisor) } else { b.sub(x, b.mul(quotient, divisor)) }
        }
        _ => return wire,
    };
    target.narrow(cheaper, target.range(wire).bits());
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
