//! The phases that tell what values depend on, and when they are known.

use crate::cli::outline::{Outline, by_group};
use crate::cli::text::{MOST_LISTED, listed, printable, table};
use crate::cli::withheld;
use crate::diagnostics::cut;
use crate::dsl::trace::{EntryKind, GroupKind, TraceEntry};
use crate::dsl::{CompiledBody, Named};
use crate::ir::{Build, Effects, Flags, Graph, Node, Op, Scope, Wire};
use crate::opt::{OptLevel, Usage, specialise};
use crate::value::{Value, View};
use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

pub(super) fn shown(value: &Value) -> String {
    match value.view() {
        View::None => "None".to_owned(),
        View::Str(text) => format!("\"{}\"", printable(&cut(text, 60))),
        view if view.size() > 1 << 12 => format!("about {} bytes", view.size()),
        view => printable(&cut(&view.shown(), 60)),
    }
}

/// The named wires outside loops, after the passes of a stream.
pub(super) struct Optimised {
    pub graph: Graph,
    /// By the number of the entry.
    pub wires: HashMap<usize, Wire>,
}

impl Optimised {
    pub fn new(outline: &Outline<'_>) -> Optimised {
        let (mut graph, keys) = outline.compiled.graph_by_keys();
        let row = Build::new(&mut graph).render(Vec::new());
        let has_stream =
            graph.inputs.iter().all(|input| input.start.is_some() || input.is_key() || input.ty.takes_cycle_number());
        let is_root =
            |node: &Node| node.scope == Scope::CYCLE && (has_stream || !node.effects.contains(Effects::INPUT));
        let wires = outline.trace.entries.iter().enumerate().filter_map(|(number, entry)| Some((number, entry.wire?)));
        let (numbers, roots): (Vec<_>, Vec<_>) = wires.filter(|&(_, wire)| is_root(&graph[wire])).unzip();
        // The first root of a stream is its row.
        let (graph, roots) = specialise(&graph, &[&[row], &roots[..]].concat(), Usage::Stream(&keys), OptLevel::Usual);
        Optimised { graph, wires: numbers.into_iter().zip(roots.into_iter().skip(1)).collect() }
    }
}

pub(super) fn is_computed(entry: &TraceEntry) -> bool {
    matches!(entry.kind, EntryKind::Binding(_) | EntryKind::Tile)
}

pub(super) fn lifecycle(outline: &Outline<'_>) -> String {
    let (graph, _) = outline.compiled.graph_by_keys();
    let groups = &outline.trace.groups;
    let keys = outline.trace.entries.iter().filter(|entry| entry.kind == EntryKind::Key);
    let cycles: HashMap<_, _> = keys.filter_map(|key| Some((key.group, graph[key.wire?].scope))).collect();
    by_group(outline, |_, entry| {
        let node = &graph[entry.wire.filter(|_| is_computed(entry))?];
        let each = if outline.table_of(entry.group).is_some() { "per row" } else { "per cycle" };
        let life = match entry.kind {
            EntryKind::Binding(modifiers) if modifiers.shared => {
                "shared: fixed for a run, and a host may set it".to_owned()
            }
            _ if node.scope != Scope::CYCLE && cycles.get(&entry.group) != Some(&node.scope) => {
                "per activation".to_owned()
            }
            _ if node.effects.contains(Effects::NONDETERMINISTIC) => format!("{each}, not deterministic"),
            _ if node.scope != Scope::CYCLE => each.to_owned(),
            _ if node.effects.intersects(Effects::INPUT | Effects::IMPURE) => match groups[entry.group].kind {
                GroupKind::Traversal { .. } => "per cycle of the top level".to_owned(),
                _ => each.to_owned(),
            },
            _ if node.effects.intersects(Effects::EXTERN | Effects::VOLATILE) => "fixed for a run".to_owned(),
            _ => "constant".to_owned(),
        };
        Some([outline.name(entry, entry.group), life])
    })
}

pub(super) fn constants(outline: &Outline<'_>) -> String {
    let Optimised { graph, wires } = Optimised::new(outline);
    let is_withheld = withheld::entries(outline);
    by_group(outline, |number, entry| {
        let value =
            match outline.table_of(entry.group).filter(|_| entry.kind == EntryKind::Header && entry.wire.is_none()) {
                Some(table) => outline.compiled.root_rows(table).to_string(),
                None if is_computed(entry) || entry.kind == EntryKind::Header => {
                    shown(graph[*wires.get(&number)?].constant()?)
                }
                None => return None,
            };
        let told = if is_withheld[number] { withheld::NOTE.to_owned() } else { format!("= {value}") };
        Some([outline.name(entry, entry.group), told])
    })
}

pub(super) fn provenance(outline: &Outline<'_>) -> String {
    let (graph, entries) = (&outline.compiled.graph, &outline.trace.entries);
    let is_source = |entry: &TraceEntry| match entry.kind {
        EntryKind::Binding(modifiers) => modifiers.shared,
        kind => matches!(kind, EntryKind::Input | EntryKind::Extern | EntryKind::Key | EntryKind::Element),
    };
    let sources = entries.iter().enumerate().filter(|(_, entry)| is_source(entry));
    let sources: HashMap<_, _> = sources.filter_map(|(number, entry)| Some((entry.wire?, number as u32))).collect();
    // Only the first few sources of each node are kept, and one more to tell that there are others.
    let mut reached: Vec<SmallVec<[u32; 4]>> = vec![SmallVec::new(); graph.len()];
    let carried = outline.compiled.tables.iter().flat_map(|table| &table.walk.carried);
    let nexts: HashMap<_, _> = carried.map(|carried| (carried.previous, carried.next)).collect();
    // What a row is handed comes later in the graph, so that takes further rounds.
    for _ in 0..=nexts.len().min(MOST_LISTED) {
        for wire in graph.wires() {
            let mut own = Vec::from_iter(sources.get(&wire).copied());
            if own.is_empty() {
                graph[wire].visit_reads(|read| own.extend_from_slice(&reached[read.index()]));
                own.extend(nexts.get(&wire).into_iter().flat_map(|next| &reached[next.index()]));
            }
            own.sort_unstable();
            own.dedup();
            reached[wire.index()] = own.iter().copied().take(MOST_LISTED + 1).collect();
        }
    }
    by_group(outline, |_, entry| {
        let reached = &reached[entry.wire.filter(|_| is_computed(entry) && !is_source(entry))?.index()];
        let names =
            reached.iter().take(MOST_LISTED).map(|&source| outline.name(&entries[source as usize], entry.group));
        let text = match reached.len() {
            0 => "no input".to_owned(),
            count => listed(names) + if count > MOST_LISTED { " and more" } else { "" },
        };
        Some([outline.name(entry, entry.group), text])
    })
}

pub(super) fn outputs(outline: &Outline<'_>) -> String {
    let (compiled, graph) = (outline.compiled, &outline.compiled.graph);
    let mut outputs: Vec<&Named> = compiled.tables.iter().flat_map(|table| table.columns()).collect();
    let mut bodies: Vec<&CompiledBody> = compiled.tables.is_empty().then_some(&compiled.top).into_iter().collect();
    while let Some(body) = bodies.pop() {
        outputs.extend(body.wires.iter().filter(|named| named.is_output()));
        bodies.extend(body.traversals.iter().map(|traversal| &traversal.body));
    }
    let spans: HashSet<_> = outputs.iter().map(|named| named.span).collect();
    let manifest = by_group(outline, |_, entry| {
        let effects = graph[entry.wire.filter(|_| is_computed(entry) && spans.contains(&entry.span))?].effects;
        let notes = [
            (outline.kind(entry) != "binding", outline.kind(entry)),
            (effects.contains(Effects::NONDETERMINISTIC), "not deterministic"),
            (effects.contains(Effects::ORDERED), "has side effects"),
        ];
        let notes: Vec<_> = notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note).collect();
        Some([outline.name(entry, entry.group), outline.typed(entry), notes.join(", ")])
    });

    let uses = graph.uses(&outputs.iter().map(|named| named.wire).collect::<Vec<_>>());
    let calls = |wanted: Flags| {
        let sites = graph.wires().filter(|wire| uses[wire.index()] > 0).filter_map(|wire| match &graph[wire].op {
            Op::Call(func) if func.flags.contains(wanted) => graph[wire].site.as_ref(),
            _ => None,
        });
        let sites: indexmap::IndexSet<_> = sites.collect();
        listed(sites.iter().map(|site| format!("{} at {}", cut(&site.subject, 100), outline.position(site.span))))
    };
    let (effects, nondeterministic) = (calls(Flags::ORDERED), calls(Flags::NONDETERMINISTIC));
    let effects =
        if effects.is_empty() { "none".to_owned() } else { format!("{effects}, so one thread runs the cycles") };
    let deterministic =
        if nondeterministic.is_empty() { "yes".to_owned() } else { format!("no, because of {nondeterministic}") };
    let gap = if manifest.is_empty() { "" } else { "\n" };
    manifest + gap + &table([["side effects".to_owned(), effects], ["deterministic".to_owned(), deterministic]])
}
