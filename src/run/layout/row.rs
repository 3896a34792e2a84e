//! The skeleton of a row that is all that a cycle writes, which is how tables and programs without traversals run.

use super::columns::{assertions_of, condition, filter, row_checks, select};
use super::levels::open_levels;
use super::partitions::take_partitions;
use crate::diagnostics::{Result, Site, bail};
use crate::dsl::{Compiled, Named};
use crate::ir::{Build, Effects, Graph, Loop, Wire, WriteOp};
use crate::run::format::OutputFormat;
use crate::run::keys::{Extent, Lineage, Naming, Ordering};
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
    /// The wires that name the folders of a row.
    pub partitions: Vec<Named>,
    pub lineage: Lineage,
    pub extent: Extent,
}

/// The rows of a table or of a program without traversals, before any format.
pub(crate) struct FlatRows {
    pub graph: Graph,
    pub columns: Vec<Named>,
    partitions: Vec<Named>,
    assertions: Vec<Wire>,
    pub lineage: Lineage,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Run,
    /// Single rows are taken, so they need no order, and share nothing with their siblings.
    Sample,
}

impl FlatRows {
    pub fn new(program: &Compiled, request: &Request, purpose: Purpose) -> Result<FlatRows> {
        let table = request.table.map(|number| &program.tables[number]);
        let bodies: Vec<_> = [&program.top].into_iter().chain(table.map(|table| &table.body)).collect();
        let mut chooser = filter(&bodies, request)?.cloned();
        let mut columns = select(&bodies, request)?.unwrap_or_else(|| match table {
            Some(table) => table.columns().collect(),
            None => program.top.wires.iter().filter(|named| named.is_output()).collect(),
        });
        let mut partitions = take_partitions(&bodies, request, &program.graph, &mut columns)?;
        let mut columns: Vec<_> = columns.into_iter().cloned().collect();
        let mut assertions = assertions_of(&bodies);
        let (mut graph, mut lineage) = match request.table {
            None => (whole_graph(program), Lineage::of_counts([])),
            Some(table) => {
                let roots = columns.iter_mut().chain(&mut partitions).chain(&mut chooser).map(|named| &mut named.wire);
                opened_table(program, table, request, purpose, roots.chain(&mut assertions).collect())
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
        Ok(FlatRows { graph, columns, partitions, assertions, lineage })
    }
}

/// The graph of just what a table's rows read, with its loops opened. The roots are changed to its wires.
fn opened_table(
    program: &Compiled,
    table: usize,
    request: &Request,
    purpose: Purpose,
    mut roots: Vec<&mut Wire>,
) -> (Graph, Lineage) {
    let tables = program.lineage(table);
    let order = program.tables[table].order.as_ref().filter(|_| purpose == Purpose::Run);
    let mut heads: Vec<_> = tables.iter().map(|table| table.walk.clone()).collect();
    let mut column = order.map(|order| order.column);
    let mut floors = order.map_or(Vec::new(), |order| order.floors.clone());
    let of_order = column.iter_mut().chain(floors.iter_mut().flatten());
    let mut wires: Vec<_> = roots.iter_mut().map(|root| &mut **root).chain(of_order).collect();
    let read = wires.len();
    wires.extend(heads.iter_mut().flat_map(Loop::wires_mut));
    let closed = program.graph.subgraph(&mut wires);
    let read = wires[..read].iter().map(|wire| **wire).collect();
    let (mut graph, levels) = open_levels(&closed, &heads, read, purpose == Purpose::Run);

    let indices = levels.iter().scan(0, |key, level| Some(std::mem::replace(key, *key + level.own_keys())));
    let naming = Naming::Tables(tables.iter().map(|table| table.name.clone()).zip(indices).collect());
    let mut lineage = Lineage { naming, levels, ..Lineage::of_counts([]) };
    if let Some((order, column)) = order.zip(column) {
        let (ty, nullable) = request.order_type.unwrap_or((graph[column].ty, graph[column].nullable));
        graph.site = Some(Arc::new(Site { subject: "`order by`".to_owned(), span: order.span, is_tile: false }));
        let b = Build::new(&mut graph);
        let key =
            |wire| b.sort_key(b.convert(wire, ty).or_else(|| b.cast(wire, ty)).expect("the type is common to all"));
        let keys = nullable.then(|| b.present(column)).into_iter().chain([b.or_zero(key(column))]).collect();
        for (level, floor) in lineage.levels.iter_mut().zip(floors) {
            // Where None comes first, the first sort key is only whether the value is there.
            level.floor = floor.filter(|_| !nullable).map(key);
        }
        graph.site = None;
        let seconds = ty.seconds_in_step().filter(|_| !nullable);
        lineage.order = Some(Ordering { name: order.name.clone(), span: order.span, keys, seconds });
    }
    (graph, lineage)
}

pub(super) fn plain(program: &Compiled, request: &Request) -> Result<RowLayout> {
    let FlatRows { mut graph, columns, partitions, assertions, lineage } =
        FlatRows::new(program, request, Purpose::Run)?;
    let (row, schema, header) = flat_row(program, request, &mut graph, &Vec::from_iter(&columns), &assertions)?;
    let left = request.table.map_or(u64::MAX, |table| program.root_rows(table).saturating_sub(request.start));
    let (count, warmup) = (request.cycles, request.warmup.min(left));
    let extent = Extent::Cycles { start: request.start, count, warmup, may_spread: false };
    Ok(RowLayout { graph, row, schema, header, partitions, lineage, extent })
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
    // The sink hears of each row if any may be the one that fills a batch, or if it must tell their texts apart.
    let has_sized_cells = request.format.is_some_and(|format| format.is_binary)
        && schema.fields.iter().any(|field| !field.has_fixed_size());
    if has_sized_cells || request.style.is_merged {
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
    // A format that declares its columns knows their types, and any other only their texts.
    let as_text = format.column_type.is_none().then(|| schema.as_text(graph));
    (format.row)(graph, as_text.as_ref().unwrap_or(schema), &request.style, out)?;
    Ok((format.header)(schema, &request.style))
}

pub(crate) fn whole_graph(program: &Compiled) -> Graph {
    let mut graph = program.graph.clone();
    graph.site = None;
    graph
}
