//! The usual layout of a program. Only the white space between its pieces changes, and no line is joined or split.

mod alignment;
mod lines;
mod spacing;

use super::Delimiters;
use super::mistakes::Mistakes;
use super::modules::{Files, with_lf};
use super::syntax::pieces::{self, Kind, Piece};
use crate::diagnostics::{Diagnostic, Error, ErrorKind, quoted};

/// A piece, with what is to stand before it.
struct Word<'a> {
    text: &'a str,
    kind: Kind,
    starts_statement: bool,
    /// Whether it is one of the braces around statements.
    bounds_body: bool,
    /// The line ends before it, which are at most two.
    breaks: usize,
    /// The spaces before it, unless it starts a line.
    spaces: usize,
}

impl<'a> Word<'a> {
    /// Its text if it is an operator or punctuation, and else nothing.
    fn mark(&self) -> &'a str {
        if self.kind == Kind::Mark { self.text } else { "" }
    }

    fn is_keyword(&self, keyword: &str) -> bool {
        self.kind == Kind::Keyword && self.text == keyword
    }
}

/// The text of the file `name` in the usual layout, with its own kind of line end. Fails if it does not parse.
pub(crate) fn laid_out(name: &str, text: &str) -> Result<String, Error> {
    let (mark, text) = text.split_at(if text.starts_with('\u{feff}') { 3 } else { 0 });
    check_syntax(name, text)?;
    let source = with_lf(text.into());
    let pieces = pieces::read(&source).pieces;
    let mut words = words(text, &source, &pieces);
    spacing::space(&mut words);
    alignment::align(&mut words);
    let line_end = match text.find('\n') {
        _ if text.contains('\r') && !source.contains('\r') && !text.contains("\r\n") => "\r",
        Some(at) if text[..at].ends_with('\r') => "\r\n",
        _ => "\n",
    };
    let new = lines::written(&words, line_end);

    // In a `for` header a space can decide what is a word list.
    let new_source = with_lf(new.as_str().into());
    let again = pieces::read(&new_source);
    if again.has_mistakes || !meaning(&source, &pieces).eq(meaning(&new_source, &again.pieces)) {
        let error = Diagnostic::new(format!("{} would be read differently if it were laid out", quoted(name)));
        return Err(Error::new(ErrorKind::Compile, error.help("put the lists of its `for` headers in brackets")));
    }
    Ok(format!("{mark}{new}"))
}

fn check_syntax(name: &str, text: &str) -> Result<(), Error> {
    let (mut files, mut mistakes) = (Files::default(), Mistakes::default());
    mistakes.extend(
        files.parse(name, text.into(), &Delimiters::default()).map_or_else(|one| vec![one], |file| file.mistakes),
    );
    if mistakes.is_empty() { Ok(()) } else { Err(Error::refusal(files.sources, mistakes.in_source_order())) }
}

fn meaning<'a>(source: &'a str, pieces: &'a [Piece]) -> impl Iterator<Item = (&'a str, Kind, bool)> {
    pieces.iter().map(|piece| (&source[piece.range.clone()], piece.kind, piece.starts_statement))
}

/// The pieces of `source` as they are in `text`, which may have CRLF where `source` has LF.
fn words<'a>(text: &'a str, source: &str, pieces: &[Piece]) -> Vec<Word<'a>> {
    let dropped: Vec<_> = text.match_indices("\r\n").enumerate().map(|(earlier, (at, _))| at - earlier).collect();
    let in_text = |at: usize| at + dropped.partition_point(|&place| place < at);
    let mut end = None;
    let word = |piece: &Piece| {
        let gap = end.replace(piece.range.end).map(|end| &source[end..piece.range.start]);
        Word {
            text: &text[in_text(piece.range.start)..in_text(piece.range.end)],
            kind: piece.kind,
            starts_statement: piece.starts_statement,
            bounds_body: false,
            breaks: gap.map_or(1, |gap| gap.matches('\n').count().clamp(gap.contains('\r').into(), 2)),
            spaces: gap.map_or(0, |gap| gap.len().min(1)),
        }
    };
    pieces.iter().map(word).collect()
}
