//! Carrying on after a mistake. What failed is poisoned: whatever reads it fails too, but without a message.

use super::Lowerer;
use super::expression::Overflow;
use super::frame::FrameKind;
use crate::diagnostics::{Diagnostic, Result};
use crate::dsl::modules::ModuleKind;
use crate::dsl::syntax::ast::{Argument, ExprKind};

impl Lowerer<'_> {
    /// Runs `lower`. If it fails, reports the mistake and restores the lowerer's state.
    pub(super) fn recover<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.mistakes.is_final() {
            return Err(Diagnostic::reported());
        }
        let place = (self.frame, self.graph.scope, self.producer_depth, self.tile, self.location.clone());
        let frames = self.frames.len();
        let calls = self.inlining.len();
        let columns = self.tables.cache.lowering.len();
        lower(self).map_err(|mistake| {
            (self.frame, self.graph.scope, self.producer_depth, self.tile, self.location) = place;
            self.inlining.truncate(calls);
            self.tables.cache.lowering.truncate(columns);
            // The frames of rows are never closed.
            while self.frames.len() > frames
                && self.frames.pop_if(|frame| !matches!(frame.kind, FrameKind::Row(_))).is_some()
            {}
            self.report(mistake)
        })
    }

    /// Lowers every item, even after one has failed.
    pub(super) fn each<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut lower: impl FnMut(&mut Self, I) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut lowered = Ok(Vec::new());
        for item in items {
            match (self.recover(|this| lower(this, item)), &mut lowered) {
                (Ok(one), Ok(all)) => all.push(one),
                (Ok(_), Err(_)) => {}
                (Err(failure), _) => lowered = Err(failure),
            }
        }
        lowered
    }

    /// Records a mistake with the tile and call that it is in. Returns `Diagnostic::reported`.
    pub(super) fn report(&mut self, mut mistake: Diagnostic) -> Diagnostic {
        if mistake.is_reported() {
            return mistake;
        }
        if let Some(tile) = self.tile {
            mistake = mistake.within(format_args!("tile `{}`", self.text(tile)));
        }
        for call in self.inlining.iter().rev().take_while(|call| call.found.kind == ModuleKind::Standard) {
            mistake = mistake.within(format_args!("`{}`", self.text(call.found.module.name))).moved_to(call.span);
        }
        // A body may be wrong for the arguments of one call only.
        if let Some(call) = self.inlining.first().filter(|call| mistake.span() != Some(call.span)) {
            mistake = mistake.note(format!("in the call of `{}`", self.text(call.found.module.name)), call.span);
        }
        self.mistakes.add(mistake);
        Diagnostic::reported()
    }

    /// Reports a call's mistake, and those in its arguments that do not depend on the parameter.
    pub(super) fn refuse_call(&mut self, mistake: Diagnostic, arguments: &[Argument]) -> Diagnostic {
        let poison = self.report(mistake);
        for Argument { value, .. } in arguments {
            let depends_on_parameter = match value.kind {
                ExprKind::Text(_) => true,
                ExprKind::Name(_) | ExprKind::Field(..) | ExprKind::Path(_) => {
                    self.is_null(value) || !self.tables.is_empty()
                }
                _ => false,
            };
            if !depends_on_parameter {
                _ = self.recover(|this| this.operand(value, Overflow::Fails));
            }
        }
        poison
    }
}
