//! A compile for an editor. It tells what it learnt even if there are mistakes, and it computes no table's rows.

use super::lower::Lowerer;
use super::{CompileOptions, Runner};
use crate::diagnostics::{Diagnostic, Sources, Span};
use crate::ir::{Evaluator, Flags, Func, Graph, Intrinsic, Wire};
use crate::library::Setup;
use crate::value::Type;
use foldhash::HashMap;
use std::sync::Arc;

/// By a name's place and spelling. In a module it may have another type for each call.
pub(super) type Types = HashMap<(Span, String), Vec<String>>;

pub(crate) struct Analysis {
    pub sources: Sources,
    pub mistakes: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub(super) types: Types,
    /// Where each module that is taken from a file is defined.
    pub modules: HashMap<String, Span>,
}

impl Analysis {
    pub fn new(name: &str, text: Arc<str>, options: &CompileOptions, mut setup: Setup) -> Analysis {
        (setup.quiet, setup.loader.only_files) = (true, true);
        let mut analysis = Lowerer::new(options, setup, &NoRows).analyse(name, text);
        // A constant that would take a run is unknown, but no mistake. What reads it goes unchecked.
        analysis.mistakes.retain(|mistake| !mistake.message().contains(Evaluator::OUT_OF_FUEL));
        analysis
    }

    /// The type of the name that is defined at `span`, if the compile got so far.
    pub fn type_of(&self, span: Span, spelling: &str) -> Option<String> {
        self.types.get(&(span, spelling.to_owned())).map(|types| types.join(" or "))
    }
}

/// Its functions fail as a constant does that takes too long.
struct NoRows;

fn refusal(ty: Type) -> Func {
    // SAFETY: it gives no value.
    unsafe {
        Func::new(ty, Flags::FAILS | Flags::COSTLY | Flags::SEES_NONE, |_, _| {
            Err(Diagnostic::new(Evaluator::OUT_OF_FUEL))
        })
    }
}

impl Runner for NoRows {
    fn prefix_sums(&self, _: Graph, _: Wire, _: u64) -> Func {
        refusal(Type::U64).intrinsic(Some(Intrinsic::PrefixSum))
    }

    fn shared_values(&self, graph: Graph, roots: Vec<Wire>, _: u64) -> Vec<Func> {
        roots.into_iter().map(|root| refusal(graph[root].ty)).collect()
    }
}
