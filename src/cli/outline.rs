//! A traced program in its own names, as `explain` and `viz` speak of it.

use super::text::brief;
use crate::diagnostics::{Span, cut};
use crate::dsl::Compiled;
use crate::dsl::Modifiers;
use crate::dsl::trace::{EntryKind, GroupKind, Trace, TraceEntry};
use crate::value::Type;

/// The bytes between two marks, from the nearest of which a position is counted.
const MARK_BYTES: usize = 256;

pub(super) struct Outline<'a> {
    pub compiled: &'a Compiled,
    pub trace: &'a Trace,
    files: Vec<(&'a str, &'a str, u32)>,
    /// For each file, the line and column of every `MARK_BYTES`th byte.
    marks: Vec<Vec<(usize, usize)>>,
}

fn advanced(start: (usize, usize), bytes: &[u8]) -> (usize, usize) {
    bytes.iter().fold(start, |(line, column), &byte| match byte {
        b'\n' => (line + 1, 1),
        _ => (line, column + usize::from(byte & 0xc0 != 0x80)),
    })
}

impl<'a> Outline<'a> {
    pub fn new(compiled: &'a Compiled) -> Outline<'a> {
        let files: Vec<_> = compiled.sources.files().collect();
        let marks = |text: &str| {
            let mut marks = vec![(1, 1)];
            text.as_bytes().chunks(MARK_BYTES).for_each(|chunk| marks.push(advanced(marks[marks.len() - 1], chunk)));
            marks
        };
        Outline { compiled, trace: &compiled.trace, marks: files.iter().map(|file| marks(file.1)).collect(), files }
    }

    /// `LINE:COLUMN`, after the file's name unless it is the program's own.
    pub fn position(&self, span: Span) -> String {
        let file = self.files.partition_point(|file| file.2 <= span.start) - 1;
        let (name, text, offset) = self.files[file];
        let at = text.len().min((span.start - offset) as usize);
        let (line, column) = advanced(self.marks[file][at / MARK_BYTES], &text.as_bytes()[at - at % MARK_BYTES..at]);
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

    /// How a body is introduced. The top level is not.
    pub fn title(&self, group: usize) -> Option<String> {
        let group = &self.trace.groups[group];
        match group.kind {
            GroupKind::Top => None,
            GroupKind::Table(_) => Some(format!("table {}", self.source(group.span, 100))),
            GroupKind::Traversal { .. } => Some(format!("for {}", self.source(group.span, 60))),
        }
    }
}
