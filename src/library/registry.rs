//! Finding nodes. Each `nodes!` block registers its own family, so a new file needs only its `mod` line.

use super::node::NodeDef;
use std::sync::LazyLock;

/// The nodes of one file, which the reference lists under one title.
pub(crate) struct Family {
    pub title: &'static str,
    /// The path of its module, which starts with its topic.
    pub path: &'static str,
    /// Whether a file `NAME.polydat` beside a program replaces its node `NAME`.
    pub yields_to_modules: bool,
    /// Whether its names are ordinary words that programs had for modules first, so that any such module replaces its node.
    pub yields_to_any_module: bool,
    pub nodes: &'static [NodeDef],
}

impl Family {
    pub const fn new(title: &'static str, path: &'static str, nodes: &'static [NodeDef]) -> Family {
        Family { title, path, yields_to_modules: false, yields_to_any_module: false, nodes }
    }
}

inventory::collect!(Family);

/// All families, by topic.
pub(crate) fn families() -> Vec<&'static Family> {
    let mut families: Vec<_> = inventory::iter::<Family>().collect();
    families.sort_by_key(|family| family.path);
    families
}

pub(crate) fn all_nodes() -> impl Iterator<Item = &'static NodeDef> + Clone {
    families().into_iter().flat_map(|family| family.nodes)
}

fn entry(name: &str) -> Option<(&'static Family, &'static NodeDef)> {
    static BY_NAME: LazyLock<foldhash::HashMap<&str, (&Family, &NodeDef)>> = LazyLock::new(|| {
        let nodes = families().into_iter().flat_map(|family| family.nodes.iter().map(move |node| (family, node)));
        nodes.flat_map(|(family, node)| node.names().map(move |name| (name, (family, node)))).collect()
    });
    BY_NAME.get(name).copied()
}

pub(crate) fn find(name: &str) -> Option<&'static NodeDef> {
    entry(name).map(|(_, node)| node)
}

pub(crate) fn yields_to_modules(name: &str) -> bool {
    entry(name).is_some_and(|(family, _)| family.yields_to_modules || family.yields_to_any_module)
}

pub(crate) fn yields_to_any_module(name: &str) -> bool {
    entry(name).is_some_and(|(family, _)| family.yields_to_any_module)
}
