//! Assertions and diagnostics.

use crate::diagnostics::{Diagnostic, cut, visible};
use crate::library::nodes::text::compile;
use crate::library::prelude::*;
use std::io::Write;

/// Gives `x`, and fails unless `holds`. Only the failure is a call, so the check itself runs as primitives.
fn checked(b: &Build<'_>, x: Wire, holds: Wire, complaint: impl Fn(u64) -> String + Send + Sync + 'static) -> Wire {
    let fail = func!((x: u64) -> Result<u64> { Err(Diagnostic::new(complaint(x))) });
    b.branch(holds, x, b.call(fail, &[x]))
}

/// Gives `value`, and writes it to stderr after `prefix`. Without a prefix nothing is written.
fn reported(b: &Build<'_>, value: Wire, prefix: Option<String>) -> Wire {
    let report = func!(Flags::ORDERED | Flags::SEES_NONE, (value: View) -> bool {
        prefix.as_ref().is_some_and(|prefix| {
            let line = visible(&format!("{prefix}: {}", value.shown())) + "\n";
            // A closed stderr is no reason to stop the rows.
            std::io::stderr().write_all(line.as_bytes()).is_ok()
        })
    });
    b.after(b.call(report, &[value]), value)
}

nodes! {
    #![family("Assertions and diagnostics")]
    #![topic(Control, 1)]

    /// Checks that `x` is not None, and gives it back. It fails otherwise, with `name` in the message.
    #[example(r#"required(cycle, "row")"#)]
    #[rules(ASSERTS, TESTS_NONE)]
    fn required(x: u64, const name: String = "value") using b -> u64 {
        let fail = func!(Flags::SEES_NONE, (_x: View) -> Result<u64> { bail!("{} is None", quoted(&name)) });
        if b.is_nullable(x) { b.or_else(x, b.call(fail, &[x])) } else { x }
    }

    /// Checks that `x` is not 0, and gives it back. It fails otherwise, with `name` in the message.
    #[example(r#"is_positive(cycle + 1, "count")"#)]
    #[rules(ASSERTS)]
    fn is_positive(x: u64, const name: String = "value") using b -> u64 {
        checked(b, x, x, move |x| format!("{} must be positive, but is {x}", quoted(&name)))
    }

    /// Checks that `x` is within bounds, and gives it back. It fails unless `min ≤ x ≤ max`, and `min > max` is
    /// refused.
    #[example("in_range(cycle, 0, 9)")]
    #[rules(ASSERTS)]
    fn in_range(x: u64, const min: u64 = 0, const max: u64 = u64::MAX) using b -> u64 {
        if min > max {
            bail!("the lower bound {min} is above the upper bound {max}");
        }
        checked(b, x, b.le(b.sub(x, min), max - min), move |x| format!("{x} is not between {min} and {max}"))
    }

    /// Checks that `x` is among the values, and gives it back. It fails otherwise. There must be at least one value.
    #[example("is_one_of(cycle, 0, 1, 2, 3, 5, 8)")]
    #[rules(ASSERTS)]
    fn is_one_of(x: u64, const values: Vec<u64>) -> Result<u64>
    where {
        if values.is_empty() {
            bail!("it needs at least one value to allow");
        }
        let listed = cut(&format!("{values:?}"), 120);
        let mut allowed = values;
        allowed.sort_unstable();
    }
    {
        if allowed.binary_search(&x).is_err() {
            bail!("{x} is not one of {listed}");
        }
        Ok(x)
    }

    /// Checks `text` against a pattern, and gives it back. It fails unless the regular expression matches somewhere in
    /// `text`.
    #[example(r#"matches("lot-{cycle}", "^lot-[0-9]+$")"#)]
    #[rules(ASSERTS)]
    #[flags(COSTLY)]
    fn matches(text: &str, const pattern: String) -> Result<&str>
    where { let regex = compile(&pattern)?; }
    {
        if !regex.is_match(text) {
            bail!("{} does not match {}", quoted(text), quoted(&pattern));
        }
        Ok(text)
    }

    /// The name of the type that `value` is declared with, even when it is None. A `str` gives `String`.
    #[example("type_of(cycle * 0.5)")]
    fn type_of(value: View) using b -> String {
        let name = match b.type_of(value) {
            Type::Str => "String".to_owned(),
            ty => ty.to_string(),
        };
        b.after(value, b.constant(name))
    }

    /// Gives `value` back, and writes a line with `label` and the value's text to stderr, even under `-q`.
    #[example(r#"inspect(cycle * 2, "doubled")"#)]
    fn inspect(value: View, const label: String = "inspect") using b -> Any { reported(b, value, Some(label)) }

    /// Gives `value` back, and logs it at the level debug, which is not printed.
    #[example("log_debug(cycle)")]
    fn log_debug(value: View) using b -> Any { reported(b, value, None) }

    /// Gives `value` back, and logs it at the level info, which is not printed.
    #[example("log_info(cycle)")]
    fn log_info(value: View) using b -> Any { reported(b, value, None) }

    /// Gives `value` back, and writes its text to stderr as a warning, except under `-q`.
    #[example("log_warn(cycle)")]
    fn log_warn(value: View) using b -> Any
    where setup { let prefix = (!setup.quiet).then(|| "log_warn".to_owned()); }
    { reported(b, value, prefix) }

    /// Gives `value` back, and writes its text to stderr as an error, except under `-q`. The run goes on.
    #[example("log_error(cycle)")]
    fn log_error(value: View) using b -> Any
    where setup { let prefix = (!setup.quiet).then(|| "log_error".to_owned()); }
    { reported(b, value, prefix) }
}
