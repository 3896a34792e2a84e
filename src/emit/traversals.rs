//! The rows of traversals: as a plain stream where that can be done, and else inside their nested loops.

use super::keys::{Lineage, Naming};
use super::layout::{Column, Layout, condition, filter, flat_row, schema_of, select, whole_graph};
use super::{Format, Request};
use crate::dsl::{Body, Compiled, Named, Role};
use crate::error::{Result, bail};
use crate::graph::budget::MAX_REPETITIONS;
use crate::graph::{Facts, Graph, bounds_of, flatten};
use crate::library::Build;
use crate::tile::{Encoder, Loop, Over, Piece, push_text};

/// A lone traversal as a plain stream, if it can be one. That has column passes, and no thread walks another's rows.
pub(super) fn flattened(program: &Compiled, request: &Request) -> Result<Option<Layout>> {
    let [traversal] = &program.top.traversals[..] else { return Ok(None) };
    let is_plain = request.format.is_some() && request.filter.is_none() && request.cycles > 0;
    if !is_plain || !traversal.body.traversals.is_empty() || !program.cursors.is_empty() {
        return Ok(None);
    }
    let (mut graph, bodies) = (whole_graph(program), [&program.top, &traversal.body]);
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

/// The loops of all traversals, with their rows inside. It also gives the header and the columns that those share.
pub(super) fn nested(
    program: &Compiled,
    request: &Request,
    graph: &mut Graph,
    schema: &mut String,
    columns: &mut Vec<Column>,
) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    Nest { graph, request, bodies: vec![&program.top], label: Vec::new(), innermost: 0, schema, columns }
        .traversals(&mut pieces)?;
    Ok(pieces)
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
        each_cycle.push(match filter(&self.bodies, self.request)? {
            Some(named) => {
                Piece::Branch { condition: condition(named, self.graph)?, then: vec![row], otherwise: Vec::new() }
            }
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
