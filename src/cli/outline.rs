//! The names, types and positions of a traced program, for `explain` and `viz`.

use super::text::{TextTable, brief};
use crate::diagnostics::{Span, cut};
use crate::dsl::trace::{EntryKind, GroupKind, Trace, TraceEntry};
use crate::dsl::{Compiled, Modifiers};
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
        let name = cut(&entry.name, 100);
        match self.table_of(entry.group).filter(|_| entry.group != from && entry.kind != EntryKind::Header) {
            Some(table) => format!("{}.{name}", cut(&self.compiled.tables[table].name, 100)),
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
