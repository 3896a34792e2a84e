//! The options of a compile.

use super::syntax::Delimiters;
use crate::library::HostNode;
use crate::tile::Tile;
use crate::value::Value;
use std::path::PathBuf;

#[derive(Clone, Default)]
pub(crate) struct CompileOptions {
    /// Starting values by name. A str is cast to the name's type.
    pub assignments: indexmap::IndexMap<String, Value>,
    pub libraries: Vec<PathBuf>,
    pub strict: bool,
    pub seed: Option<u64>,
    /// The only outputs to keep, if any are named.
    pub kept: Vec<String>,
    /// The item that a cursor of the top level takes when it is over several partitions.
    pub partition: Option<u64>,
    /// The defaults for the tiles of the program's own file.
    pub delimiters: Delimiters,
    /// Tiles that follow the top level's own statements.
    pub tiles: Vec<Tile>,
    pub nodes: indexmap::IndexMap<String, HostNode>,
    /// Whether to record a trace.
    pub traces: bool,
}
