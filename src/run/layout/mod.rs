//! Turning a table, or the traversals of a program, into the graph of one row.

mod row;
pub(super) mod slices;
mod traversals;

pub(crate) use row::{Column, RowLayout, Selection, check_inputs, flat_rows, lay_out, select, table_of, whole_graph};
pub(crate) use slices::{fix, passes};
pub(crate) use traversals::default_columns;
