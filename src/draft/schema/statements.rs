//! Cutting a file of SQL into statements, without its comments and without what only a client understands.

use crate::diagnostics::{Result, Span, bail};
use crate::run::Dialect;
use regex::Regex;
use std::sync::LazyLock;

/// MariaDB passes over what is marked for MySQL 5.7 and later, so a load must not count on that.
const MYSQL_ONLY: std::ops::Range<u32> = 50700..100000;

/// A statement. Its comments are blanked, so that each byte has its place in the file.
pub(super) struct Statement {
    pub text: String,
    pub start: u32,
}

impl Statement {
    /// Its first line.
    pub fn span(&self) -> Span {
        Span { start: self.start, end: self.start + self.text.lines().next().unwrap_or("").trim_end().len() as u32 }
    }
}

/// The dialect whose marks a text has most of, if it has any.
pub(super) fn dialect_of<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> Option<Dialect> {
    static MARKS: LazyLock<[(Dialect, Regex); 3]> = LazyLock::new(|| {
        let marks = [
            (
                Dialect::Sqlite,
                r#"(?i)\bautoincrement\b|\bpragma\s|without rowid|sqlite_|table\s+(if not exists\s+)?\[|\)\s*strict\b"#,
            ),
            (
                Dialect::MySql,
                r"(?i)\bengine\s*=|\bauto_increment\b|/\*!\d|\bcharset\s*=|\bint\w*(\(\d+\))? unsigned\b|(?m:^delimiter )|\benum\('",
            ),
            (
                Dialect::Postgres,
                r"(?i)\w::\w|'::\w|\b(big|small)?serial\b|pg_catalog|\bowner to\b|\$\$|\btimestamptz\b|\bjsonb\b|\bas identity\b",
            ),
        ];
        marks.map(|(dialect, pattern)| (dialect, Regex::new(pattern).expect("it is valid")))
    });
    let count = |marks: &Regex| texts.clone().map(|text| marks.find_iter(text).count()).sum::<usize>();
    match MARKS.iter().map(|(dialect, marks)| (*dialect, count(marks))).max_by_key(|&(_, count)| count) {
        Some((dialect, 1..)) => Some(dialect),
        _ => texts.clone().any(|text| text.contains(" `") && text.contains("` ")).then_some(Dialect::MySql),
    }
}

/// The statements of a text whose first byte is at `offset`.
pub(super) fn split(text: &str, offset: u32, dialect: Dialect) -> Result<Vec<Statement>> {
    let mut splitter = Splitter { text, offset, dialect, at: 0, delimiter: ";", open: String::new(), done: Vec::new() };
    splitter.run()?;
    Ok(splitter.done)
}

struct Splitter<'a> {
    text: &'a str,
    offset: u32,
    dialect: Dialect,
    at: usize,
    delimiter: &'a str,
    /// The statement so far, which ends at `at`.
    open: String,
    done: Vec<Statement>,
}

impl<'a> Splitter<'a> {
    fn run(&mut self) -> Result<()> {
        static MIGRATION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?im)^[ \t]*--\s*(\+goose |\+migrate |migrate:|!|//@)(?<way>up|down|undo)s?\b")
                .expect("it is valid")
        });
        let mut is_in_marked_code = false;
        while let Some(c) = self.rest().chars().next() {
            let rest = self.rest();
            let line = || &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
            let is_fresh = self.open.is_empty();
            match c {
                _ if rest.starts_with(self.delimiter) => self.finish(self.delimiter.len()),
                '-' if rest.starts_with("--") => {
                    // What undoes a migration is passed over, as far as the next that does one.
                    let is_down = |found: &regex::Captures<'_>| !found["way"].eq_ignore_ascii_case("up");
                    let len = match MIGRATION.captures(line()).filter(is_down) {
                        Some(_) => (MIGRATION.captures_iter(rest).find(|found| !is_down(found)))
                            .map_or(rest.len(), |up| up.get_match().end()),
                        None => line().len(),
                    };
                    self.blank(len);
                }
                '#' if self.dialect == Dialect::MySql => self.blank(line().len()),
                '*' if is_in_marked_code && rest.starts_with("*/") => {
                    is_in_marked_code = false;
                    self.blank(2);
                }
                '/' if rest.starts_with("/*") => match self.marked_code() {
                    Some(len) => {
                        is_in_marked_code = true;
                        self.blank(len);
                    }
                    None => self.blank(self.comment_len()?),
                },
                '\\' if self.dialect == Dialect::Postgres && !is_fresh && line().starts_with("\\g") => {
                    self.finish(line().len())
                }
                '\\' | '.' if is_fresh => self.blank(line().len()),
                'd' | 'D' if is_fresh && rest.get(..10).is_some_and(|word| word.eq_ignore_ascii_case("delimiter ")) => {
                    self.delimiter = line().split_whitespace().nth(1).unwrap_or(";");
                    self.blank(line().len());
                }
                '\'' | '"' | '`' => self.keep(self.quoted_len(c)?),
                '[' if self.dialect == Dialect::Sqlite => self.keep(self.len_through(1, "]")?),
                '$' if let Some(tag) = self.dollar_tag() => self.keep(self.len_through(tag.len(), tag)?),
                _ if c.is_whitespace() && is_fresh => self.at += c.len_utf8(),
                _ => self.keep(c.len_utf8()),
            }
        }
        self.finish(0);
        Ok(())
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn keep(&mut self, len: usize) {
        self.open.push_str(&self.rest()[..len]);
        self.at += len;
    }

    fn blank(&mut self, len: usize) {
        if !self.open.is_empty() {
            self.open.extend(self.rest()[..len].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        }
        self.at += len;
    }

    /// Ends the statement at a delimiter of this length.
    fn finish(&mut self, len: usize) {
        let text = std::mem::take(&mut self.open);
        let start = self.offset + (self.at - text.len()) as u32;
        self.at += len;
        let is_copy = text.get(..5).is_some_and(|word| word.eq_ignore_ascii_case("copy "));
        if is_copy && text.to_ascii_lowercase().contains("from stdin") {
            self.at += self.rest().find("\n\\.").map_or(self.rest().len(), |end| end + 3);
        }
        if !text.is_empty() {
            self.done.push(Statement { text, start });
        }
    }

    fn never_closed<T>(&self, len: usize) -> Result<T> {
        let start = self.offset + self.at as u32;
        bail!(Span { start, end: start + len as u32 } => "this is never closed";
            help "if the file is whole, name its dialect with `--dialect`")
    }

    /// The length of what starts with so many bytes and ends in `close`.
    fn len_through(&self, open: usize, close: &str) -> Result<usize> {
        self.rest()[open..].find(close).map_or_else(|| self.never_closed(open), |at| Ok(open + at + close.len()))
    }

    fn ends_in_word(&self) -> bool {
        self.open.ends_with(|c: char| c.is_alphanumeric() || c == '_')
    }

    fn quoted_len(&self, quote: char) -> Result<usize> {
        let before = self.open.strip_suffix(['e', 'E']).filter(|_| self.dialect == Dialect::Postgres);
        let has_escapes = match before {
            Some(before) => quote == '\'' && !before.ends_with(|c: char| c.is_alphanumeric() || c == '_'),
            None => self.dialect == Dialect::MySql && quote != '`',
        };
        let (bytes, mut at) = (self.rest().as_bytes(), 1);
        while let Some(&byte) = bytes.get(at) {
            match byte {
                b'\\' if has_escapes => at += 2,
                _ if byte != quote as u8 => at += 1,
                _ if bytes.get(at + 1) == Some(&byte) => at += 2,
                _ => return Ok(at + 1),
            }
        }
        self.never_closed(1)
    }

    /// `$$` or `$tag$`, if it is next.
    fn dollar_tag(&self) -> Option<&'a str> {
        let len = 1 + self.rest()[1..].find(|c: char| !c.is_alphanumeric() && c != '_')?;
        let is_tag = self.dialect == Dialect::Postgres && !self.ends_in_word() && self.rest()[len..].starts_with('$');
        is_tag.then(|| &self.rest()[..=len])
    }

    /// The length of `/*!50003`, if such a mark is next and its code counts.
    fn marked_code(&self) -> Option<usize> {
        let after = self.rest().strip_prefix("/*!").filter(|_| self.dialect == Dialect::MySql)?;
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let version = after[..digits].parse().unwrap_or(0);
        (!MYSQL_ONLY.contains(&version) && version < 999_999).then_some(3 + digits)
    }

    fn comment_len(&self) -> Result<usize> {
        if self.dialect != Dialect::Postgres {
            return self.len_through(2, "*/");
        }
        let (bytes, mut at, mut depth) = (self.rest().as_bytes(), 2, 1);
        while depth > 0 {
            match bytes[at..] {
                [] => return self.never_closed(2),
                [b'/', b'*', ..] => (at, depth) = (at + 2, depth + 1),
                [b'*', b'/', ..] => (at, depth) = (at + 2, depth - 1),
                _ => at += 1,
            }
        }
        Ok(at)
    }
}
