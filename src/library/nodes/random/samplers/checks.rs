//! Checks of parameters, which fold away for constants.

use super::poisson::LARGEST_MEAN;
use crate::diagnostics::Diagnostic;
use crate::library::prelude::*;

/// What a float parameter must be.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    Finite,
    NotNegative,
    Positive,
    Fraction,
    PoissonMean,
}

impl Rule {
    /// The help for a float that is NaN or infinite.
    pub const NOT_FINITE: &str =
        "mend the step that gave it, such as `sqrt` of a negative number, `ln(0)` or a large `exp`";

    fn bounds(self) -> (f64, f64) {
        match self {
            Rule::Finite => (f64::MIN, f64::MAX),
            Rule::NotNegative => (0.0, f64::MAX),
            Rule::Positive => (0f64.next_up(), f64::MAX),
            Rule::Fraction => (0.0, 1.0),
            Rule::PoissonMean => (0.0, LARGEST_MEAN),
        }
    }

    #[cold]
    fn refusal(self, name: &str, x: f64) -> Diagnostic {
        let (wanted, bounded) = match self {
            Rule::Finite => ("finite", "clamp(…, -1e300, 1e300)"),
            Rule::NotNegative => ("finite and at least 0", "max(…, 0.0)"),
            Rule::Positive => ("finite and above 0", "max(…, 0.001)"),
            Rule::Fraction => ("from 0 to 1", "clamp(…, 0.0, 1.0)"),
            Rule::PoissonMean => ("from 0 to 1e19", "clamp(…, 0.0, 1e19)"),
        };
        Diagnostic::new(format!("`{name}` must be {wanted}, but is {x:?}")).help(match self {
            _ if !x.is_finite() => Rule::NOT_FINITE.to_owned(),
            Rule::Fraction => {
                format!("it is a fraction, so 30% is 0.3; to bound one that is computed, write `{bounded}`")
            }
            _ => format!("change it, or if it is computed, bound it, as in `{bounded}`"),
        })
    }

    /// The parameter `x`, if it obeys the rule.
    #[inline]
    pub fn kept(self, name: &str, x: f64) -> Result<f64> {
        let (least, most) = self.bounds();
        if (least..=most).contains(&x) { Ok(x) } else { Err(self.refusal(name, x)) }
    }

    /// A wire for `after`, which fails unless the parameter `x` obeys the rule.
    pub fn check(self, b: &Build<'_>, name: &'static str, x: Wire) -> Wire {
        let (least, most) = self.bounds();
        let refuse = func!((x: f64) -> Result<u64> { Err(self.refusal(name, x)) });
        b.require(b.and(b.float_le(least, x), b.float_le(x, most)), refuse, &[x])
    }
}

/// A wire for `after`, which fails when there are no values to choose from.
pub(super) fn check_count(b: &Build<'_>, n: Wire) -> Wire {
    let refuse = func!((n: u64) -> Result<u64> { bail!("`n` must be at least 1, but is {n}") });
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
    let refuse = func!((values: Many<f64>) -> Result<u64> {
        let given: Vec<_> = names.iter().zip(values).map(|(name, value)| format!("`{name}` = {value:?}")).collect();
        bail!("with {}, some values are too large for an f64: {advice}", given.join(" and "))
    });
    b.require(b.float_le(extreme, limit), refuse, &wires)
}

/// `result`, once the checks have passed, in order.
pub(super) fn checked<const N: usize>(b: &Build<'_>, checks: [Wire; N], result: Wire) -> Wire {
    checks.into_iter().rfold(result, |result, check| b.after(check, result))
}
