//! Every node, by family and by name.

use super::*;
use std::sync::LazyLock;

pub(crate) const FAMILIES: &[(&str, &[Node])] = &[
    ("Arithmetic and bits", arithmetic::NODES),
    ("Hashing", hashing::NODES),
    ("Comparison, selection and constants", selection::NODES),
    ("Conversion and number formatting", numbers::NODES),
    ("Formatting", formatting::NODES),
    ("Math", math::NODES),
    ("Round numbers", round_numbers::NODES),
    ("Permutations and PCG", permutations::NODES),
    ("Probability", probability::NODES),
    ("Weighted choice", weighted::NODES),
    ("Distributions", distributions::NODES),
    ("Noise", noise::NODES),
    ("Strings", strings::NODES),
    ("Encodings, digests and bytes", bytes::NODES),
    ("Regular expressions", patterns::NODES),
    ("Date and time", time::NODES),
    ("JSON", json::NODES),
    ("Vectors", vectors::NODES),
    ("Data files", files::NODES),
    ("Names and words", words::NODES),
    ("Partitions", partitions::NODES),
    ("Assertions and diagnostics", assertions::NODES),
    ("Context and non-deterministic nodes", context::NODES),
    ("Draws, None and even choices", draws::NODES),
    ("Least, greatest and absolute values", extremes::NODES),
    ("Dates and timestamps", dates::NODES),
    ("Decimals", decimals::NODES),
    ("Samplers", samplers::NODES),
    ("Realistic text", realistic::NODES),
    ("Internet", internet::NODES),
    ("Text from a pattern", from_regex::NODES),
    ("Characters", characters::NODES),
    ("Events and their times", events::NODES),
];

pub(crate) fn find(name: &str) -> Option<&'static Node> {
    static BY_NAME: LazyLock<foldhash::HashMap<&str, &Node>> = LazyLock::new(|| {
        let nodes = FAMILIES.iter().flat_map(|(_, nodes)| *nodes);
        nodes.flat_map(|node| node.names().map(move |name| (name, node))).collect()
    });
    BY_NAME.get(name).copied()
}

/// The families of the base language come first. A module that is defined in a folder hides a node of any later one,
/// so that no program which was written without those changes its meaning.
const BASE_FAMILIES: usize = 23;

pub(crate) fn yields_to_modules(name: &str) -> bool {
    static NAMES: LazyLock<foldhash::HashSet<&str>> = LazyLock::new(|| {
        FAMILIES[BASE_FAMILIES..].iter().flat_map(|(_, nodes)| *nodes).flat_map(Node::names).collect()
    });
    NAMES.contains(name)
}
