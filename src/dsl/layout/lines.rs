//! Indenting the lines, and lining up the comments at their ends.

use super::{Kind, Word};

const STEP: usize = 4;
/// What is continued further to the right than this is indented by a step instead.
const MOST_INDENTED: usize = 64;

/// The top level, or what stands in a pair of brackets.
#[derive(Clone, Copy, Default)]
struct Level {
    /// The indentation of its closing bracket.
    outer: usize,
    /// That of its statements, if it has any.
    statements: Option<usize>,
    /// That of the line on which its current statement starts.
    current: usize,
    /// That of a line which continues a statement.
    continued: usize,
}

#[derive(Default)]
struct Line<'a> {
    follows_blank: bool,
    indent: usize,
    text: String,
    /// The column after the text, in which a string may have started a new line.
    end: usize,
    comment: Option<&'a str>,
}

impl Line<'_> {
    fn push(&mut self, spaces: usize, text: &str) {
        self.text.extend(std::iter::repeat_n(' ', spaces).chain(text.chars()));
        self.end = match text.rfind(['\n', '\r']) {
            Some(at) => text[at + 1..].chars().count(),
            None => self.end + spaces + text.chars().count(),
        };
    }
}

pub(super) fn written(words: &[Word<'_>], line_end: &str) -> String {
    let mut text = String::new();
    let have_comments = |a: &Line<'_>, b: &Line<'_>| a.comment.is_some() && b.comment.is_some() && !b.follows_blank;
    for run in lines(words).chunk_by(have_comments) {
        let column = run.iter().map(|line| line.end).filter(|&end| end <= 2 * MOST_INDENTED).max().unwrap_or(0);
        for line in run {
            text.extend([if line.follows_blank { line_end } else { "" }, &line.text]);
            text.extend(line.comment.map(|comment| " ".repeat(2 + column.saturating_sub(line.end)) + comment));
            text += line_end;
        }
    }
    text
}

fn lines<'a>(words: &[Word<'a>]) -> Vec<Line<'a>> {
    let (mut lines, mut outer) = (Vec::<Line<'a>>::new(), Vec::new());
    let (mut level, mut code) = (Level { statements: Some(0), ..Level::default() }, 0);
    for (at, word) in words.iter().enumerate() {
        // A comment is indented for the code that follows it.
        while code < at || words.get(code).is_some_and(|word| word.kind == Kind::Comment) {
            code += 1;
        }
        let next = words.get(at + 1).filter(|next| next.breaks == 0);
        let is_closing = matches!(word.mark(), ")" | "]" | "}");
        let line = match lines.last_mut().filter(|_| word.breaks == 0) {
            Some(line) if word.kind == Kind::Comment && next.is_none() => {
                line.comment = Some(word.text);
                continue;
            }
            Some(line) => line,
            None => {
                let is_between =
                    words.get(code).is_none_or(|code| code.starts_statement || code.bounds_body && code.text == "}");
                let indent = match level.statements {
                    _ if is_closing => level.outer,
                    _ if word.bounds_body => level.current,
                    Some(indent) if is_between => indent,
                    _ => level.continued,
                };
                lines.push_mut(Line { follows_blank: word.breaks > 1, indent, ..Line::default() })
            }
        };
        line.push(if word.breaks > 0 { line.indent } else { word.spaces }, word.text);

        if word.starts_statement {
            (level.current, level.continued) = (line.indent, line.indent + STEP);
        }
        let column = next.filter(|next| next.kind != Kind::Comment).map(|next| line.end + next.spaces);
        let column = column.filter(|&column| column <= MOST_INDENTED);
        match word.mark() {
            ":=" => level.continued = column.unwrap_or(level.continued),
            "{" if word.bounds_body => {
                outer.push(level);
                level = Level { outer: level.current, statements: Some(level.current + STEP), ..level };
            }
            "(" | "[" | "{" => {
                outer.push(level);
                level = Level {
                    outer: line.indent,
                    statements: None,
                    continued: column.unwrap_or(line.indent + STEP),
                    ..level
                };
            }
            _ if is_closing => level = outer.pop().unwrap_or(level),
            _ => {}
        }
    }
    lines
}
