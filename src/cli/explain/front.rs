//! The phases about the source: tokens, statements, names, modules, conversions and traversals.

use crate::cli::outline::{Outline, by_group};
use crate::cli::text::{TextTable, counted, grouped, listed, table};
use crate::cli::withheld;
use crate::diagnostics::cut;
use crate::dsl::trace::{EntryKind, GroupKind};
use crate::ir::Op;
use indexmap::IndexSet;

pub(super) fn lex(outline: &Outline<'_>) -> String {
    let tokens = &outline.trace.tokens;
    let rows = tokens.iter().copied().chain([("in all", tokens.iter().map(|(_, count)| count).sum())]);
    TextTable::new([true]).table("  ", rows.map(|(kind, count)| [grouped(count), kind.to_owned()]))
}

pub(super) fn parse(outline: &Outline<'_>) -> String {
    let statements = outline.trace.statements.iter();
    table(statements.map(|(depth, span, text)| [outline.position(*span), "  ".repeat(*depth) + &cut(text, 200)]))
}

pub(super) fn inputs(outline: &Outline<'_>) -> String {
    let graph = &outline.compiled.graph;
    let is_withheld = withheld::entries(outline);
    by_group(outline, |number, entry| {
        let node = &graph[entry.wire?];
        let is_shared = matches!(entry.kind, EntryKind::Binding(modifiers) if modifiers.shared);
        let input = if is_shared && matches!(node.op, Op::Volatile) { &graph[node.operands[0]] } else { node };
        let value = match (entry.kind, &input.op) {
            (EntryKind::Key, _) if entry.name == "index" => "counts the children of a parent".to_owned(),
            (EntryKind::Key, Op::Input(_)) => "the row number".to_owned(),
            (EntryKind::Key, Op::Element) if outline.table_of(entry.group).is_some() => "the row number".to_owned(),
            (EntryKind::Key, Op::Element) => "counts the cycles of an activation".to_owned(),
            (EntryKind::Key, _) => "a key for draws, and no row number".to_owned(),
            (kind, &Op::Input(index)) if is_shared || matches!(kind, EntryKind::Input | EntryKind::Extern) => {
                match &graph.inputs[index].start {
                    None => "takes the cycle number".to_owned(),
                    Some(_) if is_withheld[number] => withheld::NOTE.to_owned(),
                    Some(value) => format!("= {}", super::values::shown(value)),
                }
            }
            _ => return None,
        };
        Some([outline.kind(entry).to_owned(), outline.name(entry, entry.group), outline.typed(entry), value])
    })
}

pub(super) fn modules(outline: &Outline<'_>) -> String {
    table(outline.trace.modules.iter().map(|((name, definition), inlined)| {
        let origin = definition.map_or("standard".to_owned(), |span| format!("defined at {}", outline.position(span)));
        let calls = listed(inlined.calls.iter().map(|&call| outline.position(call)));
        [cut(name, 100), origin, format!("inlined {}, from {calls}", counted(inlined.copies, "time"))]
    }))
}

pub(super) fn wires(outline: &Outline<'_>) -> String {
    by_group(outline, |_, entry| {
        let definition = match entry.kind {
            EntryKind::Binding(_) | EntryKind::Header | EntryKind::Producer => outline.source(entry.definition?, 50),
            EntryKind::Tile => "a tile".to_owned(),
            EntryKind::Cursor => String::new(),
            _ => return None,
        };
        let reads = listed(entry.reads.iter().map(|&read| outline.name(&outline.trace.entries[read], entry.group)));
        let reads = if reads.is_empty() { reads } else { format!("reads {reads}") };
        Some([outline.name(entry, entry.group), outline.typed(entry), definition, reads])
    })
}

pub(super) fn types(outline: &Outline<'_>) -> String {
    let mut conversions: IndexSet<_> = outline.trace.conversions.iter().copied().collect();
    conversions.sort_by_key(|(span, ..)| span.start);
    let row = |(span, from, to)| [outline.position(span), format!("{from} → {to}"), outline.source(span, 60)];
    table(conversions.into_iter().map(row))
}

pub(super) fn traversals(outline: &Outline<'_>) -> String {
    let (groups, entries) = (&outline.trace.groups, &outline.trace.entries);
    // What a body reads from outside is also read by each body around it that does not define it.
    let mut outer = vec![IndexSet::new(); groups.len()];
    for entry in entries {
        for &read in entry.reads.iter() {
            let mut group = entry.group;
            while let GroupKind::Traversal { parent } = groups[group].kind
                && read < groups[group].entries.start
                && outer[group].insert(read)
            {
                group = parent;
            }
        }
    }
    let mut text = String::new();
    for (number, group) in groups.iter().enumerate() {
        let GroupKind::Traversal { parent } = group.kind else { continue };
        let elements = entries[group.entries.clone()].iter().filter(|entry| entry.kind == EntryKind::Element);
        let elements = elements.map(|entry| format!("{}: {}", outline.name(entry, number), outline.typed(entry)));
        let reads = listed(outer[number].iter().map(|&read| outline.name(&entries[read], number)));
        let facts = [
            Some(("elements", elements.collect::<Vec<_>>().join(", "))),
            Some(("outer wires", if reads.is_empty() { "none".to_owned() } else { reads })),
            (parent > 0).then(|| ("within", format!("the traversal at {}", outline.position(groups[parent].span)))),
        ];
        text += &format!("  {}  {}\n", outline.position(group.span), outline.title(number).unwrap_or_default());
        text += &TextTable::default()
            .table("    ", facts.into_iter().flatten().map(|(label, fact)| [label.to_owned(), fact]));
    }
    text
}
