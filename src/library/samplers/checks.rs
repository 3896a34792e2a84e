//! Checks of the samplers' parameters, which fold away for constants.

use super::poisson::LARGEST_MEAN;
use crate::library::prelude::*;

/// What a float parameter must be.
#[derive(Clone, Copy)]
pub(in crate::library) enum Rule {
    Finite,
    NotNegative,
    Positive,
    Fraction,
    PoissonMean,
}

impl Rule {
    /// A wire for `after`, which fails unless the parameter `x` keeps the rule.
    pub fn check(self, b: &Build<'_>, name: &'static str, x: Wire) -> Wire {
        let (least, most, wanted) = match self {
            Rule::Finite => (f64::MIN, f64::MAX, "finite"),
            Rule::NotNegative => (0.0, f64::MAX, "finite and at least 0"),
            Rule::Positive => (0f64.next_up(), f64::MAX, "finite and above 0"),
            Rule::Fraction => (0.0, 1.0, "from 0 to 1"),
            Rule::PoissonMean => (0.0, LARGEST_MEAN, "from 0 to 1e19"),
        };
        let refuse =
            func!(Traits::empty(), (x: f64) -> Result<u64> { bail!("`{name}` must be {wanted}, but is {x:?}") });
        b.require(b.and(b.float_le(least, x), b.float_le(x, most)), refuse, &[x])
    }
}

/// A wire for `after`, which fails when there are no values to choose from.
pub(super) fn check_count(b: &Build<'_>, n: Wire) -> Wire {
    let refuse = func!(Traits::empty(), (n: u64) -> Result<u64> { bail!("`n` must be at least 1, but is {n}") });
    b.require(b.ne(n, 0), refuse, &[n])
}

/// A wire for `after`, which fails unless `extreme ≤ limit`. It judges the parameters rather than a sample, so that a
/// run does not fail at some rare row, hours in.
pub(super) fn check_overflow(
    b: &Build<'_>,
    extreme: Wire,
    limit: f64,
    shown: &[(&str, Wire)],
    advice: &'static str,
) -> Wire {
    let (names, wires): (Vec<_>, Vec<_>) = shown.iter().map(|&(name, wire)| (name.to_owned(), wire)).unzip();
    let refuse = func!(Traits::empty(), (values: Many<f64>) -> Result<u64> {
        let given: Vec<_> = names.iter().zip(values).map(|(name, value)| format!("`{name}` = {value:?}")).collect();
        bail!("with {}, some values are too large for an f64: {advice}", given.join(" and "))
    });
    b.require(b.float_le(extreme, limit), refuse, &wires)
}

/// `result`, once the checks have passed, in order.
pub(super) fn checked<const N: usize>(b: &Build<'_>, checks: [Wire; N], result: Wire) -> Wire {
    checks.into_iter().rfold(result, |result, check| b.after(check, result))
}
