//! The placeholders of a string literal.

use super::ast::{Segment, Suspect};
use super::excerpt::Excerpt;
use super::lex::{Token, quoted_len};
use super::parser::{ParseContext, Parser};
use crate::diagnostics::Result;
use crate::library::FieldFormat;
use crate::text::backticked_len;
use smallvec::SmallVec;
use std::ops::Range;

/// The segments of a literal, or `None` if it is not interpolated, and its suspect braces. The braces at the offsets
/// `escaped` are text.
pub(super) fn segments(
    literal: &Excerpt,
    escaped: &[usize],
    context: &mut ParseContext<'_>,
) -> Result<(Option<Vec<Segment>>, Vec<Suspect>)> {
    let before = context.checkpoint();
    let mut scan = Scan { literal, escaped, context, suspects: Vec::new() };
    let segments = scan.segments()?;
    if segments.is_none() {
        scan.note_inner_placeholders()?;
        scan.context.roll_back(before);
    }
    Ok((segments, scan.suspects))
}

struct Scan<'a, 'c> {
    literal: &'a Excerpt,
    escaped: &'a [usize],
    context: &'a mut ParseContext<'c>,
    suspects: Vec<Suspect>,
}

impl Scan<'_, '_> {
    fn is_escaped(&self, at: usize) -> bool {
        self.escaped.binary_search(&at).is_ok()
    }

    fn segments(&mut self) -> Result<Option<Vec<Segment>>> {
        let (text, bytes) = (&self.literal.text, self.literal.text.as_bytes());
        let (mut segments, mut pending, mut from) = (SmallVec::<[_; 4]>::new(), String::new(), 0);
        let words = |text: String| (!text.is_empty()).then_some(Segment::Text(text));
        let mut mistake = None;
        while let Some(at) = text[from..].find(['{', '}']).map(|found| from + found) {
            let doubled = bytes.get(at + 1) == Some(&bytes[at]) && !self.is_escaped(at) && !self.is_escaped(at + 1);
            let is_text = doubled || bytes[at] == b'}' || self.is_escaped(at);
            if let Some(len) = is_text.then_some(1).or_else(|| repetition_len(&text[at..])) {
                pending.push_str(&text[from..at + len]);
                from = at + len + usize::from(doubled);
                continue;
            }
            let Some(close) = matching_brace(bytes, at) else { return Ok(None) };
            let Some(placeholder) = self.placeholder(at + 1..close)? else { return Ok(None) };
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

    /// The placeholder with this body, if it is well formed. The inner error counts only if the literal interpolates.
    fn placeholder(&mut self, body: Range<usize>) -> Result<Option<Result<Segment>>> {
        let (Excerpt { text, origin }, (reads, calls)) = (self.literal, self.context.checkpoint());
        // With the fill `=`, the parser would see `:=`.
        let fill = text[body.clone()].rfind(":=").map(|colon| body.start + colon + 1);
        let end = fill.filter(|&fill| FieldFormat::parse(&text[fill..body.end]).is_ok()).unwrap_or(body.end);
        let mut parser = Parser::new(&text[..end], body.start, origin, self.context, false);
        let starts_with_quote = parser.peek() == Token::Quoted;
        let value = match parser.nested(Parser::expression) {
            Ok(value) => value,
            Err(error) => return if parser.context.too_deep { Err(error) } else { Ok(None) },
        };
        let start = match parser.peek() {
            Token::End => body.end,
            Token::Mark(b':') if !starts_with_quote => parser.next.range.end,
            _ => return Ok(None),
        };
        let format = text[start..body.end].trim_end();
        let (before, reads) = (&text[..body.start - 1], self.context.reads[reads..].to_vec());
        let may_be_template = before.ends_with(['$', '{']);
        // With every digit 0, no number is too large, and only the shape is judged.
        if FieldFormat::parse(&format.replace(|c: char| c.is_ascii_digit(), "0")).is_ok() {
            let is_unicode_class = before.ends_with("\\p") || before.ends_with("\\P");
            if !reads.is_empty() && !is_unicode_class {
                let span = origin.span(body.start - 1..body.end + 1);
                self.suspects.push(Suspect::Placeholder { reads, span, may_be_template });
            }
            let field = FieldFormat::parse(format).map_err(|error| error.at(origin.span(body)));
            return Ok(Some(field.map(|field| Segment::Placeholder(value, field))));
        }
        if !may_be_template && (!reads.is_empty() || self.context.calls.len() > calls) {
            let (format, span) = (format.to_owned(), origin.span(start..body.end));
            self.suspects.push(Suspect::Format { reads, format, span });
        }
        Ok(None)
    }

    /// Records each innermost pair of braces that is suspect.
    fn note_inner_placeholders(&mut self) -> Result<()> {
        let text = &self.literal.text;
        for (at, _) in text.match_indices('{') {
            let close = text[at + 1..].find(['{', '}']).map(|found| at + 1 + found);
            if let Some(close) = close.filter(|&close| text[close..].starts_with('}') && !self.is_escaped(at)) {
                self.placeholder(at + 1..close)?;
            }
        }
        Ok(())
    }
}

/// The length of the `{3}`, `{2,5}`, `{2,}` or `{,5}` that `text` starts with.
fn repetition_len(text: &str) -> Option<usize> {
    let counts = text[1..].trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = counts.strip_prefix(',').map_or(counts, |most| most.trim_start_matches(|c: char| c.is_ascii_digit()));
    let len = text.len() - rest.len();
    (rest.starts_with('}') && text[..len].contains(|c: char| c.is_ascii_digit())).then_some(len + 1)
}

fn matching_brace(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0usize;
    loop {
        match bytes.get(at..)? {
            [] => return None,
            // The fill of a format opens nothing.
            [b':', b'"' | b'`' | b'(' | b')' | b'[' | b']', b'<' | b'>' | b'^', b'0'..=b'9' | b'+' | b'#', ..]
                if depth == 1 =>
            {
                at += 2
            }
            [b'{' | b'(' | b'[', ..] => depth += 1,
            [b'}', ..] if depth == 1 => return Some(at),
            [b'}' | b')' | b']', ..] => depth = Some(depth - 1).filter(|&depth| depth > 0)?,
            [b'"', ..] => at += quoted_len(&bytes[at..])? - 1,
            [b'`', ..] => at += backticked_len(&bytes[at..]).unwrap_or(1) - 1,
            _ => {}
        }
        at += 1;
    }
}
