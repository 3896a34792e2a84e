//! JSON rows: one on each line, or the items of one array.

use super::rows::{CopyBudget, Extractor, FileColumn, FileRows};
use crate::diagnostics::{Diagnostic, Result, quoted};
use crate::sheet::lines::{LINE_ENDS, Places, Raw, lines};
use crate::tile::Compactor;
use crate::value::Json;
use serde_json::Value as Serde;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The most paths, and rows, that are searched for a suggestion when no row has a path.
const PATHS_COMPARED: usize = 10_000;
const ROWS_COMPARED: usize = 1000;

pub(super) struct Documents {
    pub rows: FileRows,
    /// Whether each row is a line as it stands.
    are_lines: bool,
}

impl Documents {
    /// The documents of a file, which is parsed unless they are `known`. `is_document` says that the file's name
    /// promises one JSON value, so that an array on one line is no single row.
    pub fn of<'a>(
        known: &'a mut Option<Documents>,
        text: &Arc<str>,
        is_document: bool,
        budget: &mut CopyBudget,
    ) -> Result<&'a Documents> {
        match known {
            Some(documents) => Ok(documents),
            None => Ok(known.insert(Documents::parse(text, is_document, budget)?)),
        }
    }

    fn parse(text: &Arc<str>, is_document: bool, budget: &mut CopyBudget) -> Result<Documents> {
        let is_comment = |line: &Raw<'_>| line.text.trim_start().starts_with("//");
        let content = || lines(text).filter(|line| !line.is_fence()).skip_while(is_comment);
        let mut ends = content();
        let mut places = None;
        if let Some(first) = ends.next() {
            let last = ends.last();
            let body = &text[..last.unwrap_or(first).place().end];
            let start = first.before.len();
            let goes_on = || serde_json::from_str::<Serde>(first.text).is_err_and(|error| error.is_eof());
            if first.text.trim_start().starts_with('[') && last.map_or(is_document, |_| goes_on()) {
                places = Some(Values { text: body, at: start }.items()?);
            } else if first.text.trim() == "{" {
                places = Some(Values { text: body, at: start }.all()?);
            }
        }
        let are_lines = places.is_none();
        let places = places.map_or_else(|| Places::of(content().map(|line| line.place())), Ok)?;
        Ok(Documents { rows: FileRows::new(text, places, budget), are_lines })
    }

    /// Each row on one line.
    pub fn whole(&self, budget: &mut CopyBudget) -> Result<FileColumn> {
        if self.are_lines { self.rows.whole() } else { self.rows.part(OneLine, budget) }
    }

    pub fn member(&self, path: &str, budget: &mut CopyBudget) -> Result<FileColumn> {
        let has_it = |row| parse(row).map(|document| follow(&document, path).is_some());
        if self.rows.len() == 0 || self.rows.iter().any(|row| has_it(row) != Ok(false)) {
            return self.rows.part(Member(path.to_owned()), budget);
        }
        let mut known = BTreeSet::new();
        for row in self.rows.iter().take(ROWS_COMPARED) {
            gather_paths(&parse(row)?, "", &mut known);
        }
        let short = |path: &str| path.chars().take(200).collect::<String>().to_lowercase();
        let last = |path: &str| short(path.rsplit('.').next().unwrap_or(path));
        let distance = |known: &&String| {
            let whole = strsim::osa_distance(&short(path), &short(known));
            (whole.min(if last(known) == last(path) { 2 } else { whole }), whole)
        };
        let help = match known.iter().min_by_key(distance) {
            Some(nearest) => format!("the nearest path that a row has is {}", quoted(nearest)),
            None => "the rows have no members; `jsonl_row` gives a whole row".to_owned(),
        };
        Err(Diagnostic::new(format!("no row has the path {}", quoted(path))).help(help))
    }
}

/// A reader of JSON values that may span lines.
struct Values<'a> {
    text: &'a str,
    at: usize,
}

impl Values<'_> {
    /// What follows after white space.
    fn rest(&mut self) -> &str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    fn take(&mut self, mark: char) -> bool {
        let is_there = self.rest().starts_with(mark);
        self.at += usize::from(is_there);
        is_there
    }

    fn value(&mut self, places: &mut Places) -> Result<()> {
        self.rest();
        let rest = Raw::at(self.text, self.at..self.text.len());
        let mut values = serde_json::Deserializer::from_str(rest.text).into_iter::<Serde>();
        values.next().ok_or_else(|| self.expected("a value"))?.map_err(|error| invalid(rest, &error))?;
        let start = self.at;
        self.at += values.byte_offset();
        places.push(start..self.at)
    }

    /// Values one after another, as `jq` writes them.
    fn all(mut self) -> Result<Places> {
        let mut places = Places::default();
        while !self.rest().is_empty() {
            self.value(&mut places)?;
        }
        Ok(places)
    }

    /// The items of an array.
    fn items(mut self) -> Result<Places> {
        let mut places = Places::default();
        self.take('[');
        while !self.take(']') {
            self.value(&mut places)?;
            if !self.take(',') && !self.rest().starts_with(']') {
                return Err(self.expected("`,` or `]`"));
            }
        }
        if self.rest().is_empty() { Ok(places) } else { Err(self.expected("the end of the file after the array")) }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let line = line_around(self.text, self.at);
        not_json(line.line(), line.text, &format!("expected {what}"))
    }
}

fn line_around(text: &str, at: usize) -> Raw<'_> {
    let at = text.floor_char_boundary(at);
    let start = text[..at].rfind(LINE_ENDS).map_or(0, |end| end + 1);
    Raw::at(text, start..text[at..].find(LINE_ENDS).map_or(text.len(), |end| at + end))
}

fn not_json(line: usize, text: &str, cause: &str) -> Diagnostic {
    Diagnostic::new(format!("line {line} is not valid JSON ({cause}): {}", quoted(text)))
        .help("the file must hold one JSON value on each line, or one array")
}

/// The parser saw only `parsed`, and counts its lines from there.
fn invalid(parsed: Raw<'_>, error: &serde_json::Error) -> Diagnostic {
    let before: usize = parsed.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let within = line_around(parsed.text, before + error.column().saturating_sub(1));
    let line = parsed.line() + within.line() - 1;
    let cause = error.to_string().replace(&format!(" at line {} column ", error.line()), " at column ");
    not_json(line, within.text, &cause)
}

fn parse(row: Raw<'_>) -> Result<Serde> {
    serde_json::from_str(row.text).map_err(|error| invalid(row, &error))
}

/// The part that a path leads to. A key may hold dots itself.
fn follow<'a>(json: &'a Serde, path: &str) -> Option<&'a Serde> {
    path.match_indices('.').map(|(at, _)| at).chain([path.len()]).find_map(|end| {
        let part = match json {
            Serde::Array(items) => items.get(path[..end].parse::<usize>().ok()?)?,
            _ => json.get(&path[..end])?,
        };
        path.get(end + 1..).map_or(Some(part), |rest| follow(part, rest))
    })
}

fn gather_paths(json: &Serde, prefix: &str, paths: &mut BTreeSet<String>) {
    let members = json.as_object().into_iter().flatten().map(|(key, member)| (key.clone(), member));
    let items = json.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    for (step, part) in members.chain(items) {
        if paths.len() >= PATHS_COMPARED || prefix.len() > 1000 {
            return;
        }
        paths.insert(format!("{prefix}{step}"));
        gather_paths(part, &format!("{prefix}{step}."), paths);
    }
}

struct Member(String);

impl Extractor for Member {
    type Workspace = ();

    fn write(&self, row: Raw<'_>, _: &mut (), out: &mut String) -> Result<bool> {
        match follow(&parse(row)?, &self.0) {
            None | Some(Serde::Null) => return Ok(false),
            Some(Serde::String(content)) => out.push_str(content),
            Some(part) => Json::from_serde(part)?.write(out),
        }
        Ok(true)
    }
}

/// A valid value as it is written or, if that takes several lines, without its white space.
struct OneLine;

impl Extractor for OneLine {
    type Workspace = ();

    fn write(&self, row: Raw<'_>, _: &mut (), out: &mut String) -> Result<bool> {
        let is_one_line = !row.text.contains(LINE_ENDS);
        let mut compactor = Compactor::default();
        out.extend(row.text.chars().filter(|&c| is_one_line || compactor.keeps(c)));
        Ok(true)
    }
}
