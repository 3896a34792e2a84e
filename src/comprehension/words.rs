//! Words: the untyped items of word lists and strings.

use crate::diagnostics::{Diagnostic, Result, quoted};
use crate::value::{Type, Value};

/// The words of a string.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| c == ',' || c == ';' || c.is_ascii_whitespace()).filter(|word| !word.is_empty())
}

/// The type that a word has by itself.
pub(crate) fn type_of_word(word: &str) -> Type {
    let is_decimal = word.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    match word {
        _ if word.bytes().all(|byte| byte.is_ascii_digit()) && word.parse::<u64>().is_ok() => Type::U64,
        _ if word.starts_with('-') && word.parse::<i64>().is_ok() => Type::I64,
        _ if is_decimal && word.parse::<f64>().is_ok() => Type::F64,
        _ if word.eq_ignore_ascii_case("true") || word.eq_ignore_ascii_case("false") => Type::Bool,
        _ => Type::Str,
    }
}

/// A word as an element of type `ty`.
pub(crate) fn value_of_word(word: &str, ty: Type) -> Result<Value> {
    let value = match (ty, type_of_word(word)) {
        (Type::Str, _) => Some(word.into()),
        (Type::U64, Type::U64) => word.parse::<u64>().ok().map(Value::from),
        (Type::I64, Type::U64 | Type::I64) => word.parse::<i64>().ok().map(Value::from),
        (Type::F64, Type::U64 | Type::I64 | Type::F64) => word.parse::<f64>().ok().map(Value::from),
        (Type::Bool, Type::Bool) => Some(word.eq_ignore_ascii_case("true").into()),
        _ => None,
    };
    value.ok_or_else(|| {
        Diagnostic::new(format!("the word {} is not of type {ty}, which the words had at the start", quoted(word)))
    })
}

/// The `count:word` pairs of a string.
pub(crate) fn ratio_pairs(text: &str) -> impl Iterator<Item = Result<(u64, &str)>> + Clone {
    let pair = |pair| {
        let parsed = str::split_once(pair, ':').and_then(|(count, word)| Some((count.parse().ok()?, word)));
        parsed.ok_or_else(|| Diagnostic::new(format!("{} is no `count:word` pair", quoted(pair))))
    };
    words(text).map(pair)
}
