//! Data files.

mod csv;
mod json;
mod rows;
mod weights;

use self::csv::Sheet;
use self::json::Documents;
use self::rows::{CopyBudget, FileColumn, FileRows};
use crate::diagnostics::Diagnostic;
use crate::library::node::Setup;
use crate::library::nodes::random::WeightedIndex;
use crate::library::prelude::*;
use crate::sheet::lines::{Places, lines};
use foldhash::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;

/// Which column of a file a call reads.
#[derive(PartialEq, Eq, Hash)]
enum ColumnKey {
    Line,
    Csv(Option<usize>),
    Json(Option<String>),
}

/// A file with its parse and its columns, which all calls share.
struct DataFile {
    text: Arc<str>,
    is_json: bool,
    budget: CopyBudget,
    sheet: Option<Sheet>,
    documents: Option<Documents>,
    columns: HashMap<ColumnKey, FileColumn>,
    /// By the position of their column.
    weights: HashMap<usize, WeightedIndex>,
    running_totals: HashMap<usize, Arc<[u64]>>,
}

impl DataFile {
    fn new(path: &str, text: Arc<str>) -> Result<DataFile> {
        if text.bytes().take(2).any(|byte| byte == 0) || text.contains("\0\n\0") {
            return Err(Diagnostic::new("it has zero bytes, so it is UTF-16 without a byte-order mark, or no text")
                .help("save it as UTF-8"));
        }
        let is_json = Path::new(path).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let budget = CopyBudget::for_file(&text);
        let (columns, weights, running_totals) = Default::default();
        Ok(DataFile { text, is_json, budget, sheet: None, documents: None, columns, weights, running_totals })
    }

    fn line(&mut self) -> Result<&FileColumn> {
        let words = lines(&self.text).map(|line| line.before.len()..line.before.len() + line.text.trim_end().len());
        once(&mut self.columns, ColumnKey::Line, || {
            FileRows::new(&self.text, Places::of(words)?, &mut self.budget).whole()
        })
    }

    fn csv_count(&mut self) -> Result<u64> {
        Ok(Sheet::of(&mut self.sheet, &self.text, None, &mut self.budget)?.rows.len() as u64)
    }

    /// A column, or else the whole row.
    fn csv(&mut self, column: Option<&str>) -> Result<&FileColumn> {
        let sheet = Sheet::of(&mut self.sheet, &self.text, column, &mut self.budget)?;
        let position = column.map(|column| sheet.position(column)).transpose()?;
        once(&mut self.columns, ColumnKey::Csv(position), || sheet.column(position, &mut self.budget))
    }

    fn json_count(&mut self) -> Result<u64> {
        Ok(Documents::of(&mut self.documents, &self.text, self.is_json, &mut self.budget)?.rows.len() as u64)
    }

    /// A member, or else the whole row.
    fn json(&mut self, path: Option<&str>) -> Result<&FileColumn> {
        let documents = Documents::of(&mut self.documents, &self.text, self.is_json, &mut self.budget)?;
        once(&mut self.columns, ColumnKey::Json(path.map(str::to_owned)), || match path {
            Some(path) => documents.member(path, &mut self.budget),
            None => documents.whole(&mut self.budget),
        })
    }
}

fn once<K: Eq + std::hash::Hash, T>(
    columns: &mut HashMap<K, T>,
    key: K,
    make: impl FnOnce() -> Result<T>,
) -> Result<&T> {
    match columns.entry(key) {
        Entry::Occupied(entry) => Ok(entry.into_mut()),
        Entry::Vacant(entry) => Ok(entry.insert(make()?)),
    }
}

/// Runs `make` on a data file, and adds the path to any error.
fn from_file(setup: &mut Setup, path: &str, make: impl FnOnce(&mut DataFile) -> Result<Wire>) -> Result<Wire> {
    let file = setup.loader.data(path, |text| DataFile::new(path, text))?;
    file.as_mut().map_err(|error| error.clone()).and_then(make).map_err(|error| error.within(format!("`{path}`")))
}

nodes! {
    #![family("Data files")]
    #![topic(Files, 1)]

    /// A line of a text file, without the white space at its end: number `i mod lines` of those that are not blank. See
    /// [Data files](data-files.md).
    #[example(r#"file_line_at(cycle, "guides/data/cities.txt")"#)]
    fn file_line_at(i: u64, const path: String) using b -> String
    where setup {}
    { from_file(setup, &path, |file| file.line()?.cyclic(b, i))? }

    /// The number of rows in a CSV file, without the header and blank rows. See [CSV](data-files.md#csv).
    #[example(r#"csv_row_count("guides/data/parts.csv")"#)]
    fn csv_row_count(const path: String) using b -> u64
    where setup {}
    { from_file(setup, &path, |file| Ok(b.constant(file.csv_count()?)))? }

    /// A row of a CSV file as it is written, without its line ending: number `i mod rows`. In a file with another
    /// separator, it is written anew with commas, and with quotes only where a field needs them.
    #[example(r#"csv_row(cycle, "guides/data/parts.csv")"#)]
    fn csv_row(i: u64, const path: String) using b -> String
    where setup {}
    { from_file(setup, &path, |file| file.csv(None)?.cyclic(b, i))? }

    /// A field of a CSV file, unquoted and trimmed. It comes from row number `i mod rows`, and is empty if that is too
    /// short. `column` is a name in the header, or a position from 0 such as `"2"`.
    #[example(r#"csv_field(cycle, "guides/data/parts.csv", "part")"#)]
    fn csv_field(i: u64, const path: String, const column: String) using b -> String
    where setup {}
    { from_file(setup, &path, |file| file.csv(Some(&column))?.cyclic(b, i))? }

    /// The number of rows in a file of JSON lines, or of items in a file that holds one array.
    /// See [JSON](data-files.md#json).
    #[example(r#"jsonl_row_count("guides/data/parts.jsonl")"#)]
    fn jsonl_row_count(const path: String) using b -> u64
    where setup {}
    { from_file(setup, &path, |file| Ok(b.constant(file.json_count()?)))? }

    /// A row of a file of JSON lines, or an item of a file that holds one array: number `i mod rows`. It is given as it
    /// is written, or without its white space if it takes several lines.
    #[example(r#"jsonl_row(cycle, "guides/data/parts.jsonl")"#)]
    fn jsonl_row(i: u64, const path: String) using b -> String
    where setup {}
    { from_file(setup, &path, |file| file.json(None)?.cyclic(b, i))? }

    /// A field of a row of a JSON file. It is the part of `jsonl_row(i, path)` that `at` leads to, by keys and array
    /// indexes with `.` between them. A string gives its content, `null` or a missing part None, and all else compact
    /// JSON. Every row must parse, and one must have the part.
    #[example(r#"jsonl_field(cycle, "guides/data/parts.jsonl", "stock.bins.0")"#)]
    fn jsonl_field(i: u64, const path: String, const at: String) using b -> String
    where setup {}
    { from_file(setup, &path, |file| file.json(Some(&at))?.cyclic(b, i))? }
}
