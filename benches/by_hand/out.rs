//! The writers of the rivals, which know the range of each value and check nothing.

use xxhash_rust::xxh3::xxh3_64;

/// The bytes that a document may use.
pub const ROOM: usize = 2048;

const ZEROS: u64 = 0x3030_3030_3030_3030;

/// The eight digits of `n`, a byte each, the first lowest.
#[inline(always)]
fn digits(n: u64) -> u64 {
    let x = (n / 10_000) | (n % 10_000) << 32;
    let hundreds = ((x * 10_486) >> 20) & 0x7f_0000_007f;
    let x = hundreds | (x - hundreds * 100) << 16;
    let tens = ((x * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (x - tens * 10) << 8
}

/// A cursor in a buffer that is longer than any document.
pub struct Out(*mut u8);

impl Out {
    /// Writes one document at the start of `buffer`, and gives its length.
    #[inline(always)]
    pub fn write(buffer: &mut [u8; ROOM], document: impl FnOnce(&mut Out)) -> usize {
        let start = buffer.as_mut_ptr();
        let mut out = Out(start);
        document(&mut out);
        out.0.addr() - start.addr()
    }

    #[inline(always)]
    pub fn store(&mut self, bytes: &[u8], len: usize) {
        // SAFETY: no document is longer than half of `ROOM`.
        unsafe {
            self.0.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            self.0 = self.0.add(len);
        }
    }

    #[inline(always)]
    pub fn put(&mut self, bytes: &[u8]) {
        self.store(bytes, bytes.len());
    }

    #[inline(always)]
    fn short(&mut self, n: u64) {
        let digits = digits(n);
        let zeros = ((digits | 1 << 56).trailing_zeros() / 8) as usize;
        self.store(&((digits | ZEROS) >> (zeros * 8)).to_le_bytes(), 8 - zeros);
    }

    /// `n` is below 10^16.
    #[inline(always)]
    pub fn int(&mut self, n: u64) {
        if n < 100_000_000 {
            return self.short(n);
        }
        self.short(n / 100_000_000);
        self.put(&(digits(n % 100_000_000) | ZEROS).to_le_bytes());
    }

    /// `x` is positive and below 2^20.
    #[inline(always)]
    pub fn fixed<const PLACES: u32>(&mut self, x: f64) {
        let (bits, scale) = (x.to_bits(), 10u64.pow(PLACES));
        let (shift, scaled) = (1075 - (bits >> 52), (bits & ((1 << 52) - 1) | 1 << 52) * scale);
        if shift > 63 {
            return self.put(format!("{x:.*}", PLACES as usize).as_bytes());
        }
        let n = (scaled + (1 << (shift - 1)) - 1 + (scaled >> shift & 1)) >> shift;
        self.short(n / scale);
        self.put(b".");
        self.store(&((digits(n % scale) | ZEROS) >> (8 * (8 - PLACES))).to_le_bytes(), PLACES as usize);
    }

    /// `x` is positive and below 10^16.
    #[inline(always)]
    pub fn shortest(&mut self, x: f64) {
        if x < 1e-4 {
            return self.put(format!("{x:?}").as_bytes());
        }
        self.put(zmij::Buffer::new().format_finite(x).as_bytes());
    }

    #[inline(always)]
    pub fn uuid(&mut self, seed: u64) {
        let first = xxh3_64(&seed.to_le_bytes());
        let text = hex(first & !(0xf0 << 48) | 0x40 << 48, xxh3_64(&first.to_le_bytes()) & !0xc0 | 0x80);
        for group in [0..8, 8..12, 12..16, 16..20] {
            self.put(&text[group]);
            self.put(b"-");
        }
        self.put(&text[20..]);
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn hex(first: u64, second: u64) -> [u8; 32] {
    use std::arch::x86_64::*;
    // SAFETY: every x86-64 processor has SSE2, and two vectors are 32 bytes.
    unsafe {
        let (bytes, splat) = (_mm_set_epi64x(second as i64, first as i64), |n| _mm_set1_epi8(n));
        let (high, low) = (_mm_and_si128(_mm_srli_epi16(bytes, 4), splat(15)), _mm_and_si128(bytes, splat(15)));
        let letter =
            |n| _mm_add_epi8(_mm_add_epi8(n, splat(48)), _mm_and_si128(_mm_cmpgt_epi8(n, splat(9)), splat(39)));
        std::mem::transmute([letter(_mm_unpacklo_epi8(high, low)), letter(_mm_unpackhi_epi8(high, low))])
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn hex(first: u64, second: u64) -> [u8; 32] {
    let bytes = (u128::from(second) << 64 | u128::from(first)).to_le_bytes();
    std::array::from_fn(|place| b"0123456789abcdef"[usize::from(bytes[place / 2] >> (4 - place % 2 * 4) & 15)])
}
