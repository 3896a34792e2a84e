//! Comparison, selection and constants.

use crate::library::choices::cyclic;
use crate::library::prelude::*;

/// `x > y` is `y < x`, but `x` is still evaluated first.
fn mirrored(b: &Build<'_>, x: Wire, comparison: Wire) -> Wire {
    b.after(x, comparison)
}

nodes! {
    #![family("Comparison, selection and constants")]
    #![topic(Control, 2)]

    /// 1 if `x` equals `y`, else 0.
    ///
    /// Prefer `x == y`, which gives a bool.
    #[example("u64_eq(cycle, 1)")]
    fn u64_eq(x: u64, y: u64) using b -> u64 { b.eq(x, y) }

    /// 1 if `x` differs from `y`, else 0.
    ///
    /// Prefer `x != y`, which gives a bool.
    #[example("u64_ne(cycle, 1)")]
    fn u64_ne(x: u64, y: u64) using b -> u64 { b.ne(x, y) }

    /// 1 if `x` is less than `y`, else 0.
    ///
    /// Prefer `x < y`, which gives a bool.
    #[example("u64_lt(cycle, 1)")]
    fn u64_lt(x: u64, y: u64) using b -> u64 { b.lt(x, y) }

    /// 1 if `x` is at most `y`, else 0.
    ///
    /// Prefer `x <= y`, which gives a bool.
    #[example("u64_le(cycle, 1)")]
    fn u64_le(x: u64, y: u64) using b -> u64 { b.le(x, y) }

    /// 1 if `x` is greater than `y`, else 0.
    ///
    /// Prefer `x > y`, which gives a bool.
    #[example("u64_gt(cycle, 1)")]
    fn u64_gt(x: u64, y: u64) using b -> u64 { mirrored(b, x, b.lt(y, x)) }

    /// 1 if `x` is at least `y`, else 0.
    ///
    /// Prefer `x >= y`, which gives a bool.
    #[example("u64_ge(cycle, 1)")]
    fn u64_ge(x: u64, y: u64) using b -> u64 { mirrored(b, x, b.le(y, x)) }

    /// 1 if `x` equals `y`, else 0. NaN equals nothing, and `0.0` equals `-0.0`.
    ///
    /// Prefer `x == y`, which gives a bool.
    #[example("f64_eq(cycle * 0.5, 0.5)")]
    fn f64_eq(x: f64, y: f64) using b -> u64 { b.float_eq(x, y) }

    /// 1 if `x` differs from `y` or either is NaN, else 0.
    ///
    /// Prefer `x != y`, which gives a bool.
    #[example("f64_ne(cycle * 0.5, 0.5)")]
    fn f64_ne(x: f64, y: f64) using b -> u64 { b.float_ne(x, y) }

    /// 1 if `x` is less than `y`, else 0.
    ///
    /// Prefer `x < y`, which gives a bool.
    #[example("f64_lt(cycle * 0.5, 0.5)")]
    fn f64_lt(x: f64, y: f64) using b -> u64 { b.float_lt(x, y) }

    /// 1 if `x` is at most `y`, else 0.
    ///
    /// Prefer `x <= y`, which gives a bool.
    #[example("f64_le(cycle * 0.5, 0.5)")]
    fn f64_le(x: f64, y: f64) using b -> u64 { b.float_le(x, y) }

    /// 1 if `x` is greater than `y`, else 0.
    ///
    /// Prefer `x > y`, which gives a bool.
    #[example("f64_gt(cycle * 0.5, 0.5)")]
    fn f64_gt(x: f64, y: f64) using b -> u64 { mirrored(b, x, b.float_lt(y, x)) }

    /// 1 if `x` is at least `y`, else 0.
    ///
    /// Prefer `x >= y`, which gives a bool.
    #[example("f64_ge(cycle * 0.5, 0.5)")]
    fn f64_ge(x: f64, y: f64) using b -> u64 { mirrored(b, x, b.float_le(y, x)) }

    /// 1 if the bytes are the same, else 0.
    ///
    /// Prefer `x == y`, which gives a bool.
    #[example(r#"str_eq("n{cycle}", "n1")"#)]
    fn str_eq(x: &str, y: &str) -> u64 { (x == y).into() }

    /// 1 if the bytes differ, else 0.
    ///
    /// Prefer `x != y`, which gives a bool.
    #[example(r#"str_ne("n{cycle}", "n1")"#)]
    fn str_ne(x: &str, y: &str) -> u64 { (x != y).into() }

    /// One of two values: `then` when `condition` is not 0, else `otherwise`. Only that one is evaluated.
    ///
    /// Prefer [`if`](language.md#conditions-and-if), which takes any type.
    #[example("select(cycle, 10, 20)")]
    #[also(select_u64)]
    fn select(condition: u64, then: u64, otherwise: u64) using b -> u64 { b.branch(condition, then, otherwise) }

    /// One of two values: `then` when `condition` is not 0, else `otherwise`. Only that one is evaluated.
    ///
    /// Prefer [`if`](language.md#conditions-and-if), which takes any type.
    #[example("select_f64(cycle, 0.5, 1.5)")]
    fn select_f64(condition: u64, then: f64, otherwise: f64) using b -> f64 { b.branch(condition, then, otherwise) }

    /// One of two values: `then` when `condition` is not 0, else `otherwise`. Only that one is evaluated.
    ///
    /// Prefer [`if`](language.md#conditions-and-if), which takes any type.
    #[example(r#"select_str(cycle, "on", "off")"#)]
    fn select_str(condition: u64, then: &str, otherwise: &str) using b -> String { b.branch(condition, then, otherwise) }

    /// Takes `n` bools and then `n` values of one type, and gives the value whose bool is true.
    /// It fails unless exactly one is.
    #[example(r#"pick(cycle < 1, cycle >= 1, "first", "later")"#)]
    #[rules(CONDITIONS_FIRST)]
    fn pick(arguments: Many<View>) using b -> Any {
        if arguments.is_empty() || arguments.len() % 2 != 0 {
            bail!("it takes some conditions and as many values, but has {} arguments", arguments.len());
        }
        let (conditions, values) = arguments.split_at(arguments.len() / 2);
        let mut operands = Vec::new();
        for &condition in conditions {
            let Some(flag) = b.convert(condition, Type::Bool) else { bail!("a condition is a {}, not a bool", b.type_of(condition)) };
            operands.push(flag);
        }
        if let Some(&other) = values.iter().find(|&&value| b.type_of(value) != b.type_of(values[0])) {
            bail!("its values have different types: {} and {}", b.type_of(values[0]), b.type_of(other));
        }
        let chosen = operands.iter().zip(values).rev().fold(values[0], |rest, (&flag, &value)| b.branch(flag, value, rest));
        let count = conditions.len();
        operands.extend(values);
        let check = func!((all: Many<View>) -> Result<bool> {
            match all.take(count).filter(|flag| flag.holds()).count() {
                1 => Ok(true),
                held => bail!("{held} of its conditions are true, and exactly one must be"),
            }
        });
        b.unless_none(&operands, b.after(b.call(check, &operands), chosen))
    }

    /// A value, with `fallback` in its place when it is None. `fallback` is converted to the type of `value`, and
    /// evaluated only when needed. Integers meet as an i64 if either is one, and decimals, durations and timestamps at
    /// the larger places.
    #[example("default_or(cycle, 7)")]
    #[rules(TESTS_NONE, FALLS_BACK)]
    fn default_or(value: View, fallback: View) using b -> Any {
        let Some(fallback) = b.convert(fallback, b.type_of(value)) else { bail!("the fallback is a {}, which does not convert to {}", b.type_of(fallback), b.type_of(value)) };
        b.or_else(value, fallback)
    }

    /// A u64, with `fallback` in its place when it is None.
    ///
    /// Prefer [`default_or`](#default_or), which takes any type.
    #[example("this_or(cycle, 7)")]
    #[rules(TESTS_NONE)]
    fn this_or(value: u64, fallback: u64) using b -> u64 { b.or_else(value, fallback) }

    /// Its argument, unchanged.
    #[example("identity(cycle)")]
    fn identity(value: View) using _b -> Any { value }

    /// The constant integer that it is given.
    ///
    /// Prefer the constant by itself.
    #[example("const_u64(7)")]
    fn const_u64(const value: u64) using b -> u64 { b.constant(value) }

    /// The constant float that it is given.
    ///
    /// Prefer the constant by itself.
    #[example("const_f64(2.5)")]
    fn const_f64(const value: f64 = 0.0) using b -> f64 { b.constant(value) }

    /// The constant text that it is given.
    ///
    /// Prefer the constant by itself.
    #[example(r#"const_str("{as written}")"#)]
    fn const_str(const value: String = "") using b -> String { b.constant(value) }

    /// Whether `value` is not 0.
    ///
    /// Prefer `true` or `false`.
    #[example("const_bool(1)")]
    fn const_bool(const value: u64 = 0) using b -> bool { b.constant(value != 0) }

    /// The given values in turn, over and over: number `index mod n` of the `n`, from 0.
    #[example("fixed_values_u64(cycle, 80, 443)")]
    fn fixed_values_u64(index: u64, const values: Vec<u64>) using b -> u64 { cyclic(b, values, index)? }

    /// The given values in turn, over and over: number `index mod n` of the `n`, from 0.
    #[example("fixed_values_f64(cycle, 0.5, 1.5)")]
    fn fixed_values_f64(index: u64, const values: Vec<f64>) using b -> f64 { cyclic(b, values, index)? }

    /// The given values in turn, over and over: number `index mod n` of the `n`, from 0.
    #[example(r#"fixed_values_str(cycle, "get", "put")"#)]
    fn fixed_values_str(index: u64, const values: Vec<String>) using b -> String { cyclic(b, values, index)? }
}
