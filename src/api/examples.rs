//! Running the examples of nodes, for `polydat nodes` and the node reference.

use super::compiler::Compiler;
use crate::diagnostics::Error;
use crate::engines::Engine;
use crate::library::Setup;
use crate::run::Format;

/// The files that examples read, which need not exist where they are run.
pub(crate) const FILES: [(&str, &str); 3] = [
    ("guides/data/cities.txt", include_str!("../../guides/data/cities.txt")),
    ("guides/data/parts.csv", include_str!("../../guides/data/parts.csv")),
    ("guides/data/parts.jsonl", include_str!("../../guides/data/parts.jsonl")),
];

/// What an expression gives in the first three cycles.
pub(crate) fn results(example: &str, engine: Engine) -> Result<Vec<String>, Error> {
    let (source, mut setup) = (format!("input cycle: u64\nresult := {example}"), Setup::default());
    FILES.iter().for_each(|(path, text)| setup.loader.provide(path, text));
    let compiler = Compiler { quiet: true, ..Compiler::new() }.engine(engine);
    let program = compiler.compile_text("<example>", source.into(), setup)?;
    let result = |cycle| {
        let mut text = Vec::new();
        program.rows().range(cycle..cycle + 1).write(Format::Text, &mut text)?;
        text.pop();
        Ok(crate::diagnostics::visible(&String::from_utf8_lossy(&text)))
    };
    (0..3).map(result).collect()
}

/// The lines that stand under an example: one, unless its results differ and are long.
pub(crate) fn result_lines(results: &[String]) -> String {
    match results.join("  |  ") {
        _ if results.iter().all(|result| *result == results[0]) => format!("  → {}\n", results[0]),
        line if line.len() <= 100 => format!("  → {line}\n"),
        _ => results.iter().map(|result| format!("  → {result}\n")).collect(),
    }
}
