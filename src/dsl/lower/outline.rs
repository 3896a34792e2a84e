//! The last step of a trace: the program's names, each with its wire and the names that it reads.

use super::Lowerer;
use super::tracing::Read;
use crate::diagnostics::Span;
use crate::dsl::syntax::ast::{self, Modifiers, Name, Statement};
use crate::dsl::trace::{EntryKind, Group, GroupKind, Trace, TraceEntry};
use crate::dsl::{CompiledBody, CompiledTable, Named, Role, TableRows, syntax};
use crate::ir::{Wire, deeper};
use foldhash::HashMap;
use std::sync::Arc;

struct Outliner<'a> {
    names: &'a ast::Interner,
    tables: &'a [CompiledTable],
    trace: &'a mut Trace,
    targets: HashMap<Read, usize>,
    /// For each entry, the span of the statement whose reads it gets.
    readers: Vec<Option<Span>>,
}

impl Lowerer<'_> {
    pub(super) fn trace_outline(&mut self, items: &ast::Body, top: &CompiledBody, tables: &[CompiledTable]) {
        let Some(tracing) = &mut self.tracing else { return };
        let (names, trace) = (&self.files.names, &mut tracing.trace);
        if let Some((_, text, _)) = self.files.sources.files().next() {
            trace.tokens = syntax::count_tokens(text, &self.options.delimiters);
        }
        list_statements(names, items, 0, &mut trace.statements);
        let mut outliner = Outliner { names, tables, trace, targets: HashMap::default(), readers: Vec::new() };
        outliner.group(GroupKind::Top, Span::default(), None, items, top);

        let Outliner { targets, readers, trace, .. } = outliner;
        let resolved =
            |reads: &indexmap::IndexSet<Read>| reads.iter().flat_map(|read| targets.get(read)).copied().collect();
        let reads: HashMap<_, Arc<[usize]>> =
            tracing.reads.iter().map(|(span, reads)| (span, resolved(reads))).collect();
        for (entry, reader) in trace.entries.iter_mut().zip(readers) {
            entry.reads_environment = reader.is_some_and(|reader| tracing.environment_readers.contains(&reader));
            if let Some(reads) = reader.and_then(|reader| reads.get(&reader)) {
                entry.reads = reads.clone();
            }
        }
    }
}

impl Outliner<'_> {
    fn add(
        &mut self,
        name: &str,
        kind: EntryKind,
        span: Span,
        wire: Option<Wire>,
        reader: Option<Span>,
    ) -> &mut TraceEntry {
        let (name, group) = (name.to_owned(), self.trace.groups.len());
        self.readers.push(reader);
        let (definition, reads, reads_environment) = Default::default();
        self.trace.entries.push_mut(TraceEntry { name, group, kind, span, definition, wire, reads, reads_environment })
    }

    /// Resolves `read` to the entry that is added next.
    fn target(&mut self, read: Option<Read>) {
        self.targets.extend(read.map(|read| (read, self.trace.entries.len())));
    }

    fn group(
        &mut self,
        kind: GroupKind,
        span: Span,
        header: Option<&Statement>,
        items: &ast::Body,
        body: &CompiledBody,
    ) {
        let (number, start) = (self.trace.groups.len(), self.trace.entries.len());
        if let (GroupKind::Table(table), Some(header @ Statement::Binding { value, .. })) = (kind, header) {
            let CompiledTable { name, rows, .. } = &self.tables[table];
            let count = if let TableRows::Per { count, .. } = *rows { Some(count) } else { None };
            self.target(Some(Read::Rows(table)));
            self.add(&format!("rows({name})"), EntryKind::Header, span, count, Some(header.span())).definition =
                Some(value.span);
        } else if kind != GroupKind::Top {
            self.add("for", EntryKind::Header, span, None, Some(span)).definition = Some(span);
        }
        let written = items.iter().flat_map(|item| item.statement.names());
        let mut wires: HashMap<Span, Option<Wire>> = written.map(|name| (name.span, None)).collect();
        for named in &body.wires {
            match wires.get_mut(&named.span) {
                Some(wire @ None) => *wire = Some(named.wire),
                _ => self.given(kind, named, start),
            }
        }
        for statement in items.iter().map(|item| &item.statement) {
            // In a traversal, `input cycle` declares what is given.
            if kind == GroupKind::Top || !matches!(statement, Statement::Input { .. }) {
                statement.names().iter().for_each(|&name| self.defined(statement, name, wires[&name.span]));
            }
        }
        let end = self.trace.entries.len();
        self.trace.groups.push(Group { kind, span, entries: start..end });

        let (mut tables, mut traversals) = (self.tables.iter().enumerate(), body.traversals.iter());
        for item in items.iter() {
            if let Statement::Table(written) = &item.statement
                && let Some((table, lowered)) = tables.next()
            {
                let header = Some(&written.header.statement);
                self.group(GroupKind::Table(table), written.name.span, header, &written.body, &lowered.body);
            } else if let Statement::Traversal { space, body } = &item.statement
                && let Some(lowered) = traversals.next()
            {
                deeper(|| self.group(GroupKind::Traversal { parent: number }, space.span, None, body, &lowered.body));
            }
        }
    }

    /// Adds a wire that no statement defines.
    fn given(&mut self, group: GroupKind, named: &Named, header: usize) {
        let symbol = self.names.find(&named.name);
        let (kind, read) = match group {
            GroupKind::Top => (EntryKind::Input, symbol.map(Read::Inferred)),
            GroupKind::Table(table) => (EntryKind::Key, symbol.map(|symbol| Read::Key(table, symbol))),
            _ if named.role == Role::Element => (EntryKind::Element, Some(Read::Given(named.wire))),
            _ => (EntryKind::Key, Some(Read::Given(named.wire))),
        };
        self.target(read);
        let entry = self.add(&named.name, kind, named.span, Some(named.wire), None);
        if kind == EntryKind::Element {
            entry.reads = [header].into();
        }
    }

    fn defined(&mut self, statement: &Statement, name: Name, wire: Option<Wire>) {
        let (kind, definition) = match statement {
            Statement::Extern { default, .. } => (EntryKind::Extern, default.as_ref().map(|value| value.span)),
            Statement::Binding { modifiers, value, .. } => (EntryKind::Binding(*modifiers), Some(value.span)),
            Statement::Destructuring { value, .. } => (EntryKind::Binding(Modifiers::default()), Some(value.span)),
            Statement::Tile(_) => (EntryKind::Tile, None),
            Statement::Producer { space, .. } => (EntryKind::Producer, Some(space.span)),
            Statement::Cursor(_) => (EntryKind::Cursor, None),
            _ => (EntryKind::Input, None),
        };
        self.target(Some(Read::Defined(name.span)));
        let bare = crate::text::without_backticks(&self.names[name.symbol]);
        self.add(&bare, kind, name.span, wire, Some(statement.span())).definition = definition;
    }
}

fn list_statements(names: &ast::Interner, items: &ast::Body, depth: usize, out: &mut Vec<(usize, Span, String)>) {
    let text = |name: &Name| &names[name.symbol];
    let params =
        |params: &[ast::ParamDecl]| params.iter().map(|param| text(&param.name)).collect::<Vec<_>>().join(", ");
    for statement in items.iter().map(|item| &item.statement) {
        let own = statement.names().iter().map(text).collect::<Vec<_>>().join(", ");
        let (description, body) = match statement {
            Statement::Input { .. } => (format!("input {own}"), None),
            Statement::Extern { .. } => (format!("extern {own}"), None),
            Statement::Binding { .. } | Statement::Destructuring { .. } => (format!("binding {own}"), None),
            Statement::Tile(_) => (format!("tile {own}"), None),
            Statement::Producer { .. } => (format!("producer {own}"), None),
            Statement::Cursor(_) => (format!("cursor {own}"), None),
            Statement::Broken(_) => unreachable!("only a program without mistakes is outlined"),
            Statement::Pragma(name) => (format!("pragma {}", text(name)), None),
            Statement::Traversal { body, .. } => ("traversal".to_owned(), Some(body)),
            Statement::Module(module) => {
                let signature = format!("({}) -> ({})", params(&module.params), params(&module.outputs));
                (format!("module {}{signature}", text(&module.name)), Some(&module.body))
            }
            Statement::Table(table) => {
                let parent = table.parent.map_or(String::new(), |parent| format!(" per {}", text(&parent)));
                (format!("table {}{parent}", text(&table.name)), Some(&table.body))
            }
        };
        out.push((depth, statement.span(), crate::diagnostics::visible(&description)));
        body.into_iter().for_each(|body| deeper(|| list_statements(names, body, depth + 1, out)));
    }
}
