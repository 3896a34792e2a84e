//! Turning a table, or the traversals of a program, into the graph of one row.

mod columns;
mod cursors;
mod levels;
mod nest;
mod row;
mod traversals;

pub(crate) use columns::{check_inputs, default_columns, select};
pub(crate) use cursors::{cursor_passes, set_cursors};
pub(crate) use nest::traversal_loops;
pub(crate) use row::{FlatRows, Purpose, RowLayout, formatted, whole_graph};

use super::options::Request;
use crate::diagnostics::Result;
use crate::dsl::Compiled;

pub(crate) fn lay_out(program: &Compiled, request: &Request) -> Result<RowLayout> {
    let layout = if program.top.traversals.is_empty() {
        row::plain(program, request)?
    } else if let Some(flattened) = traversals::flattened(program, request)? {
        return Ok(flattened);
    } else {
        nest::nested(program, request)?
    };
    check_inputs(program, &layout.graph, [layout.row].into_iter().chain(layout.lineage.filter))?;
    Ok(layout)
}
