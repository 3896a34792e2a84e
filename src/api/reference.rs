//! The node reference, guides/nodes.md, made from the declarations. `UPDATE_GUIDES=1 cargo test` rewrites it.

use super::examples;
use crate::engines::Engine;
use crate::library::{Family, NodeDef, all_nodes, families};
use std::fmt::Write;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/guides/nodes.md");
/// What comes before this line is written by hand.
const MARKER: &str = "<!-- The rest is generated from src/library. -->\n";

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
    text.extend(node.result.map(|ty| format!(" → `{ty}`")));
    text.extend(node.aliases.iter().map(|alias| format!(", also `{alias}`")));
    text += "\n\n";
    text.extend(node.description.iter().map(|line| format!("{}\n", line.strip_prefix(' ').unwrap_or(line))));
    write!(text, "\n```text\n{}\n", node.example).unwrap();
    text.extend(results(node).map(|results| examples::result_lines(&results)));
    text + "```\n"
}

#[test]
fn the_reference_is_current() {
    let old = std::fs::read_to_string(PATH).unwrap();
    let mut new = format!(
        "{}{MARKER}\n| Family | Nodes |\n| --- | --- |\n",
        old.split_once(MARKER).expect("the marker is there").0
    );
    for Family { title, nodes, .. } in families() {
        let links: Vec<_> = nodes.iter().map(|node| format!("[`{0}`](#{0})", node.name)).collect();
        writeln!(new, "| {title} | {} |", links.join(" ")).unwrap();
    }
    for Family { title, nodes, .. } in families() {
        writeln!(new, "\n## {title}").unwrap();
        new.extend(nodes.iter().map(entry));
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
