//! What the name at a place stands for: hover and go-to-definition.

use super::document::Document;
use super::reference::Reference;
use crate::cli::nodes::catalog::{Callable, Example};
use crate::cli::nodes::plain;
use crate::diagnostics::cut;
use crate::dsl::scopes::{Definition, Meaning, Place};
use serde_json::{Value, json};

pub(super) fn definition(document: &Document, at: usize) -> Option<Value> {
    Some(document.location(resolve(document, &name_at(document, at)?)?.span))
}

pub(super) fn hover(document: &Document, at: usize, callables: &[Callable]) -> Option<Value> {
    let reference = name_at(document, at)?;
    let text = match resolve(document, &reference) {
        Some(defined) => described(document, &defined),
        None => entry(callables.iter().find(|one| reference.is_call && one.names.contains(&reference.name))?),
    };
    Some(json!({"contents": markdown(text), "range": document.lines.range(reference.bytes)}))
}

pub(super) fn markdown(text: String) -> Value {
    json!({"kind": "markdown", "value": text})
}

/// What `polydat nodes` says of it, without running the example.
pub(super) fn entry(Callable { signature, description, example, .. }: &Callable) -> String {
    let example = match example {
        Example::Expression(call) => *call,
        Example::Tables(program) => program.as_str(),
    };
    let note = if signature.contains('#') { "\n\n`#` marks a parameter that needs a constant." } else { "" };
    format!("```text\n{signature}\n```\n\n{}{note}\n\n```polydat\n{example}\n```", plain(&description.join("\n")))
}

pub(super) fn type_of(document: &Document, wire: &Definition) -> Option<String> {
    wire.stated_type.clone().or_else(|| document.analysis.type_of(wire.span, &wire.name))
}

/// The modules of the document, and those of other files that it calls.
pub(super) fn modules(document: &Document) -> impl Iterator<Item = Definition> {
    let module = |(name, &span): (&String, _)| Definition {
        name: name.clone(),
        span,
        meaning: Meaning::Module,
        stated_type: None,
    };
    document.scopes.modules.iter().cloned().chain(document.analysis.modules.iter().map(module))
}

fn name_at(document: &Document, at: usize) -> Option<Reference<'_>> {
    let reference = Reference::at(&document.lines.text, at);
    (!reference.name.is_empty() && document.scopes.place(reference.bytes.start) == Place::Code).then_some(reference)
}

fn resolve(document: &Document, reference: &Reference<'_>) -> Option<Definition> {
    let (scopes, start) = (&document.scopes, reference.bytes.start);
    let is_meant = |one: &Definition| one.is_named(reference.name);
    match (scopes.defined_at(start), &reference.path) {
        (Some(own), _) => Some(own.clone()),
        (None, Some(path)) => scopes.members(path).into_iter().find(is_meant),
        _ if reference.is_call => modules(document).find(is_meant),
        _ if reference.is_label => None,
        _ => scopes.visible(start).find(|one| is_meant(one)).cloned(),
    }
}

/// A wire's type, or the header of a table or module, and then the comment above it.
fn described(document: &Document, defined: &Definition) -> String {
    let (_, text, span) = document.file_of(defined.span);
    let start = text[..text.floor_char_boundary(span.start as usize)].rfind('\n').map_or(0, |end| end + 1);
    let line = text[start..].lines().next().unwrap_or_default().trim();
    let heading = match (defined.meaning, type_of(document, defined)) {
        (Meaning::Module, _) => line.split(":=").next().unwrap_or(line).to_owned(),
        (Meaning::Table(_), _) => line.strip_suffix('{').unwrap_or(line).to_owned(),
        (_, Some(ty)) => format!("{}: {ty}", defined.name),
        (_, None) => defined.name.clone(),
    };
    // The comment above a header is not about its keys and parameters.
    let above = text[..start].lines().rev().filter(|_| defined.stated_type.is_none());
    let mut comment: Vec<_> = above.map_while(|line| line.trim().strip_prefix("//")).collect();
    comment.reverse();
    let comment: Vec<_> = comment.iter().map(|line| line.trim_start_matches('/')).collect();
    format!("```polydat\n{}\n```\n\n{}", cut(heading.trim_end(), 400), comment.join("\n").trim()).trim_end().to_owned()
}
