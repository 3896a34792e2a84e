//! A total over rows that are the same for every reader, such as those of a root table, is computed once for all.

use super::Lowerer;
use super::table::Row;
use crate::diagnostics::{Result, Span};
use crate::ir::{Effects, Op, Scope, Wire};

impl Lowerer<'_> {
    /// The value that `lower` makes of a whole family, for the call at `span`.
    pub(super) fn over_family(
        &mut self,
        rows: Row,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Result<Wire>,
    ) -> Result<Wire> {
        let is_steady = rows.parent.is_none_or(|parent| self.frames[parent].scope == Scope::CYCLE);
        if !is_steady || rows.parent.is_some() && self.trial.is_some() {
            return lower(self);
        } else if let Some(&value) = self.tables.shared.get(&(rows, span.start)) {
            return Ok(value);
        }
        let outer = std::mem::replace(&mut self.graph.scope, Scope::CYCLE);
        let value = self.outside_trial(|this| {
            let (value, count) = (lower(this)?, this.most_rows(rows)?);
            let count = this.known_integer(count).map_or(0, |count| count as u64);
            Ok(this.computed_once(value, count))
        });
        self.graph.scope = outer;
        value.inspect(|&value| _ = self.tables.shared.insert((rows, span.start), value))
    }

    fn computed_once(&mut self, value: Wire, rows: u64) -> Wire {
        if !self.is_fixed(value) || self.graph[value].effects.intersects(Effects::IMPURE) {
            return value;
        }
        let b = self.build();
        let mut roots = if b.is_nullable(value) { vec![b.or_zero(value), b.present(value)] } else { vec![value] };
        let is_extern = |&wire: &Wire| matches!(self.graph[wire].op, Op::Input(_));
        let mut externs = Vec::from_iter(self.graph.reach([value]).into_iter().filter(is_extern));
        externs.sort_unstable();
        let mut graph = self.graph.subgraph(&mut Vec::from_iter(&mut roots));
        // Its failures have their own places already.
        graph.site = self.graph.site.take();
        let funcs = self.runner.shared_values(graph, roots, rows);
        let b = self.build();
        let shared = match Vec::from_iter(funcs.into_iter().map(|func| b.call(func, &externs)))[..] {
            [shared, is_there] => b.branch(is_there, shared, b.none(b.type_of(shared))),
            ref only => only[0],
        };
        self.copy_origin(value, shared);
        if self.graph[value].is_document {
            self.graph.mark_document(shared);
        }
        shared
    }
}
