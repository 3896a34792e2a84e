//! Messages as text: a title, the line of source with a caret, further places, and the help.

use super::diagnostic::{Diagnostic, Suggestion};
use super::quote::{cut, drives_terminal, visible};
use super::source::Sources;
use super::span::Span;
use annotate_snippets::{AnnotationKind, Element, Level, Patch, Renderer, Snippet};

/// The most bytes of messages that are shown together. The count of the rest still fits in 4 KiB.
const MAX_BYTES: usize = 3900;
/// Characters of a long line shown on each side of a mistake.
const CONTEXT: usize = 60;
/// The most bytes of source that are shown with a fix.
const MAX_PATCHED: usize = 300;

impl Sources {
    pub fn warning(&self, diagnostic: &Diagnostic) -> String {
        self.draw("warning", diagnostic)
    }

    /// As many of the errors as fit, and the number of the others.
    pub(super) fn errors(&self, errors: &[Diagnostic]) -> String {
        let (mut text, mut shown) = (String::new(), 0);
        for drawn in errors.iter().map(|error| self.draw("error", error)) {
            if shown > 0 && text.len() + drawn.len() > MAX_BYTES {
                break;
            }
            text.extend([drawn.as_str(), "\n\n"]);
            shown += 1;
        }
        match (errors.len(), errors.len() - shown) {
            (all, 0) => text + &format!("error: {all} mistakes in all"),
            (all, rest) => text + &format!("error: {all} mistakes in all, {rest} of them not shown"),
        }
    }

    pub fn draw(&self, level: &str, diagnostic: &Diagnostic) -> String {
        let mut text = format!("{level}: {}", fitted(diagnostic.message(), 1000));
        let mut gutter = " ".to_owned();
        if let Some(span) = diagnostic.span() {
            gutter = " ".repeat(self.position(span).line().ilog10() as usize + 1);
            // The header is ours, since a line that was cut would give the renderer a wrong column.
            text += &format!("\n{gutter}--> {}{}", self.place(span), self.snippet(span, AnnotationKind::Primary));
        }
        let help = diagnostic.advice().map(|help| fitted(help, 600));
        let plain_help = help.as_ref().map_or(String::new(), |help| format!("\n{gutter} = help: {help}"));
        let mut rest = match help.zip(self.patched(diagnostic)) {
            Some((help, patched)) => format!("\nhelp: {help}{patched}"),
            None => plain_help.clone(),
        };
        for (note, span) in diagnostic.notes() {
            let snippet = self.snippet(*span, AnnotationKind::Context);
            rest += &format!("\nnote: {} at {}{snippet}", fitted(note, 200), self.place(*span));
        }
        text.push_str(if text.len() + rest.len() <= MAX_BYTES { &rest } else { &plain_help });
        text
    }

    fn place(&self, span: Span) -> String {
        fitted(&self.position(span).to_string(), 400)
    }

    /// The first line of a span, or the part of a long line around it, with the span marked.
    fn snippet(&self, span: Span, kind: AnnotationKind) -> String {
        let (head, tail) = self.line_around(span);
        let mut line = match head.char_indices().rev().nth(CONTEXT) {
            Some((at, _)) => format!("...{}", harmless(&head[at..])),
            None => harmless(head),
        };
        let from = line.len();
        let tail = cut(tail, 2 * CONTEXT);
        let (marked, after) = tail.split_at(tail.floor_char_boundary(span.end.saturating_sub(span.start) as usize));
        line += &harmless(marked);
        let to = line.len();
        line += &harmless(after);
        rendered(Snippet::source(&line).line_start(self.position(span).line()).annotation(kind.span(from..to)))
    }

    /// The replacements that make up a diagnostic's fix, in order.
    pub fn edits(&self, diagnostic: &Diagnostic) -> Option<Vec<(Span, String)>> {
        Some(match diagnostic.fix()? {
            Suggestion::Edits(edits) => edits.clone(),
            Suggestion::Respell { written, meant } => {
                vec![(diagnostic.span().filter(|&span| self.text(span) == written)?, meant.clone())]
            }
        })
    }

    /// The lines that a fix changes, as they would be, if they are few enough to show.
    fn patched(&self, diagnostic: &Diagnostic) -> Option<String> {
        let edits = self.edits(diagnostic)?;
        let (first, last) = (edits.first()?.0, edits.last()?.0);
        let start = first.start - self.line_around(first).0.len() as u32;
        let lines = self.text(Span { start, end: last.end + self.line_around(last.after()).1.len() as u32 });
        let is_plain = |text: &str| text.len() <= MAX_PATCHED && harmless(text) == text;
        let patch = |(span, text): (Span, String)| {
            let range = span.start.checked_sub(start)? as usize..span.end.checked_sub(start)? as usize;
            (lines.get(range.clone()).is_some() && is_plain(&text)).then(|| Patch::new(range, text))
        };
        let patches = edits.into_iter().map(patch).collect::<Option<Vec<_>>>()?;
        is_plain(lines)
            .then(|| rendered(Snippet::source(lines).line_start(self.position(first).line()).patches(patches)))
    }
}

/// The rows of a snippet, each after a line end.
fn rendered<'a>(snippet: impl Into<Element<'a>>) -> String {
    let drawn = Renderer::plain().term_width(1000).render(&[Level::ERROR.primary_title("").element(snippet)]);
    let rows = drawn.rsplit_once('\n').filter(|(_, last)| last.trim() == "|").map_or(&*drawn, |(rows, _)| rows);
    rows.lines().skip(1).flat_map(|row| ["\n", row]).collect()
}

/// Replaces non-ASCII control characters. The renderer itself shows the ASCII ones as symbols.
fn harmless(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii() && drives_terminal(c), "\u{fffd}")
}

/// Escapes a text and cuts its middle to fit `most` bytes. The end may name the row or the line.
fn fitted(text: &str, most: usize) -> String {
    let text = visible(text);
    if text.len() <= most {
        return text;
    }
    let (head, tail) = (text.floor_char_boundary(most * 3 / 4 - 3), text.ceil_char_boundary(text.len() - most / 4));
    format!("{}...{}", &text[..head], &text[tail..])
}
