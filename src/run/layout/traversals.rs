//! The rows of traversals: as a plain stream where that can be done, and else inside their nested loops.

use super::row::{
    Column, RowLayout, assertions_of, condition, filter, flat_row, row_checks, schema_of, select, whole_graph,
};
use crate::diagnostics::{Result, bail};
use crate::dsl::{Compiled, CompiledBody, Named, Role, Traversal};
use crate::encode::Encoder;
use crate::ir::Wire;
use crate::ir::budget::MAX_REPETITIONS;
use crate::ir::{Build, Domain, Effects, Graph, Loop, WriteOp, push_text};
use crate::opt::{Flat, NestLevel, bounds_of, flatten};
use crate::run::format::Format;
use crate::run::job::Request;
use crate::run::keys::{Lineage, Naming, key_bounds};

/// The most tuples that a plain stream may look at in vain. Only the loops count those against the budget.
const MOST_UNWRITTEN: u64 = 10 * MAX_REPETITIONS;
/// Each level of a plain stream has keys of its own, which every row carries.
const MOST_LEVELS: usize = 8;

/// A lone nest of traversals as a plain stream, if it can be one. That has column passes, and runs on all threads.
pub(crate) fn flattened(program: &Compiled, request: &Request) -> Result<Option<RowLayout>> {
    let (mut graph, mut bodies, mut levels) = (whole_graph(program), vec![&program.top], Vec::new());
    while let [traversal] = &bodies[levels.len()].traversals[..] {
        levels.push(level(traversal, request, &mut graph));
        bodies.push(&traversal.body);
    }
    let body = bodies[levels.len()];
    let is_lone = body.traversals.is_empty() && levels.len() <= MOST_LEVELS && program.cursors.is_empty();
    if !is_lone || request.format.is_none() || request.cycles == 0 {
        return Ok(None);
    }
    let columns = select(&bodies, request)?.unwrap_or_else(|| default_columns(body, false));
    let (writes, header, columns) = flat_row(&mut graph, &columns, &assertions_of(&bodies), request)?;
    let chooser = filter(&bodies, request)?.map(|named| condition(named, &mut graph)).transpose()?;
    let b = Build::new(&mut graph);
    let roots: Vec<_> = [b.render(writes)].into_iter().chain(chooser.map(|holds| b.branch(holds, 1, 0))).collect();
    let Some(flat) = flatten(&graph, &levels, &roots, request.start).filter(is_fit) else { return Ok(None) };
    let lineage = Lineage {
        running_key: flat.running_key(),
        heading_key: flat
            .keys
            .last()
            .map(|&(activation, _)| activation)
            .filter(|&key| key > 0 && request.format == Some(Format::Csv)),
        naming: Naming::Activations(flat.keys),
        counts: flat.counts,
        filter: flat.roots.get(1).copied(),
    };
    Ok(Some(RowLayout {
        graph: flat.graph,
        row: flat.roots[0],
        header,
        columns,
        lineage,
        first_keys: Some(flat.first_count),
    }))
}

fn level<'a>(traversal: &'a Traversal, request: &Request, graph: &mut Graph) -> NestLevel<'a> {
    let are_total = traversal.constants.iter().all(|&constant| graph[constant].is_total());
    let b = Build::new(graph);
    let cycles = (!are_total || b.known(traversal.cycles) != Some(1u64.into())).then(|| {
        let count = b.min(traversal.cycles, request.cycles);
        traversal.constants.iter().rfold(count, |count, &constant| b.after(constant, count))
    });
    NestLevel { head: &traversal.activations, cycle: traversal.cycle, cycles }
}

/// Whether any thread can make any row, and none can be kept from its next row for long.
fn is_fit(flat: &Flat) -> bool {
    let has = |wire: Wire, effects| flat.graph[wire].effects.intersects(effects);
    // Each count and each test of the filter would have a whole budget to itself.
    let is_plain = flat.roots[1..].iter().chain(&flat.counts).all(|&wire| !has(wire, Effects::IMPURE | Effects::LOOPS));
    let (mut bounds, mut tuples) = (vec![(0, flat.first_count - 1)], flat.first_count);
    is_plain
        && !has(flat.roots[0], Effects::IMPURE)
        && flat.counts.iter().all(|&count| {
            let is_running = flat.running_key() == Some(bounds.len());
            let (least, most) = bounds_of(&flat.graph, count, &bounds);
            let is_bounded = least > 0 && !is_running || tuples <= MOST_UNWRITTEN;
            bounds.push(key_bounds(most, is_running));
            tuples = tuples.saturating_mul(most);
            is_bounded
        })
        && (flat.roots.len() == 1 || tuples <= MOST_UNWRITTEN)
}

/// The loops of all traversals, with their rows inside. It also gives the header and the columns that those share.
pub(crate) fn nested(
    program: &Compiled,
    request: &Request,
    graph: &mut Graph,
    schema: &mut String,
    columns: &mut Vec<Column>,
) -> Result<Vec<WriteOp>> {
    let mut writes = Vec::new();
    Nest { graph, request, bodies: vec![&program.top], label: Vec::new(), innermost: 0, schema, columns }
        .traversals(&mut writes)?;
    Ok(writes)
}

struct Nest<'a> {
    graph: &'a mut Graph,
    request: &'a Request,
    /// The bodies around the present place, outermost first.
    bodies: Vec<&'a CompiledBody>,
    /// `T/A/C` for each of them.
    label: Vec<WriteOp>,
    /// How many innermost bodies were laid out.
    innermost: u32,
    /// The header of a format that has one table for all of them.
    schema: &'a mut String,
    columns: &'a mut Vec<Column>,
}

impl Nest<'_> {
    fn traversals(&mut self, out: &mut Vec<WriteOp>) -> Result<()> {
        for (number, traversal) in self.bodies[self.bodies.len() - 1].traversals.iter().enumerate() {
            let outer_label = self.label.len();
            let prefix = format!("{}{number}/", if outer_label > 0 { "/" } else { "" });
            let [activation, cycle] =
                [traversal.activations.index, traversal.cycle].map(|index| WriteOp::Hole(index, Encoder::default()));
            self.label.extend([WriteOp::Copy(prefix), activation, WriteOp::Copy("/".to_owned()), cycle]);
            self.bodies.push(&traversal.body);

            let (mut each_activation, mut each_cycle) =
                (traversal.constants.iter().map(|&wire| WriteOp::Demand(wire)).collect(), Vec::new());
            match traversal.body.traversals.is_empty() {
                true => self.rows(&traversal.body, &mut each_activation, &mut each_cycle)?,
                false => crate::ir::deeper(|| self.traversals(&mut each_cycle))?,
            }
            let count = Build::new(self.graph).min(traversal.cycles, self.request.cycles);
            each_activation
                .push(WriteOp::Repeat(Box::new(Loop::new(traversal.cycle, Domain::Count(count))), each_cycle));
            out.push(WriteOp::Repeat(Box::new(traversal.activations.clone()), each_activation));

            self.bodies.pop();
            self.label.truncate(outer_label);
        }
        Ok(())
    }

    fn rows(
        &mut self,
        body: &CompiledBody,
        each_activation: &mut Vec<WriteOp>,
        each_cycle: &mut Vec<WriteOp>,
    ) -> Result<()> {
        let columns =
            select(&self.bodies, self.request)?.unwrap_or_else(|| default_columns(body, self.request.format.is_none()));
        let format = self.request.format.unwrap_or(Format::Map);
        let mut row = row_checks(&columns, &assertions_of(&self.bodies), self.request)?;
        if self.request.format.is_none() {
            row.extend_from_slice(&self.label);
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
            (!header.is_empty())
                .then(|| WriteOp::Row { heading: Some(self.innermost), body: vec![WriteOp::Copy(header)] }),
        );
        let row = WriteOp::Row { heading: None, body: row };
        each_cycle.push(match filter(&self.bodies, self.request)? {
            Some(named) => {
                WriteOp::Branch { condition: condition(named, self.graph)?, then: vec![row], otherwise: Vec::new() }
            }
            None => row,
        });
        Ok(())
    }
}

/// A body's bindings, or if it has none its tiles, or else its elements.
pub(crate) fn default_columns(body: &CompiledBody, with_tiles: bool) -> Vec<&Named> {
    let tests: [&dyn Fn(&Named) -> bool; 3] =
        [&|named| named.is_output() && (with_tiles || named.role != Role::Tile), &Named::is_output, &|named| {
            named.role == Role::Element
        }];
    let candidates = tests.into_iter().map(|test| body.wires.iter().filter(|named| test(named)).collect::<Vec<_>>());
    candidates.into_iter().find(|columns| !columns.is_empty()).unwrap_or_default()
}
