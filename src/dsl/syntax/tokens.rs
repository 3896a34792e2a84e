//! Counting tokens. Only the parser knows where templates begin and end, so the text is parsed once more.

use super::Delimiters;
use super::ast::Interner;
use super::excerpt::Origin;
use super::lex::Token;
use super::parser::{ParseContext, Parser};

/// How many tokens of each kind a program has, commonest first. Template text does not count.
pub(crate) fn count_tokens(text: &str, delimiters: &Delimiters) -> Vec<(&'static str, usize)> {
    let mut names = Interner::default();
    let mut context = ParseContext::new(&mut names, delimiters, false);
    context.taken = Some(Vec::new());
    Parser::new(text, 0, &Origin::file(0), &mut context, true).program();
    let mut taken = context.taken.unwrap_or_default();
    taken.sort_by_key(|(span, _)| span.start);
    let (mut counts, mut end) = (indexmap::IndexMap::<_, usize>::new(), 0);
    for (span, token) in taken {
        // Some are taken twice, and those of placeholders lie within a string.
        if span.start >= end {
            *counts.entry(kind(token)).or_default() += 1;
            end = span.end;
        }
    }
    counts.sort_by(|_, a, _, b| b.cmp(a));
    counts.into_iter().collect()
}

fn kind(token: Token) -> &'static str {
    match token {
        Token::Word => "word",
        Token::Integer(_) => "integer",
        Token::Float(_) => "float",
        Token::Duration => "duration",
        Token::Quoted | Token::Heredoc => "string",
        Token::Operator(_) => "operator",
        _ => "punctuation",
    }
}
