//! Integers as text. Digits are made eight at a time, packed in a word whose lowest byte comes first.

/// Eight `0` characters.
pub(crate) const ZEROS: u64 = 0x3030_3030_3030_3030;
const E8: u64 = 100_000_000;

/// The decimal digits of `n < 10^8`, with leading zeros.
///
/// Every product has 32-bit factors, which is the multiplication that all vector units have.
#[inline(always)]
pub(crate) fn eight_digits(n: u64) -> u64 {
    let low = |x: u64| x & 0xffff_ffff;
    let first = (low(n) * 109_951_163) >> 40;
    let last = low(n.wrapping_sub(first * 10_000));
    let four = |x: u64| {
        let hundreds = (low(x) * 10_486) >> 20;
        let pairs = low((x << 16).wrapping_sub(low(hundreds) * (100 * 65_536 - 1)));
        let tens = ((pairs * 103) >> 10) & 0x000f_000f;
        (pairs << 8).wrapping_sub(tens * (10 * 256 - 1))
    };
    four(first) | four(last) << 32 | ZEROS
}

/// The hex digits of the low 32 bits of `n`, with leading zeros. `ten` is the character for 10.
#[inline(always)]
pub(crate) fn eight_hex_digits(n: u64, ten: u64) -> u64 {
    let x = (n >> 16 & 0xffff) | (n & 0xffff) << 32;
    let x = (x >> 8 & 0x0000_00ff_0000_00ff) | (x & 0x0000_00ff_0000_00ff) << 16;
    let x = (x >> 4 & 0x000f_000f_000f_000f) | (x & 0x000f_000f_000f_000f) << 8;
    let letters = (x + 0x7676_7676_7676_7676) & 0x8080_8080_8080_8080;
    let gaps = (ten.wrapping_sub(u64::from(b'9') + 1) & 0x7f) * 0x0101_0101_0101_0101;
    x + ZEROS + ((letters - (letters >> 7)) & gaps)
}

/// How many of a word's digits are left without the leading zeros: 1 to 8.
#[inline(always)]
pub(crate) fn digit_count(digits: u64) -> u64 {
    // Counts the bytes below the lowest set bit. Vector units have no instruction for that.
    let values = (digits ^ ZEROS) | 1 << 56;
    let zeros = (values.wrapping_sub(1) & !values & 0x8080_8080_8080_8080) >> 7;
    let zeros = zeros + (zeros >> 32);
    let zeros = zeros + (zeros >> 16);
    8 - ((zeros + (zeros >> 8)) & 7)
}

/// Appends the last `count` (1 to 8) characters of a word of digits.
#[inline(always)]
fn push_digits(out: &mut String, digits: u64, count: usize) {
    // SAFETY: there is room for the whole word, and the bytes that are kept are ASCII digits.
    unsafe {
        let bytes = out.as_mut_vec();
        bytes.reserve(8);
        bytes.as_mut_ptr().add(bytes.len()).cast::<u64>().write_unaligned((digits >> (64 - 8 * count)).to_le());
        bytes.set_len(bytes.len() + count);
    }
}

#[inline]
pub(crate) fn write_u64(out: &mut String, n: u64) {
    write_padded(out, n, 1);
}

/// Writes at least `width ≥ 1` digits.
#[inline]
pub(crate) fn write_padded(out: &mut String, n: u64, width: usize) {
    if n < E8 && width <= 8 {
        let digits = eight_digits(n);
        let count = 8 - ((digits ^ ZEROS).trailing_zeros() / 8) as usize;
        push_digits(out, digits, count.max(width));
    } else {
        write_long(out, n, width);
    }
}

fn write_long(out: &mut String, n: u64, width: usize) {
    out.extend(std::iter::repeat_n('0', width.saturating_sub(24)));
    write_padded(out, n / E8, width.clamp(9, 24) - 8);
    push_digits(out, eight_digits(n % E8), 8);
}

/// Writes `n < 10^8` with a point before its last `places` digits, of which there are 1 to 7.
#[inline]
pub(super) fn write_with_point(out: &mut String, n: u64, places: usize) {
    let digits = eight_digits(n);
    let count = 8 - ((digits ^ ZEROS).trailing_zeros() / 8) as usize;
    push_digits(out, digits << (8 * places), count.max(places + 1) - places);
    out.push('.');
    push_digits(out, digits, places);
}

pub(crate) fn write_i64(out: &mut String, n: i64) {
    if n < 0 {
        out.push('-');
    }
    write_u64(out, n.unsigned_abs());
}

/// Writes `units / 10^places`, with exactly `places` digits after the point.
pub(crate) fn write_decimal(out: &mut String, units: i64, places: usize) {
    if units < 0 {
        out.push('-');
    }
    match units.unsigned_abs() {
        n if places == 0 => write_u64(out, n),
        n if n < E8 && places < 8 => write_with_point(out, n, places),
        n => {
            write_padded(out, n, places + 1);
            out.insert(out.len() - places, '.');
        }
    }
}

/// Writes at least `width` hex digits.
#[inline]
pub(crate) fn write_hex(out: &mut String, n: u64, width: usize, upper: bool) {
    let ten = if upper { b'A' } else { b'a' };
    let count = ((n | 1).ilog2() as usize / 4 + 1).max(width);
    if count > 8 {
        out.extend(std::iter::repeat_n('0', count.saturating_sub(16)));
        push_digits(out, eight_hex_digits(n >> 32, ten.into()), count.min(16) - 8);
    }
    push_digits(out, eight_hex_digits(n, ten.into()), count.min(8));
}

/// Writes at least `width` digits in the radix `2^bits`, for `bits` from 1 to 3.
pub(crate) fn write_radix(out: &mut String, n: u64, width: usize, bits: u32) {
    let count = (n | 1).ilog2() / bits + 1;
    out.extend(std::iter::repeat_n('0', width.saturating_sub(count as usize)));
    out.extend((0..count).rev().map(|place| char::from(b'0' + ((n >> (place * bits)) as u8 & ((1 << bits) - 1)))));
}

pub(crate) fn write_hex_bytes(out: &mut String, bytes: &[u8], upper: bool) {
    let (start, letters) = (out.len(), if upper { b'A' } else { b'a' } - 10);
    // SAFETY: all that is added is ASCII.
    let text = unsafe { out.as_mut_vec() };
    text.resize(start + 2 * bytes.len(), b'0');
    for (pair, byte) in text[start..].as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [byte >> 4, byte & 15].map(|digit| digit + if digit < 10 { b'0' } else { letters });
    }
}
