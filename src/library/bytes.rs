//! Encodings, digests and bytes.

use super::prelude::*;
use super::splitmix64;
use super::strings::window;
use crate::text::write_hex_bytes;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use data_encoding::BASE32;
use md5::Md5;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use sha2::{Digest, Sha256};

const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Encoding uses the first entity that a character has.
const ENTITIES: [(u8, &str); 6] =
    [(b'&', "&amp;"), (b'<', "&lt;"), (b'>', "&gt;"), (b'"', "&quot;"), (b'\'', "&#x27;"), (b'\'', "&#39;")];

fn write_html_encoded(out: &mut String, text: &str) {
    let mut copied = 0;
    for (at, byte) in text.bytes().enumerate() {
        if let Some((_, entity)) = ENTITIES.iter().find(|&&(special, _)| special == byte) {
            out.extend([&text[copied..at], entity]);
            copied = at + 1;
        }
    }
    out.push_str(&text[copied..]);
}

fn write_html_decoded(out: &mut String, mut text: &str) {
    while let Some(at) = text.find('&') {
        let (before, rest) = text.split_at(at);
        let (byte, entity) = ENTITIES.into_iter().find(|(_, entity)| rest.starts_with(entity)).unwrap_or((b'&', "&"));
        out.push_str(before);
        out.push(byte.into());
        text = &rest[entity.len()..];
    }
    out.push_str(text);
}

fn hex_pair(pair: &[u8]) -> Option<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    Some((digit(pair[0])? << 4 | digit(pair[1])?) as u8)
}

/// Fills an empty buffer with the first `len` bytes of `le(H(x)) le(H(x + 1)) …`.
fn fill_hashed(out: &mut Vec<u8>, x: u64, len: usize) {
    out.resize(len.next_multiple_of(8), 0);
    for (k, word) in out.as_chunks_mut().0.iter_mut().enumerate() {
        *word = splitmix64(x.wrapping_add(k as u64)).to_le_bytes();
    }
    out.truncate(len);
}

nodes! {
    /// `&`, `<`, `>`, `"` and `'` become `&amp;`, `&lt;`, `&gt;`, `&quot;` and `&#x27;`.
    #[example(r#"html_encode("<b>{cycle} & up</b>")"#)]
    fn html_encode(text: &str) into out -> String { write_html_encoded(out, text) }

    /// Undoes `html_encode` in one pass, and reads `&#39;` too. Other entities stay.
    #[example(r#"html_decode("{cycle} &lt; 3 &amp;amp; up")"#)]
    fn html_decode(text: &str) into out -> String { write_html_decoded(out, text) }

    /// Each byte but ASCII letters, digits and `-_.~` becomes `%XX`, in upper case.
    #[example(r#"url_encode("café {cycle}/2")"#)]
    fn url_encode(text: &str) into out -> String { out.extend(utf8_percent_encode(text, URL_ESCAPED)) }

    /// `%` and two hex digits become that byte. All else stays, even `+`. Bad UTF-8 becomes U+FFFD.
    #[example(r#"url_decode("caf%C3%A9%20{cycle}")"#)]
    fn url_decode(text: &str) into out -> String { out.push_str(&percent_decode_str(text).decode_utf8_lossy()) }

    /// Two lower-case hex digits for each byte.
    #[example("to_hex(bytes_from_hash(cycle, 4))")]
    fn to_hex(bytes: &[u8]) into out -> String { write_hex_bytes(out, bytes, false) }

    /// A byte for each pair of hex digits, in either case. Other pairs, and an odd last byte, are skipped.
    #[example(r#"from_hex("C0ffee0{cycle}")"#)]
    fn from_hex(text: &str) into out -> Vec<u8> { out.extend(text.as_bytes().chunks_exact(2).filter_map(hex_pair)) }

    /// Base64 by RFC 4648, with the standard alphabet and padding.
    #[example("to_base64(bytes_from_hash(cycle, 4))")]
    fn to_base64(bytes: &[u8]) into out -> String { BASE64.encode_string(bytes, out) }

    /// Undoes `to_base64`. Any other text gives no bytes, even if it only lacks padding or holds white space.
    #[example(r#"from_base64("cm9{cycle}")"#)]
    fn from_base64(text: &str) into out -> Vec<u8> {
        if BASE64.decode_vec(text, out).is_err() {
            out.clear();
        }
    }

    /// Base32 by RFC 4648, in upper case and with padding.
    #[example("to_base32(bytes_from_hash(cycle, 4))")]
    fn to_base32(bytes: &[u8]) into out -> String { BASE32.encode_append(bytes, out) }

    /// Undoes `to_base32`, also for several padded groups in a row. Any other text gives no bytes, even if it only
    /// lacks padding or is in lower case.
    #[example(r#"from_base32(fixed_values_str(cycle, "ME======", "MFRA====", "me======"))"#)]
    fn from_base32(text: &str) into out -> Vec<u8> {
        let Ok(most) = BASE32.decode_len(text.len()) else { return };
        out.resize(most, 0);
        let len = BASE32.decode_mut(text.as_bytes(), out).unwrap_or(0);
        out.truncate(len);
    }

    /// The 32 bytes of the SHA-256 digest.
    #[example("sha256(u64_to_bytes(cycle))")]
    #[traits(COSTLY)]
    fn sha256(bytes: &[u8]) into out -> Vec<u8> { out.extend_from_slice(&Sha256::digest(bytes)) }

    /// The 16 bytes of the MD5 digest.
    #[example("md5(u64_to_bytes(cycle))")]
    #[traits(COSTLY)]
    fn md5(bytes: &[u8]) into out -> Vec<u8> { out.extend_from_slice(&Md5::digest(bytes)) }

    /// `le(x)`: eight bytes, least significant first.
    #[example("u64_to_bytes(cycle + 256)")]
    fn u64_to_bytes(x: u64) into out -> Vec<u8> { out.extend_from_slice(&x.to_le_bytes()) }

    /// The first `length` bytes of `le(H(key)) le(H(key + 1)) …`.
    #[example("bytes_from_hash(cycle, 12)")]
    #[traits(COSTLY)]
    fn bytes_from_hash(key: u64, const length: u64 = 8) into out -> Vec<u8>
    where { let len = checked_len(length, 1)?; }
    { fill_hashed(out, key, len) }

    /// The `length` bytes from `offset mod (size − length + 1)` of `bytes_from_hash(seed, size)`, or all of them if `length ≥ size`.
    #[example("byte_image_extract(hash(cycle), 4096, 8, 1)")]
    fn byte_image_extract(offset: u64, const size: u64, const length: u64, const seed: u64) -> &[u8]
    where {
        let mut image = Vec::new();
        fill_hashed(&mut image, seed, checked_len(size, 1)?);
    }
    { &image[window(offset, image.len(), length)] }

    /// The `length` bytes from number `start` on, or as many of them as there are.
    #[example("byte_slice(bytes_from_hash(cycle), 2, 4)")]
    fn byte_slice(bytes: &[u8], const start: u64 = 0, const length: u64 = 8) -> &[u8] {
        let [start, end] = [start, start.saturating_add(length)].map(|at| at.min(bytes.len() as u64) as usize);
        &bytes[start..end]
    }
}
