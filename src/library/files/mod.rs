//! Data files.

mod csv;

use self::csv::Sheet;
use super::Setup;
use super::prelude::*;
use super::selection::cyclic;

/// Up to this many rows become a table, whose entries tiles escape ahead. More are cheaper to keep packed.
const MAX_TABLE_ROWS: usize = 1 << 14;
const MAX_ROWS: usize = 1 << 25;

/// A text for each row of a file, end to end.
struct Rows {
    text: String,
    /// Where each row starts, and where the last one ends.
    offsets: Vec<usize>,
}

impl Rows {
    fn new() -> Rows {
        Rows { text: String::new(), offsets: vec![0] }
    }

    fn of<'a>(rows: impl IntoIterator<Item = &'a str>) -> Result<Rows> {
        let mut all = Rows::new();
        rows.into_iter().try_for_each(|row| all.push(|out| out.push_str(row)))?;
        Ok(all)
    }

    fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    fn get(&self, index: usize) -> &str {
        &self.text[self.offsets[index]..self.offsets[index + 1]]
    }

    fn push(&mut self, write: impl FnOnce(&mut String)) -> Result<()> {
        if self.len() == MAX_ROWS {
            bail!("it has more than {MAX_ROWS} rows");
        }
        let start = self.text.len();
        write(&mut self.text);
        checked_len((self.text.len() - start) as u64, 1)?;
        self.offsets.push(self.text.len());
        Ok(())
    }

    /// Row number `index mod rows`.
    fn cyclic(self, b: &Build<'_>, index: Wire) -> Result<Wire> {
        match self.len() {
            0 => bail!("it has no rows"),
            count @ ..=MAX_TABLE_ROWS => cyclic(b, (0..count).map(|row| self.get(row)).collect(), index),
            count => {
                let row = func!(Traits::empty(), (row: u64) -> &str { self.get((row % count as u64) as usize) });
                Ok(b.call(row, &[index]))
            }
        }
    }
}

/// What `make` gives for the text of a data file. A refusal names the file.
fn from_file(setup: &mut Setup, path: &str, make: impl FnOnce(&str) -> Result<Wire>) -> Result<Wire> {
    make(&setup.loader.data(path)?).map_err(|error| error.within(format!("`{path}`")))
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

fn jsonl_rows(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !is_blank(line))
}

fn jsonl_column(text: &str, at: &str) -> Result<Rows> {
    use serde_json::Value as Serde;
    let mut rows = Rows::new();
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !is_blank(line)) {
        let document: Serde = serde_json::from_str(line).or_else(|error| {
            // The parser saw only this line, so it calls it line 1.
            let cause = error.to_string().replace(" at line 1 column ", " at column ");
            bail!("line {} is not valid JSON ({cause}): {}", index + 1, quoted(line))
        })?;
        let found = at.split('.').try_fold(&document, |json, step| match json {
            Serde::Array(items) => items.get(step.parse::<usize>().ok()?),
            _ => json.get(step),
        });
        let found = Json::from_serde(found.unwrap_or(&Serde::Null))?;
        rows.push(|out| match found {
            Json::Null => {}
            Json::Str(content) => out.push_str(&content),
            _ => found.write(out),
        })?;
    }
    Ok(rows)
}

nodes! {
    /// Line number `i mod lines` of a text file, without its LF or CRLF. Empty lines count.
    /// See [Data files](data-files.md).
    #[example(r#"file_line_at(cycle, "guides/data/cities.txt")"#)]
    fn file_line_at(i: u64, const path: String) using b -> String
    where setup {}
    { from_file(setup, &path, |text| Rows::of(text.lines())?.cyclic(b, i))? }

    /// The number of rows in a CSV file, without the header and blank rows. See [CSV](data-files.md#csv).
    #[example(r#"csv_row_count("guides/data/parts.csv")"#)]
    fn csv_row_count(const path: String) using b -> u64
    where setup {}
    { from_file(setup, &path, |text| Ok(b.constant(Sheet::parse(text)?.row_count())))? }

    /// Row number `i mod rows` of a CSV file as it is written, without its line ending. In a file with semicolons or
    /// tabs, it is written anew with commas, and with quotes only where a field needs them.
    #[example(r#"csv_row(cycle, "guides/data/parts.csv")"#)]
    fn csv_row(i: u64, const path: String) using b -> String
    where setup {}
    { from_file(setup, &path, |text| Sheet::parse(text)?.rows()?.cyclic(b, i))? }

    /// A field of row number `i mod rows` of a CSV file, unquoted and trimmed; empty if the row is too short.
    /// `column` is a name in the header, or a position from 0 such as `"2"`.
    #[example(r#"csv_field(cycle, "guides/data/parts.csv", "part")"#)]
    fn csv_field(i: u64, const path: String, const column: String) using b -> String
    where setup {}
    { from_file(setup, &path, |text| Sheet::parse(text)?.column(&column)?.cyclic(b, i))? }

    /// The number of lines in a file that are not blank. They are not parsed.
    #[example(r#"jsonl_row_count("guides/data/parts.jsonl")"#)]
    fn jsonl_row_count(const path: String) using b -> u64
    where setup {}
    { from_file(setup, &path, |text| Ok(b.constant(jsonl_rows(text).count() as u64)))? }

    /// Number `i mod rows` of the lines that are not blank, without its LF or CRLF, and neither parsed nor trimmed.
    #[example(r#"jsonl_row(cycle, "guides/data/parts.jsonl")"#)]
    fn jsonl_row(i: u64, const path: String) using b -> String
    where setup {}
    { from_file(setup, &path, |text| Rows::of(jsonl_rows(text))?.cyclic(b, i))? }

    /// The part of `jsonl_row(i, path)` that `at` leads to, by keys and array indexes with `.` between them. A string
    /// gives its content, `null` or a missing part the empty string, and all else compact JSON. Every line must parse.
    #[example(r#"jsonl_field(cycle, "guides/data/parts.jsonl", "stock.bins.0")"#)]
    fn jsonl_field(i: u64, const path: String, const at: String) using b -> String
    where setup {}
    { from_file(setup, &path, |text| jsonl_column(text, &at)?.cyclic(b, i))? }
}
