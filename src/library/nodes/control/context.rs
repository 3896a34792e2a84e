//! Context and non-deterministic nodes.

use crate::ir::Func;
use crate::library::nodes::random::Rule;
use crate::library::nodes::text::Charset;
use crate::library::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;

static NEXT_THREAD_NUMBER: AtomicU64 = AtomicU64::new(1);

thread_local! {
    static THREAD_NUMBER: u64 = NEXT_THREAD_NUMBER.fetch_add(1, Ordering::Relaxed);
}

nodes! {
    #![family("Context and non-deterministic nodes")]
    #![topic(Control, 3)]

    /// The environment variable, read when the program is compiled. It is refused if the variable is not set.
    #[example(r#"env("PATH")"#)]
    #[rules(READS_ENVIRONMENT)]
    fn env(const name: String) using b -> String
    where setup { let value = setup.loader.variable(&name)?; }
    {
        let Some(value) = value else { bail!("the environment variable {} is not set", quoted(&name)) };
        b.constant(value)
    }

    /// The environment variable, read when the program is compiled, or `fallback` if it is not set.
    #[example(r#"env_or("SHOP_REGION", "north")"#)]
    #[rules(READS_ENVIRONMENT)]
    fn env_or(const name: String, const fallback: String) using b -> String
    where setup { let value = setup.loader.variable(&name)?; }
    { b.constant(value.unwrap_or(fallback)) }

    /// The system's directory for temporary files, as it is when the program is compiled.
    #[example("tmp_dir()")]
    fn tmp_dir() using b -> String
    where setup { let folder = setup.loader.temp_dir()?; }
    { b.constant(folder) }

    /// A count that goes up by one from `start`, a step each time it is evaluated. Rows that read it are made on one
    /// thread.
    #[example("counter(100)")]
    fn counter(const start: u64 = 0) using b -> u64 {
        let step = move |steps: &mut u64| start.wrapping_add(std::mem::replace(steps, steps.wrapping_add(1)));
        b.call(Func::stateful(Flags::NONDETERMINISTIC | Flags::ORDERED, step), &[])
    }

    /// The clock, in milliseconds since 1970-01-01 UTC.
    #[example("current_epoch_millis()")]
    #[flags(NONDETERMINISTIC)]
    fn current_epoch_millis() -> u64 { UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64) }

    /// A number that is the same all through a thread, and differs from that of every other.
    #[example("thread_id()")]
    #[flags(NONDETERMINISTIC)]
    fn thread_id() -> u64 { THREAD_NUMBER.with(|&number| number) }

    /// A random number from `min` to `max − 1`. It differs from run to run. `max ≤ min` is refused.
    ///
    /// Prefer [`between`](#between), which gives the same values in every run.
    #[example("random_range(1, 7)")]
    #[flags(NONDETERMINISTIC)]
    fn random_range(const min: u64 = 0, const max: u64 = 100) -> u64
    where {
        if max <= min {
            bail!("there is no number from {min} that is below {max}"; help "`max` is left out, so make it larger than `min`");
        }
    }
    { fastrand::u64(min..max) }

    /// A random number, uniform between `min` and `max`. It differs from run to run.
    ///
    /// Prefer [`between`](#between), which gives the same values in every run.
    #[example("random_f64(-1, 1)")]
    #[flags(NONDETERMINISTIC)]
    fn random_f64(const min: f64 = 0.0, const max: f64 = 1.0) -> f64
    where { let (min, max) = (Rule::Finite.kept("min", min)?, Rule::Finite.kept("max", max)?); }
    {
        // `max − min` could overflow, and rounding could step over a bound.
        let t = fastrand::f64();
        (min * (1.0 - t) + max * t).max(min.min(max)).min(min.max(max))
    }

    /// True with probability `p`. It differs from run to run. `p` outside [0, 1] is refused.
    ///
    /// Prefer [`flip`](#flip), which gives the same values in every run.
    #[example("random_bool(0.25)")]
    #[flags(NONDETERMINISTIC)]
    fn random_bool(const p: f64 = 0.5) -> bool
    where { let p = Rule::Fraction.kept("p", p)?; }
    { fastrand::f64() < p }

    /// `length` random bytes. They differ from run to run, but are not fit for secrets.
    #[example("random_bytes(4)")]
    #[flags(NONDETERMINISTIC)]
    fn random_bytes(const length: u64 = 8) into out -> Vec<u8>
    where { let len = checked_len(length, 1)?; }
    {
        out.resize(len, 0);
        fastrand::Rng::new().fill(out);
    }

    /// A text of `length` random characters of the set `charset`, which is read as by `char_buf`. They differ from run
    /// to run, but are not fit for secrets.
    ///
    /// Prefer [`from_regex`](#from_regex), which gives the same values in every run.
    #[example(r#"random_string("a-f", 6)"#)]
    #[flags(NONDETERMINISTIC)]
    fn random_string(const charset: String = "A-Za-z0-9", const length: u64 = 8) into out -> String
    where {
        let charset = Charset::parse(&charset)?;
        let len = charset.checked_len(length)?;
    }
    {
        let mut random = fastrand::Rng::new();
        out.extend((0..len).map(|_| charset.cyclic(random.u64(..))));
    }
}
