//! The phases that tell what the passes and the engine make of a run.

use super::values::{Optimised, is_computed};
use crate::cli::outline::Outline;
use crate::cli::text::{TextTable, counted, grouped, listed};
use crate::diagnostics::cut;
use crate::engines::{CallOut, Engine, Steps};
use crate::ir::{Effects, Graph, Op, Wire, WriteOp, visit_writes};
use crate::opt::{OptLevel, Usage, specialise};
use crate::run::{Run, TableRun};
use indexmap::IndexMap;

/// What `tell` says of each table under its name, or of a program without tables. It gets the number of the group.
fn by_table(outline: &Outline<'_>, run: &Run<'_>, tell: impl Fn(&TableRun<'_>, usize, &str) -> String) -> String {
    let groups = &outline.trace.groups;
    let group_of: foldhash::HashMap<_, _> = (0..groups.len())
        .filter_map(|group| Some((outline.compiled.tables[outline.table_of(group)?].name.as_str(), group)))
        .collect();
    let told = run.tables.iter().map(|table| {
        let group = group_of.get(table.name()).copied().unwrap_or(0);
        match outline.title(group) {
            Some(title) => format!("  {title}\n{}", tell(table, group, "    ")),
            None => tell(table, group, "  "),
        }
    });
    told.collect()
}

const KINDS: [&str; 7] = ["primitives", "picks from lists", "calls", "branches", "loops", "texts", "holes"];

/// How many of each of `KINDS` a row needs.
fn census(graph: &Graph, row: Wire) -> [usize; 7] {
    let mut counts = [0; 7];
    for wire in graph.reach([row]) {
        match &graph[wire].op {
            Op::Prim(_) => counts[0] += 1,
            Op::Table(_) => counts[1] += 1,
            Op::Call(_) => counts[2] += 1,
            Op::If => counts[3] += 1,
            Op::Loop(_) => counts[4] += 1,
            Op::Render(writes) => {
                counts[5] += usize::from(wire != row);
                visit_writes(writes, &mut |write_op| match write_op {
                    WriteOp::Pick { .. } => counts[1] += 1,
                    WriteOp::Branch { .. } => counts[3] += 1,
                    WriteOp::Repeat(..) => counts[4] += 1,
                    WriteOp::Hole(..) => counts[6] += 1,
                    _ => {}
                });
            }
            _ => {}
        }
    }
    counts
}

pub(super) fn fusion(outline: &Outline<'_>, run: &Run<'_>) -> String {
    let Optimised { graph, wires } = Optimised::new(outline);
    by_table(outline, run, |table, group, indent| {
        let (written, row) = table.graph(outline.compiled);
        let (rewritten, roots) = specialise(&written, &[row], Usage::Stream(table.stream().1), OptLevel::Usual);
        let before = census(&written, row);
        let after = census(&rewritten, roots[0]);
        let rows = (0..KINDS.len()).filter(|&kind| before[kind] + after[kind] > 0);
        let rows = rows.map(|kind| [KINDS[kind].to_owned(), grouped(before[kind]), grouped(after[kind])]);
        let names = ["a row's", "as written", "rewritten"].map(str::to_owned);
        let mut text = TextTable::new([false, true, true]).table(indent, [names].into_iter().chain(rows));

        let (mut folded, mut alike) = (Vec::new(), IndexMap::<_, Vec<_>>::new());
        for number in outline.trace.groups[group].entries.clone() {
            let entry = &outline.trace.entries[number];
            match wires.get(&number).filter(|_| is_computed(entry)) {
                Some(&wire) if graph[wire].constant().is_some() => folded.push(outline.name(entry, group)),
                Some(&wire) => alike.entry(wire).or_default().push(outline.name(entry, group)),
                None => {}
            }
        }
        let shared = alike.into_values().filter(|names| names.len() > 1).map(|names| ("computed as one", names));
        let notes = [("folded", folded)].into_iter().filter(|(_, names)| !names.is_empty()).chain(shared);
        text.extend(notes.map(|(note, names)| format!("{indent}{note}: {}\n", listed(names.into_iter()))));
        text
    })
}

pub(super) fn engines(outline: &Outline<'_>, run: &Run<'_>) -> String {
    let Optimised { graph, wires } = Optimised::new(outline);
    by_table(outline, run, |table, group, indent| {
        let (stream, _) = table.stream();
        let summary = stream.summary();
        let Steps { native, calls } = stream.steps();
        let mut rows = vec![("engine", summary.engine.to_string())];
        match summary.engine {
            Engine::Native => {
                let is_columnar = |number: &usize| {
                    let node = wires.get(number).map(|&wire| &graph[wire]);
                    node.is_some_and(|node| {
                        node.is_speculable() && node.ty.is_scalar() && node.effects.contains(Effects::INPUT)
                    })
                };
                let entries = outline.trace.groups[group].entries.clone().filter(is_columnar);
                let entries = entries.map(|number| &outline.trace.entries[number]).filter(|entry| is_computed(entry));
                let names: Vec<_> = entries.map(|entry| outline.name(entry, group)).collect();
                let functions = counted(summary.native_segments, "function");
                rows.push(("column passes", format!("{}, each over 64 rows", counted(summary.column_passes, "step"))));
                if summary.column_passes > 0 && !names.is_empty() {
                    rows.push(("", format!("they suffice for {}", listed(names.into_iter()))));
                }
                rows.push(("native code", format!("{} in {functions}", counted(native, "step"))));
                rows.push(("calls", counted(calls.len(), "step")));
                rows.extend(called(outline, &calls).map(|line| ("", line)));
            }
            Engine::Interpreter => {
                rows.push(("interpreted", counted(summary.interpreted_nodes, "node") + ", none native"))
            }
            _ => rows.push(("closures", counted(summary.closure_steps, "step") + ", none native")),
        }
        TextTable::default().table(indent, rows.into_iter().map(|(label, text)| [label.to_owned(), text]))
    })
}

/// A line for each kind of call, those of nodes first.
fn called<'a>(outline: &'a Outline<'_>, calls: &[CallOut]) -> impl Iterator<Item = String> + use<'a> {
    let mut kinds = IndexMap::<_, (usize, indexmap::IndexSet<_>)>::new();
    for call in calls {
        let (what, site) = match call {
            CallOut::Node(site) => {
                (site.as_ref().map_or("a node".to_owned(), |site| cut(&site.subject, 100)), site.as_ref())
            }
            CallOut::Text(site) => {
                let subject = site.as_ref().map_or("a text".to_owned(), |site| cut(&site.subject, 100));
                (format!("{subject}, written apart"), site.as_ref())
            }
            CallOut::Encoder(ty) => (format!("the general writer of {ty}"), None),
            CallOut::Other(what) => ((*what).to_owned(), None),
        };
        let (count, places) = kinds.entry(what).or_default();
        *count += 1;
        places.extend(site.map(|site| site.span));
    }
    kinds.sort_by_cached_key(|_, (_, places)| places.iter().map(|span| span.start).min().unwrap_or(u32::MAX));
    let lines = kinds.into_iter().map(|(what, (count, mut places))| {
        places.sort_by_key(|span| span.start);
        let places = listed(places.iter().map(|&span| outline.position(span)));
        format!("{} × {what}{}{places}", grouped(count), if places.is_empty() { "" } else { " at " })
    });
    lines.collect::<Vec<_>>().into_iter()
}
