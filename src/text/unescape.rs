//! The backslash escapes of a program's strings.

use crate::diagnostics::{Diagnostic, Result};

/// The character of the escape that `text` starts with, and its length. Any other backslash is text.
pub(crate) fn read_escape(text: &str) -> Result<Option<(char, usize)>> {
    Ok(match text.as_bytes() {
        [b'\\', b'n', ..] => Some(('\n', 2)),
        [b'\\', b'r', ..] => Some(('\r', 2)),
        [b'\\', b't', ..] => Some(('\t', 2)),
        [b'\\', b'\\', ..] => Some(('\\', 2)),
        [b'\\', b'0', b'0'..=b'9', ..] => {
            let error = Diagnostic::new("`\\0` before a digit looks like an octal escape, and there are none");
            return Err(error.help("write a character in hex, as in `\\u{1b}` or `\\u{0}`, and a backslash as `\\\\`"));
        }
        [b'\\', b'0', ..] => Some(('\0', 2)),
        [b'\\', b'u', b'{', ..] => {
            let digits = text[3..].bytes().take_while(u8::is_ascii_hexdigit).count();
            let code = u32::from_str_radix(&text[3..3 + digits], 16).ok();
            let code = code.filter(|_| text[3 + digits..].starts_with('}'));
            Some((code.and_then(char::from_u32).ok_or_else(no_character)?, digits + 4))
        }
        _ => match code_unit(text) {
            // As in JSON, a surrogate pair is one character.
            Some(first) => match char::decode_utf16([first].into_iter().chain(code_unit(&text[6..]))).next() {
                Some(Ok(c)) => Some((c, 6 * c.len_utf16())),
                _ => return Err(no_character()),
            },
            None => None,
        },
    })
}

/// The number of the `\uXXXX` that `text` starts with.
fn code_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix("\\u")?.get(..4)?;
    u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

fn no_character() -> Diagnostic {
    Diagnostic::new("this `\\u` escape is no Unicode character")
        .help("write the character's number in hex, as in `\\u00e9` or `\\u{1F600}`, and a backslash as `\\\\`")
}
