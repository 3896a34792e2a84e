//! Conversions between numbers, and between numbers and text.

use crate::encode::{HoleFormat, Radix};
use crate::library::nodes::random::Rule;
use crate::library::prelude::*;

fn digit_limit(count: u64) -> Result<u16> {
    count.try_into().or_else(|_| bail!("{count} digits are more than 65535"))
}

/// `whole`, which was rounded from `x`, as a u64. It fails unless that holds it.
fn unsigned(b: &Build<'_>, x: Wire, whole: Wire) -> Wire {
    let refuse = func!((x: f64) -> Result<u64> {
        let help = match x {
            _ if !x.is_finite() => Rule::NOT_FINITE,
            ..0.0 => "bound it, as in `max(x, 0.0)`; or keep its sign, as in `round_nearest(x, 1.0) as i64`",
            _ => "bound it, as in `min(x, 1e19)`",
        };
        bail!("{x:?} does not fit a u64"; help "{help}")
    });
    let fits = b.and(b.float_lt(-1.0, whole), b.float_lt(whole, u64::MAX as f64));
    b.after(b.require(fits, refuse, &[x]), b.saturate(whole))
}

nodes! {
    #![family("Conversion and number formatting")]
    #![topic(Math, 2)]

    /// The nearest f64.
    #[example("to_f64(cycle)")]
    #[rules(MONOTONE)]
    fn to_f64(x: u64) using b -> f64 { b.float(x) }

    /// The same number. It fails above 2^63 − 1.
    #[example("to_i64(cycle) - 1")]
    #[rules(MONOTONE)]
    fn to_i64(x: u64) using b -> i64 { b.convert(x, Type::I64).expect("a u64 converts to i64") }

    /// Random bits as a float from 0 to 1. It is the f64 nearest to `r`, divided by 2^64, which gives 1 from 2^64 −
    /// 1024 on. It does not hash.
    #[example("unit_interval(hash(cycle))")]
    #[rules(NEVER_NEGATIVE)]
    fn unit_interval(r: u64) using b -> f64 { b.unit(r) }

    /// `x` rounded down. It fails unless a u64 holds that, and so for NaN and negative numbers.
    #[example("floor_to_u64(cycle * 1.5)")]
    #[rules(MONOTONE)]
    fn floor_to_u64(x: f64) using b -> u64 { unsigned(b, x, b.floor(x)) }

    /// `x` without its fraction. It fails unless a u64 holds that.
    #[example("trunc_u64(cycle * 1.5)")]
    #[also(f64_to_u64)]
    #[rules(MONOTONE)]
    fn trunc_u64(x: f64) using b -> u64 { unsigned(b, x, x) }

    /// The nearest integer, with halves away from zero. It fails unless a u64 holds that.
    #[example("round_to_u64(cycle * 1.5)")]
    #[also(round_u64)]
    #[rules(MONOTONE)]
    fn round_to_u64(x: f64) using b -> u64 { unsigned(b, x, b.round(x)) }

    /// `x` rounded up. It fails unless a u64 holds that.
    #[example("ceil_to_u64(cycle * 1.1)")]
    #[rules(MONOTONE)]
    fn ceil_to_u64(x: f64) using b -> u64 { unsigned(b, x, b.ceil(x)) }

    /// A float held within bounds: `min` if `x < min`, `max` if `x > max`, else `x`, so NaN stays. `min > max` is
    /// refused.
    ///
    /// Prefer [`clamp`](#clamp), which takes other types too, and bounds that vary.
    #[example("clamp_f64(cycle * 1.0, 0.5, 1.5)")]
    fn clamp_f64(x: f64, const min: f64 = f64::MIN, const max: f64 = f64::MAX) using b -> f64 {
        if min.is_nan() || max.is_nan() {
            bail!("a bound is NaN"; help "{}", Rule::NOT_FINITE);
        }
        if min > max {
            bail!("the lower bound {min:?} is above the upper bound {max:?}");
        }
        b.clamp_float(x, min, max)
    }

    /// The bucket that `x` falls in, when 0 to `range` is cut into equal `buckets`. It is
    /// `clamp_f64(x, 0, range) / range × buckets` without its fraction, and at most `buckets − 1`. It is refused unless
    /// `range` is positive and finite, and `buckets > 0`. NaN fails.
    #[example("discretize(cycle * 35.0, 100, 10)")]
    fn discretize(x: f64, const range: f64 = 100.0, const buckets: u64 = 10) using b -> u64 {
        if !(range > 0.0 && range.is_finite() && buckets > 0) {
            bail!("it needs a positive, finite range and at least one bucket, but has {range:?} and {buckets}");
        }
        let inside = b.clamp_float(x, 0.0, range);
        let bucket = b.min(b.saturate(b.float_mul(b.float_div(inside, range), buckets as f64)), buckets - 1);
        b.after(Rule::Finite.check(b, "x", inside), bucket)
    }

    /// An integer as text: decimal digits; or for the radixes 2, 8 and 16, `0b`, `0o` or `0x` and digits in lower case.
    #[example("format_u64(cycle + 254, 16)")]
    fn format_u64(x: u64, const radix: u64 = 10) using b -> String {
        let (prefix, radix) = match radix {
            2 => ("0b", Radix::Binary),
            8 => ("0o", Radix::Octal),
            10 => ("", Radix::Decimal),
            16 => ("0x", Radix::Hex),
            _ => bail!("the radix {radix} is none of 2, 8, 10 and 16"),
        };
        b.formatted(prefix, x, HoleFormat { radix, ..HoleFormat::default() })
    }

    /// A float as text, with so many decimals. Its exact binary value is rounded to at most 65535 decimals, ties to
    /// even: 2.5 gives `2`, and 0.125 gives `0.12`.
    #[example("format_f64(cycle / 8.0, 2)")]
    fn format_f64(x: f64, const digits: u64 = 2) using b -> String { b.formatted("", x, HoleFormat::places(digit_limit(digits)?)) }

    /// Decimal digits, with zeros on the left up to a `width` of at most 65535. They are never cut.
    #[example("zero_pad_u64(cycle, 4)")]
    fn zero_pad_u64(x: u64, const width: u64 = 10) using b -> String {
        b.formatted("", x, HoleFormat::zero_padded(digit_limit(width)?, Radix::Decimal))
    }

    /// The trimmed text as a decimal integer. It fails unless it is one that a u64 holds.
    #[example(r#"str_to_u64(" 4{cycle} ")"#)]
    fn str_to_u64(text: &str) -> Result<u64> {
        text.trim().parse().or_else(|_| {
            bail!("{} is not a valid u64", quoted(text);
                help "read a fraction with `as f64`, and a negative number with `as i64`; `regex_match(text, \"^[0-9]+$\")` tests for digits")
        })
    }

    /// The ASCII digits that end `text`, trailing white space aside. It fails if there are none, or too many for a u64.
    #[example(r#"str_digit_suffix("node-4{cycle}")"#)]
    fn str_digit_suffix(text: &str) -> Result<u64> {
        let trimmed = text.trim_end();
        trimmed[trimmed.trim_end_matches(|c: char| c.is_ascii_digit()).len()..].parse().or_else(|_| {
            bail!("{} does not end in a u64", quoted(text); help "test it first, with `regex_match(text, \"(^|[^0-9])[0-9]{{1,19}}$\")`")
        })
    }
}
