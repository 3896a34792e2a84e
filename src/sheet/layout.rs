//! Finding the separator and the header from the first lines of a file.

use super::lines::{LINE_ENDS, Raw, lines};
use super::record::{Fields, Splitter, after_quoted};
use crate::diagnostics::{Diagnostic, Result};

/// The bar comes last, since it is often content.
const SEPARATORS: [(u8, &str); 4] = [(b',', "a comma"), (b';', "a semicolon"), (b'\t', "a tab"), (b'|', "a bar")];
const WITHOUT_BAR: usize = 3;
/// How many lines or records are looked at, and within how many bytes records must start for that.
const SAMPLE: usize = 200;
const SAMPLE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Layout {
    pub separator: u8,
    /// Where the header starts, or blank lines above it.
    pub start: usize,
    /// Where the last row ends, or blank lines below it.
    pub end: usize,
}

impl Layout {
    /// Where the file leaves it open which line is the header, the name of a column decides.
    pub fn find(text: &str, column: Option<&str>) -> Result<Layout> {
        Layout::find_with(text, column, None)
    }

    /// The same for a file whose name may tell its separator.
    pub fn find_with(text: &str, column: Option<&str>, separator: Option<u8>) -> Result<Layout> {
        let (start, end, named) = table_bounds(text);
        let named = named.or(separator);
        let text = &text[..end];
        let start = after_comments(text, start);
        let separator = named.map_or_else(|| find_separator(text, start, SEPARATORS.len()), Ok)?;
        let layout = Layout { separator, start, end };
        let sample = sample(text, start, separator);
        if let Some(header) = header_below_titles(&sample, column) {
            return Ok(Layout { start: header.before.len(), ..layout });
        }
        if named.is_none() && separator == b'|' && sample.first().is_some_and(|(_, header)| header.len() == 1) {
            return Ok(Layout { separator: find_separator(text, start, WITHOUT_BAR)?, ..layout });
        }
        Ok(layout)
    }
}

/// Where the table starts and ends, within a code fence and below Excel's `sep=;`, and the separator which that names.
fn table_bounds(text: &str) -> (usize, usize, Option<u8>) {
    let mut all = lines(text).peekable();
    let (mut start, mut end) = (0, text.len());
    if let Some(fence) = all.next_if(Raw::is_fence) {
        start = fence.place().end;
        end = lines(text).skip(1).last().filter(Raw::is_fence).map_or(end, |fence| fence.before.len());
    }
    let named = all.next().and_then(|line| match line.text.trim_matches(['"', ' ']).as_bytes() {
        // A spreadsheet pads the line to the width of the table.
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, padding @ ..]
            if separator.is_ascii() && *separator != b'"' && padding.iter().all(|byte| byte == separator) =>
        {
            start = line.place().end;
            Some(*separator)
        }
        _ => None,
    });
    (start, end, named)
}

/// Skips lines such as `# Exported: 6 May`. A header may start with `#` too, but then it stands right above the values.
fn after_comments(text: &str, start: usize) -> usize {
    let mut all = lines(&text[start..]).peekable();
    let (mut end, mut count) = (start, 0);
    while let Some(line) = all.next_if(|line| line.text.starts_with("# ")) {
        let Some(next) = all.peek() else { break };
        let is_above_values = next.text.split([',', ';', '\t', '|']).any(is_number);
        if !next.text.starts_with("# ") && (is_above_values || count == 0 && !line.text.contains(": ")) {
            break;
        }
        (end, count) = (start + line.place().end, count + 1);
    }
    end
}

/// A line, as far as it can be read before the separator is known.
struct ScannedLine<'a> {
    raw: Raw<'a>,
    /// Which of `SEPARATORS` stand outside its quoted fields.
    holds: [bool; SEPARATORS.len()],
}

/// The lines that hold more than white space and separators, of which only the first `kinds` count.
fn scan_lines(text: &str, start: usize, kinds: usize) -> impl Iterator<Item = ScannedLine<'_>> {
    let mut rest = text[start..].chars();
    let lines = std::iter::from_fn(move || {
        let start = text.len() - rest.as_str().len();
        let mut holds = [false; SEPARATORS.len()];
        let (mut starts_field, mut end) = (true, start);
        while let Some(c) = rest.next().filter(|c| !LINE_ENDS.contains(c)) {
            if c == '"' && starts_field {
                rest = after_quoted(rest.as_str()).unwrap_or(rest.as_str()).chars();
            }
            let separator = SEPARATORS[..kinds].iter().position(|&(separator, _)| c == separator.into());
            if let Some(index) = separator {
                holds[index] = true;
            }
            starts_field = separator.is_some() || starts_field && c == ' ';
            end = text.len() - rest.as_str().len();
        }
        (start < text.len()).then(|| ScannedLine { raw: Raw::at(text, start..end), holds })
    });
    lines.filter(|line| line.raw.text.contains(|c: char| !c.is_whitespace() && !",;|".contains(c)))
}

/// The first separator that two lines in a row share, leaving out lines without any. A file of one column is read as
/// if it had commas.
fn find_separator(text: &str, start: usize, kinds: usize) -> Result<u8> {
    let lines: Vec<_> = scan_lines(text, start, kinds).take(SAMPLE).filter(|line| line.holds.contains(&true)).collect();
    let pairs = lines.windows(2).map(|pair| (&pair[0], &pair[1]));
    for (line, next) in pairs.chain(lines.first().map(|line| (line, line))) {
        let shared: Vec<_> = (0..kinds).filter(|&kind| line.holds[kind] && next.holds[kind]).collect();
        match shared[..] {
            [] => {}
            [kind] | [kind, WITHOUT_BAR] => return Ok(SEPARATORS[kind].0),
            _ => {
                let names = shared.iter().map(|&kind| SEPARATORS[kind].1).collect::<Vec<_>>().join(" and ");
                let message = format!("the separator is ambiguous: {names} each fit the lines from {}", line.raw);
                return Err(Diagnostic::new(message).help(
                    "name it in a first line such as `sep=;`, or put quotes around the names that hold the other",
                ));
            }
        }
    }
    Ok(b',')
}

/// The first records that are not blank, up to one with a bad quote.
pub(crate) fn sample(text: &str, start: usize, separator: u8) -> Vec<(Raw<'_>, Fields)> {
    let (mut splitter, mut at) = (Splitter::new(separator), start);
    let records = std::iter::from_fn(|| Some((splitter.next(text, &mut at).ok()??, splitter.fields.clone())));
    records.take(SAMPLE).take_while(|(raw, _)| raw.before.len() - start < SAMPLE_BYTES).collect()
}

pub(crate) fn is_number(field: &str) -> bool {
    let field = field.trim();
    field.contains(|c: char| c.is_ascii_digit()) && field.chars().all(|c| c.is_ascii_digit() || "+-.,".contains(c))
}

/// The header, if it is not the first record. Titles have fewer values than it has, and than most rows have.
fn header_below_titles<'a>(sample: &[(Raw<'a>, Fields)], column: Option<&str>) -> Option<Raw<'a>> {
    // The first column, that of an index, often has no name.
    let filled = |fields: &Fields| 1 + fields.iter().skip(1).filter(|field| !field.is_empty()).count();
    let mut counts: Vec<_> = sample.iter().map(|(_, fields)| filled(fields)).collect();
    counts.sort_unstable();
    let usual = *counts.get(counts.len() / 2)?;
    let is_full = |(_, fields): &(_, Fields)| filled(fields) >= usual;
    let (titles, [(raw, header), rows @ ..]) = sample.split_at(sample.iter().position(is_full)?) else { return None };
    let (_, first) = titles.first().filter(|_| !rows.is_empty())?;

    let has_column = |names: &Fields| column.is_some_and(|column| !names.positions_of(column).is_empty());
    let has_number = |fields: &Fields| fields.iter().any(is_number);
    let is_header = match (has_column(first), has_column(header)) {
        (true, false) => false,
        (false, true) if !has_number(header) || first.len() < header.len() || filled(first) == 1 => true,
        _ if has_number(header) => false,
        _ if first.len() == header.len() && filled(first) > 1 && first.width() == header.width() => {
            // Either groups of columns, or a header in which a column has no name.
            let is_numeric = |position| rows.iter().all(|(_, row)| is_number(row.get(position)));
            rows.len() > 1 && (0..header.len()).any(is_numeric)
        }
        _ if rows.iter().any(|(_, row)| has_number(row)) => true,
        // In a list of one column, `Smith, Jo` and `red|green` are values.
        _ => {
            let is_set_off = raw.line() > 2 || first.len() > 1;
            let is_like_value = raw.text.contains(", ") || raw.text.contains("; ") || raw.text.contains('|');
            titles.iter().all(|(_, title)| filled(title) == 1) && (is_set_off || !is_like_value)
        }
    };
    is_header.then_some(*raw)
}
