//! The node reference, guides/nodes.md, made from the declarations. `UPDATE_GUIDES=1 cargo test` rewrites it.

use super::examples;
use crate::engines::Engine;
use crate::library::{Family, NodeDef, all_nodes, families};
use std::fmt::Write;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/guides/nodes.md");
/// The page is written by hand, but for what stands between a comment that says "generated" and this.
const END: &str = "<!-- end -->\n";

/// What an example gives in the first cycles, unless that varies from run to run or from machine to machine.
fn results(node: &NodeDef) -> Option<Vec<String>> {
    let run = |engine| examples::results(node.example, engine).unwrap_or_else(|error| panic!("{error}"));
    let engines =
        [Engine::Interpreter, Engine::Closures].into_iter().chain(cfg!(feature = "jit").then_some(Engine::Native));
    let mut all: Vec<_> = engines.map(run).collect();
    let context = families().into_iter().find(|family| family.path.ends_with("::context")).expect("it is a family");
    if context.nodes.iter().any(|varying| varying.name == node.name) {
        return None;
    }
    all.dedup();
    assert_eq!(all.len(), 1, "the engines disagree on `{}`", node.example);
    all.pop()
}

fn entry(node: &NodeDef) -> String {
    let mut text = format!("\n### {}\n\n`{}({})`", node.name, node.name, node.signature());
    text.extend(node.gives().map(|result| format!(" → `{result}`")));
    text.extend(node.aliases.iter().map(|alias| format!(", also `{alias}`")));
    text += "\n\n";
    text.extend(node.description.iter().map(|line| format!("{}\n", line.strip_prefix(' ').unwrap_or(line))));
    write!(text, "\n```text\n{}\n", node.example).unwrap();
    text.extend(results(node).map(|results| examples::result_lines(&results)));
    text + "```\n"
}

/// A link to the family's heading.
fn link(family: &Family) -> String {
    format!("[{}](#{})", family.title, family.title.to_lowercase().replace(',', "").replace(' ', "-"))
}

fn contents() -> String {
    let mut text = "| Topic | Sections |\n| --- | --- |\n".to_owned();
    for topic in families().chunk_by(|a, b| a.topic == b.topic) {
        let links: Vec<_> = topic.iter().copied().map(link).collect();
        writeln!(text, "| {} | {} |", topic[0].topic.title(), links.join(" · ")).unwrap();
    }
    text
}

fn section(family: &Family) -> String {
    let links: Vec<_> = family.nodes.iter().map(|node| format!("[`{0}`](#{0})", node.name)).collect();
    let mut text = format!("\n## {}\n", family.title);
    text.extend((links.len() > 3).then(|| format!("\n{}\n", links.join(" "))));
    text.extend(family.nodes.iter().map(entry));
    text
}

fn giving_way() -> String {
    let links = |is_listed: fn(&Family) -> bool| {
        families().into_iter().filter(|family| is_listed(family)).map(link).collect::<Vec<_>>().join(" · ")
    };
    format!(
        "- To a definition in `NAME.polydat` or in a `--lib` folder: {}\n- To a definition in any file: {}\n",
        links(|family| family.yields_to_modules),
        links(|family| family.yields_to_any_module),
    )
}

#[test]
fn the_reference_is_current() {
    let old = std::fs::read_to_string(PATH).unwrap();
    let mut new = old.clone();
    let entries = families().into_iter().map(section).collect();
    for (name, text) in [("contents", contents()), ("entries", entries), ("giving way", giving_way())] {
        let marker = format!("<!-- {name}, generated from src/library -->\n");
        let start = new.find(&marker).expect("the marker is there") + marker.len();
        let end = start + new[start..].find(END).expect("the part has an end");
        new.replace_range(start..end, &format!("\n{}\n\n", text.trim()));
    }
    if std::env::var_os("UPDATE_GUIDES").is_some() {
        std::fs::write(PATH, &new).unwrap();
    } else {
        assert!(old == new, "guides/nodes.md is out of date: run `UPDATE_GUIDES=1 cargo test --lib reference`");
    }
}

#[test]
fn every_name_is_one_node() {
    let mut names: Vec<_> = all_nodes().flat_map(NodeDef::names).collect();
    names.sort_unstable();
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}
