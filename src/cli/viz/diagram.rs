//! A program's diagram, and writing it as DOT or Mermaid.

use crate::cli::outline::{Outline, keys};
use crate::cli::text::grouped;
use crate::diagnostics::{Error, cut};
use crate::dsl::trace::{EntryKind, GroupKind};

/// Each name of a destructuring has the arrows of all, so they can outnumber the words of the source.
const MAX_ARROWS: usize = 2_000_000;

/// A program as boxes and arrows. Its texts are printable, but not yet escaped for a format.
pub(super) struct Diagram {
    pub vertices: Vec<Vertex>,
    /// From what is read to its reader.
    pub arrows: Vec<(usize, usize)>,
    /// Each table and traversal, in preorder.
    pub clusters: Vec<Cluster>,
}

pub(super) struct Vertex {
    /// The name with its type, and then its definition or what it is.
    pub lines: [String; 2],
    pub category: Category,
    pub cluster: Option<usize>,
}

pub(super) struct Cluster {
    title: String,
    /// The table's name, for a format that cannot draw clusters.
    pub prefix: String,
    depth: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Category {
    Given,
    Binding,
    Tile,
    Loop,
}

impl Category {
    const ALL: [Category; 4] = [Category::Given, Category::Binding, Category::Tile, Category::Loop];

    fn class(self) -> &'static str {
        ["given", "binding", "tile", "loop"][self as usize]
    }

    pub fn fill(self) -> &'static str {
        ["#dbeafe", "#ffffff", "#dcfce7", "#fef3c7"][self as usize]
    }
}

impl Diagram {
    pub fn new(outline: &Outline<'_>) -> Result<Diagram, Error> {
        let (entries, groups) = (&outline.trace.entries, &outline.trace.groups);
        if entries.iter().map(|entry| entry.reads.len()).sum::<usize>() > MAX_ARROWS {
            return Err(Error::usage(format!("the diagram would have more than {} arrows", grouped(MAX_ARROWS))));
        }
        // Every body has a `cycle`, which is worth a box only where it is named.
        let mut is_shown: Vec<_> = entries.iter().map(|entry| entry.kind != EntryKind::Key).collect();
        entries.iter().flat_map(|entry| entry.reads.iter()).for_each(|&read| is_shown[read] = true);
        let (mut vertices, mut numbers) = (Vec::new(), Vec::new());
        let mut key_arrows = Vec::new();
        for (place, (entry, is_shown)) in entries.iter().zip(is_shown).enumerate() {
            numbers.push(vertices.len());
            let category = match entry.kind {
                _ if !is_shown => continue,
                EntryKind::Binding(_) => Category::Binding,
                EntryKind::Tile => Category::Tile,
                EntryKind::Header | EntryKind::Producer | EntryKind::Cursor => Category::Loop,
                _ => Category::Given,
            };
            let ty = outline.type_of(entry).map_or(String::new(), |_| format!(": {}", outline.typed(entry)));
            let detail = match (entry.kind, outline.kind(entry), entry.definition.map(|span| outline.source(span, 36)))
            {
                (EntryKind::Binding(_), "binding", Some(text)) | (EntryKind::Header, _, Some(text)) => text,
                (_, kind, Some(text)) => format!("{kind} = {text}"),
                (_, kind, None) => kind.to_owned(),
            };
            let lines = [outline.name(entry, entry.group) + &ty, detail];
            vertices.push(Vertex { lines, category, cluster: entry.group.checked_sub(1) });
            // A table's keys follow its last name, with an arrow from each of their columns.
            let own = groups[entry.group].entries.clone();
            if let Some(table) = outline.table_of(entry.group).filter(|_| place + 1 == own.end) {
                let boxes: foldhash::HashMap<_, _> = own.map(|at| (&entries[at].name, numbers[at])).collect();
                for (kind, columns, text) in keys(outline.compiled, &outline.compiled.tables[table]) {
                    key_arrows
                        .extend(columns.iter().flat_map(|name| boxes.get(name)).map(|&from| (from, vertices.len())));
                    let lines = [kind.to_owned(), cut(&text, 100)];
                    vertices.push(Vertex { lines, category: Category::Given, cluster: entry.group.checked_sub(1) });
                }
            }
        }
        let readers = entries.iter().zip(&numbers);
        let arrows = readers.flat_map(|(entry, &to)| entry.reads.iter().map(move |&read| (read, to)));
        let arrows = arrows.map(|(read, to)| (numbers[read], to)).chain(key_arrows).collect();

        let mut clusters: Vec<Cluster> = Vec::new();
        for (number, group) in groups.iter().enumerate().skip(1) {
            let (depth, prefix) = match group.kind {
                GroupKind::Traversal { parent: 0 } => (1, String::new()),
                GroupKind::Traversal { parent } => (clusters[parent - 1].depth + 1, String::new()),
                _ => (1, outline.source(group.span, 100) + "."),
            };
            clusters.push(Cluster { title: outline.title(number).unwrap_or_default(), prefix, depth });
        }
        Ok(Diagram { vertices, arrows, clusters })
    }

    /// A line for each box, between the lines that open and close its clusters.
    fn nested(
        &self,
        open: impl Fn(usize, &str) -> String,
        close: &str,
        vertex: impl Fn(usize, &Vertex) -> String,
    ) -> String {
        let line = |depth: usize, text: &str| format!("{}{text}\n", "  ".repeat(depth + 1));
        let (mut text, mut depth, mut present) = (String::new(), 0, None);
        for (number, own) in self.vertices.iter().enumerate() {
            if let Some(cluster) = own.cluster.filter(|_| own.cluster != present) {
                let Cluster { title, depth: inner, .. } = &self.clusters[cluster];
                text.extend((inner - 1..depth).rev().map(|depth| line(depth, close)));
                text += &line(inner - 1, &open(cluster, title));
                (depth, present) = (*inner, own.cluster);
            }
            text += &line(depth, &vertex(number, own));
        }
        text.extend((0..depth).rev().map(|depth| line(depth, close)));
        text
    }

    pub fn dot(&self) -> String {
        let escaped = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        let mut text = "digraph polydat {\n  rankdir=LR;\n  graph [fontname=monospace, color=gray];\n".to_owned();
        text += "  node [shape=box, style=\"rounded,filled\", fontname=monospace, fontsize=11];\n";
        text += &self.nested(
            |number, title| format!("subgraph cluster_{number} {{ label=\"{}\";", escaped(title)),
            "}",
            |number, Vertex { lines: [name, detail], category, .. }| {
                format!(
                    "n{number} [label=\"{}\\n{}\", fillcolor=\"{}\"];",
                    escaped(name),
                    escaped(detail),
                    category.fill()
                )
            },
        );
        text.extend(self.arrows.iter().map(|(from, to)| format!("  n{from} -> n{to};\n")));
        text + "}\n"
    }

    pub fn mermaid(&self) -> String {
        let mut text = "flowchart LR\n".to_owned();
        text += &self.nested(
            |number, title| format!("subgraph g{number}[\"{}\"]", mermaid_label(title)),
            "end",
            |number, Vertex { lines: [name, detail], category, .. }| {
                format!("n{number}(\"{}<br>{}\"):::{}", mermaid_label(name), mermaid_label(detail), category.class())
            },
        );
        text.extend(self.arrows.iter().map(|(from, to)| format!("  n{from} --> n{to}\n")));
        text.extend(
            Category::ALL
                .map(|category| format!("  classDef {} fill:{},color:#111\n", category.class(), category.fill())),
        );
        text
    }
}

/// Mermaid looks for HTML, Markdown, maths, icons and directives in a label, so most marks become entity codes.
fn mermaid_label(text: &str) -> String {
    let code = |(at, c): (usize, char)| {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_plain = match c {
            '_' => after.starts_with(char::is_alphanumeric),
            ':' => after.starts_with(' '),
            _ if c.is_whitespace() => !before.ends_with("direction"),
            _ => !c.is_ascii_punctuation() || ".,()+-/=?".contains(c),
        };
        if is_plain { c.to_string() } else { format!("#{};", u32::from(c)) }
    };
    text.char_indices().map(code).collect()
}
