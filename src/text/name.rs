//! Names in backticks, as programs and MySQL write them, and names within paths.

use std::borrow::Cow;
use std::fmt::Write;

/// A name between backticks, with each of its own doubled.
pub(crate) fn in_backticks(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// A name as it is if it is one word, and else in backticks.
pub(crate) fn as_word(name: &str) -> Cow<'_, str> {
    let is_word = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_word { name.into() } else { in_backticks(name).into() }
}

/// The length of the name in backticks that `text` starts with, if it does and that is closed.
pub(crate) fn backticked_len(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    while text.get(at) == Some(&b'`') {
        at += memchr::memchr(b'`', &text[at + 1..])? + 2;
    }
    (at > 0).then_some(at)
}

/// The name that a spelling stands for.
pub(crate) fn without_backticks(spelling: &str) -> Cow<'_, str> {
    match backticked_len(spelling.as_bytes()) == Some(spelling.len()) {
        true => spelling[1..spelling.len() - 1].replace("``", "`").into(),
        false => spelling.into(),
    }
}

/// A name as one part of a path, which is neither hidden nor leads elsewhere. What could do that is written `%2F`.
pub(crate) fn as_file_name(name: &str) -> String {
    let mut file = String::new();
    for (at, c) in name.char_indices() {
        let is_at_edge = at == 0 || at + 1 == name.len();
        if c.is_control() || "\"#%'*/:<=>?[\\]^{|".contains(c) || is_at_edge && matches!(c, '.' | ' ') {
            c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| _ = write!(file, "%{byte:02X}"));
        } else {
            file.push(c);
        }
    }
    file
}
