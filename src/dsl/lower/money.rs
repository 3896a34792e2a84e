//! Float literals as exact decimals, and `to_decimal` of a whole calculation.

use super::Lowerer;
use super::expression::Term;
use super::origin::{Derivation, Marks};
use crate::diagnostics::{Diagnostic, Result, Span};
use crate::ir::{Op, Wire, deeper};
use crate::library::{Arithmetic, CalculationStep};
use crate::value::{Fraction, Type};
use indexmap::IndexMap;

/// `to_decimal` computes this many operations exactly, and takes the rest at their rounded values.
const MOST_OPERATIONS: usize = 64;

/// Products with more places than a decimal holds. Each has an error, unless it is computed as an f64 or a
/// `to_decimal` around it has cleared that.
pub(super) type OverlongProducts = IndexMap<Span, Option<Diagnostic>>;

#[derive(Default)]
struct Calculation {
    steps: Vec<CalculationStep>,
    operands: Vec<Wire>,
    /// What had to be evaluated before the operands, such as the check of a look-up.
    effects: Vec<Wire>,
    operations: usize,
}

impl Lowerer<'_> {
    pub(super) fn written_fraction(&mut self, x: f64, spelt: Option<Fraction>) -> Wire {
        let wire = self.build().constant(x);
        spelt.map_or(wire, |fraction| self.spells(wire, fraction))
    }

    fn spells(&mut self, wire: Wire, fraction: Fraction) -> Wire {
        self.derive(wire, Derivation::Written(fraction));
        self.mark(wire, Marks::DECIMAL)
    }

    fn fraction_of(&self, wire: Wire) -> Option<Fraction> {
        match self.derivation(wire) {
            Some(Derivation::Written(fraction)) => Some(fraction),
            _ => self.known_integer(wire).map(Fraction::whole),
        }
    }

    /// Converts a float literal to the decimal with the same digits, if there is one. Other values are unchanged.
    pub(super) fn as_spelt(&mut self, wire: Wire) -> Wire {
        let Some(Derivation::Written(fraction)) = self.derivation(wire) else { return wire };
        fraction.to_decimal().map_or(wire, |value| self.build().constant(value))
    }

    /// Converts the float literals among `wires` to decimals, if one is a decimal and no other float is left.
    pub(super) fn spell_beside_decimals(&mut self, wires: &mut [Wire]) {
        if wires.iter().any(|&wire| self.type_of(wire).is_decimal()) {
            let spelt: Vec<_> = wires.iter().map(|&wire| self.as_spelt(wire)).collect();
            if spelt.iter().all(|&wire| self.type_of(wire) != Type::F64) {
                wires.copy_from_slice(&spelt);
            }
        }
    }

    /// Records how an f64 or a decimal was computed.
    pub(super) fn derive_fractional(
        &mut self,
        wire: Wire,
        operation: Arithmetic,
        [x, y]: [Wire; 2],
        span: Span,
    ) -> Wire {
        let ty = self.type_of(wire);
        let is_of_times = [x, y].iter().any(|&operand| self.type_of(operand).places().is_some());
        if operation == Arithmetic::Rem || is_of_times || ty != Type::F64 && !ty.is_decimal() {
            return wire;
        }
        let spelt = self.fraction_of(x).zip(self.fraction_of(y)).and_then(|(x, y)| match operation {
            Arithmetic::Add => x.plus(y),
            Arithmetic::Sub => x.plus(y.negated()?),
            Arithmetic::Mul => x.times(y),
            _ => None,
        });
        if let Some(fraction) = spelt {
            return self.spells(wire, fraction);
        }
        self.derive(wire, Derivation::Operation { operation, x, y, span });
        if self.is_in_digits(&[x, y]) { self.mark(wire, Marks::DECIMAL) } else { wire }
    }

    /// Whether a calculation on these has an exact decimal result: one is a decimal, or none is a computed float.
    fn is_in_digits(&mut self, operands: &[Wire]) -> bool {
        operands.iter().any(|&wire| self.type_of(wire).is_decimal())
            || operands.iter().all(|&wire| self.type_of(wire) != Type::F64 || self.has(wire, Marks::DECIMAL))
    }

    /// Records that `wire` is the number `from` in another type.
    pub(super) fn derive_conversion(&mut self, wire: Wire, from: Wire) -> Wire {
        if wire == from || !self.type_of(from).is_decimal() || !self.type_of(wire).is_scalar() {
            return wire;
        }
        self.derive(wire, Derivation::Converted(from));
        self.mark(wire, Marks::DECIMAL)
    }

    /// A placeholder for a product with too many places, which fails unless `to_decimal` rounds it.
    pub(super) fn overlong_product(&mut self, refusal: Diagnostic, x: Term, y: Term) -> Wire {
        let refusal = refusal.help("round it, with `to_decimal(a * b, places)`");
        let span = x.span.to(y.span);
        self.overlong_products.entry(span).or_insert_with(|| Some(refusal.clone().at(span)));
        self.build().refused_product(refusal, x.wire, y.wire)
    }

    pub(super) fn refuse_overlong_products(&mut self) {
        std::mem::take(&mut self.overlong_products)
            .into_values()
            .flatten()
            .for_each(|refusal| self.mistakes.add(refusal));
    }

    /// `to_decimal(x, scale)`, which rounds the true result of the calculation behind `x`.
    pub(super) fn rounded(&mut self, x: Wire, scale: u64, span: Span) -> Result<Wire> {
        self.spend(1, span)?;
        let ty = Type::decimal(scale)?;
        let node = self.graph[x].clone();
        if self.derivation(x).is_none() && self.has(x, Marks::DECIMAL) {
            let mut inner = |place: usize| deeper(|| self.rounded(node.operands[place], scale, span));
            let operands = match node.op {
                Op::If => vec![node.operands[0], inner(1)?, inner(2)?],
                Op::After => vec![node.operands[0], inner(1)?],
                Op::Unwrap | Op::Volatile => vec![inner(0)?],
                _ => Vec::new(),
            };
            if !operands.is_empty() {
                return Ok(self.build().push(node.op, &operands, ty));
            }
        }
        if self.is_none(x) && (node.ty.is_number() || node.ty.is_fixed_point()) {
            return Ok(self.build().none(ty));
        }
        let mut calculation = Calculation::default();
        self.expand(x, &mut calculation);
        let Calculation { steps, operands, effects, operations } = calculation;
        let is_lone = operations == 0 && node.ty != Type::F64;
        if is_lone || !self.is_in_digits(&operands) {
            let b = self.build();
            return b.to_decimal(b.counted(x), scale);
        }
        let b = self.build();
        let value = b.rounded(steps, &operands, scale)?;
        Ok(effects.into_iter().rfold(value, |value, effect| b.after(effect, value)))
    }

    fn expand(&mut self, mut wire: Wire, calculation: &mut Calculation) {
        let ty = self.type_of(wire);
        while ty == Type::F64 || ty.is_decimal() {
            match self.derivation(wire) {
                Some(Derivation::Written(fraction)) => {
                    return calculation.steps.push(CalculationStep::Number(fraction));
                }
                Some(Derivation::Converted(from)) => wire = from,
                Some(Derivation::Operation { operation, x, y, span }) if calculation.operations < MOST_OPERATIONS => {
                    calculation.operations += 1;
                    self.overlong_products.entry(span).and_modify(|refusal| *refusal = None);
                    self.expand(x, calculation);
                    self.expand(y, calculation);
                    return calculation.steps.push(CalculationStep::Apply(operation));
                }
                None if matches!(self.graph[wire].op, Op::After) && self.has(wire, Marks::DECIMAL) => {
                    calculation.effects.push(self.graph[wire].operands[0]);
                    wire = self.graph[wire].operands[1];
                }
                _ => break,
            }
        }
        calculation.steps.push(CalculationStep::Operand(calculation.operands.len()));
        calculation.operands.push(self.build().counted(wire));
    }
}
