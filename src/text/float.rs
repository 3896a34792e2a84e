//! Floats as text, equal byte for byte to Rust's formatter. The rare forms are left to it.

use super::integer::{write_padded, write_u64, write_with_point};
use std::fmt::Write;

/// `|x|` as `mantissa × 2^exponent`. `x` is finite.
fn decode(x: f64) -> (u64, i32) {
    let (fraction, biased) = (x.to_bits() & ((1 << 52) - 1), (x.to_bits() >> 52 & 0x7ff) as i32);
    if biased == 0 { (fraction, -1074) } else { (fraction | 1 << 52, biased - 1075) }
}

/// Appends the shortest text of a finite float, as `serde_json` writes it.
#[inline]
fn write_shortest(out: &mut String, x: impl zmij::Float) {
    const { assert!(align_of::<zmij::Buffer>() == 1) };
    out.reserve(size_of::<zmij::Buffer>());
    // SAFETY: the buffer is put in the spare capacity, and the text that it gives is ASCII of at most its own size.
    // That text is usually at its start, which spares a copy that would wait for the digits just stored.
    unsafe {
        let bytes = out.as_mut_vec();
        let end = bytes.as_mut_ptr().add(bytes.len());
        end.cast::<zmij::Buffer>().write(zmij::Buffer::new());
        let text = (*end.cast::<zmij::Buffer>()).format_finite(x);
        let (start, len) = (text.as_ptr(), text.len().min(size_of::<zmij::Buffer>()));
        if start != end {
            std::ptr::copy(start, end, len);
        }
        bytes.set_len(bytes.len() + len);
    }
}

/// Writes `x` as `{:?}` would, if its shortest text is sure to be the same and has no exponent.
#[inline]
fn write_positional(out: &mut String, x: impl zmij::Float + Into<f64> + Copy, limit: f64) -> bool {
    if !(1e-4..limit).contains(&x.into().abs()) && x.into() != 0.0 {
        return false;
    }
    let start = out.len();
    write_shortest(out, x);
    let text = &out.as_bytes()[start..];
    let places = places_of_tie(x.into());
    let is_tie = (0..text.len() as i32 - 1).contains(&places) && text[text.len() - 1 - places as usize] == b'.';
    if is_tie {
        out.truncate(start);
    }
    !is_tie
}

/// The decimal places of a shortest text that may be a tie, where zmij takes the even digit and Rust the one away from
/// zero. A float has as many decimal places as binary ones, so it lies just between two texts only if those have one fewer.
#[inline]
fn places_of_tie(x: f64) -> i32 {
    let (mantissa, exponent) = decode(x);
    -(exponent + mantissa.trailing_zeros() as i32) - 1
}

/// Writes a tiny or huge `x` as `{:?}` would, if its shortest text is sure to have the same digits.
fn write_scientific(out: &mut String, x: f64) -> bool {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(x.abs());
    let Some((digits, exponent)) = text.split_once('e').or(text.strip_prefix("0.0000").zip(Some("-5"))) else {
        return false;
    };
    let (first, rest) = (&digits[..1], digits[1..].trim_start_matches('.'));
    if exponent.parse() == Ok(rest.len() as i32 - places_of_tie(x)) {
        return false;
    }
    let sign = if x < 0.0 { "-" } else { "" };
    let point = if rest.is_empty() { "" } else { "." };
    out.extend([sign, first, point, rest, "e", exponent.trim_start_matches('+')]);
    true
}

#[cold]
fn write_slowly(out: &mut String, text: std::fmt::Arguments<'_>) {
    out.write_fmt(text).expect("a String takes any text");
}

/// As `{:?}`: `2.0`, `1e16`, `NaN`.
#[inline]
pub(crate) fn write_shown(out: &mut String, x: f64) {
    if !write_positional(out, x, 1e16) && !write_scientific(out, x) {
        write_slowly(out, format_args!("{x:?}"));
    }
}

pub(crate) fn write_shown_f32(out: &mut String, x: f32) {
    if !write_positional(out, x, 1e12) {
        write_slowly(out, format_args!("{x:?}"));
    }
}

/// As `{}`: `2`, and never an exponent.
pub(crate) fn write_plain(out: &mut String, x: f64) {
    if !write_positional(out, x, 1e16) {
        write_slowly(out, format_args!("{x}"));
    } else if out.ends_with(".0") {
        out.truncate(out.len() - 2);
    }
}

/// As `serde_json`: `0.00001`, `1e+16`, and `null` for what is not finite.
pub(crate) fn write_json_float(out: &mut String, x: f64) {
    if !x.is_finite() {
        return out.push_str("null");
    }
    write_shortest(out, x);
}

/// As `{:.N}`: the exact binary value, rounded with ties to even.
pub(crate) fn write_fixed(out: &mut String, x: f64, places: u16) {
    let Some((scaled, unit)) = scale_exactly(x, places) else {
        return write_slowly(out, format_args!("{x:.*}", usize::from(places)));
    };
    if x.is_sign_negative() {
        out.push('-');
    }
    if scaled < 100_000_000 && (1..8).contains(&places) {
        return write_with_point(out, scaled, places.into());
    }
    write_u64(out, scaled / unit);
    if places > 0 {
        out.push('.');
        write_padded(out, scaled % unit, usize::from(places));
    }
}

/// `|x| × 10^places` rounded to an integer, and `10^places`, when both fit 64 bits.
fn scale_exactly(x: f64, places: u16) -> Option<(u64, u64)> {
    let unit = 10u64.checked_pow(u32::from(places))?;
    let (mantissa, exponent) = decode(x);
    if exponent >= 0 {
        return None;
    }
    // The product is below 2^117, so any longer shift gives 0 as this one does.
    let shift = (-exponent).min(120);
    let product = u128::from(mantissa) * u128::from(unit);
    let odd = product >> shift & 1;
    let rounded = (product + (1 << (shift - 1)) - 1 + odd) >> shift;
    Some((u64::try_from(rounded).ok()?, unit))
}
