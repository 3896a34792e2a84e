//! The phase that prints the intermediate representation.

use crate::cli::text::printable;
use crate::dsl::Compiled;
use crate::engines::Engine;
use crate::ir::print;
use crate::opt::{NamedPass, OptLevel, PASSES, Usage, run_passes};
use crate::run::Run;

/// The passes up to the one of this name. With `none` there are none.
pub(super) fn passes_up_to(name: &str) -> Result<&'static [NamedPass], String> {
    match PASSES.iter().position(|pass| pass.name == name) {
        Some(last) => Ok(&PASSES[..=last]),
        None if name == "none" => Ok(&[]),
        None => {
            Err(format!("the passes are none, {}", PASSES.iter().map(|pass| pass.name).collect::<Vec<_>>().join(", ")))
        }
    }
}

/// The graph of each table's row.
pub(super) fn of_run(program: &Compiled, run: &Run<'_>, passes: &[NamedPass]) -> String {
    let tables = run.tables.iter().map(|table| {
        let (graph, row) = table.graph(program);
        let (stream, bounds) = table.stream();
        let level = level(stream.summary().engine);
        let (graph, roots) = run_passes(&graph, &[row], Usage::Stream(bounds), level, passes);
        let text = print(&graph, &roots, has_secrets(program));
        if program.tables.is_empty() {
            indented(&text, "  ")
        } else {
            format!("  table {}\n{}", crate::diagnostics::visible(table.name()), indented(&text, "    "))
        }
    });
    tables.collect()
}

/// The graph that a kernel pulls the outputs from.
pub(super) fn of_kernel(program: &Compiled, engine: Engine, passes: &[NamedPass]) -> String {
    let outputs: Vec<_> = program.top.wires.iter().filter(|named| named.is_output()).map(|named| named.wire).collect();
    let (graph, roots) = run_passes(&program.graph, &outputs, Usage::Pull, level(engine), passes);
    indented(&print(&graph, &roots, has_secrets(program)), "  ")
}

fn level(engine: Engine) -> OptLevel {
    if engine == Engine::Native { OptLevel::Native } else { OptLevel::Usual }
}

/// Any constant may have been folded from an environment variable.
fn has_secrets(program: &Compiled) -> bool {
    !program.snapshot.variables.is_empty()
}

fn indented(text: &str, indent: &str) -> String {
    text.lines().map(|line| format!("{indent}{}\n", printable(line))).collect()
}
