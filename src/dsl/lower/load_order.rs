//! The order in which a database can take the tables: each after those that its rows may refer to.

use crate::dsl::{CompiledTable, LoadOrder, TableRows};
use crate::ir::deeper;

/// Each look-up is the table that reads and the one that is read. Written order stays as far as it can.
pub(super) fn assign(tables: &mut [CompiledTable], look_ups: impl Iterator<Item = (usize, usize)>) {
    let needs = |table: &CompiledTable| {
        let parent = if let TableRows::Per { parent, .. } = table.rows { Some(parent) } else { None };
        parent.into_iter().chain(table.keys.foreign.iter().map(|key| key.table)).collect()
    };
    let mut edges: Vec<Vec<_>> = tables.iter().map(needs).collect();
    let places = groups(&edges);
    look_ups.for_each(|(reader, read)| edges[reader].push(read));
    for (number, (table, group)) in tables.iter_mut().zip(groups(&edges)).enumerate() {
        table.load_order = LoadOrder { group, place: places[number], reads_itself: edges[number].contains(&number) };
    }
}

/// For each vertex, its strongly connected component. Those are numbered so that no edge leads to a higher one.
fn groups(edges: &[Vec<usize>]) -> Vec<usize> {
    let unknown = vec![None; edges.len()];
    let mut search = Search { edges, open: Vec::new(), depths: unknown.clone(), groups: unknown, count: 0 };
    (0..edges.len()).for_each(|vertex| _ = search.visit(vertex));
    search.groups.into_iter().flatten().collect()
}

/// Tarjan's search.
struct Search<'a> {
    edges: &'a [Vec<usize>],
    /// The vertices that were visited and have no group yet, and where each stands among them.
    open: Vec<usize>,
    depths: Vec<Option<usize>>,
    groups: Vec<Option<usize>>,
    count: usize,
}

impl Search<'_> {
    /// Gives the depth of the first open vertex that this one leads to.
    fn visit(&mut self, vertex: usize) -> usize {
        if let Some(depth) = self.depths[vertex] {
            return if self.groups[vertex].is_some() { usize::MAX } else { depth };
        }
        let (depth, edges) = (self.open.len(), self.edges);
        self.depths[vertex] = Some(depth);
        self.open.push(vertex);
        let first = edges[vertex].iter().map(|&next| deeper(|| self.visit(next))).fold(depth, usize::min);
        if first < depth {
            return first;
        }
        self.open.drain(depth..).for_each(|member| self.groups[member] = Some(self.count));
        self.count += 1;
        usize::MAX
    }
}
