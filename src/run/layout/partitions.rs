//! The wires that name the folders of a row.

use super::columns::find_all;
use crate::diagnostics::{Diagnostic, Result};
use crate::dsl::{CompiledBody, Named};
use crate::ir::{Effects, Graph};
use crate::run::options::Request;
use crate::value::Type;

/// Finds the wires that partition the rows, and takes them out of the columns.
pub(super) fn take_partitions(
    bodies: &[&CompiledBody],
    request: &Request,
    graph: &Graph,
    columns: &mut Vec<&Named>,
) -> Result<Vec<Named>> {
    if request.partition_by.is_empty() {
        return Ok(Vec::new());
    }
    let partitions = find_all(bodies, &request.partition_by)?;
    partitions.iter().try_for_each(|named| check(named, graph))?;
    columns.retain(|column| !request.partition_by.contains(&column.name));
    if columns.is_empty() {
        let error = Diagnostic::new("every column would be in the names of folders, and none in the files");
        return Err(error.at(partitions[0].span).help("partition by fewer columns, or write one more"));
    }
    Ok(partitions.into_iter().cloned().collect())
}

fn check(&Named { ref name, wire, ref ty, span, ref refusal, .. }: &Named, graph: &Graph) -> Result<()> {
    let node = &graph[wire];
    if !node.ty.is_scalar() && node.ty != Type::Str {
        let error = Diagnostic::new(format!("`{name}` is of type {ty}, so it cannot name a folder"));
        return Err(error.at(span).help("partition by a str, a number, a bool, a date or a timestamp"));
    } else if name.starts_with('_') {
        let error = Diagnostic::new(format!("`{name}` cannot name a folder, since readers pass over those with `_`"));
        return Err(error.at(span).help("rename it; the files leave it out all the same"));
    } else if node.effects.contains(Effects::NONDETERMINISTIC) {
        // It is evaluated apart from the row, which could then see another value.
        let error = Diagnostic::new(format!("`{name}` is not deterministic, so it cannot name a folder"));
        return Err(error.at(span).help("compute it from `cycle` or `draw()`"));
    }
    refusal.clone().map_or(Ok(()), Err)
}
