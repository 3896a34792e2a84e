//! Any traversals as one skeleton: their loops, with the rows inside.

use super::columns::{assertions_of, condition, default_columns, filter, row_checks, select};
use super::row::{RowLayout, formatted, whole_graph};
use crate::diagnostics::{Result, bail};
use crate::dsl::{Compiled, CompiledBody, Traversal};
use crate::encode::Encoder;
use crate::ir::{Build, Domain, Graph, Loop, WriteOp, deeper, push_text};
use crate::run::format::MAP;
use crate::run::keys::{Extent, Lineage};
use crate::run::options::Request;
use crate::run::schema::{Field, Schema};

pub(super) fn nested(program: &Compiled, request: &Request) -> Result<RowLayout> {
    let graph = whole_graph(program);
    let mut nest =
        Nest { program, request, graph, bodies: vec![&program.top], label: Vec::new(), innermost: 0, schema: None };
    let mut writes = Vec::new();
    nest.traversals(&mut writes)?;
    let Nest { mut graph, schema, .. } = nest;
    let schema = schema.expect("a nest has an innermost body");
    let shared_format = request.format.filter(|format| format.column_type.is_some());
    let header = shared_format.map_or(String::new(), |format| (format.header)(&schema, &request.style));
    let row = Build::new(&mut graph).render(writes);
    Ok(RowLayout {
        graph,
        row,
        schema,
        header,
        partitions: Vec::new(),
        lineage: Lineage::of_counts([]),
        extent: Extent::Nested { cycle: request.start },
    })
}

/// The loop over a traversal's activations, around one over at most `most` cycles of each.
pub(crate) fn traversal_loops(
    graph: &mut Graph,
    traversal: &Traversal,
    most: u64,
    heading: Option<WriteOp>,
    each_cycle: Vec<WriteOp>,
) -> WriteOp {
    let count = Build::new(graph).min(traversal.cycles, most);
    let cycles = WriteOp::Repeat(Box::new(Loop::new(traversal.cycle, Domain::Count(count))), each_cycle);
    let constants = traversal.constants.iter().map(|&wire| WriteOp::Demand(wire));
    WriteOp::Repeat(Box::new(traversal.activations.clone()), constants.chain(heading).chain([cycles]).collect())
}

struct Nest<'a> {
    program: &'a Compiled,
    request: &'a Request,
    graph: Graph,
    /// The bodies around the present place, outermost first.
    bodies: Vec<&'a CompiledBody>,
    /// `T/A/C` for each of them.
    label: Vec<WriteOp>,
    /// How many innermost bodies were laid out, and the schema of the first.
    innermost: u32,
    schema: Option<Schema>,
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

            let mut each_cycle = Vec::new();
            let heading = match traversal.body.traversals.is_empty() {
                true => self.row(&traversal.body, &mut each_cycle)?,
                false => deeper(|| self.traversals(&mut each_cycle)).map(|()| None)?,
            };
            out.push(traversal_loops(&mut self.graph, traversal, self.request.cycles, heading, each_cycle));

            self.bodies.pop();
            self.label.truncate(outer_label);
        }
        Ok(())
    }

    /// Appends the row of an innermost body, and gives its heading if it has one of its own.
    fn row(&mut self, body: &CompiledBody, out: &mut Vec<WriteOp>) -> Result<Option<WriteOp>> {
        let request = self.request;
        let is_listing = request.format.is_none();
        let columns = select(&self.bodies, request)?.unwrap_or_else(|| default_columns(body, is_listing));
        let mut writes = row_checks(&columns, &assertions_of(&self.bodies), request)?;
        if is_listing {
            writes.extend_from_slice(&self.label);
            push_text(&mut writes, " ");
        }
        let format = request.format.unwrap_or(&MAP);
        let schema = Schema::of(self.program, None, &self.graph, columns);
        let header = formatted(format, request, &mut self.graph, &schema, &mut writes)?;
        let shared = self.schema.get_or_insert_with(|| schema.clone());
        if let Some(column_type) = format.column_type {
            let declared = |field: &Field| (field.name.clone(), column_type(&schema, field, &request.style));
            if !shared.fields.iter().map(declared).eq(schema.fields.iter().map(declared)) {
                bail!(schema.fields[0].span => "the traversals have different columns, so they cannot share one schema");
            }
            shared.fields.iter_mut().zip(&schema.fields).for_each(|(all, own)| all.nullable |= own.nullable);
        }
        let row = WriteOp::Row { heading: None, body: writes };
        out.push(match filter(&self.bodies, request)? {
            Some(named) => WriteOp::Branch {
                condition: condition(named, &mut self.graph)?,
                then: vec![row],
                otherwise: Vec::new(),
            },
            None => row,
        });
        self.innermost += 1;
        let has_heading = !header.is_empty() && format.column_type.is_none();
        Ok(has_heading.then(|| WriteOp::Row { heading: Some(self.innermost), body: vec![WriteOp::Copy(header)] }))
    }
}
