//! CSV as people save it: an untidy file is read as the tidy one would be, or is refused with the reason.

use super::rows::{CopyBudget, Extractor, FileColumn, FileRows};
use crate::diagnostics::{Diagnostic, Result, bail, quoted};
use crate::sheet::layout::Layout;
use crate::sheet::lines::{BYTE_ORDER_MARK, Places, Raw};
use crate::sheet::record::{Fields, Splitter};
use crate::sheet::summary;
use crate::text::Escape;
use std::ops::Range;
use std::sync::Arc;

/// A file whose separator, quotes and widths were found to be sound.
pub(super) struct Sheet {
    pub rows: FileRows,
    layout: Layout,
    header: Range<usize>,
    names: Fields,
    /// The number of columns up to the last that has a name or a value.
    width: usize,
}

impl Sheet {
    /// The sheet of a file, which is parsed unless it is `known`, for a call that may name a column.
    pub fn of<'a>(
        known: &'a mut Option<Sheet>,
        text: &Arc<str>,
        column: Option<&str>,
        budget: &mut CopyBudget,
    ) -> Result<&'a Sheet> {
        let layout = Layout::find(text, column.map(str::trim).filter(|column| column.parse::<u64>().is_err()))?;
        let sheet = match known {
            Some(sheet) => sheet,
            None => known.insert(Sheet::parse(text, layout, budget)?),
        };
        if sheet.layout != layout {
            let (own, other) = (Sheet::parse(text, layout, budget)?, sheet.header());
            let message = format!("the header is ambiguous: it is {} here, and {other} in another call", own.header());
            return Err(Diagnostic::new(message).help("remove what stands above the header"));
        }
        Ok(sheet)
    }

    fn parse(file: &Arc<str>, layout: Layout, budget: &mut CopyBudget) -> Result<Sheet> {
        let text = &file[..layout.end];
        let mut at = layout.start;
        let mut splitter = Splitter::new(layout.separator);
        let header = splitter.next(text, &mut at)?.unwrap_or_default();
        let names = splitter.fields.clone();
        let named = names.width();
        let mut width = named;
        let mut places = Places::default();
        let mut too_wide = None;
        while let Some(row) = splitter.next(text, &mut at)? {
            let (fields, own) = (&splitter.fields, splitter.fields.width());
            if own > named && fields.len() > names.len() {
                // A bad quote further on is reported first.
                too_wide = too_wide.or(Some((row, own)));
            }
            // Joined exports repeat the header. In a list of one column, that may as well be a value.
            let may_repeat = named > 1 || row.before.ends_with(BYTE_ORDER_MARK);
            if !(may_repeat && own == named && fields.iter().take(own).eq(names.iter().take(own))) {
                width = width.max(own);
                places.push(row.place())?;
            }
        }
        if let Some((row, own)) = too_wide {
            return Err(Diagnostic::new(format!("{row} has {own} fields, but the header, {header}, has {named}"))
                .help("put quotes around a value that holds the separator, or remove a title above the header"));
        }
        if summary::ends_in_totals(text, &places, &mut splitter) {
            places.pop();
        }
        let rows = places.len().checked_sub(1).map(|last| places.get(0).start..places.get(last).end);
        if rows.is_some_and(|rows| summary::starts_with_units(&text[..rows.end], rows.start, layout.separator)) {
            let message =
                format!("{} may be units or a row: it has text only above numbers", Raw::at(text, places.get(0)));
            return Err(Diagnostic::new(message).help("remove it if it gives units; if it is a row, move it down"));
        }
        Ok(Sheet { rows: FileRows::new(file, places, budget), layout, header: header.place(), names, width })
    }

    fn header(&self) -> Raw<'_> {
        Raw::at(&self.rows.text, self.header.clone())
    }

    /// The field at a position, or without one, each row with commas between its fields.
    pub fn column(&self, position: Option<usize>, budget: &mut CopyBudget) -> Result<FileColumn> {
        match (self.layout.separator, position) {
            (b',', None) => self.rows.whole(),
            (separator, _) => self.rows.part(CsvExtractor { separator, position }, budget),
        }
    }

    /// What `read` makes of each row's field at a position.
    pub fn read_fields<T>(&self, position: usize, read: impl Fn(Raw<'_>, &str) -> Result<T>) -> Result<Vec<T>> {
        let mut splitter = Splitter::new(self.layout.separator);
        let field = |row: Raw<'_>| {
            splitter.split(row.text, position + 1);
            read(row, splitter.fields.get(position))
        };
        self.rows.iter().map(field).collect()
    }

    pub fn position(&self, column: &str) -> Result<usize> {
        let column = column.trim();
        let (header, width) = (self.header(), self.width);
        let shown = quoted(column);
        if width == 0 {
            bail!("it has no rows");
        }
        if let Ok(position) = column.parse::<u64>() {
            if position >= width as u64 {
                bail!("there is no column {shown}: the header, {header}, has the columns 0 to {}", width - 1);
            }
            return Ok(position as usize);
        }
        match self.names.positions_of(column)[..] {
            [position] => Ok(position),
            [] => Err(Diagnostic::new(format!("there is no column {shown} in the header, {header}"))
                .help("give one of its names or a position from 0; if that line is a title, remove it")
                .suggest(column, self.names.iter())),
            [first, ..] => Err(Diagnostic::new(format!("several columns are named {shown} in the header, {header}"))
                .help(format!("choose one by its position, such as \"{first}\""))),
        }
    }
}

/// The field at a position, or without one, all fields with commas between them.
struct CsvExtractor {
    separator: u8,
    position: Option<usize>,
}

impl Extractor for CsvExtractor {
    type Workspace = Option<Splitter>;

    fn write(&self, row: Raw<'_>, splitter: &mut Option<Splitter>, out: &mut String) -> Result<bool> {
        let splitter = splitter.get_or_insert_with(|| Splitter::new(self.separator));
        splitter.split(row.text, self.position.map_or(usize::MAX, |position| position + 1));
        match self.position {
            Some(position) => out.push_str(splitter.fields.get(position)),
            None => {
                for position in 0..splitter.fields.len() {
                    out.push_str(if position > 0 { "," } else { "" });
                    Escape::CsvField.write(out, splitter.fields.untrimmed(position));
                }
            }
        }
        Ok(true)
    }
}
