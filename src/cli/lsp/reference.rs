//! The name at a place, with the path that leads to it. It is read from the text, which need not parse.

use std::ops::Range;

pub(super) struct Reference<'a> {
    /// It is empty if no name is there yet.
    pub name: &'a str,
    pub bytes: Range<usize>,
    /// The names before it, as in `orders[k].lines[0].`, if it follows a dot. After a call there are none.
    pub path: Option<Vec<&'a str>>,
    pub is_call: bool,
    /// Whether it is the label of an argument.
    pub is_label: bool,
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl Reference<'_> {
    pub fn at(text: &str, at: usize) -> Reference<'_> {
        let bytes = backticked(text, at).unwrap_or_else(|| {
            text[..at].trim_end_matches(is_in_word).len()..text.len() - text[at..].trim_start_matches(is_in_word).len()
        });
        let (before, after) = (&text[..bytes.start], &text[bytes.end..]);
        let mut rest = before_dot(before);
        let mut path = rest.map(|_| Vec::new());
        while let Some((before, name)) = rest.and_then(last_name) {
            path.get_or_insert_default().push(name);
            rest = before_dot(before);
        }
        path.iter_mut().for_each(|names| names.reverse());
        let is_label = after.starts_with(':') && before.trim_end().ends_with(['(', ',']);
        Reference { name: &text[bytes.clone()], bytes, path, is_call: after.starts_with('('), is_label }
    }
}

/// The name in backticks around a byte.
fn backticked(text: &str, at: usize) -> Option<Range<usize>> {
    let mut start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    loop {
        start += text.get(start..text.ceil_char_boundary(at + 1))?.find('`')?;
        let end = start + crate::text::backticked_len(&text.as_bytes()[start..])?;
        if at <= end {
            return Some(start..end).filter(|name| !text[name.clone()].contains('\n'));
        }
        start = end;
    }
}

/// The text without the dot that it ends in, unless that is of a range.
fn before_dot(text: &str) -> Option<&str> {
    text.strip_suffix('.').filter(|rest| !rest.ends_with('.'))
}

/// Splits off the `name` or `name[…]` that a text ends in.
fn last_name(mut text: &str) -> Option<(&str, &str)> {
    if text.ends_with(']') {
        let mut depth = 0;
        let is_opening = |c| {
            depth += i32::from(c == ']') - i32::from(c == '[');
            depth == 0
        };
        text = &text[..text.rfind(is_opening)?];
    }
    let start = match text.ends_with('`') {
        true => backticked(text, text.len())?.start,
        false => text.trim_end_matches(is_in_word).len(),
    };
    (start < text.len()).then(|| text.split_at(start))
}
