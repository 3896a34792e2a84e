//! Text for people: safe on a terminal, aligned, and coloured where that can be seen.

use crate::diagnostics::{cut, escape_where};
use clap::builder::styling::{AnsiColor, Style};
use std::fmt::Display;
use std::io::IsTerminal;
use unicode_width::UnicodeWidthStr;

/// The widest that a column is padded to. A longer cell pushes the rest of its row along.
pub(super) const MAX_WIDTH: usize = 60;
/// How many items of a list are named.
pub(super) const MOST_LISTED: usize = 8;

pub(super) const HEADING: Style = AnsiColor::Green.on_default().bold();
pub(super) const NAME: Style = Style::new().bold();

/// Whether `out` is no terminal, or one that wants no colour.
pub(super) fn is_plain(out: &impl IsTerminal) -> bool {
    !out.is_terminal() || std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
}

/// The text in a style, if `out` is a terminal that wants colour.
pub(super) fn styled(out: &impl IsTerminal, style: Style, text: impl Display) -> String {
    if is_plain(out) { text.to_string() } else { format!("{style}{text}{style:#}") }
}

pub(super) fn heading(text: impl Display) -> String {
    styled(&std::io::stdout(), HEADING, text) + "\n"
}

/// Escapes what would drive a terminal, reorder its line or spoil an XML document.
pub(super) fn printable(text: &str) -> String {
    escape_where(text, |c| {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    })
}

/// The start of a stretch of source, on one line.
pub(super) fn brief(source: &str, most: usize) -> String {
    let start = cut(source, 8 * most);
    printable(&cut(&start.lines().map(str::trim).collect::<Vec<_>>().join(" "), most))
}

/// A number with commas between its thousands.
pub(super) fn grouped(number: impl Display) -> String {
    let digits = number.to_string();
    let comma = |at: usize| (at > 0 && (digits.len() - at).is_multiple_of(3)).then_some(',');
    digits.char_indices().flat_map(|(at, digit)| comma(at).into_iter().chain([digit])).collect()
}

/// `1 row`, `2 rows`, `3 branches`.
pub(super) fn counted(number: impl Display, noun: &str) -> String {
    match grouped(number) {
        one if one == "1" => format!("1 {noun}"),
        many => format!("{many} {noun}{}", if noun.ends_with("ch") || noun.ends_with('s') { "es" } else { "s" }),
    }
}

/// The first few items, and how many more there are.
pub(super) fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(MOST_LISTED);
    let named = items.take(MOST_LISTED).collect::<Vec<_>>().join(", ");
    if more == 0 { named } else { format!("{named} and {} more", grouped(more)) }
}

/// Words in lines of up to 100 columns, each of which starts with `indent`.
pub(super) fn wrapped<'a>(indent: &str, words: impl IntoIterator<Item = &'a str>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= 100 => line.extend([" ", word]),
            _ => lines.push(format!("{indent}{word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// Columns that only ever widen.
#[derive(Default)]
pub(super) struct TextTable {
    pub widths: Vec<usize>,
    /// Which columns are aligned to the right.
    right: Vec<bool>,
}

impl TextTable {
    pub fn new(right: impl Into<Vec<bool>>) -> TextTable {
        TextTable { widths: Vec::new(), right: right.into() }
    }

    pub fn widen(&mut self, cells: &[String]) {
        self.widths.resize(self.widths.len().max(cells.len()), 0);
        self.widths.iter_mut().zip(cells).for_each(|(width, cell)| *width = cell.width().clamp(*width, MAX_WIDTH));
    }

    /// A line without its end. A column that is empty so far takes no room.
    pub fn line(&self, cells: &[String]) -> String {
        let mut line = String::new();
        let columns = cells.iter().zip(&self.widths).enumerate();
        for (column, (cell, &width)) in columns.filter(|(_, (_, width))| **width > 0) {
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            let is_right = self.right.get(column) == Some(&true);
            line.extend(if is_right { [&padding, cell] } else { [cell, &padding] }.map(String::as_str));
            line += "  ";
        }
        line.truncate(line.trim_end().len());
        line
    }

    /// All the rows of a table, each after `indent`.
    pub fn table<const N: usize>(mut self, indent: &str, rows: impl IntoIterator<Item = [String; N]>) -> String {
        let rows: Vec<_> = rows.into_iter().collect();
        rows.iter().for_each(|row| self.widen(row));
        rows.iter().map(|row| format!("{indent}{}\n", self.line(row))).collect()
    }
}

/// Indented rows, with every column aligned to the left.
pub(super) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    TextTable::default().table("  ", rows)
}
