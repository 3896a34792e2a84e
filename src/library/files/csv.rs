//! CSV as people save it: it reads as the clean file would, or is refused with the cause.

use super::{Rows, is_blank};
use crate::error::{Diagnostic, Result, bail, quoted};
use crate::text::Escape;
use csv::{ReaderBuilder, StringRecord};
use regex::Regex;

const SEPARATORS: [(char, &str); 3] = [(',', "a comma"), (';', "a semicolon"), ('\t', "a tab")];
const LINE_ENDS: [char; 2] = ['\r', '\n'];

/// A line or record as it is written, without its ending.
#[derive(Clone, Copy, Default)]
struct Raw<'a> {
    before: &'a str,
    text: &'a str,
}

impl std::fmt::Display for Raw<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let ends = self.before.matches(LINE_ENDS).count() - self.before.matches("\r\n").count();
        write!(f, "line {} ({})", ends + 1, quoted(self.text))
    }
}

/// A line, as far as it can be read before the separator is known.
struct Outline<'a> {
    raw: Raw<'a>,
    /// Which of `SEPARATORS` stand outside its quoted fields.
    holds: [bool; 3],
}

/// What follows the closing quote, given what follows the opening one.
fn after_quoted(mut inside: &str) -> Option<&str> {
    loop {
        let (_, after) = inside.split_once('"')?;
        let Some(still_inside) = after.strip_prefix('"') else { return Some(after) };
        inside = still_inside;
    }
}

/// The lines that hold more than white space and separators.
fn outlines(text: &str) -> impl Iterator<Item = Outline<'_>> {
    let mut rest = text.chars();
    let lines = std::iter::from_fn(move || {
        let (before, from) = text.split_at(text.len() - rest.as_str().len());
        let (mut holds, mut starts_field, mut len) = ([false; 3], true, 0);
        while let Some(c) = rest.next().filter(|c| !LINE_ENDS.contains(c)) {
            if c == '"' && starts_field {
                rest = after_quoted(rest.as_str()).unwrap_or(rest.as_str()).chars();
            }
            let separator = SEPARATORS.iter().position(|&(separator, _)| separator == c);
            if let Some(index) = separator {
                holds[index] = true;
            }
            (starts_field, len) = (separator.is_some(), from.len() - rest.as_str().len());
        }
        (!from.is_empty()).then(|| Outline { raw: Raw { before, text: &from[..len] }, holds })
    });
    lines.filter(|line| line.raw.text.contains(|c: char| !c.is_whitespace() && c != ',' && c != ';'))
}

fn separator_names(holds: [bool; 3]) -> String {
    let names = SEPARATORS.iter().zip(holds).filter_map(|(&(_, name), held)| held.then_some(name));
    names.collect::<Vec<_>>().join(" and ")
}

/// The separator that the first two lines share. A file of one column is read as if it had commas.
fn find_separator(text: &str) -> Result<char> {
    let mut lines = outlines(text);
    let Some(first) = lines.next() else { return Ok(',') };
    let second = lines.next();
    let shared = std::array::from_fn(|index| first.holds[index] && second.iter().all(|line| line.holds[index]));
    let mut candidates = SEPARATORS.iter().zip(shared).filter_map(|(&(c, _), held)| held.then_some(c));
    match (candidates.next(), candidates.next()) {
        (Some(separator), None) => Ok(separator),
        (Some(_), Some(_)) => {
            let (names, line) = (separator_names(shared), first.raw);
            Err(Diagnostic::new(format!("the separator is ambiguous: {names} each fit the lines from {line}"))
                .help("put quotes around the names in the header that hold the other character"))
        }
        (None, _) => {
            let Some(line) = outlines(text).find(|line| line.holds.contains(&true)) else { return Ok(',') };
            Err(Diagnostic::new(format!(
                "{} is no header for this file: the first two lines share no separator, yet {} holds {}",
                first.raw,
                line.raw,
                separator_names(line.holds)
            ))
            .help("if the first line is a title, remove it; if the file has one column, put quotes around that value"))
        }
    }
}

/// Matches a record whose quotes follow RFC 4180. The reader itself forgives every mistake in them.
fn well_quoted(separator: char) -> Regex {
    let field = format!(r#"(?:"(?:[^"]|"")*" *| *(?:[^ "{separator}][^{separator}]*)?)"#);
    Regex::new(&format!("^{field}(?:{separator}{field})*$")).expect("the pattern is valid")
}

/// The number of fields up to the last that is not blank.
fn width(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|field| is_blank(field)).count()
}

/// Visits every record that is not an empty line.
fn each_record<'a>(
    text: &'a str,
    separator: char,
    mut visit: impl FnMut(Raw<'a>, &StringRecord) -> Result<()>,
) -> Result<()> {
    let mut reader =
        ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator as u8).from_reader(text.as_bytes());
    let (mut record, mut start) = (StringRecord::new(), 0);
    while reader.read_record(&mut record).map_err(|error| Diagnostic::new(error.to_string()))? {
        let end = reader.position().byte() as usize;
        let written = text[start..end].trim_start_matches(LINE_ENDS);
        visit(Raw { before: &text[..end - written.len()], text: written.trim_end_matches(LINE_ENDS) }, &record)?;
        start = end;
    }
    Ok(())
}

/// A file whose separator, quotes and widths were found to be sound.
pub(super) struct Sheet<'a> {
    text: &'a str,
    separator: char,
    header: Raw<'a>,
    /// The header's names, trimmed. Only a file without records has none.
    names: Vec<String>,
    row_count: u64,
}

impl<'a> Sheet<'a> {
    pub fn parse(text: &'a str) -> Result<Sheet<'a>> {
        let separator = find_separator(text)?;
        let well_quoted = well_quoted(separator);
        let (mut header, mut names, mut row_count, mut too_wide) = (Raw::default(), Vec::new(), 0, None);
        each_record(text, separator, |raw, record| {
            if raw.text.contains('"') && !well_quoted.is_match(raw.text) {
                return Err(Diagnostic::new(format!("{raw} has a bad quote")).help(
                    "a quote opens right after the separator and closes before the next; inside, write `\"\"` for one",
                ));
            }
            match width(record) {
                0 => {}
                width if names.is_empty() => {
                    (header, names) = (raw, record.iter().take(width).map(|name| name.trim().to_owned()).collect());
                }
                // A bad quote further on is reported first.
                width if width > names.len() => too_wide = too_wide.or(Some((raw, width))),
                _ => row_count += 1,
            }
            Ok(())
        })?;
        if let Some((row, width)) = too_wide {
            let message = format!("{row} has {width} fields, but the header, {header}, has {}", names.len());
            return Err(Diagnostic::new(message)
                .help("the usual causes are a title line above the header, or a separator in a value without quotes"));
        }
        Ok(Sheet { text, separator, header, names, row_count })
    }

    pub fn row_count(&self) -> u64 {
        self.row_count
    }

    /// Each row, with commas between its fields.
    pub fn rows(&self) -> Result<Rows> {
        self.collect(|out, raw, record| {
            if self.separator == ',' {
                return out.push_str(raw);
            }
            for (index, field) in record.iter().enumerate() {
                out.push_str(if index > 0 { "," } else { "" });
                Escape::CsvField.write(out, field);
            }
        })
    }

    pub fn column(&self, column: &str) -> Result<Rows> {
        if self.names.is_empty() {
            return Ok(Rows::new());
        }
        let position = self.position(column.trim())?;
        self.collect(|out, _, record| out.push_str(record.get(position).unwrap_or("").trim()))
    }

    fn position(&self, column: &str) -> Result<usize> {
        let (shown, header, width) = (quoted(column), self.header, self.names.len());
        if let Ok(position) = column.parse::<u64>() {
            if position >= width as u64 {
                bail!("there is no column {shown}: the header, {header}, has the columns 0 to {}", width - 1);
            }
            return Ok(position as usize);
        }
        let mut found: Vec<_> = (0..width).filter(|&at| self.names[at] == column).collect();
        if found.is_empty() {
            let lower = column.to_lowercase();
            found.extend((0..width).filter(|&at| self.names[at].to_lowercase() == lower));
        }
        match found[..] {
            [position] => Ok(position),
            [] => Err(Diagnostic::new(format!("there is no column {shown} in the header, {header}"))
                .suggest(column, self.names.iter().map(String::as_str))),
            [first, ..] => Err(Diagnostic::new(format!("several columns are named {shown} in the header, {header}"))
                .help(format!("choose one by its position, such as \"{first}\""))),
        }
    }

    fn collect(&self, write: impl Fn(&mut String, &str, &StringRecord)) -> Result<Rows> {
        let mut rows = Rows::new();
        each_record(self.text, self.separator, |raw, record| {
            let is_row = raw.before.len() > self.header.before.len() && width(record) > 0;
            if is_row { rows.push(|out| write(out, raw.text, record)) } else { Ok(()) }
        })?;
        Ok(rows)
    }
}
