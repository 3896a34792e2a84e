//! Encodings, digests and bytes.

use super::strings::{window, window_len};
use crate::comprehension::splitmix64;
use crate::library::prelude::*;
use crate::text::write_hex_bytes;
use data_encoding::{BASE32, BASE64, Encoding, HEXLOWER_PERMISSIVE};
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

/// What looks like an entity at the start of `text`, which is an `&`.
fn leading_entity(text: &str) -> Option<&str> {
    let name = text[1..].bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'#').count();
    (name > 0 && text[1 + name..].starts_with(';')).then(|| &text[..name + 2])
}

fn write_html_decoded(out: &mut String, mut text: &str) -> Result<()> {
    while let Some(at) = text.find('&') {
        let (before, rest) = text.split_at(at);
        let (byte, entity) = match leading_entity(rest) {
            None => (b'&', "&"),
            Some(found) => match ENTITIES.into_iter().find(|&(_, entity)| entity == found) {
                Some(known) => known,
                None => bail!("the entity {} is none that `html_encode` writes", quoted(found);
                    help "replace it first, as in `regex_replace(text, \"&eacute;\", \"é\")`"),
            },
        };
        out.push_str(before);
        out.push(byte.into());
        text = &rest[entity.len()..];
    }
    out.push_str(text);
    Ok(())
}

/// Fills an empty buffer, and tells whether the text is valid.
fn decode(encoding: &Encoding, text: &str, out: &mut Vec<u8>) -> bool {
    let Ok(most) = encoding.decode_len(text.len()) else { return false };
    out.resize(most, 0);
    encoding.decode_mut(text.as_bytes(), out).map(|len| out.truncate(len)).is_ok()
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
    #![family("Encodings, digests and bytes")]
    #![topic(Bits, 2)]

    /// Text escaped for HTML. `&`, `<`, `>`, `"` and `'` become `&amp;`, `&lt;`, `&gt;`, `&quot;` and `&#x27;`.
    #[example(r#"html_encode("<b>{cycle} & up</b>")"#)]
    fn html_encode(text: &str) into out -> String { write_html_encoded(out, text) }

    /// Undoes `html_encode` in one pass, and reads `&#39;` too. Any other entity fails.
    #[example(r#"html_decode("{cycle} &lt; 3 &amp;amp; up")"#)]
    fn html_decode(text: &str) into out -> Result<String> { write_html_decoded(out, text) }

    /// Text escaped for a URL. Each byte but ASCII letters, digits and `-_.~` becomes `%XX`, in upper case.
    #[example(r#"url_encode("café {cycle}/2")"#)]
    fn url_encode(text: &str) into out -> String { out.extend(utf8_percent_encode(text, URL_ESCAPED)) }

    /// Text with the escapes of a URL undone. `%` and two hex digits become that byte. All else stays, even `+`. It
    /// fails unless the result is UTF-8.
    #[example(r#"url_decode("caf%C3%A9%20{cycle}")"#)]
    fn url_decode(text: &str) into out -> Result<String> {
        let Ok(decoded) = percent_decode_str(text).decode_utf8() else {
            bail!("the escapes of {} are not UTF-8", quoted(text); help "escape each byte of the UTF-8: `é` is `%C3%A9`, not `%E9`");
        };
        out.push_str(&decoded);
        Ok(())
    }

    /// Two lower-case hex digits for each byte.
    #[example("to_hex(bytes_from_hash(cycle, 4))")]
    fn to_hex(bytes: &[u8]) into out -> String { write_hex_bytes(out, bytes, false) }

    /// A byte for each pair of hex digits, in either case. Any other text fails.
    #[example(r#"from_hex("C0ffee0{cycle % 10}")"#)]
    fn from_hex(text: &str) into out -> Result<Vec<u8>> {
        if !decode(&HEXLOWER_PERMISSIVE, text, out) {
            bail!("{} is not hex", quoted(text); help "write two digits for each byte and nothing else, as in `0aff`");
        }
        Ok(())
    }

    /// Base64 by RFC 4648, with the standard alphabet and padding.
    #[example("to_base64(bytes_from_hash(cycle, 4))")]
    fn to_base64(bytes: &[u8]) into out -> String { BASE64.encode_append(bytes, out) }

    /// Undoes `to_base64`. Any other text fails, even if it only lacks padding or holds white space.
    #[example(r#"from_base64("cm9{cycle % 10}")"#)]
    fn from_base64(text: &str) into out -> Result<Vec<u8>> {
        // The crate would take padding in the middle, as in `YQ==YQ==`.
        if text.trim_end_matches('=').contains('=') || !decode(&BASE64, text, out) {
            bail!("{} is not Base64", quoted(text);
                help "write only letters, digits, `+` and `/`, padded with `=` to a multiple of 4, as in `YQ==`");
        }
        Ok(())
    }

    /// Base32 by RFC 4648, in upper case and with padding.
    #[example("to_base32(bytes_from_hash(cycle, 4))")]
    fn to_base32(bytes: &[u8]) into out -> String { BASE32.encode_append(bytes, out) }

    /// Undoes `to_base32`, also for several padded groups in a row. Any other text fails, even if it only lacks padding
    /// or is in lower case.
    #[example(r#"from_base32(fixed_values_str(cycle, "ME======", "MFRA====", "MFRGG==="))"#)]
    fn from_base32(text: &str) into out -> Result<Vec<u8>> {
        if !decode(&BASE32, text, out) {
            bail!("{} is not Base32", quoted(text);
                help "write only `A` to `Z` and `2` to `7`, padded with `=` to a multiple of 8, as in `ME======`");
        }
        Ok(())
    }

    /// The 32 bytes of the SHA-256 digest.
    #[example("sha256(u64_to_bytes(cycle))")]
    #[flags(COSTLY)]
    fn sha256(bytes: &[u8]) into out -> Vec<u8> { out.extend_from_slice(&Sha256::digest(bytes)) }

    /// The 16 bytes of the MD5 digest.
    #[example("md5(u64_to_bytes(cycle))")]
    #[flags(COSTLY)]
    fn md5(bytes: &[u8]) into out -> Vec<u8> { out.extend_from_slice(&Md5::digest(bytes)) }

    /// The eight bytes of `x`, least significant first.
    #[example("u64_to_bytes(cycle + 256)")]
    fn u64_to_bytes(x: u64) into out -> Vec<u8> { out.extend_from_slice(&x.to_le_bytes()) }

    /// `length` random bytes, which `key` picks. They are the eight of `hash(key)`, the eight of `hash(key + 1)` and so
    /// on, each least significant first.
    #[example("bytes_from_hash(cycle, 12)")]
    #[flags(COSTLY)]
    fn bytes_from_hash(key: u64, const length: u64 = 8) into out -> Vec<u8>
    where { let len = checked_len(length, 1)?; }
    { fill_hashed(out, key, len) }

    /// A stretch of a fixed block of random bytes. It is the `length` bytes from `offset mod (size − length + 1)` of
    /// `bytes_from_hash(seed, size)`. `length > size` is refused.
    #[example("byte_image_extract(hash(cycle), 4096, 8, 1)")]
    fn byte_image_extract(offset: u64, const size: u64, const length: u64, const seed: u64) -> &[u8]
    where {
        let length = window_len(length, size)?;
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
