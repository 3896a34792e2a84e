//! Source files, and positions in them.

use crate::error::{Diagnostic, Error, ErrorKind, Position, cut};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::sync::Arc;

/// The most source text that one program may have, module files included.
const MAX_SOURCE_BYTES: usize = 1 << 30;
/// Characters of a long line shown on each side of a mistake.
const CONTEXT: usize = 60;

/// A stretch of source. All files of a program share one run of offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start, end: other.end.max(self.start) }
    }
}

/// A place in the source, and what is called there.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub subject: String,
    pub span: Span,
    pub is_tile: bool,
}

impl Site {
    /// A failure as the user gets it, in the same words on every engine.
    #[cold]
    pub fn blame(site: &Option<Arc<Site>>, failure: Diagnostic) -> Diagnostic {
        match site {
            Some(site) if failure.span().is_none() => {
                failure.within(format_args!("{} failed", site.subject)).at(site.span)
            }
            _ => failure,
        }
    }
}

struct File {
    name: String,
    text: Arc<str>,
    offset: u32,
}

/// Every file that a program was compiled from.
#[derive(Default)]
pub(crate) struct Sources {
    files: Vec<File>,
}

impl Sources {
    /// Registers a file and gives the offset of its first byte.
    pub fn add(&mut self, name: &str, text: Arc<str>) -> Result<u32, Diagnostic> {
        let offset = self.len();
        if offset + text.len() > MAX_SOURCE_BYTES {
            return Err(Diagnostic::new(format!("`{name}` takes the program past 1 GiB of source")));
        }
        self.files.push(File { name: name.to_owned(), text, offset: offset as u32 });
        Ok(offset as u32)
    }

    /// The offset after the last file.
    pub fn len(&self) -> usize {
        // The gap keeps the end of one file apart from the start of the next.
        self.files.last().map_or(0, |file| file.offset as usize + file.text.len() + 1)
    }

    /// The name of the program's file without its folder and extension, or `rows` if it came from none.
    pub fn stem(&self) -> &str {
        let name = self.files.first().map(|file| file.name.as_str()).filter(|name| !name.starts_with('<'));
        name.and_then(|name| std::path::Path::new(name).file_stem()?.to_str()).unwrap_or("rows")
    }

    /// The name, text and offset of each file, the program's own first.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str, u32)> {
        self.files.iter().map(|file| (file.name.as_str(), &*file.text, file.offset))
    }

    /// What is written in a span.
    pub fn text(&self, span: Span) -> &str {
        let file = self.file_of(span);
        file.text.get((span.start - file.offset) as usize..span.end.saturating_sub(file.offset) as usize).unwrap_or("")
    }

    fn file_of(&self, span: Span) -> &File {
        &self.files[self.files.partition_point(|file| file.offset <= span.start) - 1]
    }

    pub fn error(&self, kind: ErrorKind, diagnostic: &Diagnostic) -> Error {
        let (position, rendered) = self.render(Level::ERROR, diagnostic);
        Error::from_parts(kind, cut(diagnostic.message(), 1000), position, rendered)
    }

    pub fn warning(&self, diagnostic: &Diagnostic) -> String {
        self.render(Level::WARNING, diagnostic).1
    }

    pub fn position(&self, span: Span) -> Position {
        self.locate(span).0
    }

    fn render(&self, level: Level<'static>, diagnostic: &Diagnostic) -> (Option<Position>, String) {
        let mut text = title(level.clone(), diagnostic.message());
        let position = diagnostic.span().map(|span| {
            let (position, line, marked) = self.locate(span);
            let snippet =
                Snippet::source(&line).line_start(position.line()).annotation(AnnotationKind::Primary.span(marked));
            let drawn = Renderer::plain().term_width(400).render(&[level.primary_title("").element(snippet)]);
            // The header is ours, since a line that was cut would give the renderer a wrong column.
            let gutter = " ".repeat(position.line().ilog10() as usize + 1);
            text += &format!("\n{gutter}--> {}", crate::error::visible(&position.to_string()));
            text.extend(drawn.lines().skip(1).flat_map(|row| ["\n", row]));
            position
        });
        if let Some(help) = diagnostic.advice() {
            text += &format!("\n  = help: {}", crate::error::visible(&cut(help, 600)));
        }
        (position, text)
    }

    /// The position of a span, the part of its first line to show, and the span within that part.
    fn locate(&self, span: Span) -> (Position, String, std::ops::Range<usize>) {
        let file = self.file_of(span);
        let start = file.text.floor_char_boundary((span.start - file.offset) as usize);
        let (before, after) = file.text.split_at(start);
        let head = &before[before.rfind('\n').map_or(0, |at| at + 1)..];
        let tail = after.lines().next().unwrap_or("");
        let position = Position::new(&file.name, before.matches('\n').count() + 1, head.chars().count() + 1);

        let mut line = match head.char_indices().rev().nth(CONTEXT) {
            Some((at, _)) => format!("...{}", &head[at..]),
            None => head.to_owned(),
        };
        let from = line.len();
        line += &cut(tail, 2 * CONTEXT);
        let to = line.floor_char_boundary(from + span.end.saturating_sub(span.start) as usize);
        (position, line, from..to)
    }
}

fn title(level: Level<'_>, message: &str) -> String {
    let word = if level == Level::ERROR { "error" } else { "warning" };
    format!("{word}: {}", crate::error::visible(&cut(message, 1000)))
}
