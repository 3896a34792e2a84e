//! What a cycle writes, as one skeleton: a row, or the nested loops of traversals with their rows inside.

use super::keys::{Lineage, Naming};
use super::{Format, Request};
use crate::dsl::{Body, Compiled, Named, Role, Table, TableRows};
use crate::error::{Diagnostic, Result, bail, quoted};
use crate::graph::budget::MAX_REPETITIONS;
use crate::graph::{Facts, Graph, bounds_of, flatten};
use crate::library::Build;
use crate::source::Site;
use crate::tile::{Encoder, Loop, Over, Piece, push_text};
use crate::value::{Type, Wire};
use std::sync::Arc;

/// The wires of a row by name, or else the outputs.
pub(crate) type Selection = Option<Vec<String>>;

pub(super) struct Layout {
    pub graph: Graph,
    pub row: Wire,
    pub header: String,
    /// The schema, if the format is binary.
    pub columns: Vec<Column>,
    pub lineage: Lineage,
    /// If a traversal was made a plain stream, how many activations it has.
    pub activations: Option<u64>,
}

#[derive(PartialEq)]
pub(super) struct Column {
    pub name: String,
    /// A table's u64 counts as an i64.
    pub ty: Type,
    pub nullable: bool,
}

fn schema_of(graph: &Graph, columns: &[&Named], request: &Request) -> Vec<Column> {
    let column = |named: &&Named| {
        let node = &graph[named.wire];
        let ty = if node.ty == Type::U64 && request.style.is_signed { Type::I64 } else { node.ty };
        Column { name: named.name.clone(), ty, nullable: node.nullable }
    };
    if request.format.is_some_and(Format::is_binary) { columns.iter().map(column).collect() } else { Vec::new() }
}

pub(super) fn lay_out(program: &Compiled, request: &Request) -> Result<Layout> {
    let mut graph = program.graph.clone();
    graph.site = None;
    let (mut pieces, mut header, mut lineage) = (Vec::new(), String::new(), Lineage::default());
    let mut schema = Vec::new();
    if program.top.traversals.is_empty() {
        let columns = flat_rows(program, request, &mut graph, &mut lineage)?;
        (pieces, header, schema) = flat_row(&mut graph, &columns, request)?;
    } else {
        table_of(program, request)?;
        if let Some(layout) = flattened(program, request)? {
            return Ok(layout);
        }
        let (bodies, label) = (vec![&program.top], Vec::new());
        Nest { graph: &mut graph, request, bodies, label, innermost: 0, schema: &mut header, columns: &mut schema }
            .traversals(&mut pieces)?;
    }
    let row = Build::new(&mut graph).render(pieces);
    [row].into_iter().chain(lineage.filter).try_for_each(|root| check_inputs(program, &graph, root))?;
    Ok(Layout { graph, row, header, columns: schema, lineage, activations: None })
}

/// The pieces of a row that is all of a skeleton, its header and its schema.
fn flat_row(graph: &mut Graph, columns: &[&Named], request: &Request) -> Result<(Vec<Piece>, String, Vec<Column>)> {
    let (mut pieces, mut header) = (Vec::new(), String::new());
    match request.format {
        Some(format) => {
            format.row(graph, columns, &request.style, &mut pieces)?;
            header = format.header(graph, columns, &request.style);
        }
        None => pieces.extend(columns.iter().map(|column| Piece::Demand(column.wire))),
    }
    let schema = schema_of(graph, columns, request);
    if schema.iter().any(|column| !column.ty.is_scalar()) {
        // Any row may be the one that fills a batch, so the outlet hears of each.
        pieces.push(Piece::Row { heading: None, body: Vec::new() });
    }
    if let [only] = columns {
        graph.site = Some(Arc::new(Site { subject: format!("`{}`", only.name), span: only.span, is_tile: false }));
    }
    Ok((pieces, header, schema))
}

/// A lone traversal as a plain stream, if it can be one. That has column passes, and no thread walks another's rows.
fn flattened(program: &Compiled, request: &Request) -> Result<Option<Layout>> {
    let [traversal] = &program.top.traversals[..] else { return Ok(None) };
    let is_plain = request.format.is_some() && request.filter.is_none() && request.cycles > 0;
    if !is_plain || !traversal.body.traversals.is_empty() || !program.cursors.is_empty() {
        return Ok(None);
    }
    let (mut graph, bodies) = (program.graph.clone(), [&program.top, &traversal.body]);
    graph.site = None;
    let columns = select(&bodies, request)?.unwrap_or_else(|| default_columns(&traversal.body, false));
    let (mut pieces, header, schema) = flat_row(&mut graph, &columns, request)?;
    let b = Build::new(&mut graph);
    let has_cycles = b.known(traversal.cycles) != Some(1u64.into());
    let mut count = b.min(traversal.cycles, request.cycles);
    match has_cycles {
        true => count = traversal.constants.iter().rfold(count, |count, &constant| b.after(constant, count)),
        false => _ = pieces.splice(..0, traversal.constants.iter().map(|&constant| Piece::Demand(constant))),
    }
    let roots = [b.render(pieces), count];
    if roots.iter().any(|&root| graph[root].facts.intersects(Facts::IMPURE)) || graph[count].nullable {
        return Ok(None);
    }
    let loops = (&traversal.activations, traversal.cycle, has_cycles);
    let Some((graph, roots, activations)) = flatten(&graph, loops, &roots, request.start) else { return Ok(None) };
    // Activations without cycles write nothing, and only the loops count those against the budget.
    if activations > MAX_REPETITIONS / 2 && bounds_of(&graph, roots[1], &[(0, activations - 1)]).0 == 0 {
        return Ok(None);
    }
    let lineage =
        Lineage { naming: Naming::Activations, counts: Vec::from_iter(has_cycles.then_some(roots[1])), filter: None };
    Ok(Some(Layout { graph, row: roots[0], header, columns: schema, lineage, activations: Some(activations) }))
}

/// The table that a request is for, if the program has any.
pub(super) fn table_of(program: &Compiled, request: &Request) -> Result<Option<usize>> {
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

/// The columns of a program without traversals. Notes in `lineage` how its rows are found.
pub(super) fn flat_rows<'a>(
    program: &'a Compiled,
    request: &Request,
    graph: &mut Graph,
    lineage: &mut Lineage,
) -> Result<Vec<&'a Named>> {
    let number = table_of(program, request)?;
    if let Some(tables) = number.map(|number| program.lineage(number)) {
        let count = |table: &&Table| if let TableRows::Per { count, .. } = table.rows { Some(count) } else { None };
        lineage.counts = tables.iter().filter_map(count).collect();
        lineage.naming = Naming::Tables(tables.iter().map(|table| table.name.clone()).collect());
    }
    let table = number.map(|number| &program.tables[number]);
    let bodies: Vec<_> = [&program.top].into_iter().chain(table.map(|table| &table.body)).collect();
    if let Some((named, condition)) = filter(&bodies, request, graph)? {
        // The filter is evaluated apart from the row, which could then see another value.
        if graph[condition].facts.contains(Facts::NONDETERMINISTIC) {
            bail!(named.span => "`{}` is not deterministic, so it cannot choose the rows", named.name);
        }
        lineage.filter = Some(Build::new(graph).branch(condition, 1, 0));
    }
    Ok(select(&bodies, request)?.unwrap_or_else(|| match table {
        Some(table) => table.columns().collect(),
        None => program.top.wires.iter().filter(|named| named.is_output()).collect(),
    }))
}

/// The wire that chooses the rows, if one does, and its condition.
fn filter<'a>(bodies: &[&'a Body], request: &Request, graph: &mut Graph) -> Result<Option<(&'a Named, Wire)>> {
    let Some(&named) = find_all(bodies, request.filter.as_slice())?.first() else { return Ok(None) };
    match Build::new(graph).condition(named.wire) {
        Some(condition) => Ok(Some((named, condition))),
        None => bail!(named.span => "`{}` is an ext, which is no condition", named.name),
    }
}

/// Refuses an input that is read, has no value assigned, and cannot take the cycle number.
pub(super) fn check_inputs(program: &Compiled, graph: &Graph, row: Wire) -> Result<()> {
    let uses = graph.uses(&[row]);
    for named in program.top.wires.iter().filter(|named| named.role == Role::Input && uses[named.wire.index()] > 0) {
        let node = &graph[named.wire];
        if node.facts.contains(Facts::INPUT) && !node.ty.takes_cycle_number() {
            bail!(named.span => "the input `{}` is of type {}, so it cannot take the cycle number", named.name, node.ty);
        }
    }
    Ok(())
}

/// The wires that are asked for by name, as the last of the bodies sees them.
pub(super) fn select<'a>(bodies: &[&'a Body], request: &Request) -> Result<Option<Vec<&'a Named>>> {
    request.selection.as_ref().map(|names| find_all(bodies, names)).transpose()
}

fn find_all<'a>(bodies: &[&'a Body], names: &[String]) -> Result<Vec<&'a Named>> {
    let visible = || bodies.iter().flat_map(|body| &body.wires);
    let by_name: foldhash::HashMap<_, _> = visible().map(|named| (named.name.as_str(), named)).collect();
    let find = |name: &String| {
        by_name.get(name.as_str()).copied().ok_or_else(|| {
            let known = visible().map(|named| named.name.as_str());
            let place = if bodies.len() > 1 { "these rows have" } else { "the program has" };
            let list = crate::error::cut(&known.clone().collect::<Vec<_>>().join(", "), 400);
            Diagnostic::new(format!("unknown output {}; {place}: {list}", quoted(name))).suggest(name, known)
        })
    };
    names.iter().map(find).collect()
}

struct Nest<'a> {
    graph: &'a mut Graph,
    request: &'a Request,
    /// The bodies around the present place, outermost first.
    bodies: Vec<&'a Body>,
    /// `T/A/C` for each of them.
    label: Vec<Piece>,
    /// How many innermost bodies were laid out.
    innermost: u32,
    /// The header of a format that has one table for all of them.
    schema: &'a mut String,
    columns: &'a mut Vec<Column>,
}

impl Nest<'_> {
    fn traversals(&mut self, out: &mut Vec<Piece>) -> Result<()> {
        for (number, traversal) in self.bodies[self.bodies.len() - 1].traversals.iter().enumerate() {
            let outer_label = self.label.len();
            let prefix = format!("{}{number}/", if outer_label > 0 { "/" } else { "" });
            let [activation, cycle] =
                [traversal.activations.index, traversal.cycle].map(|index| Piece::Hole(index, Encoder::default()));
            self.label.extend([Piece::Copy(prefix), activation, Piece::Copy("/".to_owned()), cycle]);
            self.bodies.push(&traversal.body);

            let (mut each_activation, mut each_cycle) =
                (traversal.constants.iter().map(|&wire| Piece::Demand(wire)).collect(), Vec::new());
            match traversal.body.traversals.is_empty() {
                true => self.rows(&traversal.body, &mut each_activation, &mut each_cycle)?,
                false => crate::graph::deeper(|| self.traversals(&mut each_cycle))?,
            }
            let count = Build::new(self.graph).min(traversal.cycles, self.request.cycles);
            each_activation
                .push(Piece::Repeat(Box::new(Loop { index: traversal.cycle, over: Over::Count(count) }), each_cycle));
            out.push(Piece::Repeat(Box::new(traversal.activations.clone()), each_activation));

            self.bodies.pop();
            self.label.truncate(outer_label);
        }
        Ok(())
    }

    fn rows(&mut self, body: &Body, each_activation: &mut Vec<Piece>, each_cycle: &mut Vec<Piece>) -> Result<()> {
        let columns =
            select(&self.bodies, self.request)?.unwrap_or_else(|| default_columns(body, self.request.format.is_none()));
        let (format, mut row) = (self.request.format.unwrap_or(Format::Map), Vec::new());
        if self.request.format.is_none() {
            row.clone_from(&self.label);
            push_text(&mut row, " ");
        }
        format.row(self.graph, &columns, &self.request.style, &mut row)?;
        let mut header = format.header(self.graph, &columns, &self.request.style);
        if format == Format::Sql {
            if self.innermost > 0 && header != *self.schema {
                bail!(columns[0].span => "the traversals have different columns, so they cannot fill one SQL table");
            }
            *self.schema = std::mem::take(&mut header);
        }
        let mut own = schema_of(self.graph, &columns, self.request);
        for (own, earlier) in own.iter_mut().zip(&mut *self.columns) {
            own.nullable |= earlier.nullable;
            earlier.nullable = own.nullable;
        }
        if self.innermost > 0 && own != *self.columns {
            bail!(columns[0].span => "the traversals have different columns, so they cannot share one schema");
        }
        *self.columns = own;
        self.innermost += 1;
        each_activation.extend(
            (!header.is_empty()).then(|| Piece::Row { heading: Some(self.innermost), body: vec![Piece::Copy(header)] }),
        );
        let row = Piece::Row { heading: None, body: row };
        each_cycle.push(match filter(&self.bodies, self.request, self.graph)? {
            Some((_, condition)) => Piece::Branch { condition, then: vec![row], otherwise: Vec::new() },
            None => row,
        });
        Ok(())
    }
}

/// A body's bindings, or if it has none its tiles, or else its elements.
pub(super) fn default_columns(body: &Body, with_tiles: bool) -> Vec<&Named> {
    let tests: [&dyn Fn(&Named) -> bool; 3] =
        [&|named| named.is_output() && (with_tiles || named.role != Role::Tile), &Named::is_output, &|named| {
            named.role == Role::Element
        }];
    let candidates = tests.into_iter().map(|test| body.wires.iter().filter(|named| test(named)).collect::<Vec<_>>());
    candidates.into_iter().find(|columns| !columns.is_empty()).unwrap_or_default()
}
