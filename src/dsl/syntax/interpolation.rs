//! The placeholders of a string literal.

use super::ast::Segment;
use super::excerpt::Excerpt;
use super::lex::{Token, quoted_len};
use super::parser::{Context, Parser};
use crate::error::Result;
use crate::library::parse_field_format;
use smallvec::SmallVec;
use std::ops::Range;

/// The parts of a literal, or nothing if it stands as written.
pub(super) fn segments(literal: &Excerpt, context: &mut Context<'_>) -> Result<Option<Vec<Segment>>> {
    let before = context.mentions();
    let segments = scan(literal, context)?;
    if segments.is_none() {
        context.forget_since(before);
    }
    Ok(segments)
}

fn scan(literal: &Excerpt, context: &mut Context<'_>) -> Result<Option<Vec<Segment>>> {
    let text = &literal.text;
    let (mut segments, mut pending, mut from) = (SmallVec::<[_; 4]>::new(), String::new(), 0);
    let words = |text: String| (!text.is_empty()).then_some(Segment::Text(text));
    let mut mistake = None;
    while let Some(at) = text[from..].find(['{', '}']).map(|found| from + found) {
        let doubled = matches!(text.as_bytes()[at..], [b'{', b'{', ..] | [b'}', b'}', ..]);
        if doubled || text.as_bytes()[at] == b'}' {
            pending.push_str(&text[from..=at]);
            from = at + 1 + usize::from(doubled);
            continue;
        }
        let Some(close) = matching_brace(text.as_bytes(), at) else { return Ok(None) };
        let Some(placeholder) = placeholder(literal, at + 1..close, context)? else { return Ok(None) };
        segments.extend(words(std::mem::take(&mut pending) + &text[from..at]));
        segments.extend(placeholder.map_err(|error| _ = mistake.get_or_insert(error)));
        from = close + 1;
    }
    if let Some(mistake) = mistake {
        return Err(mistake);
    }
    Ok((!segments.is_empty()).then(|| {
        segments.extend(words(pending + &text[from..]));
        segments.into_vec()
    }))
}

fn matching_brace(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0usize;
    loop {
        match bytes.get(at)? {
            b'{' | b'(' | b'[' => depth += 1,
            b'}' if depth == 1 => return Some(at),
            b'}' | b')' | b']' => depth = Some(depth - 1).filter(|&depth| depth > 0)?,
            b'"' => at += quoted_len(&bytes[at..])? - 1,
            _ => {}
        }
        at += 1;
    }
}

/// The placeholder with this body, if it is well formed. The inner error counts only if the literal interpolates.
fn placeholder(literal: &Excerpt, body: Range<usize>, context: &mut Context<'_>) -> Result<Option<Result<Segment>>> {
    let mut parser = Parser::new(&literal.text[..body.end], body.start, &literal.origin, context, false);
    let starts_with_quote = parser.peek() == Token::Quoted;
    let value = match parser.nested(Parser::expression) {
        Ok(value) => value,
        Err(error) => return if parser.context.too_deep { Err(error) } else { Ok(None) },
    };
    let format = match parser.peek() {
        Token::End => "",
        Token::Mark(b':') if !starts_with_quote => parser.text[parser.next.range.end..].trim_end(),
        _ => return Ok(None),
    };
    // With every digit 0, no number is too large, and only the shape is judged.
    let shape = format.replace(|c: char| c.is_ascii_digit(), "0");
    Ok(parse_field_format(&shape)?.1.is_empty().then(|| match parse_field_format(format) {
        Ok((format, _)) => Ok(Segment::Placeholder(value, format)),
        Err(error) => Err(error.at(literal.origin.span(body))),
    }))
}
