//! The names, types and positions of a traced program, for `explain` and `viz`.

use super::text::{TextTable, brief, printable};
use crate::diagnostics::{Span, cut};
use crate::dsl::trace::{EntryKind, GroupKind, Trace, TraceEntry};
use crate::dsl::{Compiled, CompiledTable, ForeignKey, Modifiers, TableKeys};
use crate::text::as_word;
use crate::value::Type;

pub(super) struct Outline<'a> {
    pub compiled: &'a Compiled,
    pub trace: &'a Trace,
    files: Vec<(&'a str, &'a str, u32)>,
}

impl<'a> Outline<'a> {
    pub fn new(compiled: &'a Compiled) -> Outline<'a> {
        Outline { compiled, trace: &compiled.trace, files: compiled.sources.files().collect() }
    }

    /// `LINE:COLUMN`, after the file's name unless it is the program's own.
    pub fn position(&self, span: Span) -> String {
        let file = self.files.partition_point(|file| file.2 <= span.start) - 1;
        let (name, text, offset) = self.files[file];
        let start = offset + text.ceil_char_boundary((span.start - offset) as usize) as u32;
        let position = self.compiled.sources.position(Span { start, ..span });
        let (line, column) = (position.line(), position.column());
        if file == 0 { format!("{line}:{column}") } else { format!("{}:{line}:{column}", brief(name, 200)) }
    }

    pub fn source(&self, span: Span, most: usize) -> String {
        brief(self.compiled.sources.text(span), most)
    }

    pub fn type_of(&self, entry: &TraceEntry) -> Option<Type> {
        let of_root = entry.kind == EntryKind::Header && self.table_of(entry.group).is_some();
        entry.wire.map(|wire| self.compiled.graph[wire].ty).or(of_root.then_some(Type::U64))
    }

    /// Its type, with `?` if it can be None, or else what it is.
    pub fn typed(&self, entry: &TraceEntry) -> String {
        let is_nullable = entry.wire.is_some_and(|wire| self.compiled.graph[wire].nullable);
        match self.type_of(entry) {
            Some(ty) => format!("{ty}{}", if is_nullable { "?" } else { "" }),
            None => self.kind(entry).to_owned(),
        }
    }

    pub fn kind(&self, entry: &TraceEntry) -> &'static str {
        match entry.kind {
            EntryKind::Input => "input",
            EntryKind::Extern => "extern",
            EntryKind::Key => "key",
            EntryKind::Element => "element",
            EntryKind::Binding(Modifiers { constant: true, .. }) => "const",
            EntryKind::Binding(Modifiers { shared: true, .. }) => "shared",
            EntryKind::Binding(Modifiers { volatile: true, .. }) => "volatile",
            EntryKind::Binding(_) => "binding",
            EntryKind::Tile => "tile",
            EntryKind::Cursor => "cursor",
            EntryKind::Producer => "producer",
            EntryKind::Header if self.table_of(entry.group).is_some() => "count",
            EntryKind::Header => "traversal",
        }
    }

    pub fn table_of(&self, group: usize) -> Option<usize> {
        if let GroupKind::Table(table) = self.trace.groups[group].kind { Some(table) } else { None }
    }

    /// An entry's name as the statements of a group would write it.
    pub fn name(&self, entry: &TraceEntry, from: usize) -> String {
        let is_name = entry.kind != EntryKind::Header && entry.name != "#until";
        let name = printable(&cut(&if is_name { as_word(&entry.name) } else { entry.name.as_str().into() }, 100));
        match self.table_of(entry.group).filter(|_| entry.group != from && entry.kind != EntryKind::Header) {
            Some(table) => format!("{}.{name}", printable(&cut(&self.compiled.tables[table].spelling(), 100))),
            None => name,
        }
    }

    /// The title of a table or traversal. The top level has none.
    pub fn title(&self, group: usize) -> Option<String> {
        let group = &self.trace.groups[group];
        match group.kind {
            GroupKind::Top => None,
            GroupKind::Table(_) => Some(format!("table {}", self.source(group.span, 100))),
            GroupKind::Traversal { .. } => Some(format!("for {}", self.source(group.span, 60))),
        }
    }
}

/// A table with a row for each entry that has one, under the titles of their bodies.
pub(super) fn by_group<const N: usize>(
    outline: &Outline<'_>,
    row: impl Fn(usize, &TraceEntry) -> Option<[String; N]>,
) -> String {
    let mut text = String::new();
    for (number, group) in outline.trace.groups.iter().enumerate() {
        let rows: Vec<_> = group.entries.clone().filter_map(|at| row(at, &outline.trace.entries[at])).collect();
        let title = outline.title(number).filter(|_| !rows.is_empty());
        text.extend(title.iter().map(|title| format!("  {title}\n")));
        text += &TextTable::default().table(if title.is_some() { "    " } else { "  " }, rows);
    }
    text
}

/// The keys of a table: the kind of each, its columns, and all that follows the kind in its text.
pub(super) fn keys<'a>(program: &Compiled, table: &'a CompiledTable) -> Vec<(&'static str, &'a [String], String)> {
    let list = |names: &[String]| {
        printable(&format!("({})", names.iter().map(|name| as_word(name)).collect::<Vec<_>>().join(", ")))
    };
    let TableKeys { primary, unique, foreign } = &table.keys;
    let stated = primary.iter().map(|key| ("primary key", key)).chain(unique.iter().map(|key| ("unique", key)));
    let foreign = foreign.iter().map(|ForeignKey { columns, table, key }| {
        let other = printable(&program.tables[*table].spelling());
        ("foreign key", &columns[..], format!("{} references {other} {}", list(columns), list(key)))
    });
    stated.map(|(kind, key)| (kind, &key[..], list(key))).chain(foreign).collect()
}
