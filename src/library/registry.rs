//! Finding nodes. Each `nodes!` block registers its own family, so a new file needs only its `mod` line.

use super::node::NodeDef;
use std::sync::LazyLock;

/// The parts of the reference in their order, the everyday ones first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topic {
    Draws,
    People,
    Time,
    Decimals,
    Text,
    Lists,
    Files,
    Math,
    Control,
    Bits,
    Vectors,
    Partitions,
    Older,
}

impl Topic {
    pub fn title(self) -> &'static str {
        match self {
            Topic::Draws => "Draws and choices",
            Topic::People => "People and places",
            Topic::Time => "Dates and times",
            Topic::Decimals => "Decimals and rounding",
            Topic::Text => "Text and codes",
            Topic::Lists => "Lists and JSON",
            Topic::Files => "Data files",
            Topic::Math => "Math and conversions",
            Topic::Control => "Checks, conditions and the environment",
            Topic::Bits => "Hashing, bytes and bits",
            Topic::Vectors => "Vectors",
            Topic::Partitions => "Partitions",
            Topic::Older => "Older nodes for randomness and time",
        }
    }
}

/// The nodes of one file, which the reference lists under one title.
pub(crate) struct Family {
    pub title: &'static str,
    pub topic: Topic,
    /// Its place among the families of its topic.
    pub place: u8,
    /// The path of its module.
    pub path: &'static str,
    /// Whether a file `NAME.polydat` beside a program replaces its node `NAME`.
    pub yields_to_modules: bool,
    /// Whether its names are ordinary words that programs had for modules first, so that any such module replaces its node.
    pub yields_to_any_module: bool,
    pub nodes: &'static [NodeDef],
}

impl Family {
    pub const fn new(
        title: &'static str,
        topic: Topic,
        place: u8,
        path: &'static str,
        nodes: &'static [NodeDef],
    ) -> Family {
        Family { title, topic, place, path, yields_to_modules: false, yields_to_any_module: false, nodes }
    }
}

inventory::collect!(Family);

/// All families, in the order of the reference.
pub(crate) fn families() -> Vec<&'static Family> {
    let mut families: Vec<_> = inventory::iter::<Family>().collect();
    families.sort_by_key(|family| (family.topic, family.place, family.path));
    families
}

/// All nodes, by module, so that rearranging the reference changes none of the differential test's programs.
pub(crate) fn all_nodes() -> impl Iterator<Item = &'static NodeDef> + Clone {
    let mut families = families();
    families.sort_by_key(|family| family.path);
    families.into_iter().flat_map(|family| family.nodes)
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
