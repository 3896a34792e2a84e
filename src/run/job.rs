//! Checking and compiling the request for one table.

use super::format::{Style, TableOutput};
use super::keys::{Extent, KeySource};
use super::layout::{RowLayout, cursor_passes, lay_out, set_cursors};
use super::options::Request;
use super::requests::common_order;
use super::schedule::{LaterPass, Schedule, ScheduledRows, thread_count};
use super::split::Finder;
use crate::diagnostics::{Diagnostic, Result, Site, bail};
use crate::dsl::Compiled;
use crate::engines::Settings;
use crate::ir::{Effects, Flags, Graph, Op, Wire};
use crate::value::Value;
use std::rc::Rc;
use std::sync::Arc;

/// A request that was checked and compiled. Nothing is written until a format is given its output.
pub(crate) struct Job<'a> {
    pub output: TableOutput<'a>,
    /// The traversals that follow the first, if each is a stream of its own.
    pub siblings: Vec<TableOutput<'a>>,
    /// It is there if the rows are split among files, which then get `output` a part at a time.
    pub finder: Option<Finder>,
    /// A call by which a row may depend on those before it.
    stateful: Option<Arc<Site>>,
}

impl<'a> Job<'a> {
    pub fn new(program: &'a Compiled, request: &Request, settings: Settings) -> Result<Job<'a>> {
        let layouts = lay_out(program, request)?;
        let mut jobs = layouts.into_iter().map(|layout| Job::of_layout(program, layout, request, settings));
        let first = jobs.next().expect("there is a layout")?;
        Ok(Job { siblings: jobs.map(|job| Ok(job?.output)).collect::<Result<_>>()?, ..first })
    }

    fn of_layout(program: &'a Compiled, layout: RowLayout, request: &Request, settings: Settings) -> Result<Job<'a>> {
        let RowLayout { mut graph, row, schema, header, partitions, lineage, mut extent } = layout;
        let roots =
            || lineage.counts().chain(lineage.filter).chain(partitions.iter().map(|named| named.wire)).chain([row]);
        let effects = roots().fold(Effects::empty(), |all, wire| all | graph[wire].effects);
        let stateful = effects.contains(Effects::IMPURE).then(|| stateful_call(&graph, roots())).flatten();
        if let Some((site, order)) = stateful.as_ref().zip(lineage.order.as_ref()) {
            let message =
                format!("`order by` would change the values of {}, which depend on the rows before", site.subject);
            return Err(Diagnostic::new(message)
                .at(site.span)
                .note("the rows are ordered here", order.span)
                .help("number the rows with `row_number()`"));
        }
        // Each thread of a nest computes the outer wires for itself, so all must get the same.
        let is_nested = matches!(extent, Extent::Nested { .. });
        let is_serial = effects.intersects(if is_nested { Effects::IMPURE } else { Effects::ORDERED });
        let pace = request.control.pace.as_ref();
        if let Extent::Cycles { may_spread, warmup, .. } = &mut extent {
            *may_spread = !is_serial && *warmup == 0;
        }
        let schedule = Schedule {
            threads: if is_serial || request.control.is_paced() { 1 } else { thread_count(request.threads) },
            // Progress is counted by units, so a paced run has several a second.
            most_cycles: pace.map_or(request.chunk, |pace| request.chunk.min(pace.per_second as u64 / 8)).max(1),
            is_serial,
            control: request.control.clone(),
        };

        let mut passes = cursor_passes(program, request);
        if let Ok(passes) = &mut passes {
            set_cursors(program, &passes.remove(0), &mut graph);
        }
        let finder = (request.is_split())
            .then(|| Finder::new(graph.clone(), partitions, &lineage, extent, settings, schedule.clone()));
        let source = KeySource::new(&mut graph, row, &lineage, extent, settings);
        if !request.is_dry {
            source.check_held()?;
        }
        let shared = Rc::new((graph, lineage));
        let later_pass = |slices: Vec<Value>| -> LaterPass<'a> {
            let shared = shared.clone();
            Box::new(move || {
                let mut graph = shared.0.clone();
                set_cursors(program, &slices, &mut graph);
                KeySource::new(&mut graph, row, &shared.1, extent, settings)
            })
        };
        let later = passes.map(|passes| passes.into_iter().map(later_pass).collect());
        let rows = ScheduledRows { source, merged: Vec::new(), later, schedule };
        Ok(Job { output: TableOutput { schema, header, rows }, siblings: Vec::new(), finder, stateful })
    }

    /// The job that writes the rows of several ordered tables in their common order.
    pub fn merged(program: &'a Compiled, requests: &[Request], settings: Settings) -> Result<Job<'a>> {
        let order_type = Some(common_order(program, requests)?);
        let job = |request: &Request| {
            let style = Style { is_merged: true, ..request.style.clone() };
            Job::new(program, &Request { style, order_type, ..request.clone() }, settings)
        };
        let mut first = job(&requests[0])?;
        for request in &requests[1..] {
            let rows = job(request)?.output.rows;
            first.output.rows.schedule.threads = first.output.rows.schedule.threads.min(rows.schedule.threads);
            first.output.rows.merged.push(rows.source);
        }
        Ok(first)
    }

    pub fn is_one_row(&self) -> bool {
        self.output.rows.is_one_row() && self.siblings.is_empty()
    }

    /// Refuses rows that would be others if they were cut into `pieces`.
    pub fn check_divisible(&self, pieces: &str) -> Result<()> {
        if let Some(site) = &self.stateful {
            let reason = "since it may depend on the rows before, as `counter()` does";
            let message = format!("rows that read {} cannot be cut into {pieces}, {reason}", site.subject);
            return Err(Diagnostic::new(message).at(site.span).help("compute the value from `cycle`"));
        }
        if self.output.rows.has_later_passes() {
            bail!("all the partitions of a cursor cannot be cut into {pieces}; choose one");
        }
        Ok(())
    }
}

/// The first call that is both observed in order and no function of its arguments.
fn stateful_call(graph: &Graph, roots: impl IntoIterator<Item = Wire>) -> Option<Arc<Site>> {
    let has_state = |&wire: &Wire| matches!(&graph[wire].op, Op::Call(func) if func.flags.contains(Flags::IMPURE));
    graph[graph.reach(roots).into_iter().filter(has_state).min()?].site.clone()
}
