//! Rounding a float to decimal places.

use crate::library::prelude::*;

/// The powers of ten that a float holds exactly.
const POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
    1e21, 1e22,
];
/// A float of so many steps is already the nearest to its rounded value.
const MOST_STEPS: f64 = (1u64 << 53) as f64;

fn rounded(x: f64, places: i64) -> Result<f64> {
    let Some(&power) = usize::try_from(places.unsigned_abs()).ok().and_then(|places| POWERS.get(places)) else {
        bail!("`places` must be from -22 to 22, but is {places}"; help "2 rounds to hundredths, and -2 to hundreds");
    };
    let size = x.abs();
    let steps = if places >= 0 { size * power } else { size / power };
    if steps.is_nan() || steps >= MOST_STEPS {
        return Ok(x);
    }
    // `steps` was rounded, so what it lost decides a near tie. A fused multiplication finds that exactly.
    let lost = if places >= 0 { libm::fma(size, power, -steps) } else { libm::fma(-steps, power, size) / power };
    let whole = steps as i64 as f64;
    let nearest = whole + f64::from((steps - whole - 0.5) + lost >= 0.0);
    let size = if places >= 0 { nearest / power } else { nearest * power };
    Ok(if size == 0.0 { 0.0 } else { size.copysign(x) })
}

nodes! {
    #![family("Rounding to places", yields_to_any_module)]
    #![topic(Decimals, 2)]

    /// The float nearest to `x` rounded to so many decimal places, or with -1 to tens, and so on. Halves
    /// go away from zero and `x` counts at its exact binary value, so `round(2.675, 2)` is 2.67; for money, use `to_decimal`.
    /// It never gives -0.0, and NaN and the infinities stay. It fails unless `places` is from -22 to 22.
    #[example("round(cycle / 3.0, 2)")]
    fn round(x: f64, places: i64 = 0) -> Result<f64> { rounded(x, places) }
}
