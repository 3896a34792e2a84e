//! Turning a table, or the traversals of a program, into the graph of one row.

mod columns;
mod cursors;
mod levels;
mod nest;
mod partitions;
mod row;
mod traversals;

pub(crate) use columns::{check_inputs, default_columns, select};
pub(crate) use cursors::{cursor_passes, set_cursors};
pub(crate) use nest::traversal_loops;
pub(crate) use row::{FlatRows, Purpose, RowLayout, formatted, whole_graph};

use super::options::Request;
use crate::diagnostics::{Diagnostic, Result};
use crate::dsl::Compiled;

/// There is one layout, or one for each of some plain traversals that are written one after another.
pub(crate) fn lay_out(program: &Compiled, request: &Request) -> Result<Vec<RowLayout>> {
    let layout = if program.top.traversals.is_empty() {
        row::plain(program, request)?
    } else if let Some(flattened) = traversals::flattened(program, request)? {
        return Ok(flattened);
    } else if request.is_split() {
        let error = Diagnostic::new("--partition-by and --file-size need a table or a plain traversal");
        let help = "write it as a `table`, or as one nest of `for` over ranges and short lists";
        return Err(error.at(program.top.traversals[0].span).help(help));
    } else {
        nest::nested(program, request)?
    };
    let partitions = layout.partitions.iter().map(|named| named.wire);
    check_inputs(program, &layout.graph, [layout.row].into_iter().chain(layout.lineage.filter).chain(partitions))?;
    Ok(vec![layout])
}
