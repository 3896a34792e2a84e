//! A compiled program, and the two ways to run it.

use super::activations::{Activations, BodyScope};
use super::tables::Table;
use crate::diagnostics::Error;
use crate::dsl::{CompileOptions, Compiled, CompiledTable, Named};
use crate::engines;
use crate::engines::{Engine, Interface, Kernel, Pulls, Settings};
use crate::ir::Effects;
use crate::loader::Snapshot;
use crate::run::{ProgramInputs, Run, RunOptions, Schema};
use crate::value::Type;
use std::sync::{Arc, OnceLock};

/// A compiled program. It never changes, and is cheap to clone and to share among threads.
#[derive(Clone)]
pub struct Program(Arc<ProgramData>);

struct ProgramData {
    compiled: Compiled,
    settings: Settings,
    inputs: ProgramInputs,
    /// The schema of each table.
    schemas: Vec<Schema>,
    /// Made when the first kernel is.
    pulls: OnceLock<(Arc<dyn Pulls>, Arc<Interface>)>,
    /// Made when the first traversal is stepped through.
    top: OnceLock<BodyScope>,
}

impl Program {
    pub(crate) fn new(compiled: Compiled, options: &CompileOptions, settings: Settings) -> Program {
        let schema = |(number, table): (usize, &CompiledTable)| {
            Schema::of(&compiled, Some(number), &compiled.graph, table.columns())
        };
        let schemas = compiled.tables.iter().enumerate().map(schema).collect();
        let inputs = ProgramInputs::new(options);
        Program(Arc::new(ProgramData {
            compiled,
            settings,
            inputs,
            schemas,
            pulls: OnceLock::new(),
            top: OnceLock::new(),
        }))
    }

    pub(crate) fn compiled(&self) -> &Compiled {
        &self.0.compiled
    }

    pub(crate) fn settings(&self) -> Settings {
        self.0.settings
    }

    /// What it was made from.
    pub(crate) fn made_from(&self) -> &ProgramInputs {
        &self.0.inputs
    }

    pub(crate) fn prepare(&self, options: &RunOptions) -> Result<Run<'_>, Error> {
        Run::new(self.compiled(), options, self.0.settings)
    }

    fn named_outputs(&self) -> impl Iterator<Item = &Named> {
        self.compiled().top.wires.iter().filter(|named| named.is_output())
    }

    /// The names and types of what can be set: inputs, externs and `shared` bindings.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, Type)> {
        self.compiled()
            .graph
            .inputs
            .iter()
            .filter(|input| !input.name.is_empty())
            .map(|input| (input.name.as_str(), input.ty))
    }

    /// The names and types of the outputs, in the order of the source.
    pub fn outputs(&self) -> impl Iterator<Item = (&str, Type)> {
        self.named_outputs().map(|named| (named.name.as_str(), self.compiled().graph[named.wire].ty))
    }

    /// The tables, in the order of the source.
    pub fn tables(&self) -> impl Iterator<Item = Table<'_>> {
        Table::all(self.compiled(), &self.0.schemas)
    }

    /// The compiler's warnings, each with its line of source.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.compiled().warnings.iter().map(|warning| self.compiled().sources.warning(warning))
    }

    /// What the compiler did, a line for each event: holes typed, tiles compiled, modules inlined, values converted
    /// and constants folded. The wording may change. After 1000, a last line says that the rest are left out.
    ///
    /// ```
    /// let program = polydat::compile(r#"tile t := "n=${cycle * 0.5}""#)?;
    /// assert!(program.events().any(|event| event == "typed the hole `${cycle * 0.5}` as f64"));
    /// assert!(program.events().any(|event| event.starts_with("compiled tile `t`")));
    /// # Ok::<(), polydat::Error>(())
    /// ```
    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.compiled().events.iter().map(String::as_str)
    }

    /// What was read from outside to compile it. With that and the same options, it compiles alike anywhere.
    pub fn snapshot(&self) -> &Snapshot {
        &self.compiled().snapshot
    }

    /// Whether it calls no non-deterministic node, not even for a `const`, and so gives the same values in every run.
    pub fn is_deterministic(&self) -> bool {
        let graph = &self.compiled().graph;
        graph.wires().all(|wire| !graph[wire].effects.contains(Effects::NONDETERMINISTIC))
    }

    /// The engine that its kernels run on, which is never [`Engine::Auto`].
    pub fn engine(&self) -> Engine {
        self.0.settings.engine_for_pulls(&self.compiled().graph)
    }

    /// A new kernel. All share their code, which the first call makes, and no state.
    pub fn kernel(&self) -> Box<dyn Kernel> {
        let (pulls, interface) = self.0.pulls.get_or_init(|| {
            let Compiled { graph, sources, .. } = self.compiled();
            let outputs: Vec<_> = self.named_outputs().map(|named| named.wire).collect();
            let interface = Interface::new(&graph.inputs, self.outputs().map(|(name, _)| name), sources.clone());
            (engines::compile_pulls(graph, &outputs, self.0.settings), Arc::new(interface))
        });
        pulls.clone().kernel(interface.clone())
    }

    /// How many traversals, or `for` statements, the top level has.
    pub fn traversals(&self) -> usize {
        self.compiled().top.traversals.len()
    }

    /// Starts to step through a traversal of the top level. They are numbered from 0, in the order of the source.
    pub fn activations(&self, index: usize) -> Result<Activations<'_>, Error> {
        let top = self.0.top.get_or_init(|| BodyScope::top(self.compiled()));
        Activations::of_top(self.compiled(), self.0.settings, top, index)
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Program")
            .field("inputs", &self.inputs().collect::<Vec<_>>())
            .field("outputs", &self.outputs().collect::<Vec<_>>())
            .finish()
    }
}
