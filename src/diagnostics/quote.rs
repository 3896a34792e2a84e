//! Shortening and escaping a user's text for a message.

/// At most `most` characters of a text, with `...` where it was cut.
pub(crate) fn cut(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((at, _)) => format!("{}...", &text[..at]),
        None => text.to_owned(),
    }
}

/// A user's text, ready to stand in a message: cut short and between backquotes.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", cut(text, 120))
}

/// Whether a character is a control, or turns the direction of the text or breaks its line.
pub(crate) fn drives_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes control characters, so that a user's text cannot drive the terminal.
pub(crate) fn visible(text: &str) -> String {
    escape_where(text, drives_terminal)
}

pub(crate) fn escape_where(text: &str, is_unsafe: impl Fn(char) -> bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}
