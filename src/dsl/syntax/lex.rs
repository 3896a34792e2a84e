//! Tokens, read one at a time: a `for` header and a tile's body have rules of their own, which the parser applies.

use super::ast::Binary;
use crate::text::backticked_len;
use crate::value::is_duration_unit;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token {
    /// A name in backticks is one too. Its spelling has them, so it is never a keyword.
    Word,
    Integer(u64),
    Float(f64),
    Duration,
    Quoted,
    Heredoc,
    Operator(Binary),
    /// One of `( ) [ ] { } , : . = ! ;`
    Mark(u8),
    Define,
    Arrow,
    Dots,
    DotsEqual,
    Ellipsis,
    End,
    /// A lexical error, which is reported only if the parser reaches it.
    Bad(&'static str),
}

#[derive(Clone, Debug)]
pub(super) struct Lexeme {
    pub token: Token,
    pub range: Range<usize>,
    pub starts_line: bool,
}

pub(super) const UNCLOSED_STRING: &str = "this string is never closed";
pub(super) const UNCLOSED_NAME: &str = "this name in backticks is never closed";
pub(super) const NO_NAME: &str = "a name in backticks cannot be empty, or hold U+0000";

static IS_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

pub(super) fn is_word_start(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

/// The length of the run of letters, digits and `_` that `text` starts with.
pub(super) fn word_len(text: &str) -> usize {
    text.bytes().position(|byte| !IS_IN_WORD[usize::from(byte)]).unwrap_or(text.len())
}

/// The length of the quoted string that `text` starts with, if it is closed.
pub(super) fn quoted_len(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *text.get(at)? != text[0] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

/// The first token at or after `from`.
pub(super) fn lex(text: &str, from: usize, comments: bool) -> Lexeme {
    let (bytes, mut start, mut starts_line) = (text.as_bytes(), from, false);
    loop {
        let gap = match bytes[start..] {
            [b' ', ..] => {
                start += 1;
                continue;
            }
            [b'#', ..] | [b'/', b'/', ..] if comments => text[start..].find(['\n', '\r']).or(Some(text.len() - start)),
            [b'/', b'*', ..] if comments => text[start + 2..].find("*/").map(|at| at + 4),
            [b'!'..=b'~', ..] | [] => None,
            _ => text[start..].chars().next().filter(|c| c.is_whitespace()).map(char::len_utf8),
        };
        let Some(gap) = gap else { break };
        starts_line |= bytes[start..start + gap].iter().any(|byte| matches!(byte, b'\n' | b'\r'));
        start += gap;
    }
    let (token, len) = token(&text[start..], comments);
    Lexeme { token, range: start..start + len, starts_line }
}

fn token(text: &str, comments: bool) -> (Token, usize) {
    use Binary::*;
    let operator = |operator: Binary| (Token::Operator(operator), operator.text().len());
    match text.as_bytes() {
        [] => (Token::End, 0),
        [first, ..] if is_word_start(*first) => (Token::Word, word_len(text)),
        [b'`', ..] => match backticked_len(text.as_bytes()) {
            None => (Token::Bad(UNCLOSED_NAME), 1),
            Some(len) if len == 2 || text[..len].contains('\0') => (Token::Bad(NO_NAME), len),
            Some(len) => (Token::Word, len),
        },
        [b'0'..=b'9', ..] => number(text),
        [b'"' | b'\'', ..] => {
            quoted_len(text.as_bytes()).map_or((Token::Bad(UNCLOSED_STRING), 1), |len| (Token::Quoted, len))
        }
        [b'<', b'<', b'<', ..] => match text[3..].find(">>>") {
            Some(at) => (Token::Heredoc, 3 + at + text[3 + at..].bytes().take_while(|&byte| byte == b'>').count()),
            None => (Token::Bad("this heredoc is never closed by `>>>`"), 3),
        },
        [b'/', b'*', ..] if comments => (Token::Bad("this comment is never closed by `*/`"), 2),
        [b':', b'=', ..] => (Token::Define, 2),
        [b'-', b'>', ..] => (Token::Arrow, 2),
        [b'.', b'.', b'.', ..] | [0xe2, 0x80, 0xa6, ..] => (Token::Ellipsis, 3),
        [b'.', b'.', b'=', ..] => (Token::DotsEqual, 3),
        [b'.', b'.', ..] => (Token::Dots, 2),
        [b'|', b'|', ..] => operator(Or),
        [b'&', b'&', ..] => operator(And),
        [b'=', b'=', ..] => operator(Eq),
        [b'!', b'=', ..] => operator(Ne),
        [b'<', b'=', ..] => operator(Le),
        [b'>', b'=', ..] => operator(Ge),
        [b'<', b'<', ..] => operator(Shl),
        [b'>', b'>', ..] => operator(Shr),
        [b'*', b'*', ..] => operator(Pow),
        [b'<', ..] => operator(Lt),
        [b'>', ..] => operator(Gt),
        [b'|', ..] => operator(BitOr),
        [b'^', ..] => operator(BitXor),
        [b'&', ..] => operator(BitAnd),
        [b'+', ..] => operator(Add),
        [b'-', ..] => operator(Sub),
        [b'*', ..] => operator(Mul),
        [b'/', ..] => operator(Div),
        [b'%', ..] => operator(Rem),
        [mark @ (b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b':' | b'.' | b'=' | b'!' | b';'), ..] => {
            (Token::Mark(*mark), 1)
        }
        [0xe2, 0x80, 0x98 | 0x99 | 0x9c | 0x9d, ..] => {
            (Token::Bad("a string needs straight quotes, not typographic ones"), 3)
        }
        _ => (Token::Bad("this character has no meaning here"), text.ceil_char_boundary(1)),
    }
}

/// The end of the digits from `at` on, which may have single `_` between them.
fn digits_end(bytes: &[u8], mut at: usize, is_digit: fn(&u8) -> bool) -> usize {
    let start = at;
    while bytes
        .get(at)
        .is_some_and(|byte| is_digit(byte) || *byte == b'_' && at > start && bytes.get(at + 1).is_some_and(is_digit))
    {
        at += 1;
    }
    at
}

pub(super) const UNKNOWN_SUFFIX: &str = "a number may end only in K, M, G, T, P, Ki, Mi, Gi, Ti, Pi, m, u or n, \
                              and a duration in one of ns, us, ms, s, min, h and d";
const TOO_LARGE: Token = Token::Bad("this integer is above 18446744073709551615, the greatest u64");

fn number(text: &str) -> (Token, usize) {
    let bytes = text.as_bytes();
    let integer = |digits: &[u8], radix: u32| {
        let mut values = digits.iter().filter_map(|&digit| char::from(digit).to_digit(radix));
        values.try_fold(0u64, |n, digit| n.checked_mul(radix.into())?.checked_add(digit.into()))
    };
    if let [b'0', b'x' | b'X', digit, ..] = bytes
        && digit.is_ascii_hexdigit()
    {
        let end = digits_end(bytes, 2, u8::is_ascii_hexdigit);
        return match word_len(&text[end..]) {
            0 => (integer(&bytes[2..end], 16).map_or(TOO_LARGE, Token::Integer), end),
            more => (Token::Bad("a hex number has only hex digits"), end + more),
        };
    }
    let whole = digits_end(bytes, 0, u8::is_ascii_digit);
    let mut end = whole;
    if let [b'.', b'0'..=b'9', ..] = bytes[end..] {
        end = digits_end(bytes, end + 1, u8::is_ascii_digit);
    }
    if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = bytes[end..] {
        end = digits_end(bytes, end + 1 + usize::from(!bytes[end + 1].is_ascii_digit()), u8::is_ascii_digit);
    }
    let suffix = &text[end..end + word_len(&text[end..])];
    let float = || text[..end].replace('_', "").parse::<f64>().expect("the digits were checked");
    let whole_if_it_is =
        |x: f64| if x.fract() == 0.0 && x < u64::MAX as f64 { Token::Integer(x as u64) } else { Token::Float(x) };
    let token = match (scale(suffix), end == whole) {
        (None, _) if is_duration_unit(suffix) => Token::Duration,
        (None, _) => Token::Bad(UNKNOWN_SUFFIX),
        (Some(Scale::Times(factor)), true) => {
            integer(&bytes[..end], 10).and_then(|n| n.checked_mul(factor)).map_or(TOO_LARGE, Token::Integer)
        }
        (Some(Scale::Over(divisor)), true) => Token::Float(float() / divisor),
        (Some(Scale::Times(1)), false) => Token::Float(float()),
        (Some(Scale::Times(factor)), false) => whole_if_it_is(float() * factor as f64),
        (Some(Scale::Over(divisor)), false) => whole_if_it_is(float() / divisor),
    };
    (token, end + suffix.len())
}

/// A decimal integer as a program would write it, with `_` and a suffix. As in a cast, a `+` may come first.
pub(crate) fn count(text: &str) -> Option<u64> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let is_decimal = text.starts_with(|c: char| c.is_ascii_digit()) && !text.contains(['x', 'X']);
    match is_decimal.then(|| number(text))? {
        (Token::Integer(n), len) if len == text.len() => Some(n),
        _ => None,
    }
}

enum Scale {
    Times(u64),
    Over(f64),
}

fn scale(suffix: &str) -> Option<Scale> {
    let power = |letter: &u8| b"KMGTP".iter().position(|known| known == letter).map(|index| index as u32 + 1);
    Some(match suffix.as_bytes() {
        [] => Scale::Times(1),
        [b'm'] => Scale::Over(1e3),
        [b'u'] => Scale::Over(1e6),
        [b'n'] => Scale::Over(1e9),
        [letter] => Scale::Times(1000u64.pow(power(letter)?)),
        [letter, b'i'] => Scale::Times(1024u64.pow(power(letter)?)),
        _ => return None,
    })
}
