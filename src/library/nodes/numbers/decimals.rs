//! Making decimals.

use crate::library::prelude::*;
use crate::value::parse_decimal;

nodes! {
    #![family("Decimals", yields_to_modules)]
    #![topic(Decimals, 1)]

    /// An exact decimal number, such as a price, with as many places as are written: at most 9, of at most 18 digits.
    #[example(r#"decimal("19.90") * (cycle + 1)"#)]
    fn decimal(const text: String) using b -> Any { b.constant(parse_decimal(&text, None)?.to_value()) }

    /// A number, or the seconds of a duration, rounded to so many places. Halves go away from zero. A calculation on
    /// decimals and written fractions is [rounded once](dates-and-decimals.md#rounding), and a lone float counts at its
    /// exact binary value. It fails if the result has more than 18 digits.
    #[example("to_decimal(cycle / 8.0, 2)")]
    #[rules(ROUNDS_EXACTLY, MONOTONE)]
    fn to_decimal(x: View, const places: u64) using b -> Any { b.to_decimal(x, places)? }
}
