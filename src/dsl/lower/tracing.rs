//! Recording a [`Trace`]. Without one, each `trace_` function does nothing.

use super::Lowerer;
use super::frame::{FrameKind, Resolution};
use super::site::Owner;
use crate::diagnostics::{Span, quoted};
use crate::dsl::modules::{Found, ModuleKind};
use crate::dsl::syntax::ast::{self, Symbol};
use crate::dsl::trace::{Trace, TracedTile, WrittenHole};
use crate::ir::{Wire, WriteOp, visit_writes};
use crate::tile::Part;
use crate::value::{Type, Value};
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

#[derive(Default)]
pub(super) struct Tracing {
    pub trace: Trace,
    /// What each statement reads, by its span.
    pub reads: HashMap<Span, IndexSet<Read>>,
    /// The statements that ask for an environment variable.
    pub environment_readers: HashSet<Span>,
    holes: HashMap<Span, WrittenHole>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Read {
    /// A name where its statement defines it.
    Defined(Span),
    /// An element or the cycle of a traversal.
    Given(Wire),
    Inferred(Symbol),
    /// The `cycle` or `index` of a table.
    Key(usize, Symbol),
    Rows(usize),
}

impl Lowerer<'_> {
    /// Records that the current statement reads a name.
    pub(super) fn trace_read(&mut self, symbol: Symbol) {
        if let Some(read) = self.tracing.as_ref().and_then(|_| self.read_of(symbol)) {
            self.note_read(read);
        }
    }

    /// Records that the current statement reads `rows(T)`, or goes over those rows.
    pub(super) fn trace_rows(&mut self, table: Symbol) {
        if let Some(table) = self.tables.written.get_index_of(&table) {
            self.note_read(Read::Rows(table));
        }
    }

    /// Records that the current statement, or the one that called its module, reads an environment variable.
    pub(super) fn trace_environment_read(&mut self) {
        let Some(tracing) = &mut self.tracing else { return };
        tracing.environment_readers.extend(self.location.outermost().statement().map(ast::Statement::span));
    }

    /// Leaves the value out once an environment variable was read, since it could reveal that.
    pub(super) fn note_folded(&mut self, name: ast::Name, value: &Value) {
        self.log_event(|this| match this.setup.loader.read.variables.is_empty() {
            true => format!("folded `{}` to {}", this.text(name), quoted(&value.to_string())),
            false => format!("folded `{}`", this.text(name)),
        });
    }

    fn note_read(&mut self, read: Read) {
        if let (Some(tracing), Some(item), Owner::Top | Owner::Table(_)) =
            (&mut self.tracing, &self.location.item, &self.location.owner)
        {
            tracing.reads.entry(item.statement.span()).or_default().insert(read);
        }
    }

    fn read_of(&self, symbol: Symbol) -> Option<Read> {
        let wire = match self.resolve_name(symbol) {
            None => return Some(Read::Inferred(symbol)),
            Some(Resolution::Statement(frame, number, place)) => {
                return Some(Read::Defined(self.frames[frame].items[number].statement.names()[place].span));
            }
            Some(Resolution::Wire(wire)) => wire,
            Some(Resolution::Poisoned) => return None,
        };
        let mut frames = self.visible_frames().map(|frame| &self.frames[frame]);
        let giver = frames.find(|frame| frame.given.contains_key(&symbol))?;
        match giver.row.map_or(giver.kind, |row| self.frames[row].kind) {
            FrameKind::Top => Some(Read::Inferred(symbol)),
            FrameKind::Traversal => Some(Read::Given(wire)),
            FrameKind::Row(row) => Some(Read::Key(row.table, symbol)),
            _ => None,
        }
    }

    pub(super) fn trace_conversion(&mut self, wire: Wire, to: Type, span: Span) {
        let is_standard = self.standard_call().is_some();
        if let Some(tracing) = self.tracing.as_mut().filter(|_| !is_standard) {
            tracing.trace.conversions.push((span, self.graph[wire].ty, to));
        }
    }

    pub(super) fn trace_module(&mut self, Found { module, kind }: &Found, call: Span) {
        let call = self.standard_call().unwrap_or(call);
        let Some(tracing) = &mut self.tracing else { return };
        let definition = (*kind != ModuleKind::Standard).then_some(module.name.span);
        let modules = &mut tracing.trace.modules;
        let inlined = modules
            .entry((crate::diagnostics::visible(&self.files.names[module.name.symbol]), definition))
            .or_default();
        inlined.copies += 1;
        inlined.calls.insert(call);
    }

    pub(super) fn trace_hole(&mut self, hole: &ast::HoleExpr, ty: Type, declared: Option<Type>) {
        if let Some(tracing) = &mut self.tracing {
            let format = hole.format.as_ref().map(|(_, span)| *span);
            tracing.holes.insert(hole.span, WrittenHole { span: hole.span, ty, declared, format, raw: hole.raw });
        }
    }

    /// Records a tile. `writes` and `parts` have the same holes in the same order.
    pub(super) fn trace_tile(&mut self, tile: &ast::TileDecl, parts: &[Part], writes: &[WriteOp]) {
        let Some(tracing) = &mut self.tracing else { return };
        let mut traced = TracedTile {
            name: crate::diagnostics::visible(&self.files.names[tile.name.symbol]),
            encoding: tile.encoding,
            ..TracedTile::default()
        };
        let (mut pending, mut written): (Vec<_>, _) = (parts.iter().rev().collect(), Vec::new());
        while let Some(part) = pending.pop() {
            match part {
                Part::Text(..) => {}
                Part::Hole(hole) => written.extend(tracing.holes.get(&hole.span)),
                Part::Branch { then, otherwise, .. } => {
                    traced.branches += 1;
                    pending.extend(then.iter().chain(otherwise).rev());
                }
                Part::Repeat { body, .. } => {
                    traced.projections += 1;
                    pending.extend(body.iter().rev());
                }
                Part::Compact(parts) => pending.extend(parts.iter().rev()),
            }
        }
        let mut written = written.into_iter();
        visit_writes(writes, &mut |write_op| match write_op {
            WriteOp::Copy(text) => {
                traced.static_runs += 1;
                traced.static_bytes += text.len();
            }
            WriteOp::Hole(_, encoder) => traced.holes.extend(written.next().map(|hole| (hole, *encoder))),
            _ => {}
        });
        tracing.trace.tiles.entry(tile.name.span).or_insert(traced);
    }
}
