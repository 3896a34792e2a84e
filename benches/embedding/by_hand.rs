//! `ladder` and `flat` as tuned scalar Rust: what a call of a kernel is measured against.

use xxhash_rust::xxh3::xxh3_64;

fn hash(x: u64) -> u64 {
    let z = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// The account, node, opcode and trace.
#[inline(always)]
pub fn ladder([cycle, region, client]: [u64; 3]) -> [u64; 4] {
    let who = hash(cycle.wrapping_add(region));
    let account = who % 50_000_000;
    let (place, what) = (hash(account ^ client), hash(who.wrapping_add(client)));
    [account, place % 48, what % 16, hash(place.wrapping_add(what))]
}

fn unit(x: u64) -> f64 {
    x as f64 / u64::MAX as f64
}

fn spread(x: u64) -> u64 {
    let x = x & 0xffff_ffff;
    let x = (x | x << 16) & 0x0000_ffff_0000_ffff;
    let x = (x | x << 8) & 0x00ff_00ff_00ff_00ff;
    let x = (x | x << 4) & 0x0f0f_0f0f_0f0f_0f0f;
    let x = (x | x << 2) & 0x3333_3333_3333_3333;
    (x | x << 1) & 0x5555_5555_5555_5555
}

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
struct Out(*mut u8);

impl Out {
    #[inline(always)]
    fn store(&mut self, bytes: &[u8], len: usize) {
        // SAFETY: `flat` writes less than 400 bytes to a buffer of 512.
        unsafe {
            self.0.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            self.0 = self.0.add(len);
        }
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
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
    fn int(&mut self, n: u64) {
        if n < 100_000_000 {
            return self.short(n);
        }
        self.short(n / 100_000_000);
        self.put(&(digits(n % 100_000_000) | ZEROS).to_le_bytes());
    }

    /// `x` is from 0.5 to 100.
    #[inline(always)]
    fn fixed<const PLACES: u32>(&mut self, x: f64) {
        let (bits, scale) = (x.to_bits(), 10u64.pow(PLACES));
        let (shift, scaled) = (1075 - (bits >> 52), (bits & ((1 << 52) - 1) | 1 << 52) * scale);
        let n = (scaled + (1 << (shift - 1)) - 1 + (scaled >> shift & 1)) >> shift;
        self.short(n / scale);
        self.put(b".");
        self.store(&((digits(n % scale) | ZEROS) >> (8 * (8 - PLACES))).to_le_bytes(), PLACES as usize);
    }

    #[inline(always)]
    fn uuid(&mut self, seed: u64) {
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

#[inline(always)]
pub fn flat(cycle: u64, buffer: &mut [u8; 512]) -> &[u8] {
    let start = buffer.as_mut_ptr();
    let (mut out, seed) = (Out(start), hash(cycle));
    let pick = hash(spread(cycle / 40 % 25) | spread(seed) << 1);
    let slot = (pick % 3) as usize;
    let service = slot * usize::from((pick >> 32) as f64 / f64::from(u32::MAX) < [1.0, 0.9, 0.3][slot]);
    let (held, fragile) = (usize::from(seed % 10 > 8), usize::from(seed % 4 > 2));
    out.put(br#"{"meta": {"version": 2, "origin": "scanner", "units": {"weight": "kg", "volume": "l"}}, "depot": "#);
    out.int(hash(cycle % 40) % 1_000_000);
    out.put(br#", "parcel": ""#);
    out.uuid(cycle);
    out.put(br#"", "service": ""#);
    out.store([b"ground  ", b"express ", b"freight "][service], [6, 7, 7][service]);
    out.put(br#"", "ts": "#);
    out.int(1_760_000_000_000 + cycle / 1000 * 1000);
    out.put(br#", "scan": {"weight": "#);
    out.fixed::<2>(unit(seed) * 40.0 + 0.5);
    out.put(br#", "volume": "#);
    out.fixed::<1>(unit(hash(seed)) * 90.0 + 1.0);
    out.put(br#", "state": ""#);
    out.store([b"moving  ", b"held    "][held], 6 - 2 * held);
    out.put(br#""}, "fragile": "#);
    out.store([b"false}  ", b"true}   "][fragile], 6 - fragile);
    &buffer[..out.0.addr() - start.addr()]
}
