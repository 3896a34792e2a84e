//! The text of a drafted program. Whatever a schema or a sample holds stays text in it: a name, a string or a comment.

use std::fmt::{self, Write};

/// Words that a name cannot be, or that would hide something which a draft reads.
const TAKEN: [&str; 16] = [
    "const", "extern", "shared", "volatile", "pragma", "for", "tile", "if", "as", "true", "false", "null", "else",
    "table", "cycle", "index",
];

#[derive(Default)]
pub(super) struct ProgramText {
    /// The lines of the comment at its top.
    pub heading: Vec<String>,
    /// What stands before the tables, as it is.
    pub statements: Vec<String>,
    pub tables: Vec<TableText>,
}

pub(super) struct TableText {
    pub comments: Vec<String>,
    /// All that stands before its `{`.
    pub header: String,
    pub lines: Vec<Line>,
}

pub(super) enum Line {
    /// What stands before `:=`, and after it.
    Binding(String, String),
    Statement(String),
}

/// A name as a program writes it. One that starts with `_` is in backticks too, so that it is still a column.
pub(super) fn name(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_word && !TAKEN.contains(&text) { text.to_owned() } else { format!("`{}`", text.replace('`', "``")) }
}

/// A string literal, in which nothing is a placeholder.
pub(super) fn string(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            _ if c == '{' || c.is_control() => _ = write!(out, "\\u{{{:x}}}", u32::from(c)),
            _ => out.push(c),
        }
    }
    out + "\""
}

/// A count with a suffix, if it is round.
pub(super) fn count(n: u64) -> String {
    let suffixes = [(1_000_000_000, "G"), (1_000_000, "M"), (1000, "K")];
    match suffixes.into_iter().find(|&(unit, _)| n >= unit && n.is_multiple_of(unit)) {
        Some((unit, suffix)) => format!("{}{suffix}", n / unit),
        None => n.to_string(),
    }
}

fn write_comment(f: &mut fmt::Formatter<'_>, indent: &str, text: &str) -> fmt::Result {
    let line: String = text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    writeln!(f, "{}", format!("{indent}// {line}").trim_end())
}

impl fmt::Display for ProgramText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.heading.iter().try_for_each(|line| write_comment(f, "", line))?;
        self.statements.iter().enumerate().try_for_each(|(place, line)| {
            writeln!(f, "{}{line}", if place == 0 && !self.heading.is_empty() { "\n" } else { "" })
        })?;
        self.tables.iter().try_for_each(|table| write!(f, "\n{table}"))
    }
}

impl fmt::Display for TableText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.comments.iter().try_for_each(|line| write_comment(f, "", line))?;
        writeln!(f, "table {} {{", self.header)?;
        for line in &self.lines {
            match line {
                Line::Binding(target, value) => writeln!(f, "    {target} := {value}")?,
                Line::Statement(text) => writeln!(f, "    {text}")?,
            }
        }
        writeln!(f, "}}")
    }
}
