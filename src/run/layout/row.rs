//! What a cycle writes, as one skeleton: a row, or the nested loops of traversals with their rows inside.

use super::traversals;
use crate::diagnostics::{Diagnostic, Result, Site, bail, quoted};
use crate::dsl::{Compiled, CompiledBody, CompiledTable, Named, Role, TableRows};
use crate::ir::Wire;
use crate::ir::{Build, Effects, Graph, WriteOp};
use crate::run::format::Format;
use crate::run::job::Request;
use crate::run::keys::{Lineage, Naming};
use crate::value::Type;
use std::sync::Arc;

/// The wires of a row by name, or else the outputs.
pub(crate) type Selection = Option<Vec<String>>;

pub(crate) struct RowLayout {
    pub graph: Graph,
    pub row: Wire,
    pub header: String,
    /// The schema, if the format is binary.
    pub columns: Vec<Column>,
    pub lineage: Lineage,
    /// If traversals were made a plain stream, how many values its first key takes.
    pub first_keys: Option<u64>,
}

#[derive(PartialEq)]
pub(crate) struct Column {
    pub name: String,
    /// A table's u64 counts as an i64.
    pub ty: Type,
    pub nullable: bool,
}

pub(crate) fn schema_of(graph: &Graph, columns: &[&Named], request: &Request) -> Vec<Column> {
    let column = |named: &&Named| {
        let node = &graph[named.wire];
        let ty = if node.ty == Type::U64 && request.style.is_signed { Type::I64 } else { node.ty };
        Column { name: named.name.clone(), ty, nullable: node.nullable }
    };
    if request.format.is_some_and(Format::is_binary) { columns.iter().map(column).collect() } else { Vec::new() }
}

pub(crate) fn lay_out(program: &Compiled, request: &Request) -> Result<RowLayout> {
    let (mut header, mut lineage) = (String::new(), Lineage::default());
    let (mut graph, writes);
    let mut schema = Vec::new();
    if program.top.traversals.is_empty() {
        let (columns, assertions);
        (graph, columns, assertions) = flat_rows(program, request, &mut lineage)?;
        (writes, header, schema) = flat_row(&mut graph, &Vec::from_iter(&columns), &assertions, request)?;
    } else {
        table_of(program, request)?;
        if let Some(layout) = traversals::flattened(program, request)? {
            return Ok(layout);
        }
        graph = whole_graph(program);
        writes = traversals::nested(program, request, &mut graph, &mut header, &mut schema)?;
    }
    let row = Build::new(&mut graph).render(writes);
    [row].into_iter().chain(lineage.filter).try_for_each(|root| check_inputs(program, &graph, root))?;
    Ok(RowLayout { graph, row, header, columns: schema, lineage, first_keys: None })
}

/// The write ops of a row that is all of a skeleton, its header and its schema.
pub(crate) fn flat_row(
    graph: &mut Graph,
    columns: &[&Named],
    assertions: &[Wire],
    request: &Request,
) -> Result<(Vec<WriteOp>, String, Vec<Column>)> {
    let (mut writes, mut header) = (row_checks(columns, assertions, request)?, String::new());
    match request.format {
        Some(format) => {
            format.row(graph, columns, &request.style, &mut writes)?;
            header = format.header(graph, columns, &request.style);
        }
        None => writes.extend(columns.iter().map(|column| WriteOp::Demand(column.wire))),
    }
    let schema = schema_of(graph, columns, request);
    if schema.iter().any(|column| !column.ty.is_scalar()) {
        // Any row may be the one that fills a batch, so the sink hears of each.
        writes.push(WriteOp::Row { heading: None, body: Vec::new() });
    }
    if let [only] = columns {
        graph.site = Some(Arc::new(Site { subject: format!("`{}`", only.name), span: only.span, is_tile: false }));
    }
    Ok((writes, header, schema))
}

/// Refuses the columns that must not be written, and gives the write ops that run the assertions which no column is.
pub(crate) fn row_checks(columns: &[&Named], assertions: &[Wire], request: &Request) -> Result<Vec<WriteOp>> {
    columns.iter().find_map(|column| column.refusal.clone()).filter(|_| !request.is_dry).map_or(Ok(()), Err)?;
    let written: foldhash::HashSet<_> = columns.iter().map(|column| column.wire).collect();
    Ok(assertions.iter().filter(|wire| !written.contains(wire)).map(|&wire| WriteOp::Demand(wire)).collect())
}

pub(crate) fn assertions_of(bodies: &[&CompiledBody]) -> Vec<Wire> {
    bodies.iter().flat_map(|body| &body.assertions).copied().collect()
}

/// The table that a request is for, if the program has any.
pub(crate) fn table_of(program: &Compiled, request: &Request) -> Result<Option<usize>> {
    match (&request.table, &program.tables[..]) {
        (Some(name), _) => program.table_named(name).map(Some),
        (None, []) => Ok(None),
        (None, [_]) => Ok(Some(0)),
        (None, tables) => {
            let names: Vec<_> = tables.iter().map(|table| table.name.as_str()).collect();
            bail!("the program has several tables, so name one of them: {}", names.join(", "))
        }
    }
}

/// The graph, columns and assertions of a program without traversals. Notes in `lineage` how its rows are found.
pub(crate) fn flat_rows(
    program: &Compiled,
    request: &Request,
    lineage: &mut Lineage,
) -> Result<(Graph, Vec<Named>, Vec<Wire>)> {
    let number = table_of(program, request)?;
    if let Some(tables) = number.map(|number| program.lineage(number)) {
        let count =
            |table: &&CompiledTable| if let TableRows::Per { count, .. } = table.rows { Some(count) } else { None };
        lineage.counts = tables.iter().filter_map(count).collect();
        lineage.naming = Naming::Tables(tables.iter().map(|table| table.name.clone()).collect());
    }
    let table = number.map(|number| &program.tables[number]);
    let bodies: Vec<_> = [&program.top].into_iter().chain(table.map(|table| &table.body)).collect();
    let mut chooser = filter(&bodies, request)?.cloned();
    let columns = select(&bodies, request)?.unwrap_or_else(|| match table {
        Some(table) => table.columns().collect(),
        None => program.top.wires.iter().filter(|named| named.is_output()).collect(),
    });
    let mut columns: Vec<_> = columns.into_iter().cloned().collect();
    let mut assertions = assertions_of(&bodies);
    let roots = columns.iter_mut().chain(&mut chooser).map(|named| &mut named.wire);
    let roots = roots.chain(&mut lineage.counts).chain(&mut assertions);
    let mut graph = match table {
        Some(_) => program.graph.subgraph(&mut roots.collect::<Vec<_>>()),
        None => whole_graph(program),
    };
    if let Some(named) = chooser {
        let condition = condition(&named, &mut graph)?;
        // The filter is evaluated apart from the row, which could then see another value.
        if graph[condition].effects.contains(Effects::NONDETERMINISTIC) {
            bail!(named.span => "`{}` is not deterministic, so it cannot choose the rows", named.name);
        }
        lineage.filter = Some(Build::new(&mut graph).branch(condition, 1, 0));
    }
    Ok((graph, columns, assertions))
}

pub(crate) fn whole_graph(program: &Compiled) -> Graph {
    let mut graph = program.graph.clone();
    graph.site = None;
    graph
}

/// The wire that chooses the rows, if one does.
pub(crate) fn filter<'a>(bodies: &[&'a CompiledBody], request: &Request) -> Result<Option<&'a Named>> {
    request.filter.as_ref().map(|name| Ok(find_all(bodies, std::slice::from_ref(name))?[0])).transpose()
}

pub(crate) fn condition(named: &Named, graph: &mut Graph) -> Result<Wire> {
    match Build::new(graph).condition(named.wire) {
        Some(condition) => Ok(condition),
        None => bail!(named.span => "`{}` is an ext, which is no condition", named.name),
    }
}

/// Refuses an input that is read, has no value assigned, and cannot take the cycle number. Tables have none.
pub(crate) fn check_inputs(program: &Compiled, graph: &Graph, row: Wire) -> Result<()> {
    if !program.tables.is_empty() {
        return Ok(());
    }
    let uses = graph.uses(&[row]);
    for named in program.top.wires.iter().filter(|named| named.role == Role::Input && uses[named.wire.index()] > 0) {
        let node = &graph[named.wire];
        if node.effects.contains(Effects::INPUT) && !node.ty.takes_cycle_number() {
            bail!(named.span => "the input `{}` is of type {}, so it cannot take the cycle number", named.name, node.ty);
        }
    }
    Ok(())
}

/// The wires that are asked for by name, as the last of the bodies sees them.
pub(crate) fn select<'a>(bodies: &[&'a CompiledBody], request: &Request) -> Result<Option<Vec<&'a Named>>> {
    request.selection.as_ref().map(|names| find_all(bodies, names)).transpose()
}

fn find_all<'a>(bodies: &[&'a CompiledBody], names: &[String]) -> Result<Vec<&'a Named>> {
    let visible = || bodies.iter().flat_map(|body| &body.wires);
    let by_name: foldhash::HashMap<_, _> = visible().map(|named| (named.name.as_str(), named)).collect();
    let find = |name: &String| {
        by_name.get(name.as_str()).copied().ok_or_else(|| {
            let known = visible().map(|named| named.name.as_str());
            let place = if bodies.len() > 1 { "these rows have" } else { "the program has" };
            let list = crate::diagnostics::cut(&known.clone().collect::<Vec<_>>().join(", "), 400);
            Diagnostic::new(format!("unknown output {}; {place}: {list}", quoted(name))).suggest(name, known)
        })
    };
    names.iter().map(find).collect()
}
