//! Checks that a value fits the column that a database or a file has for it.

use crate::library::prelude::*;

impl Build<'_> {
    /// Gives `n`, and fails if it is 2^63 or more.
    pub fn within_i64(&self, n: Wire) -> Wire {
        let refuse = func!((n: u64) -> Result<u64> {
            bail!("{n} does not fit the signed 64-bit column that this u64 gets";
                help "declare it `name: u64 := …`, or write `as i64` to keep its bits, or `as str` for its digits")
        });
        self.after(self.require(self.le(n, i64::MAX as u64), refuse, &[n]), n)
    }

    /// Gives JSON text, and fails if a string in it holds U+0000, which PostgreSQL's `jsonb` refuses.
    pub fn without_escaped_nul(&self, json: Wire) -> Wire {
        let check = func!((json: &str) -> Result<&str> {
            let is_escape = |at: usize| json[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0;
            if json.contains("\\u0000") && json.match_indices("\\u0000").any(|(at, _)| is_escape(at)) {
                bail!("the JSON {} holds U+0000, which PostgreSQL cannot store", quoted(json));
            }
            Ok(json)
        });
        self.call(check, &[json])
    }

    /// Gives `x`, and fails if it is NaN or an infinity, which `store` cannot hold.
    pub fn only_finite(&self, x: Wire, store: &'static str) -> Wire {
        let refuse = func!((x: f64) -> Result<u64> {
            bail!("{store} cannot store {x}"; help "give such a row another number, or None")
        });
        self.after(self.require(self.float_lt(self.abs(x), f64::INFINITY), refuse, &[x]), x)
    }

    /// Gives `x`, and fails if it is NaN, which `store` cannot hold.
    pub fn without_nan(&self, x: Wire, store: &'static str) -> Wire {
        let refuse = func!((_x: f64) -> Result<u64> { bail!("{store} cannot store NaN") });
        self.after(self.require(self.float_eq(x, x), refuse, &[x]), x)
    }
}
