//! Recording an [`Analysis`].

use super::Lowerer;
use crate::diagnostics::Span;
use crate::dsl::analysis::Analysis;
use crate::ir::Wire;
use std::sync::Arc;

/// How many steps of loops all constants together may take, since someone is typing.
const FUEL: u64 = 100_000;

impl Lowerer<'_> {
    pub fn analyse(mut self, name: &str, text: Arc<str>) -> Analysis {
        (self.types, self.evaluator.fuel) = (Some(Default::default()), Some(FUEL));
        let mistake = self.program(name, text).err();
        self.mistakes.extend(mistake);
        Analysis {
            modules: self.files.found_in_files().map(|name| (self.text(name).to_owned(), name.span)).collect(),
            sources: self.files.sources,
            mistakes: self.mistakes.in_source_order(),
            warnings: self.warnings,
            types: self.types.unwrap_or_default(),
        }
    }

    pub(super) fn note_type(&mut self, spelling: &str, wire: Wire, span: Span) {
        // The types of a trial are guesses, and the spans of a standard module are in no file.
        if self.types.is_none() || self.trial.is_some() || self.standard_call().is_some() {
            return;
        }
        let ty = self.column_type(wire).to_string();
        let known = self.types.get_or_insert_default().entry((span, spelling.to_owned())).or_default();
        if !known.contains(&ty) {
            known.push(ty);
        }
    }
}
