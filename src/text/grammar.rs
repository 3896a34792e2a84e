//! What the grammars of JSON, SQL and XML allow, as far as that must be checked while a text is written.

pub(crate) const SQL_OPERATORS: &str = "+-*/<>=~!@#%^&|`?";
/// An operator that holds one of these may end in `-`, so `!=-5` is the operator `!=-` and 5.
pub(crate) const GREEDY_OPERATORS: &str = "~!@#%^&|`?";

/// Whether `text` is a number in JSON's grammar, however large.
pub(crate) fn is_json_number(text: &str) -> bool {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let text = text.strip_prefix('-').unwrap_or(text);
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    let exponent = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    digits(whole) && (whole == "0" || !whole.starts_with('0')) && digits(fraction) && digits(exponent)
}

/// Whether a minus sign after this text would be no sign, but part of a comment or an operator.
pub(crate) fn takes_in_minus(text: &str) -> bool {
    let mut operator = text.chars().rev().take_while(|&c| SQL_OPERATORS.contains(c));
    text.ends_with('-') || operator.any(|c| GREEDY_OPERATORS.contains(c))
}

pub(crate) fn is_name_start(c: char) -> bool {
    matches!(c, ':' | 'A'..='Z' | '_' | 'a'..='z' | '\u{c0}'..='\u{d6}' | '\u{d8}'..='\u{f6}' | '\u{f8}'..='\u{2ff}'
        | '\u{370}'..='\u{37d}' | '\u{37f}'..='\u{1fff}' | '\u{200c}'..='\u{200d}' | '\u{2070}'..='\u{218f}'
        | '\u{2c00}'..='\u{2fef}' | '\u{3001}'..='\u{d7ff}' | '\u{f900}'..='\u{fdcf}' | '\u{fdf0}'..='\u{fffd}'
        | '\u{10000}'..='\u{effff}')
}

/// Whether `text` can be the start of a name, or else a later part of one, by XML 1.0.
pub(crate) fn fits_xml_name(text: &str, starts: bool) -> bool {
    let fits = |c| {
        is_name_start(c)
            || matches!(c, '-' | '.' | '0'..='9' | '\u{b7}' | '\u{300}'..='\u{36f}' | '\u{203f}' | '\u{2040}')
    };
    text.chars().all(fits) && (!starts || text.starts_with(is_name_start))
}
