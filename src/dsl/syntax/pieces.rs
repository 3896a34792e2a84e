//! A text cut into pieces as the parser reads it, comments too, for the formatter and for editors.

use super::Delimiters;
use super::ast::{Body, Interner};
use super::excerpt::Origin;
use super::lex::{Token, lex};
use super::parser::{ParseContext, Parser};
use crate::diagnostics::Span;
use foldhash::HashSet;
use std::cmp::Reverse;
use std::ops::Range;

/// What the parser knows of a stretch of text, beyond its tokens.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Name,
    /// The first token of a statement.
    Statement,
    /// A word list or a tile's block, which is not made of tokens.
    Verbatim,
    /// From the `{` of a body up to its `}`.
    Body,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Name,
    Keyword,
    Number,
    /// A string, a word list or a tile's block.
    Text,
    /// An operator or punctuation.
    Mark,
    Comment,
}

pub(crate) struct Piece {
    pub range: Range<usize>,
    pub kind: Kind,
    pub starts_statement: bool,
}

pub(crate) struct Reading {
    pub items: Body,
    pub names: Interner,
    /// In order. Only white space lies between them.
    pub pieces: Vec<Piece>,
    /// Where each name starts, in the holes of texts too.
    pub name_starts: HashSet<usize>,
    /// In the order of their starts.
    pub bodies: Vec<Range<usize>>,
    pub has_mistakes: bool,
}

pub(crate) fn read(text: &str) -> Reading {
    let (mut names, delimiters) = (Interner::default(), Delimiters::default());
    let mut context = ParseContext::new(&mut names, &delimiters, false);
    context.taken = Some(Vec::new());
    let items = Parser::new(text, 0, &Origin::file(0), &mut context, true).program().into();
    let ParseContext { taken, parts, mistakes, .. } = context;

    let range = |span: Span| span.start as usize..span.end as usize;
    let ranges = |wanted| parts.iter().filter(move |(_, part)| *part == wanted).map(|&(span, _)| range(span));
    let starts = |part| ranges(part).map(|range| range.start).collect::<HashSet<_>>();
    let (name_starts, statements) = (starts(Part::Name), starts(Part::Statement));
    let tokens = taken.into_iter().flatten().map(|(span, token)| match kind(token) {
        Kind::Name if !name_starts.contains(&(span.start as usize)) => (range(span), Kind::Keyword),
        kind => (range(span), kind),
    });
    let mut known: Vec<_> = ranges(Part::Verbatim).map(|range| (range, Kind::Text)).chain(tokens).collect();
    known.sort_by_key(|(range, _)| (range.start, Reverse(range.end)));

    let (mut pieces, mut end) = (Vec::new(), 0);
    for (range, kind) in known {
        // The tokens of holes lie within a text.
        if range.start >= end && text.get(range.clone()).is_some() {
            pieces.extend(passed_over(&text[..range.start], end));
            end = range.end;
            pieces.push(Piece { starts_statement: statements.contains(&range.start), range, kind });
        }
    }
    pieces.extend(passed_over(text, end));
    let mut bodies: Vec<_> = ranges(Part::Body).collect();
    bodies.sort_by_key(|body| body.start);
    Reading { items, names, pieces, name_starts, bodies, has_mistakes: !mistakes.is_empty() }
}

fn kind(token: Token) -> Kind {
    match token {
        Token::Word => Kind::Name,
        Token::Integer(_) | Token::Float(_) | Token::Duration => Kind::Number,
        Token::Quoted | Token::Heredoc => Kind::Text,
        _ => Kind::Mark,
    }
}

/// What the parser did not take from the byte `at` on: comments, and the rest of a statement with a mistake.
fn passed_over(text: &str, mut at: usize) -> impl Iterator<Item = Piece> {
    std::iter::from_fn(move || {
        let rest = text[at..].trim_start();
        let line = || rest.find(['\n', '\r']).unwrap_or(rest.len());
        let (kind, len) = match rest.as_bytes() {
            [] => return None,
            [b'#', ..] | [b'/', b'/', ..] => (Kind::Comment, line()),
            [b'/', b'*', ..] => (Kind::Comment, rest[2..].find("*/").map_or(rest.len(), |end| end + 4)),
            _ => {
                // A stray quote spoils only its line.
                let lexeme = lex(if rest.starts_with(['"', '\'']) { &rest[..line()] } else { rest }, 0, true);
                match lexeme.token {
                    Token::Bad(_) if rest.starts_with("<<<") => (Kind::Text, rest.len()),
                    Token::Bad(_) if rest.starts_with(['"', '\'']) => (Kind::Text, line()),
                    token => (kind(token), lexeme.range.end),
                }
            }
        };
        let start = text.len() - rest.len();
        at = start + len;
        Some(Piece { range: start..at, kind, starts_statement: false })
    })
}
