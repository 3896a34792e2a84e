//! CSV and TSV, by the rules of data files.

use super::window::Window;
use crate::diagnostics::{Result, bail, quoted};
use crate::draft::sample::profile::{Cell, Form, MOST_FIELDS, Scalar, Table};
use crate::sheet::layout::Layout;
use crate::sheet::lines::{BYTE_ORDER_MARK, LINE_ENDS};
use crate::sheet::record::Splitter;
use crate::sheet::summary::{Sums, is_labelled_total, starts_with_units};

struct Records {
    window: Window,
    splitter: Splitter,
    separator: u8,
    /// The bytes of the record that the window stands at.
    len: usize,
}

impl Records {
    /// The fields of the next record that is not blank.
    fn next(&mut self) -> Result<Option<Vec<String>>> {
        loop {
            self.window.advance(std::mem::take(&mut self.len));
            if self.window.skip(|c| LINE_ENDS.contains(&c) || c == BYTE_ORDER_MARK)?.is_none() {
                return Ok(None);
            }
            let rest = self.window.rest();
            let (len, is_sound) = self.splitter.split(rest, MOST_FIELDS + 1);
            if !self.window.is_last && rest[len..].trim_start_matches(LINE_ENDS).is_empty() {
                self.window.grow()?;
                continue;
            }
            let fields: Vec<String> = if is_sound {
                self.len = len;
                self.splitter.fields.iter().map(str::to_owned).collect()
            } else if self.separator == b'\t' {
                // Many writers of TSV know no quotes.
                self.len = rest.find(LINE_ENDS).unwrap_or(rest.len());
                rest[..self.len].split('\t').take(MOST_FIELDS + 1).map(|field| field.trim().to_owned()).collect()
            } else {
                bail!("line {} has a bad quote", self.window.line(); help "a quote opens after the separator and closes before the next; inside, write `\"\"` for one");
            };
            if fields.len() > MOST_FIELDS {
                bail!("line {} has more than {MOST_FIELDS} fields", self.window.line());
            }
            if width(&fields) > 0 && fields != ["```"] {
                return Ok(Some(fields));
            }
        }
    }
}

fn width(fields: &[String]) -> usize {
    fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
}

/// Whether the first record holds values, which must not become names. Years may head any column but the first.
fn is_row(fields: &[String]) -> bool {
    fields.iter().enumerate().any(|(position, field)| match Scalar::read(field) {
        Scalar::Number { value, places: Some(0) } if position > 0 && (1900.0..2100.0).contains(&value) => false,
        Scalar::Text => Form::of(field).is_some() || field.chars().filter(char::is_ascii_digit).count() > 6,
        Scalar::Missing => false,
        _ => true,
    })
}

pub(super) fn read(
    mut window: Window,
    separator: Option<u8>,
    table: &mut Table,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let head = window.rest();
    let head = if window.is_last { head } else { &head[..head.rfind(LINE_ENDS).unwrap_or(head.len())] };
    let layout = Layout::find_with(head, None, separator.filter(|&separator| head.contains(char::from(separator))))?;
    window.advance(layout.start);
    let mut records =
        Records { window, splitter: Splitter::new(layout.separator), separator: layout.separator, len: 0 };
    let Some(header) = records.next()? else { return Ok(()) };
    let (header_line, named, has_header) = (records.window.line(), width(&header), !is_row(&header));
    if has_header {
        header[..named].iter().for_each(|name| _ = table.add_column(name));
        if starts_with_units(records.window.rest(), records.len, layout.separator) {
            records.next()?;
            bail!("line {} may be units or a row: it has text only above numbers", records.window.line(); help "remove it if it gives units; if it is a row, move it down");
        }
    } else {
        let name = quoted(&table.name);
        warnings.push(format!("{name} has no header, since line {header_line} holds values: its columns are numbered"));
        records.len = 0;
    }

    // A row that is labelled as a total waits, since it is none if it is the last.
    let (mut sums, mut waiting) = (Sums::default(), None::<Vec<String>>);
    let mut add = |fields: Vec<String>, sums: &mut Sums| {
        sums.add(fields.iter().map(String::as_str));
        (table.width()..width(&fields)).for_each(|_| _ = table.add_column(""));
        let cell = |field: String| if field.is_empty() { Cell::None } else { Cell::Bare(field) };
        table.add_row(fields.into_iter().map(cell));
    };
    while let Some(fields) = records.next()? {
        let own = width(&fields);
        if own > named && fields.len() > header.len() {
            bail!("line {} has {own} fields, but line {header_line} has {named}", records.window.line(); help "put quotes around a value that holds the separator, or remove a title above the header");
        }
        // Joined exports repeat the header.
        if has_header && named > 1 && fields[..own] == header[..named] {
            continue;
        }
        waiting.take().into_iter().for_each(|row| add(row, &mut sums));
        if is_labelled_total(fields.iter().map(String::as_str)) {
            waiting = Some(fields);
        } else {
            add(fields, &mut sums);
        }
    }
    if let Some(last) = waiting.filter(|last| !sums.has_one_of(last.iter().map(String::as_str))) {
        add(last, &mut sums);
    }
    Ok(())
}
