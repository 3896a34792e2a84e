//! The skeleton of a row that is all that a cycle writes, which is how tables and programs without traversals run.

use super::columns::{assertions_of, condition, filter, row_checks, select};
use crate::diagnostics::{Result, Site, bail};
use crate::dsl::{Compiled, Named};
use crate::ir::{Build, Effects, Graph, Wire, WriteOp};
use crate::run::format::OutputFormat;
use crate::run::keys::{Extent, Lineage, Naming};
use crate::run::options::Request;
use crate::run::schema::Schema;
use std::sync::Arc;

/// What an engine is to compile for a request, and how its rows are found.
pub(crate) struct RowLayout {
    pub graph: Graph,
    /// The skeleton that is run for each tuple of keys.
    pub row: Wire,
    pub schema: Schema,
    pub header: String,
    pub lineage: Lineage,
    pub extent: Extent,
}

/// The rows of a table or of a program without traversals, before any format.
pub(crate) struct FlatRows {
    pub graph: Graph,
    pub columns: Vec<Named>,
    assertions: Vec<Wire>,
    pub lineage: Lineage,
}

impl FlatRows {
    pub fn new(program: &Compiled, request: &Request) -> Result<FlatRows> {
        let table = request.table.map(|number| &program.tables[number]);
        let bodies: Vec<_> = [&program.top].into_iter().chain(table.map(|table| &table.body)).collect();
        let mut chooser = filter(&bodies, request)?.cloned();
        let columns = select(&bodies, request)?.unwrap_or_else(|| match table {
            Some(table) => table.columns().collect(),
            None => program.top.wires.iter().filter(|named| named.is_output()).collect(),
        });
        let mut columns: Vec<_> = columns.into_iter().cloned().collect();
        let mut assertions = assertions_of(&bodies);
        let mut lineage = Lineage::default();
        let mut graph = match request.table {
            None => whole_graph(program),
            Some(table) => {
                let tables = program.lineage(table);
                lineage.naming = Naming::Tables(tables.iter().map(|table| table.name.clone()).collect());
                let loops = tables.iter().filter_map(|table| table.rows.counted_loop());
                let mut indices: Vec<_>;
                (indices, lineage.counts) = loops.unzip();
                let roots = columns.iter_mut().chain(&mut chooser).map(|named| &mut named.wire);
                let roots = roots.chain(&mut indices).chain(&mut lineage.counts).chain(&mut assertions);
                let graph = program.graph.subgraph(&mut roots.collect::<Vec<_>>());
                graph.opened_to_keys(indices.into_iter().zip(1..))
            }
        };
        if let Some(named) = chooser {
            let condition = condition(&named, &mut graph)?;
            // The filter is evaluated apart from the row, which could then see another value.
            if graph[condition].effects.contains(Effects::NONDETERMINISTIC) {
                bail!(named.span => "`{}` is not deterministic, so it cannot choose the rows", named.name);
            }
            lineage.filter = Some(Build::new(&mut graph).branch(condition, 1, 0));
        }
        Ok(FlatRows { graph, columns, assertions, lineage })
    }
}

pub(super) fn plain(program: &Compiled, request: &Request) -> Result<RowLayout> {
    let FlatRows { mut graph, columns, assertions, lineage } = FlatRows::new(program, request)?;
    let (row, schema, header) = flat_row(program, request, &mut graph, &Vec::from_iter(&columns), &assertions)?;
    let left = request.table.map_or(u64::MAX, |table| program.root_rows(table).saturating_sub(request.start));
    let [count, warmup] = [request.cycles, request.warmup].map(|cycles| cycles.min(left));
    let extent = Extent::Cycles { start: request.start, count, warmup, may_spread: false };
    Ok(RowLayout { graph, row, schema, header, lineage, extent })
}

/// A skeleton that is one row, with its schema and its header.
pub(super) fn flat_row(
    program: &Compiled,
    request: &Request,
    graph: &mut Graph,
    columns: &[&Named],
    assertions: &[Wire],
) -> Result<(Wire, Schema, String)> {
    let schema = Schema::of(program, request.table, graph, columns.iter().copied());
    let mut writes = row_checks(columns, assertions, request)?;
    let mut header = String::new();
    match request.format {
        Some(format) => header = formatted(format, request, graph, &schema, &mut writes)?,
        None => writes.extend(columns.iter().map(|column| WriteOp::Demand(column.wire))),
    }
    if request.format.is_some_and(|format| format.is_binary) && schema.fields.iter().any(|field| !field.ty.is_scalar())
    {
        // Any row may be the one that fills a batch, so the sink hears of each.
        writes.push(WriteOp::Row { heading: None, body: Vec::new() });
    }
    if let [only] = columns {
        graph.site = Some(Arc::new(Site { subject: format!("`{}`", only.name), span: only.span, is_tile: false }));
    }
    Ok((Build::new(graph).render(writes), schema, header))
}

/// Appends a row in a format, and gives its header.
pub(crate) fn formatted(
    format: &OutputFormat,
    request: &Request,
    graph: &mut Graph,
    schema: &Schema,
    out: &mut Vec<WriteOp>,
) -> Result<String> {
    if schema.fields.is_empty() {
        bail!("there is nothing to write: the selection has no wire");
    }
    (format.row)(graph, schema, &request.style, out)?;
    Ok((format.header)(schema, &request.style))
}

pub(crate) fn whole_graph(program: &Compiled) -> Graph {
    let mut graph = program.graph.clone();
    graph.site = None;
    graph
}
