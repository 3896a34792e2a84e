//! Telling the statements that shape tables from all others, and parsing those.

use super::catalog::Catalog;
use super::model::{QualifiedName, Schema};
use super::statements::{Statement, split};
use crate::diagnostics::{Diagnostic, Result, Span, bail, cut};
use crate::run::Dialect;
use regex::Regex;
use sqlparser::ast;
use sqlparser::dialect::{GenericDialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::Parser;
use std::sync::LazyLock;

/// A syntax tree is as deep as its longest chain of operators, and is dropped by recursion.
const MAX_STATEMENT_BYTES: usize = 1 << 20;
const STACK_BYTES: usize = 256 << 20;

/// A table's name in any dialect.
const NAME: &str = r#"((?:[\w$]+|"[^"]+"|`[^`]+`|\[[^\]]+\])(?:\.(?:[\w$]+|"[^"]+"|`[^`]+`|\[[^\]]+\]))*)"#;

/// A pattern that takes no notice of case, with `NAME` for a name.
macro_rules! pattern {
    ($text:literal) => {{
        static PATTERN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(&concat!("(?is)", $text).replace("NAME", NAME)).expect("it is valid"));
        &*PATTERN
    }};
}

/// The schema that some files make, each given with the offset of its first byte.
pub(super) fn read<'a>(files: impl Iterator<Item = (&'a str, u32)>, dialect: Dialect) -> Result<Schema> {
    let mut reader = Reader { catalog: Catalog::new(dialect), functions: Default::default(), is_in_trigger: false };
    stacker::grow(STACK_BYTES, || {
        for (text, offset) in files {
            split(text, offset, dialect)?.iter().try_for_each(|statement| reader.statement(statement, true))?;
        }
        Ok(reader.catalog.finish())
    })
}

struct Reader {
    catalog: Catalog,
    /// The tables that each function inserts into.
    functions: foldhash::HashMap<String, Vec<QualifiedName>>,
    /// Whether the statements are those between a trigger's `BEGIN` and `END`, and if it runs for an `INSERT`.
    is_in_trigger: bool,
}

impl Reader {
    fn statement(&mut self, statement: &Statement, may_nest: bool) -> Result<()> {
        let (text, span) = (&*statement.text, statement.span());
        if self.is_in_trigger {
            self.is_in_trigger = !pattern!(r"^end\s*$").is_match(text);
            self.catalog.filled_by_triggers.extend(self.inserted_into(text));
        } else if pattern!(r"^create\s+(or\s+replace\s+)?(unlogged\s+)?table\b").is_match(text) {
            return self.create_table(statement);
        } else if let Some(found) = pattern!(r"^create\s+(?:virtual|foreign)\s+table\s+(?:if\s+not\s+exists\s+)?NAME").captures(text) {
            self.catalog.leave_out_virtual(self.name(&found[1]), span);
        } else if let Some(found) = pattern!(r"^create\s[^(]{0,200}?\bfunction\s+NAME").captures(text).filter(|_| !is_trigger(text)) {
            self.functions.insert(self.name(&found[1]).name, self.inserted_into(text));
        } else if is_trigger(text) {
            self.trigger(text);
        } else if let Some(found) = pattern!(r"^(?:insert\s+(?:\w+\s+){0,2}?into|copy)\s+NAME").captures(text) {
            self.catalog.note_rows(&self.name(&found[1]), span);
        } else if let Some(found) = pattern!(r"^set\s+(?:local\s+|session\s+)?search_path\s*(?:=|to)\s*'?NAME").captures(text) {
            self.catalog.set_search_path(self.name(&found[1]).name);
        } else if let Some(found) = pattern!(r"^do\b[^$]*(\$\w*\$)").captures(text).filter(|_| may_nest) {
            let body = &text[found.get_match().end()..];
            let start = statement.start + found.get_match().end() as u32;
            return self.block(&body[..body.find(&found[1]).unwrap_or(body.len())], start);
        } else if pattern!(r"^(alter\s+(table|type)|create\s+(unique\s+index|domain|type\s[^(]*\bas\s+enum)|drop\s+(table|index)|rename\s+table)\b").is_match(text) {
            self.change(statement);
        }
        Ok(())
    }

    /// The body of `DO`, in which migrations put a statement that may have been run before.
    fn block(&mut self, body: &str, start: u32) -> Result<()> {
        for inner in split(body, start, Dialect::Postgres)? {
            if let Some(found) = pattern!(r"(?:^|\bbegin\s+|\bthen\s+)((?:create|alter)\s)").captures(&inner.text) {
                let at = found.get(1).expect("it matched").start();
                self.statement(
                    &Statement { text: inner.text[at..].to_owned(), start: inner.start + at as u32 },
                    false,
                )?;
            }
        }
        Ok(())
    }

    fn trigger(&mut self, text: &str) {
        let Some(found) = pattern!(r"\b(?:before|after|of)\b[\w\s,]*?\binsert\b[\w\s,]*?\bon\s+NAME").captures(text)
        else {
            return;
        };
        let body = &text[found.get_match().end()..];
        let called = pattern!(r"\bexecute\s+(?:function|procedure)\s+NAME").captures(body);
        let of_function = called.and_then(|called| self.functions.get(&self.name(&called[1]).name).cloned());
        let (own, filled) = (self.name(&found[1]), of_function.unwrap_or_else(|| self.inserted_into(body)));
        self.catalog.filled_by_triggers.extend(filled.into_iter().filter(|table| *table != own));
        self.is_in_trigger = self.catalog.schema.dialect == Dialect::Sqlite && pattern!(r"\bbegin\b").is_match(body);
    }

    fn inserted_into(&self, text: &str) -> Vec<QualifiedName> {
        pattern!(r"\binsert\s+(?:\w+\s+){0,2}?into\s+NAME")
            .captures_iter(text)
            .map(|found| self.name(&found[1]))
            .collect()
    }

    fn name(&self, text: &str) -> QualifiedName {
        let name =
            Parser::new(&SQLiteDialect {}).try_with_sql(text).and_then(|mut parser| parser.parse_object_name(false));
        name.map(|name| self.catalog.qualified(&name)).unwrap_or_default()
    }

    /// The statement as its dialect reads it, or else as another does.
    fn parse(&self, text: &str, start: u32) -> Result<ast::Statement> {
        let own: &dyn sqlparser::dialect::Dialect = match self.catalog.schema.dialect {
            Dialect::MySql => &MySqlDialect {},
            Dialect::Sqlite => &SQLiteDialect {},
            _ => &PostgreSqlDialect {},
        };
        if text.len() > MAX_STATEMENT_BYTES {
            bail!(Span { start, end: start } => "it is longer than {} MiB", MAX_STATEMENT_BYTES >> 20);
        }
        let parse = |dialect| Parser::parse_sql(dialect, text).map(|mut statements| statements.swap_remove(0));
        parse(own)
            .or_else(|error| parse(&GenericDialect {}).or_else(|_| parse(&SQLiteDialect {})).or(Err(error)))
            .map_err(|error| {
                let message = error
                    .to_string()
                    .replace("sql parser error: ", "")
                    .replace("Expected:", "expected")
                    .replace("found:", "found");
                let Some(found) = pattern!(r"^(.*) at Line: (\d+), Column: (\d+)$").captures(&message) else {
                    return Diagnostic::new(cut(&message, 200)).at(Span { start, end: start });
                };
                let [line, column] = [2, 3].map(|group| found[group].parse::<usize>().unwrap_or(1).saturating_sub(1));
                let before: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
                let at =
                    start + (before + text[before..].chars().take(column).map(char::len_utf8).sum::<usize>()) as u32;
                Diagnostic::new(cut(&found[1], 200)).at(Span { start: at, end: at })
            })
    }

    fn create_table(&mut self, statement: &Statement) -> Result<()> {
        let (text, span) = (&without_collations(&statement.text), statement.span());
        // MySQL's partitions and a database's own options may follow the columns, and only the first bear on the rows.
        let tail = pattern!(
            r"\)\s*(?:engine\b|default\s+char|charset\b|partition\s+by\b|tablespace\b|with\s*\(|using\s+\w+|comment\b)"
        );
        let cuts = tail.find_iter(text).map(|found| found.start() + 1).take(8);
        let first = self.parse(text, statement.start).map(|parsed| (parsed, text.len()));
        let (parsed, end) = first
            .or_else(|error| {
                cuts.into_iter().find_map(|end| Some((self.parse(&text[..end], 0).ok()?, end))).ok_or(error)
            })
            .map_err(|error| {
                error
                    .within("this table cannot be read")
                    .help("name the file's dialect with `--dialect`, or simplify this part")
            })?;
        let ast::Statement::CreateTable(table) = parsed else { bail!(span => "this table cannot be read") };
        self.catalog.create_table(&table, span)?;
        if let Some(check) = partition_check(&text[end..]) {
            self.change(&Statement {
                text: format!("ALTER TABLE {} ADD CHECK ({check})", table.name),
                start: span.start,
            });
        }
        Ok(())
    }

    fn change(&mut self, statement: &Statement) {
        // The options of an identity's sequence change nothing here.
        let identity = pattern!(r"^alter\s.*?\badd\s+generated\s[\w\s]*?\bas\s+identity\b").find(&statement.text);
        let text = without_collations(identity.map_or(&statement.text, |found| found.as_str()));
        let span = Span { start: statement.start, end: statement.start };
        let outcome = self.parse(&text, statement.start).and_then(|parsed| self.catalog.change(&parsed, span));
        let matters = !pattern!(r"^alter\s").is_match(&text)
            || pattern!(r"\s(add|drop|rename|modify|change|attach)\s|\bnot\s+null\b|\salter\s.*\stype\s")
                .is_match(&text);
        if let Some(error) = outcome.err().filter(|_| matters) {
            self.catalog.schema.warnings.push(error.at(span).within("this statement is passed over"));
        }
    }
}

fn is_trigger(text: &str) -> bool {
    pattern!(r"^create\s[^(]{0,200}?\btrigger\s").is_match(text)
}

/// A statement with blanks for MySQL's `BINARY` after a type of text, which only names a collation.
fn without_collations(text: &str) -> String {
    let blank = |found: &regex::Captures<'_>| format!("{}      ", &found[1]);
    pattern!(r"((?:char\s*\(\d+\)|\stext)\s+)binary\b").replace_all(text, blank).into_owned()
}

/// What the rows must meet for one of MySQL's partitions to take them, unless any row will do.
fn partition_check(options: &str) -> Option<String> {
    let found =
        pattern!(r"partition\s+by\s+(range|list)\s*(?:columns\s*)?\((?:(\w+)\s*\()?\s*NAME").captures(options)?;
    let (function, column) = (found.get(2).map(|name| name.as_str().to_ascii_lowercase()), &found[3]);
    let bounds = pattern!(r"values\s+(?:less\s+than|in)\s*(?:maxvalue|\((?:\w+\()?([^()]*))").captures_iter(options);
    let bounds: Vec<_> = bounds.map(|bound| Some(bound.get(1)?.as_str())).collect::<Option<_>>()?;
    let last = bounds.last().filter(|last| !last.to_ascii_lowercase().contains("maxvalue"))?;
    Some(match (function.as_deref(), last.trim().parse::<i64>()) {
        (None, _) if found[1].eq_ignore_ascii_case("list") => format!("{column} IN ({})", bounds.join(", ")),
        (Some("year"), Ok(year)) => format!("{column} < '{year:04}-01-01'"),
        (Some(function), Ok(_)) => format!("{function}({column}) < {last}"),
        _ => format!("{column} < {last}"),
    })
}
